//! What the targets in `fuzz/` call. Each takes any input, and panics only on a fault in weave.
//!
//! They write only in a throwaway home: no conversation state is reached from here.

mod home;

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::authoring::lint;
use crate::classify;
use crate::conversation;
use crate::gate::Gate;
use crate::harness;
use crate::hook::stdin;
use crate::model::{Answer, Call, Decision, Event, EventKind, Verdict};
use crate::policy::Policy;
use crate::sandbox;
use crate::system::Host;
use crate::undo;
use home::Home;

/// The seeds double as a project, so globs and scripts find something.
const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds");

/// Ends the walk of an input such as `grep -r x /` early. Work that ignores the deadline is a
/// fault, which the fuzzer's own timeout finds.
const PATIENCE: Duration = Duration::from_millis(50);

static HOST: LazyLock<Host> = LazyLock::new(|| Host::new(Path::new(PROJECT).with_file_name("")));

/// Has a rule in every section, so that each effect is really judged.
static GATE: LazyLock<Gate> = LazyLock::new(|| {
    // Not embedded: the package has no seeds, and must still build when its users fuzz their code.
    let text = std::fs::read(Path::new(PROJECT).join("policy/every-section")).unwrap_or_default();
    let policy = Policy::parse(&text);
    assert!(!text.is_empty() && policy.errors().count() == 0);
    Gate::new(&HOST, PROJECT, policy)
});

#[expect(clippy::expect_used, reason = "nothing can be fuzzed without it")]
static HOME: LazyLock<Home> = LazyLock::new(|| Home::new().expect("a throwaway home"));

/// The files that weave reads to judge a command, each with commands that make it do so.
const FILES: [(&str, &[&str]); 18] = [
    ("Makefile", &["make", "make test A=b"]),
    ("justfile", &["just", "just test a"]),
    ("package.json", &["npm test", "pnpm -r run build a"]),
    ("composer.json", &["composer test"]),
    ("pyproject.toml", &["poe test a", "pdm run test a", "hatch run test a"]),
    ("Pipfile", &["pipenv run test a"]),
    ("Taskfile.yml", &["task", "task test -- a"]),
    ("mise.toml", &["mise run test a"]),
    ("deno.json", &["deno task test a"]),
    ("a.sql", &["psql -f a.sql", "mysql app < a.sql"]),
    ("a.py", &["python3 a.py"]),
    ("a.js", &["node a.js"]),
    ("a.ps1", &["pwsh -File a.ps1"]),
    ("a.cmd", &["cmd /c a.cmd"]),
    ("a.tar", &["tar xf a.tar"]),
    ("a.zip", &["unzip -o a.zip"]),
    (
        ".env.local",
        &["cat .env.local", "grep KEY .env.local | cut -d= -f1", "source .env.local; env"],
    ),
    (".envrc", &["cat .envrc"]),
];

fn decide(gate: &Gate, call: &Call) -> Verdict {
    let verdict = gate.decide_by(call, Instant::now() + PATIENCE, &|_| ());
    let explained = verdict.reason().is_some_and(|reason| reason.starts_with("WARD:"));
    assert_eq!(explained, verdict.decision() != Decision::Allow, "{verdict:?}");
    verdict
}

/// Reads, lints and sums up a policy, then puts its matchers to work.
pub fn policy(content: &[u8]) {
    let policy = Policy::parse(content);
    lint::diagnostics(&policy, &HOST, true);
    let gate = Gate::new(&HOST, PROJECT, policy);
    assert!(conversation::digest(&gate).chars().count() <= 1500);
    for call in [
        Call::read("~/.ssh/id_rsa", PROJECT),
        Call::fetch("https://api.example.com/v1/a?b=c", PROJECT),
        Call::shell("git push -f origin main && rm -r patch", PROJECT),
    ] {
        decide(&gate, &call);
    }
}

/// Interprets a command, judges its effects, tries to grant it and masks it for the log. Nothing is run.
pub fn shell(command: &str) {
    decide(&GATE, &Call::shell(command, PROJECT));
    HOME.judge(command);
    classify::mask(&classify::without_documents(command));
}

/// The same for text as PowerShell and as a line of `cmd`.
pub fn powershell(code: &str) {
    let quoted = code.replace('\'', r"'\''");
    for shell in ["pwsh -Command", "cmd /c"] {
        HOME.judge(&format!("{shell} '{quoted}'"));
    }
}

/// The first line names a kind of file, and the rest is its content.
pub fn files(input: &[u8]) {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    let (Some(name), Some(content)) = (parts.next(), parts.next()) else { return };
    if let Some((name, commands)) = FILES.iter().find(|(known, _)| known.as_bytes() == name) {
        let judged = HOME.judge_with(name, content, commands);
        assert!(judged.is_ok(), "{judged:?}");
    } else if name == b"save" {
        undo::fuzz(&String::from_utf8_lossy(content));
    } else if name == b"dns" {
        sandbox::fuzz(content);
    }
}

/// No text before a header may hide it.
pub fn patch(text: &str) {
    let patch = format!("{text}\n*** Delete File: locked/file\n*** End Patch\n");
    let codex = harness::find("codex");
    let call = codex.map(|codex| codex.call("apply_patch", &patch.into(), Path::new(PROJECT)));
    let decision = call.and_then(Result::ok).map(|call| decide(&GATE, &call).decision());
    // Past the deadline the rest of a patch is unresolved, which asks.
    assert!(decision > Some(Decision::Allow), "{decision:?}");
}

/// Offers a payload to every harness as every event. A deny must never read as no opinion.
pub fn payload(bytes: &[u8]) {
    let Ok(payload) = stdin::read_payload(bytes) else { return };
    for harness in harness::ALL {
        for kind in EventKind::ALL {
            let reply = harness.encode(&payload, Answer::deny("WARD: refused".to_owned()));
            let request = harness.open(kind, &payload, &HOST, Path::new(PROJECT)).request();
            if let Ok(Event::PreTool(call)) = request.map(|request| request.event) {
                assert!((reply.stdout + &reply.stderr).contains("WARD:"), "{}", harness.id);
                decide(&GATE, &call);
            }
        }
    }
}
