//! `search`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use clap::Args;
use serde_json::{Value, json};

use super::{Context, import, out};
use crate::chat::Chat;
use crate::error::Result;
use crate::model::Sensitivity;
use crate::ops::search::{Hit, Ranking, Source};
use crate::ops::{self, App};

#[derive(Debug, Args)]
pub struct Search {
    /// Any text; also "a phrase", prefix*, -word, #tag, +domain, in:FOLDER, kind:note|finding|fact|research, is:open|done
    #[arg(required = true)]
    query: Vec<String>,
    /// The most results to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Go by the words alone, although there are embeddings
    #[arg(long)]
    keywords: bool,
}

/// Keeps `-word` in a query from being read as flags.
pub fn keep_words(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    arguments.scan(false, |searching, argument| {
        let is_word = |text: &&str| *searching && text.starts_with('-') && !text.starts_with("--") && *text != "-h";
        let word = argument.to_str().filter(is_word).map(|text| format!(" {text}").into());
        *searching |= argument == "search";
        Some(word.unwrap_or(argument))
    })
}

pub fn run(context: &Context, Search { query, limit, keywords }: &Search) -> Result<()> {
    let ranking = if *keywords { Ranking::Keywords } else { Ranking::Fused };
    let app = &context.open()?;
    let found =
        import::with_late_progress(|progress| ops::search::search(app, &query.join(" "), *limit, ranking, progress))?;
    found.warnings.iter().for_each(|warning| out::complain("Warning", warning));
    // Where there is no bold type, stars show what matched.
    let stars = if io::stdout().is_terminal() { "" } else { "**" };
    let hits: Vec<Value> = found.hits.iter().map(|hit| hit_json(app, hit)).collect();
    context.out.show(&hits, || Ok(Chat::in_terminal(app).hits_card(&found.hits, stars)))
}

fn hit_json(app: &App, Hit { source, title, snippet, sensitivity, .. }: &Hit) -> Value {
    let characters = |end: usize| snippet.text[..end].chars().count();
    let marks: Vec<_> = snippet.marks.iter().map(|mark| [characters(mark.start), characters(mark.end)]).collect();
    let mut value = source_json(app, source);
    value["title"] = json!(title);
    value["snippet"] = json!(snippet.text);
    value["highlights"] = json!(marks);
    value["private"] = json!(*sensitivity == Sensitivity::Private);
    value
}

pub(super) fn source_json(app: &App, source: &Source) -> Value {
    match source {
        Source::Note { vault, path } => json!({"kind": "note", "path": path, "vault": vault}),
        Source::Finding(finding) => {
            json!({"kind": "finding", "id": finding.id, "status": finding.status_at(app.moment())})
        }
        Source::Fact(fact) => json!({"kind": "fact", "id": fact.id}),
    }
}
