//! `ask`.

use clap::Args;
use serde_json::{Value, json};

use super::{Context, note, search};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Sensitivity, Surface};
use crate::ops::ask::{self, Claim, Passage};

#[derive(Debug, Args)]
pub struct Ask {
    /// What you want to know; the filters of `search` work here too
    #[arg(required = true)]
    question: Vec<String>,
}

pub fn run(context: &Context, Ask { question }: &Ask) -> Result<()> {
    let app = &context.open()?;
    let answered =
        note::with_spinner("Reading", |_| ask::ask(app, &question.join(" "), Surface::Terminal, &mut |_, _| {}))?;
    let sentence = |claim: &Claim| format!("{} [{}]", claim.text, claim.passage + 1);
    let claim = |claim: &Claim| json!({"text": claim.text, "passage": claim.passage + 1, "quote": claim.quote});
    let passage = |passage: &Passage| {
        let mut value = search::source_json(app, &passage.source);
        (value["title"], value["text"]) = (json!(passage.title), json!(passage.text));
        value["private"] = json!(passage.sensitivity == Sensitivity::Private);
        value
    };
    let value = json!({
        "answer": (!answered.claims.is_empty()).then(|| answered.claims.iter().map(sentence).collect::<Vec<_>>().join(" ")),
        "claims": Value::from_iter(answered.claims.iter().map(claim)),
        "passages": Value::from_iter(answered.passages.iter().map(passage)),
        "model": answered.model,
        "warnings": Value::from_iter(answered.notes.iter().map(Error::to_string)),
    });
    context.out.show(&value, || Ok(Chat::in_terminal(app).answered_card(&answered)))
}
