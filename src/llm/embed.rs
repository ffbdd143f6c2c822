//! Turning texts into vectors.

use serde_json::Value;

use super::exchange::Exchange;
use super::{Cause, Failure, Llm, Model, RunBudget, wire};
use crate::error::Error;
use crate::model::Sensitivity;

/// What every provider takes in one request.
const BATCH_TEXTS: usize = 100;
const BATCH_BYTES: usize = 250_000;

impl Llm {
    /// One vector for each text, in order. No other model stands in, since its vectors would not compare.
    pub fn embed(
        &self,
        model: &Model,
        purpose: &'static str,
        sensitivity: Sensitivity,
        texts: &[&str],
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let embedder = wire::dialect(model.api).embedder.as_ref().ok_or_else(|| {
            let error = Error::invalid(format!("Model {} cannot embed: {} has no embeddings.", model.name, model.api));
            Cause::Rejected.of(error.hint("Use ollama, openai, gemini or openai-compat."))
        })?;
        let (run, mut vectors) = (&RunBudget::fresh(), Vec::<Vec<f32>>::new());
        let mut rest = texts;
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = rest.iter().take(BATCH_TEXTS).take_while(|text| {
                bytes += text.len();
                bytes <= BATCH_BYTES
            });
            let (batch, later) = rest.split_at(fits.count().max(1));
            rest = later;
            // One empty text would fail its whole batch.
            let batch: Vec<&str> = batch.iter().map(|text| if text.is_empty() { " " } else { text }).collect();
            let (local, (url, body)) = (self.is_local(model, sensitivity)?, (embedder.write)(model, &batch));
            let exchange = Exchange {
                model,
                local,
                purpose,
                sensitivity,
                run,
                abandoned: None,
                url,
                body,
                upload: None,
                most_input: None,
                max_tokens: 0,
                tokens_of: embedder.tokens,
            };
            let received = self.exchange(&exchange, None).map_err(|rejection| rejection.failure)?;
            let found: Option<Vec<Vec<f32>>> = (embedder.read)(&received.body).into_iter().map(vector).collect();
            vectors.extend(found.filter(|found| found.len() == batch.len()).ok_or_else(|| misshapen(model))?);
        }
        if vectors.iter().any(|vector| vector.is_empty() || vector.len() != vectors[0].len()) {
            return Err(misshapen(model));
        }
        Ok(vectors)
    }
}

fn vector(numbers: &Value) -> Option<Vec<f32>> {
    numbers.as_array()?.iter().map(|number| Some(number.as_f64()? as f32).filter(|n| n.is_finite())).collect()
}

fn misshapen(model: &Model) -> Failure {
    let error = Error::failed(format!("Model {} did not give one vector for each text.", model.name));
    Cause::Misshapen.of(error.hint("Check that it is a model for embeddings."))
}
