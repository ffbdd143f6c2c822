//! The files of a repository, and what each is for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::config::expand_tilde;
use crate::error::{Error, OnPath, Result};
use crate::files;

const MAX_FILES: usize = 500_000;

/// Folders that tools fill.
const INSTALLED: &str = ".git .hg .svn .jj node_modules bower_components site-packages __pycache__ .venv .tox .nox \
    .mypy_cache .pytest_cache .ruff_cache .next .nuxt .svelte-kit .turbo .terraform .yarn";
const TESTS: &str = "test tests __tests__ __mocks__ spec specs e2e cypress testdata test-data test_data fixtures \
    __fixtures__ __snapshots__ benches benchmarks fuzz";
const EXAMPLES: &str = "example examples sample samples demo demos doc docs docs_src";
const BORROWED: &str = "vendor vendored _vendor third_party third-party thirdparty";
const BUILT: &str = "dist build out coverage";
const PROGRAMS: &str = "rs go py js jsx mjs cjs ts tsx mts cts vue svelte rb php java kt cs swift ex c cc cpp";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// The project's own code and configuration.
    Product,
    Test,
    /// Documentation, examples and templates to copy.
    Example,
    /// Built from other files, or copied from another project.
    Generated,
}

#[derive(Clone, Debug)]
pub struct File {
    /// From the root.
    pub path: String,
    pub purpose: Purpose,
}

impl File {
    /// Its purpose, given that a minified program is built wherever it lies.
    pub fn purpose_with(&self, text: &str) -> Purpose {
        if is_program(&self.path) && is_minified(text) { Purpose::Generated } else { self.purpose }
    }

    /// One that is judged by its path alone.
    pub fn at(path: &str) -> Self {
        Self { path: path.into(), purpose: purpose(path, true) }
    }
}

#[derive(Clone, Debug)]
pub struct Codebase {
    pub root: PathBuf,
    /// In the order of their paths.
    pub files: Vec<File>,
}

impl Codebase {
    /// The real path of a folder that the user names.
    pub fn locate(path: &Path) -> Result<PathBuf> {
        let root = expand_tilde(path).canonicalize().on_path("find", path)?;
        if !root.is_dir() {
            return Err(Error::invalid(format!("{} is not a folder.", path.display())).hint("Name the one it is in."));
        }
        Ok(root)
    }

    /// Lists what is `tracked` by git and what its ignore files would let in. Links are never followed.
    pub fn list(root: &Path, tracked: Vec<String>) -> Result<Self> {
        let in_git = !tracked.is_empty();
        let mut walk = ignore::WalkBuilder::new(root);
        // Rules that belong to this machine would make one tree give two answers.
        walk.standard_filters(false).git_ignore(true).parents(in_git).require_git(in_git);
        walk.filter_entry(|entry| entry.depth() == 0 || !is_installed(entry));
        let mut paths = BTreeSet::new();
        for entry in walk.build() {
            let entry = entry.map_err(|error| {
                Error::failed(format!("Cannot list the files: {error}.")).hint("Check its permissions, or ignore it.")
            })?;
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                paths.extend(entry.path().strip_prefix(root).ok().map(|path| path.to_string_lossy().into_owned()));
            }
            if paths.len() > MAX_FILES {
                return Err(Error::invalid(format!("{} has over {MAX_FILES} files.", root.display()))
                    .hint("Name one repository."));
            }
        }
        for path in tracked {
            let is_plain =
                || root.join(&path).canonicalize().is_ok_and(|real| real == root.join(&path) && real.is_file());
            if !paths.contains(&path) && !path.split('/').any(|part| is_among(part, INSTALLED)) && is_plain() {
                paths.insert(path);
            }
        }
        // A published package often has nothing but its build.
        let has_sources = paths.iter().any(|path| is_program(path) && purpose(path, true) == Purpose::Product);
        let file = |path: &String| File {
            purpose: if is_compiled(path, &paths) { Purpose::Generated } else { purpose(path, has_sources) },
            path: path.clone(),
        };
        let files = paths.iter().map(file).collect();
        Ok(Self { root: root.into(), files })
    }

    /// A file's text, unless it is binary.
    pub fn text(&self, path: &str, limit: u64) -> Result<Option<String>> {
        let bytes = files::read_bytes(&self.root.join(path), limit)?;
        Ok(Some(decode(&bytes)).filter(|text| !text.contains('\0')))
    }
}

