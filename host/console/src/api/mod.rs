//! The HTTP API. `openapi.yaml` describes it.

mod events;
mod home;
mod runs;
mod upload;

use crate::Console;
use axum::Router;
use axum::routing::{get, post};
use std::sync::Arc;

pub fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/cases", get(home::cases))
        .route("/cases/{case}/history", get(home::history))
        .route("/projects", get(home::projects))
        .route("/bundles", post(upload::upload))
        .route("/runs", get(runs::list).post(runs::start))
        .route("/runs/{project}/{run}", get(runs::show))
        .route("/runs/{project}/{run}/cancel", post(runs::cancel))
        .route("/runs/{project}/{run}/events", get(events::events))
}
