//! Putting a site's prompts to models through their APIs, and seeing whether the answers name the site.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::config::SeoSite;
use crate::egress::{self, Passage};
use crate::error::Result;
use crate::llm::{self, Llm, Model, RunBudget};
use crate::model::{Axis, Sensitivity};
use crate::seo::data::Answer;
use crate::seo::{Outside, Report, address};
use crate::sheet::spelling::pattern;

/// Answers vary, so one says little.
const SAMPLES: usize = 3;
const PURPOSE: &str = "ai visibility";

/// A model that fails is named in the report and not asked again.
pub fn ask(outside: &Outside<'_>, site: &SeoSite, domain: &str, report: &mut Report) -> Result<Vec<Answer>> {
    let admit = |host: &str, bytes: usize| {
        let passage =
            Passage { axis: Axis::AiVisibility, sensitivity: Sensitivity::Ordinary, host, purpose: PURPOSE, bytes };
        egress::admit(outside.store, &crate::config::Config::load(outside.home)?, passage, outside.clock.now())
    };
    if !outside.config.is_open(Axis::AiVisibility) {
        admit("*", 0)?;
    }
    let llm = Llm::open(outside.home, Arc::clone(outside.config), outside.clock)?;
    let models: Vec<Model> = match &site.models[..] {
        [] => llm.roster.panel("seo", None)?,
        names => names.iter().map(|name| llm.roster.named(name).map(Model::alone)).collect::<Result<_>>()?,
    };
    if models.is_empty() {
        return Err(llm::no_model());
    }
    let (system, run) = (llm::prompt(outside.home, "seo-answer", &[])?, RunBudget::fresh());
    let mut answers = Vec::new();
    for model in &models {
        for prompt in site.prompts.iter().flat_map(|prompt| [prompt; SAMPLES]) {
            (outside.progress)(&format!("{}: {prompt}", model.name));
            admit(model.host(), prompt.len())?;
            let request =
                llm::Request { run: run.clone(), ..llm::Request::new(PURPOSE, Sensitivity::Ordinary, &system, prompt) };
            match llm.ask(model, &request) {
                Ok(reply) => answers.push(judge(&model.name, prompt, &reply.text, domain, site.brand.as_deref())),
                Err(failure) => {
                    report.lacks(&format!("Answers of {}", model.name), failure.error);
                    break;
                }
            }
        }
    }
    Ok(answers)
}

fn judge(model: &str, prompt: &str, text: &str, domain: &str, brand: Option<&str>) -> Answer {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"https?://[^\s<>"')\]*`]*[^\s<>"')\]*`.,;:]"#));
    let sources: Vec<String> = ADDRESS.find_iter(text).map(|found| found.as_str().into()).collect();
    let cited =
        sources.iter().filter_map(|source| address::host_of(source)).any(|host| address::is_under(&host, domain));
    let words =
        |text: &str| format!(" {} ", text.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '-', " "));
    let is_named = |name: &str| !name.trim().is_empty() && words(text).contains(&words(name));
    let mentioned = cited || is_named(domain) || brand.is_some_and(is_named);
    // Most models cannot browse, so an answer without any source says nothing about citing.
    let cited = (!sources.is_empty()).then_some(cited);
    Answer { place: "asked now".into(), prompt: prompt.into(), provider: model.into(), mentioned, cited, sources }
}
