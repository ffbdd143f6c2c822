//! The habits that a project's files show, whatever its stack.

use std::collections::BTreeMap;

use super::Folder;

/// How a file's name starts, and what having it says.
const SIGNS: [(&[&str], &str); 12] = [
    (&["rustfmt.toml", ".rustfmt.toml"], "Code is formatted by rustfmt, with the project's settings."),
    (&[".prettierrc", "prettier.config."], "Code is formatted by Prettier."),
    (&["biome.json"], "Code is formatted and linted by Biome."),
    (&[".eslintrc", "eslint.config."], "Code is linted by ESLint."),
    (&[".golangci."], "Code is linted by golangci-lint."),
    (&[".rubocop.yml"], "Code is linted by RuboCop."),
    (&[".solhint.json"], "Contracts are linted by Solhint."),
    (&[".clang-format"], "Code is formatted by clang-format."),
    (&[".pre-commit-config."], "Commits pass the hooks in .pre-commit-config.yaml."),
    (&["CHANGELOG", "CHANGES", "HISTORY", "History"], "A change that users notice goes into the changelog."),
    (&["CONTRIBUTING"], "The CONTRIBUTING file has rules for changes."),
    (&["playwright.config."], "Browser tests use Playwright."),
];
const TEST_FOLDERS: [&str; 4] = ["tests", "test", "__tests__", "spec"];

pub fn of(folder: &Folder<'_>) -> Vec<String> {
    let signs = SIGNS.iter().filter(|(starts, _)| starts.iter().any(|start| folder.has_like(start)));
    let facts = [indentation(&folder.text(".editorconfig")), place_of_tests(folder)].into_iter().flatten();
    facts.chain(signs.map(|(_, fact)| (*fact).into())).collect()
}

/// By the section of an `.editorconfig` that is for all files.
fn indentation(settings: &str) -> Option<String> {
    let section = settings.lines().map(str::trim).skip_while(|line| *line != "[*]").skip(1);
    let pairs = section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let values: BTreeMap<&str, &str> = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
    match values.get("indent_style")?.to_lowercase().as_str() {
        "tab" => Some("Indent with tabs.".into()),
        _ => Some(format!("Indent with {} spaces.", values.get("indent_size")?.parse::<u8>().ok()?)),
    }
}

fn place_of_tests(folder: &Folder<'_>) -> Option<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for path in folder.paths() {
        let own_folder = TEST_FOLDERS.iter().find(|name| path.split('/').rev().skip(1).any(|part| part == **name));
        let mark = [".test.", ".spec.", "_test."].into_iter().find(|mark| path.contains(mark));
        let place = match (own_folder, mark) {
            (Some(name), _) => format!("Tests live in {name}/."),
            (None, Some(mark)) => format!("Tests live beside the code, in files named *{mark}*."),
            (None, None) => continue,
        };
        *counts.entry(place).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(place, _)| place)
}
