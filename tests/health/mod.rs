//! The `medical` commands.

mod advice;
mod apple;
mod bober;
mod labs;
mod person;
mod privacy;
mod review;
mod services;
mod urgent;
mod whoop;

use chrono::{Days, NaiveDate};

use crate::support::TestLodge;

const NOW: &str = "2027-03-10T12:00:00+01:00";

fn lodge() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at(NOW);
    lodge
}

fn export(records: &str) -> String {
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<HealthData locale=\"en_US\">\n{records}</HealthData>\n")
}

/// A quantity, between two wall times of a winter in Berlin.
fn record(kind: &str, source: &str, (start, end): (&str, &str), value: f64, unit: &str) -> String {
    format!(
        "<Record type=\"HKQuantityTypeIdentifier{kind}\" sourceName=\"{source}\" unit=\"{unit}\" \
         startDate=\"{start}:00 +0100\" endDate=\"{end}:00 +0100\" value=\"{value}\"/>\n"
    )
}

/// One reading a day from 1 November 2026 on.
fn daily(kind: &str, unit: &str, values: impl IntoIterator<Item = f64>) -> String {
    let first = NaiveDate::from_ymd_opt(2026, 11, 1).unwrap();
    let one = |(number, value): (usize, f64)| {
        let time = format!("{} 08:00", first + Days::new(number as u64));
        record(kind, "Watch", (&time, &time), value, unit)
    };
    values.into_iter().enumerate().map(one).collect()
}

fn import(lodge: &TestLodge, records: &str) -> serde_json::Value {
    lodge.write("export.xml", export(records));
    lodge.json(["medical", "import", "export.xml"])
}

fn import_labs(lodge: &TestLodge, rows: &str) {
    lodge.write("labs.csv", format!("date,marker,value,unit,range\n{rows}"));
    lodge.ok(["medical", "import-labs", "labs.csv", "--yes"]);
}

fn value(lodge: &TestLodge, question: &str) -> Option<f64> {
    lodge.json(["medical", "ask", question])["value"].as_f64().map(|value| (value * 100.0).round() / 100.0)
}

/// A PDF of one page, with each cell placed by itself as a lab's software does.
fn pdf(rows: &[&[&str]]) -> Vec<u8> {
    let cells = rows.iter().enumerate().flat_map(|(row, cells)| {
        let cell =
            move |(column, text)| format!("BT /F 10 Tf {} {} Td ({text}) Tj ET\n", 40 + 130 * column, 800 - 20 * row);
        cells.iter().enumerate().map(cell)
    });
    let content: String = cells.collect();
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>".into(),
        format!("<</Length {}>>\nstream\n{content}endstream", content.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".into(),
    ];
    let (mut file, mut places) = (String::from("%PDF-1.4\n"), String::new());
    for (number, object) in objects.iter().enumerate() {
        places += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", number + 1);
    }
    let table = file.len();
    format!(
        "{file}xref\n0 6\n0000000000 65535 f \n{places}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{table}\n%%EOF\n"
    )
    .into()
}
