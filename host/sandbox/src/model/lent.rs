//! The primitives that the host lends a model.

use super::Session;
use crate::bindings::host::{Host, Setting, Trap};
use crate::bindings::types::{Finding, Level, Outcome, SuiteInfo, SuiteTest};
use crate::guest::Guest;
use crate::instance::Instance;
use crate::program::Export;
use crate::trap::exit_status;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use wasmtime::component::{ComponentNamedList, Lift, Lower};
use wasmtime::{Result, format_err};

impl Guest {
    pub(crate) fn session(&mut self) -> Result<&mut Session> {
        self.session.as_deref_mut().ok_or_else(|| format_err!("only a model that serves a case may call the host"))
    }
}

impl Session {
    async fn new_instance(&mut self, prepare: impl FnOnce(&mut Guest)) -> Result<Instance> {
        // Gone before the next is made, so that a lane never takes more than its share of the pool.
        self.instance = None;
        Instance::new(&self.case.program, &self.case.access, &self.log, self.deadline, prepare).await
    }

    async fn call_suite<Params, Return>(&mut self, export: Export, params: Params) -> Result<Result<Return, Trap>>
    where
        Params: ComponentNamedList + Lower + Send + Sync,
        (Return,): ComponentNamedList + Lift + Send + Sync + 'static,
    {
        self.require_test()?;
        let instance = self.instance.as_mut().ok_or_else(|| format_err!("it called a case that has no instance"))?;
        let returned = instance.call(export, params, self.deadline).await;
        Ok(returned.map_err(|error| self.trapped(error)))
    }

    fn locate(&self, path: &str) -> Result<Option<PathBuf>> {
        Ok(self.case.access.files.as_ref().map(|files| files.locate(path)).transpose()?.flatten())
    }

    async fn execute(&mut self, arguments: Vec<String>, stdin: Vec<u8>) -> Result<bool> {
        let prepare = |guest: &mut Guest| (guest.wasi.arguments, guest.wasi.stdin) = (arguments, stdin.into());
        let mut instance = self.new_instance(prepare).await?;
        match instance.call::<(), Result<(), ()>>(Export::Command, (), self.deadline).await {
            Ok(status) => Ok(status.is_ok()),
            Err(error) => exit_status(&error).map(|status| status == 0).ok_or(error),
        }
    }
}

impl Host for Guest {
    fn case_name(&mut self) -> Result<String> {
        Ok(self.session()?.case.access.name.clone())
    }

    fn settings(&mut self) -> Result<Vec<Setting>> {
        Ok(self.session()?.case.settings.clone())
    }

    async fn instantiate(&mut self) -> Result<Result<(), Trap>> {
        let session = self.session()?;
        session.require_test()?;
        Ok(match session.new_instance(|_| ()).await {
            Ok(instance) => {
                session.instance = Some(instance);
                Ok(())
            }
            Err(error) => Err(session.trapped(error)),
        })
    }

    async fn describe_suite(&mut self) -> Result<Result<SuiteInfo, Trap>> {
        self.session()?.call_suite(Export::Describe, ()).await
    }

    async fn suite_tests(&mut self, first: u32, count: u32) -> Result<Result<Vec<SuiteTest>, Trap>> {
        self.session()?.call_suite(Export::Tests, (first, count)).await
    }

    async fn setup(&mut self) -> Result<Result<Outcome, Trap>> {
        self.session()?.call_suite(Export::Setup, ()).await
    }

    async fn run_test(&mut self, index: u32) -> Result<Result<Outcome, Trap>> {
        self.session()?.call_suite(Export::Run, (index,)).await
    }

    async fn teardown(&mut self) -> Result<Result<Outcome, Trap>> {
        self.session()?.call_suite(Export::Teardown, ()).await
    }

    async fn execute(&mut self, arguments: Vec<String>, stdin: Option<String>) -> Result<Result<bool, Trap>> {
        let session = self.session()?;
        session.require_test()?;
        let stdin = match stdin {
            Some(path) => std::fs::read(session.locate(&path)?.ok_or_else(|| format_err!("no data file {path}"))?)?,
            None => Vec::new(),
        };
        session.log.lock().whole_stdout = Some(Vec::new());
        let ended = session.execute(arguments, stdin).await;
        let output = session.log.lock().whole_stdout.take().unwrap_or_default();
        // Masked before the model sees it, as a diff could respell or split a secret.
        session.output = session.case.access.secrets.mask_bytes(output);
        Ok(ended.map_err(|error| session.trapped(error)))
    }

    fn read_output(&mut self, offset: u64, count: u32) -> Result<Vec<u8>> {
        let rest = self.session()?.output.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(count as usize)].to_vec())
    }

    fn files(&mut self) -> Result<Vec<String>> {
        Ok(self.session()?.case.access.files.as_ref().map(|files| files.paths.clone()).unwrap_or_default())
    }

    fn read_file(&mut self, path: String, offset: u64, count: u32) -> Result<Option<Vec<u8>>> {
        let Some(path) = self.session()?.locate(&path)? else { return Ok(None) };
        let mut file = std::fs::File::open(path)?;
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        let mut bytes = Vec::with_capacity(count.min(4096) as usize);
        file.take(count.into()).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn blessing(&mut self) -> Result<bool> {
        Ok(self.session()?.case.proposals.is_some())
    }

    fn propose(&mut self, path: String, content: Vec<u8>) -> Result<Result<(), String>> {
        let case = &self.session()?.case;
        Ok(match &case.proposals {
            Some(write) => write(&path, &case.access.secrets.mask_bytes(content)),
            None => Err("files change only under `teebox test --bless`".to_owned()),
        })
    }

    async fn start_test(&mut self, position: u32) -> Result<()> {
        self.session()?.start_test(position).await
    }

    fn log(&mut self, text: String) -> Result<()> {
        let session = self.session()?;
        session.log.lock().note(text, &session.case.access.secrets);
        Ok(())
    }

    fn report(&mut self, finding: Finding) -> Result<()> {
        let session = self.session()?;
        session.require_test()?;
        session.log.lock().report(finding.admit(&session.case.access.secrets));
        Ok(())
    }

    fn finish_test(&mut self, level: Level, reason: Option<String>) -> Result<()> {
        self.session()?.finish_test(level.into(), reason)
    }
}
