//! One test's share of the server: its own topics and Client Identifiers, the common preambles, and the postamble.

use super::client::Client;
use super::packet::{Connect, Message, Packet};
use crate::forms::{PASSWORD, TOPIC_PREFIX, USERNAME};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};
use teebox_sdk::prelude::*;

/// Longer than any test, so that it never explains a close.
const KEEP_ALIVE: u16 = 600;
const MOST_TRIES: u32 = 12;

pub struct Lab {
    /// Twelve random characters.
    pub token: String,
    names: Cell<u32>,
    retaining_topics: RefCell<BTreeSet<String>>,
    sessions: RefCell<Vec<Connect>>,
    has_connected: Cell<bool>,
}

impl Lab {
    pub fn new() -> Self {
        Self {
            token: format!("{:012x}", RandomState::new().hash_one(SystemTime::now()) >> 16),
            names: Cell::new(0),
            retaining_topics: RefCell::default(),
            sessions: RefCell::default(),
            has_connected: Cell::new(false),
        }
    }

    fn next_number(&self) -> u32 {
        self.names.replace(self.names.get() + 1)
    }

    pub fn topic(&self, leaf: &str) -> String {
        format!("{}/{}/{leaf}", TOPIC_PREFIX.get(), self.token)
    }

    /// A topic whose retained message the postamble removes.
    pub fn retaining_topic(&self, leaf: &str) -> String {
        let topic = self.topic(leaf);
        self.retaining_topics.borrow_mut().insert(topic.clone());
        topic
    }

    /// A correct CONNECT for a new client with a clean session.
    pub fn request(&self) -> Connect {
        let given = |answer: String| Some(answer).filter(|answer| !answer.is_empty());
        let user_name = given(USERNAME.get());
        Connect {
            level: 4,
            clean_session: true,
            keep_alive: KEEP_ALIVE,
            client_id: format!("tb{}n{}", self.token, self.next_number()).into(),
            will: None,
            password: given(PASSWORD.get()).filter(|_| user_name.is_some()),
            user_name,
            extra_flags: 0,
        }
    }

    /// A correct CONNECT for a new client whose session lasts until the postamble.
    pub fn persistent_request(&self) -> Connect {
        let request = self.request();
        self.sessions.borrow_mut().push(request.clone());
        Connect { clean_session: false, ..request }
    }

    fn dial(&self, name: &str) -> Result<Client, String> {
        Client::open(name, &self.token, self.topic(&format!("c{}", self.next_number())))
    }

    /// Preamble: a TCP connection on which nothing is sent yet.
    pub fn open(&self, name: &str) -> Result<Client> {
        preamble(|| Ok(self.dial(name)?))
    }

    /// Preamble: an accepted connection, and its CONNACK.
    pub fn accept(&self, name: &str, request: &Connect) -> Result<(Client, Packet)> {
        let mut client = self.open(name)?;
        let connack = preamble(|| Ok(client.connect(request)?))?;
        self.has_connected.set(true);
        Ok((client, connack))
    }

    /// Preamble: an accepted connection. With a clean session it is also settled: see [`Self::settled`].
    pub fn connect(&self, name: &str, request: &Connect) -> Result<Client> {
        if !request.clean_session {
            return Ok(self.accept(name, request)?.0);
        }
        preamble(|| Ok(self.settled(name, request)?))
    }

    /// A connection that has answered a first request. A server may close on a transient error [MQTT-4.8.0-2], and one
    /// that does so just after its CONNACK gets a few more tries. Neither that close, nor what the server sends unasked
    /// at the start, can then be taken for its answer to a test.
    fn settled(&self, name: &str, request: &Connect) -> Result<Client, String> {
        let mut tries = 1;
        loop {
            let mut client = self.dial(name)?;
            client.connect(request)?;
            self.has_connected.set(true);
            match client.request(&[(&format!("{}/idle", TOPIC_PREFIX.get()), 0)]) {
                Err(why) if client.is_closed() && tries < MOST_TRIES => log!("{why}; trying again"),
                answer => {
                    client.forget_inbox();
                    return answer.map(|_| client);
                }
            }
            std::thread::sleep(Duration::from_millis(20) * tries);
            tries += 1;
        }
    }

    /// Preamble: a new client with a clean session.
    pub fn client(&self, name: &str) -> Result<Client> {
        self.connect(name, &self.request())
    }

    /// Preamble: a new client with a subscription, at whatever QoS up to 1 the server grants.
    pub fn subscriber(&self, name: &str, filter: &str) -> Result<Client> {
        let mut client = self.client(name)?;
        preamble(|| Ok(client.subscribe(filter, 1)?))?;
        Ok(client)
    }

    /// Preamble: a client with a subscription at exactly this QoS.
    pub fn subscriber_at(&self, request: &Connect, filter: &str, qos: u8) -> Result<Client> {
        let mut client = self.connect("subscriber", request)?;
        preamble(|| Ok(client.subscribe_at(filter, qos)?))?;
        Ok(client)
    }

    /// Preamble: a new client publishes these. A server may acknowledge before it acts, hence the fence.
    pub fn publish(&self, messages: impl IntoIterator<Item = Message>) -> Result {
        let mut publisher = self.client("publisher")?;
        preamble(|| {
            messages.into_iter().try_for_each(|message| publisher.publish(message))?;
            Ok(publisher.fence()?)
        })
    }

    /// Postamble: removes what the test may have left on the server. It has no say in the verdict.
    pub fn tidy(&self) {
        if self.has_connected.get()
            && let Err(why) = self.remove_leftovers()
        {
            log!("the postamble may have left a session or a retained message behind: {why}");
        }
    }

    fn remove_leftovers(&self) -> Result<(), String> {
        for request in self.sessions.take() {
            self.dial("postamble")?.connect(&request)?;
        }
        let topics = self.retaining_topics.take();
        if !topics.is_empty() {
            let mut client = self.settled("postamble", &self.request())?;
            topics.iter().try_for_each(|topic| client.publish(Message::new(topic, "", 1).retained()))?;
            client.fence()?;
        }
        Ok(())
    }
}
