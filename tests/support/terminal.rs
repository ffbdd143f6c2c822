//! A real pseudo-terminal with `lodge` in it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::wait::DEADLINE;
use super::wait_for;

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been expected already.
    seen: usize,
}

impl Terminal {
    pub fn start(mut command: Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let slave =
            File::from(rustix::fs::open(std::ffi::OsStr::from_bytes(name.as_bytes()), flags, 0.into()).unwrap());
        tcsetwinsize(&slave, Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let end = || slave.try_clone().unwrap();
        let child = command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let (keyboard, screen) = (File::from(master), Arc::<Mutex<Vec<u8>>>::default());
        let (mut output, shared) = (keyboard.try_clone().unwrap(), Arc::clone(&screen));
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shared.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { child, keyboard, screen, seen: 0 }
    }

    /// All that was written, escape sequences included.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    fn text(&self) -> String {
        regex::Regex::new("\x1b\\[[0-9;?]*[a-zA-Z]|[\r\x07]").unwrap().replace_all(&self.raw(), "").into_owned()
    }

    /// Waits for these words, and gives all that came up to their end.
    #[track_caller]
    pub fn expect(&mut self, words: &str) -> String {
        let began = std::time::Instant::now();
        loop {
            let text = self.text();
            if let Some(at) = text[self.seen..].find(words) {
                let from = self.seen;
                self.seen += at + words.len();
                return text[from..self.seen].to_owned();
            }
            assert!(began.elapsed() < DEADLINE, "{words:?} never came:\n{text}");
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }

    /// Presses keys, whatever is on the screen.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types a line at the next prompt.
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> &mut Self {
        self.expect("> ");
        wait_for("the line editor", || {
            (!tcgetattr(&self.keyboard).unwrap().local_modes.contains(LocalModes::ICANON)).then_some(())
        });
        self.press(line).press("\r");
        self.expect("\n");
        self
    }

    /// What Ctrl-C does while no line is being edited.
    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    #[track_caller]
    pub fn ends_well(mut self) {
        assert!(wait_for("the program to end", || self.child.try_wait().unwrap()).success(), "{}", self.text());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
