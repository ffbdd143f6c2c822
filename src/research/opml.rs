//! The feeds in a feed reader's export.

use std::collections::HashSet;

use quick_xml::XmlVersion;

use super::xml;
use crate::error::{Error, Result};
use crate::model::Source;

/// Every feed in the file, in any folder, once.
pub fn read(text: &str) -> Result<Vec<Source>> {
    let (mut sources, mut seen) = (Vec::new(), HashSet::new());
    xml::walk(text, |tag| {
        let is_feed =
            tag.try_get_attribute("type").ok().flatten().is_some_and(|kind| kind.value.eq_ignore_ascii_case("rss"));
        let has_usual = tag.attributes().flatten().any(|own| own.key.0.eq_ignore_ascii_case("xmlUrl"));
        let wanted = if is_feed && !has_usual { "url" } else { "xmlUrl" };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| Error::invalid(format!("It is not XML: {error}.")))?;
            if !attribute.key.0.eq_ignore_ascii_case(wanted) || attribute.value.trim().is_empty() {
                continue;
            }
            // Readers often write the & of an address as it is.
            let address = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value.clone());
            let source: Source = address.parse().map_err(|fault| Error::invalid(format!("{fault}.")))?;
            sources.extend(seen.insert(source.clone()).then_some(source));
        }
        Ok(())
    })?;
    if sources.is_empty() {
        return Err(Error::invalid("It lists no feed.").hint("Export your subscriptions from the feed reader as OPML."));
    }
    Ok(sources)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_feeds_in_folders_and_names_the_line_of_a_fault() {
        let opml = "<opml><body><outline text='R&D'>\n<outline xmlUrl='https://a.example/?x=1&amp;y=2'/></outline>\n\
            <outline XMLURL=' https://b.example/?x=1&y=2'></outline><outline xmlUrl='https://a.example/?x=1&amp;y=2'/>\
            <outline xmlUrl=''/></body></opml>";
        let feeds: Vec<String> = read(opml).unwrap().iter().map(ToString::to_string).collect();
        assert_eq!(feeds, ["https://a.example/?x=1&y=2", "https://b.example/?x=1&y=2"]);
        let others =
            "<a><outline type='rss' url='https://c.example/'/><outline type='link' url='https://d.example/'/></a>";
        assert_eq!(read(others).unwrap(), ["https://c.example/".parse().unwrap()]);
        let fault = |text: &str| read(text).unwrap_err().message;
        assert!(fault(&opml.replace("https://b", "ftp://b")).starts_with("line 3: \"ftp://b.example"));
        assert_eq!(fault(&opml.replace("</body></opml>", "")), "line 3: It ends before its elements do.");
        assert_eq!(fault(&"<a>".repeat(100_000)), "line 1: Its elements nest more than 200 deep.");
        assert_eq!(fault("<opml/>"), "It lists no feed.");
    }
}
