//! The PICS and PIXIT proformas.

teebox_sdk::proformas! {
    title: "MQTT 3.1.1 server (OASIS Standard, 29 October 2014), suite 1.0.0 of 3 January 2027",
    pics {
        /// Takes and delivers messages at QoS 1.
        QOS1 = "qos1", mandatory;
        /// Takes and delivers messages at QoS 2.
        QOS2 = "qos2", mandatory;
        /// Publishes Will Messages.
        WILL = "will", mandatory;
        /// Keeps retained messages.
        RETAIN = "retain", mandatory;
        /// Keeps the session of a client that connects with CleanSession 0.
        PERSISTENT_SESSIONS = "persistent_sessions", mandatory;
        /// Supports + and # in Topic Filters.
        WILDCARDS = "wildcards", optional;
        /// Accepts a Client Identifier of zero bytes.
        EMPTY_CLIENT_ID = "empty_client_id", optional;
        /// Accepts a client that gives no User Name.
        ANONYMOUS = "anonymous", optional;
        /// Refuses a client whose Password is wrong. Answer username and password too.
        AUTHENTICATION = "authentication", conditional("!anonymous");
        /// Forbids the tester to publish to some topic. Answer forbidden_topic too.
        AUTHORIZATION = "authorization", optional;
    }
    pixit {
        /// The server's name or IP address.
        HOST: String = "host";
        /// The server's TCP port, without TLS.
        PORT: u16 = "port", range(1, 65535), default(1883);
        /// The User Name of every connection. If empty, none is sent.
        USERNAME: String = "username", default("");
        /// The Password for that name. If empty, none is sent.
        PASSWORD: String = "password", secret, default("");
        /// The tester may publish and subscribe to every topic below this one.
        TOPIC_PREFIX: String = "topic_prefix", default("teebox");
        /// A topic to which the tester may not publish.
        FORBIDDEN_TOPIC: String = "forbidden_topic", default("");
        /// How many milliseconds the server may take to answer, deliver or close.
        REPLY_MS: u64 = "reply_ms", range(50, 600_000), default(4000);
        /// How many milliseconds a test still listens for what must not come, after a later message has come.
        QUIET_MS: u64 = "quiet_ms", range(10, 600_000), default(300);
        /// How many milliseconds after 1.5 times the Keep Alive the server may take to close.
        KEEP_ALIVE_SLACK_MS: u64 = "keep_alive_slack_ms", range(0, 600_000), default(8000);
    }
}
