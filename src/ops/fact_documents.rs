//! The current facts as documents in the index.

use std::path::Path;

use regex::Regex;

use super::App;
use crate::error::Result;
use crate::facts;
use crate::model::{Fact, Sensitivity, Statement};
use crate::search::{Analyser, Document, Facet, Kind, Writer};
use crate::store::{Sql, Store};

/// Up to which revision the facts have been read.
pub(super) const SCHEMA: &str = "CREATE TABLE fact_feed (revision INTEGER NOT NULL); INSERT INTO fact_feed VALUES (0);";

pub(super) fn catch_up(app: &App, index: &Store) -> Result<()> {
    let read: i64 = index.value("SELECT revision FROM fact_feed", [])?;
    app.store.read(|db| {
        let latest = facts::revision(db)?;
        if latest == read {
            return Ok(());
        }
        let (mut analyser, humps) =
            (Analyser::default(), Regex::new(r"(\p{Ll})(\p{Lu})").expect("the pattern is sound"));
        // A lower revision means that an older database has come back.
        let changed = facts::changed_since(db, if latest < read { 0 } else { read })?;
        index.write(|tx| {
            Writer::with(tx, |writer| {
                changed.into_iter().try_for_each(|fact| match fact.is_current() {
                    true => writer.put(analyser.analyse(document(fact, &humps))),
                    false => writer.remove(Kind::Fact, &fact.id),
                })
            })?;
            tx.run("UPDATE fact_feed SET revision = ?", [latest]).map(drop)
        })
    })
}

fn document(Fact { id, statement, .. }: Fact, humps: &Regex) -> Document {
    let Statement { scope, subject, predicate, value, note, private, .. } = statement;
    let of_note = Path::new(&subject).file_stem().filter(|_| note.as_ref() == Some(&subject));
    let title = format!("{} {predicate}", of_note.map_or(subject.as_str().into(), |name| name.to_string_lossy()));
    // So that "service interval" finds serviceInterval.
    let spaced = Some(humps.replace_all(&title, "$1 $2").into_owned()).filter(|spaced| *spaced != title);
    Document {
        kind: Kind::Fact,
        name: id,
        title,
        aliases: spaced.into_iter().collect(),
        text: value,
        facets: vec![Facet::Domain(scope)],
        sensitivity: if private { Sensitivity::Private } else { Sensitivity::Ordinary },
        closed: false,
    }
}
