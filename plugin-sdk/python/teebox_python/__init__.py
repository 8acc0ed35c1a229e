"""What `teebox pack` adds to a Python folder when componentize-py builds it.

componentize-py imports `suite` or `service` in a sandbox, and keeps a snapshot of the interpreter. Each instance starts
from that snapshot, so all that is done on import is free for a test.
"""
