//! The hub as an MCP server, and its registration with editors.

pub mod install;
mod server;
mod stdio;

pub use server::serve;

/// What a client's model is told to do for a workflow. `task` is the owner's words, or an editor's placeholder for them.
fn workflow_prompt(name: &str, about: &str, task: &str) -> String {
    let prompt = include_str!("../../config/prompts/mcp-workflow.md");
    prompt.replace("{workflow}", name).replace("{about}", about.trim_end_matches('.')).replace("{task}", task)
}
