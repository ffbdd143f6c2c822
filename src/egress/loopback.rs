//! Catching the one redirect with which a browser ends a sign-in.
#![expect(clippy::disallowed_types, reason = "This is the gate.")]

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use url::Url;

use crate::error::{Error, Result};

/// Browsers open connections ahead of need, and may never speak on them.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: u64 = 16 << 10;

/// A listener that only this machine can reach.
pub struct Loopback {
    listener: TcpListener,
    pub address: Url,
}

impl Loopback {
    /// Port 0 picks a free one.
    pub fn open(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| Error::failed(format!("Cannot listen for the sign-in on port {port}: {error}.")))?;
        listener.set_nonblocking(true)?;
        let address =
            format!("http://{}", listener.local_addr()?).parse().expect("a socket's address is a host and a port");
        Ok(Self { listener, address })
    }

    /// The address that a waiting browser asked for, if `is_awaited` knows it. It does not wait for a browser to come.
    pub fn poll(&self, is_awaited: impl Fn(&Url) -> bool) -> Result<Option<Url>> {
        let mut stream = match self.listener.accept() {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::ConnectionAborted) => {
                return Ok(None);
            }
            accepted => accepted?.0,
        };
        let asked = self.request(&stream).filter(is_awaited);
        let (status, text) = match asked {
            Some(_) => ("200 OK", "Lodge has the answer. You can close this page and go back to the terminal."),
            None => ("404 Not Found", "This is not the sign-in that Lodge is waiting for."),
        };
        let head = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close";
        // The browser may have gone, and its answer counts all the same.
        let _ = write!(stream, "HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
        Ok(asked)
    }

    fn request(&self, stream: &TcpStream) -> Option<Url> {
        stream.set_nonblocking(false).and_then(|()| stream.set_read_timeout(Some(PATIENCE))).ok()?;
        let lines = BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        self.address.join(head.first()?.strip_prefix("GET ")?.split(' ').next()?).ok()
    }
}
