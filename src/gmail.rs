//! Reading Gmail threads as findings. Only a thread's subject, sender and opening words are ever fetched.

use serde_json::Value;

use crate::clock::Timestamp;
use crate::egress::google::Api;
use crate::egress::http::StatusCode;
use crate::error::{Error, Result};
use crate::model::{Finding, text};

const MAX_LINE: usize = 300;

/// The id in what the owner gave: the id itself, or an address that ends in it.
pub fn thread_id(given: &str) -> Result<String> {
    let last = given.trim().trim_end_matches('/').rsplit(['/', '#']).next().unwrap_or_default();
    let last = last.split('?').next().unwrap_or_default().replace("%3A", ":");
    // Gmail's own links write the id in decimal.
    let decimal = last.strip_prefix("thread-f:").and_then(|number| number.parse::<u64>().ok());
    match decimal {
        Some(number) => Ok(format!("{number:x}")),
        None if (1..=32).contains(&last.len()) && last.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(last.to_lowercase()),
        None => Err(Error::invalid(format!("\"{}\" is not a thread's id, such as 18c2f0a9b3d4e5f6.", text::one_line(given, 80)))
            .hint("Gmail's address bar shows another kind of id. Give the thread a label, and capture that with `lodge task from-gmail --label NAME`.")),
    }
}

/// The key of a thread's finding.
pub fn key(thread: &str) -> String {
    format!("gmail:{thread}")
}

/// The threads that have a label, newest first.
pub fn labelled(api: &Api<'_>, label: &str) -> Result<Vec<String>> {
    let labels = api.list(&api.request("list labels", &["labels"], &[])?, "labels")?;
    let is_meant =
        |known: &&Value| known["name"].as_str().is_some_and(|name| name.to_lowercase() == label.trim().to_lowercase());
    let id = labels.iter().find(is_meant).and_then(|known| known["id"].as_str()).ok_or_else(|| {
        Error::not_found(format!("Gmail has no label {label}.")).hint("Create it in Gmail, or name another.")
    })?;
    let threads =
        api.list(&api.request("list threads", &["threads"], &[("labelIds", id), ("maxResults", "500")])?, "threads")?;
    Ok(threads.iter().filter_map(|thread| thread_id(thread["id"].as_str()?).ok()).collect())
}

/// A thread as a task that links back to it. Its words are someone else's, so none of them is read as a date or a tag.
pub fn finding(api: &Api<'_>, thread: &str, now: Timestamp) -> Result<Finding> {
    let query = [("format", "metadata"), ("metadataHeaders", "Subject"), ("metadataHeaders", "From")];
    let reply = api.send(&api.request("read a thread", &["threads", thread], &query)?)?;
    if reply.is_gone() || reply.status == StatusCode::BAD_REQUEST {
        return Err(Error::not_found(format!("Gmail has no thread {thread}."))
            .hint("Check the id, and the account that is signed in."));
    }
    let body = reply.ok()?;
    let messages = body["messages"].as_array().map(Vec::as_slice).unwrap_or_default();
    let line = |words: &str| Some(text::one_line(words.trim(), MAX_LINE).into_owned()).filter(|line| !line.is_empty());
    let header = |name: &str| {
        let headers = messages.first()?["payload"]["headers"].as_array()?;
        let header =
            headers.iter().find(|header| header["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name)))?;
        line(header["value"].as_str()?)
    };
    let snippet = messages.last().and_then(|message| message["snippet"].as_str());
    let snippet = snippet.and_then(|html| line(&dom_query::Document::fragment(html).root().text()));
    let mut finding =
        Finding::task(header("Subject").or(snippet.clone()).unwrap_or("Mail without a subject".into()), now);
    finding.evidence.push(format!("https://mail.google.com/mail/#all/{thread}"));
    finding.evidence.extend(header("From").map(|sender| format!("From {sender}")).into_iter().chain(snippet));
    finding.add_tag("gmail");
    (finding.key, finding.details.untrusted) = (Some(key(thread)), true);
    Ok(finding)
}
