//! Calendars on a CalDAV server.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use url::Url;

use super::dav::{self, CALDAV, DAV, Element};
use super::{Calendars, MAX_BYTES, Target, changed_meanwhile, sensitivity};
use crate::calendar::blocks::Block;
use crate::calendar::ics::write::{self, Editor};
use crate::calendar::ics::{self, Owner};
use crate::calendar::{Reading, Span};
use crate::config::CalendarSource;
use crate::egress;
use crate::egress::http::{Method, Request, Response, Route, StatusCode};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, text};
use crate::store::secrets;

const REDIRECTS: usize = 5;
const XML: &str = "application/xml; charset=utf-8";
const ICALENDAR: &str = "text/calendar; charset=utf-8";
const PROPERTIES: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><prop><resourcetype/><displayname/>
<current-user-principal/><c:calendar-home-set/><c:supported-calendar-component-set/></prop></propfind>"#;

/// A password is kept for one user at one origin, so changing the address in the settings sends it nowhere new.
pub fn password_name(url: &Url, settings: &CalendarSource) -> String {
    format!(
        "caldav-{}",
        text::short_hash(&[&url.origin().ascii_serialization(), settings.user.as_deref().unwrap_or_default()])
    )
}

pub struct CalDav<'a> {
    calendars: &'a Calendars<'a>,
    address: &'a Url,
    settings: &'a CalendarSource,
    authorization: Option<String>,
    /// The calendars of events at the address, with their names.
    collections: Vec<(String, Url)>,
    /// The tag and the bytes of the event that was last looked for.
    found: Option<(Option<String>, Vec<u8>)>,
}

impl<'a> CalDav<'a> {
    pub fn open(calendars: &'a Calendars<'a>, address: &'a Url, settings: &'a CalendarSource) -> Result<Self> {
        let mut server =
            Self { calendars, address, settings, authorization: None, collections: Vec::new(), found: None };
        if let Some(user) = &settings.user {
            server.authorization = Some(format!("Basic {}", STANDARD.encode(format!("{user}:{}", server.password()?))));
        }
        let all = server.discover()?;
        let is_meant = |(name, _): &(String, Url)| {
            settings.calendar.as_ref().is_none_or(|meant| meant.to_lowercase() == name.to_lowercase())
        };
        server.collections = all.iter().filter(|collection| is_meant(collection)).cloned().collect();
        match &settings.calendar {
            _ if !server.collections.is_empty() => Ok(server),
            Some(meant) if !all.is_empty() => Err(Error::not_found(format!("The account has no calendar {meant}."))
                .hint(format!("It has: {}.", names(&all)))),
            _ => Err(Error::not_found("There is no calendar at that address.")
                .hint("Check the address and the user, or create a calendar there.")),
        }
    }

    fn password(&self) -> Result<String> {
        match &self.settings.password_env {
            Some(variable) => std::env::var(variable).map_err(|_| {
                Error::invalid(format!("The variable {variable} is not set.")).hint("Put the password in it.")
            }),
            None => secrets::get(self.calendars.home, &password_name(self.address, self.settings))?.ok_or_else(|| {
                Error::not_found("Lodge has no password for this user at this address.")
                    .hint("Give it with `lodge calendar add`.")
            }),
        }
    }

    /// The calendar at the address, or else those of the account that it leads to.
    fn discover(&self) -> Result<Vec<(String, Url)>> {
        let link = |found: &(Url, Vec<Element>), namespace: &'static str, name: &'static str| {
            found.0.join(found.1.iter().find_map(|response| response.property(namespace, name)?.href())?).ok()
        };
        let given = self.properties(self.address.clone(), "0")?;
        let own = given.as_ref().map(collections).unwrap_or_default();
        // Where a path leads nowhere, the account's other calendars are not what was meant.
        if !own.is_empty() || given.is_none() && self.address.path() != "/" {
            return Ok(own);
        }
        let principal = match given.and_then(|given| link(&given, DAV, "current-user-principal")) {
            Some(principal) => Some(principal),
            None => {
                let start = self.address.join("/.well-known/caldav").expect("it is a path");
                self.properties(start, "0")?.and_then(|found| link(&found, DAV, "current-user-principal"))
            }
        };
        let Some(principal) = principal else { return Ok(Vec::new()) };
        let Some(home) = self.properties(principal, "0")?.and_then(|found| link(&found, CALDAV, "calendar-home-set"))
        else {
            return Ok(Vec::new());
        };
        Ok(self.properties(home, "1")?.as_ref().map(collections).unwrap_or_default())
    }

