//! Sentence embeddings: the mean of a BERT model's token vectors.

use std::path::Path;

use candle_core::{Device, Tensor};
use candle_transformers::models::bert::BertModel;
use tokenizers::TruncationParams;

use super::Fallible;

/// A passage seldom has more. The tokenizer's own file pads and cuts to 128.
const MOST_TOKENS: usize = 256;

pub fn embed(folder: &Path, texts: &[String]) -> Fallible<Vec<Vec<f32>>> {
    let model = BertModel::load(super::tensors(folder)?, &super::settings(folder, "config.json")?)?;
    let mut tokenizer = super::tokenizer(folder)?;
    tokenizer
        .with_padding(None)
        .with_truncation(Some(TruncationParams { max_length: MOST_TOKENS, ..TruncationParams::default() }))?;
    let vector = |text: &String| {
        let tokens = Tensor::new(tokenizer.encode(text.as_str(), true)?.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        Ok(model.forward(&tokens, &tokens.zeros_like()?, None)?.mean(1)?.squeeze(0)?.to_vec1()?)
    };
    texts.iter().map(vector).collect()
}
