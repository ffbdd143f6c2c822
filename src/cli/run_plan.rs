//! `plan`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::ordering::{self, Manner, Setting};
use super::{Context, runs};
use crate::error::{Error, Result};
use crate::model::{Actor, RunId};
use crate::ops;
use crate::ops::orders::Work;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Plan {
    #[command(subcommand)]
    command: Option<Command>,
    /// What is to be planned; it becomes a finding
    #[arg(required_unless_present_any = ["finding", "approve_gates"], conflicts_with = "finding")]
    request: Vec<String>,
    /// Plan this finding instead; repeat it for several on one branch
    #[arg(long, value_name = "ID")]
    finding: Vec<String>,
    #[command(flatten)]
    manner: Manner,
    #[command(flatten)]
    setting: Setting,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show a run's plan
    Show(runs::Which),
    /// Answer a run's question; after the last, it goes on
    Answer {
        /// The run's number
        run: RunId,
        /// The question's number if several are open, then your answer or the number of an option
        #[arg(required = true)]
        answer: Vec<String>,
    },
    /// File a run's plan as subtasks of its finding, in place of building it
    File(runs::Which),
}

pub fn run(context: &Context, args: &Plan) -> Result<()> {
    let app = &context.open()?;
    match &args.command {
        Some(Command::Show(which)) => {
            let run = ops::runs::get(app, which.run)?;
            let spec = run.state.spec.ok_or_else(|| {
                Error::not_found(format!("Run {} has no plan.", run.id))
                    .hint(format!("`lodge runs show {}` says how far it has come.", run.id))
            })?;
            context.out.say(&json!({"id": run.id, "summary": spec.summary, "sprints": spec.sprints}), spec.describe())
        }
        Some(Command::Answer { run, answer }) => {
            // Only an argument of its own is a question's number: "3 retries" is an answer.
            let numbered = answer.split_first().filter(|(_, rest)| !rest.is_empty());
            let numbered =
                numbered.and_then(|(first, rest)| Some((first.trim_start_matches(['q', 'Q']).parse().ok()?, rest)));
            let (question, words) = numbered.map_or((None, &answer[..]), |(number, rest)| (Some(number), rest));
            runs::steered(context, app, &ops::steering::answer(app, &Actor::Cli, *run, question, &words.join(" "))?)
        }
        Some(Command::File(which)) => {
            runs::steered(context, app, &ops::steering::file_subtasks(app, &Actor::Cli, which.run)?)
        }
        None => {
            let mut order = match args.finding[..] {
                [] => args.manner.order(&args.request, ordering::request)?,
                _ => args.manner.order(&args.finding, Work::Findings)?,
            };
            order.options.hold = (!order.options.subtasks).then(|| "plan".into());
            ordering::see_through(context, app, order, &args.setting)
        }
    }
}
