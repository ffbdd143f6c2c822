//! `hub`, `today`, `review` and `filter`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Context, one_of, out};
use crate::chat::Chat;
use crate::error::Result;
use crate::hub::{self, Filter, Ranked, Scope, Section};
use crate::model::{Card, Status, text};
use crate::ops::hub::ranked_json;
use crate::ops::{self, App};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List findings, oldest first
    List(List),
    /// Rank findings, best first, with the reasons
    Priority {
        #[command(flatten)]
        matching: Matching,
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = hub::note::LENGTH)]
        limit: usize,
        /// Show the points of every factor
        #[arg(long)]
        explain: bool,
        /// Have a model rate the top ten for urgency, impact, effort and deadline risk
        #[arg(long)]
        judge: bool,
    },
    /// Weigh two things against each other, with the findings that bear on each
    Decide {
        /// Such as: "fix the roof vs file the taxes"; a side can also be a #tag, a +domain or a finding's number
        #[arg(required = true)]
        question: Vec<String>,
    },
}

#[derive(Debug, Args)]
pub struct Matching {
    /// Such as: #phone +work p1 due:7 is:waiting !#someday, words of the title, or a saved filter's name
    query: Vec<String>,
    /// Only this domain
    #[arg(long)]
    domain: Vec<String>,
    /// Only with this tag
    #[arg(long)]
    tag: Vec<String>,
    /// Only what is due within so many days, or overdue
    #[arg(long, value_name = "DAYS")]
    due: Option<u16>,
    /// Only what a saved filter matches
    #[arg(long, value_name = "NAME")]
    filter: Option<String>,
}

#[derive(Debug, Args)]
pub struct List {
    #[command(flatten)]
    matching: Matching,
    /// Include what is closed, snoozed, parked or not yet started
    #[arg(long)]
    all: bool,
    /// Only with this status
    #[arg(long, value_parser = one_of::<Status>(), ignore_case = true)]
    status: Option<Status>,
}

