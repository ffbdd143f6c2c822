//! Speech to text with Whisper: 30 seconds at a time, always taking the likeliest token.

use std::path::Path;

use candle_core::{Device, IndexOp, Tensor};
use candle_transformers::models::whisper::{self, Config, N_FRAMES, N_SAMPLES, SAMPLE_RATE, audio, model::Whisper};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::Fallible;

/// Whisper invents words for silence, so a stretch that never gets louder than this is not shown to it.
const SILENCE: f32 = 0.003;
/// A model with fewer tokens knows only English, and takes no language.
const MULTILINGUAL: usize = 51_865;

#[derive(Deserialize)]
struct Preprocessor {
    mel_filters: Vec<Vec<f32>>,
}

struct Listener {
    model: Whisper,
    tokenizer: Tokenizer,
    filters: Vec<f32>,
    /// Told by the first stretch.
    language: Option<u32>,
}

pub fn transcribe(folder: &Path, mut samples: &[f32]) -> Fallible<String> {
    let config: Config = super::settings(folder, "config.json")?;
    let mut listener = Listener {
        filters: super::settings::<Preprocessor>(folder, "preprocessor_config.json")?.mel_filters.concat(),
        model: Whisper::load(&super::tensors(folder)?, config)?,
        tokenizer: super::tokenizer(folder)?,
        language: None,
    };
    let mut text = String::new();
    while !samples.is_empty() {
        let (stretch, rest) = samples.split_at(pause(samples));
        if stretch.iter().any(|sample| sample.abs() > SILENCE) {
            text += &listener.hear(stretch)?;
        }
        samples = rest;
    }
    Ok(text.trim().into())
}

/// Where to end the next stretch without cutting a word: the quietest tenth of a second near its limit.
fn pause(samples: &[f32]) -> usize {
    const STEP: usize = SAMPLE_RATE / 10;
    if samples.len() <= N_SAMPLES {
        return samples.len();
    }
    let energy = |start: &usize| samples[*start..start + STEP].iter().map(|sample| sample * sample).sum::<f32>();
    let starts = (N_SAMPLES - 5 * SAMPLE_RATE..N_SAMPLES).step_by(STEP);
    starts.min_by(|a, b| energy(a).total_cmp(&energy(b))).map_or(N_SAMPLES, |start| start + STEP / 2)
}

impl Listener {
    fn hear(&mut self, samples: &[f32]) -> Fallible<String> {
        let sound = self.encode(samples)?;
        let (start, end) = (self.token(whisper::SOT_TOKEN)?, self.token(whisper::EOT_TOKEN)?);
        let first = self.chances(&[start], &sound, true)?;
        let mut tokens = vec![start];
        if self.model.config.vocab_size >= MULTILINGUAL {
            let languages = start + 1..self.token(whisper::TRANSLATE_TOKEN)?;
            let language = *self.language.get_or_insert_with(|| likeliest(&first, languages));
            tokens.extend([language, self.token(whisper::TRANSCRIBE_TOKEN)?]);
        }
        tokens.push(self.token(whisper::NO_TIMESTAMPS_TOKEN)?);
        let (prompt, mut surprise) = (tokens.len(), 0.0);
        while tokens.len() < self.model.config.max_target_positions / 2 && tokens.last() != Some(&end) {
            let mut chances = self.chances(&tokens, &sound, false)?;
            for token in &self.model.config.suppress_tokens {
                chances.get_mut(*token as usize).into_iter().for_each(|chance| *chance = 0.0);
            }
            let token = likeliest(&chances, 0..end + 1);
            surprise += f64::from(chances[token as usize]).ln();
            tokens.push(token);
        }
        let no_speech = whisper::NO_SPEECH_TOKENS.iter().find_map(|name| self.tokenizer.token_to_id(name));
        let is_noise = no_speech.is_some_and(|token| f64::from(first[token as usize]) > whisper::NO_SPEECH_THRESHOLD)
            && surprise / ((tokens.len() - prompt) as f64) < whisper::LOGPROB_THRESHOLD;
        if is_noise { Ok(String::new()) } else { self.tokenizer.decode(&tokens[prompt..], true) }
    }

    fn encode(&mut self, samples: &[f32]) -> Fallible<Tensor> {
        let bins = self.model.config.num_mel_bins;
        let mel = audio::pcm_to_mel(&self.model.config, samples, &self.filters);
        let frames = mel.len() / bins;
        let mel = Tensor::from_vec(mel, (1, bins, frames), &Device::Cpu)?.narrow(2, 0, N_FRAMES.min(frames))?;
        Ok(self.model.encoder.forward(&mel, true)?)
    }

    /// How likely each token is to come next.
    fn chances(&mut self, tokens: &[u32], sound: &Tensor, new_sound: bool) -> Fallible<Vec<f32>> {
        let decoder = &mut self.model.decoder;
        let states = decoder.forward(&Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?, sound, new_sound)?;
        let scores = decoder.final_linear(&states.i((..1, tokens.len() - 1..))?)?.flatten_all()?;
        Ok(candle_nn::ops::softmax_last_dim(&scores)?.to_vec1()?)
    }

    fn token(&self, name: &str) -> Fallible<u32> {
        Ok(self.tokenizer.token_to_id(name).ok_or_else(|| format!("its tokenizer has no {name}"))?)
    }
}

fn likeliest(chances: &[f32], among: std::ops::Range<u32>) -> u32 {
    among.max_by(|a, b| chances[*a as usize].total_cmp(&chances[*b as usize])).unwrap_or_default()
}
