//! Lab results in a spreadsheet: a row for each result, a column for each date, or a column for each marker.

use std::collections::HashSet;

use super::{Read, Written, marker, printed};
use crate::error::{Error, Result};
use crate::health::{has_word, is_in, slug, words};
use crate::sheet::spelling::{dates_in, is_date, plain};
use crate::sheet::{self, MAX_PREAMBLE, SEPARATORS, rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Name,
    Value,
    Unit,
    Range,
    Low,
    High,
    Date,
    Flag,
    Panel,
    Sign,
    Specimen,
}

/// For each column, its headings with the best first, written without spaces.
#[rustfmt::skip]
const HEADINGS: [(Column, &str); 11] = [
    (Column::Name, "marker biomarker markername biomarkername analyte testname test labtest parameter component analyse untersuchung bezeichnung laborwert observation measurement assay examen prueba item name description"),
    (Column::Value, "value result resultvalue testresult results yourvalue yourresult wert ergebnis messwert resultat résultat valeur valor resultado reading level"),
    (Column::Unit, "unit units uom resultunit resultunits unitofmeasure einheit unité unidad unidades"),
    (Column::Range, "referencerange refrange range reference ref referenceinterval refinterval normalrange standardrange referencevalues referencevalue normalvalues normalvalue normal referenzbereich referenz normbereich normwert referenzwert"),
    (Column::Low, "reflow referencelow rangelow referencerangelow refrangelow normallow low refmin referencemin rangemin min minimum lower lowerlimit lowerbound untergrenze"),
    (Column::High, "refhigh referencehigh rangehigh referencerangehigh refrangehigh normalhigh high refmax referencemax rangemax max maximum upper upperlimit upperbound obergrenze"),
    (Column::Date, "collected collectedat collectedon collectiondate datecollected collecteddate sampledate drawdate drawn specimendate entnahmedatum abnahmedatum dateofcollection dateofsample date testdate dateoftest datetime datum fecha day resultdate reportdate reported timestamp"),
    (Column::Flag, "flag flags abnormalflag abnormal status interpretation bewertung"),
    (Column::Panel, "panel panelname category group profile kategorie"),
    (Column::Sign, "comparator operator qualifier modifier prefix sign vorzeichen"),
    (Column::Specimen, "specimentype sampletype specimen sample material"),
];

struct Header {
    cells: Vec<String>,
    columns: Vec<(Column, usize)>,
    layout: Layout,
    /// The places of the results.
    values: Vec<usize>,
    /// Those of the columns that go into no result, and are no remarks.
    spare: Vec<usize>,
}

enum Layout {
    Results,
    Dates,
    Markers,
}

/// Gives at least one result.
pub fn read(text: &str) -> Result<Read<Written>> {
    let text = plain(text);
    if text.trim().is_empty() {
        return Err(Error::invalid("The file is empty.").hint("Save or export it again."));
    }
    let headed = SEPARATORS.into_iter().filter_map(|separator| {
        let rows = rows(&text, separator).take(MAX_PREAMBLE).enumerate();
        let found = rows.filter_map(|(place, (line, cells))| Some((Header::of(cells)?, place, line)));
        found.min_by_key(|(header, ..)| !matches!(header.layout, Layout::Results)).map(|found| (found, separator))
    });
    let Some(((header, place, line), separator)) = headed.max_by_key(|((header, ..), _)| header.columns.len()) else {
        let read = printed::read(&text);
        return Some(read).filter(|read| !read.results.is_empty()).ok_or_else(|| {
            Error::invalid("The file has no header that names a marker and a value column.")
                .hint("Begin it with a line such as: date,marker,value,unit,range")
        });
    };
    let above = text.lines().take(line - 1).collect::<Vec<_>>().join("\n").replace([char::from(separator), '"'], " ");
    let (mut read, mut date) = (Read::default(), printed::date_in(&above).unwrap_or_default());
    let (mut header, mut left_out, by_reports) = (header, HashSet::new(), goes_by_reports(&above));
    for (line, cells) in rows(&text, separator).skip(place + 1) {
        if cells.iter().all(String::is_empty) || header.is_sum(&cells) || header.is_changed_by(&cells) {
            continue;
        }
        if !sheet::fits(&cells, header.cells.len(), separator) || separator == b',' && header.is_shifted(&cells) {
            return Err(sheet::misfit(line, header.cells.len()));
        }
        let results = header.results((line, &cells), &mut date);
        if !results.is_empty() {
            let new = header.left_out(&cells).filter(|heading| left_out.insert(heading.to_string()));
            read.unread.extend(new.map(|heading| (line, format!("the column \"{heading}\""))));
        } else if header.place(Column::Date).is_none()
            && let Some(next) = block_date(&cells.join(" "), by_reports)
        {
            date = next;
        } else if cells.iter().filter(|cell| !slug(cell).is_empty()).count() > 1 {
            read.unread.push((line, cells.join(" ")));
        }
        read.results.extend(results);
    }
    if read.results.is_empty() {
        return Err(Error::invalid(format!("No row under the header in line {line} has a result."))
            .hint("Fill in the values, or export the file again."));
    }
    Ok(read)
}

