//! Calling git so that it runs nothing that a repository's files or settings name.

mod branches;
mod diff;
mod founding;
mod installed;
mod packs;
mod reading;
mod remote;
mod stored;
mod tracked;
mod worktree;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

pub use branches::{Advance, Combined};
pub use diff::FileChange;
pub use reading::Entry;
pub use worktree::{Worktree, remove_folder};

use crate::error::{Error, Result};

const LIMIT: Duration = Duration::from_secs(600);
/// The first release that merges without a checkout.
const OLDEST: (u32, u32) = (2, 38);

const KEPT_VARIABLES: &str = "PATH HOME TZ XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME \
    GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL";

const SETTINGS: [(&str, &str); 13] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.quotePath", "false"),
    ("core.safecrlf", "false"),
    ("core.untrackedCache", "false"),
    ("submodule.recurse", "false"),
    ("diff.ignoreSubmodules", "dirty"),
    ("merge.renormalize", "false"),
    ("merge.verifySignatures", "false"),
    ("merge.autoStash", "false"),
    ("maintenance.auto", "false"),
    ("gc.auto", "0"),
    ("protocol.allow", "never"),
];

/// A checkout of the user's.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the checkout.
    root: PathBuf,
    /// The way from there to the folder that was opened.
    subfolder: PathBuf,
    git_dir: PathBuf,
    /// What all checkouts of the repository share.
    common_dir: PathBuf,
    object_format: String,
    settings: Vec<(String, String)>,
}

impl Repository {
    /// Opens the checkout that a folder of the user's is in. Never give it one that an agent has written to.
    pub fn open(folder: &Path) -> Result<Self> {
        if !folder.exists() {
            return Err(Error::invalid(format!("{} is not there.", folder.display()))
                .hint("If a project has moved, add it again under its name: `lodge project add PATH --name NAME`."));
        }
        let mut command = git()?;
        command.arg("-C").arg(folder).args(["rev-parse", "--path-format=absolute", "--show-toplevel", "--show-prefix"]);
        let output =
            super::output_of(command.args(["--git-dir", "--git-common-dir", "--show-object-format"]), b"", LIMIT)?;
        let lines: Vec<&Path> = output.stdout.split(|byte| *byte == b'\n').map(path_of).collect();
        let (true, [root, subfolder, git_dir, common_dir, format, _]) = (output.status.success(), &lines[..]) else {
            return Err(Error::invalid(format!(
                "{} is not a git checkout ({}).",
                folder.display(),
                complaint(&output)
            ))
            .hint("Give the folder of a git repository, or run `git init` there and commit."));
        };
        let mut repository = Self {
            root: root.into(),
            subfolder: subfolder.into(),
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            object_format: format.display().to_string(),
            settings: Vec::new(),
        };
        let names = repository.text(&["config", "--list", "--name-only", "-z"])?;
        repository.settings = overrides(&names.split('\0').collect::<Vec<_>>());
        Ok(repository)
    }

    /// Refuses a git that is too old for runs.
    pub fn require_recent_git(&self) -> Result<()> {
        let version = self.text(&["version"])?;
        let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()).is_some_and(|version| version < OLDEST) {
            let message = format!("Runs need git {}.{} or later, and this is {version}.", OLDEST.0, OLDEST.1);
            return Err(Error::refused(message).hint("Upgrade git."));
        }
        Ok(())
    }

    /// Makes a commit that no branch has yet.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut command = self.command(&self.root, &[])?;
        command.args(["commit-tree", "--no-gpg-sign", tree]).args(parents.iter().flat_map(|parent| ["-p", parent]));
        succeed(&mut command, message.replace('\0', "").as_bytes()).map(text_of)
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])
    }

    fn command(&self, work_tree: &Path, extra: &[(&str, &str)]) -> Result<Command> {
        let mut command = git()?;
        command.current_dir(work_tree).arg("--git-dir").arg(&self.git_dir).arg("--work-tree").arg(work_tree);
        let settings = self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        // Unlike `-c`, these take any name, such as one with `=` in it.
        for (number, (name, value)) in SETTINGS.into_iter().chain(settings).chain(extra.iter().copied()).enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{number}"), name).env(format!("GIT_CONFIG_VALUE_{number}"), value);
            command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        Ok(command)
    }

    /// Runs a command whose failure is an answer.
    fn attempt(&self, args: &[&str]) -> Result<Output> {
        super::output_of(self.command(&self.root, &[])?.args(args), b"", LIMIT)
    }

    fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        succeed(self.command(&self.root, &[])?.args(args), b"")
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        self.bytes(args).map(text_of)
    }
}

/// Git with none of this process's variables that could point it at another repository or program.
fn git() -> Result<Command> {
    let program = super::find_program("git")
        .ok_or_else(|| Error::refused("Git is not installed.").hint("Install it, as with `sudo apt install git`."))?;
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(KEPT_VARIABLES.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.envs([("LC_ALL", "C"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")]);
    Ok(command)
}

/// What to lay over the user's settings, which have these names. A `.gitattributes` can call on any driver among them.
fn overrides(names: &[&str]) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for (group, key) in names.iter().filter_map(|name| name.rsplit_once('.')) {
        let harmless: &[(&str, &str)] = match (group.split_once('.').map(|(section, _)| section), key) {
            (Some("filter"), _) => &[("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")],
            (Some("merge"), "driver") => &[("driver", "git merge-file %A %O %B")],
            (Some("hook"), _) => &[("enabled", "false")],
            (Some("branch"), "mergeoptions") => &[("mergeoptions", "")],
            _ => &[],
        };
        settings.extend(harmless.iter().map(|(key, value)| (format!("{group}.{key}"), (*value).to_owned())));
    }
    let identity = [("user.name", "Lodge"), ("user.email", "lodge@localhost")];
    let missing = identity.into_iter().filter(|(name, _)| !names.contains(name));
    settings.extend(missing.map(|(name, value)| (name.to_owned(), value.to_owned())));
    settings
}

fn succeed(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let output = super::output_of(command, input, LIMIT)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(&output)) }
}

fn failure(output: &Output) -> Error {
    Error::failed(format!("Git failed: {}.", complaint(output)))
}

fn complaint(output: &Output) -> String {
    let words = String::from_utf8_lossy(&output.stderr).replace("fatal: ", "").replace("error: ", "");
    super::Transcript::clip(words.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('.'), 1000)
}

fn text_of(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The fields of output that was asked for with `-z`.
fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn names(bytes: &[u8]) -> Vec<String> {
    fields(bytes).map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}
