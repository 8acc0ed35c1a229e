//! The console's own files, which are part of the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

pub const HTML: &str = "text/html; charset=utf-8";
pub const STYLE: &str = "text/css; charset=utf-8";
pub const SCRIPT: &str = "text/javascript; charset=utf-8";
const ICON: &str = "image/svg+xml";

/// The page that asks for the token.
pub const LOCKED: &str = include_str!("../assets/locked.html");

const FILES: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("../assets/index.html")),
    ("/api/openapi.yaml", "application/yaml", include_str!("../openapi.yaml")),
    ("/assets/teebox.css", STYLE, teebox_report::STYLESHEET),
    ("/assets/console.css", STYLE, include_str!("../assets/console.css")),
    ("/assets/icon.svg", ICON, include_str!("../assets/icon.svg")),
    ("/assets/console.js", SCRIPT, include_str!("../assets/console.js")),
    ("/assets/api.js", SCRIPT, include_str!("../assets/api.js")),
    ("/assets/parts.js", SCRIPT, include_str!("../assets/parts.js")),
    ("/assets/lists.js", SCRIPT, include_str!("../assets/lists.js")),
    ("/assets/live.js", SCRIPT, include_str!("../assets/live.js")),
    ("/assets/history.js", SCRIPT, include_str!("../assets/history.js")),
    ("/assets/upload.js", SCRIPT, include_str!("../assets/upload.js")),
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let serve = |router: Router<S>, &(path, kind, content): &(&str, &'static str, &'static str)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], content) }))
    };
    FILES.iter().fold(Router::new(), serve)
}

/// Whether [`LOCKED`] needs this file.
pub fn is_public(path: &str) -> bool {
    FILES.iter().any(|&(own, kind, _)| own == path && [STYLE, ICON].contains(&kind))
}
