//! The stacks whose tools have one usual way to install and test.

use serde_json::Value;

use super::ci::Ci;
use super::{Discovery, Folder, keys};

impl Discovery {
    /// A worktree's submodules are empty, so the set-up fetches those that need no login.
    pub(super) fn submodules(&mut self, folder: &Folder<'_>) {
        for section in folder.text(".gitmodules").split("[submodule") {
            let value = |key: &str| {
                section
                    .lines()
                    .find_map(|line| Some(line.split_once('=').filter(|pair| pair.0.trim() == key)?.1.trim()))
            };
            if let Some(url) = value("url").filter(|url| url.starts_with("https://"))
                && let Some(path) = value("path").filter(|path| folder.submodules().any(|own| own == *path))
                && let (Ok(url), Ok(path)) = (shlex::try_quote(url), shlex::try_quote(&format!("./{path}")))
            {
                self.install(format!(
                    "git clone -q {url} {path} && git -C {path} checkout -q \"$(git rev-parse HEAD:{path})\" \
                    && git -C {path} submodule -q update --init --recursive"
                ));
            }
        }
    }

    pub(super) fn rust(&mut self, folder: &Folder<'_>, ci: &Ci) {
        if !folder.has("Cargo.toml") {
            return;
        }
        self.stack("Rust");
        let manifest = self.manifest(folder, "Cargo.toml");
        let workspace = if manifest["workspace"].is_object() { " --workspace" } else { "" };
        if manifest["workspace"]["members"].is_array() || has_dependencies(&manifest) {
            self.install("cargo fetch");
        }
        if ci.runs("cargo fmt") {
            self.check("cargo fmt --all --check");
        }
        if let Some(command) = ci.command_with("cargo clippy") {
            let targets = if command.contains("--all-targets") { " --all-targets" } else { "" };
            let strictly = if command.contains("warnings") { " -- -D warnings" } else { "" };
            self.check(format!("cargo clippy{workspace}{targets}{strictly}"));
        }
        self.check(format!("cargo test{workspace}"));
        let package = if manifest["workspace"]["package"].is_object() { &manifest["workspace"] } else { &manifest };
        if let Some(oldest) = package["package"]["rust-version"].as_str() {
            self.convention(format!("Code has to compile with Rust {oldest}."));
        }
        for (name, framework) in [("axum", "Axum"), ("actix-web", "Actix Web"), ("rocket", "Rocket")] {
            if !manifest["dependencies"][name].is_null() {
                self.stack(framework);
            }
        }
        if folder.has("src/main.rs") {
            self.starts_with("cargo run");
        }
    }

    /// `anchor test` deploys with the user's wallet, which no run may see, so the programs' own tests stand in.
    pub(super) fn anchor(&mut self, folder: &Folder<'_>) {
        if folder.has("Anchor.toml") {
            self.stack("Anchor");
            // The first build downloads Solana's compiler.
            self.install("CARGO_TARGET_DIR=/tmp/target anchor build");
            self.check("anchor build");
        }
    }

    pub(super) fn solidity(&mut self, folder: &Folder<'_>) {
        if folder.has("foundry.toml") {
            self.stack("Solidity");
            self.stack("Foundry");
            // Each tool downloads the compiler when it first builds.
            self.install("forge build");
            self.check("forge test");
        }
        if folder.has_like("hardhat.config.") {
            self.stack("Solidity");
            self.stack("Hardhat");
            self.install("npx hardhat compile");
            if !folder.text("package.json").contains("hardhat test") {
                self.check("npx hardhat test");
            }
        }
    }

    pub(super) fn go(&mut self, folder: &Folder<'_>, ci: &Ci) {
        if !folder.has("go.mod") {
            return;
        }
        self.stack("Go");
        if folder.text("go.mod").contains("require") && !folder.has("vendor/modules.txt") {
            self.install("go mod download");
        }
        if ci.runs("gofmt") {
            self.check("! gofmt -l . | grep .");
        }
        self.check("go vet ./...");
        self.check("go test ./...");
        if folder.has("main.go") {
            self.starts_with("go run .");
        }
        let programs = folder.child("cmd").folders();
        if let Some(Ok(only)) = programs.first().filter(|_| programs.len() == 1).map(|name| shlex::try_quote(name)) {
            self.starts_with(format!("go run ./cmd/{only}"));
        }
    }

    pub(super) fn ruby(&mut self, folder: &Folder<'_>) {
        let gemspec = folder.names().find(|name| name.ends_with(".gemspec"));
        if !folder.has("Gemfile") && gemspec.is_none() {
            return;
        }
        self.stack("Ruby");
        let bundled = if folder.has("Gemfile") { "bundle exec " } else { "" };
        if folder.has("Gemfile") {
            self.install("bundle install");
        }
        let gems = folder.text("Gemfile") + &folder.text(gemspec.unwrap_or_default());
        if folder.has(".rubocop.yml") && gems.contains("rubocop") {
            self.check(format!("{bundled}rubocop"));
        }
        if folder.has("bin/rails") {
            self.stack("Rails");
            self.starts_with("bin/rails server");
        }
        if folder.has(".rspec") || folder.child("spec").paths().any(|path| path.ends_with("_spec.rb")) {
            self.check(format!("{bundled}rspec"));
        } else if folder.has("bin/rails") {
            self.check("bin/rails test");
        } else if folder.has("Rakefile") && folder.has_folder("test") {
            self.check(format!("{bundled}rake test"));
        }
    }
}

/// Whether a Cargo manifest names a dependency anywhere, as under `[target.'cfg(unix)'.dev-dependencies]`.
fn has_dependencies(table: &Value) -> bool {
    keys(table).any(|key| {
        if key.ends_with("dependencies") { keys(&table[key]).next().is_some() } else { has_dependencies(&table[key]) }
    })
}

/// The `test` or `check` target of a Makefile or a justfile.
pub(super) fn task_runner(folder: &Folder<'_>) -> Option<String> {
    let runners = [("Makefile", "make"), ("makefile", "make"), ("justfile", "just"), ("Justfile", "just")];
    runners.into_iter().find_map(|(file, program)| {
        let text = folder.text(file);
        let rules =
            text.lines().filter(|line| !line.starts_with(['\t', ' ', '#'])).filter_map(|line| line.split_once(':'));
        let rules = rules.filter(|(own, rest)| !own.contains('=') && !rest.starts_with('='));
        let targets: Vec<&str> = rules.flat_map(|(own, _)| own.split_whitespace()).collect();
        let is_target = |name: &&str| targets.contains(name);
        ["test", "check"].into_iter().find(is_target).map(|target| format!("{program} {target}"))
    })
}
