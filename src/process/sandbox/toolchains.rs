//! Finding what programs need in order to build and test, without the credentials that lie beside it.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::Environment;
use crate::error::{OnPath, Result};
use crate::files::{self, Durability};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu \
    /home/linuxbrew/.linuxbrew /opt/homebrew /System/Library /System/Cryptexes /Library/Developer /Library/Frameworks \
    /Library/Java /Library/Apple /Applications/Xcode.app /private/var/db/timezone /private/var/select \
    /opt/google/chrome";

/// The rest of `/etc` is where services keep their secrets.
const ETC: &str = "alternatives ca-certificates crypto-policies debian_version fonts gai.conf group host.conf hosts \
    ld.so.cache ld.so.conf ld.so.conf.d localtime mime.types nsswitch.conf os-release passwd pki/ca-trust \
    pki/tls/certs pki/tls/cert.pem protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo \
    timezone chromium.d";
/// How the names of the languages' own folders in `/etc` start.
const ETC_LANGUAGES: [&str; 6] = ["java", "perl", "php", "python", "ruby", "ghc"];

/// A toolchain's variable, its usual place in the user's home, and the parts to show if not all of it.
const MANAGED: [(&str, &str, &[&str]); 13] = [
    ("RUSTUP_HOME", ".rustup", &[]),
    ("PYENV_ROOT", ".pyenv", &[]),
    ("PYTHONUSERBASE", ".local", &["lib"]),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", &[]),
    ("NVM_DIR", ".nvm", &["versions", "alias", "nvm.sh"]),
    ("VOLTA_HOME", ".volta", &[]),
    ("RBENV_ROOT", ".rbenv", &[]),
    ("ASDF_DATA_DIR", ".asdf", &[]),
    ("MISE_DATA_DIR", ".local/share/mise", &[]),
    ("SDKMAN_DIR", ".sdkman", &["candidates"]),
    ("GOMODCACHE", "go/pkg/mod", &[]),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", &[]),
    ("JAVA_HOME", ".jdk", &[]),
];

const HARMLESS_VARIABLES: [&str; 8] =
    ["LANG", "LC_ALL", "TZ", "USER", "LOGNAME", "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "GOROOT"];

#[derive(Default)]
pub struct Toolchains {
    pub readable: Vec<PathBuf>,
    pub environment: Environment,
}

/// Finds the user's toolchains, and sets up `scratch`, which becomes the sandbox's `HOME`, for them.
pub fn find(scratch: &Path, online: bool) -> Result<Toolchains> {
    let mut found = Toolchains::default();
    found.add_system();
    let path = crate::process::search_path();
    found.readable.extend(path.iter().flat_map(|folder| installation_of(folder)));
    found.set("PATH", std::env::join_paths(path).unwrap_or_default());
    for (variable, usual, parts) in MANAGED {
        let Some(root) = folder_of(variable, usual) else { continue };
        found.readable.extend(if parts.is_empty() { &[""] } else { parts }.iter().map(|part| root.join(part)));
        found.set(variable, root);
    }
    found.add_cargo(&scratch.join(".cargo"), online)?;
    found.set("TERM", "dumb");
    found.set("NO_COLOR", "1");
    found.environment.extend(HARMLESS_VARIABLES.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?))));
    Ok(found)
}

impl Toolchains {
    fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.insert(name.into(), value.as_ref().into());
    }

    fn add_system(&mut self) {
        self.readable.extend(SYSTEM.split_whitespace().map(PathBuf::from));
        self.readable.extend(ETC.split_whitespace().map(|name| Path::new("/etc").join(name)));
        let entries = std::fs::read_dir("/etc").into_iter().flatten().flatten();
        let is_language = |name: &OsStr| ETC_LANGUAGES.iter().any(|start| name.to_string_lossy().starts_with(start));
        self.readable.extend(entries.filter(|entry| is_language(&entry.file_name())).map(|entry| entry.path()));
    }

    /// Cargo keeps its tokens beside its downloads, so it gets a home of its own that has only the downloads.
    fn add_cargo(&mut self, own: &Path, online: bool) -> Result<()> {
        let Some(real) = folder_of("CARGO_HOME", ".cargo") else { return Ok(()) };
        // With the network it downloads for itself, which it cannot do into a read-only folder.
        if online {
            return Ok(());
        }
        self.set("CARGO_NET_OFFLINE", "true");
        files::private_folder(own)?;
        for part in ["registry", "git"].into_iter().filter(|part| real.join(part).is_dir()) {
            symlink(real.join(part), own.join(part)).on_path("create", own)?;
            self.readable.push(real.join(part));
        }
        // Downloads from a mirror are filed under its address.
        let settings = std::fs::read_to_string(real.join("config.toml")).ok().and_then(|text| text.parse().ok());
        let Some(mut settings): Option<toml::Table> = settings else { return Ok(()) };
        settings.retain(|key, value| key == "source" && !value.to_string().contains('@'));
        files::replace(&own.join("config.toml"), settings.to_string().as_bytes(), Durability::Rebuildable)
    }
}

fn folder_of(variable: &str, usual: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(usual))).filter(|path| path.is_dir())
}

/// A folder of programs, with the libraries that were installed beside it.
fn installation_of(programs: &Path) -> Vec<PathBuf> {
    let mut paths = vec![programs.to_owned()];
    let is_home = |prefix: &Path| std::env::home_dir().is_some_and(|home| home == prefix);
    if let Some(prefix) = programs.parent().filter(|prefix| programs.ends_with("bin") && !is_home(prefix)) {
        paths.extend(["lib", "lib64", "libexec", "include", "pyvenv.cfg"].map(|part| prefix.join(part)));
        if prefix.join("pkg/tool").is_dir() {
            paths.extend(["pkg", "src", "go.env", "VERSION"].map(|part| prefix.join(part)));
        }
    }
    paths
}

/// A command's program, with the package that it is part of, and the files that its arguments name.
pub fn files_of(argv: &[String]) -> Vec<PathBuf> {
    let named = argv.iter().map(|arg| arg.split_once('=').filter(|_| arg.starts_with('-')).map_or(&**arg, |arg| arg.1));
    let mut files: Vec<PathBuf> =
        named.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file()).collect();
    let program = argv.first().and_then(|name| crate::process::find_program(name));
    if let Some(real) = program.as_ref().and_then(|program| program.canonicalize().ok()) {
        files.extend(real.ancestors().filter(|folder| folder.ends_with("node_modules")).map(Path::to_owned));
        let in_environment = |folder: &&Path| folder.with_file_name("pyvenv.cfg").is_file();
        let folders = program.iter().chain([&real]).filter_map(|program| program.parent());
        files.extend(folders.filter(in_environment).flat_map(installation_of));
    }
    files.extend(program);
    files
}
