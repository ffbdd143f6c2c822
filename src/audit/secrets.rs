//! Recognising secrets, so that they can be pointed at and never repeated.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::code::{self, built};
use crate::codebase::{ending_of, is_program, name_of};

pub(super) const HIDDEN: &str = "[secret]";

/// The sections of `config/audit/secrets.toml`, from the surest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Issued,
    Local,
    Named,
    Assigned,
    Bare,
    Environment,
}

static RULES: LazyLock<Vec<(Shape, String, Regex)>> = LazyLock::new(|| {
    let sections: BTreeMap<Shape, BTreeMap<String, String>> =
        toml::from_str(include_str!("../../config/audit/secrets.toml")).expect("the embedded patterns are valid");
    let rules = sections.into_iter().flat_map(|(shape, rules)| rules.into_iter().map(move |rule| (shape, rule)));
    rules.map(|(shape, (kind, pattern))| (shape, kind, built(&pattern))).collect()
});

static BLANK: LazyLock<Regex> = LazyLock::new(|| {
    built(
        r"(?i)(?-i:EXAMPLE)|xxxxx|0{12}|\*\*\*|\.\.\.|your|redacted|placeholder|change.?(?:me|this|in)|replace|^[$%<{\[]|\$[{(]|\{\w*\}|\{\{",
    )
});
static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
    built(
        r"(?i)example|sample|dummy|fake|test|mock|abcdef|123456|passw|secret|token|://\w+:(?:pass|postgres|guest)|@127\.",
    )
});
/// A setting that is public by design, or whose value is a path or a word for development.
static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    built(
        r#"(?i)^[^=]*(?:public|publishable|site_?key|anon|vite_|react_app_)|=[ \t"']*(?:[.~]|/[a-z_.-]{2,}/|\w+://|pk_|(?:password|postgres)\b|.*(?:dev|test|example|dummy|fake|local))"#,
    )
});
/// A name, a path or an address, as in `password = "auth.password_v2"`.
static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    built(
        r"^(?:[-_./:@]*(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}[-_./:]|[-_./:][A-Z]{2,}|v)\d{0,3})+[-_./:]*$|://|^[.~!]|^/[a-z_.-]{2,}/|\w\(.*\)$|\[[\w-]+\]|\\[wd]",
    )
});

#[derive(Clone, Debug)]
pub struct Secret {
    /// Such as "an AWS access key".
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Whether its values need no quotes.
pub fn is_settings(path: &str) -> bool {
    let name = name_of(path);
    name.starts_with(".env")
        || name.starts_with("Dockerfile")
        || matches!(ending_of(path), "env" | "yml" | "yaml" | "ini" | "cfg" | "conf" | "properties" | "sh" | "npmrc")
        || name == "credentials"
}

/// The secrets in a file, in order. `product` is the part of it that [`code::product`] gives.
pub fn find(path: &str, text: &[u8], product: &[u8]) -> Vec<Secret> {
    let applies = |shape: Shape| match shape {
        Shape::Bare => is_settings(path),
        Shape::Environment => matches!(name_of(path), ".env" | ".env.local" | ".env.prod" | ".env.production"),
        _ => true,
    };
    let bare = LazyCell::new(|| code::without_comments(path, text));
    let (is_code, mut found) = (|offset: usize| bare[offset] == text[offset], BTreeMap::new());
    for (shape, kind, pattern) in RULES.iter().filter(|(shape, ..)| applies(*shape)) {
        let searched = if *shape == Shape::Issued { text } else { product };
        for captures in pattern.captures_iter(searched) {
            let (whole, secret) = (captures.get_match(), captures.get(1).unwrap_or(captures.get_match()));
            let value = secret.as_bytes();
            let is_real = match shape {
                // Inside a longer run of letters it is a chance piece of encoded data.
                Shape::Issued => {
                    !text[..whole.start()].last().is_some_and(|byte| byte.is_ascii_alphanumeric() && *byte != b't')
                        // A signed address shows the key's id to everyone, by design.
                        && !text[..whole.start()].ends_with(b"Credential=")
                        && (product.get(whole.start()) == text.get(whole.start()) && is_code(whole.start())
                            || !MADE_UP.is_match(value) && is_varied(value))
                }
                Shape::Local => value.len() > 200 || !MADE_UP.is_match(whole.as_bytes()),
                Shape::Named => is_program(path) && is_code(whole.start()) && !is_label(whole.as_bytes(), value),
                Shape::Assigned | Shape::Bare => looks_random(value) && !ends_phrase(text, whole.start()),
                Shape::Environment => !STAND_IN.is_match(whole.as_bytes()),
            };
            // Any few letters turn up by chance in a long key.
            if is_real && (value.len() > 200 || !BLANK.is_match(value)) {
                let is_allowed = code::is_allowed(code::line_at(text, whole.start()));
                found.entry(secret.start()).or_insert((!is_allowed).then(|| Secret { kind, range: secret.range() }));
            }
        }
    }
    found.into_values().flatten().collect()
}

/// Whether a word such as "token" ends a quoted phrase or path, and so names no variable.
fn ends_phrase(text: &[u8], offset: usize) -> bool {
    let is_outside = |byte: &&u8| !byte.is_ascii_alphanumeric() && !b"_.-".contains(byte);
    let is_quote = |byte: Option<&u8>| matches!(byte, Some(b'"' | b'\''));
    is_quote(text[offset..].iter().find(is_outside))
        && !is_quote(text[..offset].iter().rev().take(200).find(is_outside))
}

/// Whether a value is only a name, as in `SECRET_KEY = "secret-key"`, or says that it is for development.
fn is_label(assignment: &[u8], value: &[u8]) -> bool {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| built(r"^[A-Z_]+$|[./]|access_key$|(?i:dev|test|example|dummy|fake|mock)"));
    let letters = |text: &[u8]| String::from_utf8_lossy(text).to_lowercase().replace(['_', '-'], "");
    let name =
        letters(assignment.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next().unwrap_or_default());
    LABEL.is_match(value) || letters(value) == name
}

