//! `schema-audit`: whether the pages' JSON-LD is readable, complete and true to the page.

use serde_json::{Map, Value};

use super::technical::on_pages;
use crate::clock::When;
use crate::model::{text, words};
use crate::seo::report::grouped;
use crate::seo::site::Page;
use crate::seo::{Report, Sources};

/// Types with the properties that they need. Of those joined by `|`, one will do.
const REQUIRED: [(&str, &str); 17] = [
    ("Article BlogPosting NewsArticle TechArticle", "headline author datePublished"),
    ("Product", "name offers|review|aggregateRating"),
    ("Offer", "price|priceSpecification priceCurrency|priceSpecification"),
    ("AggregateOffer", "lowPrice priceCurrency"),
    ("AggregateRating", "ratingValue ratingCount|reviewCount"),
    ("Review", "author reviewRating"),
    ("BreadcrumbList", "itemListElement"),
    ("ListItem", "position name|item|url"),
    ("FAQPage", "mainEntity"),
    ("Question", "name acceptedAnswer|suggestedAnswer"),
    ("Answer", "text"),
    ("Event", "name startDate location"),
    ("Recipe", "name image"),
    ("JobPosting", "title description datePosted hiringOrganization jobLocation|jobLocationType"),
    ("LocalBusiness Restaurant Store", "name address"),
    ("VideoObject", "name thumbnailUrl uploadDate"),
    ("Organization Person WebSite", "name|url"),
];
/// The properties whose values only point to a thing that is described elsewhere.
const MENTIONS: &str = "itemReviewed about mentions isPartOf mainEntityOfPage item citation isRelatedTo isSimilarTo \
    isVariantOf itemOffered publisher provider seller brand author organizer hasPart blogPost superEvent makesOffer \
    hasOfferCatalog";
const DATES: [&str; 7] =
    ["datePublished", "dateModified", "startDate", "endDate", "uploadDate", "datePosted", "validThrough"];
const CHECKS: [&str; 4] = ["schema-invalid", "schema-incomplete", "schema-value", "schema-unseen"];

/// What was found on one page.
struct Reading<'a> {
    page: &'a Page,
    types: Vec<String>,
    faults: Vec<(&'static str, String)>,
}

pub fn audit(sources: &Sources<'_>, report: &mut Report) {
    let Some(site) = sources.pages(report) else { return };
    let readings: Vec<Reading<'_>> = site.pages.iter().filter(|page| !page.noindex).map(Reading::of).collect();
    for check in CHECKS {
        let faults =
            readings.iter().flat_map(|reading| reading.faults.iter().map(|(own, fault)| (*own, fault, reading.page)));
        let faults = faults.filter(|(own, ..)| *own == check).map(|(_, fault, page)| (fault.clone(), page));
        report.check_part(check, site.is_whole(), on_pages(faults));
    }
    let microdata = site.pages.iter().filter(|page| page.has_microdata).count();
    if microdata > 0 {
        report
            .lacks("Microdata", format!("It is on {}, and only JSON-LD is checked.", words::count(microdata, "page")));
    }
    let is_bare = microdata == 0 && site.pages.iter().all(|page| page.json_ld.is_empty());
    let first = site.pages.get(site.page_at(&site.base).unwrap_or_default()).filter(|_| is_bare);
    let absent = first
        .map(|page| (page.name.clone(), format!("none here, or on any of {}", words::count(site.pages.len(), "page"))));
    report.check_part("schema-absent", site.is_whole(), absent);
    let types = grouped(readings.iter().flat_map(|reading| &reading.types).map(|name| (name, ())));
    report.overview.extend(types.iter().map(|(name, all)| format!("{} × {}", all.len(), text::one_line(name, 60))));
}

impl<'a> Reading<'a> {
    fn of(page: &'a Page) -> Self {
        let mut reading = Self { page, types: Vec::new(), faults: Vec::new() };
        for block in &page.json_ld {
            match serde_json::from_str::<Value>(block) {
                Ok(value) => each(&value).for_each(|top| reading.top(top)),
                Err(error) => reading.faults.push(("schema-invalid", format!("not JSON ({error} of the block)"))),
            }
        }
        reading
    }

    fn top(&mut self, top: &Value) {
        if !top["@context"].to_string().contains("schema.org") {
            self.faults.push(("schema-invalid", "no schema.org @context".into()));
        }
        for thing in each(top.get("@graph").unwrap_or(top)) {
            let types: Vec<&str> = thing.as_object().map(types_of).unwrap_or_default();
            if types.is_empty() && thing.get("@id").is_none() {
                self.faults.push(("schema-invalid", "no @type".into()));
            }
            self.types.extend(types.into_iter().map(String::from));
            self.visit(thing, false);
        }
    }

