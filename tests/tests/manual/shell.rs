//! Runs `sh` blocks.

use super::reader::Reader;
use crate::NOT_RUN;
use teebox_e2e::{Signal, Teebox};

impl Reader {
    /// Neighbouring lines share a shell, but for one that must fail or never ends.
    pub(super) fn runs(&mut self, block: &str) {
        let mut script = String::new();
        for line in block.lines() {
            let command = line.split_once("  #").map_or(line, |split| split.0).trim();
            if let Some((_, code)) = line.split_once("# exits with ") {
                self.finishes(&std::mem::take(&mut script), 0);
                self.finishes(command, code.parse().unwrap());
            } else if command.starts_with("teebox watch") || command.starts_with("teebox serve") {
                self.finishes(&std::mem::take(&mut script), 0);
                self.watches(command);
            } else if !NOT_RUN.iter().any(|(listed, _)| line.starts_with(listed)) {
                script += &format!("{line}\n");
            }
        }
        self.finishes(&script, 0);
    }

    fn shell(&self, script: &str) -> Teebox {
        let shell = Teebox::program("bash").dir(self.home.root()).args(["-euo", "pipefail", "-c", script]);
        self.variables.iter().fold(shell, |shell, (name, value)| shell.env(name, value))
    }

    fn finishes(&mut self, script: &str, code: i32) {
        let output = self.shell(script).output();
        self.seen += &output.exits(code).text();
    }

    /// It goes on beside the later blocks, which find a server on a free port, and its token in `TOKEN`.
    fn watches(&mut self, command: &str) {
        self.stops_watching();
        let listen = if command.starts_with("teebox serve") { "--listen 127.0.0.1:0" } else { "" };
        let mut watcher = self.shell(&format!("exec {command} {listen}")).spawn();
        watcher.wait_for_text("watching ");
        let text = watcher.text();
        let link = text.split_whitespace().find_map(|word| word.strip_prefix("http://")?.split_once("/?token="));
        if let Some((address, token)) = link {
            self.replacements.push(("127.0.0.1:7331", address.to_owned()));
            self.variables.push(("TOKEN", token.to_owned()));
        }
        self.watcher = Some(watcher);
    }

    pub(super) fn stops_watching(&mut self) {
        if let Some(watcher) = self.watcher.take() {
            watcher.signal(Signal::TERM);
            watcher.output().exits(143);
        }
    }
}
