"""Runs unittest tests as a teebox suite."""
