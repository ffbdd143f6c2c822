//! The official Python SDK as Lodge's client.

use super::with_tasks;

#[test]
#[ignore = "needs a Python with mcp in LODGE_TEST_PYTHON"]
fn the_official_sdk_drives_the_server() {
    let lodge = with_tasks(&["biopsy results +medical"]);
    let python = std::env::var_os("LODGE_TEST_PYTHON").expect("set LODGE_TEST_PYTHON, as .ci/ignored does");
    let script = ["-c", include_str!("sdk_client.py"), env!("CARGO_BIN_EXE_lodge")];
    let output = lodge.program(python).args(script).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let titles = crate::support::column(&lodge.json(["task", "list", "--status", "done"]), "title");
    assert_eq!(titles, serde_json::json!(["try legacy", "try auto"]));
}
