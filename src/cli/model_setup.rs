//! `models setup`, which `init` ends with too.

use std::io::{self, IsTerminal, Write};

use serde_json::json;

use super::Context;
use crate::error::Result;
use crate::llm::{Offer, Source};
use crate::model::{Actor, Axis, text};
use crate::ops::{self, App};

const NOTHING_FOUND: &str = "No running Ollama with a model was found, and no provider's key, such as ANTHROPIC_API_KEY, \
    OPENAI_API_KEY, GEMINI_API_KEY or DEEPSEEK_API_KEY.\nStart Ollama or set a key, then run this again. For another \
    server, add a [models.NAME] section: `lodge config defaults` shows one.";

pub fn run(context: &Context, app: &mut App, name: Option<&str>) -> Result<()> {
    let offers = app.llm()?.offers();
    let (chosen, said) = choose(context, app, name, &offers)?;
    let found =
        offers.iter().map(|offer| json!({"name": offer.name, "local": matches!(offer.source, Source::Ollama { .. })}));
    context.out.say(&json!({"found": Vec::from_iter(found), "default": chosen}), said)
}

/// What `init` has to say about models. Nothing if one is set up or none is at hand.
pub fn offer(context: &Context) -> Result<Option<String>> {
    let mut app = context.open()?;
    let llm = app.llm()?;
    let offers = if matches!(llm.roster.for_role("default", None), Ok(None)) { llm.offers() } else { Vec::new() };
    (!offers.is_empty()).then(|| Ok(choose(context, &mut app, None, &offers)?.1)).transpose()
}

/// The model that became the default, if any, and the words for the user.
fn choose(context: &Context, app: &mut App, name: Option<&str>, offers: &[Offer]) -> Result<(Option<String>, String)> {
    let may_ask = !context.out.json && io::stdin().is_terminal() && io::stderr().is_terminal();
    let name = match name {
        Some(name) => name,
        None if offers.is_empty() => return Ok((None, NOTHING_FOUND.into())),
        None if !may_ask => return Ok((None, format!("{}\nUse one with `lodge models setup NAME`.", menu(offers)))),
        None => match pick(offers)? {
            Some(offer) => &offer.name,
            None => return Ok((None, "No model was chosen. `lodge models setup` asks again.".into())),
        },
    };
    let model = ops::models::adopt(app, &Actor::Cli, name, offers)?;
    let is_barred = |app: &App| !model.seems_local() && !app.config.is_open(Axis::CloudInference);
    if may_ask && is_barred(app) {
        let question = format!(
            "It runs at {}. May what you ask of it go there? Private findings stay here. [y/N]: ",
            model.host()
        );
        if ask(&question)?.to_lowercase().starts_with('y') {
            ops::egress::set_axes(app, &Actor::Cli, &[Axis::CloudInference], true)?;
        }
    }
    let next = match is_barred(app) {
        true => "It runs in the cloud, and is sent nothing until you run `lodge egress allow cloud-inference`.",
        false => "Try it with `lodge models test`.",
    };
    Ok((Some(model.name.clone()), format!("The default model is {}. {next}", model.name)))
}

fn menu(offers: &[Offer]) -> String {
    let lines = (1..).zip(offers).map(|(number, offer): (usize, _)| {
        let name = text::one_line(&offer.name, 100);
        match &offer.source {
            Source::Ollama { .. } => format!("\n  {number}. {name} (local and free)"),
            Source::Key(variable) => format!("\n  {number}. {name} (cloud, with the key in {variable})"),
        }
    });
    format!("A model adds judgement and research answers. These are at hand:{}", lines.collect::<String>())
}

fn pick(offers: &[Offer]) -> Result<Option<&Offer>> {
    writeln!(io::stderr(), "{}", menu(offers))?;
    loop {
        let answer = ask("Use which? Its number, or Enter for none: ")?;
        let mut numbered = (1_usize..).zip(offers);
        match numbered.find(|(number, offer)| answer == number.to_string() || answer == offer.name) {
            Some((_, offer)) => return Ok(Some(offer)),
            None if ["", "n", "no", "none"].contains(&answer.as_str()) => return Ok(None),
            None => {}
        }
    }
}

fn ask(question: &str) -> Result<String> {
    write!(io::stderr(), "{question}")?;
    Ok(io::stdin().lines().next().transpose()?.unwrap_or_default().trim().into())
}
