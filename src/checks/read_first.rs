//! `readFirst`: a call waits until the agent has read a file.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::memory::{Knowledge, Memory};
use super::notes::{self, Due, Occasion};
use super::scope::Placed;
use super::{Attendant, Layers, budget};
use crate::gate::Gate;
use crate::model::{
    Call, Capability, Certainty, Decision, Destination, Effect, Finding, Kind, Op, Request, Role,
    Target, Verdict,
};
use crate::policy::Note;
use crate::policyset::Layer;
use crate::state::{self, Shelf};
use crate::system::limits::checks::READ_FIRST_BYTES;
use crate::system::{Entry, encoding, files, path};

fn required(gate: &Gate, layer: &Layer, note: &Note) -> Vec<Placed> {
    let place = |name: &str| {
        Placed::new(gate.policies(), path::resolve(&gate.host().absolute(layer.dir(), name)))
    };
    note.read_first.iter().map(|file| place(&file.value)).collect()
}

fn name(file: &Placed) -> String {
    file.twin().display().to_string()
}

/// Nothing waits for a file that the agent has no way to read.
fn is_readable(gate: &Gate, file: &Path) -> bool {
    let Some(name) = file.to_str() else { return false };
    let is_denied = |call: Call| gate.decide(&call).decision == Decision::Deny;
    let print = || Call::shell(format!("cat {}", shellwords::escape(name)), gate.project());
    files::open(file).is_ok()
        && !(is_denied(Call::read(name, gate.project())) && is_denied(print()))
}

/// Turns the verdict into a deny if the call has to wait for a read.
pub(crate) fn hold_back(
    gate: &Gate,
    request: &Request,
    call: &Call,
    effects: &[Effect],
    dry_run: bool,
    verdict: &mut Verdict,
) {
    let layers = Layers::of(gate);
    let waits = notes::each_note(&layers).any(|(_, note)| !note.read_first.is_empty());
    if verdict.decision == Decision::Deny || !waits {
        return;
    }
    let mut due = notes::for_call(gate, &layers, call, effects);
    due.retain(|due| !due.note.read_first.is_empty());
    if due.is_empty() {
        return;
    }
    let shelf = Shelf::<Memory>::new(gate.host(), dry_run);
    let key = state::conversation_key(request);
    // A damaged memory holds no read, and the next change replaces it.
    let mut known = shelf.get(&key).ok().flatten().unwrap_or_default();
    let unread = unread(gate, &due, effects, known.agent(request));
    let Some((first, _)) = unread.first() else { return };
    let counted = shelf.update(&key, |slot, _| {
        let memory = slot.get_or_insert_default();
        memory.add_packages(gate);
        let agent = memory.agent(request);
        agent.held_back += 1;
        agent.held_back
    });
    // If this cannot be written, neither could the read, and the call would wait for ever.
    let Ok(times) = counted else { return };

    let names = unread.iter().flat_map(|(_, files)| files).unique().map(|file| gate.shown(file));
    let names = Vec::from_iter(names).join(" and ");
    let mut reason = format!("WARD: denied: {names} must be read first.");
    for (due, _) in unread.iter().unique_by(|(due, _)| &due.note.text) {
        let (policy, line) = (gate.shown(&due.layer.path), due.note.at.line);
        let note = format!("\nThe note on {} ({policy}:{line}): {}", due.subject(gate), due.text());
        reason += note.trim_end_matches([':', ' ']);
    }
    reason += match times {
        1 => "\nRead it, then make this call again if it is still right.",
        _ => {
            "\nRead it in a call of its own (a search does not count, `cat` does), then try again."
        }
    };
    let rule = Some(first.layer.cite(format!("readFirst: {names}"), first.note.at.line));
    (verdict.decision, verdict.reason) = (Decision::Deny, Some(reason));
    (verdict.deciding, verdict.is_postponed) = (Some(verdict.findings.len()), true);
    verdict.findings.push(Finding { decision: Decision::Deny, rule, ..Finding::default() });
}

/// Each note that still holds the call back, with the files that it waits for.
fn unread<'d>(
    gate: &Gate,
    due: &'d [Due<'d>],
    effects: &[Effect],
    known: &Knowledge,
) -> Vec<(&'d Due<'d>, Vec<PathBuf>)> {
    let mut waiting = Vec::new();
    for due in due {
        let mut files = required(gate, due.layer, due.note);
        // A note on `cat` must not keep the agent from reading.
        let only_reads = matches!(due.occasion, Occasion::Command(_, role) if role != Role::Other);
        if only_reads && files.iter().any(|file| effects.iter().any(|it| opens(gate, it, file))) {
            continue;
        }
        files.retain(|file| !known.read.contains(&name(file)) && is_readable(gate, &file.real));
        if !files.is_empty() {
            waiting.push((due, files.into_iter().map(|file| file.real).collect()));
        }
    }
    waiting
}

