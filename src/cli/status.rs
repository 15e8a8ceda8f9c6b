//! `weave status`: the hooks that are installed and the policies that apply here.

use serde::Serialize;
use serde_json::{Value, json};

use super::output::{self, BAD, BOLD, DIM, GOOD, Outcome, Status, WARN, say, short};
use super::undo::status::UndoStatus;
use crate::authoring::enforcement;
use crate::authoring::enforcement::{KeyStatus, Strength};
use crate::authoring::grants;
use crate::confine::isolation;
use crate::doctor::{Diagnosis, Gravity, checks, storage};
use crate::gate::Gate;
use crate::harness::shell::ShellSetting;
use crate::harness::{Format, Harness, Scope};
use crate::install::{EntryState, Installed, Installer};
use crate::policyset::{Layer, Tier, discovery};
use crate::system::{Host, escape, escape_lines};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What is configured for one hook, and apart from that, whether it has been seen to work.
#[derive(Serialize)]
pub(super) struct HookStatus<'a> {
    agent: &'static str,
    scope: Scope,
    path: String,
    state: &'static str,
    detail: Option<&'a str>,
    fail_closed: bool,
    matcher: Option<&'a str>,
    advisory: bool,
    /// Whether its shell calls go through `weave exec`.
    confined: bool,
    /// When this harness last had a call decided, through any of its hooks.
    last_seen: Option<String>,
    #[serde(skip)]
    hook: &'a Installed<'a>,
}

impl<'a> HookStatus<'a> {
    pub(super) fn new(hook: &'a Installed, host: &Host) -> Self {
        let harness = hook.site.harness;
        let (state, detail) = hook.state.name_and_detail();
        let last_seen = crate::state::last_seen(host, harness.id);
        Self {
            agent: harness.id,
            scope: hook.site.place.scope,
            path: hook.site.path.display().to_string(),
            state,
            detail,
            fail_closed: hook.fail_closed,
            matcher: hook.matcher.as_deref(),
            advisory: matches!(harness.format, Format::Advice),
            confined: hook.is_confined(),
            last_seen: last_seen.map(|time| humantime::format_rfc3339_seconds(time).to_string()),
            hook,
        }
    }

    pub(super) fn show(&self, host: &Host) {
        let path = short(&self.hook.site.path, host);
        say!("  {BOLD}{}{BOLD:#} ({}) {path}", self.agent, self.scope);
        let style = if self.hook.state == EntryState::Current { GOOD } else { WARN };
        let detail = self.detail.map_or(String::new(), |detail| format!(" ({detail})"));
        let mode = match (self.advisory, self.fail_closed) {
            (true, _) => "advice only: nothing stops a call",
            (_, true) => "fail-closed",
            _ => "fail-open",
        };
        let tools = self.matcher.map_or(String::new(), |m| format!(", only tools that match {m}"));
        let rest = format!("{detail}, {mode}{tools}");
        say!("    configured    {style}{}{style:#}{}", self.state, escape(&rest));
        match ShellSetting::of(self.hook.site.harness) {
            _ if self.confined => say!("    shell calls   {GOOD}confined{GOOD:#} by the kernel"),
            Some(_) => {
                say!("    shell calls   not confined {DIM}(see `weave init --confine`){DIM:#}")
            }
            None => say!("    shell calls   not confined {DIM}(this harness cannot be){DIM:#}"),
        }
        match &self.last_seen {
            _ if self.advisory => {}
            Some(time) => say!("    seen working  last call at {time}"),
            None => say!(
                "    seen working  {WARN}not yet{WARN:#}: no call from this harness is in the log"
            ),
        }
    }
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let dir = std::env::current_dir()?;
    let installer = Installer::around(host, &dir)?;
    let installed = installer.survey();
    let hooks: Vec<_> = installed.iter().map(|hook| HookStatus::new(hook, host)).collect();
    let mut harnesses: Vec<_> = installed.iter().map(|hook| hook.site.harness).collect();
    harnesses.dedup_by_key(|harness| harness.id);

    let gate = Gate::discover(host, &dir, None);
    let mut findings = policy_findings(&gate, &installed);
    findings.extend(storage::undo(&gate));
    for hook in &installed {
        for mut finding in hook.obstacles() {
            finding.message = format!("{}: {}", hook.site.harness.id, finding.message);
            findings.push(finding);
        }
    }

    if args.json {
        let policies = gate.layers().iter().map(|layer| policy_json(layer, &harnesses));
        output::json(&json!({
            "hooks": hooks,
            "policies": policies.collect::<Value>(),
            "disabled": discovery::disabled(host),
            "undo": UndoStatus::new(&gate),
            "findings": findings,
        }))?;
    } else {
        say!("{BOLD}Hooks{BOLD:#}");
        for hook in &hooks {
            hook.show(host);
        }
        if hooks.is_empty() {
            say!("  None is installed. `weave init` installs one.");
        }
        say!("\n{BOLD}Policies{BOLD:#}");
        for layer in gate.layers() {
            show_policy(layer, &harnesses, host);
        }
        if !gate.has_policy() {
            say!("  None applies here.");
        }
        UndoStatus::new(&gate).show(host);
        if !findings.is_empty() {
            say!();
        }
        for finding in &findings {
            show_finding(finding, "  ");
        }
    }
    let is_broken = !gate.errors().is_empty()
        || installed.iter().any(|hook| matches!(hook.state, EntryState::Unreadable(_)));
    Ok(if is_broken { Status::Failure } else { Status::Success })
}

fn keys(layer: &Layer, harness: &Harness) -> Vec<KeyStatus> {
    let mut keys = enforcement::report(&layer.policy, &harness.abilities);
    if !layer.is_standing() {
        grants::discount(&mut keys);
    }
    keys
}

