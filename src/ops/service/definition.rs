//! The text of a systemd unit or a launchd property list.

use std::fmt::Write;

use super::Manager;

pub(super) const LABEL: &str = "lodge";
/// Tells Lodge's own file from one that the user wrote.
pub(super) const MARK: &str = "Written by `lodge service install`, which replaces any changes.";

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub program: String,
    pub home: String,
    /// Besides the home. Never a secret: the file is readable, and managers show it.
    pub environment: Vec<(&'static str, String)>,
    pub log: String,
}

impl Definition {
    pub fn text(&self, manager: Manager) -> String {
        let mut variables = self.home_line(manager);
        self.environment.iter().for_each(|(name, value)| variables += &variable(manager, name, value));
        match manager {
            Manager::Systemd => self.unit(&variables),
            Manager::Launchd => self.property_list(&variables),
        }
    }

    pub fn home_line(&self, manager: Manager) -> String {
        variable(manager, "LODGE_HOME", &self.home)
    }

    fn unit(&self, variables: &str) -> String {
        // systemd refuses a program whose path has these characters, however it is quoted, but takes it as an argument.
        let start = if self.program.contains(|c: char| c.is_control() || "\"'\\$*?[".contains(c)) {
            format!("/bin/sh -c 'exec \"$$0\" serve' {}", quoted(&self.program.replace('$', "$$")))
        } else {
            format!("{} serve", quoted(&self.program))
        };
        format!(
            "# {MARK}
[Unit]
Description=Lodge, a personal knowledge hub

[Service]
ExecStart={start}
{variables}Restart=on-failure
RestartSec=10
# Runs have their own processes, which outlast a restart of the daemon.
KillMode=process

[Install]
WantedBy=default.target
"
        )
    }

    fn property_list(&self, variables: &str) -> String {
        let (program, log) = (escaped(&self.program), escaped(&self.log));
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array><string>{program}</string><string>serve</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardErrorPath</key><string>{log}</string>
</dict>
</plist>
"#
        )
    }
}

fn variable(manager: Manager, name: &str, value: &str) -> String {
    match manager {
        Manager::Systemd => format!("Environment={}\n", quoted(&format!("{name}={value}"))),
        Manager::Launchd => format!("    <key>{name}</key><string>{}</string>\n", escaped(value)),
    }
}

/// One word of a unit file.
fn quoted(text: &str) -> String {
    let mut word = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => word.extend(['\\', c]),
            '%' => word.push_str("%%"),
            c if c.is_ascii_control() => _ = write!(word, "\\x{:02x}", c as u8),
            c => word.push(c),
        }
    }
    word + "\""
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
