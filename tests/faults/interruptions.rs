//! Each writing command of `scripts/writers.txt`, killed or refused room where it makes something last.
//!
//! `LODGE_TEST_KILLS` is how many of each command's points are tried, or `all`. `LODGE_TEST_SEED` chooses them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::stage::{self, Stage, first_word};

pub(super) const LASTING: &str = "write,pwrite64,fsync,fdatasync,ftruncate,fchmod,/^rename,/^unlink,/^mkdir,/^link";

/// A story so far.
struct Play {
    stage: Stage,
    /// The shell line that shows what the next commands change.
    view: String,
    /// Tables that record attempts, and so may grow with a repeat.
    logs: Vec<String>,
    /// Holds the trace, and the stage's folder as it was before and after the command.
    wings: tempfile::TempDir,
    interruptions: usize,
    problems: usize,
}

impl Play {
    /// What the view shows, and the number of rows in each table.
    fn look(&self) -> String {
        self.stage.settle();
        let mut found = self.stage.sh(&self.view).1;
        self.stage.settle();
        let files = ["lodge.db", "health.db", "memory.db"].map(|name| self.stage.home().join(name));
        for database in files.iter().filter(|file| file.exists()).map(|file| rusqlite::Connection::open(file).unwrap())
        {
            let mut tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
            for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
                let rows = stage::count_rows(&database, &table);
                if rows > 0 && !self.logs.contains(&table) {
                    write!(found, "\n{table}: {rows} rows").unwrap();
                }
            }
        }
        found
    }

    /// Runs a command under strace, which leaves its children alone. Gives its success, its output and the trace.
    fn traced(&self, command: &str, option: &str) -> (bool, String, String) {
        let trace = self.wings.path().join("trace");
        let under = format!("strace -f -y -b execve -o {} -e trace={LASTING} {option}", trace.display());
        let (status, said) = self.stage.sh(&format!("UNDER='{under}'; lodge {command}"));
        (status.success(), said, String::from_utf8_lossy(&fs::read(trace).unwrap()).into())
    }

    /// Interrupts a command, then leaves the stage as the whole command does, and gives the look of that.
    fn interrupt(&mut self, command: &str, has_parts: bool, before: &str) -> String {
        let root = self.stage.home().parent().unwrap().to_owned();
        let [earlier, later] = ["before", "after"].map(|name| self.wings.path().join(name));
        copy(&root, &earlier);
        let (is_done, said, trace) = self.traced(command, "");
        let after = self.look();
        assert!(is_done && before != after, "{command} changes nothing in `{}`: {said}", self.view);
        fs::rename(&root, &later).unwrap();
        for fault in sample(command, faults(&trace)) {
            copy(&earlier, &root);
            let (is_done, said, trace) = self.traced(command, &format!("-e inject={fault}"));
            self.interruptions += usize::from(trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL"));
            let found = self.look();
            let problem = if said.contains("panicked") {
                Some(said)
            } else if found == after {
                None
            } else if is_done && !said.contains("The disk is full") {
                Some(format!("reported success: {said}{}", difference(&after, &found)))
            } else if found != before && !has_parts {
                Some(format!("is half done:\n{}\nbut not:\n{}", difference(before, &found), difference(&found, &after)))
            } else {
                let ((status, said), found) = (self.stage.sh(&format!("lodge {command}")), self.look());
                (!status.success() || found != after)
                    .then(|| format!("is not completed by a repeat: {said}{}", difference(&after, &found)))
            };
            if let Some(problem) = problem {
                let last = trace.lines().rfind(|line| line.contains("= ?")).unwrap_or_default();
                println!("`{command}` with {fault} {last:.200}\n{problem:.1500}");
                self.problems += 1;
            }
            fs::remove_dir_all(&root).unwrap();
        }
        fs::rename(&later, &root).unwrap();
        fs::remove_dir_all(earlier).unwrap();
        after
    }
}

fn copy(from: &Path, to: &Path) {
    assert!(std::process::Command::new("cp").arg("-a").args([from, to]).status().unwrap().success());
}

