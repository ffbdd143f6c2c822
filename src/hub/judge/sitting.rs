//! Putting findings before a model: which it may see, how they are told, and not asking twice.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::clock::Moment;
use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::llm::{self, Failure, Llm, Model, Request, RunBudget, Shape};
use crate::model::{Finding, FindingId, Sensitivity, text, words};
use crate::store::{Sql, Store};

/// How many answers are remembered.
const REMEMBERED: u32 = 100;

/// One judgement's surroundings. Its calls share one budget.
pub struct Judge<'a> {
    pub llm: Llm,
    pub home: &'a Home,
    pub config: &'a Config,
    pub store: &'a Store,
    pub moment: Moment,
    pub run: RunBudget,
}

impl Judge<'_> {
    pub(super) fn model(&self, notes: &mut Vec<Error>) -> Result<Option<Model>> {
        let model = self.llm.roster.for_role("judge", None)?;
        notes.extend(model.is_none().then(|| llm::no_model().at("By score alone")));
        Ok(model)
    }

    pub(super) fn private(&self, findings: &[&Finding]) -> Vec<FindingId> {
        findings.iter().filter(|finding| self.config.privacy.is_private(finding)).map(|finding| finding.id).collect()
    }

    /// The private findings, unless the model is known to be allowed them.
    pub(super) fn hidden_from(&self, model: &Model, findings: &[&Finding]) -> Vec<FindingId> {
        let private = self.private(findings);
        if private.is_empty() || self.llm.may_see_private(model, "judge").unwrap_or(false) {
            Vec::new()
        } else {
            private
        }
    }

    pub(super) fn sensitivity(&self, findings: &[&Finding]) -> Sensitivity {
        findings.iter().map(|finding| self.config.privacy.sensitivity(finding)).max().unwrap_or_default()
    }

    /// The date, where it matters: without a deadline, a new day is no reason to ask again.
    pub(super) fn today(&self, findings: &[&Finding]) -> String {
        let matters = findings.iter().any(|finding| finding.due.is_some());
        if matters { format!("Today is {}.\n", self.moment.today().format("%A %Y-%m-%d")) } else { String::new() }
    }

    /// A line of JSON for each, so that no text can pass for the end of its finding.
    pub(super) fn describe(&self, findings: &[&Finding]) -> String {
        let line = |finding: &&Finding| {
            let latest_note = finding.details.notes.last().map(|note| &note.text);
            let about: Vec<&str> =
                latest_note.into_iter().chain(&finding.evidence).take(3).map(String::as_str).collect();
            let fields = [
                ("id", json!(finding.id.to_string())),
                ("title", json!(text::one_line(&finding.title, 160))),
                ("kind", json!(finding.kind)),
                ("domain", json!(text::one_line(&finding.domain, 30))),
                ("tags", json!(text::one_line(&finding.tags.join(" "), 50))),
                ("priority", json!(words::priority(finding.urgency))),
                ("severity", json!(Some(finding.severity).filter(|severity| *severity > 1))),
                ("due", json!(finding.due.map(|due| due.iso(self.moment.zone)))),
                ("minutes", json!(finding.estimate)),
                ("about", json!(text::one_line(&about.join(" | "), 200))),
            ];
            let given = fields.into_iter().filter(|(_, value)| !value.is_null() && value != "");
            format!("{{{}}}\n", given.map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(","))
        };
        findings.iter().map(line).collect()
    }

    pub(super) fn request(
        &self,
        purpose: &'static str,
        sensitivity: Sensitivity,
        system: String,
        question: String,
        schema: Value,
    ) -> Result<Request> {
        let request = Request::new(purpose, sensitivity, system, question);
        Ok(Request { shape: Some(Shape::new(schema)?), run: self.run.clone(), ..request })
    }

    /// The answer and who gave it. A question that the model has answered before is not sent.
    pub(super) fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        model: &Model,
        request: &Request,
    ) -> Result<(T, String), Failure> {
        let question = text::short_hash(&[&model.identity(), &request.system, &json!(request.turns).to_string()]);
        let sql = "SELECT answer, model FROM judgements WHERE question = ? ORDER BY id DESC";
        let known: Option<(String, String)> = self.store.first(sql, [&question], |row| row.try_into())?;
        if let Some(known) = known.and_then(|(answer, by)| Some((serde_json::from_str(&answer).ok()?, by))) {
            return Ok(known);
        }
        let (answer, reply) = self.llm.ask_for(model, request)?;
        self.store.write(|tx| {
            tx.run("INSERT INTO judgements VALUES (NULL, ?, ?, ?)", [&question, &reply.model, &reply.text])?;
            tx.run("DELETE FROM judgements WHERE id <= last_insert_rowid() - ?", [REMEMBERED])
        })?;
        Ok((answer, reply.model))
    }
}

/// The schema of an object with just these fields.
pub(super) fn object(fields: Map<String, Value>) -> Value {
    json!({"type": "object", "required": Vec::from_iter(fields.keys()), "additionalProperties": false, "properties": fields})
}

/// The schema of one `T` under each finding's number, which leaves no way to skip, repeat or invent a finding.
pub(super) fn by_id<T: JsonSchema>(findings: &[&Finding]) -> Result<Value> {
    let shape = Shape::of::<T>()?;
    Ok(object(findings.iter().map(|finding| (finding.id.to_string(), shape.schema().clone())).collect()))
}

pub(super) fn withheld_note(findings: &[FindingId], model: &str) -> Option<Error> {
    let count = words::count(findings.len(), "private finding");
    let numbers = findings.iter().map(|id| format!("#{id}")).collect::<Vec<_>>().join(", ");
    let note = Error::refused(format!("Withheld from {model}, and ranked by score alone: {count} ({numbers})."));
    (!findings.is_empty()).then(|| note.hint("A local model would see them: `lodge config set roles.judge NAME`."))
}
