//! `weave trust`: the user sees a project's checks, and lets them run.

use std::io::{self, IsTerminal};
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use super::output::{self, BOLD, DIM, GOOD, Outcome, Status, count, say, short};
use super::policy_file::{self, PolicyFile};
use crate::gate::Gate;
use crate::policy::Check;
use crate::policyset::Layer;
use crate::state::Shelf;
use crate::state::trust::{self, Trust};
use crate::system::{Host, escape, path};

#[derive(clap::Args)]
pub(super) struct Args {
    /// List the checks that are trusted, in every project
    #[arg(long)]
    list: bool,
    /// Take back the trust in this project's checks
    #[arg(long, conflicts_with = "list")]
    revoke: bool,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "revoke")]
    json: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    if args.list || args.json {
        return list(host, args.json);
    }
    let gate = Gate::discover(host, std::env::current_dir()?, None);
    if args.revoke { revoke(&gate) } else { ask(&gate) }
}

fn ask(gate: &Gate) -> Outcome {
    let (policies, host) = (gate.policies(), gate.host());
    policy_file::find_packages(gate);
    for error in gate.errors() {
        output::warning(escape(&format!("{error}. Run `weave validate`.")));
    }
    let nested = policies.reached();
    let mut layers = Vec::from_iter(gate.layers().iter().chain(nested.iter().map(AsRef::as_ref)));
    layers.retain(|layer| trust::is_needed(policies, layer));
    let (trusted, new): (Vec<_>, Vec<_>) =
        layers.into_iter().partition(|layer| trust::holds(policies, layer));
    if new.is_empty() {
        for layer in &trusted {
            show(layer, host);
        }
        match trusted.is_empty() {
            true => say!("No policy here has checks that need trust."),
            false => say!("These are trusted already. `weave trust --revoke` takes that back."),
        }
        return Ok(Status::Success);
    }
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err("trust needs a terminal: run this command yourself, without pipes".into());
    }
    for layer in &new {
        show(layer, host);
    }
    say!(
        "They run as you, with no prompt, and so does whatever they start: the project's scripts,"
    );
    say!("tests and plugins, as an agent or a pull leaves them.");
    // The size shows if a long check has pushed another off the screen.
    let checks = Vec::from_iter(new.iter().flat_map(|layer| &layer.policy.checks));
    let size = count(checks.iter().map(|it| it.run.value.chars().count()).sum(), "character");
    let question = format!("Trust {} ({size})?", count(checks.len(), "check"));
    if output::confirm(&question)? != Some(true) {
        say!("Not trusted.");
        return Ok(Status::Failure);
    }
    for layer in new {
        trust::give(layer).map_err(|error| format!("the trust cannot be saved: {error}"))?;
    }
    say!("{GOOD}Trusted{GOOD:#}, until a command changes.");
    Ok(Status::Success)
}

fn show(layer: &Layer, host: &Host) {
    say!("{BOLD}{}{BOLD:#} runs, in {}:", short(&layer.path, host), short(layer.dir(), host));
    for Check { moment, run, paths, .. } in &layer.policy.checks {
        let paths = paths.iter().map(|path| escape(&path.value)).join(", ");
        let files = if paths.is_empty() { "any file" } else { &paths };
        say!("  {}, if {files} changed {DIM}(line {}){DIM:#}", moment.wording(), run.at.line);
        show_command(&run.value);
    }
    say!();
}

/// The bar keeps a line of the command from passing for one of ours.
fn show_command(run: &str) {
    for line in run.split('\n').filter(|line| !line.is_empty()) {
        say!("    | {}", escape(line));
    }
}

fn revoke(gate: &Gate) -> Outcome {
    let host = gate.host();
    let dirs = gate.layers().iter().map(Layer::dir).chain([gate.project()]);
    let projects = Vec::from_iter(dirs.map(|dir| trust::project_of(dir, host)));
    let (shelf, mut is_found) = (Shelf::<Trust>::new(host, false), false);
    for (key, trust) in stored(&shelf)? {
        let project = Path::new(&trust.project);
        if projects.iter().any(|own| own == project) || project.starts_with(gate.project()) {
            shelf.update(&key, |slot, _| *slot = None)?;
            say!("The checks in {} are no longer trusted.", short(project, host));
            is_found = true;
        }
    }
    if !is_found {
        say!("No check is trusted here.");
    }
    Ok(Status::Success)
}

fn list(host: &Host, as_json: bool) -> Outcome {
    let mut all = Vec::from_iter(stored(&Shelf::new(host, false))?.into_iter().map(|(_, it)| it));
    all.sort_by(|a, b| a.project.cmp(&b.project));
    let policies = all.iter().flat_map(|it| it.policies.iter().map(|policy| (&it.project, policy)));
    if as_json {
        let entries = policies.map(|(project, policy)| {
            let checks = policy.checks.iter().map(|it| json!({ "when": it.when, "run": it.run }));
            json!({ "project": project, "file": policy.file, "checks": checks.collect::<Value>() })
        });
        output::json(&json!({ "trusted": entries.collect::<Value>() }))?;
        return Ok(Status::Success);
    }
    for (project, policy) in policies {
        say!("{BOLD}{}{BOLD:#} in {}:", short(&policy.file, host), short(project, host));
        for check in &policy.checks {
            say!("  {}", check.when.wording());
            show_command(&check.run);
        }
    }
    if all.is_empty() {
        say!("No check is trusted.");
    }
    Ok(Status::Success)
}

/// A damaged record trusts nothing, and is replaced when its project is trusted again.
fn stored(shelf: &Shelf<Trust>) -> io::Result<Vec<(String, Trust)>> {
    let mut all = Vec::new();
    for key in shelf.keys()? {
        match shelf.get(&key) {
            Ok(trust) => all.extend(trust.map(|trust| (key, trust))),
            Err(damage) => output::warning(escape(&damage.to_string())),
        }
    }
    Ok(all)
}

/// Whether the checks of the policy in `file` may run. `None` if it has none.
pub(super) fn of_file(file: &PolicyFile, host: &Host) -> Option<bool> {
    if file.policy.checks.is_empty() {
        return None;
    }
    let here = std::env::current_dir().ok()?;
    let real = path::resolve(&here.join(&file.path));
    let of_layer = |gate: Gate| {
        let layer = gate.layers().iter().find(|layer| path::resolve(&layer.path) == real)?;
        Some(trust::holds(gate.policies(), layer))
    };
    of_layer(Gate::discover(host, &here, None))
        .or_else(|| of_layer(Gate::discover(host, &here, Some(&real))))
}