fn difference(wanted: &str, found: &str) -> String {
    similar::TextDiff::from_lines(wanted, found).unified_diff().context_radius(0).to_string()
}

/// A kill in the middle of each stretch of like calls on one file, and a full disk in each of the databases' stretches.
pub(super) fn faults(trace: &str) -> BTreeSet<String> {
    let (mut counts, mut calls) = (HashMap::new(), Vec::new());
    for line in trace.lines() {
        let (thread, rest) = first_word(line);
        let Some((name, arguments)) = rest.trim().split_once('(').filter(|_| !rest.contains(" resumed>")) else {
            continue;
        };
        let nth = *counts.entry((thread, name)).and_modify(|count| *count += 1).or_insert(1);
        let file = arguments.split([',', ')']).next().unwrap();
        if !line.contains(" = -1 ") && !["-shm", "anon_inode:", "socket:"].iter().any(|sign| file.contains(sign)) {
            calls.push((name, file, nth));
        }
    }
    let stretches = calls.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1));
    let at = |(name, _, nth): (&str, &str, u32)| {
        let full = (name == "pwrite64").then(|| format!("{name}:error=ENOSPC:when={nth}+"));
        full.into_iter().chain([format!("{name}:signal=KILL:when={nth}")])
    };
    stretches.flat_map(|stretch| at(stretch[stretch.len() / 2])).collect()
}

pub(super) fn sample(command: &str, faults: BTreeSet<String>) -> Vec<String> {
    let count = match std::env::var("LODGE_TEST_KILLS").as_deref() {
        Ok("all") => usize::MAX,
        other => other.map_or(1, |count| count.parse().unwrap()),
    };
    let (seed, mut faults) = (std::env::var("LODGE_TEST_SEED").unwrap_or("0".into()), Vec::from_iter(faults));
    faults.sort_by_cached_key(|fault| Sha256::digest(format!("{seed} {command} {fault}")).to_vec());
    faults.truncate(count);
    faults
}

fn play(story: &str) {
    let mut play = Play {
        stage: Stage::new(),
        view: String::new(),
        logs: Vec::new(),
        wings: tempfile::tempdir().unwrap(),
        interruptions: 0,
        problems: 0,
    };
    let mut state = None;
    for line in [stage::section("writers", "every story"), stage::section("writers", story)].concat() {
        let before = state.take();
        match first_word(&line) {
            _ if play.stage.sets(&line) => {}
            (">", view) => play.view = view.into(),
            ("-", tables) => play.logs.extend(tables.split(' ').map(Into::into)),
            _ => {
                let before = before.unwrap_or_else(|| play.look());
                state = Some(play.interrupt(line.trim_start_matches("~ "), line.starts_with('~'), &before));
            }
        }
    }
    println!("{story}: {} interruptions", play.interruptions);
    assert!(play.problems == 0 && play.interruptions > 0, "{} of them did harm", play.problems);
}

macro_rules! stories {
    ($($name:ident)*) => {
        const STORIES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            #[ignore = "needs bubblewrap and strace"]
            fn $name() {
                play(stringify!($name));
            }
        )*
    };
}

stories!(tasks notes memory calendar research health projects runs incidents settings backups);

#[test]
fn every_command_is_interrupted_or_excused() {
    let rows: Vec<String> = STORIES.iter().flat_map(|story| stage::section("writers", story)).collect();
    let missing = stage::commands_missing_from(rows.iter().map(|row| row.trim_start_matches("~ ")));
    let excuses = stage::section("writers", "excused");
    let names = excuses.iter().flat_map(|line| line.split_once(':').expect("a reason").1.split(','));
    let excused: BTreeSet<String> = names.map(|name| name.trim().into()).collect();
    assert_eq!(&missing - &excused, BTreeSet::new(), "these need a row or an excuse in writers.txt");
    assert_eq!(&excused - &missing, BTreeSet::new(), "these need no excuse");
}
