//! The host's side of one instance, of a case or a model.

use crate::access::Access;
use crate::bindings::{SHORT_TEXT, host, recorder, types};
use crate::limiter::Limiter;
use crate::model::Session;
use crate::program::{Linked, Program};
use crate::test_log::SharedLog;
use crate::trap::LimitHit;
use crate::wasi::{self, Wasi};
use std::cell::Cell;
use std::sync::Arc;
use teebox_core::result::{Attachment, Logged};
use teebox_core::units::format_size;
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Engine, Result, Store, UpdateDeadline};

/// What one call may make the host allocate, beyond an attachment or a proposal.
const CALL_ALLOWANCE: u64 = 32 << 20;
/// What an attachment costs beyond its content, so that empty ones are limited too.
const ATTACHMENT_COST: u64 = 4 << 10;

pub struct Guest {
    pub access: Arc<Access>,
    pub log: SharedLog,
    pub limiter: Limiter,
    pub wasi: Wasi,
    /// Only a model has one.
    pub session: Option<Box<Session>>,
}

thread_local! {
    /// Whether the future that was polled last on this thread paused only to let others run.
    static YIELDED: Cell<bool> = const { Cell::new(false) };
}

impl Guest {
    /// `largest_transfer` is the size of the largest thing that the guest may hand over in one call.
    pub fn store(
        program: &Arc<Program>,
        linked: &Linked,
        access: &Arc<Access>,
        log: &SharedLog,
        largest_transfer: u64,
    ) -> Store<Guest> {
        let handles = program.sandbox().handle_limit;
        let guest = Guest {
            access: Arc::clone(access),
            log: log.clone(),
            limiter: Limiter::new(access.limits.memory),
            wasi: Wasi::new(handles),
            session: None,
        };
        let mut store = Store::new(linked.pre.engine(), guest);
        store.limiter(|guest| &mut guest.limiter);
        store.set_hostcall_fuel(largest_transfer.saturating_add(CALL_ALLOWANCE) as usize);
        store.set_epoch_deadline(1);
        program.count_instance();
        let program = Arc::clone(program);
        // Epochs only yield. Time limits are timers, which also end a guest that waits in a host call.
        store.epoch_deadline_callback(move |_| {
            program.count_tick();
            YIELDED.set(true);
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }
}

/// Drives `work`, and calls `on_wait` when it first waits for the world outside instead of computing.
pub async fn on_first_wait<T>(work: impl Future<Output = T>, on_wait: impl FnOnce()) -> T {
    let mut work = std::pin::pin!(work);
    let mut on_wait = Some(on_wait);
    std::future::poll_fn(|context| {
        YIELDED.set(false);
        let poll = work.as_mut().poll(context);
        if let Some(on_wait) = on_wait.take_if(|_| poll.is_pending() && !YIELDED.get()) {
            on_wait();
        }
        poll
    })
    .await
}

pub fn linker(engine: &Engine) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasi::add_to_linker(&mut linker)?;
    recorder::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    Ok(linker)
}

impl types::Host for Guest {}

impl recorder::Host for Guest {
    fn report(&mut self, finding: types::Finding) -> Result<()> {
        let finding = finding.admit(&self.access.secrets);
        let mut log = self.log.lock();
        log.first_of_case.get_or_insert(finding.severity);
        log.report(finding);
        Ok(())
    }

    fn panicking(&mut self, message: String, location: Option<types::Location>) -> Result<()> {
        self.log.lock().panic = Some((message, location));
        Ok(())
    }

    fn log(&mut self, text: String) -> Result<()> {
        self.log.lock().note(text, &self.access.secrets);
        Ok(())
    }

    fn attach(&mut self, name: String, content: Vec<u8>) -> Result<()> {
        let Access { limits, secrets, .. } = &*self.access;
        let mut log = self.log.lock();
        log.attached_bytes += (content.len() as u64).max(ATTACHMENT_COST);
        if log.attached_bytes > limits.attachments {
            let limit = format_size(limits.attachments);
            return Err(LimitHit::error(format!("the limit of {limit} of attachments was exceeded")));
        }
        log.attachments.push(Attachment { name: secrets.clip(name, 256), content: secrets.mask_bytes(content) });
        Ok(())
    }

    fn log_pdu(&mut self, pdu: recorder::Pdu) -> Result<()> {
        let secrets = &self.access.secrets;
        let clip = |text| secrets.clip(text, SHORT_TEXT);
        let (pco, name) = (clip(pdu.pco), clip(pdu.name));
        let fields: Vec<_> = pdu.fields.into_iter().map(|(name, value)| (clip(name), clip(value))).collect();
        let mut bytes = pdu.bytes;
        secrets.overwrite(&mut bytes);
        let of_fields: usize = fields.iter().map(|field| size_of_val(field) + field.0.len() + field.1.len()).sum();
        let size = pco.len() + name.len() + of_fields + bytes.len();
        self.log.lock().add(Logged::Pdu { pco, direction: pdu.direction.into(), name, fields, bytes }, size);
        Ok(())
    }
}
