//! What a `package.json` and its neighbours say.

use serde_json::Value;

use super::{Discovery, Folder, is_sample, keys};

const FRAMEWORKS: [(&str, &str); 10] = [
    ("typescript", "TypeScript"),
    ("next", "Next.js"),
    ("react", "React"),
    ("vue", "Vue"),
    ("svelte", "Svelte"),
    ("vite", "Vite"),
    ("express", "Express"),
    ("fastify", "Fastify"),
    ("@nestjs/core", "NestJS"),
    ("hono", "Hono"),
];
/// The scripts that check, in the order to run them. Of each group, the first that exists is taken.
const SCRIPTS: [&[&str]; 5] = [
    &["format:check", "check:format", "fmt:check", "prettier:check"],
    &["lint"],
    &["typecheck", "type-check", "check-types", "check:types"],
    &["build"],
    &["test:unit", "test"],
];
/// A script that only runs one of these starts no app.
const COMPILERS: [&str; 3] = ["tsc ", "tsup ", "rollup "];

impl Discovery {
    pub(super) fn node(&mut self, folder: &Folder<'_>) {
        if !folder.has("package.json") {
            return;
        }
        self.stack("Node");
        let package = self.manifest(folder, "package.json");
        let dependencies: Vec<&str> = ["dependencies", "devDependencies", "optionalDependencies"]
            .iter()
            .flat_map(|kind| keys(&package[kind]))
            .collect();
        for (_, framework) in FRAMEWORKS.iter().filter(|(name, _)| dependencies.contains(name)) {
            self.stack(framework);
        }
        if package["type"] == "module" {
            self.convention("JavaScript is written as ES modules.");
        }
        let manager = manager(folder, &package);
        if !dependencies.is_empty() || is_workspace(folder) {
            self.install_packages(folder, &package, manager);
        }
        if folder.has_like("playwright.config.") || dependencies.contains(&"@playwright/test") {
            self.profile.playwright = true;
            self.install("npx playwright install chromium || echo 'Playwright has no browser of its own.'");
        }

        let script = |name: &str| script_of(&package, name);
        let chosen = SCRIPTS.map(|names| names.iter().copied().find(|name| script(name).is_some()));
        let [.., types, build, test] = chosen;
        if types.or(build).is_none() && folder.has("tsconfig.json") && dependencies.contains(&"typescript") {
            self.check("npx tsc --noEmit");
        }
        for name in chosen.into_iter().flatten() {
            // `bun test` is Bun's own runner.
            let run = if name == "test" && manager != "bun" { "" } else { "run " };
            // An audit asks the registry, which no check can reach.
            let audits = ["pre", "post"]
                .iter()
                .filter_map(|when| script(&format!("{when}{name}")))
                .any(|hook| hook.split(' ').any(|word| word == "audit" || word == "aud"));
            self.check(format!(
                "{manager} {run}{name}{}",
                if audits && manager == "npm" { " --ignore-scripts" } else { "" }
            ));
        }
        let is_test = |path: &&str| (path.contains(".test.") || path.starts_with("test/")) && path.ends_with("js");
        if test.is_none() && folder.paths().find(is_test).is_some_and(|path| folder.text(path).contains("node:test")) {
            self.check("node --test");
        }
        if test.is_none() && is_workspace(folder) {
            self.test_members(folder, manager);
        }
        let serves = |command: &&str| !COMPILERS.iter().any(|own| command.starts_with(own)) || command.contains('&');
        let mut starts = ["dev", "start", "serve"].iter().filter_map(|name| Some((name, script(name).filter(serves)?)));
        if let Some((name, command)) = starts.next() {
            let dashes = if manager == "npm" { " --" } else { "" };
            // Vite takes no port from the environment.
            let port =
                if command.starts_with("vite") { format!("{dashes} --port ${{PORT:-5173}}") } else { String::new() };
            self.starts_with(format!("{manager} run {name}{port}"));
        }
    }

    fn test_members(&mut self, folder: &Folder<'_>, manager: &str) {
        let members = folder.paths().filter_map(|path| path.strip_suffix("/package.json"));
        for member in members.filter(|member| !is_sample(member)) {
            let package = self.manifest(folder, &format!("{member}/package.json"));
            if let (Some(_), Ok(member)) = (script_of(&package, "test"), shlex::try_quote(member)) {
                self.check(format!("cd ./{member} && {manager} run test"));
            }
        }
    }

    fn install_packages(&mut self, folder: &Folder<'_>, package: &Value, manager: &str) {
        let pinned = package["packageManager"].as_str().and_then(|name| name.split(['@', '+']).nth(1));
        let install = "npm install --global --prefix ~/.local";
        match (manager, pinned.filter(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))) {
            ("npm", _) => {}
            ("yarn", Some(version)) if !version.starts_with("1.") => {
                self.install(format!("{install} @yarnpkg/cli-dist@{version}"));
            }
            (_, Some(version)) => self.install(format!("{install} {manager}@{version}")),
            (_, None) => self.install(format!("command -v {manager} || {install} {manager}")),
        }
        self.install(match manager {
            "npm" if folder.has("package-lock.json") || folder.has("npm-shrinkwrap.json") => "npm ci".into(),
            "npm" => "npm install --no-package-lock".into(),
            // Each keeps to its lock file when CI is set.
            _ => format!("{manager} install"),
        });
    }
}

pub(super) fn is_workspace(folder: &Folder<'_>) -> bool {
    folder.has("pnpm-workspace.yaml") || folder.text("package.json").contains("\"workspaces\"")
}

fn script_of<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    package["scripts"][name].as_str().filter(|text| !text.contains("no test specified"))
}

fn manager(folder: &Folder<'_>, package: &Value) -> &'static str {
    let managers =
        [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("bun", "bun.lock"), ("npm", "package-lock.json")];
    let named = package["packageManager"].as_str().and_then(|name| name.split('@').next());
    let by_name = managers.iter().find(|(name, _)| named == Some(name));
    by_name.or_else(|| managers.iter().find(|(_, lock)| folder.has_like(lock))).map_or("npm", |(name, _)| name)
}
