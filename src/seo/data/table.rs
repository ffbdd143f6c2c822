//! An exported table, as CSV or JSON, with its columns known by their headings in Search Console's languages.

use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;
use serde_json::{Map, Value};

use crate::dates::DateOrder;
use crate::error::{Error, Result};
use crate::model::text;
use crate::sheet::spelling::{Decimal, NUMBER, Spelling, dates_in, pattern, plain};
use crate::sheet::{self, MAX_PREAMBLE, SEPARATORS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    SearchAnalytics,
    UrlInspection,
    Serp,
    Keywords,
    Backlinks,
    AiVisibility,
    LinkGraph,
    /// The chart in Search Console's export, whose rows tell how long its period is.
    Days,
}

/// The columns by which each kind is known. The first that fits wins.
const KINDS: [(Kind, &[&str]); 11] = [
    (Kind::LinkGraph, &["fromurl", "tourl"]),
    (Kind::Backlinks, &["sourceurl", "targeturl"]),
    (Kind::AiVisibility, &["prompt", "mentioned"]),
    (Kind::UrlInspection, &["page", "coveragestate"]),
    (Kind::UrlInspection, &["page", "indexingstate"]),
    (Kind::SearchAnalytics, &["query", "clicks", "impressions"]),
    (Kind::SearchAnalytics, &["page", "clicks", "impressions"]),
    (Kind::Serp, &["query", "position", "page"]),
    (Kind::Keywords, &["query", "searchvolume"]),
    (Kind::Keywords, &["query", "volume"]),
    (Kind::Days, &["date", "clicks", "impressions"]),
];

/// Columns with the words, one of which their heading holds. A comparison adds its periods to each heading.
#[rustfmt::skip]
const MEASURES: [(&str, &str); 4] = [
    ("ctr", "ctr rate taux through differen différen diferen"),
    ("clicks", "click klick clic cliq klik tıklama клик клік クリック 클릭 点击 點擊 nhấp"),
    ("impressions", "impres vertoning weergave wyświetl gösterim показ 表示回数 노출 展示 曝光 exponering visning zobrazen tayangan hiểnthị"),
    ("position", "positi posici posiç posiz pozyc pozi konum позиц 順位 순위 排名 posisi vịtrí"),
];

/// Columns with their whole headings, without the words for "top".
#[rustfmt::skip]
const DIMENSIONS: [(&str, &str); 3] = [
    ("query", "query queries keyword keywords searchquery suchanfrage suchanfragen requête requêtes consulta consultas zoekopdracht zoekopdrachten zapytanie zapytania sorgu sorgular запрос запросы запити クエリ 검색어 查询 查詢 sökfrågor frågor dotazy kueri"),
    ("page", "page pages url landingpage seite seiten página páginas pagina pagine paginas strona strony sayfa sayfalar страница страницы сторінки ページ 페이지 网页 網頁 sidor stránky halaman"),
    ("date", "date day datum fecha data tarih дата 日付 날짜 日期"),
];
const TOP: &str = "top häufigste häufigsten die lesplusfréquentes lespluspopulaires principales principais principali \
    piùfrequenti meestvoorkomende populairste najczęstsze najpopularniejsze ençokyapılan enpopüler популярные \
    найпопулярніші 上位の 인기 热门 排名靠前的 熱門 vanligaste populäraste nejčastější teratas";
const EARLIER: &str = "previous prev prior before earlier vorherig précédent anterior precedent vorige poprzedni 前の";

pub struct Table {
    pub kind: Kind,
    pub name: String,
    /// Those of an earlier period begin with "earlier ".
    columns: Vec<String>,
    rows: Vec<(String, Vec<String>)>,
    spelling: Spelling,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    /// Such as "Pages.csv line 4".
    pub place: &'a str,
    cells: &'a [String],
}

