//! A trusted program that Lodge talks to over its standard input and output.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions};

use crate::egress::Permit;
use crate::error::{Error, OnPath, Result};

/// What any program needs to run, and no secret.
const INHERITED: [&str; 7] = ["HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"];
/// How much of the end of its standard error is kept.
const COMPLAINT_BYTES: usize = 600;
/// How long it may take to go by itself once its input has ended.
const GRACE: Duration = Duration::from_millis(500);

/// Its process group ends with this value.
#[derive(Debug)]
pub struct Peer {
    child: Child,
    complaint: Arc<Mutex<Vec<u8>>>,
}

impl Peer {
    /// Gives the program with its input and its output. It is outside the sandbox and has the network, hence the permit.
    pub fn start(
        _: &Permit,
        argv: &[String],
        variables: &BTreeMap<String, String>,
        folder: &Path,
    ) -> Result<(Self, OwnedFd, OwnedFd)> {
        let (program, arguments) = argv.split_first().ok_or_else(|| Error::invalid("The command is empty."))?;
        let ((its_input, input), (output, its_output)) = (std::io::pipe()?, std::io::pipe()?);
        let inherited = INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(crate::config::expand_tilde(Path::new(program)));
        command.args(arguments).env_clear().envs(inherited).envs(variables).current_dir(folder).process_group(0);
        command.stdin(its_input).stdout(its_output).stderr(Stdio::piped());
        let mut child = command.spawn().on_path("start", Path::new(program))?;
        let complaint = Arc::<Mutex<Vec<u8>>>::default();
        if let Some(mut errors) = child.stderr.take() {
            let complaint = Arc::clone(&complaint);
            std::thread::spawn(move || {
                let mut buffer = [0; 4096];
                while let Ok(length @ 1..) = errors.read(&mut buffer) {
                    let mut kept = complaint.lock().unwrap_or_else(PoisonError::into_inner);
                    kept.extend(&buffer[..length]);
                    let excess = kept.len().saturating_sub(COMPLAINT_BYTES);
                    kept.drain(..excess);
                }
            });
        }
        Ok((Self { child, complaint }, input.into(), output.into()))
    }

    /// The end of what it has written to its standard error, once a program that is failing has had time to say why.
    pub fn complaint(&self) -> String {
        wait_until(|| Arc::strong_count(&self.complaint) == 1);
        String::from_utf8_lossy(&self.complaint.lock().unwrap_or_else(PoisonError::into_inner)).trim().into()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        // It is not reaped before its group is ended, so the number cannot have gone to another.
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        wait_until(|| !matches!(rustix::process::waitid(WaitId::Pid(group), unreaped), Ok(None)));
        super::end_group(group);
        let _ = self.child.wait();
    }
}

fn wait_until(is_so: impl Fn() -> bool) {
    let give_up = Instant::now() + GRACE;
    while !is_so() && Instant::now() < give_up {
        std::thread::sleep(Duration::from_millis(2));
    }
}
