listeners:
  default:
    type: tcp
    bind: 127.0.0.1:18833
plugins:
  amqtt.plugins.authentication.AnonymousAuthPlugin:
    allow_anonymous: true
  # amqtt lets no client publish to a topic that starts with $, so the tests of such topics need its own.
  amqtt.plugins.sys.broker.BrokerSysPlugin:
    sys_interval: 1
