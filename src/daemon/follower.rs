//! Following the vaults: an event only says that it is time to look.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::scheduler::Trouble;
use crate::error::Result;
use crate::log;
use crate::ops::{self, App};
use crate::vault::is_rule_file;

/// An editor may empty or remove a file on its way to saving it, so a look waits for this much quiet.
const QUIET: Duration = Duration::from_millis(300);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Some file systems send no events, so it glances at the files that are likeliest to change. That takes no process.
const GLANCE: Duration = Duration::from_secs(60);
/// It looks at all of them too. Doing so this many times as seldom as a look takes costs next to nothing.
const REST: u32 = 5000;
const LEAST_REST: Duration = Duration::from_secs(600);
const MOST_REST: Duration = Duration::from_secs(3600);

/// A vault's path, device and inode. Mounting or replacing a vault ends the watch on it, and changes these.
type Identity = (String, u64, u64);

/// Wakes the follower, which otherwise sleeps for [`LONGEST_WAIT`].
#[derive(Clone)]
pub struct Waker {
    channel: SyncSender<()>,
    has_vault_changed: Arc<AtomicBool>,
}

impl Waker {
    /// The store or the settings may have changed.
    pub fn wake(&self) {
        let _ = self.channel.try_send(());
    }
}

struct Follower {
    app: App,
    wakings: Receiver<()>,
    waker: Waker,
    watched: Option<Vec<Identity>>,
    watchers: Vec<RecommendedWatcher>,
    next_glance: Instant,
    next_look: Instant,
    warnings: Vec<String>,
}

/// Runs for as long as the process does, which may end at any point without harm.
pub fn spawn(app: App) -> Waker {
    let (channel, wakings) = mpsc::sync_channel(1);
    let waker = Waker { channel, has_vault_changed: Arc::default() };
    let mut follower = Follower {
        app,
        wakings,
        waker: waker.clone(),
        watched: None,
        watchers: Vec::new(),
        next_glance: Instant::now() + GLANCE,
        next_look: Instant::now(),
        warnings: Vec::new(),
    };
    std::thread::spawn(move || {
        let mut trouble = Trouble::default();
        loop {
            trouble.note(follower.step());
            follower.wait();
        }
    });
    waker
}

impl Follower {
    fn step(&mut self) -> Result<()> {
        // The scheduler reports settings that have a fault.
        let has_new_settings = self.app.reload().unwrap_or(false);
        let began = Instant::now();
        let identity =
            |vault: String| Path::new(&vault).metadata().ok().map(|folder| (vault, folder.dev(), folder.ino()));
        let vaults: Vec<Identity> = ops::vault::followed(&self.app)?.into_iter().filter_map(identity).collect();
        let has_new_vaults = self.watched.as_ref() != Some(&vaults);
        if has_new_vaults {
            let failed = |error| log::note(format!("A vault cannot be watched, so changes to it show later: {error}."));
            self.watchers = vaults.iter().filter_map(|(vault, ..)| self.watch(vault).map_err(failed).ok()).collect();
            self.watched = Some(vaults);
        }
        if has_new_settings || has_new_vaults || began >= self.next_look || self.glimpses_change() {
            // One that fails is tried again soon.
            self.next_look = began + GLANCE;
            let warnings = ops::vault::refresh_apart(&self.app)?;
            self.next_look = began + (began.elapsed() * REST).clamp(LEAST_REST, MOST_REST);
            warnings.iter().filter(|warning| !self.warnings.contains(warning)).for_each(log::note);
            self.warnings = warnings;
        }
        ops::checkboxes::settle(&self.app)
    }

    fn glimpses_change(&mut self) -> bool {
        if Instant::now() < self.next_glance {
            return false;
        }
        self.next_glance = Instant::now() + GLANCE;
        !ops::vault::is_as_scanned(&self.app).unwrap_or(false)
    }

    fn wait(&mut self) {
        let _ = self.wakings.recv_timeout(LONGEST_WAIT);
        let began = Instant::now();
        while began.elapsed() < LONGEST_WAIT && self.waker.has_vault_changed.swap(false, Ordering::SeqCst) {
            self.next_look = began;
            std::thread::sleep(QUIET);
        }
    }

    fn watch(&self, vault: &str) -> notify::Result<RecommendedWatcher> {
        let (waker, root) = (self.waker.clone(), PathBuf::from(vault));
        let home = self.app.home.root().canonicalize().ok().filter(|home| home.starts_with(vault));
        let matters = move |path: &PathBuf| {
            let relative = path.strip_prefix(&root).unwrap_or(path).to_string_lossy();
            let is_hidden = relative.split('/').any(|part| part.starts_with('.'));
            (!is_hidden || is_rule_file(&relative))
                && relative != "priority.md"
                && !home.as_ref().is_some_and(|home| path.starts_with(home))
        };
        let handler = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| !event.need_rescan() && !event.paths.iter().any(&matters)) {
                waker.has_vault_changed.store(true, Ordering::SeqCst);
                waker.wake();
            }
        };
        let settings = notify::Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handler, settings)?;
        watcher.watch(Path::new(vault), RecursiveMode::Recursive)?;
        Ok(watcher)
    }
}
