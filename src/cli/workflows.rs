//! `workflows`.

use clap::Args;
use serde_json::json;

use super::{Context, out};
use crate::error::Result;
use crate::model::Card;
use crate::ops;

#[derive(Debug, Args)]
pub struct Workflows {
    /// Include this project's own
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

pub fn run(context: &Context, args: &Workflows) -> Result<()> {
    let app = &context.open()?;
    let (mut values, mut card) = (Vec::new(), Card::default());
    for (name, workflow) in ops::orders::workflows(app, args.project.as_deref())? {
        let Ok(workflow) = workflow.inspect_err(|fault| out::complain("Warning", fault)) else { continue };
        values.push(json!({"name": name, "about": workflow.about, "stages": workflow.stage_names(), "options": workflow.options}));
        card.gap().bold(&name).text(if workflow.about.is_empty() { "" } else { ": " }).text(&workflow.about);
        card.line().faint(format!("  {}", workflow.describe()));
        if !workflow.options.is_empty() {
            card.line().faint(format!("  --with {}", Vec::from_iter(workflow.options).join(",")));
        }
    }
    for (name, team) in &app.config.teams {
        let models = team.roles.iter().map(|(role, model)| format!("{role} {model}"));
        let parts = [("workflow", &team.workflow), ("memory", &team.memory)];
        let parts = parts.into_iter().filter_map(|(label, value)| Some(format!("{label} {}", value.as_ref()?)));
        card.gap()
            .bold(format!("--team {name}"))
            .text(format!(": {}", parts.chain(models).collect::<Vec<_>>().join(", ")));
    }
    context.out.show(&json!({"workflows": values, "teams": app.config.teams}), || Ok(card))
}
