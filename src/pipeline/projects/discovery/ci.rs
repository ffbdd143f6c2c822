//! What a repository's CI runs.

use serde_json::Value;

use super::Folder;

const FOLDERS: [&str; 6] =
    [".github/workflows/", ".forgejo/workflows/", ".gitea/workflows/", ".circleci/", ".buildkite/", ".woodpecker/"];
const FILES: [&str; 7] = [
    ".gitlab-ci.yml",
    ".travis.yml",
    ".drone.yml",
    ".woodpecker.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
];
/// The keys under which CI systems keep shell commands.
const COMMAND_KEYS: [&str; 4] = ["run", "script", "command", "commands"];
const MOST_CHECKS: usize = 5;

pub struct Ci {
    pub files: Vec<String>,
    commands: Vec<String>,
    pub faults: Vec<String>,
}

impl Ci {
    pub fn read(root: &Folder<'_>) -> Self {
        let is_yaml = |path: &str| path.ends_with(".yml") || path.ends_with(".yaml");
        let is_ci =
            |path: &&str| FILES.contains(path) || is_yaml(path) && FOLDERS.iter().any(|own| path.starts_with(own));
        let files: Vec<String> = root.paths().filter(is_ci).map(Into::into).collect();
        let (mut commands, mut faults) = (Vec::new(), Vec::new());
        for file in &files {
            match yaml_serde::from_str(&root.text(file)) {
                Ok(value) => collect(&value, false, &mut commands),
                Err(cause) if is_yaml(file) => faults.push(format!("{file} cannot be read: {cause}.")),
                Err(_) => {}
            }
        }
        Self { files, commands, faults }
    }

    /// The first command that has these words in it.
    pub fn command_with(&self, words: &str) -> Option<&str> {
        self.commands.iter().map(String::as_str).find(|command| command.contains(words))
    }

    pub fn runs(&self, words: &str) -> bool {
        self.command_with(words).is_some()
    }

    /// Its plain commands that test or lint, for a project whose stack gives none.
    pub fn checks(&self, project: &Folder<'_>) -> Vec<String> {
        let mut checks: Vec<String> = Vec::new();
        for command in self.commands.iter().filter(|_| project.is_root()) {
            let says = |among: &[&str]| command.split(|c: char| !c.is_alphanumeric()).any(|word| among.contains(&word));
            let is_check = says(&["test", "tests", "ctest", "check", "lint", "shellcheck", "bats"])
                && !says(&["sudo", "install", "docker", "curl", "wget", "deploy", "publish", "echo", "cd", "if"])
                && !command.contains(['$', '\\']);
            if is_check && checks.len() < MOST_CHECKS && !checks.contains(command) {
                checks.push(command.clone());
            }
        }
        checks
    }
}

fn collect(value: &Value, is_command: bool, commands: &mut Vec<String>) {
    match value {
        Value::String(script) if is_command => {
            commands.extend(script.lines().map(str::trim).filter(|line| !line.starts_with('#')).map(Into::into));
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_command, commands)),
        Value::Object(table) => {
            table.iter().for_each(|(key, value)| collect(value, COMMAND_KEYS.contains(&key.as_str()), commands));
        }
        _ => {}
    }
}
