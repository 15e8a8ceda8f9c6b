//! A throwaway home and project, and the ways to put a question to the binary.

use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const WEAVE: &str = env!("CARGO_BIN_EXE_weave");

/// A policy made of front matter and `body`.
pub fn ward(body: &str) -> String {
    format!("---\nward: \"1.0\"\n---\n\n{body}\n")
}

/// A policy that denies each `op: glob` and allows the rest.
pub fn deny(rules: &[&str]) -> String {
    let rules: String = rules.iter().map(|rule| format!("  - {rule}\n")).collect();
    ward(&format!("## Filesystem\n\ndeny:\n{rules}default: allow\n"))
}

/// Runs a property on the same `cases` inputs every time.
pub fn seeded(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs `command` to its end with `stdin` as its input.
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // A command may exit without reading its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// What Claude Code makes of this hook reply: "allow", "ask" or "deny".
    pub fn decision(&self) -> String {
        // A fail-open hook that crashed lets the call run, which must not pass for an allow.
        for sign in ["weave did not check this", "internal error", "panicked"] {
            assert!(!self.stderr.contains(sign) && !self.stdout.contains(sign), "{self:?}");
        }
        self.decision_even_if_unchecked()
    }

    /// For a test of the fail modes themselves.
    pub fn decision_even_if_unchecked(&self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        if self.stdout.trim().is_empty() {
            return "allow".to_owned();
        }
        let decision = &self.json()["hookSpecificOutput"]["permissionDecision"];
        assert_ne!(decision, "allow", "a grant would skip the user's own prompt");
        decision.as_str().unwrap_or("allow").to_owned()
    }
}

pub struct World {
    _root: TempDir,
    pub home: PathBuf,
    /// `project` in the home directory.
    pub project: PathBuf,
    pub env: Vec<(String, String)>,
}

impl World {
    /// An empty home and project.
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let real = root.path().canonicalize().unwrap();
        let home = Path::new(real.to_str().unwrap().trim_start_matches(r"\\?\")).join("home");
        let project = home.join("project");
        fs::create_dir_all(&project).unwrap();
        let mut env = vec![
            ("HOME".to_owned(), home.display().to_string()),
            ("PATH".to_owned(), "/usr/local/bin:/usr/bin:/bin".to_owned()),
        ];
        if cfg!(windows) {
            env.push(("USERPROFILE".to_owned(), home.display().to_string()));
            env.extend(
                ["PATH", "SystemRoot"].map(|name| (name.into(), std::env::var(name).unwrap())),
            );
        }
        Self { _root: root, home, project, env }
    }

    /// The home of `tests/data/fixture.json`, whose project is a git repository with changes.
    pub fn furnished() -> Self {
        let world = Self::new();
        let fixture: Value = serde_json::from_str(include_str!("../data/fixture.json")).unwrap();
        let pairs = |value: &Value| -> Vec<(String, String)> {
            let entries = value.as_object().unwrap().iter();
            entries.map(|(name, text)| (name.clone(), text.as_str().unwrap().to_owned())).collect()
        };
        let committed = pairs(&fixture["git"]["committed_as"]);
        for (name, content) in pairs(&fixture["files"]).iter().chain(&committed) {
            world.write(name, content);
        }
        #[cfg(unix)]
        for (link, target) in pairs(&fixture["symlinks"]) {
            symlink(target, world.home.join(link)).unwrap();
        }
        #[cfg(unix)]
        for name in fixture["executable"].as_array().unwrap() {
            let path = world.home.join(name.as_str().unwrap());
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let script =
            "git init -q -b main; git add -A; git rm -q --cached scratch.txt; git commit -qm start";
        let git = Run::of(world.command("sh").args(["-ec", script]), "");
        assert_eq!(git.code, 0, "{git:?}");
        for (name, _) in committed {
            world.write(&name, fixture["files"][&name].as_str().unwrap());
        }
        world
    }

    /// Saves the project's WARD.md.
    pub fn with_policy(self, text: impl AsRef<[u8]>) -> Self {
        self.write("project/WARD.md", text);
        self
    }

    pub fn with_var(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().display().to_string()));
        self
    }

    /// Writes a file, named from the home directory.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap()
    }

    /// Samples are written for the home `/home/dev`.
    pub fn localise(&self, text: &str) -> String {
        text.replace("/home/dev", &self.home.to_str().unwrap().replace(MAIN_SEPARATOR, "/"))
    }

    /// A program that starts in the project with only this world's environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        command
    }

    pub fn weave(&self, args: &[&str]) -> Run {
        self.weave_with_input(args, "")
    }

    pub fn weave_with_input(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(WEAVE).args(args), stdin)
    }

    /// Claude Code's payload before a tool call.
    pub fn payload(&self, tool: &str, input: Value) -> Value {
        let payload = json!({
            "session_id": "conversation",
            "cwd": self.project,
            "hook_event_name": "PreToolUse",
            "tool_name": tool,
            "tool_input": input,
        });
        serde_json::from_str(&self.localise(&payload.to_string())).unwrap()
    }

    /// The hook's decision on one of Claude Code's tools.
    pub fn decide(&self, tool: &str, input: Value) -> String {
        self.weave_with_input(&["hook"], self.payload(tool, input).to_string()).decision()
    }

    pub fn bash(&self, command: &str) -> String {
        self.decide("Bash", json!({ "command": command }))
    }
}
