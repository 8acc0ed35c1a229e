//! A refusal, as the API answers it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use std::fmt::Display;
use std::io::{self, ErrorKind};
use teebox_executor::watch::Refused;

pub struct Problem {
    status: StatusCode,
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Display) -> Problem {
        Problem { status, message: message.to_string() }
    }

    pub fn not_found(message: impl Display) -> Problem {
        Problem::new(StatusCode::NOT_FOUND, message)
    }

    pub fn unusable(message: impl Display) -> Problem {
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn internal(message: impl Display) -> Problem {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Problem {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Problem::new(StatusCode::INSUFFICIENT_STORAGE, error),
            _ => Problem::internal(error),
        }
    }
}

impl From<Refused> for Problem {
    fn from(refused: Refused) -> Problem {
        let status = match refused {
            Refused::NoSuchCase(_) => StatusCode::NOT_FOUND,
            Refused::Invalid(_) => StatusCode::CONFLICT,
            Refused::Busy => StatusCode::TOO_MANY_REQUESTS,
            Refused::Unwritable(_) => StatusCode::INSUFFICIENT_STORAGE,
        };
        Problem::new(status, refused)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(serde_json::json!({ "error": self.message }))).into_response()
    }
}
