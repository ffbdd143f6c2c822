//! The fake's HTTP side.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use axum::extract::{self, DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::sync::oneshot;

use super::state::{Failure, Fault, Reply, Shared, bad_request};
use super::{TOKEN, methods, request, schema, updates};

/// A socket that is bound but not listening: it refuses connections, and no other test can take its port.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        Self(bind((Ipv4Addr::LOCALHOST, 0).into()))
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

/// Dropping it ends its runtime, and with that every connection.
pub struct Server(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Server {
    pub(super) fn start(port: &Port, shared: Arc<Shared>) -> Self {
        let routes = Router::new()
            .route("/file/{bot}/{*path}", get(download))
            .route("/{bot}/{method}", any(call))
            .fallback(async || error(404, "Not Found"))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared);
        Self::serve(port, routes)
    }

    pub fn serve(port: &Port, routes: Router) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = {
            let _context = runtime.enter();
            bind(port.address()).listen(1024).unwrap().tap_io(|stream| drop(stream.set_nodelay(true)))
        };
        runtime.spawn(axum::serve(listener, routes).into_future());
        let (stop, stopped) = oneshot::channel();
        Self(Some((stop, thread::spawn(move || runtime.block_on(stopped).unwrap_or_default()))))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

async fn call(
    State(shared): State<Arc<Shared>>,
    Path((bot, method)): Path<(String, String)>,
    http: extract::Request,
) -> Response {
    let request = match request::read(method, http).await.map_err(bad_request) {
        Ok(request) => request,
        Err(failure) => return respond(Err(failure)).await,
    };
    let authorized = bot.strip_prefix("bot") == Some(TOKEN);
    let violations = schema::violations(&request);
    let (index, fault) = {
        let mut state = shared.lock();
        state.violations.extend(violations);
        state.requests.push(request.clone());
        (state.requests.len() - 1, authorized.then(|| state.take_fault(&request.method)).flatten())
    };
    let reply = match &fault {
        _ if !authorized => Err(Failure::Api(401, "Unauthorized".to_owned())),
        Some(fault) if !matches!(fault, Fault::AcceptThenDrop) => Err(Failure::Scripted(fault.clone())),
        _ if request.method.eq_ignore_ascii_case("getUpdates") => updates::get_updates(&shared, &request.params).await,
        _ => methods::call(&mut shared.lock(), &request),
    };
    if let Err(Failure::Api(status, description)) = &reply {
        shared.lock().requests[index].error = Some(format!("{status} {description}"));
    }
    respond(fault.map_or(reply, |fault| Err(Failure::Scripted(fault)))).await
}

async fn respond(reply: Reply) -> Response {
    match reply {
        Ok(result) => Json(json!({"ok": true, "result": result})).into_response(),
        Err(Failure::Api(status, description)) => error(status, &description).into_response(),
        Err(Failure::Scripted(Fault::Api(status, description))) => error(status, description).into_response(),
        Err(Failure::Scripted(Fault::RetryAfter(seconds))) => {
            let (status, mut body) = error(429, &format!("Too Many Requests: retry after {seconds}"));
            body.0["parameters"] = json!({"retry_after": seconds});
            (status, [(header::RETRY_AFTER, seconds.to_string())], body).into_response()
        }
        Err(Failure::Scripted(Fault::BadGateway)) => {
            (StatusCode::BAD_GATEWAY, Html("<html><body><h1>502 Bad Gateway</h1></body></html>")).into_response()
        }
        // A handler cannot reach its socket. Unwinding ends the connection's task, and unlike a panic prints nothing.
        Err(Failure::Scripted(Fault::AcceptThenDrop)) => std::panic::resume_unwind(Box::new(())),
        Err(Failure::Scripted(Fault::Endless)) => {
            let spaces = futures_util::stream::repeat(Ok::<_, std::convert::Infallible>(vec![b' '; 1 << 16]));
            axum::body::Body::from_stream(spaces).into_response()
        }
        Err(Failure::Scripted(Fault::Hang)) => std::future::pending().await,
    }
}

fn error(status: u16, description: &str) -> (StatusCode, Json<Value>) {
    let body = json!({"ok": false, "error_code": status, "description": description});
    (StatusCode::from_u16(status).unwrap(), Json(body))
}

async fn download(State(shared): State<Arc<Shared>>, Path((bot, path)): Path<(String, String)>) -> Response {
    let file = path.strip_prefix("documents/").and_then(|id| shared.lock().chats.files.get(id).cloned());
    match file.filter(|_| bot.strip_prefix("bot") == Some(TOKEN)) {
        Some(file) => file.bytes.into_response(),
        None => error(404, "Not Found").into_response(),
    }
}
