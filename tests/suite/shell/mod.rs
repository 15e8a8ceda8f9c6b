//! Shell commands, from their text to a verdict. No command here is ever run.

mod git;
mod hazards;
mod interpreter;
mod limits;
mod loss;
mod observed;
mod powershell;
mod programs;
mod reports;
mod unknowns;
mod wrapping;
mod zsh;

use weave_ward::{Call, Decision, Gate, Host, Policy, Verdict};

use crate::world::{World, deny, ward};

thread_local! {
    /// Nothing changes it, so the cases on one thread share it.
    static FURNISHED: World = World::furnished();
}

fn judge_in(world: &World, policy: &str, command: &str) -> Verdict {
    judge_on(Host::new(&world.home), world, policy, command)
}

/// For a user whose login shell is zsh.
fn judge_under_zsh(policy: &str, command: &str) -> Verdict {
    FURNISHED.with(|world| {
        judge_on(Host::new(&world.home).with_var("SHELL", "/bin/zsh"), world, policy, command)
    })
}

fn judge_on(host: Host, world: &World, policy: &str, command: &str) -> Verdict {
    let host = host.with_var("API_TOKEN", "token-from-the-environment");
    let gate = Gate::new(&host, &world.project, Policy::parse(world.localise(policy)));
    assert_eq!(gate.errors(), [""; 0]);
    gate.decide(&Call::shell(world.localise(command), &world.project))
}

fn judge(policy: &str, command: &str) -> Verdict {
    FURNISHED.with(|world| judge_in(world, policy, command))
}

/// A policy that forbids one thing: `OP: PATH` from the project, or a URL glob.
fn forbidding(rule: &str) -> String {
    match rule.split_once(": ") {
        Some((op, path)) if path.starts_with(['~', '/', '*']) => {
            deny(&[&format!("{op}: \"{path}\"")])
        }
        Some((op, path)) => deny(&[&format!("{op}: \"./{path}\"")]),
        None => ward(&format!("## Network\n\ndeny:\n  - url: \"{rule}\"\ndefault: allow")),
    }
}

/// Checks a table whose rows are a command, a rule, and the decision under that rule alone.
fn check(rows: &[(&str, &str, Decision)]) {
    let wrong = rows.iter().filter_map(|(command, rule, wanted)| {
        let verdict = judge(&forbidding(rule), command);
        let (found, reason) = (verdict.decision(), verdict.reason().unwrap_or_default());
        (found != *wanted)
            .then(|| format!("{command:?} under `{rule}`: {found}, not {wanted}. {reason}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
