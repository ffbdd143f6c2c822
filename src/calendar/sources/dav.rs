//! Reading WebDAV's multistatus answers, by namespace and never by prefix.

use quick_xml::NsReader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{Namespace, ResolveResult};

use crate::error::{Error, Result};

pub const DAV: &str = "DAV:";
pub const CALDAV: &str = "urn:ietf:params:xml:ns:caldav";
const MAX_DEPTH: usize = 32;

#[derive(Debug, Default)]
pub struct Element {
    namespace: String,
    name: String,
    /// Its `name` attribute, by which a calendar says what it can hold.
    pub label: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn all(&self, namespace: &'static str, name: &'static str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.namespace == namespace && child.name == name)
    }

    pub fn child(&self, namespace: &'static str, name: &'static str) -> Option<&Self> {
        self.all(namespace, name).next()
    }

    pub fn href(&self) -> Option<&str> {
        Some(self.child(DAV, "href")?.text.trim())
    }

    /// A property of a response, if the server gave it with a status of success.
    pub fn property(&self, namespace: &'static str, name: &'static str) -> Option<&Self> {
        let is_given = |group: &&Self| group.child(DAV, "status").is_none_or(|status| status.text.contains(" 20"));
        self.all(DAV, "propstat").filter(is_given).find_map(|group| group.child(DAV, "prop")?.child(namespace, name))
    }
}

/// The responses of a multistatus.
pub fn responses(xml: &[u8]) -> Result<Vec<Element>> {
    let root =
        parse(&encoding_rs::UTF_8.decode(xml).0).filter(|root| root.namespace == DAV && root.name == "multistatus");
    let root = root.ok_or_else(|| Error::failed("The server's answer is not CalDAV.").hint("Check the address."))?;
    Ok(root.children.into_iter().filter(|child| child.namespace == DAV && child.name == "response").collect())
}

fn parse(xml: &str) -> Option<Element> {
    let mut reader = NsReader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        let text = match reader.read_resolved_event().ok()? {
            (_, Event::Eof) => return None,
            (namespace, Event::Start(start)) => {
                (open.len() < MAX_DEPTH).then_some(())?;
                open.push(element(&namespace, &start));
                continue;
            }
            (_, Event::End(_)) => {
                let closed = open.pop()?;
                let Some(outer) = open.last_mut() else { return Some(closed) };
                outer.children.push(closed);
                continue;
            }
            (_, Event::Text(text)) => text.into_inner(),
            (_, Event::CData(text)) => text.into_inner(),
            (_, Event::GeneralRef(name)) => {
                quick_xml::escape::unescape(&format!("&{};", name.into_inner())).ok()?.into_owned().into()
            }
            _ => continue,
        };
        open.last_mut().into_iter().for_each(|element| element.text.push_str(&text));
    }
}

fn element(namespace: &ResolveResult<'_>, start: &BytesStart<'_>) -> Element {
    Element {
        namespace: if let ResolveResult::Bound(Namespace(name)) = namespace { (*name).into() } else { String::new() },
        name: start.local_name().into_inner().into(),
        label: start.try_get_attribute("name").ok().flatten().map(|label| label.value.into_owned()).unwrap_or_default(),
        ..Element::default()
    }
}
