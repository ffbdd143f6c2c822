//! Everything that shipping a run would do, worked out without the network.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::config::{MergeMethod, Ship};
use crate::error::{Error, Result};
use crate::model::{RunId, text};
use crate::pipeline::Run;
use crate::process::Transcript;
use crate::process::git::Repository;

const GITHUB: &str = "https://api.github.com";
/// How many commits of the base branch that would go along are named.
const NAMED: usize = 20;
const BODY_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    pub run: RunId,
    pub commit: String,
    pub remote: String,
    /// The remote's, without any login.
    pub address: String,
    /// `OWNER/NAME`.
    pub repository: String,
    pub api: Url,
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub method: MergeMethod,
    /// The subjects of the base branch's commits that the remote is not known to have.
    pub also: Vec<String>,
    /// The project has CI files, so silence from its CI is no pass.
    pub expects_ci: bool,
}

impl Terms {
    pub fn of(run: &Run, settings: &Ship) -> Result<Self> {
        let (change, project, remote) = (run.change()?, &run.plan.project, &settings.remote);
        let checkout = Repository::open(&project.path)?;
        let address = address_of(&checkout, remote)?;
        let (host, repository) = locate(&address).ok_or_else(|| {
            Error::invalid(format!("The remote {remote} is {address}, which does not end in OWNER/NAME."))
                .hint("Name another remote with `lodge config set ship.remote NAME`.")
        })?;
        let github = Url::parse(GITHUB).ok().filter(|_| host == "github.com" || host == "ssh.github.com");
        let api = github.or(settings.api_url.clone()).ok_or_else(|| {
            Error::refused(format!("The remote {remote} is {address}, which is not on github.com."))
                .hint("If it has GitHub's API, give that with `lodge config set ship.api_url URL`.")
        })?;
        crate::egress::require_encrypted(&api)?;
        if !checkout.contains(&project.base(&checkout)?, &change.base)? {
            let (id, branch) = (run.id, &project.branch);
            return Err(Error::refused(format!(
                "Run {id} builds on commits that have left {branch}, and would publish them."
            ))
            .hint(format!("`lodge runs merge {id}` merges it here without them.")));
        }
        let unseen = checkout.remote_tip(remote, &project.branch)?.map(|tip| format!("{tip}..")).unwrap_or_default();
        let mut also = checkout.subjects(&format!("{unseen}{}", change.base), NAMED + 1)?;
        if let Some(last) = also.get_mut(NAMED) {
            *last = "and earlier ones".into();
        }
        // The first of several commits names only its own sprint.
        let title = match &checkout.subjects(&format!("{}..{}", change.base, change.commit), 2)?[..] {
            [only] => only.clone(),
            _ => project.profile.commit_style.subject(&run.plan.task.title),
        };
        Ok(Self {
            run: run.id,
            commit: change.commit.clone(),
            remote: remote.clone(),
            address,
            repository,
            api,
            head: run.state.branch.clone(),
            base: project.branch.clone(),
            title: text::one_line(&title, 250).into_owned(),
            body: Transcript::clip(run.summary().trim(), BODY_BYTES),
            method: settings.method,
            also,
            expects_ci: crate::pipeline::projects::discovery::has_ci(&checkout, &change.base)?,
        })
    }

    /// The remote's host, for the ledger.
    pub(super) fn host(&self) -> String {
        locate(&self.address).map(|(host, _)| host).filter(|host| !host.is_empty()).unwrap_or("localhost".into())
    }
}

/// The one address that the remote pushes to, without any login.
pub(super) fn address_of(checkout: &Repository, remote: &str) -> Result<String> {
    match &checkout.push_addresses(remote)?[..] {
        [address] => Ok(match Url::parse(address) {
            Ok(mut url) if url.scheme().starts_with("http") => {
                let _ = url.set_username("").and(url.set_password(None));
                url.into()
            }
            _ => address.clone(),
        }),
        [] => Err(Error::not_found(format!("The repository has no remote {remote}."))
            .hint(format!("Add it with `git remote add {remote} ADDRESS`, or set ship.remote."))),
        _ => Err(Error::refused(format!("The remote {remote} pushes to several addresses."))
            .hint("Name one that pushes to the forge alone with `lodge config set ship.remote NAME`.")),
    }
}

/// The host, which a folder does without, and `OWNER/NAME`.
fn locate(address: &str) -> Option<(String, String)> {
    let (host, path) = match (Url::parse(address).ok().filter(|_| address.contains("://")), address.split_once(':')) {
        (Some(url), _) => (url.host_str().unwrap_or_default().to_owned(), url.path().to_owned()),
        (None, Some((login, path))) => (login.rsplit('@').next()?.into(), path.into()),
        (None, None) => (String::new(), address.into()),
    };
    let mut parts = path.trim_end_matches('/').trim_end_matches(".git").rsplit('/');
    let is_name = |part: &&str| {
        !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (name, owner) = (parts.next().filter(is_name)?, parts.next().filter(is_name)?);
    Some((host.to_lowercase(), format!("{owner}/{name}")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_is_located_in_each_spelling() {
        for (address, expected) in [
            ("git@github.com:acme/app.git", Some(("github.com", "acme/app"))),
            ("GitHub.com:acme/app", Some(("github.com", "acme/app"))),
            ("https://github.com/acme/app.js/", Some(("github.com", "acme/app.js"))),
            ("ssh://git@forge.example.org:2222/acme/app.git", Some(("forge.example.org", "acme/app"))),
            ("/srv/git/acme/app.git", Some(("", "acme/app"))),
            ("https://github.com/app", None),
            ("../app.git", None),
        ] {
            let located = super::locate(address);
            assert_eq!(located.as_ref().map(|(host, name)| (host.as_str(), name.as_str())), expected, "{address}");
        }
    }
}
