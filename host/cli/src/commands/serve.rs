//! `teebox serve`

use crate::failure::Failure;
use crate::output::say;
use crate::setup::Place;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use teebox_console::{Access, Console, Token};
use teebox_core::Diagnostic;
use teebox_core::level::exit;
use tokio::net::TcpListener;

#[derive(clap::Args)]
pub struct Args {
    /// Where the console listens; port 0 takes any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7331")]
    listen: String,
    /// A file that holds the token [default: a new token at each start]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A host name under which the console is reached, besides localhost; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    watch: super::watch::Args,
}

pub fn serve(place: Place, Args { listen, token_file, allow_host, watch }: Args) -> Result<u8, Failure> {
    let token = match &token_file {
        Some(file) => read_token(file)?,
        None => Token::random().map_err(|error| Failure::new(exit::ERROR, format!("no token can be made: {error}")))?,
    };
    watch.watch_beside(&place, async |watcher, archive, watching| {
        let refused = |error| {
            Diagnostic::new(format!("cannot listen on {listen}: {error}"))
                .with_remedy("give --listen a free HOST:PORT, such as 127.0.0.1:0 for any port")
        };
        let listener = TcpListener::bind(&listen).await.map_err(refused)?;
        let access = Access { token, address: listener.local_addr().map_err(refused)?, hosts: allow_host };
        match &token_file {
            // It outlives this process, so it stays out of the system's log.
            Some(file) => say(format!("console http://{}/ with the token in {}", access.address, file.display()))?,
            None => say(format!("console {}", access.link()))?,
        }
        if !access.address.ip().is_loopback() {
            say("Other machines can reach this address, and the token crosses the network unencrypted.")?;
        }
        let console = Console::new(watcher, archive);
        tokio::spawn(Arc::clone(&console).serve(listener, access));
        watching.await;
        console.clean_up();
        Ok(())
    })
}

fn read_token(file: &Path) -> Result<Token, Diagnostic> {
    Token::parse(teebox_core::Source::read(file)?.text())
        .map_err(|why| Diagnostic::in_file(file, why).with_remedy("make one with `openssl rand -hex 16`"))
}
