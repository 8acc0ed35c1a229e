//! Outgoing `wasi:http`. It opens sockets of its own, so grants are enforced where it sends.

use super::network::{deny, is_granted};
use crate::access::Access;
use crate::guest::Guest;
use crate::test_log::SharedLog;
use std::sync::Arc;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView, default_hooks,
};

pub struct Http {
    context: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    access: Arc<Access>,
    log: SharedLog,
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let gate = || Gate { access: Arc::clone(&self.access), log: self.log.clone() };
        let http = self.wasi.http.get_or_insert_with(|| Box::new(Http { context: WasiHttpCtx::new(), gate: gate() }));
        WasiHttpCtxView { hooks: &mut http.gate, table: &mut self.wasi.table, ctx: &mut http.context }
    }
}

type Later<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Gate {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        done: Later<()>,
    ) -> Later<(http::Response<WasiBody>, Later<()>)> {
        let uri = request.uri();
        // wasmtime connects to the whole authority, so one with a user in it is not what would be checked here.
        let Some(authority) = uri.authority().filter(|authority| !authority.as_str().contains('@')) else {
            return Box::new(std::future::ready(Err(Error::HttpRequestUriInvalid)));
        };
        let port = authority.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        if is_granted(&self.access, authority.host(), Some(port)) {
            return default_hooks().send_request(request, options, done);
        }
        deny(&self.access, &self.log, "an HTTP request to", authority.host(), Some(port));
        Box::new(std::future::ready(Err(Error::HttpRequestDenied)))
    }
}
