//! A running `teebox serve`, and a client that sends just what it is told to.

use super::Watch;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use teebox_e2e::Home;

pub struct Server {
    pub watch: Watch,
    pub address: String,
    pub token: String,
}

pub struct Answer {
    status: u16,
    /// In lower case.
    pub head: String,
    body: BufReader<TcpStream>,
}

impl Answer {
    #[track_caller]
    pub fn text(mut self, status: u16) -> String {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        assert_eq!(self.status, status, "{text}");
        text
    }

    #[track_caller]
    pub fn json(self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).unwrap()
    }

    pub fn events(self) -> impl Iterator<Item = Value> {
        self.body.lines().filter_map(|line| Some(serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap()))
    }
}

impl Server {
    pub fn start(home: &Home, args: &[&str]) -> Server {
        let watch = Watch::spawn(home, home.command(&["serve", "--listen", "127.0.0.1:0"]).args(args));
        let text = watch.process.text();
        let link = text.split_whitespace().find_map(|word| word.strip_prefix("http://")).unwrap();
        let (address, rest) = link.split_once('/').unwrap();
        Server { watch, address: address.to_owned(), token: rest.trim_start_matches("?token=").to_owned() }
    }

    /// Sends exactly these headers. HTTP/1.0 has the answer end with the connection.
    pub fn raw(&self, request: &str, headers: &[String], body: &[u8]) -> Answer {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers = String::from_iter(headers.iter().map(|header| format!("{header}\r\n")));
        stream.write_all(&[format!("{request} HTTP/1.0\r\n{headers}\r\n").as_bytes(), body].concat()).unwrap();
        let (mut body, mut head) = (BufReader::new(stream), String::new());
        while body.read_line(&mut head).unwrap() > 2 {}
        Answer { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body }
    }

    pub fn send(&self, request: &str, more: &[&str], body: &[u8]) -> Answer {
        let mut headers = vec![format!("Host: {}", self.address), format!("Authorization: Bearer {}", self.token)];
        headers.extend(more.iter().map(|header| header.to_string()));
        self.raw(request, &headers, body)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {}", path.replace(' ', "%20")), &[], b"")
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        let length = format!("Content-Length: {}", body.as_ref().len());
        self.send(
            &format!("POST {}", path.replace(' ', "%20")),
            &[&length, "Content-Type: application/json"],
            body.as_ref(),
        )
    }

    /// Gives the run's id.
    pub fn start_run(&self, what: Value) -> String {
        let run = self.post("/api/runs", what.to_string()).json(201);
        assert_ne!(run["case_count"], 0);
        run["id"].as_str().unwrap().to_owned()
    }

    pub fn ended(&self, id: &str) -> Value {
        self.get(&format!("/api/runs/{id}/events")).text(200);
        self.get(&format!("/api/runs/{id}")).json(200)
    }
}