/// A heading and the unit after it.
fn with_unit(heading: &str) -> (&str, &str) {
    let split = heading.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    split
        .filter(|(_, unit)| unit.contains(['/', '%']) || *unit == "fL")
        .or_else(|| {
            heading.rsplit_once(' ').filter(|(name, unit)| unit.contains('/') && marker::is_unit_of(name, unit))
        })
        .map_or((heading, ""), |(name, unit)| (name.trim(), unit))
}

/// The date that a heading is or has, as in "Result (2026-11-03)".
fn date_of(heading: &str) -> Option<&str> {
    const OF_A_RESULT: &str = "result results value wert ergebnis collected drawn on vom fasting fasted";
    if is_date(heading) { Some(heading) } else { date_among(heading, OF_A_RESULT) }
}

/// The date in a text that has no other words than these.
fn date_among<'a>(text: &'a str, others: &str) -> Option<&'a str> {
    let date = dates_in(text).next()?.as_str();
    words(&text.replacen(date, " ", 1))
        .iter()
        .all(|word| is_in(others, word) || word.parse::<u8>().is_ok())
        .then_some(date)
}

fn report_date(line: &str) -> Option<&str> {
    date_among(line, "date report result results from vom")
}

/// Whether the lines above the header give the day of a report, and no better one.
fn goes_by_reports(above: &str) -> bool {
    let date = above.lines().filter(|line| has_word(line, "report result results")).find_map(report_date);
    date.is_some_and(|date| printed::date_in(above).is_none_or(|own| own == date))
}

/// The day that a row between the results gives to those below it.
fn block_date(row: &str, goes_by_reports: bool) -> Option<String> {
    let other = || date_among(row, "date datum test of").or_else(|| report_date(row).filter(|_| goes_by_reports));
    printed::sample_date_in(row).or_else(|| other().map(Into::into))
}

/// Whether a heading among those of markers is that of a remark on the test.
fn is_about_the_test(heading: &str) -> bool {
    const ANYWHERE: &str = "note notes comment comments remark remarks memo doctor physician provider patient laboratory \
        bemerkung bemerkungen kommentar notiz notizen arzt remarque remarques commentaire notas comentarios observaciones";
    const ALONE: &str = "lab labor lab-name time zeit uhrzeit id source location fasting fasted";
    has_word(heading, ANYWHERE) || is_in(ALONE, &slug(heading))
}

impl Header {
    fn of(cells: Vec<String>) -> Option<Self> {
        let names: Vec<String> =
            cells.iter().map(|cell| words(cell.split(['(', '[']).next().unwrap_or(cell)).concat()).collect();
        let place =
            |headings: &str| headings.split(' ').find_map(|heading| names.iter().position(|name| name == heading));
        let mut columns: Vec<_> =
            HEADINGS.iter().filter_map(|(column, headings)| Some((*column, place(headings)?))).collect();
        columns.retain(|(column, at)| *column != Column::Value || date_of(&cells[*at]).is_none());
        let has = |wanted: Column| columns.iter().any(|(column, _)| *column == wanted);
        let others =
            (0..cells.len()).filter(|at| !cells[*at].is_empty() && columns.iter().all(|(_, place)| place != at));
        let is_marker = |at: usize| marker::known(&marker::key_of(with_unit(&cells[at]).0)).is_some();
        let is_remark = |at: &usize| with_unit(&cells[*at]).1.is_empty() && is_about_the_test(&cells[*at]);
        let (layout, values): (_, Vec<usize>) = match (has(Column::Name), has(Column::Value)) {
            (true, true) => {
                (Layout::Results, columns.iter().filter(|(own, _)| *own == Column::Value).map(|(_, at)| *at).collect())
            }
            (true, false) => {
                let dates: Vec<usize> = others.filter(|at| date_of(&cells[*at]).is_some()).collect();
                (Layout::Dates, Some(dates).filter(|dates| !dates.is_empty())?)
            }
            (false, false) if has(Column::Date) && others.clone().any(is_marker) => {
                (Layout::Markers, others.filter(|at| !is_remark(at)).collect())
            }
            _ => return None,
        };
        let is_taken = |at: &usize| columns.iter().any(|(_, own)| own == at) || values.binary_search(at).is_ok();
        let spare = (0..cells.len()).filter(|at| !is_taken(at) && !is_about_the_test(&cells[*at])).collect();
        Some(Self { cells, columns, layout, values, spare })
    }

    fn place(&self, wanted: Column) -> Option<usize> {
        self.columns.iter().find(|(column, _)| *column == wanted).map(|(_, place)| *place)
    }

