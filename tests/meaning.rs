//! Embeddings through a provider, and search by meaning.

use serde_json::{Value, json};

use crate::support::{FakeModel, FakeTelegram, Script, TestLodge, column, fields, wait_for};

fn with_embedder(settings: &str) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.config(&format!("[roles]\nembedding = \"vectors\"\n{settings}"));
    lodge.write("lodge/vault/car.md", "The clutch slips.");
    lodge.write("lodge/vault/bread.md", "Feed the starter.");
    lodge.write("lodge/vault/scan.md", "The biopsy was clear. #private");
    lodge
}

fn sent(model: &FakeModel) -> String {
    model.calls().iter().map(|call| call.text()).collect()
}

fn vectors(vectors: &[[f32; 2]]) -> Script {
    let data = vectors.iter().enumerate().map(|(index, vector)| json!({"index": index, "embedding": vector}));
    Script::Raw(200, Vec::new(), json!({"data": Value::from_iter(data)}).to_string())
}

#[test]
fn only_what_is_new_is_embedded_even_after_the_index_is_lost() {
    let model = FakeModel::start();
    let lodge = with_embedder(&model.local("vectors"));
    let embed = || fields(&lodge.json(["vault", "embed"]), ["passages", "added"]);
    assert_eq!(embed(), json!([3, 3]));
    std::fs::remove_file(lodge.home().join("cache/index.db")).unwrap();
    assert_eq!(embed(), json!([3, 0]));
    lodge.write("lodge/vault/car.md", "The clutch is mended.");
    assert_eq!(embed(), json!([3, 1]));
    lodge.write("lodge/cache/vectors.db", "damaged, though long enough to have a header");
    assert_eq!(embed(), json!([3, 3]));

    lodge.ok(["task", "add", "order winter tyres"]);
    lodge.ok(["tick"]);
    wait_for("the background pass", || sent(&model).contains("order winter tyres").then_some(()));
}

#[test]
fn meaning_finds_what_words_miss_and_its_failure_leaves_the_words() {
    let model = FakeModel::start();
    let lodge = with_embedder(&model.local("vectors"));
    // The newest document goes first: scan, car, bread.
    model.script([vectors(&[[0.0, 1.0], [1.0, 0.1], [0.1, 1.0]])]);
    lodge.ok(["vault", "embed"]);
    let paths = |args: &[&str]| column(&lodge.json([&["search"], args].concat()), "path");
    model.script([vectors(&[[1.0, 0.0]]), vectors(&[[1.0, 0.0]]), vectors(&[[-1.0, -1.0]])]);
    assert_eq!(paths(&["vehicle trouble"]), json!(["car.md"]));
    assert_eq!(paths(&["vehicle trouble -clutch"]), json!([]));
    assert_eq!(paths(&["unheard of"]), json!([]));
    assert_eq!(paths(&["vehicle trouble", "--keywords"]), json!([]));

    model.script([Script::Error(400, "no".into())]);
    let output = lodge.run(["search", "starter"]).to_string();
    assert!(output.contains("bread.md") && output.contains("Only keywords were searched"), "{output}");
}

#[test]
fn keyword_search_does_not_wait_for_a_pass() {
    let model = FakeModel::start();
    let lodge = with_embedder(&model.local("vectors"));
    model.script([Script::Hang]);
    let _pass = lodge.spawn(["vault", "embed"]);
    wait_for("the request", || model.calls().pop());
    assert_eq!(column(&lodge.json(["search", "clutch"]), "path"), json!(["car.md"]));
}

#[test]
fn a_cloud_embedder_gets_nothing_before_its_approval_and_nothing_private_after() {
    let model = FakeModel::start();
    let lodge = with_embedder(&model.cloud("vectors"));
    assert!(lodge.fails(["vault", "embed"]).contains("cloud-inference axis is closed"));
    lodge.ok(["egress", "allow", "cloud-inference"]);
    let approval = lodge.json(["vault", "embed"]);
    assert_eq!([&approval["kind"], &lodge.json(["vault", "embed"])["id"]], [&json!("embedding"), &approval["id"]]);
    assert_eq!(model.requests(), 0);

    lodge.ok(["approve", &approval["id"].to_string()]);
    wait_for("the background pass", || sent(&model).contains("clutch").then_some(()));
    assert_eq!(lodge.json(["vault", "embed"])["withheld"], 1);
    lodge.ok(["search", "biopsy #private"]);
    lodge.ok(["egress", "allow", "private-inference"]);
    assert!(lodge.json(["vault", "embed"])["preview"].as_str().unwrap().contains("is sent too"));
    assert!(!sent(&model).contains("biopsy"));

    lodge.ok(["egress", "deny", "private-inference"]);
    lodge.ok(["vault", "embed", "--forget"]);
    assert_eq!(lodge.json(["vault", "embed"])["status"], "pending");
}

#[test]
fn the_daemon_asks_in_telegram_and_takes_no_for_an_answer() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = with_embedder(&format!("{}\n[egress]\ncloud-inference = true", model.cloud("vectors")));
    let _daemon = lodge.with_telegram(&telegram).serve();
    let card = telegram.wait_for_button("Approve");
    telegram.tap(&card, "Reject");
    telegram.wait_for_edit(&card);
    lodge.ok(["vault", "embed", "--background"]);
    assert_eq!([lodge.json(["list-approvals"]), lodge.json(["task", "list"])], [json!([]), json!([])]);
    assert_eq!(model.requests(), 0);
}
