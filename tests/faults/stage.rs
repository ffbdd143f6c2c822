//! A Lodge with a stand-in for every outside service, and the scripts in `scripts/` that are played on it.
//!
//! A script has `[sections]` of lines. Each test says what its own lines mean; these set the stage for all:
//!
//! - `$ SHELL` has to succeed
//! - `= NAME WORD` sets a variable, as the shell reads the word
//! - `@ PATH TYPE BODY` is what `$WEB` answers there
//! - `? WORD JSON` is what `$MODEL` answers to a request with that word

use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};

use clap::CommandFactory;

use crate::support::web::Reply;
use crate::support::workshop::Workshop;
use crate::support::{FakeModel, FakeWeb, Script, wait_for};

/// In a shell line, `lodge` runs under the programs in `$OUTER` and `$UNDER`, and at the time in `$NOW`, if they are set.
const FUNCTION: &str = r#"exec 2>&1; lodge() { $OUTER $UNDER "$LODGE" ${NOW:+--now "$NOW"} "$@"; }"#;

pub struct Stage {
    shop: Workshop,
    pub model: FakeModel,
    pub web: FakeWeb,
    answers: Arc<Mutex<Vec<(String, String)>>>,
}

impl Stage {
    pub fn new() -> Self {
        let stage =
            Self { shop: Workshop::new(""), model: FakeModel::start(), web: FakeWeb::start(), answers: Arc::default() };
        let answers = Arc::clone(&stage.answers);
        stage.model.answer_with(move |call| {
            let (text, answers) = (call.text(), answers.lock().unwrap());
            let given = answers.iter().rfind(|(word, _)| text.contains(word));
            given.map_or_else(|| call.any_answer(), |(_, answer)| Script::Json(answer.parse().unwrap()))
        });
        stage.env("LODGE", env!("CARGO_BIN_EXE_lodge")).env("WEB", stage.web.url("")).env("MODEL", stage.model.url());
        section("stage", "stage").iter().for_each(|line| assert!(stage.sets(line), "{line}"));
        stage
    }

    /// Follows a line that sets the stage, or says that it is none.
    pub fn sets(&self, line: &str) -> bool {
        let (sign, rest) = first_word(line);
        let (name, value) = first_word(rest);
        match sign {
            "$" => _ = self.must(rest),
            "=" => _ = self.env(name, self.must(&format!("printf %s {value}"))),
            "@" => {
                let (kind, body) = first_word(value);
                self.web.serve(name, Reply::ok(kind, body.replace("\\n", "\n").replace("$WEB", &self.web.url(""))));
            }
            "?" => self.answers.lock().unwrap().push((name.into(), value.into())),
            _ => return false,
        }
        true
    }

    pub fn shell(&self, line: &str) -> Command {
        let mut shell = self.program("sh");
        shell.args(["-c", &format!("{FUNCTION}\n{line}")]);
        shell
    }

    /// How a shell line ends, and all that it prints.
    pub fn sh(&self, line: &str) -> (ExitStatus, String) {
        let output = self.shell(line).output().unwrap();
        (output.status, String::from_utf8_lossy(&output.stdout).into())
    }

    #[track_caller]
    pub fn must(&self, line: &str) -> String {
        let (status, said) = self.sh(line);
        assert!(status.success(), "{line}: {said}");
        said
    }

    /// Waits until no worker is left that this Lodge has started.
    pub fn settle(&self) {
        let program = std::fs::canonicalize(env!("CARGO_BIN_EXE_lodge")).unwrap();
        let home = format!("LODGE_HOME={}\0", self.home().display());
        let is_worker = |process: PathBuf| {
            process.join("exe").read_link().is_ok_and(|own| own == program)
                && std::fs::read_to_string(process.join("environ")).is_ok_and(|variables| variables.contains(&home))
        };
        wait_for("the workers to end", || {
            (!std::fs::read_dir("/proc").unwrap().flatten().any(|entry| is_worker(entry.path()))).then_some(())
        });
    }

    /// The number of rows in a table of the store.
    pub fn rows(&self, table: &str) -> i64 {
        count_rows(&rusqlite::Connection::open(self.path("lodge/lodge.db")).unwrap(), table)
    }
}

impl Deref for Stage {
    type Target = Workshop;
    fn deref(&self) -> &Workshop {
        &self.shop
    }
}

pub fn count_rows(database: &rusqlite::Connection, table: &str) -> i64 {
    database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

pub fn first_word(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or((line, ""))
}

/// A script's sections by name, without comments. An indented line goes on with the one before it.
pub fn sections(script: &str) -> Vec<(String, Vec<String>)> {
    let path = format!("{}/tests/faults/scripts/{script}.txt", env!("CARGO_MANIFEST_DIR"));
    let mut sections = Vec::<(String, Vec<String>)>::new();
    for line in std::fs::read_to_string(path).unwrap().lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match (line.strip_prefix('['), line.strip_prefix("    ")) {
            (Some(name), _) => sections.push((name.trim_end_matches(']').into(), Vec::new())),
            (_, Some(more)) => sections.last_mut().unwrap().1.last_mut().unwrap().push_str(&format!("\n{more}")),
            _ => sections.last_mut().unwrap().1.push(line.into()),
        }
    }
    sections
}

pub fn section(script: &str, name: &str) -> Vec<String> {
    sections(script).into_iter().find(|(own, _)| own == name).expect(name).1
}

/// The name of each command that a user can give, such as "task add".
pub fn commands() -> BTreeSet<String> {
    fn under(parent: &clap::Command) -> Vec<String> {
        let own = |command: &clap::Command| {
            let name = command.get_name();
            let further = under(command).into_iter().map(|rest| format!("{name} {rest}"));
            further.chain((!command.is_subcommand_required_set()).then(|| name.to_owned())).collect::<Vec<_>>()
        };
        parent.get_subcommands().filter(|command| !command.is_hide_set()).flat_map(own).collect()
    }
    let mut root = lodge::cli::Cli::command().disable_help_subcommand(true);
    root.build();
    under(&root).into_iter().collect()
}

/// The commands that none of these lines begins with.
pub fn commands_missing_from<'a>(lines: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let all = commands();
    let named = |line: &str| all.iter().rfind(|name| format!("{line} ").starts_with(&format!("{name} "))).cloned();
    &all - &lines.into_iter().filter_map(named).collect::<BTreeSet<_>>()
}
