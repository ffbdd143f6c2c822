//! What a Python project's many kinds of manifest say.

use std::collections::BTreeSet;

use serde_json::Value;

use super::ci::Ci;
use super::{Discovery, Folder, is_sample, keys};

const MANIFESTS: [&str; 7] =
    ["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "tox.ini", "pytest.ini", "manage.py"];
/// The extras, groups and requirement files that tests need. Those for development often hold far more.
const FOR_TESTS: [&str; 3] = ["test", "tests", "testing"];
const FOR_DEVELOPMENT: [&str; 2] = ["dev", "development"];
/// More test files than this are not read, and go to pytest, which runs every kind.
const MOST_READ: usize = 300;

pub(super) fn is_python(folder: &Folder<'_>) -> bool {
    let is_own_test = |path: &str| is_test(path) && (!path.contains('/') || path.starts_with("test"));
    has_manifest(folder) || folder.paths().any(is_own_test)
}

fn has_manifest(folder: &Folder<'_>) -> bool {
    MANIFESTS.iter().any(|name| folder.has(name)) || folder.has("requirements.txt")
}

/// Whether a folder has dependencies of its own, which the top does not install.
pub(super) fn stands_alone(top: &Folder<'_>, name: &str) -> bool {
    !name.starts_with("test") && has_manifest(&top.child(name)) && !top.has("uv.lock")
}

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().and_then(|name| name.strip_suffix(".py"));
    name.is_some_and(|name| name.starts_with("test_") || name.ends_with("_test") || name == "tests" || name == "test")
        && !is_sample(path)
}

impl Discovery {
    pub(super) fn python(&mut self, folder: &Folder<'_>, ci: &Ci) {
        if !is_python(folder) {
            return;
        }
        self.stack("Python");
        let project = self.manifest(folder, "pyproject.toml");
        let requirements = requirement_files(folder);
        let declared: String =
            MANIFESTS.iter().chain(&requirements).map(|name| folder.text(name).to_lowercase()).collect();
        let needs =
            [project["project"]["dependencies"].to_string(), project["tool"]["poetry"]["dependencies"].to_string()];
        let needs = (needs.concat() + &folder.text("requirements.txt")).to_lowercase();
        for framework in ["Django", "FastAPI", "Flask"].iter().filter(|name| needs.contains(&name.to_lowercase())) {
            self.stack(framework);
        }
        if let Some(versions) = project["project"]["requires-python"].as_str() {
            self.convention(format!("Code has to run on Python {versions}."));
        }
        for (key, tool) in [("ruff", "Ruff"), ("black", "Black"), ("mypy", "mypy"), ("pyright", "Pyright")] {
            if project["tool"][key].is_object()
                || folder.has(&format!("{key}.toml"))
                || folder.has(&format!("{key}.ini"))
            {
                self.convention(format!("Code satisfies {tool}, with the project's settings."));
            }
        }

        let mut tools = Vec::new();
        let linters = [("ruff check", "ruff check ."), ("ruff format", "ruff format --check ."), ("flake8", "flake8")];
        for (_, command) in linters.into_iter().filter(|(words, _)| ci.runs(words)) {
            self.check(format!("python3 -m {command}"));
            tools.extend(command.split(' ').next());
        }
        for command in test_commands(folder, &declared) {
            tools.extend(command.contains("pytest").then_some("pytest"));
            // It finds the package even where no set-up has installed it.
            self.check(format!("{}python3 {command}", if folder.has_folder("src") { "PYTHONPATH=src " } else { "" }));
        }
        tools.dedup();
        let installs = installs(folder, &project, &requirements, &tools);
        self.setup.extend(with_environment(installs));
        if let Some(command) = app(folder) {
            self.starts_with(command);
        }
    }
}

/// Gives commands that use pip a virtual environment, since Python itself is read-only in the sandbox.
pub fn with_environment(mut setup: Vec<String>) -> Vec<String> {
    let says = |words: &str| setup.iter().any(|command| command.contains(words));
    if (says("pip install") || says("pip3 install")) && !says("venv") {
        setup.insert(0, "python3 -m venv ~/.venv".into());
    }
    setup
}

/// The arguments of `python3` that between them run every test.
fn test_commands(folder: &Folder<'_>, declared: &str) -> Vec<String> {
    let is_own = |path: &&str| !path.match_indices('/').any(|(at, _)| stands_alone(folder, &path[..at]));
    let tests: Vec<&str> = folder.paths().filter(|path| is_test(path)).filter(is_own).collect();
    let is_declared = declared.contains("pytest") || folder.paths().any(|path| path.ends_with("conftest.py"));
    if folder.has("manage.py") && !is_declared {
        return vec!["manage.py test".into()];
    }
    let is_collected = |path: &&str| path.contains("test_") || path.ends_with("_test.py");
    if tests.iter().any(is_collected)
        && (is_declared || tests.len() > MOST_READ || tests.iter().any(|path| needs_pytest(&folder.text(path))))
    {
        return vec!["-m pytest".into()];
    }
    let command = |path: &&str| {
        let pattern = if path.ends_with("_test.py") { " -p '*_test.py'" } else { "" };
        // Discovery enters packages only.
        let mut above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
        Some(match above.find(|above| !folder.has(&format!("{above}/__init__.py"))) {
            Some(start) => format!("-m unittest discover -s {}{pattern}", shlex::try_quote(start).ok()?),
            None => format!("-m unittest discover{pattern}"),
        })
    };
    tests.iter().filter_map(command).collect::<BTreeSet<_>>().into_iter().collect()
}