#[derive(Debug, Args)]
pub struct Review {
    /// How many to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

#[derive(Debug, Subcommand)]
pub enum FilterCommand {
    /// Save a query, for use as `lodge task list NAME` or `/priority NAME`
    Save {
        /// One word
        name: String,
        /// Such as: #phone +work due:7
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// List the saved filters
    List,
    /// Forget a saved filter
    Remove {
        /// The filter's name
        name: String,
    },
}

impl Matching {
    fn filter(&self, app: &App, scope: Scope) -> Result<Filter> {
        let (domains, tags, due_within) = (self.domain.clone(), self.tag.clone(), self.due.map(i32::from));
        let saved =
            self.filter.as_deref().map(|name| ops::hub::saved_filter(app, name)).transpose()?.unwrap_or_default();
        let base = Filter { scope, domains, tags, due_within, ..Filter::default() };
        ops::hub::filter(app, base, &format!("{saved} {}", self.query.join(" ")))
    }
}

impl List {
    pub fn filter(&self, app: &App) -> Result<Filter> {
        self.matching.filter(app, self.status.map_or(if self.all { Scope::All } else { Scope::Current }, Scope::Status))
    }
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open_to_read()?;
    match command {
        Command::List(args) => list(context, app, &args.filter(app)?),
        Command::Priority { matching, limit, explain, judge } => {
            priority(context, app, &matching.filter(app, Scope::Current)?, limit, explain, judge)
        }
        Command::Decide { question } => super::judge::decide(context, app, &question.join(" ")),
    }
}

pub fn list(context: &Context, app: &App, filter: &Filter) -> Result<()> {
    let (chat, mut list) = (Chat::in_terminal(app), context.out.list());
    ops::hub::list(app, filter, |finding| {
        list.item(
            || app.json(finding),
            || {
                let mut line = Card::of(format!("{:>4}  {}", finding.id, text::one_line(&finding.title, usize::MAX)));
                match chat.facts(finding) {
                    facts if facts.is_empty() => {}
                    facts => _ = line.faint(format!(" — {}", text::one_line(&facts, usize::MAX))),
                }
                line
            },
        )
    })?;
    let if_empty = if list.is_empty() { nothing(app, filter)? } else { String::new() };
    list.finish(&if_empty)
}

/// What to say in place of an empty list.
fn nothing(app: &App, filter: &Filter) -> Result<String> {
    const NOTHING_OPEN: &str = "Nothing is open. Capture something: lodge task add \"call the dentist friday 3pm\"";
    if *filter != Filter::default() {
        return Ok("Nothing matches.".into());
    }
    Ok(ops::hub::only_later(app)?.unwrap_or_else(|| NOTHING_OPEN.into()))
}

fn priority(context: &Context, app: &App, filter: &Filter, limit: usize, explain: bool, judge: bool) -> Result<()> {
    let ranking = ops::hub::priority(app, filter, limit)?;
    let is_general = *filter == Filter::default();
    if let Err(error) = ops::hub::write_note(app, (is_general && limit == hub::note::LENGTH).then_some(&ranking)) {
        out::complain("Warning", &error);
    }
    if judge {
        return super::judge::priority(context, app, filter, limit, explain);
    }
    context.out.show(&ranked_json(app, &ranking), || ranking_table(app, &ranking, filter, explain))
}

pub(super) fn ranking_table(app: &App, ranking: &[Ranked], filter: &Filter, explain: bool) -> Result<Card> {
    if ranking.is_empty() {
        return nothing(app, filter).map(Card::of);
    }
    let why = |ranked: &Ranked| match explain {
        true => ranked
            .reasons
            .iter()
            .filter(|reason| !reason.is_lens())
            .map(|reason| format!("{} {:+}", reason.text, reason.points))
            .collect::<Vec<_>>()
            .join(", "),
        false => ranked.why(),
    };
    let row = |ranked: &Ranked| {
        [ranked.finding.id.to_string(), ranked.score.to_string(), title(&ranked.finding.title), why(ranked)]
    };
    Ok(out::table(["ID", "Score", "Title", "Why"], ranking.iter().map(row), ""))
}

pub(super) fn title(title: &str) -> String {
    text::one_line(title, 70).into_owned()
}

pub fn today(context: &Context) -> Result<()> {
    let app = &context.open_to_read()?;
    let (today, calendar) = (ops::hub::today(app)?, ops::calendar::today(app));
    let section = |section: &Section| json!({"total": section.total, "findings": ranked_json(app, &section.shown)});
    let value = json!({
        "date": app.moment().today(),
        "due": section(&today.due),
        "later": today.later.iter().map(|(due, own)| json!({"at": due.iso(app.config.zone), "finding": app.json(own)})).collect::<Vec<_>>(),
        "overdue": section(&today.overdue),
        "next": ranked_json(app, &today.next),
        "calendar": super::calendar::to_json(app, &calendar),
    });
    context.out.show(&value, || Chat::in_terminal(app).day_card("Today", &today, &calendar))
}

pub fn review(context: &Context, args: &Review) -> Result<()> {
    let app = &context.open()?;
    let (candidates, total) = ops::tasks::to_review(app, args.limit)?;
    let value: Vec<_> = candidates
        .iter()
        .map(|candidate| json!({"finding": app.json(&candidate.finding), "why": candidate.why}))
        .collect();
    context.out.show(&value, || {
        let rows = candidates.iter().map(|candidate| [candidate.finding.id.to_string(), title(&candidate.finding.title), candidate.why.clone()]);
        let mut card = out::table(["ID", "Title", "Why"], rows, "Nothing needs a review.");
        if total > 0 {
            card.gap().text(format!("{total} in all. Answer with `lodge task keep|edit|drop ID`, or one at a time with /review in the conversation."));
        }
        Ok(card)
    })
}

pub fn filter(context: &Context, command: FilterCommand) -> Result<()> {
    let app = &context.open()?;
    match command {
        FilterCommand::Save { name, query } => {
            let query = ops::hub::save_filter(app, &name, &query.join(" "))?;
            context.out.say(&json!({"name": name, "query": query}), format!("Saved {name}: {query}"))
        }
        FilterCommand::Remove { name } => {
            ops::hub::remove_filter(app, &name)?;
            context.out.say(&json!({"name": name}), format!("Removed the filter {name}."))
        }
        FilterCommand::List => {
            let saved = &app.config.filters;
            let value: Vec<_> = saved.iter().map(|(name, query)| json!({"name": name, "query": query})).collect();
            let rows = saved.iter().map(|(name, query)| [name.clone(), query.clone()]);
            context.out.show(&value, || Ok(out::table(["Name", "Query"], rows, "No filter is saved.")))
        }
    }
}
