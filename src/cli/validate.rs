//! `weave validate`

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;

use super::output::{self, BAD, BOLD, GOOD, Outcome, Status, WARN, count, say};
use super::policy_file::{self, PolicyFile};
use crate::authoring::enforcement::KeyStatus;
use crate::authoring::layout::{FENCES_FIX, UNFENCED};
use crate::authoring::{enforcement, grants, lint, team};
use crate::gate::Gate;
use crate::policy::{Diagnostic, Grade};
use crate::system::{Host, escape, files, path};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 valid, even with warnings; 1 invalid; 2 unreadable.")]
pub(super) struct Args {
    /// The files to check [default: the policies that apply here, and those of the packages below]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also warn of each extension that other WARD tools do not know
    #[arg(long)]
    portable: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let (mut reports, mut worst) = (Vec::new(), Status::Success);
    let gate = Gate::discover(host, std::env::current_dir()?, None);
    let mut seen = BTreeSet::new();
    for path in paths(&args, &gate)? {
        let name = path.to_string_lossy().into_owned();
        let family = match PolicyFile::read(path) {
            Ok(file) => file.with_bases(host)?,
            Err(error) => {
                worst = Status::Usage;
                output::error(&error);
                reports.push(json!({ "file": name, "valid": false, "error": error }));
                continue;
            }
        };
        let others = gate.layers().iter().map(|layer| &layer.policy);
        let all = Vec::from_iter(family.iter().map(|file| &file.policy).chain(others));
        for (index, file) in family.iter().enumerate() {
            if file.is_preset || !seen.insert(path::resolve(&std::path::absolute(&file.path)?)) {
                continue;
            }
            if !file.is_valid() {
                worst = worst.max(Status::Failure);
            }
            let later = family.iter().skip(index + 1).map(|base| &base.policy);
            let bases = if file.policy.extends.is_empty() { Vec::new() } else { later.collect() };
            let mut found = lint::diagnostics(&file.policy, host, args.portable);
            found.extend(team::diagnostics(&file.policy, &bases, &all));
            found.extend(grants::diagnostics(&file.policy, file.is_standing));
            found.sort_by_key(|diagnostic| diagnostic.at);
            let mut gaps = enforcement::report(&file.policy, &enforcement::AT_BEST);
            gaps.retain(|entry| entry.status != enforcement::Strength::Enforced);
            if args.json {
                reports.push(json!({
                    "file": file.path.to_string_lossy(),
                    "valid": file.is_valid(),
                    "diagnostics": found,
                    "unenforced": gaps,
                    "unfenced": file.policy.unfenced,
                }));
            } else {
                show(file, &found, &gaps);
            }
        }
    }
    if args.json {
        output::json(&json!({ "valid": worst == Status::Success, "files": reports }))?;
    }
    Ok(worst)
}

/// A hook that meets a package's broken policy sends the user here, so those are checked too.
fn paths(args: &Args, gate: &Gate) -> Outcome<Vec<PathBuf>> {
    if !args.files.is_empty() {
        return Ok(args.files.clone());
    }
    if files::repository_root(gate.project()).is_some() {
        policy_file::find_packages(gate);
    }
    policy_file::found(gate)
}

fn show(file: &PolicyFile, diagnostics: &[Diagnostic], gaps: &[KeyStatus]) {
    let name = policy_file::shown(&file.path);
    file.show(diagnostics);
    for KeyStatus { key, line, status, reason, .. } in gaps {
        say!("{BOLD}note{BOLD:#}: {name}:{line}: `{key}` is {status}: {}", escape(reason));
    }
    if let Some(line) = file.policy.unfenced {
        say!("{BOLD}note{BOLD:#}: {name}:{line}: {UNFENCED}. {FENCES_FIX}");
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.level == Grade::Error).count();
    let warnings = count(diagnostics.len() - errors, "warning");
    if errors > 0 {
        say!("{name}: {BAD}invalid{BAD:#}, {} and {warnings}", count(errors, "error"));
    } else if file.policy.foreign {
        say!("{name}: {WARN}not a policy{WARN:#}");
    } else if diagnostics.is_empty() {
        say!("{name}: {GOOD}valid{GOOD:#}");
    } else {
        say!("{name}: {GOOD}valid{GOOD:#}, {warnings}");
    }
}
