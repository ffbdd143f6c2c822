//! The first page of the help, which has too many commands for one list.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;

const GROUPS: [(&str, &str); 9] = [
    ("Every day", "task today hub undo idea review filter stats calendar"),
    ("Notes and knowledge", "note voice search vault facts research medical"),
    ("Assistant", "ask chat vet memory learn skill"),
    ("Approvals", "list-approvals approve adjust reject"),
    ("Runs", "project new go brief do run plan sprint eval runs ship fleet retro workflows role worktree"),
    (
        "Audits and incidents",
        "audit security-audit pack graph impact onboard seo incident playbook rollback postmortem",
    ),
    ("Ways in", "init serve telegram web mcp tick service google import export"),
    ("Settings", "config egress models usage jobs telemetry"),
    ("Upkeep", "status doctor outbox backup restore completions man"),
];

/// The command line. Only a request for help pays for laying that out.
pub fn command_for(args: &[impl AsRef<std::ffi::OsStr>]) -> Command {
    let command = Cli::command();
    if !matches!(args, [_, only] if ["-h", "--help", "help"].iter().any(|word| only.as_ref() == *word)) {
        return command;
    }
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (group, names) in GROUPS {
        let _ = writeln!(page, "\n{heading}{group}:{heading:#}");
        for own in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let about = own.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(page, "  {literal}{:<16}{literal:#}{about}", own.get_name());
        }
    }
    let _ = write!(page, "\n{heading}Options:{heading:#}\n{{options}}\n\n`lodge help COMMAND` explains one.");
    command.help_template(page).next_line_help(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = Cli::command();
        let mut shown: Vec<&str> =
            command.get_subcommands().filter(|own| !own.is_hide_set()).map(Command::get_name).collect();
        let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(shown, grouped);
        let page = command_for(&["lodge", "-h"]).render_help().to_string();
        assert!(page.contains("Every day:\n  task            Capture") && page.contains("--json"), "{page}");
    }
}
