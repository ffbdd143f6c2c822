//! `service`.

use clap::Subcommand;
use serde_json::json;

use super::{Context, one_of, out};
use crate::error::Result;
use crate::model::Card;
use crate::ops::service::{self, Manager, Service};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run `lodge serve` as your own service, now and at each login
    Install {
        /// Only write the file
        #[arg(long)]
        no_start: bool,
    },
    /// Stop the service and remove it; your data stays
    Uninstall,
    /// Print the file that install would write
    Print {
        /// For this service manager [default: this system's]
        #[arg(long, value_parser = one_of::<Manager>())]
        manager: Option<Manager>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let service = |manager: Option<Manager>| Service::new(&context.home, manager.unwrap_or_default());
    match command {
        Command::Install { no_start } => install(context, &service(None)?, !no_start),
        Command::Uninstall => uninstall(context, &service(None)?),
        Command::Print { manager } => {
            let service = service(manager)?;
            let (path, text) = (service.path.display().to_string(), service.text());
            context.out.say(&json!({"manager": service.manager, "path": path, "text": text}), text.trim_end())
        }
    }
}

fn install(context: &Context, service: &Service, starts: bool) -> Result<()> {
    let mut warnings = service::shortcomings(&context.home)?;
    service.install()?;
    let failure = starts.then(|| service.start().err()).flatten();
    let started = starts && failure.is_none();
    warnings.extend(failure.map(|error| {
        error.hint("Run `lodge service install` again from a login session, or keep `lodge serve` running another way.")
    }));
    let (path, manager) = (service.path.display().to_string(), service.manager);
    let said: Vec<String> = warnings.iter().map(ToString::to_string).collect();
    context.out.show(&json!({"manager": manager, "path": path, "started": started, "warnings": said}), || {
        let state =
            if started { "The service has started, and starts at each login." } else { "It has not been started." };
        let mut card = Card::of(format!("Wrote {path}. {state}"));
        card.line().text(match manager {
            Manager::Systemd => {
                "Its log: `journalctl --user -u lodge`\n\
                 systemd stops it when you log out. To have it run from boot, as on a server: `loginctl enable-linger`"
            }
            Manager::Launchd => "Its log is ~/Library/Logs/lodge.log. It runs while you are logged in.",
        });
        Ok(card)
    })?;
    warnings.iter().for_each(|warning| out::complain("Warning", warning));
    Ok(())
}

fn uninstall(context: &Context, service: &Service) -> Result<()> {
    let (path, removed) = (service.path.display().to_string(), service.is_installed()?);
    if removed {
        if let Err(error) = service.stop() {
            out::complain("Warning", &error.hint("`lodge status` says whether Lodge is still running."));
        }
        service.remove()?;
    }
    let sentence =
        if removed { format!("Removed {path}. Your data stays.") } else { "No service is installed.".into() };
    context.out.say(&json!({"path": path, "removed": removed}), sentence)
}
