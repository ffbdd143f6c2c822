//! Following a child that may hang, print without end or have to be stopped.

use std::io::{PipeWriter, Read};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::error::Result;

/// How often the watcher is asked whether to go on.
const PULSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Success,
    /// With its exit status, unless a signal ended it.
    Failure(Option<i32>),
    TimedOut,
    Stopped,
}

#[derive(Debug)]
pub struct Ended {
    pub end: End,
    pub output: Transcript,
}

/// What a watcher is shown of a child. It answers whether to go on.
pub enum Seen<'a> {
    /// All that it has printed so far, ten times a second.
    Pulse(&'a Transcript),
    /// The next bytes of its standard output, if that is kept apart.
    Stdout(&'a [u8]),
}

/// The start and the end of a text of any length.
#[derive(Debug)]
pub struct Transcript {
    limit: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

impl Transcript {
    const LIMIT: usize = 128 << 10;

    fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: Vec::new(), total: 0 }
    }

    /// The text with its middle left out, where it has more than `limit` bytes.
    pub fn clip(text: &str, limit: usize) -> String {
        let mut transcript = Self::new(limit);
        transcript.push(text.as_bytes());
        transcript.text()
    }

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 4 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(self.limit - self.head.len()));
    }

    /// How many bytes there have been, kept or not.
    pub fn total(&self) -> usize {
        self.total
    }

    pub fn text(&self) -> String {
        let gap = match self.total - self.head.len() - self.tail.len() {
            0 => String::new(),
            missing => format!("\n[{missing} bytes left out]\n"),
        };
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), &self.tail].concat()).into_owned()
    }
}

/// Runs a child until it exits, `limit` passes or `go_on` says no. Its process group ends with it.
pub(super) fn watch(
    mut command: Command,
    input: &[u8],
    limit: Duration,
    apart: bool,
    go_on: &mut dyn FnMut(Seen<'_>) -> bool,
) -> Result<Ended> {
    let (sender, chunks) = mpsc::sync_channel(16);
    let pipe = |is_stdout: bool| -> Result<PipeWriter> {
        let ((mut reader, writer), sender) = (std::io::pipe()?, sender.clone());
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && sender.send((is_stdout, buffer[..length].to_vec())).is_ok()
            {}
        });
        Ok(writer)
    };
    let stderr = pipe(false)?;
    // One pipe keeps the order of what is printed; two keep a warning out of the middle of a long line.
    let stdout = if apart { pipe(true)? } else { stderr.try_clone()? };
    let mut child = super::start(command.stdout(stdout).stderr(stderr), input)?;
    // The command holds the pipes' writing ends, which would keep the readers waiting.
    drop((command, sender));
    let mut output = Transcript::new(Transcript::LIMIT);
    let (began, mut asked) = (Instant::now(), Instant::now());
    let end = loop {
        match chunks.recv_timeout(PULSE) {
            Ok((is_stdout, chunk)) => {
                output.push(&chunk);
                if is_stdout && !go_on(Seen::Stdout(&chunk)) {
                    break End::Stopped;
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(Duration::from_millis(1)),
        }
        if let Some(status) = child.try_wait()? {
            break if status.success() { End::Success } else { End::Failure(status.code()) };
        }
        if began.elapsed() > limit {
            break End::TimedOut;
        }
        if asked.elapsed() >= PULSE {
            asked = Instant::now();
            if !go_on(Seen::Pulse(&output)) {
                break End::Stopped;
            }
        }
    };
    super::end_group(Pid::from_child(&child));
    child.wait()?;
    let give_up = Instant::now() + PULSE * 5;
    while Instant::now() < give_up
        && let Ok((is_stdout, chunk)) = chunks.recv_timeout(PULSE * 5)
    {
        output.push(&chunk);
        if is_stdout {
            go_on(Seen::Stdout(&chunk));
        }
    }
    Ok(Ended { end, output })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_start_and_its_end() {
        assert_eq!(Transcript::clip("åäö", 8), "åäö");
        assert_eq!(Transcript::clip("0123456789abcdef", 8), "01\n[8 bytes left out]\nabcdef");
    }
}
