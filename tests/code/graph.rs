//! `graph`, `impact` and `onboard`.

use serde_json::json;

use super::Twin::Clean;
use super::{planted, register};
use crate::support::{TestLodge, column, fields};

fn impact(tree: &str, target: &str) -> String {
    planted(tree, Clean).ok(["impact", target, "repo"])
}

#[test]
fn rust_is_followed_through_imports_macros_and_types_but_not_to_namesakes() {
    insta::assert_snapshot!(impact("rust", "money::round"), @r"
    round (function, src/money.rs:2)

    Used directly: 3 in 2 files
      src/basket.rs:11 Basket::total
      src/basket.rs:29 tip
      src/lib.rs:7 (top level)

    Used through those: 2 in 1 file
      src/basket.rs:15 Basket::receipt, through Basket::total
      src/basket.rs:24 sum, through Basket::total (by name only)

    Tests: 2 in 2 files
      src/money.rs:12 rounds
      tests/till.rs:6 prints, through Basket::receipt

    By name only: a call on the way has the right name, on a value whose type is not known.
    ");
}

#[test]
fn a_types_methods_count_in_any_file_and_a_macro_can_name_its_crate() {
    let lodge = planted("rust", Clean);
    let code = "use crate::Basket;\nimpl Basket { fn weigh(&self) {} }\nfn ship() { all()[0].weigh() }\n\
        macro_rules! empty { () => { $crate::basket::sum(&[]) } }";
    lodge.write("repo/src/rates.rs", code);
    let users = |target| column(&lodge.json(["impact", target, "repo", "--depth", "1"])["dependents"], "symbol");
    assert_eq!(users("sum"), json!(["empty"]));
    assert!(users("Basket").as_array().unwrap().contains(&json!("ship")));
}

#[test]
fn go_is_followed_through_packages_and_interfaces() {
    insta::assert_snapshot!(impact("go", "store/clean.go"), @r"
    store/clean.go

    Used directly: 1 in 1 file
      store/store.go:10 Memory.Save

    Used through those: 5 in 2 files
      main.go:25 create, through Memory.Save
      store/store.go:18 Service.Warm, through Memory.Save
      store/store.go:4 Store.Save, through Memory.Save (by name only)
      main.go:12 main, through create
      store/store.go:14 Import, through Store.Save (by name only)

    Tests: 1 in 1 file
      store/store_test.go:5 TestSave, through Memory.Save

    By name only: a call on the way has the right name, on a value whose type is not known.
    ");
}

#[test]
fn typescript_is_followed_through_renames_aliases_and_require() {
    insta::assert_snapshot!(impact("mixed", "format"), @r"
    format (function, web/src/price.ts:1)

    Used directly: 3 in 3 files
      web/src/Cart.tsx:4 Cart
      web/src/index.ts:1 (top level)
      web/src/legacy.js:4 label

    Used through those: 1 in 1 file
      web/src/Page.tsx:3 Page, through Cart

    Tests: 1 in 1 file
      web/src/Page.test.tsx:4 renders, through Page
    ");
}

#[test]
fn python_is_followed_through_packages_constructors_and_fixtures() {
    insta::assert_snapshot!(impact("mixed", "vat"), @r"
    vat (function, src/shop/tax.py:3)

    Used directly: 3 in 3 files
      src/shop/__init__.py:1 (top level)
      src/shop/orders.py:5 Order.__init__
      src/shop/report.py:5 yearly

    Used through those: 2 in 2 files
      src/shop/orders.py:3 Order, through Order.__init__
      tests/conftest.py:5 order, through Order

    Tests: 1 in 1 file
      tests/test_orders.py:1 test_tax, through order
    ");
}

#[test]
fn only_what_changed_is_read_again_and_no_answer_is_stale() {
    let lodge = planted("mixed", Clean);
    let graph = |verb: &str| fields(&lodge.json(["graph", verb, "repo"]), ["current", "changed", "removed"]);
    assert_eq!(lodge.json(["graph", "status", "repo"])["built"], false);
    assert_eq!(graph("init"), json!([true, 16, 0]));
    assert_eq!(graph("sync"), json!([true, 0, 0]));
    lodge.write("repo/src/shop/quote.py", "from shop.report import yearly\ndef quote(:\n  yearly()\n");
    std::fs::remove_file(lodge.path("repo/src/shop/refund.py")).unwrap();
    assert_eq!(graph("status"), json!([false, 1, 1]));
    assert_eq!(column(&lodge.json(["impact", "yearly", "repo"])["dependents"], "path"), json!(["src/shop/quote.py"]));
    assert_eq!(graph("status"), json!([true, 0, 0]));
    for file in
        walkdir::WalkDir::new(lodge.path("lodge/cache")).into_iter().flatten().filter(|own| own.path().is_file())
    {
        lodge.write(file.path(), "{");
    }
    assert_eq!(graph("sync"), json!([true, 15, 0]));
    assert!(lodge.fails(["impact", "yearli", "repo"]).contains("The nearest is yearly."));
}

#[test]
fn deep_nesting_and_circles_of_imports_end() {
    let lodge = planted("mixed", Clean);
    lodge.write(
        "repo/a.js",
        format!("export * from './b';\nexport const deep = {}1{};", "(\n".repeat(20_000), ")".repeat(20_000)),
    );
    lodge.write("repo/b.js", "export * from './a';\nimport { deep, gone } from './b';\nfunction use() { deep + gone }");
    assert_eq!(column(&lodge.json(["impact", "deep", "repo"])["dependents"], "symbol"), json!(["use"]));
}

#[test]
fn an_untested_central_file_is_a_finding_until_a_test_reaches_it() {
    let lodge = planted("mixed", Clean);
    register(&lodge);
    assert!(lodge.ok(["graph", "sync", "shop", "--tickets"]).contains("#1 shop: no test covers src/shop/units.py"));
    lodge.write("repo/tests/test_report.py", "from shop.report import yearly\ndef test_it():\n    yearly()\n");
    assert_eq!(lodge.json(["jobs", "run", "code-graph"])["note"], "shop: 0 findings open: 0 new, 1 closed");
    assert!(lodge.run_with_input([""; 0], "/impact cents\n").ok().contains("tests/test_report.py:3 test_it"));
}

#[test]
fn the_tour_goes_into_the_vault() {
    let lodge = planted("rust", Clean);
    assert_eq!(lodge.ok(["onboard", "repo"]), "Wrote the tour to $TMP/lodge/vault/tours/repo.md.\n");
    insta::assert_snapshot!(lodge.read("lodge/vault/tours/repo.md"), @r"
    # A tour of repo

    ## Size

    - Rust: 4 files, 59 lines

    ## Where it starts

    - `src/lib.rs`: A till.

    ## Its parts

    | Folder | Files | Lines | Uses most | About |
    |---|---|---|---|---|
    | `src` | 4 | 59 |  | A till. |

    ## What to read first

    1. `src/money.rs`: Amounts of money.
       Used by 2 files, mostly for `round`.
    2. `src/basket.rs`
       Used by 1 file, mostly for `Basket`, `Basket::new`, `Basket::receipt`.
    3. `src/rates.rs`
       Used by 1 file.

    ## Tests

    - 1 test under `src`
    - 2 tests under `tests`
    ");
}

#[test]
fn uses_that_are_not_plain_calls_are_found() {
    let lodge = TestLodge::new();
    let files = [
        ("go.mod", "module example.com/m"),
        ("go-util/u.go", "package util\nvar X, Y = 1, 2\ntype S struct{}\nfunc (s *S) Home() {}\nfunc Do() {}"),
        (
            "main.go",
            "package main\nimport \"example.com/m/go-util\"\nfunc main() { util.Do(); _ = util.Y }\nfunc routes(s *util.S) { handle(s.Home) }",
        ),
        (
            "src/lib.rs",
            "#[path = \"odd/x.rs\"] mod y;\nconst MAX: u32 = 1;\nfn port() {}\nfn show() { println!(\"{MAX}\"); crate::y::hidden() }\nstruct Settings { #[serde(default = \"port\")] a: u32 }",
        ),
        ("src/odd/x.rs", "pub fn hidden() {}"),
        (
            "web/tsconfig.json",
            "// Ours\n{\"compilerOptions\": {\"baseUrl\": \"src\", \"paths\": {\"@core\": [\"lib/a.ts\"], \"@ui/*\": [\"parts/*\"],}}}",
        ),
        (
            "web/src/lib/a.ts",
            "export const { alpha, b: beta } = make()\nexport namespace NS { export function inner() {} }",
        ),
        ("web/src/parts/Button.tsx", "export const Button = () => <b/>"),
        (
            "web/src/page.tsx",
            "import { alpha, beta, NS } from '@core'\nimport { Button } from '@ui/Button'\nfunction page() { return <Button>{[alpha, beta, NS.inner()]}</Button> }\nfunction other(own) { const { alpha } = own; return alpha }",
        ),
    ];
    files.iter().for_each(|(path, text)| drop(lodge.write(format!("repo/{path}"), text)));
    let uses =
        "Do:main Y:main S.Home:routes MAX:show hidden:show port:Settings alpha:page beta:page inner:page Button:page";
    for (target, user) in uses.split(' ').filter_map(|pair| pair.split_once(':')) {
        let dependents = lodge.json(["impact", target, "repo", "--depth", "1"])["dependents"].take();
        assert_eq!(column(&dependents, "symbol"), json!([user]), "{target}");
    }
    assert!(lodge.fails(["impact", "Settings::timeout", "repo"]).contains("Ask for Settings."));
}

#[test]
fn a_tour_replaces_no_other_file_and_old_line_ends_hide_no_code() {
    let lodge = crate::support::TestLodge::new();
    lodge.write("repo/app.py", "# Old.\rdef a():\r    pass\rdef b():\r    a()\r");
    assert!(lodge.ok(["impact", "a", "repo"]).contains("app.py:5 b"));
    lodge.write("README.md", "Mine.");
    assert!(lodge.fails(["onboard", "repo", "--to", "README.md"]).contains("is no tour"));
    assert_eq!(lodge.read("README.md"), "Mine.");
    (0..2).for_each(|_| drop(lodge.ok(["onboard", "repo", "--to", "TOUR.md"])));
}

#[test]
fn the_scripts_of_components_are_read() {
    let lodge = planted("rust", Clean);
    lodge.write("repo/web/only.ts", "export function only() {}");
    lodge.write(
        "repo/web/B.svelte",
        "<!-- a <script> --><p>only</p>\n<script lang=\"ts\">\nimport { only } from './only'\nfunction go() { only() }\n</script>",
    );
    lodge.write("repo/web/App.vue", "<script setup>import B from './B.svelte'</script>\n<template><B /></template>");
    lodge.write("repo/web/Plain.vue", "<template>import { only } from './only'</template>");
    let users = lodge.ok(["impact", "only", "repo"]);
    assert!(users.contains("web/B.svelte:4 go") && !users.contains("Plain"), "{users}");
    assert!(lodge.ok(["impact", "web/B.svelte", "repo"]).contains("web/App.vue:1"));
}
