//! Who may ask, and the headers that every answer carries.

use crate::assets;
use crate::problem::Problem;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

const SHORTEST_TOKEN: usize = 16;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
/// A handler may set a stricter one.
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Token(String);

impl Token {
    pub fn random() -> Result<Token, getrandom::Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map(|()| Token(hex::encode(bytes)))
    }

    /// Only such characters as stand unchanged in a link and a cookie.
    pub fn parse(text: &str) -> Result<Token, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() < SHORTEST_TOKEN || !text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c)) {
            return Err(format!("a token is at least {SHORTEST_TOKEN} letters, digits or characters of -_.~"));
        }
        Ok(Token(text.to_owned()))
    }

    /// What the cookie holds. It lets a browser read, and tells nothing of the token.
    fn for_reading(&self) -> Token {
        Token(hex::encode(blake3::derive_key("teebox console cookie", self.0.as_bytes())))
    }

    /// BLAKE3's hashes compare in constant time.
    fn is(&self, offered: &str) -> bool {
        blake3::hash(offered.as_bytes()) == blake3::hash(self.0.as_bytes())
    }
}

pub struct Access {
    pub token: Token,
    /// Where the server listens.
    pub address: SocketAddr,
    /// The names under which it is reached, besides `localhost` and its addresses.
    pub hosts: Vec<String>,
}

impl Access {
    pub fn link(&self) -> String {
        let (port, token) = (self.address.port(), &self.token.0);
        match self.address.ip().is_unspecified() {
            true => format!("http://localhost:{port}/?token={token}"),
            false => format!("http://{}/?token={token}", self.address),
        }
    }

    /// Browsers share cookies among the ports of a host.
    fn cookie_name(&self) -> String {
        format!("teebox-{}", self.address.port())
    }

    /// Any port will do, as behind a tunnel. A foreign name is how a web page would reach us through its own DNS.
    fn knows_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let is_own = |ip: IpAddr| ip.is_loopback() || !self.address.ip().is_loopback();
        name.trim_matches(['[', ']']).parse().is_ok_and(is_own)
            || self.hosts.iter().map(String::as_str).chain(["localhost"]).any(|known| known.eq_ignore_ascii_case(name))
    }

    fn check_sender(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let forbidden = |why: &str| Err(Problem::new(StatusCode::FORBIDDEN, why));
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !self.knows_host(host) {
            return forbidden(
                "the Host header names another server; if the name is this one's, pass --allow-host NAME",
            );
        }
        let is_own =
            |origin: &HeaderValue| ["http", "https"].iter().any(|scheme| *origin == format!("{scheme}://{host}"));
        if !headers.get_all(header::ORIGIN).iter().all(is_own) {
            return forbidden("the request comes from a page of another origin");
        }
        Ok(())
    }

    /// A cookie also reaches any other server on this host, so it can change nothing.
    fn is_allowed(&self, request: &Request) -> bool {
        let headers = request.headers();
        let texts = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let name = self.cookie_name();
        let mut bearers = texts(header::AUTHORIZATION).filter_map(|text| value_of(text, ' ', "Bearer"));
        let cookies = texts(header::COOKIE).flat_map(|text| text.split(';'));
        let mut cookies = cookies.filter_map(|text| value_of(text, '=', &name));
        bearers.any(|offered| self.token.is(offered))
            || (request.method().is_safe() && cookies.any(|offered| self.token.for_reading().is(offered)))
    }

    /// The answer to a request that goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        if let Err(problem) = self.check_sender(request.headers()) {
            return Some(problem.into_response());
        }
        let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
        let mut in_link = query.split('&').filter_map(|pair| value_of(pair, '=', "token"));
        if path == "/" && request.method() == Method::GET && in_link.any(|offered| self.token.is(offered)) {
            // A fragment is in no Referer. The page's script takes the token from there, and out of the history.
            let cookie =
                format!("{}={}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name(), self.token.for_reading().0);
            return Some(
                ([(header::SET_COOKIE, cookie)], Redirect::to(&format!("/#token={}", self.token.0))).into_response(),
            );
        }
        if self.is_allowed(request) || assets::is_public(path) {
            return None;
        }
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        if path == "/" {
            return Some((StatusCode::UNAUTHORIZED, challenge, Html(assets::LOCKED)).into_response());
        }
        let why = "the token is missing or wrong; open the link that `teebox serve` printed, or send its token as \
                   `Authorization: Bearer TOKEN`";
        Some((challenge, Problem::new(StatusCode::UNAUTHORIZED, why)).into_response())
    }
}

fn value_of<'a>(pair: &'a str, separator: char, name: &str) -> Option<&'a str> {
    pair.trim().split_once(separator).filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.intercept(&request) {
        Some(response) => response,
        None => with_error_as_json(next.run(request).await).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The router and the extractors refuse in plain text, or with no body.
async fn with_error_as_json(response: Response) -> Response {
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let text = if text.is_empty() { head.status.to_string() } else { String::from_utf8_lossy(&text).into_owned() };
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    (head.headers, Problem::new(head.status, text)).into_response()
}
