//! `backup` and `restore`. Both work where the settings do not load.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use indicatif::HumanBytes;
use secrecy::SecretString;
use serde::Serialize;
use serde_json::json;

use super::import::with_progress;
use super::{Context, out};
use crate::daemon;
use crate::error::{Error, Result, broken_link};
use crate::model::{Card, words};
use crate::ops;
use crate::ops::backup::BackedUp;
use crate::ops::restore::{Held, Restored};

#[derive(Debug, Args)]
pub struct Backup {
    /// The file to write; the passphrase comes from a prompt or LODGE_PASSPHRASE
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
}

#[derive(Debug, Args)]
pub struct Restore {
    /// A backup, or a file from the home's snapshots folder
    file: PathBuf,
}

pub fn backup(context: &Context, Backup { to }: &Backup) -> Result<()> {
    let passphrase = passphrase(true)?;
    let BackedUp { packed, own_vault, is_in_home } =
        with_progress(|progress| ops::backup::to_file(&context.home, context.clock, (to, &passphrase), progress))?;
    if is_in_home {
        let warning = Error::invalid("The backup is inside Lodge's home, and would be lost with it.");
        out::complain("Warning", &warning.hint("Move it to another disk."));
    }
    let links = packed.links.iter().map(|link| context.home.root().join(link));
    let left_out: Vec<String> = own_vault.iter().cloned().chain(links).map(|path| path.display().to_string()).collect();
    let value = json!({
        "path": to.display().to_string(),
        "findings": packed.counted.all(),
        "files": packed.files,
        "databases": packed.databases,
        "bytes": packed.bytes,
        "notIncluded": left_out,
    });
    context.out.show(&value, || {
        let mut card = Card::of(format!(
            "Backed up {} and {} to {} ({}).",
            words::count(packed.counted.all(), "finding"),
            words::count(packed.files, "file"),
            to.display(),
            HumanBytes(packed.bytes)
        ));
        if let Some(vault) = &own_vault {
            card.line().text(format!("The vault {} is your own folder, so it is not included.", vault.display()));
        }
        for link in &packed.links {
            let end = if broken_link(&context.home.root().join(link)).is_some() { "nothing" } else { "another folder" };
            card.line().text(format!("{} is a link to {end}, so it is not included.", link.display()));
        }
        Ok(card)
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RestoredJson {
    findings: usize,
    files: usize,
    made_at: String,
    #[serde(flatten)]
    held: Held,
    replaced: Option<String>,
}

pub fn restore(context: &Context, Restore { file }: &Restore) -> Result<()> {
    let is_encrypted = ops::restore::is_encrypted(file)?;
    let _no_daemon = daemon::claim(&context.home)?.ok_or_else(|| {
        Error::refused("Lodge is running on this home, so nothing was restored.")
            .hint("Stop it first: Ctrl-C where `lodge serve` runs, or `lodge service uninstall` and later `install`.")
    })?;
    let passphrase = is_encrypted.then(|| passphrase(false)).transpose()?;
    let Restored { made_at, files, totals, held, replaced, settings_fault, moment } = with_progress(|progress| {
        ops::restore::from_file(&context.home, context.clock, (file, passphrase.as_ref()), progress)
    })?;
    settings_fault.iter().for_each(|fault| out::complain("Warning", fault));
    let (findings, replaced) = (totals.all(), replaced.map(|path| path.display().to_string()));
    let value = RestoredJson { findings, files, made_at: made_at.whole_seconds().rfc3339(moment.zone), held, replaced };
    context.out.show(&value, || {
        let (findings, made) = (words::count(findings, "finding"), words::instant(made_at, moment));
        let mut card = Card::of(if is_encrypted {
            format!("Restored {findings} and {} from the backup of {made}.", words::count(files, "file"))
        } else {
            format!("Restored {findings} from the snapshot of {made}.")
        });
        let consequences = [
            ("Voided", held.approvals, "pending approval", "ask again for what you still want"),
            ("Held", held.runs, "run", "see `lodge runs list`"),
            ("Held", held.messages, "message", "see `lodge outbox list`"),
            ("Dropped", held.errands, "unfinished request", "ask again in the chat"),
        ];
        for (verb, count, noun, next) in consequences.into_iter().filter(|(_, count, ..)| *count > 0) {
            card.line().text(format!("{verb} {}: {next}.", words::count(count, noun)));
        }
        if let Some(replaced) = &value.replaced {
            card.line().text(format!("What was here before is in {replaced}"));
        }
        Ok(card)
    })
}

/// From the environment or a prompt. An argument would show in the list of processes.
fn passphrase(is_new: bool) -> Result<SecretString> {
    let typed = match std::env::var("LODGE_PASSPHRASE") {
        Ok(given) => given,
        Err(std::env::VarError::NotUnicode(_)) => return Err(Error::invalid("LODGE_PASSPHRASE is not UTF-8 text.")),
        Err(_) if !io::stdin().is_terminal() => String::new(),
        Err(_) if !is_new => rpassword::prompt_password("Passphrase: ")?,
        Err(_) => {
            let first = rpassword::prompt_password("Choose a passphrase (nothing opens the backup without it): ")?;
            if !first.is_empty() && rpassword::prompt_password("Once more: ")? != first {
                return Err(Error::invalid("The two passphrases differ, so no backup was made.").hint("Try again."));
            }
            first
        }
    };
    if typed.is_empty() {
        return Err(Error::refused("No passphrase was given.").hint("Type one in a terminal, or set LODGE_PASSPHRASE."));
    }
    Ok(typed.into())
}
