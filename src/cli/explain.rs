//! `weave explain`

use std::path::PathBuf;

use serde_json::{Value, json};

use super::output::{self, BAD, BOLD, DIM, GOOD, Outcome, Status, WARN, painted, say};
use super::policy_file::{self, PolicyFile, shown};
use super::{agent, hazards, trust};
use crate::authoring::enforcement;
use crate::authoring::enforcement::KeyStatus;
use crate::authoring::grants;
use crate::authoring::summary::{Detail, SummaryRow};
use crate::harness::Harness;
use crate::install;
use crate::model::Hazard;
use crate::policy::SectionKind;
use crate::policy::words::Keyword;
use crate::system::{Host, escape, escape_lines};

/// A policy with more lines of rules than this is shown in brief.
const SCREEN_ROWS: usize = 14;
/// The room for a row's text, after its margin and decision.
const ROW_WIDTH: usize = 70;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy [default: those that apply here]
    file: Option<PathBuf>,
    /// Report on this harness, installed or not
    #[arg(long, value_name = "ID", value_parser = agent::parse)]
    agent: Option<&'static Harness>,
    /// List what this hazard covers, instead of explaining a policy
    #[arg(long, value_name = "NAME", value_parser = hazards::parse, conflicts_with_all = ["file", "agent"])]
    hazard: Option<Hazard>,
    /// Show every pattern, exception and reason, even if that takes more than a screen
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    if let Some(hazard) = args.hazard {
        return hazards::run(hazard, args.json);
    }
    let paths = policy_file::paths(Vec::from_iter(args.file), host)?;
    let mut files = Vec::new();
    for path in paths {
        files.extend(PolicyFile::read(path)?.with_bases(host)?);
    }
    let mut targets = match args.agent {
        Some(harness) => vec![Some(harness)],
        None => install::installed(host, &std::env::current_dir()?).into_iter().map(Some).collect(),
    };
    // With no harness, the report is on the most that weave can enforce anywhere.
    if targets.is_empty() {
        targets.push(None);
    }
    if args.json {
        let policies: Value = files.iter().map(|file| report(file, &targets, host)).collect();
        output::json(&json!({ "policies": policies }))?;
    } else {
        for (index, file) in files.iter().enumerate() {
            if index > 0 {
                say!();
            }
            let detail = if args.all || fits_screen(file) { Detail::All } else { Detail::Brief };
            show_rules(file, detail);
            if trust::of_file(file, host) == Some(false) {
                say!(
                    "\n{WARN}Its checks are not trusted here{WARN:#}, so none runs. See `weave trust`."
                );
            }
            for target in &targets {
                show_enforcement(file, *target, detail);
            }
            if detail == Detail::Brief {
                say!(
                    "{DIM}--all shows every rule and blind spot, --hazard NAME what a hazard covers.{DIM:#}"
                );
            }
        }
    }
    Ok(if files.iter().all(PolicyFile::is_valid) { Status::Success } else { Status::Failure })
}

fn entries(file: &PolicyFile, target: Option<&Harness>) -> Vec<KeyStatus> {
    let abilities = target.map_or(&enforcement::AT_BEST, |harness| &harness.abilities);
    let mut entries = enforcement::report(&file.policy, abilities);
    if !file.is_standing {
        grants::discount(&mut entries);
    }
    entries
}

fn blind_spots(target: Option<&Harness>) -> &'static [&'static str] {
    target.map_or(&[], |harness| harness.limits)
}

fn report(file: &PolicyFile, targets: &[Option<&Harness>], host: &Host) -> Value {
    let enforcement = targets.iter().map(|&target| {
        let agent = target.map(|harness| harness.id);
        json!({ "agent": agent, "keys": entries(file, target), "blind_spots": blind_spots(target) })
    });
    json!({
        "file": file.path.to_string_lossy(),
        "extended_by": file.extended_by.as_ref().map(|path| path.to_string_lossy()),
        "valid": file.is_valid(),
        "trusted": trust::of_file(file, host),
        "diagnostics": file.policy.diagnostics,
        "policy": file.policy.to_json(),
        "enforcement": enforcement.collect::<Value>(),
    })
}

fn fits_screen(file: &PolicyFile) -> bool {
    let rows = file.policy.summary(Detail::All).into_iter().flat_map(|(_, rows)| rows);
    let rules = rows.filter(|row| row.decision.is_some());
    rules.map(|row| wrapped(&row).len() + row.details.len()).sum::<usize>() <= SCREEN_ROWS
}

/// A row's text in lines that break between its items.
fn wrapped(row: &SummaryRow) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), row.lead.clone());
    for (index, item) in row.items.iter().enumerate() {
        if index > 0 {
            line.push(',');
            if line.len() + item.len() + 2 > ROW_WIDTH {
                lines.push(std::mem::take(&mut line));
            }
        }
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(item);
    }
    lines.push(line);
    lines
}

