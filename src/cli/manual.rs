//! `completions` and `man`, both made from the definition of the command line.

use clap::{Arg, Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use serde_json::json;

use super::{Cli, Context};
use crate::error::Result;

const ENVIRONMENT: [(&str, &str); 6] = [
    (
        "LODGE_HOME",
        "The folder of the settings, the databases and the default vault [default: the platform's data folder]",
    ),
    ("LODGE_PASSPHRASE", "The passphrase for backup and restore"),
    ("TELEGRAM_BOT_TOKEN, TELEGRAM_API_URL", "The bot, in place of the settings"),
    ("TELEGRAM_ALLOWED_USERS", "Numeric ids with commas between them; the first is the owner"),
    ("TZ", "The time zone, unless the settings name one"),
    ("NO_COLOR", "Turns colour off"),
];
const EXIT_STATUS: [(&str, &str); 3] =
    [("0", "Done"), ("1", "Failed or refused; standard error has the cause and the next step"), ("2", "Bad usage")];

#[derive(Debug, Args)]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Subcommands get their arguments only when they are built.
fn whole() -> Command {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    command
}

pub fn completions(context: &Context, &Completions { shell }: &Completions) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole(), "lodge", &mut script);
    let script = String::from_utf8_lossy(&script);
    context.out.say(&json!({"shell": shell.to_string(), "script": script}), script.trim_end())
}

/// One page with every command, where clap's own would refer to a page for each.
pub fn man(context: &Context) -> Result<()> {
    let (root, mut page, mut rest) = (whole(), Vec::new(), Roff::new());
    let man = Man::new(root.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    rest.control("SH", ["COMMANDS"]);
    for command in leaves(&root) {
        rest.control("SS", [usage(&command).as_str()]).text([roman(about(&command))]);
        arguments(&command).for_each(|argument| item(&mut rest, &argument.to_string(), &help(argument)));
    }
    for (heading, items) in [("ENVIRONMENT", &ENVIRONMENT[..]), ("EXIT STATUS", &EXIT_STATUS)] {
        rest.control("SH", [heading]);
        items.iter().for_each(|(name, meaning)| item(&mut rest, name, meaning));
    }
    rest.to_writer(&mut page)?;
    let page = String::from_utf8_lossy(&page);
    context.out.say(&json!({"name": "lodge.1", "roff": page}), page.trim_end())
}

fn item(roff: &mut Roff, name: &str, meaning: &str) {
    roff.control("TP", []).text([bold(name)]).text([roman(meaning)]);
}

/// The commands that do something themselves, in the order of the help.
fn leaves(command: &Command) -> Vec<Command> {
    let shown = command.get_subcommands().filter(|own| !own.is_hide_set());
    shown
        .flat_map(|own| (!own.is_subcommand_required_set()).then(|| own.clone()).into_iter().chain(leaves(own)))
        .collect()
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|own| !own.is_hide_set() && !own.is_global_set() && own.get_id() != "help")
}

/// Such as "lodge task snooze <ID> --until <WHEN>". Flags that can be left out are not in it.
fn usage(command: &Command) -> String {
    let needed = arguments(command).filter(|own| own.is_positional() || own.is_required_set());
    needed.fold(command.get_bin_name().unwrap_or_default().into(), |usage, argument| format!("{usage} {argument}"))
}

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

fn help(argument: &Arg) -> String {
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let choices: Vec<String> = argument.get_possible_values().iter().map(|own| own.get_name().into()).collect();
        if !choices.is_empty() {
            help += &format!(" ({})", choices.join(", "));
        }
        if let [default] = argument.get_default_values() {
            help += &format!(" [default: {}]", default.display());
        }
    }
    help
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::fmt::Write;

    use super::*;
    use crate::model::text;

    fn reference() -> String {
        let (root, mut page) = (whole(), String::from("# Commands\n\n"));
        page += "A test writes this page from the command line's definition: `LODGE_WRITE_DOCS=1 cargo test --lib manual`.\n\n";
        page += "Without a command, `lodge` opens the conversation in the terminal. Every command takes:\n\n";
        let words = |help: &str| text::one_line(help, usize::MAX).replace('<', "&lt;");
        for argument in root.get_arguments().filter(|own| own.is_global_set()) {
            writeln!(page, "- `{argument}`: {}", words(&help(argument))).unwrap();
        }
        // Flags that several commands share are described once.
        let (mut first_use, mut heading) = (HashMap::new(), String::new());
        for command in leaves(&root) {
            let name = command.get_bin_name().unwrap().trim_start_matches("lodge ").to_owned();
            let group = name.split(' ').next().unwrap();
            if group != heading {
                heading = group.into();
                writeln!(page, "\n## {heading}").unwrap();
            }
            writeln!(page, "\n`{}`: {}", usage(&command), words(&about(&command))).unwrap();
            let (mut lines, mut shared) = (String::new(), Vec::<(String, Vec<String>)>::new());
            for argument in arguments(&command) {
                let line = format!("- `{argument}`: {}\n", words(&help(argument)));
                let first = first_use.entry(line.clone()).or_insert(name.clone());
                match argument.get_long().filter(|_| *first != name).map(|long| format!("`--{long}`")) {
                    None => lines += &line,
                    Some(flag) => match shared.iter_mut().find(|(own, _)| own == first) {
                        Some((_, flags)) => flags.push(flag),
                        None => shared.push((first.clone(), vec![flag])),
                    },
                }
            }
            for (first, flags) in shared {
                writeln!(lines, "- as for `{first}`: {}", flags.join(", ")).unwrap();
            }
            if !lines.is_empty() {
                write!(page, "\n{lines}").unwrap();
            }
        }
        page
    }

    #[test]
    fn the_command_reference_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        if std::env::var_os("LODGE_WRITE_DOCS").is_some() {
            std::fs::write(path, reference()).unwrap();
        }
        let is_current = std::fs::read_to_string(path).is_ok_and(|page| page == reference());
        assert!(is_current, "docs/commands.md is stale. Run: LODGE_WRITE_DOCS=1 cargo test --lib manual");
    }
}