fn policy_json(layer: &Layer, harnesses: &[&Harness]) -> Value {
    let each: Value =
        harnesses.iter().map(|h| json!({ "agent": h.id, "keys": keys(layer, h) })).collect();
    json!({
        "path": layer.path.to_string_lossy(),
        "origin": layer.tier,
        "extended_by": layer.extended.as_ref().map(|it| it.named_by.to_string_lossy()),
        "enforcement": each,
    })
}

fn show_policy(layer: &Layer, harnesses: &[&Harness], host: &Host) {
    let origin = match layer.tier {
        Tier::Explicit => "named by WEAVE_WARD_PATH",
        Tier::Project => "the project's",
        Tier::Fallback => "the fallback for projects that have none",
        Tier::User => "yours, in every project",
        Tier::System => "this machine's",
    };
    let origin = match &layer.extended {
        Some(extended) => format!("extended by {}", short(&extended.named_by, host)),
        None => origin.to_owned(),
    };
    say!("  {} {DIM}({origin}){DIM:#}", short(&layer.path, host));
    for harness in harnesses {
        let keys = keys(layer, harness);
        let whole: Vec<_> = keys.iter().filter(|key| key.status == Strength::Enforced).collect();
        say!("    in {BOLD}{}{BOLD:#}", harness.id);
        let sections = whole.chunk_by(|a, b| a.section == b.section).filter_map(|keys| {
            let names: Vec<_> = keys.iter().map(|key| key.key).collect();
            Some(format!("{} {}", keys.first()?.section, names.join(", ")))
        });
        if !whole.is_empty() {
            say!("      {GOOD}enforced{GOOD:#}: {}", sections.collect::<Vec<_>>().join("; "));
        }
        let rest = keys.iter().filter(|key| key.status != Strength::Enforced);
        for KeyStatus { section, key, status, reason, .. } in rest {
            say!("      {section} {key}: {WARN}{status}{WARN:#}, {}", escape(reason));
        }
    }
}

pub(super) fn show_finding(finding: &Diagnosis, indent: &str) {
    let (style, word) = match finding.level {
        Gravity::Fault => (BAD, "fault"),
        Gravity::Warning => (WARN, "warning"),
        Gravity::Note => (DIM, "note"),
    };
    say!("{indent}{style}{word}{style:#}: {}", escape(&finding.message));
    if let Some(fix) = &finding.fix {
        say!("{indent}  fix: {}", escape_lines(fix));
    }
}

/// What keeps a policy from holding here.
pub(super) fn policy_findings(gate: &Gate, hooks: &[Installed]) -> Vec<Diagnosis> {
    let host = gate.host();
    let mut findings = Vec::new();
    for problem in gate.problems() {
        if problem.broken {
            let message = format!("the policy is broken: {problem}");
            findings.push(Diagnosis::fault(message, "`weave validate` shows each mistake."));
        } else {
            let fix = "If it is meant as a policy, see `weave validate`.";
            findings.push(Diagnosis::warning(problem.to_string(), fix));
        }
    }
    if !gate.has_policy() {
        let fix = "`weave policy init` writes one.";
        if hooks.iter().any(|hook| hook.fail_closed) {
            let message = "no WARD.md applies here, so a fail-closed hook denies every call";
            findings.push(Diagnosis::fault(message, fix));
        } else {
            findings.push(Diagnosis::warning("no WARD.md applies here, so every call passes", fix));
        }
    }
    if discovery::disabled(host) {
        let message = "WEAVE_DISABLE=1 is set: fail-open hooks apply only the user's and the machine's policy";
        let found = Diagnosis::fault(message, "Unset WEAVE_DISABLE.");
        let matters = hooks.iter().any(|hook| !hook.fail_closed);
        findings.push(if matters { found } else { Diagnosis { level: Gravity::Warning, ..found } });
    }
    for hook in hooks {
        if let Some(unmet) = isolation::unmet(gate, hook.site.harness) {
            let fix = "Confine the harness, or run it in a container.";
            findings.push(Diagnosis::warning(unmet, fix));
        }
    }
    findings.dedup();
    findings.extend(shadowed(gate));
    findings.extend(checks::obstacles(gate));
    findings
}

/// The policy files that would apply but for another.
fn shadowed(gate: &Gate) -> Vec<Diagnosis> {
    let host = gate.host();
    let is_own = |layer: &&Layer| {
        layer.extended.is_none() && matches!(layer.tier, Tier::Explicit | Tier::Project)
    };
    let own: Vec<_> = gate.layers().iter().filter(is_own).map(|layer| &layer.path).collect();
    let Some(&winner) = own.first() else { return Vec::new() };
    let usual = Gate::discover(&host.clone().with_var("WEAVE_WARD_PATH", ""), gate.project(), None);
    let mut candidates =
        Vec::from_iter(usual.layers().iter().map(|l| (l.root().to_owned(), winner)));
    for path in own {
        candidates.push((path.with_file_name(".weave").join(discovery::FILE_NAME), path));
    }
    candidates.push((discovery::fallback_path(host), winner));
    candidates.dedup();
    let standing = host.shorten(&host.config_dir().join(discovery::FILE_NAME));
    let fix = format!("Merge the two, or move rules for every project to {standing}.");
    let mut findings = Vec::new();
    for (path, by) in candidates {
        if path.is_file() && gate.layers().iter().all(|layer| layer.path != path) {
            let (path, by) = (host.shorten(&path), host.shorten(by));
            let message = format!("{path} is shadowed by {by} and does not apply");
            findings.push(Diagnosis::warning(message, escape(&fix)));
        }
    }
    findings
}