    /// The responses, with the address that they came from in the end. None where there is no WebDAV.
    fn properties(&self, url: Url, depth: &str) -> Result<Option<(Url, Vec<Element>)>> {
        let request =
            request("find calendars", url).with_body(method("PROPFIND"), XML, PROPERTIES)?.header("depth", depth)?;
        let mut response = self.send(request)?;
        match response.status.as_u16() {
            207 => Ok(Some((response.url.clone(), dav::responses(&response.bytes()?)?))),
            200 | 404 | 405 | 501 => Ok(None),
            _ => Err(refusal(&response)),
        }
    }

    pub fn read(&self, window: Span) -> Result<Reading> {
        let addresses: Vec<String> =
            self.calendars.owner().addresses.iter().chain(&self.settings.user).cloned().collect();
        let owner = Owner { addresses: &addresses, ..self.calendars.owner() };
        // The server may place whole days and floating times in another zone than the owner's.
        let asked = window.widened(chrono::TimeDelta::days(1));
        let [start, end] = [asked.start, asked.end].map(|time| time.utc().format("%Y%m%dT%H%M%SZ"));
        let query = format!(
            r#"<?xml version="1.0" encoding="utf-8"?>
<c:calendar-query xmlns="DAV:" xmlns:c="{CALDAV}"><prop><getetag/><c:calendar-data/></prop><c:filter>
<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="{start}" end="{end}"/></c:comp-filter>
</c:comp-filter></c:filter></c:calendar-query>"#
        );
        let mut reading = Reading::default();
        for (_, url) in &self.collections {
            let request = request("read a calendar", url.clone()).with_body(method("REPORT"), XML, query.as_str())?;
            let mut response = self.send(Request {
                max_bytes: MAX_BYTES,
                time: Duration::from_secs(60),
                ..request.header("depth", "1")?
            })?;
            if response.status != StatusCode::MULTI_STATUS {
                return Err(refusal(&response));
            }
            for item in dav::responses(&response.bytes()?)? {
                // iCloud lists the calendar itself among its events.
                let is_calendar = item.href().is_some_and(|href| href.ends_with('/'));
                let is_cut_off = item.child(DAV, "status").is_some_and(|status| status.text.contains(" 507"));
                match item.property(CALDAV, "calendar-data").filter(|data| !data.text.trim().is_empty()) {
                    Some(data) => reading.add(ics::read(data.text.trim_start().as_bytes(), window, owner)),
                    None if is_calendar && !is_cut_off => {}
                    None => reading
                        .add(Reading::failed(Error::failed("The server held an event back.").hint("Try again later."))),
                }
            }
        }
        Ok(reading)
    }

    pub fn only_calendar(&self) -> Result<&Url> {
        match &self.collections[..] {
            [(_, url)] => Ok(url),
            several => {
                Err(Error::invalid(format!("The account has several calendars to write to: {}.", names(several)))
                    .hint("Name one with `lodge calendar add … --calendar NAME`."))
            }
        }
    }

    fn event(&self, purpose: &'static str, uid: &str) -> Result<Request> {
        let mut url = self.only_calendar()?.clone();
        url.path_segments_mut().expect("a web address has a path").pop_if_empty().push(&format!("{uid}.ics"));
        Ok(request(purpose, url))
    }

    /// Sends a change on the condition that the event is as it was found.
    fn send_if_unchanged(&mut self, request: Request) -> Result<()> {
        let tag = self.found.take().and_then(|(tag, _)| tag);
        let response = self.send(tag.iter().try_fold(request, |request, tag| request.header("if-match", tag))?)?;
        match response.status.as_u16() {
            200..300 | 404 => Ok(()),
            412 => Err(changed_meanwhile()),
            _ => Err(refusal(&response)),
        }
    }