fn opens(gate: &Gate, effect: &Effect, file: &Placed) -> bool {
    let policies = gate.policies();
    let is_it =
        |path: &Path| Placed::new(policies, policies.volume.real(path)).twin() == file.twin();
    match &effect.kind {
        Kind::File { op: Op::Read, target: Target::Path(path) | Target::Entry(path) } => {
            is_it(path)
        }
        Kind::File { op: Op::Read, target: Target::Tree(tree) }
            if file.real.starts_with(policies.volume.real(&tree.root)) =>
        {
            let mut is_reached = false;
            let mut look = |entry: &Entry| {
                is_reached = entry.path.file_name() == file.real.file_name() && is_it(entry.path);
                if is_reached { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            // If it is not found in time, the agent is asked to read it by name.
            let _ = tree.walk(&budget(gate), &mut look);
            is_reached
        }
        _ => false,
    }
}

/// The analysis lets content reach the model wherever it may, as with `git diff`. That is too little
/// here, so for other programs than these the output has to show it.
fn is_by_printer(read: &Effect, effects: &[Effect]) -> bool {
    const PRINTERS: &str = "cat bat batcat head tail less more nl tac pr fold sed awk grep rg \
                            python python3 node";
    let command = effects.iter().rev().find_map(|effect| match &effect.kind {
        Kind::Run(command) if effect.origin == read.origin => Some(command),
        _ => None,
    });
    command.is_none_or(|command| match command.program().known() {
        Some("git") => command.verb().is_some_and(|verb| verb == "show"),
        program => PRINTERS.split(' ').any(|printer| Some(printer) == program),
    })
}

/// Whether a read that goes as planned puts the file's content before the model.
fn would_show(call: &Call, effect: &Effect, content: Option<&str>) -> bool {
    let is_sure =
        effect.certainty == Certainty::Certain || call.capability != Capability::ShellExec;
    let is_unsearched = match (&effect.excerpt, content) {
        (None, _) => true,
        (Some(excerpt), Some(content)) => excerpt.of(content).is_some_and(|it| holds(&it, content)),
        (Some(_), None) => false,
    };
    is_sure && effect.destination == Destination::Model && is_unsearched
}

/// Whether `text` has the first, middle and last lines of `content`.
fn holds(text: &str, content: &str) -> bool {
    let lines = Vec::from_iter(content.lines().map(str::trim).filter(|line| !line.is_empty()));
    let samples = [lines.first(), lines.get(lines.len() / 2), lines.last()];
    samples.into_iter().flatten().all(|line| text.contains(line))
}

/// The payload's parser has bounded the depth.
fn prints(output: &Value, content: &str) -> bool {
    match output {
        Value::String(text) => holds(text, content),
        Value::Array(items) => items.iter().any(|item| prints(item, content)),
        Value::Object(fields) => fields.values().any(|field| prints(field, content)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A file that a note waits for, and that a call opens.
struct Reading {
    name: String,
    content: Option<String>,
    /// The model gets it if the call goes as planned.
    is_planned: bool,
}

fn readings(gate: &Gate, layers: &Layers, call: &Call, effects: &[Effect]) -> Vec<Reading> {
    let wanted = notes::each_note(layers).flat_map(|(layer, note)| required(gate, layer, note));
    let mut readings = Vec::new();
    for file in wanted.unique_by(name) {
        let reads = Vec::from_iter(effects.iter().filter(|it| opens(gate, it, &file)));
        if reads.is_empty() {
            continue;
        }
        let bytes = files::read(&file.real, READ_FIRST_BYTES).ok();
        let content = bytes.map(|bytes| encoding::decode(&bytes).into_owned());
        let shows = |read: &&Effect| {
            would_show(call, read, content.as_deref()) && is_by_printer(read, effects)
        };
        let is_planned = reads.iter().any(shows);
        readings.push(Reading { name: name(&file), content, is_planned });
    }
    readings
}

impl Attendant<'_> {
    /// Before a call, counts the reads that it plans. A file is taken as read after `enough`.
    pub(super) fn note_tries(&self, layers: &Layers, call: &Call, effects: &[Effect], enough: u32) {
        let planned = readings(self.gate, layers, call, effects).into_iter();
        for Reading { name, .. } in planned.filter(|reading| reading.is_planned) {
            self.remember(|memory| {
                let agent = memory.agent(self.request);
                let tries = agent.tries.entry(name.clone()).or_default();
                *tries = enough.min(*tries + 1);
                if *tries == enough {
                    agent.read.insert(name);
                }
            });
        }
    }

    /// After a call, keeps the files that it has shown.
    pub(super) fn note_reads(
        &self,
        layers: &Layers,
        call: &Call,
        effects: &[Effect],
        output: &Value,
        failed: bool,
    ) {
        for Reading { name, content, is_planned } in readings(self.gate, layers, call, effects) {
            if is_planned && !failed || content.is_some_and(|content| prints(output, &content)) {
                self.remember(|memory| memory.agent(self.request).read.extend([name]));
            }
        }
    }
}
