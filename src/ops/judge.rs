//! Asking a model's judgement of findings. It is slow, so never inside a write.

use super::App;
use crate::error::Result;
use crate::hub::Filter;
use crate::hub::judge::{self, Decision, Judge, Judgement, Lens};
use crate::llm::RunBudget;
use crate::model::Surface;

/// The best `limit` findings once the top has been judged. The model's words are for the terminal only.
pub fn priority(app: &App, filter: &Filter, limit: usize, progress: &mut dyn FnMut(Lens)) -> Result<Judgement> {
    // Every judged finding may fall below the limit.
    let ranking = super::hub::priority(app, filter, limit.saturating_add(judge::TOP))?;
    let mut judgement = judge::judge(&sit(app)?, ranking, progress)?;
    judgement.ranking.truncate(limit);
    Ok(judgement)
}

pub fn decide(app: &App, question: &str, surface: Surface) -> Result<Decision> {
    judge::decide(&sit(app)?, question, surface)
}

fn sit(app: &App) -> Result<Judge<'_>> {
    let (home, config, store) = (&app.home, &*app.config, &app.store);
    Ok(Judge { llm: app.llm()?, home, config, store, moment: app.moment(), run: RunBudget::fresh() })
}
