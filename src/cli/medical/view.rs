//! `medical show`, `medical ask` and `medical report`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{answered, open_for};
use crate::cli::{Context, out};
use crate::error::{Error, Result};
use crate::health::question::Answer;
use crate::health::{self, amount, period, picture};
use crate::model::Card;
use crate::ops::App;
use crate::ops::health::view;

#[derive(Debug, Args)]
pub struct Question {
    /// A metric or a lab marker, and perhaps a period: sleep last month
    words: Vec<String>,
    /// Look at the last N days
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=40_000))]
    days: Option<u32>,
    /// Where the chart goes, as a PNG [default: the home's private folder]
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Report {
    /// The HTML file to write [default: standard output, or on a terminal the home's private folder]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// How far back the charts of daily values go
    #[arg(long, value_name = "N", default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..=4_000))]
    days: u32,
}

pub(super) fn warn_if_incomplete(app: &App) -> Result<()> {
    if view::is_incomplete(app)? {
        let warning = Error::invalid("The last Apple Health import has not finished, so some days may be incomplete.");
        out::complain("Warning", &warning.hint("If it was interrupted or cut off, repeat it."));
    }
    Ok(())
}

pub fn answer(context: &Context, args: &Question, with_values: bool) -> Result<()> {
    let days = args.days.map(|days| format!(" past {days} days")).unwrap_or_default();
    let question = args.words.join(" ") + &days;
    let Some(app) = &open_for(context, &question)? else { return Ok(()) };
    if args.words.is_empty() {
        warn_if_incomplete(app)?;
        let all = view::overview(app)?;
        let rows = all.iter().map(|own| [own.metric.clone(), own.latest.clone(), period::day(own.date)]);
        let none =
            "Nothing is stored yet. Begin with `lodge medical import export.zip` or `lodge medical import-labs FILE`.";
        return context.out.show(&all, || Ok(out::table(["Metric", "Latest", "Date"], rows, none)));
    }
    let Some(answers) = answered(context, view::ask(app, &question)?)? else { return Ok(()) };
    warn_if_incomplete(app)?;
    let (mut values, mut card) = (Vec::new(), Card::default());
    for (place, answer) in answers.iter().enumerate() {
        let (trend, to) = (&answer.trend, args.chart.as_deref().filter(|_| place == 0));
        let name = format!("{}/{}.png", health::CHARTS, health::slug(&crate::model::text::one_line(&trend.label, 50)));
        let chart = (!trend.days.is_empty()).then(|| view::save(app, to, &name, &picture::png(trend)?)).transpose()?;
        card.gap().append(answer_card(answer, with_values));
        chart.iter().for_each(|path| _ = card.line().faint(format!("Chart: {}", path.display())));
        let mut value = json!(answer);
        value["chart"] = json!(chart.map(|path| path.display().to_string()));
        values.push(value);
    }
    context.out.show_each(&values, || Ok(card))
}

fn answer_card(Answer { answer, trend, .. }: &Answer, with_values: bool) -> Card {
    let mut card = Card::of(answer);
    if trend.days.len() > 2 {
        card.line().code(picture::sparkline(trend));
    }
    if with_values && !trend.results.is_empty() {
        card.gap().append(super::import::table(&trend.results));
    } else if with_values && trend.days.len() > 1 {
        let rows = trend.days[trend.days.len().saturating_sub(14)..].iter();
        card.gap().append(out::table(
            ["Day", "Value"],
            rows.map(|own| [own.day.to_string(), amount(own.value, &trend.unit)]),
            "",
        ));
    }
    card
}

pub fn report(context: &Context, Report { to, days }: &Report) -> Result<()> {
    let app = &context.open()?;
    warn_if_incomplete(app)?;
    let page = view::page(app, *days)?;
    if to.is_none() && !context.out.json && !io::stdout().is_terminal() {
        return Ok(writeln!(io::stdout(), "{page}")?);
    }
    let path = view::save(app, to.as_deref(), health::REPORT, page.as_bytes())?.display().to_string();
    context.out.say(&json!({"path": path}), format!("Wrote {path}. Open it in a browser to read or print it."))
}
