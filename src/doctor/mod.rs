//! What stands between an installed hook and a denied call, and how to mend each thing.

pub(crate) mod checks;
mod confinement;
mod managed;
pub(crate) mod policies;
mod probe;
pub(crate) mod storage;

use std::io::{ErrorKind, Read};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::harness::setup::MARKER;
use crate::harness::{Format, Harness, Scope, Switch, UserStep, setup};
use crate::install::{EntryState, Installed, Installer};
use crate::system::{files, lookup, own_binary, platform};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gravity {
    /// Calls that should be stopped are not, or all are.
    Fault,
    Warning,
    /// Something that weave cannot check or do.
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Diagnosis {
    pub(crate) level: Gravity,
    pub(crate) message: String,
    pub(crate) fix: Option<String>,
}

impl Diagnosis {
    pub(crate) fn fault(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Gravity::Fault, message: message.into(), fix: Some(fix.into()) }
    }

    pub(crate) fn warning(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Gravity::Warning, ..Self::fault(message, fix) }
    }

    pub(crate) fn note(message: impl Into<String>) -> Self {
        Self { level: Gravity::Note, message: message.into(), fix: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProbeResult {
    Denied,
    Failed,
    NotRun,
}

impl Installed<'_> {
    /// Launches the hook, and looks at everything around it. `all` is every installed hook.
    pub(crate) fn examine(&self, all: &[Installed]) -> (ProbeResult, Vec<Diagnosis>) {
        let mut findings = Vec::from_iter(self.entry());
        findings.extend(self.obstacles());
        let probe = self.probe(&mut findings);
        let name = self.site.harness.name;
        for step in self.steps() {
            let what = if step.scopes.contains(&Scope::User) { "hook" } else { "folder" };
            let untrusted = format!("{name} has not been told to trust this {what}");
            findings.push(match step.done {
                Some(_) if self.site.is_managed() => Diagnosis::warning(
                    "users can still switch the hook off in their own settings",
                    step.text,
                ),
                Some(_) => Diagnosis::fault(untrusted, step.text),
                None => Diagnosis::note(format!("If you have not yet: {}", step.text)),
            });
        }
        findings.extend(self.confinement_probe());
        findings.extend(self.doubles(all));
        if let Some(matcher) = &self.matcher {
            let message = format!("only tools that match `{matcher}` are checked");
            findings.push(Diagnosis::warning(message, self.init(" --matcher '*'")));
        }
        findings.extend(self.limits());
        findings.sort_by_key(|finding| finding.level);
        (probe, findings)
    }

    /// What weave cannot see or do in this harness.
    fn limits(&self) -> Vec<Diagnosis> {
        let Harness { limits, abilities, name, .. } = self.site.harness;
        let mut notes: Vec<_> = limits.iter().copied().map(str::to_owned).collect();
        let unseen = abilities.unseen.iter();
        notes.extend(unseen.map(|tool| format!("{name}'s own {} fires no hook.", tool.name())));
        notes.extend(abilities.unredacted.map(|what| format!("No hook can redact {what}.")));
        if !abilities.digest {
            let advice = "`weave init --agent agents` puts one in AGENTS.md";
            notes.push(format!("The model gets no digest of the rules here; {advice}."));
        }
        notes.into_iter().map(Diagnosis::note).collect()
    }

    /// The steps that the user may still have to take.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &'static UserStep> {
        self.site.harness.steps.iter().filter(|step| {
            step.scopes.contains(&self.site.place.scope)
                && !step.done.is_some_and(|done| done(&self.installation()))
        })
    }

    /// Faults that can be seen without running anything.
    pub(crate) fn obstacles(&self) -> Vec<Diagnosis> {
        let mut findings = Vec::from_iter(self.binary());
        findings.extend(self.launcher());
        findings.extend(managed::exposure(self));
        findings.extend(self.confinement_fault());
        for switch in self.site.harness.switches {
            if switch.scopes.contains(&self.site.place.scope) {
                findings.extend(self.switched_off(switch));
            }
        }
        for (name, scopes) in self.site.harness.off_vars {
            let is_set = !matches!(self.site.installer.host.var(name), None | Some("0" | "false"));
            if is_set && scopes.contains(&self.site.place.scope) {
                let message = format!("the hook is switched off: {name} is set");
                findings.push(Diagnosis::fault(message, format!("Unset {name}.")));
            }
        }
        findings.dedup();
        findings.extend(self.file_faults());
        findings
    }

    fn init(&self, options: &str) -> String {
        let mode = if self.fail_closed && !self.site.is_managed() { " --fail-closed" } else { "" };
        let weave = own_binary::command(&self.site.installer.host);
        format!("Run `{weave} init {}{mode}{options}`.", self.selector())
    }

    fn shorten(&self, path: &Path) -> String {
        self.site.installer.host.shorten(path)
    }

    fn selector(&self) -> String {
        format!("--agent {} --scope {}", self.site.harness.id, self.site.place.scope)
    }

    fn entry(&self) -> Option<Diagnosis> {
        Some(match &self.state {
            EntryState::Current => return None,
            EntryState::Stale(why) => {
                Diagnosis::warning(format!("the entry is stale: {why}"), self.init(""))
            }
            EntryState::Edited(how) => {
                Diagnosis::warning(format!("the entry was edited: {how}"), self.init(" --force"))
            }
            EntryState::Unreadable(why) => {
                Diagnosis::fault(format!("the file cannot be used: {why}"), "Mend the file.")
            }
        })
    }

    fn binary(&self) -> Option<Diagnosis> {
        let program = self.program.as_deref()?;
        if Path::new(program).is_absolute() && !platform::is_executable(Path::new(program)) {
            let message = format!("the binary {program} is missing or has moved");
            return Some(Diagnosis::fault(message, self.init("")));
        }
        let host = &self.site.installer.host;
        let found = match program {
            "weave" => own_binary::on_path(host),
            _ if program.contains(['/', '\\', '$', '~']) => return None,
            _ => lookup::installed(host, program),
        };
        if found.is_some() {
            return None;
        }
        let message = format!("the binary `{program}` is not on PATH");
        Some(Diagnosis::fault(message, self.path_advice("to")))
    }

    /// A committed hook runs whatever `weave` is on `PATH`, and npm can only put a script there.
    fn launcher(&self) -> Option<Diagnosis> {
        if self.program.as_deref() != Some("weave") {
            return None;
        }
        let script = own_binary::on_path(&self.site.installer.host)?;
        let mut start = [0; 2];
        files::open(&script).and_then(|mut file| file.read_exact(&mut start)).ok()?;
        if start != *b"#!" {
            return None;
        }
        let message = format!("{} is a script, which slows every call", self.shorten(&script));
        Some(Diagnosis::warning(message, self.path_advice("to the start of")))
    }

    fn path_advice(&self, place: &str) -> String {
        let installer = self.site.installer;
        let folder = installer.program.parent().unwrap_or(Path::new("")).display();
        let advice = format!("Add {folder} {place} PATH.");
        if installer.lacks_copy() { format!("{} {advice}", self.init("")) } else { advice }
    }

    fn probe(&self, findings: &mut Vec<Diagnosis>) -> ProbeResult {
        let is_advice = matches!(self.site.harness.format, Format::Advice);
        if is_advice || matches!(self.state, EntryState::Unreadable(_)) {
            return ProbeResult::NotRun;
        }
        if self.binary().is_some() {
            return ProbeResult::Failed;
        }
        // A project's files may be a stranger's, so from them only weave's own line is run.
        let is_weave = |program| program == "weave" || self.site.installer.is_program(program);
        let is_ours = !self.foreign_command && self.program.as_deref().is_none_or(is_weave);
        if self.site.place.scope.is_in_project() && !is_ours {
            let message = "the command was not launched: it comes from the project and is not this weave's own";
            findings.push(Diagnosis::fault(message, self.init(" --force")));
            return ProbeResult::NotRun;
        }
        let Err(what) = probe::run(self) else { return ProbeResult::Denied };
        let message = format!("the hook did not deny a forbidden call: {what}");
        findings.push(Diagnosis::fault(message, self.init(" --force")));
        ProbeResult::Failed
    }

    fn switched_off(&self, switch: &Switch) -> Vec<Diagnosis> {
        let off = switch.off;
        let mut findings = Vec::new();
        for key in switch.keys.split('|') {
            for file in switch.files.iter().rev() {
                let path = self.installation().locate(file);
                let file = self.shorten(&path);
                let settings = match setup::read_settings(&path) {
                    Ok(settings) => settings,
                    Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                        let message = format!("{file} may switch the hook off, and is {error}");
                        findings.push(Diagnosis::warning(message, "Make the file smaller."));
                        continue;
                    }
                    // The harness cannot read it either.
                    Err(_) => continue,
                };
                let nested = settings.pointer(&format!("/{}", key.replace('.', "/")));
                // VS Code spells a path as one key.
                let Some(value) = settings.get(key).or(nested) else { continue };
                let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                if values.iter().map(Value::to_string).any(|value| value == off) {
                    let verb = if off.starts_with('"') { "has" } else { "is" };
                    let message = format!("the hook is switched off: {key} {verb} {off} in {file}");
                    let fix = format!("Remove that setting from {file}.");
                    findings.push(Diagnosis::fault(message, fix));
                }
                if switch.layered {
                    return findings;
                }
            }
        }
        findings
    }

    /// Reasons for which the harness would not read the file.
    fn file_faults(&self) -> Vec<Diagnosis> {
        let site = &self.site;
        // A file that cannot be parsed is reported as the entry's state.
        let Format::Hooks(format) = &site.harness.format else { return Vec::new() };
        let Some(document) = site.json() else { return Vec::new() };
        let name = site.harness.name;
        let mut findings = Vec::new();
        if document.has_comments() && !format.comments {
            let message = format!("{name} may skip this file, because it has comments");
            findings.push(Diagnosis::fault(message, "Remove the comments."));
        }
        for (key, _) in document.fields("") {
            if !format.only_keys.is_empty() && !format.only_keys.contains(&key.as_str()) {
                let message = format!("{name} skips this file, because of the key \"{key}\"");
                findings.push(Diagnosis::fault(message, "Remove that key."));
            }
        }
        if let Ok(read) = self.site.installer.site(site.harness, site.place.scope)
            && read.path != site.path
        {
            let message = format!("this file is shadowed by {}", self.shorten(&read.path));
            findings.push(Diagnosis::fault(message, self.init("")));
        }
        findings
    }

    fn doubles(&self, all: &[Installed]) -> Vec<Diagnosis> {
        let site = &self.site;
        let twice = format!("double registration: {} has weave's hook twice", site.harness.name);
        let mut findings = Vec::new();
        let needed = needed(all, self.site.installer);
        let mut others = needed.iter().map(|hook| &hook.site).filter(|it| it.path != site.path);
        if let Some(other) = others.find(|other| other.is_run_by(site.harness)) {
            let message = format!("{twice}, also from {}", self.shorten(&other.path));
            let disable = format!("weave disable {}", self.selector());
            let fix = format!("One is enough. To remove this one, run `{disable}`.");
            findings.push(if needed.iter().any(|hook| hook.site.path == site.path) {
                Diagnosis::note(format!("{message}. Each does something that the other does not."))
            } else {
                Diagnosis::warning(message, fix)
            });
        }
        for handler in site.json().iter().flat_map(|document| site.handlers(document)) {
            if handler.command.contains("weave hook") && !handler.command.contains(MARKER) {
                let message = format!("{twice}, also as `{}`", handler.command);
                findings.push(Diagnosis::warning(message, "Remove that entry."));
            }
        }
        findings
    }
}

/// The hooks that are left when every spare one is removed. They are settled together, so that
/// no two are each removed in favour of the other, and no removal calls for an install.
fn needed<'a>(all: &'a [Installed], installer: &Installer) -> Vec<&'a Installed<'a>> {
    let in_use: Vec<_> = installer.detected().chain(all.iter().map(|it| it.site.harness)).collect();
    let mut kept: Vec<_> = all.iter().collect();
    for hook in all.iter().rev() {
        let stands_in = |other: &Installed| {
            other.site.path != hook.site.path
                && (hook.site.place.scope.is_in_project()
                    || !other.site.place.scope.is_in_project())
                && !hook.site.is_managed()
                && (other.fail_closed || !hook.fail_closed)
                && (other.matcher.is_none() || other.matcher == hook.matcher)
        };
        let mut users = in_use.iter().filter(|harness| hook.site.is_run_by(harness));
        if users.all(|user| kept.iter().any(|it| stands_in(it) && it.site.is_run_by(user))) {
            kept.retain(|other| other.site.path != hook.site.path);
        }
    }
    kept
}