    fn visit(&mut self, value: &Value, is_mention: bool) {
        for thing in each(value).filter_map(Value::as_object) {
            let is_pointer = thing.contains_key("@id") && thing.keys().all(|key| key.starts_with('@'));
            for name in types_of(thing).into_iter().filter(|_| !is_mention && !is_pointer) {
                self.require(name, thing);
                self.compare(name, thing);
            }
            self.values(thing);
            for (key, value) in thing.iter().filter(|(key, _)| *key != "@context") {
                self.visit(value, is_mention || MENTIONS.split_whitespace().any(|own| own == key));
            }
        }
    }

    fn require(&mut self, name: &str, thing: &Map<String, Value>) {
        let has =
            |key: &str| thing.get(key).is_some_and(|value| each(value).any(|value| !value.is_null() && value != ""));
        for (names, needs) in REQUIRED {
            match names.split(' ').find(|own| own.eq_ignore_ascii_case(name)) {
                Some(own) if own != name => {
                    self.faults.push(("schema-invalid", format!("the type {name} is spelt {own}")))
                }
                Some(_) => {
                    let lacking = needs.split(' ').filter(|need| !need.split('|').any(has));
                    self.faults
                        .extend(lacking.map(|need| {
                            ("schema-incomplete", format!("{name} without {}", need.replace('|', " or ")))
                        }));
                }
                None => {}
            }
        }
    }

    fn values(&mut self, thing: &Map<String, Value>) {
        let number = |key: &str| scalar(thing.get(key)?)?.replace(',', ".").parse::<f64>().ok();
        let scale = number("worstRating").unwrap_or(0.0)..=number("bestRating").unwrap_or(5.0);
        for (key, value) in thing.iter().filter_map(|(key, value)| Some((key.as_str(), scalar(value)?))) {
            let is_sound = match key {
                _ if value.is_empty() => true,
                "price" | "lowPrice" | "highPrice" => value.parse::<f64>().is_ok_and(|price| price >= 0.0),
                "priceCurrency" => value.len() == 3 && value.bytes().all(|byte| byte.is_ascii_uppercase()),
                "ratingValue" => {
                    value.contains(['%', '/']) || number(key).is_some_and(|rating| scale.contains(&rating))
                }
                "ratingCount" | "reviewCount" => number(key).is_some_and(|count| count >= 1.0),
                _ if DATES.contains(&key) => {
                    let day = value.split(['T', ' ']).next().unwrap_or_default();
                    ["", "-01", "-01-01"].iter().any(|rest| When::parse_iso(&format!("{day}{rest}")).is_some())
                        && day.len() >= 4
                }
                _ => true,
            };
            if !is_sound {
                self.faults.push(("schema-value", format!("{key} \"{}\"", text::one_line(&value, 40))));
            }
        }
    }

    /// Markup must describe what a visitor sees.
    fn compare(&mut self, name: &str, thing: &Map<String, Value>) {
        let get = |key: &str| thing.get(key).and_then(scalar);
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let shows = |value: &String| {
            let numbers = self.page.text.split(|c: char| !c.is_ascii_digit() && !".,".contains(c));
            let Ok(wanted) = value.parse::<f64>() else { return true };
            let read = |number: &str| [number.replace(',', ""), number.replace('.', "").replace(',', ".")];
            let mut shown = numbers
                .flat_map(|number| read(number.trim_matches(['.', ','])))
                .filter_map(|number| number.parse::<f64>().ok());
            wanted == 0.0 || shown.any(|shown| (shown - wanted).abs() < 0.051)
        };
        let unseen = match name {
            "Question" => get("name")
                .filter(|asked| !letters(&self.page.text).contains(&letters(asked)))
                .map(|asked| format!("the question \"{asked}\"")),
            "AggregateRating" => get("ratingValue")
                .filter(|value| !shows(value) && !self.page.text.contains('★'))
                .map(|value| format!("the rating {value}")),
            "Offer" => get("price").filter(|value| !shows(value)).map(|value| format!("the price {value}")),
            _ => None,
        };
        self.faults.extend(unseen.map(|what| ("schema-unseen", what)));
    }
}

/// JSON-LD allows one value wherever it allows a list.
fn each(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

fn types_of(thing: &Map<String, Value>) -> Vec<&str> {
    let names = thing.get("@type").into_iter().flat_map(each).filter_map(Value::as_str);
    names.filter_map(|name| name.rsplit(['/', ':']).next()).collect()
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(|text| text.trim().to_owned()).or_else(|| value.as_number().map(ToString::to_string))
}
