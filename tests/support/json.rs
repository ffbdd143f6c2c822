//! Picking values out of `--json` output.

use serde_json::Value;

/// One field of each element of an array, as an array.
pub fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().expect("an array").iter().map(|row| row[field].clone()).collect()
}

/// Some fields of an object, as an array.
pub fn fields<const N: usize>(object: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| object[name].clone()).collect()
}