    /// A cell as it stands.
    fn cell<'a>(&self, cells: &'a [String], column: Column) -> &'a str {
        self.place(column).and_then(|place| cells.get(place)).map_or("", String::as_str)
    }

    /// "Total" with a unit or a range of its own is a result, such as that under "Cholesterol".
    fn is_sum(&self, cells: &[String]) -> bool {
        cells.iter().find(|cell| !cell.is_empty()).is_some_and(|first| sheet::is_sum(first))
            && [Column::Unit, Column::Range]
                .iter()
                .all(|column| !self.cell(cells, *column).contains(['/', '<', '>', '-']))
    }

    /// Takes up a row that heads another block, or gives the units of the markers above it.
    fn is_changed_by(&mut self, cells: &[String]) -> bool {
        let repeats = |(_, at): &(Column, usize)| cells.iter().any(|cell| cell.eq_ignore_ascii_case(&self.cells[*at]));
        if let Some(next) = self.columns.iter().any(repeats).then(|| Self::of(cells.to_vec())).flatten() {
            *self = next;
            return true;
        }
        // Looking a heading up is slow, and a number is no unit.
        let is_unit = |(heading, cell): (&String, &String)| {
            cell.contains(|c: char| c.is_alphabetic() || c == '%') && marker::is_unit_of(heading, cell)
        };
        if !matches!(self.layout, Layout::Markers) || !self.cells.iter().zip(cells).any(is_unit) {
            return false;
        }
        for &at in &self.values {
            if let Some(unit) = cells.get(at).filter(|unit| unit.contains(['/', '%'])) {
                self.cells[at] = format!("{} ({unit})", self.cells[at]);
            }
        }
        true
    }

    /// Whether a comma without quotes has pushed a number into the unit's place. A ratio's unit can be 1.
    fn is_shifted(&self, cells: &[String]) -> bool {
        let (unit, next) = (self.cell(cells, Column::Unit), self.place(Column::Unit).and_then(|at| cells.get(at + 1)));
        unit.parse::<f64>().is_ok_and(f64::is_finite)
            && (unit != "1" || next.is_some_and(|next| next.contains(['/', '%'])))
    }

    /// The headings of the cells that hold a number, and go into no result.
    fn left_out<'a>(&'a self, cells: &'a [String]) -> impl Iterator<Item = &'a String> {
        let has_number = |at: &&usize| cells.get(**at).is_some_and(|cell| cell.contains(char::is_numeric));
        self.spare.iter().filter(has_number).map(|at| &self.cells[*at])
    }

    /// The results in a row. `date` is that of the rows above, which an empty cell repeats.
    fn results(&self, (line, cells): (usize, &[String]), date: &mut String) -> Vec<Written> {
        let at = |place: usize| cells.get(place).filter(|cell| !sheet::is_blank(cell)).cloned();
        let cell = |column: Column| self.place(column).and_then(at);
        let signed = |bound: String, sign: char| {
            if bound.starts_with(['<', '>', '≤', '≥']) { bound } else { format!("{sign}{bound}") }
        };
        let range = cell(Column::Range).or(match (cell(Column::Low), cell(Column::High)) {
            (Some(low), Some(high)) => Some(format!("{low} to {high}")),
            (low, high) => low.map(|low| signed(low, '≥')).or(high.map(|high| signed(high, '≤'))),
        });
        if let Some(own) = Some(self.cell(cells, Column::Date)).filter(|own| !own.is_empty()) {
            *date = own.into();
        }
        let [unit, flag, panel] =
            [Column::Unit, Column::Flag, Column::Panel].map(|column| cell(column).unwrap_or_default());
        // Here "Na" is sodium.
        let sodium = Some(self.cell(cells, Column::Name)).filter(|name| name.eq_ignore_ascii_case("na"));
        let name = cell(Column::Name).or(sodium.map(Into::into)).unwrap_or_default();
        let panel = cell(Column::Specimen).filter(|kind| marker::is_urine(kind)).unwrap_or(panel);
        let sign = cell(Column::Sign).filter(|sign| sign.starts_with(['<', '>', '≤', '≥'])).unwrap_or_default();
        let row = Written {
            line,
            name,
            value: String::new(),
            unit,
            range: range.unwrap_or_default(),
            date: date.clone(),
            flag,
            panel,
        };
        let result = |place: &usize| {
            let value =
                at(*place).map(|value| if value.starts_with(&sign) { value } else { format!("{sign}{value}") })?;
            let (mut row, heading) = (Written { value, ..row.clone() }, &self.cells[*place]);
            match self.layout {
                Layout::Results if row.unit.is_empty() => row.unit = with_unit(heading).1.into(),
                Layout::Results => {}
                Layout::Dates => row.date = date_of(heading).unwrap_or_default().into(),
                Layout::Markers => row.name.clone_from(heading),
            }
            if let (name, unit, true) = (with_unit(&row.name).0, with_unit(&row.name).1, row.unit.is_empty()) {
                (row.name, row.unit) = (name.to_owned(), unit.to_owned());
            }
            Some(row)
        };
        self.values.iter().filter_map(result).collect()
    }
}
