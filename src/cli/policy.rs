//! `weave policy init` and `weave policy import`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::output::{self, BOLD, Outcome, Status, WARN, count, say, short};
use super::policy_file::{read_text, shown};
use crate::authoring::import;
use crate::authoring::import::{Import, Remark};
use crate::gate::Gate;
use crate::policyset::discovery::FILE_NAME;
use crate::policyset::{Preset, Tier};
use crate::system::{Access, Durability, Host, Staged, atomic, escape, escape_lines};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    source: PolicyCommand,
    /// Print the policy and write nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum PolicyCommand {
    /// Write a starter policy; an existing one is never overwritten
    Init {
        /// The starter to write
        #[arg(long, value_name = "NAME", value_enum, default_value_t)]
        preset: Preset,
        /// Write your own policy, which holds in every directory, instead of the project's
        #[arg(long)]
        user: bool,
    },
    /// Turn Claude Code's permissions into a policy; an existing one is never overwritten
    Import {
        /// The settings file [default: the project's .claude/settings.json, else its
        /// settings.local.json, else your own]
        settings: Option<PathBuf>,
    },
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let here = std::env::current_dir()?;
    let (source, import, mut report) = match &args.source {
        PolicyCommand::Init { preset, .. } => {
            let import = Import { policy: preset.text().to_owned(), ..Import::default() };
            (None, import, json!({ "preset": preset, "policy": preset.text() }))
        }
        PolicyCommand::Import { settings } => {
            let (source, import) = read_settings(settings.as_deref(), &here, host)?;
            let report = json!(import);
            (Some(source), import, report)
        }
    };
    let is_personal = matches!(args.source, PolicyCommand::Init { user: true, .. });
    let path = if is_personal { host.config_dir() } else { here.clone() }.join(FILE_NAME);
    let existing = match (args.dry_run, is_personal) {
        (true, _) => None,
        (false, true) => create(&import.policy, &path)?,
        (false, false) => create_for_project(&import.policy, &here, host)?,
    };
    if args.json
        && let Some(keys) = report.as_object_mut()
    {
        let file = existing.as_ref().unwrap_or(&path);
        keys.shift_insert(0, "file".to_owned(), json!(file.to_string_lossy()));
        keys.shift_insert(1, "written".to_owned(), json!(!args.dry_run && existing.is_none()));
        output::json(&report)?;
    }
    if let Some(existing) = existing {
        let hint = "edit it, or add --dry-run to see the new policy";
        output::error(format!("{} already exists; {hint}", short(&existing, host)));
        return Ok(Status::Failure);
    }
    if args.json {
        return Ok(Status::Success);
    }
    if args.dry_run {
        say!("{}", escape_lines(import.policy.trim_end()));
        for Remark { key, entry, reason } in import.changed.iter().chain(&import.skipped) {
            output::warning(escape(&format!("{key} {entry}: {reason}")));
        }
        return Ok(Status::Success);
    }
    match source {
        Some(source) => show_import(&short(&source, host), &import),
        None if is_personal => {
            say!("Wrote {}. It holds in every directory,", short(&path, host));
            say!("and a project's own {FILE_NAME} can add to it but not loosen it.");
        }
        None => say!("Wrote {FILE_NAME}. Read it, and change it to suit the project."),
    }
    say!("\nNext:\n  weave init                  install the hook");
    say!("  weave test -- 'cat .env'    see what the policy says to a command");
    Ok(Status::Success)
}

/// Writes the policy, or returns the file that is in its way.
fn create(text: &str, path: &Path) -> Outcome<Option<PathBuf>> {
    let fault = |error| format!("cannot write {}: {error}", shown(path));
    if let Some(dir) = path.parent() {
        std::fs::create_dir_all(dir).map_err(fault)?;
        atomic::remove_leftovers(dir);
    }
    let staged = Staged::new(path, text.as_bytes(), Access::Usual, Durability::Synced);
    match staged.and_then(Staged::create) {
        Ok(()) => Ok(None),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Some(path.to_owned())),
        Err(error) => Err(fault(error).into()),
    }
}

/// Like [`create`], where a policy under any of its names is in the way.
fn create_for_project(text: &str, here: &Path, host: &Host) -> Outcome<Option<PathBuf>> {
    // What counts is the files, even while a variable points the hook elsewhere.
    let gate = Gate::discover(&host.clone().with_var("WEAVE_WARD_PATH", ""), here, None);
    let homes = [gate.project().to_owned(), gate.project().join(".weave")];
    let is_here = |path: &Path| homes.iter().any(|dir| path.parent() == Some(dir));
    if let Some(own) = gate.layers().iter().find(|layer| is_here(layer.root())) {
        return Ok(Some(own.root().to_owned()));
    }
    if let Some(existing) = create(text, &here.join(FILE_NAME))? {
        return Ok(Some(existing));
    }
    if let Some(fallback) = gate.layers().iter().find(|layer| layer.tier == Tier::Fallback) {
        let fallback = short(&fallback.path, host);
        output::warning(format!("{fallback} no longer applies in this project"));
    }
    Ok(None)
}

fn read_settings(named: Option<&Path>, here: &Path, host: &Host) -> Outcome<(PathBuf, Import)> {
    let usual = [
        here.join(".claude/settings.json"),
        here.join(".claude/settings.local.json"),
        host.dir("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
    ];
    let read = |path: &Path| -> Outcome<Option<Import>> {
        Ok(import::claude_code(&read_text(path)?, path, here, host)?)
    };
    let has_permissions = |path: &PathBuf| path.exists() && !matches!(read(path), Ok(None));
    let mut found: Vec<_> = match named {
        Some(named) => vec![here.join(named)],
        None => usual.into_iter().filter(has_permissions).collect(),
    };
    found.dedup();
    let (source, others) = found.split_first().ok_or(
        "no Claude Code settings with `permissions` here or in your home; name the file to import",
    )?;
    let fault = |cause: String| format!("cannot import {}: {cause}", short(source, host));
    let import = read(source).map_err(|cause| fault(cause.to_string()))?;
    let import = import.ok_or_else(|| fault("it has no `permissions` object".to_owned()))?;
    for other in others {
        output::warning(format!("the permissions in {} are not imported", short(other, host)));
    }
    Ok((source.clone(), import))
}

fn show_import(source: &str, import: &Import) {
    say!("Wrote {FILE_NAME} with {} from {source}.", count(import.imported, "rule"));
    let Import { changed, skipped, .. } = import;
    for (heading, remarks) in [("Changed in meaning", changed), ("Not carried over", skipped)] {
        if !remarks.is_empty() {
            say!("\n{WARN}{heading}{WARN:#}");
        }
        let mut remarks: Vec<_> = remarks.iter().collect();
        remarks.sort_by_key(|remark| &remark.reason);
        for group in remarks.chunk_by(|a, b| a.reason == b.reason) {
            for Remark { key, entry, .. } in group {
                say!("  {BOLD}{}{BOLD:#} {}", escape(key), escape(entry));
            }
            say!("    {}", escape(group.first().map_or("", |remark| &remark.reason)));
        }
    }
    say!("\nKeep the settings file. Claude Code prompts for calls that no rule names, which this");
    say!("policy allows, and a `read` rule here does not stop a file being listed or overwritten.");
}