impl Table {
    /// None if it is of no kind that Lodge knows.
    pub fn read(name: &str, text: &str) -> Result<Option<Self>> {
        let is_json = text.trim_start().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
        let table = if is_json { Self::of_json(name, text) } else { Self::of_csv(name, &plain(text)) };
        let Some(mut table) = table.map_err(|error| error.at(name))? else { return Ok(None) };
        let cells = |names: &'static [&str]| {
            table.rows().flat_map(move |row| names.iter().filter_map(move |name| row.get(name)))
        };
        let spelling = Spelling::default().settled(cells(&["clicks", "impressions", "searchvolume"]), cells(&["date"]));
        table.spelling = spelling;
        Ok(Some(table))
    }

    fn headed(name: &str, headings: &[String]) -> Option<Self> {
        let mut columns: Vec<String> = headings.iter().map(|heading| column(heading)).collect();
        for measure in ["clicks", "impressions", "position"] {
            if let [first, second] = (0..columns.len()).filter(|at| columns[*at] == measure).collect::<Vec<_>>()[..] {
                let earlier = if is_earlier(&headings[first], &headings[second]) { first } else { second };
                columns[earlier] = format!("earlier {measure}");
            }
        }
        let has = |needed: &&str| columns.iter().any(|column| column == needed);
        let (kind, _) = KINDS.into_iter().find(|(_, needed)| needed.iter().all(has))?;
        Some(Self { kind, name: name.into(), columns, rows: Vec::new(), spelling: Spelling::default() })
    }

    fn of_csv(name: &str, text: &str) -> Result<Option<Self>> {
        let head: String = text.split_inclusive('\n').take(2 * MAX_PREAMBLE).collect();
        let found = SEPARATORS.into_iter().find_map(|separator| {
            let mut rows = sheet::rows(&head, separator).take(MAX_PREAMBLE).enumerate();
            rows.find_map(|(place, (_, cells))| Some((Self::headed(name, &cells)?, cells, place, separator)))
        });
        let Some((mut table, headings, place, separator)) = found else { return Ok(None) };
        for (line, cells) in sheet::rows(text, separator).skip(place + 1) {
            let filled: Vec<&String> = cells.iter().filter(|cell| cell.contains(char::is_alphanumeric)).collect();
            let is_remark = filled.len() == 1 && cells.first() == filled.first().copied() && !filled[0].contains('\n');
            // People do search for "total", but Search Console writes every query in lower case.
            let is_sum = filled.first().is_some_and(|first| {
                sheet::is_sum(first) && (first.starts_with(char::is_uppercase) || !table.has("query"))
            });
            if filled.is_empty() || is_remark || is_sum || cells == headings {
                continue;
            }
            if !sheet::fits(&cells, headings.len(), separator) {
                return Err(sheet::misfit(line, headings.len()));
            }
            table.rows.push((format!("{name} line {line}"), cells));
        }
        Ok(Some(table))
    }

    fn of_json(name: &str, text: &str) -> Result<Option<Self>> {
        let objects: Vec<Map<String, Value>> = serde_json::from_str(text)?;
        let keys: std::collections::BTreeSet<&String> = objects.iter().flat_map(Map::keys).collect();
        let headings: Vec<String> = keys.into_iter().take(100).cloned().collect();
        let Some(mut table) = Self::headed(name, &headings) else { return Ok(None) };
        for (index, object) in objects.iter().enumerate() {
            let cells = headings.iter().map(|heading| object.get(heading).map(cell_of).unwrap_or_default());
            table.rows.push((format!("{name} row {}", index + 1), cells.collect()));
        }
        Ok(Some(table))
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|own| own == column)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|(place, cells)| Row { table: self, place, cells })
    }
}

