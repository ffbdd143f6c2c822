//! Standard input and output as a transport that ends only when every request has had its turn.
//!
//! Once its input has ended, rmcp gives up after five seconds, which would drop the rest of a piped script unseen.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{Stdin, Stdout, stdin, stdout};
use tokio::sync::Mutex;

pub(super) struct Stdio {
    lines: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    has_ended: bool,
    turn: Arc<Mutex<()>>,
}

impl Stdio {
    pub fn new(turn: Arc<Mutex<()>>) -> Self {
        Self { lines: AsyncRwTransport::new(stdin(), stdout()), has_ended: false, turn }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.lines.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if !self.has_ended {
            match self.lines.receive().await {
                None => self.has_ended = true,
                message => return message,
            }
        }
        // The last request gets into the queue first.
        tokio::task::yield_now().await;
        drop(self.turn.lock().await);
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