fn is_varied(value: &[u8]) -> bool {
    value.iter().collect::<std::collections::BTreeSet<_>>().len() >= (value.len() / 2).min(12)
}

fn looks_random(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || value.len() >= 24 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    value.is_ascii() && is_mixed && is_varied(value) && !WORDS.is_match(value) && !MADE_UP.is_match(value)
}

/// Whatever a file gives to a name that sounds like a secret's. It is too little to report, and enough to hide.
pub fn suspects(path: &str, text: &str) -> Vec<String> {
    const NAME: &str = r#"(?:_KEY|(?i:secret|passw(?:or)?d|_pass|passphrase|pwd|token|(?:api|access|secret|private|signing|encryption)[_-]?key))["']?\]?(?:: ?&?\w+)?[ \t]*(?::=|=>|[:=])[ \t]*"#;
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| built(&format!(r#"{NAME}b?["'`]([^"'`\n]{{6,200}})["'`]"#)));
    static BARE: LazyLock<Regex> = LazyLock::new(|| built(&format!(r#"{NAME}["']?([^\s"'`]{{6,200}})"#)));
    let patterns = [Some(&*QUOTED), is_settings(path).then(|| &*BARE)].into_iter().flatten();
    let values = patterns.flat_map(|pattern| pattern.captures_iter(text.as_bytes())).filter_map(|found| found.get(1));
    let values = values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    values.filter(|value| !matches!(value.to_lowercase().as_str(), "password" | "secret")).collect()
}

/// The text without whatever has the shape of a secret, and without the `known` ones.
pub fn redact(text: &str, known: &[String]) -> String {
    let mut text = known.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN)).into_bytes();
    for (shape, _, pattern) in RULES.iter() {
        let secrets = pattern.captures_iter(&text).map(|captures| captures.get(1).unwrap_or(captures.get_match()));
        let secrets = secrets.filter(|secret| *shape < Shape::Assigned || looks_random(secret.as_bytes()));
        let ranges: Vec<_> = secrets.map(|secret| secret.range()).collect();
        ranges.into_iter().rev().for_each(|range| drop(text.splice(range, HIDDEN.bytes())));
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// Like [`redact`], for commands and their output, where a password of any shape is known by its place.
pub fn redact_commands(text: &str) -> String {
    const NAME: &str = r"(?i:secret|passw(?:or)?d|passphrase|[_-]pass|_pwd|token|api[_-]?key|[_-]key|credentials?)";
    static PLACED: LazyLock<Regex> = LazyLock::new(|| {
        let before = [
            &format!(r#"{NAME}(?:=|\\?": ?)"#),
            r"(?i:--[\w-]*(?:password|passphrase|token|api-key) +)",
            r"(?i:\bauthorization: *(?:\w+ +)?|\b(?:x-[\w-]*|private-)(?:key|token): *)",
            r#"\bcurl\b[^\n|;]*? (?:-u|--user)[ =]?["']?[^\s:]*:"#,
            r"\b(?:mysql|mariadb)[^\n|;]*? -p",
            r"\b(?:sshpass|docker login[^\n|;]*?) -p *",
            r"\bredis-cli\b[^\n|;]*? -a +|\b(?:requirepass|masterauth) +",
            &format!(r"\bname: *\S*{NAME}\S*\s+value: *"),
        ];
        let value = r#"\\?"([^"\n]+)"|'([^'\n]+)'|([^\s"'`&;|-][^\s"'`&;|]*)"#;
        built(&format!(r"(?:{})(?:{value})|://[^\s:/@]*:([^\s/@]+)@", before.join("|")))
    });
    // A variable's name is no secret, nor is a command that fetches one.
    static CODE: LazyLock<Regex> = LazyLock::new(|| built(r"^\$[A-Z_{]|[$<>]\(|`|^\[[A-Z_]+\]$"));
    let mut text = redact(text, &[]).into_bytes();
    let values = PLACED.captures_iter(&text).filter_map(|captures| captures.iter().skip(1).flatten().next());
    let ranges: Vec<_> = values.filter(|value| !CODE.is_match(value.as_bytes())).map(|value| value.range()).collect();
    ranges.into_iter().rev().for_each(|range| drop(text.splice(range, HIDDEN.bytes())));
    String::from_utf8_lossy(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `~` stands for random characters, so that this file holds nothing that a scanner would flag.
    fn filled(text: &str) -> String {
        text.replace('~', &["q7Lm", "Zx2R", "w9Tb", "K4nV", "c8Hd", "Y3sJ", "f6Gp", "U5eA", "r1Ni"].concat())
    }

    #[test]
    fn secrets_are_found_and_hidden() {
        let cases = [
            ("a.js", "const t = 'ghp_~'", "a GitHub token"),
            ("a.py", "stripe.api_key = \"sk_live_~\"", "a Stripe key"),
            ("a.py", "app.config['SECRET_KEY'] = '~'", "a hard-coded key"),
            ("a.py", "os.getenv('JWT_SECRET', '~')", "a hard-coded secret"),
            ("a.ts", "const key = process.env.JWT_SECRET || '~'", "a hard-coded key"),
            ("a.py", concat!("JWT_SECRET", " = 'keyboardcat'"), "a hard-coded key"),
            ("a.rs", "const API_KEY: &str = \"~\";", "a hard-coded secret"),
            (".env", "DB_PASSWORD=~\r\n", "a secret setting"),
            ("a.go", "dsn := \"postgres://app:~@db.internal/app\"", "a password in an address"),
            ("a.json", concat!("\"-----BEGIN PRIVATE", " KEY-----\\n~\\n~\\n\""), "a private key"),
        ];
        for (path, text, kind) in cases {
            let text = filled(text);
            let kinds: Vec<_> = find(path, text.as_bytes(), text.as_bytes()).iter().map(|secret| secret.kind).collect();
            assert_eq!(kinds, [kind], "{text}");
            assert!(!redact(&text, &[]).contains(&filled("~")), "{text}");
        }
    }

    #[test]
    fn a_short_password_counts_among_real_settings() {
        let found = |text: &str| find(".env", text.as_bytes(), text.as_bytes()).len();
        assert_eq!(["ADMIN_PASSWORD=hunter2\n", "DB_PASSWORD=false\n", "MAX_TOKEN=100000\n"].map(found), [1, 0, 0]);
    }

    #[test]
    fn a_password_in_a_command_is_known_by_its_place() {
        for command in [
            "PGPASSWORD=~ psql",
            "with DB_PASS=\"~\"",
            "vault --token ~ read",
            "vault --token='~'",
            "mysql -u root -p~ shop",
            "curl -su x -u admin:~ https://a",
            "curl -H 'X-Api-Key: ~' a",
            "curl -H \"Authorization: token ~\"",
            "curl a?token=~&b",
            "curl -d '{\"password\": \"~\"}'",
            "redis-cli -a ~ ping",
            "open redis://:~@localhost",
            "sshpass -p ~ ssh a",
            "requirepass ~",
            "- name: DB_PASSWORD\n  value: ~",
        ] {
            assert_eq!(redact_commands(&command.replace('~', "plum")), command.replace('~', HIDDEN));
        }
        for harmless in
            ["TOKEN=$TOKEN a", "a --token \"$(cat b)\"", "mkdir -p a", "docker run -u 1:1 a", "invalid token: expired"]
        {
            assert_eq!(redact_commands(harmless), harmless);
        }
    }

    #[test]
    fn look_alikes_are_not() {
        let cases = [
            ("a.js", "const token = process.env.GITHUB_TOKEN"),
            ("a.js", "password: 'errors.password_too_short2'"),
            ("a.js", "token = 'your-api-token-1234'"),
            ("a.js", "const t = 'ghp_~' // audit:allow"),
            ("a.py", "types = {'Cloud::Gateway::ApiKey': '~'}"),
            ("a.json", "{'clientRequestToken': '~'}"),
            ("a.py", "JWT_SECRET = 'jwt-secret'; SECRET_KEY = 'dev-only'; DB_PASSWORD = 'PG_PASS'"),
            ("a.py", "SECRET_KEY = 'aws_secret_access_key' # as in login(password='password1')"),
            ("a.js", "data = 'QUJDghp_~'"),
            ("a.py", "url = f'postgres://app:{password}@db.internal/app'"),
            ("a.py", "if line == '-----BEGIN PRIVATE KEY-----':"),
            ("a.py", "token = self.next_token2_of(stream)"),
            ("a.yml", "token: ${{ secrets.NPM_TOKEN }}"),
            ("a.yml", "url: postgres://app:hunter22@localhost/app"),
        ];
        for (path, text) in cases {
            let text = filled(text);
            assert!(find(path, text.as_bytes(), text.as_bytes()).is_empty(), "{text}");
        }
    }
}