/// A source file's text. Where carriage returns alone end its lines, a comment must not swallow the rest.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") }
}

/// Maps items on every core, and keeps their order.
pub fn in_parallel<'a, T: Sync, U: Send>(items: &'a [T], work: impl Fn(usize, &'a T) -> U + Sync) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let share = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|number| Some((number, work(number, items.get(number)?)))).collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..cores).map(|_| scope.spawn(share)).collect();
        let mut done = share();
        others.into_iter().for_each(|other| done.extend(other.join().expect("the work does not panic")));
        done
    });
    done.sort_unstable_by_key(|(number, _)| *number);
    done.into_iter().map(|(_, value)| value).collect()
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn ending_of(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}

pub fn is_program(path: &str) -> bool {
    is_among(ending_of(path), PROGRAMS)
}

/// Whether a program's lines are too long for a person to have written them.
pub fn is_minified(text: &str) -> bool {
    text.len() > 5000 && text.len() / text.lines().count() > 500
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_installed(entry: &ignore::DirEntry) -> bool {
    let is_marked = || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| entry.path().join(mark).exists());
    entry.file_name() == ".git"
        || entry.file_type().is_some_and(|kind| kind.is_dir())
            && (is_among(&entry.file_name().to_string_lossy(), INSTALLED) || is_marked())
}

/// Whether a script lies beside the one that it was probably made from, or beside another form of itself.
fn is_compiled(path: &str, all: &BTreeSet<String>) -> bool {
    const FORMS: [&str; 7] = [".ts", ".js", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts"];
    let form = FORMS.iter().enumerate().rev().find_map(|(rank, ending)| Some((rank, path.strip_suffix(ending)?)));
    form.is_some_and(|(rank, stem)| FORMS[..rank].iter().any(|ending| all.contains(&format!("{stem}{ending}"))))
}

fn purpose(path: &str, has_sources: bool) -> Purpose {
    let (name, folders) = (name_of(path), folder_of(path).split('/'));
    // Below these, "build" and "example" are names like any other, as in com.example.
    let outer = folders.clone().take_while(|folder| !is_among(folder, "src app internal pkg cmd"));
    let stem = name.split('.').next().unwrap_or(name);
    let marked = |marks: &str| name.split('.').skip(1).any(|part| is_among(part, marks));
    let named_as_test = marked("test spec cy test-d")
        || is_among(stem, "test tests conftest")
        || stem.starts_with("test_")
        || ["_test", "_tests", "_spec"].iter().any(|end| stem.ends_with(end));
    if folders.clone().any(|folder| is_among(folder, BORROWED))
        || has_sources && outer.clone().any(|folder| is_among(folder, BUILT))
        || marked("min map lock pb bundle")
        || name.contains("-lock.")
    {
        Purpose::Generated
    } else if folders.clone().any(|folder| is_among(folder, TESTS)) || named_as_test && is_program(name) {
        Purpose::Test
    } else if outer.clone().any(|folder| is_among(folder, EXAMPLES))
        || stem.starts_with("example")
        || !is_program(name) && marked("example sample template dist test md mdx rst adoc")
    {
        Purpose::Example
    } else {
        Purpose::Product
    }
}

#[cfg(test)]
mod tests {
    use super::Purpose::{Example, Generated, Product, Test};

    #[test]
    fn a_path_tells_what_a_file_is_for() {
        let cases = [
            (Product, "src/build/plan.rs src/main/java/com/example/App.java .env .github/workflows/test.yml latest.py"),
            (Test, "tests/a.rs src/a.test.ts a_test.go pkg/test_a.py src/dates/tests.rs internal/testdata/key.pem"),
            (Example, "README.md .env.example examples/server.js docs/conf.py"),
            (Generated, "dist/a.js a.min.js vendor/a/a.go Cargo.lock package-lock.json api.pb.go"),
        ];
        for (purpose, paths) in cases {
            paths.split(' ').for_each(|path| assert_eq!(super::purpose(path, true), purpose, "{path}"));
        }
        assert_eq!(super::purpose("dist/a.js", false), Product);
    }
}
