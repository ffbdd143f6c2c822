//! `hub priority --judge` and `hub decide`.

use serde::Serialize;
use serde_json::json;

use super::hub::ranking_table;
use super::{Context, out};
use crate::chat::Chat;
use crate::error::Result;
use crate::hub::{Filter, Ranked, Reason};
use crate::model::{FindingId, Surface};
use crate::ops::hub::{RankedJson, ranked_json};
use crate::ops::{self, App};

#[derive(Serialize)]
struct JudgedJson<'a, More> {
    #[serde(flatten)]
    ranked: RankedJson<'a>,
    judged: bool,
    withheld: bool,
    #[serde(flatten)]
    more: More,
}

fn lenses(ranked: &Ranked) -> impl Iterator<Item = &Reason> {
    ranked.reasons.iter().filter(|reason| reason.is_lens())
}

fn judged_json<'a, More: Clone>(
    app: &App,
    ranking: &'a [Ranked],
    withheld: &[FindingId],
    more: &More,
) -> Vec<(i32, JudgedJson<'a, More>)> {
    let one = |(json, ranked): (_, &Ranked)| {
        let (judged, withheld) = (lenses(ranked).next().is_some(), withheld.contains(&ranked.finding.id));
        (ranked.score, JudgedJson { ranked: json, judged, withheld, more: more.clone() })
    };
    ranked_json(app, ranking).into_iter().zip(ranking).map(one).collect()
}

pub fn priority(context: &Context, app: &App, filter: &Filter, limit: usize, explain: bool) -> Result<()> {
    let spinner = out::spinner();
    let judgement =
        ops::judge::priority(app, filter, limit, &mut |lens| spinner.set_message(format!("Judging: {lens}")))?;
    drop(spinner);
    let value: Vec<_> =
        judged_json(app, &judgement.ranking, &judgement.withheld, &()).into_iter().map(|(_, json)| json).collect();
    context.out.show(&value, || {
        let mut card = ranking_table(app, &judgement.ranking, filter, explain)?;
        for ranked in judgement.ranking.iter().filter(|ranked| lenses(ranked).next().is_some()) {
            card.gap().bold(format!("#{} {}", ranked.finding.id, super::hub::title(&ranked.finding.title)));
            lenses(ranked).for_each(|reason| _ = card.line().text(format!("{:>+4}  {}", reason.points, reason.text)));
        }
        Ok(card)
    })?;
    judgement.notes.iter().for_each(|note| out::complain("Note", note));
    Ok(())
}

pub fn decide(context: &Context, app: &App, question: &str) -> Result<()> {
    let spinner = out::spinner().with_message("Deciding");
    let decision = ops::judge::decide(app, question, Surface::Terminal)?;
    drop(spinner);
    let recommendation = decision.recommendation.as_ref().map(|recommendation| {
        json!({"side": decision.sides[recommendation.side].name, "reasons": recommendation.reasons, "model": recommendation.model})
    });
    let mut all = Vec::new();
    for (place, side) in decision.sides.iter().enumerate() {
        let more = json!({"side": side.name, "recommended": decision.leader() == Some(place), "recommendation": recommendation});
        all.extend(judged_json(app, &side.findings, &decision.withheld, &more));
    }
    all.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    let value: Vec<_> = all.into_iter().map(|(_, json)| json).collect();
    context.out.show(&value, || Ok(Chat::in_terminal(app).decision_card(&decision)))?;
    decision.notes.iter().for_each(|note| out::complain("Note", note));
    Ok(())
}
