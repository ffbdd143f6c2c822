//! Pushing to a remote of the user's, and fetching from it.

use super::{Repository, succeed, text_of};
use crate::egress::Permit;
use crate::error::Result;

const PROTOCOLS: [(&str, &str); 3] =
    [("protocol.https.allow", "always"), ("protocol.ssh.allow", "always"), ("protocol.file.allow", "always")];
/// What git and its credential helpers need in order to sign in as the user.
const SIGN_IN: &str = "SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_SSL_CAINFO GH_TOKEN GITHUB_TOKEN GH_CONFIG_DIR \
    DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR";

impl Repository {
    /// Every address that a push to the remote goes to. One may hold a password.
    pub fn push_addresses(&self, remote: &str) -> Result<Vec<String>> {
        let listing = text_of(self.attempt(&["remote", "get-url", "--push", "--all", "--", remote])?.stdout);
        Ok(listing.lines().map(Into::into).collect())
    }

    /// Where a remote's branch was when it was last fetched.
    pub fn remote_tip(&self, remote: &str, branch: &str) -> Result<Option<String>> {
        let output = self.attempt(&["show-ref", "--verify", "--hash", &format!("refs/remotes/{remote}/{branch}")])?;
        Ok(output.status.success().then(|| text_of(output.stdout)))
    }

    /// Moves a remote's branch on to a commit, and nothing else. It never forces, so repeating it is harmless.
    pub fn push(&self, remote: &str, commit: &str, branch: &str, permit: Permit) -> Result<()> {
        let options = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--no-signed", "--"];
        self.online(&[&options[..], &[remote, &format!("{commit}:refs/heads/{branch}")]].concat(), permit)
    }

    pub fn fetch(&self, remote: &str, branch: &str, permit: Permit) -> Result<()> {
        let wanted = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        self.online(&["fetch", "--quiet", "--no-tags", "--recurse-submodules=no", "--", remote, &wanted], permit)
    }

    fn online(&self, args: &[&str], _permit: Permit) -> Result<()> {
        let mut command = self.command(&self.root, &PROTOCOLS)?;
        command.envs(SIGN_IN.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?))));
        succeed(command.env("GIT_TERMINAL_PROMPT", "0").args(args), b"").map(drop)
    }
}
