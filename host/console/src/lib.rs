//! The operator's side: the runs under `logs/`, and the web console and HTTP API over them and a watcher.

mod api;
mod archive;
mod assets;
mod guard;
mod history;
mod problem;
mod reports;

pub use archive::Archive;
pub use guard::{Access, Token};

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use problem::Problem;
use std::sync::Arc;
use teebox_executor::watch::Watcher;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// Each holds a bundle in memory while it is checked.
const UPLOADS_CHECKED_AT_ONCE: usize = 2;

pub struct Console {
    watcher: Arc<Watcher>,
    archive: Arc<Archive>,
    rebuilt: reports::Rebuilt,
    upload_checks: Semaphore,
}

impl Console {
    pub fn new(watcher: Arc<Watcher>, archive: Arc<Archive>) -> Arc<Console> {
        let upload_checks = Semaphore::new(UPLOADS_CHECKED_AT_ONCE);
        Arc::new(Console { watcher, archive, rebuilt: reports::Rebuilt::default(), upload_checks })
    }

    /// Serves until it is dropped.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, access: Access) -> std::io::Result<()> {
        let routes = Router::new()
            .nest("/api", api::routes())
            .route("/logs/{project}/{run}/{*file}", get(reports::file))
            .merge(assets::routes())
            .with_state(self)
            .layer(from_fn_with_state(Arc::new(access), guard::guard));
        axum::serve(listener, routes).await
    }

    /// Removes its temporary files.
    pub fn clean_up(&self) {
        self.rebuilt.clear();
    }

    /// Runs `work` where it may wait for the disk.
    async fn on_disk<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Console) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let console = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&console)).await.map_err(Problem::internal)?
    }
}
