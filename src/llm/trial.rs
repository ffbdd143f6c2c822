//! Finding out by trying what a model can do.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cause, Failure, Llm, Model, Request, RunBudget, Shape, Tool, Turn};
use crate::error::Error;
use crate::model::Sensitivity;

const PURPOSE: &str = "test";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Ability {
    Answer,
    Json,
    Tools,
    Embeddings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lamp {
    #[serde(rename = "on")]
    _on: bool,
}

impl Llm {
    /// What to try on a model, the essential first.
    pub fn abilities(&self, model: &Model) -> &'static [Ability] {
        let embeds = self.roster.roles_of(&model.name).contains(&"embedding") || model.id.contains("embed");
        if embeds { &[Ability::Embeddings] } else { &[Ability::Answer, Ability::Json, Ability::Tools] }
    }

    /// Makes a small, real call with nothing of the user's in it.
    pub fn try_out(&self, model: &Model, ability: Ability, run: &RunBudget) -> Result<(), Failure> {
        let model = &model.clone().alone();
        let ask = |question: &str| Request {
            max_tokens: 2000,
            run: run.clone(),
            ..Request::new(PURPOSE, Sensitivity::Ordinary, "", question)
        };
        match ability {
            Ability::Answer => self.ask(model, &ask("Say hello, in one word.")).map(drop),
            Ability::Json => self.ask_for::<Lamp>(model, &ask("The lamp is on. Is it on?")).map(drop),
            Ability::Embeddings => self.embed(model, PURPOSE, Sensitivity::Ordinary, &["hello"]).map(drop),
            Ability::Tools => {
                let tool = Tool {
                    name: "switch_lamp".into(),
                    description: "Turns the lamp on or off.".into(),
                    arguments: Shape::of::<Lamp>()?,
                };
                let mut request =
                    Request { tools: vec![tool], ..ask("Turn the lamp on with the tool, then say done.") };
                let reply = self.ask(model, &request)?;
                if reply.calls.iter().all(|call| call.arguments.is_err()) {
                    return Err(Cause::Misshapen
                        .of(Error::failed(format!("Model {} did not use the tool that it was given.", model.name))));
                }
                let results = reply.calls.iter().map(|call| call.result(Ok("The lamp is on.".into()))).collect();
                request.turns.extend([Turn::Model(reply), Turn::Results(results)]);
                self.ask(model, &request).map(drop)
            }
        }
    }
}
