//! `facts`.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, out};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Card, Fact, Statement};
use crate::ops::App;
use crate::ops::facts::{self, Filter, Recorded, View};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Record a fact; another value for the same subject and predicate takes the old one's place
    Add(Add),
    /// List the current facts, or those of another time
    List(List),
    /// Show a fact with all its versions
    Show {
        /// Its id, or the first four characters
        id: String,
    },
    /// Take a fact off the record; its history stays
    Invalidate {
        /// Its id, or the first four characters
        id: String,
    },
}

#[derive(Debug, Args)]
pub struct Add {
    /// The area that it belongs to; one of privacy.domains makes it private
    #[arg(long, default_value = "programming")]
    scope: String,
    /// What it is about, such as boiler
    #[arg(long)]
    subject: String,
    /// Which of its properties, such as serviceInterval
    #[arg(long)]
    predicate: String,
    /// What that is, such as "12 months"
    #[arg(long, allow_hyphen_values = true)]
    value: String,
    /// How sure it is, from 0 to 1
    #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
    confidence: f64,
    /// The run that it came from
    #[arg(long)]
    run_id: Option<String>,
    /// When it became true [default: now]
    #[arg(long, value_name = "WHEN")]
    valid_from: Option<String>,
    /// Keep it private, whatever its scope
    #[arg(long)]
    private: bool,
}

#[derive(Debug, Args)]
pub struct List {
    /// Only this scope [default: all]
    #[arg(long)]
    scope: Option<String>,
    /// Only this subject
    #[arg(long)]
    subject: Option<String>,
    /// Only this predicate
    #[arg(long)]
    predicate: Option<String>,
    /// What was true and on record then; a day means its end
    #[arg(long, value_name = "WHEN")]
    as_of: Option<String>,
    /// What was true then, as far as is known now or at --known-at
    #[arg(long, value_name = "WHEN")]
    true_at: Option<String>,
    /// What was on record then
    #[arg(long, value_name = "WHEN")]
    known_at: Option<String>,
    /// Every version
    #[arg(long, conflicts_with_all = ["as_of", "true_at", "known_at"])]
    all: bool,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::Add(args) => add(context, app, args),
        Command::List(args) => list(context, app, args),
        Command::Show { id } => {
            let (fact, versions) = facts::show(app, &id)?;
            let mut value = to_json(app, &fact);
            value["versions"] = versions.iter().map(|version| to_json(app, version)).collect();
            context.out.show(&value, || Ok(dossier(app, &fact, &versions)))
        }
        Command::Invalidate { id } => {
            let (fact, was_current) = facts::invalidate(app, &id)?;
            let verb = if was_current { "Invalidated" } else { "Already off the record:" };
            let earlier = facts::show(app, &id)?.1.into_iter().take_while(|own| own.id != fact.id).last();
            let left = earlier.filter(|_| was_current).map(|earlier| {
                format!(
                    "\nNo value is current now. Before, it was {}; `lodge facts add` records that again.",
                    earlier.statement.value
                )
            });
            context.out.say(&to_json(app, &fact), format!("{verb} {}{}", sentence(&fact), left.unwrap_or_default()))
        }
    }
}

fn add(context: &Context, app: &App, args: Add) -> Result<()> {
    let Add { scope, subject, predicate, value, confidence, run_id: run, valid_from, private } = args;
    // The command line puts a space before a text that starts like a flag.
    let value = value.strip_prefix(" -").map_or_else(|| value.clone(), |rest| format!("-{rest}"));
    let statement = Statement { scope, subject, predicate, value, confidence, run, note: None, private };
    let (fact, recorded) = facts::add(app, statement, valid_from.as_deref())?;
    let (outcome, words) = match recorded {
        Recorded::Added => ("added", format!("Added {}", sentence(&fact))),
        Recorded::Replaced(old) => ("updated", format!("Updated {} (was {})", sentence(&fact), old.statement.value)),
        Recorded::Unchanged => ("unchanged", format!("Already on record: {}", sentence(&fact))),
    };
    let mut value = to_json(app, &fact);
    value["outcome"] = outcome.into();
    context.out.say(&value, words)
}

fn list(context: &Context, app: &App, args: List) -> Result<()> {
    let List { scope, subject, predicate, as_of, true_at, known_at, all } = args;
    let instant =
        |own: Option<String>| own.or_else(|| as_of.clone()).map(|text| facts::instant(app, &text)).transpose();
    let view = match (instant(true_at)?, instant(known_at)?) {
        (Some(valid), known) => View::True { valid, known },
        (None, Some(known)) => View::OnRecord(known),
        (None, None) if all => View::Everything,
        (None, None) => View::Current,
    };
    let found = facts::list(app, &Filter { scope, subject, predicate }, view)?;
    if context.out.json {
        let mut list = context.out.list();
        found.iter().try_for_each(|fact| list.item(|| to_json(app, fact), Card::default))?;
        return list.finish("");
    }
    let row = |fact: &Fact| {
        let Statement { scope, subject, predicate, value, .. } = fact.statement.clone();
        [fact.id.clone(), scope, subject, predicate, value, truth(app, fact, "%F")]
    };
    let header = ["id", "scope", "subject", "predicate", "value", "true"];
    context.out.show(&(), || Ok(out::table(header, found.iter().map(row), "No facts.")))
}

fn sentence(fact: &Fact) -> String {
    let Statement { scope, subject, predicate, value, .. } = &fact.statement;
    format!("{} [{scope}] {subject} {predicate}: {value}", fact.id)
}

fn span(app: &App, from: Timestamp, to: Option<Timestamp>, format: &str) -> String {
    let show = |time: Timestamp| time.local(app.config.zone).format(format);
    to.map_or_else(|| format!("since {}", show(from)), |to| format!("{} to {}", show(from), show(to)))
}

fn truth(app: &App, fact: &Fact, format: &str) -> String {
    match (fact.invalid, fact.is_current()) {
        (None, false) => "invalidated".into(),
        (Some(end), _) if end < fact.valid => "corrected".into(),
        _ => span(app, fact.valid, fact.invalid, format),
    }
}

fn dossier(app: &App, fact: &Fact, versions: &[Fact]) -> Card {
    let mut card = Card::default();
    card.bold(sentence(fact)).line().text(if fact.is_current() { "Current" } else { "No longer current" });
    card.text(format!(", confidence {}", fact.statement.confidence));
    if fact.statement.is_private(&app.config.privacy) {
        card.text(", private");
    }
    for (label, source) in [("run", &fact.statement.run), ("the note", &fact.statement.note)] {
        card.text(source.as_ref().map(|source| format!(", from {label} {source}")).unwrap_or_default());
    }
    let row = |fact: &Fact| {
        let on_record = span(app, fact.created, fact.invalidated, "%F %R");
        [fact.id.clone(), fact.statement.value.clone(), truth(app, fact, "%F %R"), on_record]
    };
    card.gap().append(out::table(["id", "value", "true", "on record"], versions.iter().map(row), ""));
    card
}

fn to_json(app: &App, fact: &Fact) -> Value {
    let (statement, time) = (&fact.statement, |time: Timestamp| time.rfc3339(app.config.zone));
    json!({
        "id": fact.id, "scope": statement.scope, "subject": statement.subject, "predicate": statement.predicate,
        "value": statement.value, "confidence": statement.confidence, "sourceRunId": statement.run,
        "note": statement.note, "private": statement.is_private(&app.config.privacy),
        "tValid": time(fact.valid), "tInvalid": fact.invalid.map(time),
        "tCreated": time(fact.created), "tInvalidated": fact.invalidated.map(time),
    })
}
