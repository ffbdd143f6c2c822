//! `ai-visibility`: whether models' answers mention and cite the site.

use crate::model::words;
use crate::seo::data::Answer;
use crate::seo::report::{grouped, some_of};
use crate::seo::{Report, Sources, address};

/// The crawlers that fetch pages to cite, as opposed to those that collect training data.
const CRAWLERS: [&str; 3] = ["OAI-SearchBot", "PerplexityBot", "Claude-SearchBot"];

pub fn visibility(sources: &Sources<'_>, report: &mut Report) {
    let Some(answers) = sources.answers(report) else { return };
    let is_whole = report.missing.is_empty();
    for (provider, all) in grouped(answers.iter().map(|answer| (&answer.provider, answer))) {
        let mentions = all.iter().filter(|answer| answer.mentioned).count();
        let citations = all.iter().filter(|answer| answer.cited == Some(true)).count();
        let name = if provider.is_empty() { "Models" } else { provider };
        report.overview.push(format!(
            "{name}: of {}, {mentions} mention the site and {citations} cite it.",
            words::count(all.len(), "answer")
        ));
    }
    let asked = grouped(answers.iter().map(|answer| ((&answer.prompt, &answer.provider), answer)));
    let mut check = |check, fails: &dyn Fn(&[&Answer]) -> bool| {
        let failing = asked
            .iter()
            .filter(|(_, all)| fails(all))
            .flat_map(|((prompt, _), all)| all.iter().map(move |answer| (*prompt, *answer)));
        report.check_part(
            check,
            is_whole,
            grouped(failing).into_iter().map(|(prompt, all)| (format!("\"{prompt}\""), cite(&all))),
        );
    };
    check("ai-absent", &|all| all.iter().all(|answer| !answer.mentioned && answer.cited != Some(true)));
    check("ai-uncited", &|all| {
        all.iter().any(|answer| answer.mentioned && answer.cited == Some(false))
            && all.iter().all(|answer| answer.cited != Some(true))
    });
    if let Some(site) = sources.built_pages(report) {
        let shut_out = CRAWLERS.into_iter().filter(|crawler| !site.permits(crawler)(&site.base));
        report.check("ai-blocked", shut_out.map(|crawler| (crawler.into(), "robots.txt forbids the home page".into())));
    }
}

fn cite(answers: &[&Answer]) -> String {
    let providers = grouped(answers.iter().map(|answer| (&answer.provider, &answer.place)));
    let providers = some_of(providers.iter().map(|(name, places)| format!("{name} ({})", places[0]).trim().to_owned()));
    let hosts = answers.iter().flat_map(|answer| &answer.sources).filter_map(|url| Some((address::host_of(url)?, ())));
    let mut hosts: Vec<_> = grouped(hosts).into_iter().collect();
    hosts.sort_by_key(|(_, times)| std::cmp::Reverse(times.len()));
    let instead = if hosts.is_empty() {
        String::new()
    } else {
        format!("; cited are {}", some_of(hosts.iter().map(|(host, _)| host)))
    };
    format!("{} by {providers}{instead}", words::count(answers.len(), "answer"))
}
