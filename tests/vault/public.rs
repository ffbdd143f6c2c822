//! Public notes and a public retrieval test set.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use super::{found, with_notes};
use crate::support::{TestLodge, public_data};

#[test]
#[ignore = "needs the public test data"]
fn the_obsidian_tasks_sample_notes_give_their_counts() {
    let lodge = TestLodge::new();
    lodge.program("cp").arg("-R").arg(public_data().join("vault")).arg("notes").status().unwrap();
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(public_data().join("vault.expected.json")).unwrap()).unwrap();
    assert_eq!(lodge.json(["vault", "reindex", "--vault", "notes"])["notes"], expected.len());
    let tasks = lodge.json(["vault", "tasks"]);
    for (path, counts) in expected {
        let of_note = || tasks.as_array().unwrap().iter().filter(|task| task["path"] == path);
        let count = |status: &str| of_note().filter(|task| task["status"] == status).count();
        assert_eq!(json!({"open": count("open") + count("in-progress"), "done": count("done")}), counts, "{path}");
    }
}

#[test]
#[ignore = "needs the public test data"]
fn keywords_alone_rank_scifact_as_well_as_bm25_does() {
    let (lodge, data) = (with_notes(&[]), public_data().join("scifact"));
    let records = |text: &str| -> Vec<Value> { text.lines().map(|line| serde_json::from_str(line).unwrap()).collect() };
    let field = |record: &Value, name: &str| record[name].as_str().unwrap().to_owned();
    let corpus = lodge.program("gzip").arg("-dc").arg(data.join("corpus.jsonl.gz")).output().unwrap().stdout;
    for paper in records(&String::from_utf8(corpus).unwrap()) {
        let text = format!("# {}\n\n{}\n", field(&paper, "title"), field(&paper, "text"));
        lodge.write(format!("notes/{}.md", field(&paper, "_id")), text);
    }
    let judgements = fs::read_to_string(data.join("qrels-test.tsv")).unwrap();
    let queries = records(&fs::read_to_string(data.join("queries.jsonl")).unwrap());
    let discount = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let ndcg = |query: &Value| {
        let id = field(query, "_id") + "\t";
        let papers = judgements.lines().filter_map(|line| line.strip_prefix(&id)?.split('\t').next());
        let relevant: BTreeSet<String> = papers.map(|paper| format!("{paper}.md")).collect();
        let hits = found(&lodge, &field(query, "text"));
        let gain: f64 = (0..hits.len()).filter(|rank| relevant.contains(&hits[*rank])).map(discount).sum();
        gain / (0..relevant.len().min(10)).map(discount).sum::<f64>()
    };
    let mean = queries.iter().map(ndcg).sum::<f64>() / queries.len() as f64;
    println!("nDCG@10 is {mean:.4}");
    assert!(mean >= 0.68, "nDCG@10 is {mean:.4}");
}
