//! `stats`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::json;

use super::Context;
use crate::chat::upkeep;
use crate::error::Result;
use crate::files;
use crate::model::words;
use crate::ops::stats::{self, Period};

/// The longest bar, in columns, so that both sides fit 80.
const BAR: usize = 22;

#[derive(Debug, Args)]
pub struct Stats {
    /// One bar for each of the last N days [default: 14]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=i64::from(Period::MAX)))]
    days: Option<u16>,
    /// One bar for each of the last N weeks
    #[arg(long, value_name = "N", conflicts_with = "days")]
    #[arg(value_parser = value_parser!(u16).range(1..=i64::from(Period::MAX)))]
    weeks: Option<u16>,
    /// Also write it as a picture
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
}

pub fn run(context: &Context, Stats { days, weeks, png }: &Stats) -> Result<()> {
    let period = days.map(Period::Days).or(weeks.map(Period::Weeks)).unwrap_or_default();
    let stats = stats::get(&context.open()?, period)?;
    if let Some(path) = png {
        files::replace_alike(path, &stats.png()?)?;
    }
    let png = png.as_ref().map(|path| path.display().to_string());
    let value = json!({
        "unit": period.unit(),
        "done": stats.total.done,
        "added": stats.total.added,
        "dropped": stats.total.dropped,
        "series": stats.steps,
        "png": png,
    });
    context.out.show(&value, || {
        let mut card = upkeep::stats_summary(&stats);
        let peak = stats.peak();
        if peak > 0 {
            let dates: Vec<String> = stats.steps.iter().map(|step| words::date(step.start, stats.today)).collect();
            let date = dates.iter().map(String::len).max().unwrap_or_default();
            // Small counts get whole blocks each, so that the bars can be counted.
            let length =
                |count: usize| if peak <= BAR { count * (BAR / peak).min(3) } else { (count * BAR).div_ceil(peak) };
            let (digits, bar) = (peak.to_string().len(), length(peak).max(4));
            let heading = if period.unit() == "week" { "Week of" } else { "" };
            card.gap().faint(format!("{heading:date$}  {:>side$} │ done", "added", side = bar + digits + 1));
            for (step, day) in stats.steps.iter().zip(dates) {
                let (done, added) = (step.tally.done, step.tally.added);
                let figure = |count: usize| if count == 0 { "·".into() } else { count.to_string() };
                card.line().faint(format!("{day:date$}  "));
                card.text(format!("{:>bar$} {:>digits$} ", "░".repeat(length(added)), figure(added))).faint("│");
                card.text(format!(" {:>digits$}", figure(done)));
                card.code(format!(" {}", "█".repeat(length(done))).trim_end());
            }
        }
        if let Some(path) = &png {
            card.gap().text(format!("The picture is in {path}."));
        }
        Ok(card)
    })
}