    /// Sends a request with the password, and follows redirects with the same method and body.
    fn send(&self, mut request: Request) -> Result<Response> {
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization)?;
        }
        for _ in 0..=REDIRECTS {
            self.require_trusted(&request.url)?;
            request.trusted = vec![self.address.origin()];
            let response = self.calendars.gate()?.send(request.clone())?;
            match response.header("location").and_then(|to| request.url.join(to).ok()) {
                Some(next) if response.status.is_redirection() => request.url = next,
                _ => return Ok(response),
            }
        }
        Err(Error::failed(format!("The server redirects more than {REDIRECTS} times.")).hint("Check the address."))
    }

    /// The password goes to the origin that the owner gave, and for iCloud to the numbered hosts that hold its accounts.
    fn require_trusted(&self, url: &Url) -> Result<()> {
        let is_icloud =
            |url: &Url| url.scheme() == "https" && url.domain().is_some_and(|host| host.ends_with(".icloud.com"));
        if url.origin() != self.address.origin() && !(is_icloud(url) && is_icloud(self.address)) {
            let origin = url.origin().ascii_serialization();
            return Err(Error::refused(format!(
                "The server points to {origin}, which you did not configure, so nothing was sent there."
            ))
            .hint("If you trust that host, add the calendar with its address."));
        }
        if self.authorization.is_none() || self.settings.allow_http {
            return Ok(());
        }
        egress::require_encrypted(url)
            .map_err(|error| error.hint("Use an https address, or give `--allow-http` on a network that you trust."))
    }
}

impl Target for CalDav<'_> {
    fn find(&mut self, uid: &str) -> Result<Option<Span>> {
        let mut response = self.send(self.event("look for a block", uid)?)?;
        self.found = match response.status.as_u16() {
            200 => Some((response.header("etag").map(|tag| tag.trim_start_matches("W/").into()), response.bytes()?)),
            404 | 410 => None,
            _ => return Err(refusal(&response)),
        };
        let Some((_, bytes)) = &self.found else { return Ok(None) };
        Ok(Editor::new(bytes)?.find(uid, self.calendars.owner()))
    }

    fn add(&mut self, block: &Block) -> Result<bool> {
        let request = Request { sensitivity: sensitivity(block), ..self.event("add a block", &block.uid)? };
        let body = write::calendar([block], self.calendars.now());
        let response = self.send(request.with_body(Method::PUT, ICALENDAR, body)?.header("if-none-match", "*")?)?;
        match response.status.as_u16() {
            200..300 => Ok(true),
            412 => Ok(false),
            _ => Err(refusal(&response)),
        }
    }

    fn change(&mut self, block: &Block) -> Result<()> {
        let mut editor = Editor::new(&self.found.as_ref().ok_or_else(changed_meanwhile)?.1)?;
        editor.put(block, self.calendars.now());
        let request = Request { sensitivity: sensitivity(block), ..self.event("change a block", &block.uid)? };
        self.send_if_unchanged(request.with_body(Method::PUT, ICALENDAR, editor.finish())?)
    }

    fn remove(&mut self, uid: &str) -> Result<()> {
        self.send_if_unchanged(Request { method: Method::DELETE, ..self.event("remove a block", uid)? })
    }
}

fn request(purpose: &'static str, url: Url) -> Request {
    Request::new(Route::Axis(Axis::CloudCalendar), Sensitivity::Ordinary, purpose, url)
}

fn method(name: &str) -> Method {
    name.parse().expect("it is a method's name")
}

/// The calendars among some responses that can hold events.
fn collections((base, responses): &(Url, Vec<Element>)) -> Vec<(String, Url)> {
    let collection = |response: &Element| {
        response.property(DAV, "resourcetype")?.child(CALDAV, "calendar")?;
        let kinds =
            response.property(CALDAV, "supported-calendar-component-set").map_or(&[][..], |kinds| &kinds.children);
        (kinds.is_empty() || kinds.iter().any(|kind| kind.label == "VEVENT")).then_some(())?;
        let href = response.href()?;
        let name = response.property(DAV, "displayname").map(|name| name.text.trim()).filter(|name| !name.is_empty());
        let name = name.or(href.trim_end_matches('/').rsplit('/').next())?;
        Some((text::one_line(name, 100).into_owned(), base.join(href).ok()?))
    };
    responses.iter().filter_map(collection).collect()
}

fn names(collections: &[(String, Url)]) -> String {
    collections.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
}

fn refusal(response: &Response) -> Error {
    let hint = match response.status.as_u16() {
        401 => "Check the user and the password. Many services want an app password.",
        403 => "Check that this user may read and write the calendar.",
        _ => "Check the address, or try again later.",
    };
    Error::failed(format!("{} answered {}.", response.url.host_str().unwrap_or_default(), response.status)).hint(hint)
}
