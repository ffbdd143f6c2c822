//! A server on loopback that answers through a function.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
}

impl Call {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

pub struct Server {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    /// Where `answer` gives None, the caller is left waiting.
    pub fn start(answer: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, calls) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let (answer, seen) = (Arc::new(answer), Arc::clone(&calls));
        let handle = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let (query, body) = (form(uri.query().unwrap_or_default()), String::from_utf8(body.into()).unwrap());
            let call = Call { method: method.to_string(), path: uri.path().into(), query, headers, body };
            let response = answer(&call);
            seen.lock().unwrap().push(call);
            match response {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        runtime.spawn(async { axum::serve(listener, Router::new().fallback(handle)).await });
        Self { url, calls, _runtime: runtime }
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

pub fn form(text: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

pub fn reply(status: u16, body: impl ToString) -> Response {
    (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response()
}