fn squeeze(cell: &str) -> String {
    let words = cell.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn cell_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        Value::Array(values) => values.iter().map(cell_of).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn column(heading: &str) -> String {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let bare = letters(heading.split(['(', '[']).next().unwrap_or_default());
    let is_top = |rest: &str| {
        TOP.split_whitespace().fold(rest.to_owned(), |rest, word| rest.replacen(word, "", 1)).chars().all(|c| c == 'n')
    };
    let is_named = |name: &str| {
        bare.split_once(name).is_some_and(|(before, after)| after != "n" && is_top(before) && is_top(after))
    };
    let dimension = DIMENSIONS.iter().find(|(_, names)| names.split(' ').any(is_named));
    let all = letters(heading);
    let measure = || {
        MEASURES.iter().find(|(_, words)| all.chars().count() < 60 && words.split(' ').any(|word| all.contains(word)))
    };
    dimension.or_else(measure).map_or(bare.clone(), |(column, _)| (*column).into())
}

/// Whether the first of two headings names the earlier period. Search Console usually puts the later one first.
fn is_earlier(first: &str, second: &str) -> bool {
    static MONTH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{L}{3,9}\.? [0-9]{4}(?:$|[^-])|[0-9]{4}-[0-9]{2}\b"));
    let days = |heading: &str, order: DateOrder| -> Option<Vec<NaiveDate>> {
        let mut dates: Vec<String> = dates_in(heading).map(|date| date.as_str().into()).collect();
        if let Some(month) = MONTH.find(heading).filter(|_| dates.is_empty()).map(|month| month.as_str()) {
            dates.push(if month.contains('-') { format!("{month}-01") } else { format!("1 {month}") });
        }
        dates.iter().map(|date| Spelling { order: Some(order), ..Spelling::default() }.day(date).ok()).collect()
    };
    // Where both orders of day and month fit, periods that are compared lie close together.
    let readings = [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().filter_map(|order| {
        let (own, other) = (days(first, order)?, days(second, order)?);
        let all = || own.iter().chain(&other);
        Some((*all().max()? - *all().min()?, own.first()? < other.first()?))
    });
    let is_old = || first.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("old"));
    readings.min().map_or_else(|| says_earlier(first) || is_old(), |(_, is_earlier)| is_earlier)
}

pub fn says_earlier(name: &str) -> bool {
    let name = name.to_lowercase();
    EARLIER.split(' ').any(|word| name.replace("preview", "").contains(word))
}

impl<'a> Row<'a> {
    pub fn get(self, column: &str) -> Option<&'a str> {
        let cell = self.cells.get(self.table.columns.iter().position(|own| own == column)?)?;
        Some(cell.as_str()).filter(|cell| !sheet::is_blank(cell))
    }

    pub fn text(self, column: &str) -> String {
        squeeze(self.get(column).unwrap_or_default())
    }

    pub fn required(self, column: &str) -> Result<String> {
        self.get(column).map(squeeze).ok_or_else(|| self.fault(column, "is empty"))
    }

    /// A name that several rows share, however each spells it.
    pub fn label(self, column: &str) -> String {
        self.text(column).trim_end_matches('.').to_lowercase()
    }

    /// A query as it is compared. People search for "n/a" and "#tea" too.
    pub fn query(self) -> Option<String> {
        let cell = self.cells.get(self.table.columns.iter().position(|own| own == "query")?)?;
        Some(squeeze(&cell.trim_end_matches('.').to_lowercase())).filter(|query| !query.is_empty())
    }

    /// A whole number, in which a lone mark before three digits groups them, unless other counts have decimals.
    pub fn count(self, column: &str) -> Result<Option<f64>> {
        let by_file =
            self.number(column, self.table.spelling.decimal).ok().flatten().filter(|count| count.fract() == 0.0);
        let is_grouped_by_commas = self.get(column).is_some_and(|cell| cell.contains(','));
        let decimal = if is_grouped_by_commas { Decimal::Point } else { Decimal::Comma };
        by_file.map_or_else(|| self.number(column, Some(decimal)), |count| Ok(Some(count)))
    }

    /// A place in the results, which is never in the thousands. Search Console writes 0 for none.
    pub fn position(self, column: &str) -> Result<Option<f64>> {
        let has_comma = self.get(column).is_some_and(|cell| cell.contains(','));
        Ok(self.number(column, Some(if has_comma { Decimal::Comma } else { Decimal::Point }))?.filter(|at| *at > 0.0))
    }

    fn number(self, column: &str, decimal: Option<Decimal>) -> Result<Option<f64>> {
        static WHOLE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{NUMBER}$")));
        let Some(cell) = self.get(column) else { return Ok(None) };
        let cell = cell.trim_start_matches(['\'', '+']).replace(['\u{a0}', '\u{202f}'], " ");
        let number = Spelling { decimal, ..Spelling::default() }.number(&cell).ok().filter(|_| WHOLE.is_match(&cell));
        number.map(Some).ok_or_else(|| self.fault(column, "is not a number of zero or more"))
    }

    pub fn flag(self, column: &str) -> Result<Option<bool>> {
        match self.get(column).map(str::to_lowercase).as_deref() {
            None => Ok(None),
            Some("true" | "1" | "1.0" | "yes" | "y" | "t" | "x" | "wahr" | "vrai" | "ja") => Ok(Some(true)),
            Some("false" | "0" | "0.0" | "no" | "n" | "f" | "falsch" | "faux" | "nein") => Ok(Some(false)),
            Some(_) => Err(self.fault(column, "is neither true nor false")),
        }
    }

    pub fn day(self) -> Result<NaiveDate> {
        let day = self.table.spelling.day(&self.required("date")?);
        day.map_err(|error| error.at(self.place).hint("Write the dates like 2027-03-01."))
    }

    pub fn fault(self, column: &str, what: &str) -> Error {
        let value = self.get(column).map(|cell| format!(" \"{}\"", text::one_line(cell, 40))).unwrap_or_default();
        Error::invalid(format!("{}: {column}{value} {what}.", self.place))
            .hint("Correct the row, or export the file again.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_in_search_consoles_languages() {
        let cases = [
            (
                "query",
                "Top queries|Häufigste Suchanfragen|Requêtes les plus fréquentes|Query più frequenti|上位のクエリ",
            ),
            ("page", "Top pages|Die häufigsten Seiten|Páginas principales|Toppagina's|Популярные страницы|URL"),
            ("clicks", "Last 3 months Clicks|Klicks|Cliques|Kliknięcia|クリック数"),
            ("ctr", "CTR|Click-through rate|Clicks Difference"),
            ("pagefetchstate", "pageFetchState|page_fetch_state"),
        ];
        for (expected, headings) in cases {
            headings.split('|').for_each(|heading| assert_eq!(column(heading), expected, "{heading}"));
        }
    }

    #[test]
    fn the_earlier_period_is_told_by_its_heading() {
        for (earlier, later) in [
            ("11/15/26 - 12/4/26 Clicks", "12/5/26 - 12/24/26 Clicks"),
            ("1/5/26 - 1/11/26 Clicks", "1/12/26 - 2/1/26 Clicks"),
            ("Clicks Nov 2026", "Clicks Dec 2026"),
            ("Clicks 2026-12", "Clicks 2027-01"),
            ("Clicks (old)", "Clicks (new)"),
            ("Previous 28 days Clicks", "Last 28 days Clicks"),
        ] {
            assert_eq!([is_earlier(earlier, later), is_earlier(later, earlier)], [true, false], "{earlier}");
        }
    }
}
