//! Bringing an approved change into its base branch.

use std::path::Path;

use super::{Change, Outcome, Phase, Reason, Run, Steps};
use crate::error::Result;
use crate::files::Lock;
use crate::process::git::{Advance, Combined, FileChange};

/// Files and folders that make something run, or steer an agent, once they are in a checkout.
const WATCHED: [(&str, &str); 4] = [
    (
        "CI",
        ".github .gitlab .gitlab-ci.yml .forgejo .gitea .circleci .buildkite .woodpecker .woodpecker.yml .ci \
        .travis.yml .drone.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml",
    ),
    (
        "hooks",
        ".githooks .hooks .husky .pre-commit-config.yaml lefthook.yml .lefthook.yml .envrc .vscode .devcontainer .cargo",
    ),
    ("git's settings", ".gitattributes .gitmodules .lfsconfig"),
    (
        "agent settings",
        "agents.md claude.md claude.local.md gemini.md conventions.md copilot-instructions.md .claude .codex .cursor \
        .cursorrules .gemini .opencode opencode.json .mcp.json .aider.conf.yml .windsurfrules .lodge .bober",
    ),
];

impl Change {
    /// The kinds of file that deserve a second look, each with the changed files of that kind.
    pub fn flagged(&self) -> Vec<(&'static str, Vec<String>)> {
        let paths = |keep: &dyn Fn(&FileChange) -> bool| -> Vec<String> {
            self.files.iter().filter(|file| keep(file)).map(|file| file.path.clone()).collect()
        };
        let is_among = |path: &str, names: &str| {
            path.split('/').any(|part| names.split_whitespace().any(|name| name.eq_ignore_ascii_case(part)))
        };
        let watched = WATCHED.into_iter().map(|(kind, names)| (kind, paths(&|file| is_among(&file.path, names))));
        let special = [
            ("symbolic links", paths(&|file| file.link)),
            ("files that bypassed their git filter, such as LFS or git-crypt", paths(&|file| file.filtered)),
        ];
        watched.chain(special).filter(|(_, paths)| !paths.is_empty()).collect()
    }
}

impl Steps<'_> {
    /// Finds out whether the change can go in as it is, and merges the base into it if not.
    pub(super) fn combine(&self, run: &mut Run) -> Result<Outcome> {
        run.state.conflicts.clear();
        let (change, tip) = (run.change()?, self.base_tip(run)?);
        if self.repository.contains(&tip, &change.commit)? {
            return Ok(Outcome::Merged);
        }
        if tip == change.base && change.checks == run.plan.project.checks {
            return Ok(Outcome::Reached(Phase::Landing));
        }
        if tip == change.base {
            self.log(run, "The project's checks have changed, so they run again.")?;
            (run.state.base, run.state.tree) = (tip, change.tree.clone());
            return Ok(Outcome::Reached(Phase::Combined));
        }
        let branch = &run.plan.project.branch;
        match self.repository.combine(&change.base, &tip, &change.commit)? {
            Combined::Conflict(_, files) => {
                let reason = Reason::new(format!(
                    "The change conflicts with {branch}, which was left as it is. The run's branch is kept, and \
                    `lodge runs tell {} TEXT` has the agent resolve the conflict.",
                    run.id
                ))
                .with(files.join("\n"));
                run.state.conflicts = files;
                Ok(Outcome::Failed(reason))
            }
            // The owner has taken the change over, by a squash or a cherry-pick.
            Combined::Tree(tree) if tree == self.repository.tree_of(&tip)? => Ok(Outcome::Merged),
            Combined::Tree(tree) => {
                self.log(run, &format!("{branch} has moved to {tip:.10}, so the checks run again with it."))?;
                (run.state.base, run.state.tree) = (tip, tree);
                Ok(Outcome::Reached(Phase::Combined))
            }
        }
    }

    /// Has the work go on from the base branch as it is now, with the change on top and git's markers in it.
    pub(super) fn take_in_base(&self, run: &mut Run) -> Result<Outcome> {
        let (change, tip) = (run.change()?, self.base_tip(run)?);
        let (tree, files) = match self.repository.combine(&change.base, &tip, &change.commit)? {
            Combined::Conflict(tree, files) => (tree, files),
            Combined::Tree(tree) => (tree, Vec::new()),
        };
        self.log(run, &format!("Took in {} at {tip:.10}.", run.plan.project.branch))?;
        let state = &mut run.state;
        state.base_tree = self.repository.tree_of(&tip)?;
        (state.base, state.tree, state.conflicts, state.change) = (tip, tree, files, None);
        Ok(Outcome::Reached(Phase::Ready))
    }

    /// Why the tree cannot stand, if git's markers are still in it.
    pub(super) fn unresolved(&self, run: &Run) -> Result<Option<Reason>> {
        if run.state.conflicts.is_empty() {
            return Ok(None);
        }
        let inside =
            run.state.conflicts.iter().filter_map(|path| Path::new(path).strip_prefix(self.repository.prefix()).ok());
        let inside: Vec<&str> = inside.filter_map(Path::to_str).collect();
        let mut files = self.repository.files_at(&run.state.tree, &inside, usize::MAX)?;
        files.retain(|_, text| text.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")));
        let marked = Vec::from_iter(files.into_keys()).join("\n");
        Ok((!marked.is_empty()).then(|| Reason::new("Conflict markers are left.").with(marked)))
    }

    pub(super) fn land(&self, run: &Run) -> Result<Outcome> {
        let (change, branch) = (run.change()?, &run.plan.project.branch);
        let _one_at_a_time = Lock::wait_for(&self.home.lock("merge"))?;
        let blocked = match self.repository.advance(branch, Some(&change.base), &change.commit)? {
            Advance::Done => return Ok(Outcome::Merged),
            Advance::Moved => return Ok(Outcome::Reached(Phase::Approved)),
            // The git of a worker that was killed may have been just ahead.
            _ if self.base_tip(run)? != change.base => return Ok(Outcome::Reached(Phase::Approved)),
            Advance::Uncommitted(files) => Reason::new(
                "Merging would overwrite your uncommitted work. Commit, stash or move it, then approve again.",
            )
            .with(files.join("\n")),
            Advance::Refused(why) => {
                Reason::new(format!("Git would not move {branch}. Clear the way in your checkout, then approve again."))
                    .with(why)
            }
        };
        Ok(Outcome::Passed(Some(blocked)))
    }
}
