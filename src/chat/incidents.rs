//! Incidents in the conversation: their cards, `/incident`, `/playbook` and `/rollback`.

use super::errands::{Finish, answering};
use super::{Answer, Chat};
use crate::error::{Error, ErrorKind, Result};
use crate::incident::playbook::Playbook;
use crate::incident::timeline::{Entry, Remark};
use crate::incident::{self, Setback};
use crate::model::{Card, Errand, FindingId, Notice, Probe, Sensitivity, Surface, Tap, text, words};
use crate::ops::approvals::Approval;
use crate::ops::incidents::playbooks::{self, Order};
use crate::ops::incidents::{self, Dossier, Draft, diagnosis, operating, postmortems};
use crate::process::Transcript;

/// How much of the timeline a card in a chat has.
const ENTRIES: usize = 8;
const USAGE: &str = "After /incident, and its number if several are open: start SYMPTOM, list, status, note TEXT, \
    hypothesis TEXT, action TEXT, cause TEXT, follow-up TEXT, diagnose, end, end override REASON, abort REASON, postmortem.";

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

impl Chat<'_> {
    pub(super) fn incident_command(&self, said: &str) -> Result<Answer> {
        let (number, said) = first_word(said).0.parse().map_or((None, said), |id| (Some(id), first_word(said).1));
        let (verb, rest) = first_word(said);
        let verb = verb.to_lowercase();
        // "/incident end 12" is as natural as "/incident 12 end".
        let is_number_first =
            number.is_none() && ["status", "end", "abort", "diagnose", "postmortem"].contains(&verb.as_str());
        let (number, rest) = match first_word(rest).0.parse() {
            Ok(id) if is_number_first => (Some(id), first_word(rest).1),
            _ => (number, rest),
        };
        let (app, actor) = (self.app, &self.actor);
        let id = || incidents::choose(app, number);
        let id = match verb.as_str() {
            "list" => return Ok(Answer::reply(self.incidents_card()?)),
            "" if number.is_none() && incidents::open(app)?.len() != 1 => {
                return Ok(Answer::reply(self.incidents_card()?));
            }
            "" | "status" => id()?,
            "start" => {
                let (severity, symptom) =
                    first_word(rest).0.parse().map_or((Default::default(), rest), |own| (own, first_word(rest).1));
                incidents::start(app, actor, Draft { symptom: symptom.into(), severity, ..Draft::default() })?.id
            }
            "diagnose" => return Ok(Answer::errand(Errand::Diagnose(id()?))),
            "end" => match first_word(rest) {
                (word, reason) if word.trim_start_matches(['-', '—']) == "override" => {
                    let id = id()?;
                    incidents::end(app, actor, id, None, Some(reason)).map(|()| id)?
                }
                // A command that is typed here would run without an approval.
                _ => match Probe::read(rest) {
                    Some(Probe::Command(_)) => {
                        return Err(Error::invalid(
                            "After end comes nothing, an address to check, or: override REASON",
                        ));
                    }
                    check => return Ok(Answer::errand(Errand::EndIncident(id()?, check))),
                },
            },
            "abort" => {
                let id = id()?;
                incidents::abort(app, actor, id, rest).map(|()| id)?
            }
            "postmortem" => return self.postmortem(id()?),
            verb => {
                let remark = if verb == "note" { Ok(Remark::Observation) } else { verb.parse() };
                let (remark, id) = (remark.map_err(|_| Error::invalid(USAGE))?, id()?);
                let number = incidents::note(app, actor, id, remark, rest)?;
                return Ok(Answer::reply(Card::of(format!("Added T{number} to incident {id}."))));
            }
        };
        Ok(Answer::reply(Notice::Incident(id)))
    }

    pub(super) fn rollback_command(&self, number: &str) -> Result<Answer> {
        let number = (!number.is_empty()).then(|| number.parse()).transpose();
        let id =
            incidents::choose(self.app, number.map_err(|_| Error::invalid("/rollback takes an incident's number."))?)?;
        Ok(asking(operating::request(self.app, &self.actor, || {
            operating::rollback(self.app, id, &Default::default())
        })?))
    }

    /// `/playbook`, `/playbook SYMPTOM`, `/playbook show NAME` and `/playbook run NAME [INCIDENT] [NAME=VALUE…]`.
    pub(super) fn playbook_command(&self, said: &str) -> Result<Answer> {
        let found: Vec<Playbook> = match first_word(said) {
            ("run", rest) => {
                let mut words = shlex::split(rest).unwrap_or_default().into_iter().peekable();
                let playbook = &playbooks::get(self.app, &words.next().unwrap_or_default())?;
                let incident =
                    words.next_if(|word| word.parse::<FindingId>().is_ok()).and_then(|word| word.parse().ok());
                let order = Order { playbook, values: &words.collect::<Vec<_>>(), incident, folder: None };
                return order.place(self.app, &self.actor).map(asking);
            }
            ("show", name) => {
                let playbook = playbooks::get(self.app, name)?;
                let text = match self.surface {
                    Surface::Terminal => playbook.text,
                    _ if self.shows_playbook(&playbook) => incidents::without_secrets(&playbook.text),
                    _ => "That playbook is private.".into(),
                };
                return Ok(Answer::reply(Card::of(text)));
            }
            ("" | "list", _) => playbooks::all(self.app)?.into_values().flatten().collect(),
            (word, rest) => playbooks::search(self.app, if word == "search" { rest } else { said })?
                .into_iter()
                .map(|(own, _)| own)
                .collect(),
        };
        let mut card = Card::default();
        for playbook in found.iter().filter(|playbook| self.shows_playbook(playbook)) {
            card.line()
                .bold(&playbook.name)
                .faint(format!(" — {}", text::one_line(&playbook.applicable_symptoms.join(", "), 120)));
        }
        let closing =
            if card.spans.is_empty() { "No playbook fits." } else { "/playbook show NAME, or /playbook run NAME" };
        Ok(Answer::reply(card.gap().text(closing).clone()))
    }

    fn shows_playbook(&self, playbook: &Playbook) -> bool {
        !playbook.private || self.reveals(&Default::default(), Sensitivity::Private)
    }

    fn postmortem(&self, id: FindingId) -> Result<Answer> {
        let written = postmortems::generate(self.app, id)?;
        let mut card = Card::of(format!("Wrote the postmortem of incident {id}."));
        written.follow_ups.iter().for_each(|finding| self.name(&mut card, "Follow-up ", finding, ""));
        if self.reveals(&self.finding(id)?, Sensitivity::Ordinary) {
            card.attachment =
                Some(crate::model::Attachment { name: format!("postmortem-{id}.md"), bytes: written.text.into() });
        }
        Ok(Answer::reply(card))
    }

    pub(super) fn diagnose(&self, id: FindingId) -> Result<Finish<'_>> {
        diagnosis::diagnose(self.app, id, None, &mut crate::agent::Unobserved)?;
        answering(Answer::reply(Notice::Incident(id)))
    }

    pub(super) fn end_incident(&self, id: FindingId, check: Option<Probe>) -> Result<Finish<'_>> {
        let otherwise = format!("See /incident {id}. To end it without a check: /incident {id} end override REASON");
        let reworded = |error: Error| {
            if error.hint.as_ref().is_some_and(|hint| hint.contains("--override")) {
                error.hint(otherwise)
            } else {
                error
            }
        };
        incidents::end(self.app, &self.actor, id, check, None).map_err(reworded)?;
        answering(Answer::reply(Notice::Incident(id)))
    }

    pub(super) fn tap_resume(&self, id: FindingId, entry: usize, took_effect: bool) -> Result<Answer> {
        operating::resume(self.app, &self.actor, id, Some(entry), took_effect)?;
        Ok(Answer::in_place(Notice::Incident(id)))
    }

    pub fn incidents_card(&self) -> Result<Card> {
        let mut card = Card::default();
        for (incident, finding) in
            incidents::list(self.app, if self.surface == Surface::Terminal { u32::MAX } else { 15 })?
        {
            let since = words::instant(incident.started_at, self.app.moment());
            self.name(&mut card, "", &finding, &format!("{} {}, opened {since}", incident.severity, incident.status));
        }
        Ok(if card.spans.is_empty() { Card::of("There has been no incident.") } else { card })
    }

    /// Adds a line and a button for each open incident.
    pub(super) fn add_incidents(&self, card: &mut Card) -> Result<Vec<FindingId>> {
        let open = incidents::open(self.app)?;
        for (incident, finding) in &open {
            self.name(card, "Incident ", finding, &format!("{} {}", incident.severity, incident.status));
            card.row([(format!("Incident {}", incident.id), Tap::Command(format!("/incident {}", incident.id)))]);
        }
        Ok(open.iter().map(|(incident, _)| incident.id).collect())
    }

    /// None once it has been purged.
    pub(super) fn incident_notice(&self, id: FindingId) -> Result<Option<Card>> {
        match incidents::dossier(self.app, id) {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            known => self.incident_card(&known?, ENTRIES).map(Some),
        }
    }

    /// With the last `entries` of the timeline.
    pub fn incident_card(&self, known: &Dossier, entries: usize) -> Result<Card> {
        let (incident, id, mut card) = (&known.incident, known.incident.id, Card::default());
        card.bold(format!("Incident {id}: {}", text::one_line(&self.shown(&known.finding).title, 300)));
        let length = words::span(incident.ended_at.unwrap_or(self.app.now()) - incident.started_at);
        card.line().text(format!(
            "{}, {} {} {length}",
            incident.severity,
            incident.status,
            if incident.is_open() { "for" } else { "after" }
        ));
        if self.reveals(&known.finding, Sensitivity::Ordinary) {
            self.add_story(&mut card, known, entries)?;
        } else {
            card.line().text("The rest is private: ").code(format!("lodge incident status {id}")).text(" shows it.");
        }
        let command = |label: &'static str, text: String| (label, Tap::Command(text));
        let can_undo = incident::Operation::rollback(incident, |_| true).is_some();
        match (&incident.work, &incident.setback, &known.pending) {
            (Some(_), ..) => _ = card.gap().text("Approved commands are running."),
            (_, Some(Setback { entry, unanswered: Some(_) }), _) => {
                card.gap().bold(format!("Did the command in T{entry} take effect?"));
                card.text(" Look first. Lodge does not repeat it by itself.");
                card.row([
                    ("It did: go on", Tap::Resume(id, *entry, true)),
                    ("It did not: run it again", Tap::Resume(id, *entry, false)),
                ]);
            }
            (.., Some(approval)) => _ = card.gap().text(format!("Approval {} waits for you.", approval.id)),
            (_, setback, None) => {
                setback.iter().for_each(|own| _ = card.gap().bold(format!("The work stopped at T{}.", own.entry)));
                let undo = can_undo.then(|| command("Roll back…", format!("/rollback {id}")));
                let next = match incident.is_open() {
                    true => vec![
                        ("Diagnose", Tap::Errand(Errand::Diagnose(id))),
                        ("Check and end", Tap::Errand(Errand::EndIncident(id, None))),
                    ],
                    false => vec![command("Postmortem", format!("/incident {id} postmortem"))],
                };
                card.row(next.into_iter().chain(undo));
            }
        }
        Ok(card)
    }

    fn add_story(&self, card: &mut Card, known: &Dossier, entries: usize) -> Result<()> {
        let (incident, hidden) = (&known.incident, known.timeline.len().saturating_sub(entries));
        known.check.iter().for_each(|check| _ = card.line().faint("Check: ").text(check.clone()));
        card.line();
        if hidden > 0 {
            card.line().faint(format!("… {hidden} earlier"));
        }
        let is_whole = entries == usize::MAX;
        for Entry { number, at, kind, text, output, .. } in &known.timeline[hidden..] {
            card.line().faint(format!("T{number} {} {kind}: ", words::clock(*at, self.app.moment())));
            card.text(if is_whole { text.replace('\n', "\n    ") } else { text::one_line(text, 400).into() });
            if !output.is_empty() {
                let output = if is_whole { output.clone() } else { Transcript::clip(output, 400) };
                card.block(format!("    {}", output.replace('\n', "\n    ")));
            }
        }
        for (change, number) in incident.changes.iter().zip(1..) {
            if number == 1 { card.gap() } else { card.line() }.text(format!(
                "Change {number} ({}): {}",
                change.title,
                change.state()
            ));
        }
        if let Some(work) = incident.setback.as_ref().and_then(|setback| setback.unanswered.as_ref()) {
            card.gap().text(format!("Still to do under approval {}:", work.approval));
            work.operation.lines.iter().for_each(|line| _ = card.line().text(format!("  {}", line.instruction)));
        } else if incident.is_open() && incident.asked.is_none() {
            let fitting = playbooks::search(self.app, &known.finding.title)?;
            let names: Vec<&str> = fitting
                .iter()
                .filter(|(own, _)| self.shows_playbook(own))
                .take(3)
                .map(|(own, _)| own.name.as_str())
                .collect();
            if !names.is_empty() {
                card.gap().text(format!("Playbooks that may fit: {}", names.join(", ")));
            }
        }
        Ok(())
    }
}

fn asking(approval: Option<Approval>) -> Answer {
    approval.map_or_else(
        || Answer::reply(Card::of("There is nothing to undo.")),
        |approval| Answer::reply(Notice::Approval(approval.id)),
    )
}
