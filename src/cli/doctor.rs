//! `weave doctor`: tries each installed hook, and looks for what would keep it from running.

use serde::Serialize;
use serde_json::json;

use super::output::{self, BAD, BOLD, GOOD, Outcome, Status, say};
use super::status::{self, HookStatus};
use crate::doctor::{Diagnosis, Gravity, ProbeResult, policies, storage};
use crate::gate::Gate;
use crate::install::Installer;
use crate::system::Host;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Examined<'a> {
    #[serde(flatten)]
    hook: HookStatus<'a>,
    probe: ProbeResult,
    findings: Vec<Diagnosis>,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let dir = std::env::current_dir()?;
    let installer = Installer::around(host, &dir)?;
    let installed = installer.survey();
    let mut hooks = Vec::new();
    for hook in &installed {
        let (probe, findings) = hook.examine(&installed);
        hooks.push(Examined { hook: HookStatus::new(hook, host), probe, findings });
    }

    let gate = Gate::discover(host, &dir, None);
    let mut findings = status::policy_findings(&gate, &installed);
    findings.extend(policies::advice(&gate));
    if installed.iter().all(|hook| hook.site.harness.abilities.events.is_empty()) {
        let message = "no hook is installed, so no call is checked";
        findings.push(Diagnosis::fault(message, "Run `weave init`."));
    }
    findings.extend(storage::fault(host));
    findings.extend(storage::undo(&gate));
    for harness in installer.unguarded(&installed) {
        let fix = format!("Run `weave init --agent {}`.", harness.id);
        let message = format!("{} is here, but has no hook", harness.name);
        findings.push(Diagnosis::warning(message, fix));
    }

    let all = hooks.iter().flat_map(|hook| &hook.findings).chain(&findings);
    let faults = all.filter(|finding| finding.level == Gravity::Fault).count();
    if args.json {
        output::json(&json!({ "ok": faults == 0, "hooks": hooks, "findings": findings }))?;
    } else {
        show(&hooks, &findings, faults, host);
    }
    Ok(if faults == 0 { Status::Success } else { Status::Failure })
}

fn show(hooks: &[Examined<'_>], findings: &[Diagnosis], faults: usize, host: &Host) {
    for Examined { hook, probe, findings } in hooks {
        hook.show(host);
        match probe {
            ProbeResult::Denied => say!("    test call     {GOOD}denied{GOOD:#}, as it should be"),
            ProbeResult::Failed => say!("    test call     {BAD}not denied{BAD:#}"),
            ProbeResult::NotRun => {}
        }
        for finding in findings {
            status::show_finding(finding, "    ");
        }
        say!();
    }
    for finding in findings {
        status::show_finding(finding, "");
    }
    match faults {
        0 => say!("{BOLD}No faults.{BOLD:#}"),
        1 => say!("{BAD}1 fault.{BAD:#}"),
        _ => say!("{BAD}{faults} faults.{BAD:#}"),
    }
}
