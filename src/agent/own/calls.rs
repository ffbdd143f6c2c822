//! The one path of every tool call: validate, classify, check permission, run hooks, execute, log.

use std::time::Instant;

use serde_json::Value;

use super::hooks;
use crate::agent::observer::summary;
use crate::agent::session::Session;
use crate::agent::tools::OUTPUT_BYTES;
use crate::agent::{Context, Event, Labels, Risk, Tool, ToolOutput, Use, fenced};
use crate::config::HookTime;
use crate::egress;
use crate::llm::{Model, ToolCall, ToolResult};
use crate::model::{Axis, Sensitivity};
use crate::process::Transcript;

/// A call's result before it is handed to the model.
pub struct Made {
    pub outcome: Result<String, String>,
    pub untrusted: bool,
}

impl Made {
    pub fn for_model(self, call: &ToolCall) -> ToolResult {
        call.result(self.outcome.map(|text| if self.untrusted { fenced(&text) } else { text }))
    }
}

/// Whatever goes wrong is the call's result, since every call needs one. The risk is known if the call was valid.
pub fn make(
    session: &mut Session<'_, '_>,
    model: &Model,
    tools: &[&dyn Tool],
    call: &ToolCall,
) -> (Made, Option<Risk>) {
    session.observer.event(&Event::call(&call.name, call.arguments.as_ref().unwrap_or(&Value::Null)));
    let valid = match (tools.iter().find(|tool| tool.spec().name == call.name), &call.arguments) {
        (Some(tool), Ok(arguments)) => Ok((*tool, arguments, tool.risk(arguments))),
        (Some(_), Err(problem)) => Err(format!("The arguments will not do: {problem}.")),
        (None, _) => {
            let names: Vec<&str> = tools.iter().map(|tool| tool.spec().name.as_str()).collect();
            Err(format!("You have no tool {}. Yours are: {}.", call.name, names.join(", ")))
        }
    };
    let risk = valid.as_ref().ok().map(|(.., risk)| *risk);
    let output = valid.and_then(|(tool, arguments, risk)| {
        permit(session, &call.name, arguments, risk)?;
        hooks::run(session, HookTime::Before, &call.name, arguments, None)?;
        let mut output = execute(session, model, tool, arguments)?;
        if let Err(complaint) = hooks::run(session, HookTime::After, &call.name, arguments, Some(&output.text)) {
            output.text.extend(["\n", &complaint]);
        }
        Ok(output)
    });
    let untrusted = output.as_ref().is_ok_and(|output| output.labels.untrusted);
    let outcome = output.map(|output| output.text);
    let (Ok(text) | Err(text)) = &outcome;
    session.observer.event(&Event::Result { tool: call.name.clone(), failed: outcome.is_err(), output: text.clone() });
    (Made { outcome, untrusted }, risk)
}

fn permit(session: &mut Session<'_, '_>, tool: &str, arguments: &Value, risk: Risk) -> Result<(), String> {
    session.go_on().map_err(|halt| halt.error.message)?;
    let (role, labels) = (session.assignment.role, session.conversation.labels);
    if risk.needs() > role.permission {
        return Err(format!("That takes the {} permission, and you have {}.", risk.needs(), role.permission));
    }
    if risk == Risk::Network && labels.is_private() {
        return Err("This conversation holds private text, so nothing can be fetched, searched for or sent.".into());
    }
    let changes_own_files =
        session.assignment.workspace.is_some_and(|place| place.is_the_users() && place.is_writable(role.permission));
    let lasts = risk == Risk::Change || changes_own_files && matches!(risk, Risk::Run | Risk::Write);
    let usage =
        Use { tool, risk, summary: &summary(tool, arguments), arguments, needs_owner: lasts && labels.untrusted };
    let asked = Instant::now();
    let verdict = session.observer.permit(&usage);
    // The time that a person takes to decide is not the role's.
    session.deadline += asked.elapsed();
    verdict
}

fn execute(
    session: &mut Session<'_, '_>,
    model: &Model,
    tool: &dyn Tool,
    arguments: &Value,
) -> Result<ToolOutput, String> {
    let (agents, labels) = (session.agents, session.conversation.labels);
    let may_see_private = labels.is_private()
        || egress::check(&agents.config, Axis::CloudInference, Sensitivity::Private).is_ok()
        || agents.llm.is_local(model, Sensitivity::Ordinary).unwrap_or(false);
    let go_on = &mut || Ok(session.go_on()?);
    let output = tool.call(arguments, &mut Context { labels, may_see_private, go_on }).map_err(|error| {
        // A server's error can carry its words too.
        if tool.risk(arguments) == Risk::Network && error.kind == crate::error::ErrorKind::Failed {
            session.conversation.labels = labels.join(Labels { untrusted: true, ..labels });
        }
        Transcript::clip(&error.to_string(), OUTPUT_BYTES)
    })?;
    if output.labels.is_private() && !may_see_private {
        return Err("What it found is private, and you are not a local model, so it was withheld.".into());
    }
    session.conversation.labels = labels.join(output.labels);
    let text = if output.text.trim().is_empty() { "Nothing." } else { &output.text };
    Ok(ToolOutput { text: Transcript::clip(text, OUTPUT_BYTES), labels: output.labels })
}
