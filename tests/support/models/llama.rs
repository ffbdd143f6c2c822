//! The real llama.cpp with a very small model. It proves the wiring, never the quality of an answer.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::{Daemon, wait_for};

/// Two of them would only slow each other down.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// A server on loopback with a context of 4,096 tokens, for tests marked `#[ignore]`. It ends when dropped.
pub struct Llama {
    _server: Daemon,
    address: SocketAddr,
    _turn: MutexGuard<'static, ()>,
}

impl Llama {
    pub fn start() -> Self {
        let folder =
            std::env::var_os("LODGE_TEST_LLAMA").expect("set LODGE_TEST_LLAMA to a folder that .ci/llama filled");
        let (folder, turn) = (PathBuf::from(folder), ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = Command::new(folder.join("env/bin/llama-server"));
        command.arg("--model").arg(folder.join("model.gguf")).args([
            "--host",
            "127.0.0.1",
            "--port",
            &address.port().to_string(),
        ]);
        // More threads than free cores make it many times slower, and other tests are running.
        command.args(["--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--seed", "1", "--temp", "0.3"]);
        let mut server = Daemon::spawn(&mut command);
        wait_for("llama.cpp to load its model", || {
            assert!(server.is_running(), "llama.cpp exited");
            let (mut stream, mut status) = (TcpStream::connect(address).ok()?, [0; 12]);
            stream.write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n").ok()?;
            stream.read_exact(&mut status).ok()?;
            status.ends_with(b"200").then_some(())
        });
        Self { _server: server, address, _turn: turn }
    }

    /// A `[models.NAME]` section. Models of different names count as distinct.
    pub fn local(&self, name: &str) -> String {
        format!(
            "[models.{name}]\nprovider = 'openai-compat'\nmodel = '{name}'\nbase_url = 'http://{}/v1'\n",
            self.address
        )
    }
}
