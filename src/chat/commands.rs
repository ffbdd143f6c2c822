//! The commands that begin with a slash.

use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, Subject, Tap};
use crate::ops;
use crate::ops::tasks::{Manner, Request};
use crate::tasks::Edit;

#[derive(Clone, Copy, Debug)]
pub struct Command {
    pub name: &'static str,
    pub arguments: &'static str,
    pub does: &'static str,
}

const fn command(name: &'static str, arguments: &'static str, does: &'static str) -> Command {
    Command { name, arguments, does }
}

/// The menu.
pub const COMMANDS: &[Command] = &[
    command("today", "", "What now?"),
    command("priority", "[filter]", "The ranked list, with reasons"),
    command("decide", "X vs Y", "Which of two things comes first?"),
    command("list", "[filter]", "Findings that match, such as #phone or is:later"),
    command("search", "TEXT", "Search notes and findings"),
    command("show", "ID", "All about one finding"),
    command("done", "ID…", "Finish"),
    command("snooze", "ID WHEN", "Hide until later"),
    command("edit", "ID TEXT", "Change, in the words of a capture"),
    command("idea", "[TEXT]", "Park a thought, or list the parked ones"),
    command("note", "TEXT", "Add to today's daily note; a link is clipped"),
    command("ask", "TEXT", "A question or a request for the assistant; reply to go on"),
    command("vet", "IDEA", "Be asked about an idea: pursue, refine or park?"),
    command("memory", "", "What Lodge remembers; also /remember TEXT, /forget N and /dream"),
    command("review", "", "Go through stale and often-snoozed findings"),
    command("filter", "[NAME QUERY]", "List the saved filters, or save one"),
    command("plan", "[DAYS]", "Plan the week around your calendar"),
    command("pending", "", "Approvals that wait for you"),
    command("approve", "N", "Approve"),
    command("reject", "N [why]", "Reject"),
    command("do", "ID", "Have a coding agent work on a finding"),
    command("run", "REQUEST", "Have it work on a request"),
    command("runs", "[N]", "Pipeline runs; also /pause, /resume, /stop, /log, /diff, /merge or /discard N"),
    command("tell", "N TEXT", "Steer a run, or give it more to do"),
    command("audit", "[PROJECT]", "Score a project's readiness, and file its gaps"),
    command("security", "[PROJECT]", "Have a model look for vulnerabilities"),
    command("impact", "SYMBOL [PROJECT]", "What depends on a symbol or file"),
    command("ship", "RUN", "Push a run, open a pull request and merge it"),
    command("fleet", "[expand GOAL]", "The latest fleet of runs, or a new one"),
    command("brief", "[PROJECT]", "Where you left off in your projects"),
    command("watch", "TOPIC [ADDRESS] [every …]", "Have what is new on a topic sent to you"),
    command("watches", "", "List and stop watches"),
    command("seo", "WORKFLOW [SITE]", "Check a site, as with technical-audit"),
    command("incident", "[start SYMPTOM|note TEXT|end]", "Open, follow and end incidents"),
    command("playbook", "[SYMPTOM|run NAME]", "Find and follow playbooks"),
    command("rollback", "[N]", "Undo an incident's changes"),
    command("export", "[json|csv|markdown|ics]", "All findings as a file; send a file to import"),
    command("stats", "[30 days|12 weeks]", "Done against added, as a picture"),
    command("status", "", "What is running, waiting and next"),
    command("doctor", "", "Check that all is well"),
    command("usage", "", "What models have cost"),
    command("health", "QUESTION", "Ask about your measurements, if you opted in"),
    command("undo", "", "Take back your last change"),
    command("help", "", "How to talk to Lodge"),
];

/// The commands that take findings and then say what a reply to their card could say.
const ON_FINDINGS: [&str; 25] = [
    "show", "done", "drop", "start", "reopen", "skip", "promote", "keep", "pin", "unpin", "snooze", "due", "repeat",
    "remind", "nag", "wait", "block", "unblock", "under", "untag", "title", "note", "edit", "sub", "split",
];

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
            ("idea" | "ideas", "") => self.list_card("is:idea")?,
            ("idea", text) => {
                return self.capture(request, text, &Manner::AsTyped, &Edit { idea: Some(true), ..Edit::default() });
            }
            ("note", text) if !super::notes::is_about_finding(text, reply_to) => return self.note(text, request.at),
            ("ask" | "vet", text) => return self.tell_assistant(reply_to, text, request.at, name == "vet"),
            ("memory" | "remember" | "forget" | "dream", rest) => return self.memory_command(name, rest),
            ("add", text) => return self.capture(request, text, &Manner::Understood, &Edit::default()),
            ("review", _) => self.review_card(0)?.unwrap_or_else(|| Card::of("Nothing needs a review.")),
            ("filter" | "filters", rest) => self.filter_command(rest)?,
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
            ("incident" | "incidents", rest) => return self.incident_command(rest),
            ("playbook" | "playbooks", rest) => return self.playbook_command(rest),
            ("rollback", rest) => return self.rollback_command(rest),
            ("health" | "medical", question) => return self.health_command(question),
            ("plan", rest) => return Ok(Answer::errand(Errand::Plan(rest.into()))),
            ("undo", _) => self.undone_card(&ops::tasks::undo(self.app, &self.actor, None)?),
            ("pending", _) => return self.pending_command(),
            ("approve" | "reject" | "adjust", rest) => return self.decision_command(name, rest, reply_to),
            ("do", rest) => return self.do_command(rest, reply_to),
            ("run", rest) => return self.run_command(rest),
            (verb, rest) if super::steering::ON_RUNS.contains(&verb) => {
                return self.steering_command(verb, rest, reply_to);
            }
            ("ship", run) => return self.ship_command(run, reply_to),
            ("fleet" | "fleets", rest) => return self.fleet_command(rest),
            ("brief", name) => self.brief_command(name)?,
            ("runs", rest) => return self.runs_command(rest),
            (verb, rest) if ON_FINDINGS.contains(&verb) => return self.on_findings(request, verb, rest, reply_to),
            _ => return Err(Error::not_found(format!("There is no command /{name}.")).hint("/help lists them.")),
        };
        Ok(Answer::reply(card))
    }

    fn on_findings(&self, request: &Request, verb: &str, rest: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let takes_several =
            matches!(verb, "show" | "done" | "drop" | "reopen" | "skip" | "promote" | "keep" | "pin" | "unpin")
                || verb == "start"
                    && rest.split_whitespace().all(|name| name.trim_matches(['#', ',']).parse::<u64>().is_ok());
        let (names, rest) =
            if takes_several { (rest, "") } else { rest.split_once(char::is_whitespace).unwrap_or((rest, "")) };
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

fn help_card() -> Card {
    let mut card = Card::default();
    card.bold("Write what needs doing, and it is on your list.");
    card.line().code("call the dentist friday 3pm #phone p1 ~15m");
    card.line().code("water the plants every monday +home");
    card.gap().text("Reply to a task's card, or put a slash before the word and the task's number after it:");
    card.line().text("done, drop, start, skip, pin, snooze 2h, due friday, remind 1h before, nag, wait on NAME, block 12, sub TEXT, note TEXT");
    card.line();
    for Command { name, arguments, does } in COMMANDS {
        card.line().text(format!("/{name} {arguments}").trim_end()).faint(format!(" — {does}"));
    }
    card
}
