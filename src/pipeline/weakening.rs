//! Noticing that a change deletes tests or makes them prove less.

use std::sync::LazyLock;

use regex::Regex;

use super::{Run, Steps};
use crate::error::Result;
use crate::model::words;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Every kind of line that matters holds one of these, and most changes have none.
const HINTS: [&str; 10] = ["test", "Test", "spec", "assert", "expect", "require", "it(", "it ", "skip", "ignore"];

static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)(test_[^/]*|tests\.[a-z]+)$|[._-](test|spec|t)\.[a-z]+$|Tests?\.[a-z]+$",
    )
});
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(#\[([a-z_]+::)*(rs)?test(\]|\()|(async )?(def|func|function) [Tt]est|(it|test)(\.[a-z]+)?[ (]["'`]|@Test)"#,
    )
});
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u:\b)(assert[A-Za-z_]*[ (!.]|expect[ ({]|require\.[A-Z]|t\.(Error|Fatal)|pytest\.raises|vm\.expect)")
});
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"#\[ignore|^@(pytest\.mark\.|unittest\.)?(skip|xfail|expectedFailure|Disabled|Ignore)|pytest\.skip\(|skipTest\(|(it|test|describe|t)\.(skip|only|todo|fixme)[(.]|^x(it|test|describe)[ (]|t\.Skip|skip: *true",
    )
});

/// One file's part of a patch, without blank lines, comments and indentation.
#[derive(Default)]
struct Edit<'a> {
    path: &'a str,
    is_deleted: bool,
    is_new: bool,
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
}

fn edits(patch: &str) -> Vec<Edit<'_>> {
    let (mut edits, mut in_header) = (Vec::<Edit<'_>>::new(), false);
    for line in patch.lines() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            let path = names.rsplit_once("\"b/").or(names.rsplit_once(" b/")).map_or(names, |(_, path)| path);
            edits.push(Edit { path: path.trim_end_matches('"'), ..Edit::default() });
            in_header = true;
        }
        in_header &= !line.starts_with("@@");
        let (Some(edit), Some((sign, code))) = (edits.last_mut(), line.split_at_checked(1)) else { continue };
        let code = code.trim();
        let is_comment =
            code.starts_with("//") || code.starts_with("/*") || code.starts_with('#') && !code.starts_with("#[");
        match sign {
            _ if in_header => {
                edit.is_deleted |= line.starts_with("deleted file");
                edit.is_new |= line.starts_with("new file");
            }
            _ if is_comment || code.is_empty() => {}
            "-" => edit.removed.push(code),
            "+" => edit.added.push(code),
            _ => {}
        }
    }
    edits
}

/// A line for each file whose tests the patch weakens. What has merely moved, also to another file, does not count.
fn weakened(patch: &str) -> Vec<String> {
    if !HINTS.iter().any(|hint| patch.contains(hint)) {
        return Vec::new();
    }
    let edits = edits(patch);
    let mut arrived = std::collections::HashMap::<&str, usize>::new();
    for line in edits.iter().flat_map(|edit| &edit.added) {
        *arrived.entry(line).or_default() += 1;
    }
    let mut has_moved = |line: &str| arrived.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let describe = |edit: &Edit<'_>| {
        let gone: Vec<&str> = edit.removed.iter().copied().filter(|line| !has_moved(line)).collect();
        let count = |lines: &[&str], kind: &Regex| lines.iter().filter(|line| kind.is_match(line)).count();
        if edit.is_deleted {
            let held_tests = TEST_FILE.is_match(edit.path) && !gone.is_empty() || count(&gone, &TEST) > 0;
            return held_tests.then(|| format!("{}: deleted", edit.path));
        }
        let fewer_tests =
            count(&gone, &TEST).min(count(&edit.removed, &TEST).saturating_sub(count(&edit.added, &TEST)));
        let skips = count(&edit.added, &SKIP).saturating_sub(count(&edit.removed, &SKIP));
        let is_code = !edit.path.ends_with(".md");
        let said = [
            (fewer_tests, "test", "removed"),
            // Rust keeps its tests beside the code, where `.expect(` is no assertion.
            (
                gone.iter().filter(|line| ASSERTION.is_match(line) && !line.contains(".expect(\"")).count(),
                "assertion",
                "removed or changed",
            ),
            (if edit.is_new { 0 } else { skips }, "test", "skipped or singled out"),
        ];
        let said: Vec<String> = said
            .into_iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, how)| format!("{} {how}", words::count(count, noun)))
            .collect();
        (is_code && !said.is_empty()).then(|| format!("{}: {}", edit.path, said.join(", ")))
    };
    edits.iter().filter_map(describe).collect()
}

impl Steps<'_> {
    /// Where the run weakens the project's tests, or the builder those of an earlier stage or sprint.
    pub(super) fn weakened_tests(&self, run: &Run) -> Result<Vec<String>> {
        let (state, workflow) = (&run.state, &run.plan.workflow);
        let builders = workflow.builder().and_then(|at| state.edits.get(&workflow.stages[at].name));
        let own = builders.filter(|(began, _)| *began != state.base_tree);
        let mut found = Vec::new();
        for (from, to) in [(&state.base, &state.tree)].into_iter().chain(own.map(|(began, left)| (began, left))) {
            found.extend(weakened(&String::from_utf8_lossy(&self.repository.patch(from, to)?)));
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weakened_tests_are_told_from_new_and_moved_ones() {
        let file = |path: &str, header: &str, lines: &str| {
            format!("diff --git a/{path} b/{path}\n{header}--- a\n+++ b\n@@ -1 +1 @@\n{lines}\n")
        };
        for (patch, said) in [
            (file("tests/a.rs", "deleted file mode 100644\n", "-fn a() {}"), "tests/a.rs: deleted"),
            (file("src/lib.rs", "", "-#[test]\n-fn a() {}"), "src/lib.rs: 1 test removed"),
            (
                file("src/lib.rs", "", "-assert_eq!(a, 4);\n+assert_eq!(a, 0);"),
                "src/lib.rs: 1 assertion removed or changed",
            ),
            (file("test_a.py", "", "-    assert a\n+    # assert a"), "test_a.py: 1 assertion removed or changed"),
            (file("test_a.py", "", "+@pytest.mark.skip"), "test_a.py: 1 test skipped or singled out"),
            (file("a.test.js", "", "-test('a', f)\n+test.skip('a', f)"), "a.test.js: 1 test skipped or singled out"),
            (file("a_test.go", "", "-t.Fatal(err)"), "a_test.go: 1 assertion removed or changed"),
            (file("src/lib.rs", "", "+#[test]\n+fn a() { assert!(b) }\n-x.expect(\"y\")"), ""),
            (file("test_a.py", "", "-def test_a():\n+def test_b():\n-assert a\n+    assert a"), ""),
            (
                file("tests/a.py", "deleted file mode\n", "-assert a")
                    + &file("tests/b.py", "new file mode\n", "+assert a"),
                "",
            ),
        ] {
            assert_eq!(weakened(&patch).join("; "), said, "{patch}");
        }
    }
}
