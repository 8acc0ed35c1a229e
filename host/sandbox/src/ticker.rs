//! The thread that makes guests yield. It sleeps while nothing runs.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{io, thread};
use wasmtime::{Engine, EngineWeak};

pub const TICK: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Ticker(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    engines: Vec<EngineWeak>,
    runners: usize,
}

/// Keeps the ticker going while it lives.
pub struct Ticking(Ticker);

impl Ticker {
    pub fn start() -> io::Result<Self> {
        let ticker = Ticker(Arc::default());
        let shared = Arc::clone(&ticker.0);
        thread::Builder::new().name("ticker".into()).spawn(move || {
            loop {
                thread::sleep(TICK);
                let state = shared.1.wait_while(shared.0.lock().unwrap(), |state| state.runners == 0).unwrap();
                state.engines.iter().filter_map(EngineWeak::upgrade).for_each(|engine| engine.increment_epoch());
            }
        })?;
        Ok(ticker)
    }

    pub fn add(&self, engine: &Engine) {
        self.0.0.lock().unwrap().engines.push(engine.weak());
    }

    pub fn keep_ticking(&self) -> Ticking {
        self.0.0.lock().unwrap().runners += 1;
        self.0.1.notify_one();
        Ticking(self.clone())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.0.0.lock().unwrap().runners -= 1;
    }
}