/// A row's text in at most `most` lines, with a count of the items that do not fit.
fn abridged(mut row: SummaryRow, most: usize) -> Vec<String> {
    let total = row.items.len();
    let mut lines = wrapped(&row);
    let mut shown = total.min(most * ROW_WIDTH);
    while lines.len() > most && shown > 1 {
        shown -= 1;
        row.items.truncate(shown);
        row.items.push(format!("and {} more", total - shown));
        lines = wrapped(&row);
    }
    lines
}

fn show_row(row: SummaryRow, detail: Detail) {
    let label = row.decision.map_or(String::new(), |decision| painted(decision, 5) + "  ");
    let details = row.details.clone();
    let lines = match detail {
        Detail::All => wrapped(&row),
        // Names say more than paths, of which a few give the idea.
        Detail::Brief if row.lead.is_empty() => abridged(row, 3),
        Detail::Brief => abridged(row, 1),
    };
    for (index, line) in lines.iter().enumerate() {
        say!("  {}{}", if index == 0 { &label } else { "       " }, escape(line));
    }
    for detail in details {
        say!("           {DIM}{}{DIM:#}", escape(&detail));
    }
}

fn show_rules(file: &PolicyFile, detail: Detail) {
    let policy = &file.policy;
    file.show(&policy.diagnostics);
    let title = policy.name.as_ref().or(policy.agent.as_ref());
    let title = title.map_or(String::new(), |title| format!(": {}", escape(title)));
    say!("{BOLD}{}{BOLD:#}{title}", shown(&file.path));
    if let Some(other) = &file.extended_by {
        say!("{DIM}Extended by {}. The strictest verdict wins.{DIM:#}", shown(other));
    }
    if let Some(description) = &policy.description {
        say!("{}", escape_lines(description));
    }
    for (heading, rows) in policy.summary(detail) {
        if let ([only], Detail::Brief) = (rows.as_slice(), detail)
            && only.decision.is_none()
            && only.details.is_empty()
            && let [line] = wrapped(only).as_slice()
        {
            say!("\n{BOLD}{heading}{BOLD:#}  {}", escape(line));
            continue;
        }
        say!("\n{BOLD}{heading}{BOLD:#}");
        for row in rows {
            show_row(row, detail);
        }
    }
    let mut open = vec![SectionKind::Filesystem, SectionKind::Network, SectionKind::Capabilities];
    open.retain(|kind| policy.sections.iter().all(|section| section.value != *kind));
    let open: Vec<_> = open.into_iter().map(Keyword::word).collect();
    if !open.is_empty() {
        let is_alone = policy.extends.is_empty() && file.extended_by.is_none();
        let by = if is_alone { "" } else { " by this file" };
        say!("\nAbsent, so not restricted{by}: {}", open.join(", "));
    }
    if !policy.raw.is_empty() {
        let unknown: Vec<_> = policy.raw.keys().map(String::as_str).collect();
        say!("\nUnknown sections, which enforce nothing: {}", escape(&unknown.join(", ")));
    }
}

fn show_enforcement(file: &PolicyFile, target: Option<&Harness>, detail: Detail) {
    let mut entries = entries(file, target);
    if entries.is_empty() {
        return;
    }
    let heading = match target {
        Some(harness) => format!("{BOLD}In {}{BOLD:#}", harness.name),
        None => format!("{BOLD}At best{BOLD:#} (no hook is installed yet: run `weave init`)"),
    };
    if detail == Detail::All {
        say!("\n{heading}");
    } else {
        entries.retain(|entry| entry.status != enforcement::Strength::Enforced);
        let but = if entries.is_empty() { "" } else { ", but for these" };
        say!("{heading}: every key is enforced{but}");
    }
    // Keys that hold alike share a line.
    let alike = |a: &KeyStatus, b: &KeyStatus| {
        (a.section, a.status, &a.reason) == (b.section, b.status, &b.reason)
    };
    for group in entries.chunk_by(alike) {
        let Some(KeyStatus { section, status, reason, .. }) = group.first() else { continue };
        let style = match status {
            enforcement::Strength::Enforced => GOOD,
            enforcement::Strength::PartlyEnforced => WARN,
            enforcement::Strength::NotEnforced => BAD,
        };
        let keys = group.iter().map(|entry| entry.key).collect::<Vec<_>>().join(", ");
        say!("  {style}{status:15}{style:#}  {section}: {keys}");
        say!("{:19}{DIM}{}{DIM:#}", "", escape(reason));
    }
    if detail == Detail::All {
        for limit in blind_spots(target) {
            say!("  {WARN}{:15}{WARN:#}  {limit}", "blind spot");
        }
    }
}
