//! One instance of a case, and calls into it that end by a deadline.

use crate::access::Access;
use crate::guest::Guest;
use crate::program::{Export, Linked, Program};
use crate::test_log::SharedLog;
use crate::trap::LimitHit;
use std::sync::Arc;
use std::time::{Duration, Instant};
use teebox_core::units::format_duration;
use wasmtime::component::{ComponentNamedList, Lift, Lower};
use wasmtime::{Result, Store, format_err};

/// When a test's time is up.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub at: Instant,
    pub limit: Duration,
}

impl Deadline {
    pub fn after(now: Instant, limit: Duration) -> Self {
        const A_CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
        Deadline { at: now + limit.min(A_CENTURY), limit }
    }

    pub fn message(self) -> String {
        format!("timed out: the time limit of {} was exceeded", format_duration(self.limit))
    }

    async fn bound<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout_at(self.at.into(), work).await.unwrap_or_else(|_| Err(LimitHit::error(self.message())))
    }
}

pub struct Instance {
    store: Store<Guest>,
    instance: wasmtime::component::Instance,
    linked: Arc<Linked>,
}

impl Instance {
    /// `prepare` sees the guest before any of its code runs.
    pub async fn new(
        program: &Arc<Program>,
        access: &Arc<Access>,
        log: &SharedLog,
        deadline: Deadline,
        prepare: impl FnOnce(&mut Guest),
    ) -> Result<Self> {
        let linked = Arc::clone(program.best());
        let mut store = Guest::store(program, &linked, access, log, access.limits.attachments);
        prepare(store.data_mut());
        let instance = deadline.bound(linked.pre.instantiate_async(&mut store)).await?;
        Ok(Instance { store, instance, linked })
    }

    pub async fn call<Params, Return>(&mut self, export: Export, params: Params, deadline: Deadline) -> Result<Return>
    where
        Params: ComponentNamedList + Lower + Send + Sync,
        (Return,): ComponentNamedList + Lift + Send + Sync + 'static,
    {
        let index = self.linked.export(export).ok_or_else(|| match export {
            Export::Command => format_err!("the case is no WASI command, which its model needs: it must have a main"),
            _ => format_err!("the case exports no {}, which its model needs", crate::bindings::SUITE),
        })?;
        let function = self.instance.get_typed_func::<Params, (Return,)>(&mut self.store, index)?;
        let memory = self.store.data().limiter.used;
        self.store.set_epoch_deadline(1);
        let returned = deadline.bound(function.call_async(&mut self.store, params)).await;
        let guest = self.store.data();
        if guest.limiter.used > memory {
            guest.log.lock().memory_delta += guest.limiter.used - memory;
        }
        Ok(returned?.0)
    }
}