/// unittest passes over a test outside a `TestCase` without a word.
fn needs_pytest(text: &str) -> bool {
    let signs = ["import pytest", "from pytest", "def test", "async def test"];
    let is_plain_class = |line: &str| line.starts_with("class Test") && !line.contains('(');
    text.lines().any(|line| signs.iter().any(|sign| line.starts_with(sign)) || is_plain_class(line))
        || !text.contains("unittest") && !text.contains("TestCase")
}

/// Those among the names that are for tests, or if there are none, for development.
fn for_checks(names: Vec<&str>, purpose: impl Fn(&str) -> &str) -> Vec<&str> {
    let among =
        |wanted: &[&str]| names.iter().copied().filter(|name| wanted.contains(&purpose(name))).collect::<Vec<_>>();
    Some(among(&FOR_TESTS)).filter(|names| !names.is_empty()).unwrap_or_else(|| among(&FOR_DEVELOPMENT))
}

fn requirement_files<'a>(folder: &Folder<'a>) -> Vec<&'a str> {
    /// `dev` for `requirements-dev.txt`, `dev_requirements.txt` and `requirements/dev.txt`.
    fn purpose(path: &str) -> &str {
        let words = path.trim_end_matches(".txt").trim_start_matches("requirements").trim_end_matches("requirements");
        words.trim_matches(['-', '_', '.', '/'])
    }
    let all = folder.paths().filter(|path| path.contains("requirements") && path.ends_with(".txt")).collect();
    folder.has("requirements.txt").then_some("requirements.txt").into_iter().chain(for_checks(all, purpose)).collect()
}

/// The commands that fill the virtual environment.
fn installs(folder: &Folder<'_>, project: &Value, requirements: &[&str], tools: &[&str]) -> Vec<String> {
    let extras = for_checks(keys(&project["project"]["optional-dependencies"]).collect(), |name| name);
    let groups = for_checks(keys(&project["dependency-groups"]).collect(), |name| name);
    let flags = |flag: &str, values: &[&str]| values.iter().map(|value| format!(" {flag} {value}")).collect::<String>();
    let pip = |what: &str| format!("pip install --quiet{what}");
    let tools: String = tools.iter().map(|tool| format!(" {tool}")).collect();
    if folder.has("uv.lock") {
        let chosen = flags("--extra", &extras) + &flags("--group", &groups);
        return vec![pip(&format!(" uv{tools}")), format!("uv sync --frozen --active --inexact{chosen}")];
    }
    if project["tool"]["poetry"].is_object() {
        return vec![pip(&format!(" poetry{tools}")), "poetry install".into()];
    }
    if folder.has("Pipfile") {
        return vec![pip(&format!(" pipenv{tools}")), "pipenv install --dev".into()];
    }
    let is_package = folder.has("setup.py") || project["build-system"].is_object();
    let own = match (is_package, &extras[..]) {
        (true, []) => " -e .".into(),
        (true, extras) => format!(" -e '.[{}]'", extras.join(",")),
        (false, _) => listed(project, &extras),
    };
    let wanted = format!("{own}{}{}{tools}", flags("-r", requirements), flags("--group", &groups));
    // Groups came to pip in 25.1.
    let upgrade = (!groups.is_empty()).then(|| pip(" --upgrade pip"));
    upgrade.into_iter().chain((!wanted.is_empty()).then(|| pip(&wanted))).collect()
}

/// What a project that is no package depends on. The list is read at set-up, so it follows the file.
fn listed(project: &Value, extras: &[&str]) -> String {
    let has_any = project["project"]["dependencies"].as_array().is_some_and(|list| !list.is_empty());
    if !has_any && extras.is_empty() {
        return String::new();
    }
    let extras: String = extras.iter().map(|extra| format!(" --extra {extra}")).collect();
    format!(" uv && uv pip install --quiet -r pyproject.toml{extras}")
}

fn app(folder: &Folder<'_>) -> Option<String> {
    if folder.has("manage.py") {
        return Some("python3 manage.py runserver ${PORT:-8000}".into());
    }
    ["app/main.py", "main.py", "app.py"].into_iter().find_map(|path| {
        let (text, module) = (folder.text(path), path.trim_end_matches(".py").replace('/', "."));
        let server = [
            ("app = FastAPI(", format!("uvicorn {module}:app")),
            ("app = Flask(", format!("flask --app {module} run")),
        ];
        let (_, server) = server.into_iter().find(|(sign, _)| text.contains(sign))?;
        Some(format!("python3 -m {server} --port ${{PORT:-8000}}"))
    })
}
