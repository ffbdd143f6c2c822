//! A loopback server with fixed answers, which remembers what it was sent.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{StatusCode, Uri};

use super::telegram::server::{Port, Server};

/// Its path and body.
type Request = (String, Vec<u8>);

pub struct FixedSite {
    port: Port,
    requests: Arc<Mutex<Vec<Request>>>,
    _server: Server,
}

impl FixedSite {
    /// Each page has a path, a content type and a body. Any other path is not found.
    pub fn start(pages: &[(&'static str, &'static str, &'static str)]) -> Self {
        let (port, requests, pages) = (Port::reserve(), Arc::<Mutex<Vec<_>>>::default(), pages.to_vec());
        let seen = Arc::clone(&requests);
        let routes = Router::new().fallback(async move |uri: Uri, body: Bytes| {
            seen.lock().unwrap().push((uri.path().to_owned(), body.to_vec()));
            let page = pages.iter().find(|(path, ..)| *path == uri.path());
            page.map(|(_, kind, body)| ([("content-type", *kind)], *body)).ok_or(StatusCode::NOT_FOUND)
        });
        Self { _server: Server::serve(&port, routes), port, requests }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.port.address())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
