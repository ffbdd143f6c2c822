//! Adding, listing, fetching and removing the owner's calendars.

use std::path::Path;

use toml_edit::{InlineTable, Value};
use url::Url;

use crate::calendar::sources::{Reach, Source};
use crate::calendar::{Problem, Reading, blocks};
use crate::config::{self, CalendarSource, edit};
use crate::error::{Error, Result};
use crate::model::{Axis, words};
use crate::ops::App;
use crate::store::secrets;

/// A calendar as the owner describes it.
pub struct Addition<'a> {
    pub name: &'a str,
    /// A path, a web address, `google` or `google:ID`.
    pub address: &'a str,
    pub is_caldav: bool,
    /// The user and so on, for CalDAV.
    pub login: CalendarSource,
    pub password: Option<String>,
    pub is_target: bool,
}

/// The target first.
pub fn list(app: &App) -> Vec<Source> {
    app.calendars().all()
}

/// Fetches the remote calendars' coming months. A failure is kept with the copy, where the day's view reports it.
pub fn refresh(app: &App) -> Reading {
    let calendars = app.calendars();
    let remote: Vec<Source> = calendars.all().into_iter().filter(Source::is_remote).collect();
    calendars.read(&remote, calendars.near(), Reach::Network)
}

/// Gives a note for the job's history. Being offline is no failure of the job, and a closed axis is not knocked at.
pub fn refresh_by_job(app: &App) -> String {
    if !app.config.is_open(Axis::CloudCalendar) {
        return "the cloud-calendar axis is closed".into();
    }
    let reading = refresh(app);
    reading
        .problems
        .first()
        .map_or_else(|| words::count(reading.events.len(), "event"), |problem| problem.message.clone())
}

/// Adds or replaces a calendar once it has been read, and gives its coming months.
pub fn add(app: &App, addition: Addition<'_>) -> Result<Reading> {
    let Addition { name, address, is_caldav, login: mut settings, password: mut secret, is_target } = addition;
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(Error::invalid("A calendar's name is one word that starts with a letter.")
            .hint("Try `lodge calendar add work ADDRESS`."));
    }
    let url = address.contains("://").then(|| address.trim().parse::<Url>()).transpose();
    let url =
        url.map_err(|error| Error::invalid(format!("That is not a web address: {error}.")).hint("Copy all of it."))?;
    let (key, value) = match (url, address.split_once(':').unwrap_or((address, "primary"))) {
        (Some(url), _) if is_caldav && !url.username().is_empty() => {
            return Err(
                Error::invalid("The address holds a user or a password.").hint("Leave them out, and give `--user`.")
            );
        }
        (Some(url), _) if is_caldav => ("caldav", settings.caldav.insert(url).to_string()),
        (None, _) if is_caldav => {
            return Err(
                Error::invalid("A CalDAV calendar needs a web address.").hint("Give one that starts with https://.")
            );
        }
        (Some(url), _) => {
            secret = Some(url.to_string());
            ("subscription", settings.subscription.insert(url.host_str().unwrap_or_default().into()).clone())
        }
        (None, ("google", id)) => ("google", settings.google.insert(id.into()).clone()),
        (None, _) => (
            "file",
            settings.file.insert(std::path::absolute(config::expand_tilde(Path::new(address)))?).display().to_string(),
        ),
    };
    let mut table = InlineTable::from_iter([(key, value)]);
    let texts = [("user", &settings.user), ("password_env", &settings.password_env), ("calendar", &settings.calendar)];
    table.extend(texts.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?))));
    table.extend(settings.allow_http.then_some(("allow_http", true)));

    let (calendars, source) = (app.calendars(), Source::configured(&app.home, name, &settings));
    let store = |secret: &Option<String>| match (source.secret(&app.home), secret) {
        (Some(name), Some(secret)) => secrets::set(&app.home, &name, secret),
        (Some(name), None) => secrets::remove(&app.home, &name).map(drop),
        (None, _) => Ok(()),
    };
    let earlier = source.secret(&app.home).and_then(|name| secrets::get(&app.home, &name).ok().flatten());
    let save = || {
        store(&secret.or(earlier.clone()))?;
        if is_target && calendars.start(&source)? {
            app.store.write(|tx| blocks::forget_all(tx, &source.id(&app.home)))?;
        }
        let reading = calendars.fetch(&source, calendars.near())?;
        // A web page, or a file of another kind.
        if let ([], [problem @ Problem { span: None, .. }]) = (&reading.events[..], &reading.problems[..]) {
            return Err(problem.into());
        }
        if is_target {
            calendars.require_writable(&source)?;
        }
        let entry = format!("calendar.sources.\"{name}\"");
        let target = is_target.then(|| ("calendar.write_to", Some(name.into())));
        edit::change(&app.home, [(entry.as_str(), Some(Value::InlineTable(table)))].into_iter().chain(target))?;
        calendars.keep_copy(&source, &reading).map(|()| reading.named(name))
    };
    save().or_else(|error| store(&earlier).and(Err(error)))
}

/// Forgets a calendar with its copy and its secret. Lodge's blocks in it stay.
pub fn remove(app: &App, name: &str) -> Result<()> {
    let (others, meant): (Vec<Source>, Vec<Source>) = list(app).into_iter().partition(|source| source.name != name);
    let source = meant.first().filter(|_| app.config.calendar.sources.contains_key(name));
    let source = source.ok_or_else(|| {
        Error::not_found(format!("You have added no calendar {name}.")).hint("`lodge calendar list` shows them.")
    })?;
    let was_target = (app.config.calendar.write_to.as_deref() == Some(name)).then_some(("calendar.write_to", None));
    edit::change(&app.home, [(format!("calendar.sources.\"{name}\"").as_str(), None)].into_iter().chain(was_target))?;
    app.calendars().forget_copy(source);
    let secret = source
        .secret(&app.home)
        .filter(|secret| others.iter().all(|other| other.secret(&app.home).as_ref() != Some(secret)));
    secret.map_or(Ok(()), |secret| secrets::remove(&app.home, &secret).map(drop))
}
