//! Having the system keep the daemon running, as the user's own service.

mod definition;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use self::definition::{Definition, LABEL, MARK};
use crate::config::{Config, Home};
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::model::text;
use crate::process;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Manager {
    Systemd,
    Launchd,
}

impl Default for Manager {
    fn default() -> Self {
        if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd }
    }
}

#[derive(Clone, Debug)]
pub struct Service {
    pub manager: Manager,
    pub path: PathBuf,
    definition: Definition,
}

impl Service {
    pub fn new(home: &Home, manager: Manager) -> Result<Self> {
        let folders = directories::BaseDirs::new().ok_or_else(|| Error::failed("This user has no home folder."))?;
        let path = match manager {
            Manager::Systemd => folders.config_dir().join(format!("systemd/user/{LABEL}.service")),
            Manager::Launchd => folders.home_dir().join(format!("Library/LaunchAgents/{LABEL}.plist")),
        };
        let carried = |name| Some((name, std::env::var(name).ok().filter(|value| !value.is_empty())?));
        let definition = Definition {
            program: as_text(&lasting_program()?)?,
            home: as_text(home.root())?,
            environment: ["PATH", "TZ"].into_iter().filter_map(carried).collect(),
            log: as_text(&folders.home_dir().join("Library/Logs/lodge.log"))?,
        };
        Ok(Self { manager, path, definition })
    }

    pub fn text(&self) -> String {
        self.definition.text(self.manager)
    }

    /// Writes the file, over none but Lodge's own for the same home.
    pub fn install(&self) -> Result<()> {
        self.is_installed()?;
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).on_path("create", folder)?;
        files::replace(&self.path, self.text().as_bytes(), Durability::Synced)
    }

    /// Starts it, afresh if it is running, and has it start at each login.
    pub fn start(&self) -> Result<()> {
        match self.manager {
            Manager::Systemd => {
                systemctl(&["daemon-reload"])?;
                systemctl(&["enable", LABEL])?;
                systemctl(&["restart", LABEL])
            }
            Manager::Launchd => {
                // It fails where the service is not loaded, which is as good.
                let _ = self.stop();
                run("launchctl", &["bootstrap", &launchd_domain(), &as_text(&self.path)?])
            }
        }
    }

    pub fn stop(&self) -> Result<()> {
        match self.manager {
            Manager::Systemd => systemctl(&["disable", "--now", LABEL]),
            Manager::Launchd => run("launchctl", &["bootout", &format!("{}/{LABEL}", launchd_domain())]),
        }
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.path).on_path("remove", &self.path)?;
        if self.manager == Manager::Systemd {
            // Without this, systemd only remembers a unit that is gone.
            let _ = systemctl(&["daemon-reload"]);
        }
        Ok(())
    }

    /// It fails if the file is there and is not for this command to change.
    pub fn is_installed(&self) -> Result<bool> {
        if !self.path.exists() {
            return Ok(false);
        }
        let (present, path) = (files::read_text(&self.path, files::SMALL)?, self.path.display());
        if !present.contains(MARK) {
            return Err(Error::refused(format!("{path} was not written by Lodge, so it was left as it is."))
                .hint("Move it away first. `lodge service print` shows what Lodge would write."));
        }
        if !present.contains(&self.definition.home_line(self.manager)) {
            return Err(Error::refused(format!("{path} runs Lodge on another home.")).hint(
                "Uninstall it with LODGE_HOME set to that home, or save `lodge service print` under another name.",
            ));
        }
        Ok(true)
    }
}

/// What works from this shell and will not work for the service, which gets none of its secrets.
pub fn shortcomings(home: &Home) -> Result<Vec<Error>> {
    let (in_shell, path) = (Config::load(home)?, home.config_file());
    let stored = Config::parse(&crate::config::user_text(&path)?)?.telegram;
    let shell = &in_shell.telegram;
    let missing = [
        ("the bot token (TELEGRAM_BOT_TOKEN)", shell.bot_id() != stored.bot_id()),
        ("the allowed users (TELEGRAM_ALLOWED_USERS)", shell.allowed_users != stored.allowed_users),
        ("the Bot API's address (TELEGRAM_API_URL)", shell.api_url != stored.api_url),
    ];
    let warning = |(what, _): (&str, bool)| {
        Error::invalid(format!("The service will not see {what}, which only this shell's environment has."))
            .hint("`lodge init` stores it in the settings, which only you can read.")
    };
    Ok(missing.into_iter().filter(|(_, is_missing)| *is_missing).map(warning).collect())
}

fn systemctl(args: &[&str]) -> Result<()> {
    run("systemctl", &[&["--user"], args].concat())
}

fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn run(program: &str, args: &[&str]) -> Result<()> {
    if process::find_program(program).is_none() {
        return Err(Error::failed(format!("There is no {program} on this machine.")));
    }
    let output = process::capture(program, args, b"", Duration::from_secs(60))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Error::failed(format!("`{program} {}` failed: {}", args.join(" "), text::one_line(said.trim(), 300))))
}

/// The path by which another program should start Lodge.
pub fn lasting_program() -> Result<PathBuf> {
    let real = std::env::current_exe()?.canonicalize()?;
    // A package manager's link outlives the version that it points to.
    let link = process::find_program("lodge").filter(|link| link.canonicalize().is_ok_and(|target| target == real));
    Ok(link.unwrap_or(real))
}

fn as_text(path: &Path) -> Result<String> {
    path.to_str().map(Into::into).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8, so a service cannot name it.", path.display())).hint("Rename it.")
    })
}
