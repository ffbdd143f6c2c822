//! Calendars at Google.

use chrono_tz::Tz;
use serde_json::{Value, json};

use super::{Calendars, Target, changed_meanwhile, sensitivity};
use crate::calendar::blocks::{self, Block};
use crate::calendar::{Event, Reading, Span};
use crate::clock::When;
use crate::egress::google::{Api, Reply, Service};
use crate::egress::http::{Method, Request, StatusCode};
use crate::error::{Error, Result};
use crate::model::text;

pub struct GoogleCalendar<'a> {
    api: Api<'a>,
    id: &'a str,
    zone: Tz,
    /// The tag of the event that was last looked for.
    tag: Option<String>,
}

impl<'a> GoogleCalendar<'a> {
    pub fn open(calendars: &'a Calendars<'a>, id: &'a str) -> Result<Self> {
        let api = Api::new(calendars.gate()?, calendars.home, calendars.config, Service::Calendar);
        Ok(Self { api, id, zone: calendars.config.zone, tag: None })
    }

    pub fn read(&self, window: Span) -> Result<Reading> {
        // Google places whole days in the calendar's zone, which need not be the owner's.
        let asked = window.widened(chrono::TimeDelta::days(1));
        let [from, to] = [asked.start, asked.end].map(|time| time.whole_seconds().rfc3339(Tz::UTC));
        let query = [("timeMin", &*from), ("timeMax", &to), ("singleEvents", "true"), ("maxResults", "2500")];
        let mut reading = Reading::default();
        for item in
            self.api.list(&self.api.request("read a calendar", &["calendars", self.id, "events"], &query)?, "items")?
        {
            let guests = item["attendees"].as_array().map(Vec::as_slice).unwrap_or_default();
            if item["status"] == "cancelled"
                || guests.iter().any(|guest| guest["self"] == true && guest["responseStatus"] == "declined")
            {
                continue;
            }
            match self.event(&item) {
                Some(event) => reading.events.push(event),
                None => reading.add(Reading::failed(
                    Error::failed("Google sent an event without times.").hint("Try again later."),
                )),
            }
        }
        Ok(reading)
    }

    fn event(&self, item: &Value) -> Option<Event> {
        let when = |end: &str| When::parse_iso(item[end]["dateTime"].as_str().or(item[end]["date"].as_str())?);
        let (start, end) = (when("start")?, when("end")?);
        Some(Event {
            title: text::one_line(item["summary"].as_str().unwrap_or("Busy"), 300).into_owned(),
            all_day: matches!(start, When::Day(_)),
            busy: item["transparency"] != "transparent",
            private: item["visibility"] == "private" || item["visibility"] == "confidential",
            block: item["id"].as_str().filter(|id| blocks::is_uid(id) && item["recurrence"].is_null()).map(Into::into),
            ..Event::busy(Span::new(start.begins(self.zone), end.begins(self.zone)))
        })
    }

    fn body(&self, block: &Block) -> Value {
        let [start, end] = [block.span.start, block.span.end]
            .map(|time| json!({"dateTime": time.rfc3339(self.zone), "timeZone": self.zone.name()}));
        let mut body =
            json!({"id": block.uid, "status": "confirmed", "summary": block.title, "start": start, "end": end});
        if block.private {
            body["visibility"] = "private".into();
        }
        body
    }

    fn one(&self, purpose: &'static str, uid: &str) -> Result<Request> {
        self.api.request(purpose, &["calendars", self.id, "events", uid], &[])
    }

    /// A request that takes effect only if the event is as it was found.
    fn if_unchanged(&mut self, purpose: &'static str, uid: &str) -> Result<Request> {
        self.tag.take().iter().try_fold(self.one(purpose, uid)?, |request, tag| request.header("if-match", tag))
    }
}

fn settled(reply: Reply) -> Result<()> {
    match reply.status {
        StatusCode::PRECONDITION_FAILED => Err(changed_meanwhile()),
        _ if reply.is_gone() => Ok(()),
        _ => reply.ok().map(drop),
    }
}

impl Target for GoogleCalendar<'_> {
    fn find(&mut self, uid: &str) -> Result<Option<Span>> {
        let reply = self.api.send(&self.one("look for a block", uid)?)?;
        let item = if reply.is_gone() { Value::Null } else { reply.ok()? };
        self.tag = item["etag"].as_str().map(Into::into);
        let event = self.event(&item).filter(|event| event.block.is_some() && item["status"] != "cancelled");
        Ok(event.map(|event| event.span))
    }

    fn add(&mut self, block: &Block) -> Result<bool> {
        let request = self.api.request("add a block", &["calendars", self.id, "events"], &[])?;
        let reply = self.api.send_json(
            Request { sensitivity: sensitivity(block), ..request },
            Method::POST,
            &self.body(block),
        )?;
        if reply.status == StatusCode::CONFLICT { Ok(false) } else { reply.ok().map(|_| true) }
    }

    fn change(&mut self, block: &Block) -> Result<()> {
        let request = Request { sensitivity: sensitivity(block), ..self.if_unchanged("change a block", &block.uid)? };
        settled(self.api.send_json(request, Method::PATCH, &self.body(block))?)
    }

    fn remove(&mut self, uid: &str) -> Result<()> {
        let request = Request { method: Method::DELETE, ..self.if_unchanged("remove a block", uid)? };
        settled(self.api.send(&request)?)
    }
}
