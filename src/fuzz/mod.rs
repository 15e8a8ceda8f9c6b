//! What the targets in `fuzz/` call. Each takes any input, and panics only on a fault in weave.
//!
//! They read the disk but change nothing: no conversation state is reached from here.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::authoring::lint;
use crate::conversation;
use crate::gate::Gate;
use crate::harness;
use crate::hook::stdin;
use crate::model::{Answer, Call, Decision, Event, EventKind, Verdict};
use crate::policy::Policy;
use crate::system::Host;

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

/// Interprets a command and judges its effects. Nothing is run.
pub fn shell(command: &str) {
    decide(&GATE, &Call::shell(command, PROJECT));
}

/// The same for text as PowerShell and as a line of `cmd`.
pub fn powershell(code: &str) {
    let quoted = code.replace('\'', r"'\''");
    for shell in ["pwsh -Command", "cmd /c"] {
        decide(&GATE, &Call::shell(format!("{shell} '{quoted}'"), PROJECT));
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
