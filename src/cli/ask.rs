//! `ask` and `vet`.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use serde_json::{Value, json};

use super::chat::stage::Stage;
use super::chat::{advise, occasion, resumed};
use super::{Context, search};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::health::advice::urgent::Care;
use crate::model::{Card, ConversationId, Sensitivity, Surface};
use crate::ops::ask::{self, Answered, Claim, Passage};
use crate::ops::assistant::{self, Manner, Reply, Response, Talk, vet};
use crate::ops::{self, App};

#[derive(Debug, Args)]
pub struct Ask {
    /// A question, or what you want done; the filters of `search` work in a question
    #[arg(required = true)]
    words: Vec<String>,
    /// Only answer from your notes, findings and facts, with checked quotes
    #[arg(long)]
    notes: bool,
    /// Go on with the last conversation
    #[arg(long = "continue", short = 'c', conflicts_with = "notes")]
    goes_on: bool,
    /// Go on with this conversation
    #[arg(long, value_name = "N", conflicts_with_all = ["notes", "goes_on"])]
    resume: Option<ConversationId>,
}

#[derive(Debug, Args)]
pub struct Vet {
    /// The idea, or with --resume your answer
    #[arg(required = true)]
    words: Vec<String>,
    /// Answer the last question of this conversation
    #[arg(long, value_name = "N")]
    resume: Option<ConversationId>,
}

pub fn run(context: &Context, args: &Ask) -> Result<()> {
    let said = args.words.join(" ");
    // A fault in the settings or the store must not stand before it.
    advise(context.out, &said)?;
    let app = &context.open()?;
    let (mut stage, mut talk) = (Stage::new(context.out)?, Talk::default());
    if args.goes_on || args.resume.is_some() {
        talk = resumed(app, args.resume, &talk)?;
    }
    let response = stage.show(|stage| match talk.id() {
        _ if args.notes => ask::ask(app, &said, Surface::Terminal, &mut |_, _| {}).map(Response::Cited),
        Some(_) => assistant::say(app, &mut talk, &said, Manner::Usual, occasion(app), stage).map(Response::Replied),
        None => assistant::ask(app, &mut talk, &said, occasion(app), stage),
    });
    match response? {
        Response::Cited(answered) => {
            let mut value = with_advice(cited_json(app, &answered), &said);
            value["conversation"] = json!(talk.id());
            context.out.show(&value, || Ok(Chat::in_terminal(app).answered_card(&answered)))
        }
        Response::Replied(reply) => report(context, app, &talk, &stage, reply),
    }
}

/// Puts the advice to seek care before the answer, so that a script which reads only that still gets it.
fn with_advice(mut value: Value, said: &str) -> Value {
    if let Some(care) = assistant::care(said) {
        let answer = format!("{}\n\n{}", care.advice(), value["answer"].as_str().unwrap_or_default());
        (value["urgent"], value["answer"]) = (json!(care != Care::General), json!(answer.trim_end()));
    }
    value
}

pub fn vet(context: &Context, args: &Vet) -> Result<()> {
    let (app, mut said) = (&context.open()?, args.words.join(" "));
    let mut talk = args.resume.map_or_else(|| Ok(Talk::default()), |id| Talk::open(app, id))?;
    match talk.id() {
        None => vet::begin(&mut talk),
        Some(id) if !vet::is_under_way(&talk) => {
            return Err(Error::refused(format!("Conversation {id} has no open question."))
                .hint(format!("`lodge chat --resume {id}` goes on with it.")));
        }
        Some(_) => {}
    }
    let mut stage = Stage::new(context.out)?;
    loop {
        advise(context.out, &said)?;
        let reply = stage.show(|stage| assistant::say(app, &mut talk, &said, Manner::Usual, occasion(app), stage));
        let later = talk.id().map(|id| format!("`lodge vet --resume {id} ANSWER` goes on."));
        let reply = reply.map_err(|fault| Error { hint: fault.hint.clone().or(later.clone()), ..fault })?;
        report(context, app, &talk, &stage, reply)?;
        if context.out.json || !vet::is_under_way(&talk) {
            return Ok(());
        }
        said = match next_answer()? {
            Some(answer) => answer,
            None => return Ok(writeln!(io::stdout(), "{}", later.unwrap_or_default())?),
        };
    }
}

/// The next line that is not empty, typed or piped in.
fn next_answer() -> Result<Option<String>> {
    let is_said = |line: &String| !line.trim().is_empty();
    if !io::stdin().is_terminal() {
        let mut lines = std::iter::from_fn(|| super::editor::plain_line().transpose());
        return lines.find(|line| line.as_ref().map_or(true, is_said)).transpose();
    }
    let mut editor = super::editor::open([], &[])?;
    Ok(std::iter::from_fn(|| editor.readline("> ").ok()).find(is_said))
}

/// Prints what a reply has not streamed. One that broke off fails, after showing what it had changed by then.
fn report(context: &Context, app: &App, talk: &Talk, stage: &Stage, mut reply: Reply) -> Result<()> {
    let (chat, fault) = (Chat::in_terminal(app), reply.fault.take());
    super::vault::report_unmarked(app)?;
    let mut card = Card::of(stage.rest_of(&reply.text));
    let account = chat.account_card(&reply);
    if !account.spans.is_empty() {
        card.gap().append(account);
    }
    if reply.undo.is_some() {
        card.line().faint("`lodge undo` takes it back.");
    }
    for id in &reply.approvals {
        ops::approvals::offer(app, *id)?;
        card.gap().append(chat.approval_card(&ops::approvals::get(app, *id)?)?);
        card.line().text(super::approvals::how_to_decide(*id));
    }
    let mut value = json!({
        "answer": reply.text,
        "changed": reply.changed,
        "remembered": Value::from_iter(reply.remembered.iter().map(|memory| ops::memory::to_json(app, memory))),
        "approvals": reply.approvals,
        "conversation": talk.id(),
        "model": reply.model,
        "claims": [],
        "passages": [],
        "warnings": Value::from_iter(fault.iter().map(Error::to_string)),
    });
    if let Some((ruling, finding)) = &reply.ruling {
        (value["verdict"], value["reason"], value["next"]) =
            (json!(ruling.verdict), json!(ruling.reason), json!(ruling.next));
        value["finding"] = json!(finding);
    } else if vet::is_under_way(talk) {
        value["question"] = json!(reply.text);
    }
    if context.out.json || !card.spans.is_empty() {
        context.out.show(&with_advice(value, talk.said().last().map_or("", String::as_str)), || Ok(card))?;
    }
    fault.map_or(Ok(()), Err)
}

fn cited_json(app: &App, answered: &Answered) -> Value {
    let sentence = |claim: &Claim| format!("{} [{}]", claim.text, claim.passage + 1);
    let claim = |claim: &Claim| json!({"text": claim.text, "passage": claim.passage + 1, "quote": claim.quote});
    let passage = |passage: &Passage| {
        let mut value = search::source_json(app, &passage.source);
        (value["title"], value["text"]) = (json!(passage.title), json!(passage.text));
        value["private"] = json!(passage.sensitivity == Sensitivity::Private);
        value
    };
    json!({
        "answer": (!answered.claims.is_empty()).then(|| answered.claims.iter().map(sentence).collect::<Vec<_>>().join(" ")),
        "claims": Value::from_iter(answered.claims.iter().map(claim)),
        "passages": Value::from_iter(answered.passages.iter().map(passage)),
        "model": answered.model,
        "warnings": Value::from_iter(answered.notes.iter().map(Error::to_string)),
    })
}
