//! `mcp`.

use std::io::{self, IsTerminal};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, one_of, out};
use crate::error::{Error, Result};
use crate::mcp::install::{self, Editor, Fate, Touched};
use crate::model::text;
use crate::ops::mcp_client::Remote;
use crate::{mcp, ops};

#[derive(Debug, Args)]
pub struct Mcp {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Register Lodge with an editor, with the workflows as its commands; again, to update them
    Install(Target),
    /// Take out of an editor what `install` put there
    Uninstall(Target),
    /// Connect to the MCP servers in your settings, and list the tools that they offer to roles
    Servers,
}

#[derive(Debug, Args)]
struct Target {
    /// The editor or agent
    #[arg(value_parser = one_of::<Editor>())]
    editor: Editor,
}

pub fn run(context: &Context, Mcp { command }: Mcp) -> Result<()> {
    match command {
        None => serve(context),
        Some(Command::Install(Target { editor })) => {
            let closing = format!("Restart {editor}. Its commands for Lodge begin with {}lodge-.", editor.sigil());
            report(context, &install::install(&context.open()?, editor)?, closing)
        }
        Some(Command::Uninstall(Target { editor })) => {
            report(context, &install::uninstall(editor)?, format!("Restart {editor}."))
        }
        Some(Command::Servers) => servers(context),
    }
}

fn serve(context: &Context) -> Result<()> {
    // Faulty settings are told now, where the editor shows why its server did not start.
    context.open()?;
    if io::stdin().is_terminal() {
        crate::log::note("Waiting for an MCP client. `lodge mcp install EDITOR` sets one up; Ctrl-D ends this.");
    }
    mcp::serve(context.home.clone(), context.clock)
}

fn report(context: &Context, touched: &[Touched], closing: String) -> Result<()> {
    context.out.show(&touched, || {
        let rows = touched.iter().map(|Touched { path, fate, is_entry }| {
            [fate.to_string(), format!("{}{}", if *is_entry { "the entry in " } else { "" }, path.display())]
        });
        let mut card = out::table(["", "File"], rows, "");
        if touched.iter().any(|file| file.fate == Fate::Kept) {
            card.gap().text(
                "What is kept is yours: a file that you wrote or edited, or a `lodge` entry that runs something else.",
            );
        }
        let changed = touched.iter().any(|file| !matches!(file.fate, Fate::Kept | Fate::Unchanged));
        Ok(card.gap().text(if changed { closing } else { "Nothing had to change.".into() }).clone())
    })
}

fn servers(context: &Context) -> Result<()> {
    let app = &context.open()?;
    let servers = ops::mcp_client::survey(app);
    let tool = |tool: &Remote| json!({"name": tool.spec.name, "description": tool.spec.description, "readOnly": tool.reads_only});
    let server = |(name, tools): &(&str, Result<Vec<Remote>>)| match tools {
        Ok(tools) => json!({"name": name, "tools": tools.iter().map(tool).collect::<Vec<_>>()}),
        Err(error) => json!({"name": name, "tools": [], "error": error.to_string()}),
    };
    context.out.show(&servers.iter().map(server).collect::<Vec<Value>>(), || {
        let rows =
            servers.iter().flat_map(|(_, tools)| tools.iter().flatten()).map(|Remote { spec, reads_only, .. }| {
                let kind = if *reads_only { "reads" } else { "changes" };
                [spec.name.clone(), kind.into(), text::one_line(&spec.description, 70).into_owned()]
            });
        let none = if servers.is_empty() {
            "No server is configured. Add [mcp.servers.NAME] to config.toml."
        } else {
            "No tools."
        };
        Ok(out::table(["Tool", "Kind", "Description"], rows, none))
    })?;
    ops::mcp_client::unknown_roles(app).iter().for_each(|fault| out::complain("Warning", fault));
    let mut faults: Vec<Error> = servers.into_iter().filter_map(|(_, tools)| tools.err()).collect();
    let last = faults.pop();
    faults.iter().for_each(|fault| out::complain("Error", fault));
    last.map_or(Ok(()), Err)
}
