//! The commands that begin with a slash.

use super::menu::{self, ON_FINDINGS, ON_RUNS, help_card};
use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, Subject, Tap};
use crate::ops;
use crate::ops::tasks::{Manner, Request};
use crate::tasks::Edit;

/// A command's name and the rest. A path such as "/etc/hosts is wrong" is no command.
pub fn split(text: &str) -> Option<(String, &str)> {
    // The one command that needs no slash.
    if let Some((word, thought)) = text.split_once(char::is_whitespace)
        && word.trim_end_matches(':').eq_ignore_ascii_case("idea")
    {
        return Some(("idea".into(), thought.trim()));
    }
    let (word, rest) = text.strip_prefix('/').map(|text| text.split_once(char::is_whitespace).unwrap_or((text, "")))?;
    let name = word
        .split('@')
        .next()
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))?;
    Some((name.to_lowercase(), rest.trim()))
}

impl Chat<'_> {
    pub(super) fn command(
        &self,
        request: &Request,
        name: &str,
        rest: &str,
        reply_to: Option<Subject>,
    ) -> Result<Answer> {
        let unknown = || Error::not_found(format!("There is no command /{name}.")).hint("/help lists them.");
        let name = menu::listed(name).ok_or_else(unknown)?;
        let card = match (name, rest) {
            // Telegram sends /start when a chat is opened, with a code if a pairing link opened it.
            ("start", code)
                if !code.starts_with(['#', '1', '2', '3', '4', '5', '6', '7', '8', '9'])
                    || code.len() > 9 && !code.contains(' ') =>
            {
                help_card()
            }
            ("help", _) => help_card(),
            ("today", _) => self.today_card("Today")?,
            ("wrapup", _) => self.wrap_up_card()?.unwrap_or_else(|| Card::of("Nothing was done or due today.")),
            ("priority", query) => self.page_card(query, 0)?,
            ("list", query) => self.list_card(query)?,
            ("idea", "") => self.list_card("is:idea")?,
            ("idea", text) => {
                return self.capture(request, text, &Manner::AsTyped, &Edit { idea: Some(true), ..Edit::default() });
            }
            ("note", text) if !super::notes::is_about_finding(text, reply_to) => return self.note(text, request.at),
            ("ask" | "vet", text) => return self.tell_assistant(reply_to, text, request.at, name == "vet"),
            ("memory" | "remember" | "forget" | "dream", rest) => return self.memory_command(name, rest),
            ("add", text) => return self.capture(request, text, &Manner::Understood, &Edit::default()),
            ("review", _) => self.review_card(0)?.unwrap_or_else(|| Card::of("Nothing needs a review.")),
            ("filter", rest) => self.filter_command(rest)?,
            ("search", "") => Card::of("What shall I look for? For example: /search boiler service"),
            ("search", query) => return Ok(Answer::errand(Errand::Search(query.into()))),
            ("export", format) => return Ok(Answer::errand(Errand::Export(format.to_lowercase()))),
            ("stats", period) => return Ok(Answer::errand(Errand::Stats(period.to_lowercase()))),
            ("status", _) => super::upkeep::status_card(&ops::status::get(self.app)?, self.app.moment()),
            ("doctor", _) => return Ok(Answer::errand(Errand::Doctor)),
            ("audit", project) => return Ok(Answer::errand(Errand::Audit(project.into()))),
            ("security", project) => return Ok(Answer::errand(Errand::SecurityAudit(project.into()))),
            ("impact", said) => return Ok(Answer::errand(Errand::Impact(said.into()))),
            ("decide", question) => return Ok(Answer::errand(Errand::Decide(question.into()))),
            ("usage", _) => super::usage::usage_card(&ops::models::usage(self.app, None)?),
            ("watches", _) | ("watch" | "unwatch", "") => self.watches_card()?,
            ("watch", text) => return self.watch(text),
            ("unwatch", which) => self.unwatch(which)?,
            ("seo", rest) => return super::seo::command(rest),
            ("incident", rest) => return self.incident_command(rest),
            ("playbook", rest) => return self.playbook_command(rest),
            ("rollback", rest) => return self.rollback_command(rest),
            ("health", question) => return self.health_command(question),
            ("plan", rest) => return Ok(Answer::errand(Errand::Plan(rest.into()))),
            ("undo", _) => self.undone_card(&ops::tasks::undo(self.app, &self.actor, None)?),
            ("pending", _) => return self.pending_command(),
            ("approve" | "reject" | "adjust", rest) => return self.decision_command(name, rest, reply_to),
            ("do", rest) => return self.do_command(rest, reply_to),
            ("run", rest) => return self.run_command(rest),
            (verb, rest) if menu::lists(ON_RUNS, verb) => {
                return self.steering_command(verb, rest, reply_to);
            }
            ("ship", run) => return self.ship_command(run, reply_to),
            ("fleet", rest) => return self.fleet_command(rest),
            ("brief", name) => self.brief_command(name)?,
            ("runs", rest) => return self.runs_command(rest),
            (verb, rest) if menu::lists(ON_FINDINGS, verb) => return self.on_findings(request, verb, rest, reply_to),
            _ => return Err(unknown()),
        };
        Ok(Answer::reply(card))
    }

    fn on_findings(&self, request: &Request, verb: &str, rest: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let takes_several =
            matches!(verb, "show" | "done" | "drop" | "reopen" | "skip" | "promote" | "keep" | "pin" | "unpin")
                || verb == "start"
                    && rest.split_whitespace().all(|name| name.trim_matches(['#', ',']).parse::<u64>().is_ok());
        let (first, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let is_a_number = first.strip_prefix('#').is_some_and(|own| own.starts_with(char::is_numeric))
            || verb == "edit" && first.parse::<u64>().is_ok() && ops::tasks::is_only_syntax(self.app, after);
        let (names, rest) = match reply_to {
            _ if takes_several => (rest, ""),
            // In reply to a card, the 2 of "/wait 2 weeks" is no finding.
            Some(Subject::Finding(_)) if !is_a_number => ("", rest),
            _ => (first, after),
        };
        let mut names: Vec<String> =
            names.split([',', ' ', '\n']).filter(|name| !name.is_empty()).map(Into::into).collect();
        if let (true, Some(Subject::Finding(id))) = (names.is_empty(), reply_to) {
            names.push(id.to_string());
        }
        let usage = || {
            Error::invalid(format!("/{verb} needs a finding's number{}.", if takes_several { "" } else { " and more" }))
                .hint("/help has examples.")
        };
        if names.is_empty() {
            return Err(usage());
        }
        self.obey(request, &names, verb, rest.trim(), true)?.ok_or_else(usage)
    }

    fn filter_command(&self, rest: &str) -> Result<Card> {
        let saved = &self.app.config.filters;
        Ok(match rest.split_once(char::is_whitespace).map(|(name, query)| (name, query.trim())) {
            Some((name, "none")) => {
                ops::hub::remove_filter(self.app, name)?;
                Card::of(format!("Removed the filter {name}."))
            }
            Some((name, query)) => Card::of(format!(
                "Saved {name}: {}\nUse it with /priority {name}",
                ops::hub::save_filter(self.app, name, query)?
            )),
            None if !rest.is_empty() => self.list_card(ops::hub::saved_filter(self.app, rest)?)?,
            None if saved.is_empty() => Card::of("No filter is saved. Save one like this: /filter calls #phone +work"),
            None => {
                let mut card = Card::default();
                for (name, query) in saved {
                    card.line()
                        .bold(name)
                        .text(format!(": {query}"))
                        .row([(name, Tap::Command(format!("/list {name}")))]);
                }
                card
            }
        })
    }
}
