//! Which notes an event calls for, and their way to the model.

use std::ops::ControlFlow;
use std::path::PathBuf;

use itertools::Itertools;

use super::memory::{KeptNote, Stage};
use super::scope::{Placed, Scope};
use super::{Attendant, Layers, budget};
use crate::classify;
use crate::engine::tree::holds_dependencies;
use crate::gate::Gate;
use crate::model::{Call, Effect, Kind, Op, Role, Target};
use crate::policy::Note;
use crate::policyset::{CommandPattern, Fit, Invocation, Layer, PolicySet};
use crate::state;
use crate::system::limits::checks::{MESSAGE_CHARS, NOTE_CHARS, NOTED_FILES};
use crate::system::{Entry, EntryKind, Tree, Visitor, escape, path};

/// A note that something calls for.
pub(super) struct Due<'a> {
    pub(super) layer: &'a Layer,
    pub(super) note: &'a Note,
    pub(super) occasion: Occasion<'a>,
}

pub(super) enum Occasion<'a> {
    File(PathBuf),
    /// With the note's own pattern.
    Command(&'a str, Role),
    Word(&'a str),
}

/// A note's id, and what the model is told.
type Worded = (String, String);

pub(super) fn each_note<'l>(layers: &'l Layers) -> impl Iterator<Item = (&'l Layer, &'l Note)> {
    layers.iter().flat_map(|layer| layer.policy.notes.iter().map(move |note| (layer, note)))
}

/// The notes that have `paths`.
struct Watched<'l>(Vec<(&'l Layer, &'l Note, Scope<'l>)>);

impl<'l> Watched<'l> {
    fn new(policies: &'l PolicySet, layers: &'l Layers) -> Self {
        let notes = each_note(layers).filter(|(_, note)| !note.paths.is_empty());
        Self(notes.map(|(layer, it)| (layer, it, Scope::new(policies, layer, &it.paths))).collect())
    }

    fn covers(&self, file: &Placed) -> bool {
        self.0.iter().any(|(.., scope)| scope.dir_for(file).is_some())
    }

    /// Each note on one of `files`, with the first of those.
    fn due(&self, files: &[Placed]) -> Vec<Due<'l>> {
        let first = |&(layer, note, ref scope): &(&'l Layer, &'l Note, Scope)| {
            let file = files.iter().find(|file| scope.dir_for(file).is_some())?;
            Some(Due { layer, note, occasion: Occasion::File(file.real.clone()) })
        };
        self.0.iter().filter_map(first).collect()
    }
}

/// Collects the files with a note that a recursive write or deletion would reach.
struct NotedSearch<'a> {
    policies: &'a PolicySet,
    watched: &'a Watched<'a>,
    root: PathBuf,
    found: &'a mut Vec<Placed>,
}

impl NotedSearch<'_> {
    fn placed(&self, entry: &Entry) -> Placed {
        Placed::new(self.policies, path::normalize(&self.root.join(entry.relative)))
    }
}

impl Visitor for NotedSearch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        let dir = self.placed(directory);
        !holds_dependencies(directory.path)
            && self.watched.0.iter().any(|(.., scope)| scope.reaches_below(&dir))
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let file = self.placed(entry);
        if entry.kind != EntryKind::Directory && self.watched.covers(&file) {
            self.found.push(file);
        }
        ControlFlow::Continue(())
    }
}

/// The files with a note that these effects would write or delete.
pub(super) fn noted_targets(gate: &Gate, layers: &Layers, effects: &[Effect]) -> Vec<Placed> {
    let (policies, budget, mut found) = (gate.policies(), budget(gate), Vec::new());
    let watched = Watched::new(policies, layers);
    if watched.0.is_empty() {
        return found;
    }
    for effect in effects {
        let Kind::File { op: Op::Write | Op::Delete, target } = &effect.kind else { continue };
        match target {
            Target::Path(file) => found.push(Placed::new(policies, policies.volume.real(file))),
            Target::Entry(file) => found.push(Placed::new(policies, path::resolve_parent(file))),
            Target::Tree(tree @ Tree { root, onto, .. }) => {
                let root = path::resolve_parent(onto.as_ref().unwrap_or(root));
                let found = &mut found;
                // What is missed here, as with an unknown name, is found after the call.
                let _ = tree
                    .walk(&budget, &mut NotedSearch { policies, watched: &watched, root, found });
            }
            Target::Partial(_) => {}
        }
    }
    found.retain(|file| watched.covers(file));
    found
}

/// Before a call.
pub(super) fn for_call<'l>(
    gate: &'l Gate,
    layers: &'l Layers,
    call: &Call,
    effects: &[Effect],
) -> Vec<Due<'l>> {
    let mut due = Watched::new(gate.policies(), layers).due(&noted_targets(gate, layers, effects));
    due.extend(for_commands(layers, call, effects));
    due
}

pub(super) fn for_commands<'l>(
    layers: &'l Layers,
    call: &Call,
    effects: &[Effect],
) -> Vec<Due<'l>> {
    let mut due = Vec::new();
    for (layer, note) in each_note(layers) {
        let is_nested = !layers.own.iter().any(|own| std::ptr::eq(own, layer));
        for text in note.commands.iter().map(|command| command.value.as_str()) {
            let pattern = CommandPattern::new(text, &layer.anchor);
            let roles = effects.iter().filter_map(|effect| {
                let Kind::Run(command) = &effect.kind else { return None };
                let dir = command.setting.directory.as_ref().unwrap_or(&call.cwd);
                let invocation = Invocation::new(command, &effect.origin, &layer.anchor.host);
                let is_meant = pattern.forbids(&invocation) == Fit::Yes
                    && (!is_nested || path::resolve(dir).starts_with(layer.dir()));
                if is_meant { Some(command.role) } else { None }
            });
            if let Some(role) = roles.max_by_key(|role| *role == Role::Other) {
                due.push(Due { layer, note, occasion: Occasion::Command(text, role) });
            }
        }
    }
    due
}

pub(super) fn for_prompt(gate: &Gate, prompt: &str) -> Vec<Worded> {
    let spelled = |text: &str| text.to_lowercase().split_whitespace().join(" ");
    let (layers, prompt) = (Layers::of(gate), spelled(prompt));
    let due = each_note(&layers).filter_map(|(layer, note)| {
        let word = note.prompts.iter().find(|word| holds_word(&prompt, &spelled(&word.value)))?;
        Some(Due { layer, note, occasion: Occasion::Word(&word.value) })
    });
    worded(gate, &due.collect::<Vec<_>>())
}

/// Whether `word`, or its plural in `s`, stands in `text` and is not a part of a longer one.
fn holds_word(text: &str, word: &str) -> bool {
    // From Thai on, most scripts put no space between words.
    let is_letter =
        |c: char| c.is_alphanumeric() && c < '\u{e00}' || ('\u{1e00}'..'\u{2000}').contains(&c);
    text.match_indices(word).any(|(at, _)| {
        let (before, rest) = text.split_at(at);
        let after = rest.split_at(word.len()).1;
        let after = after.strip_prefix('s').unwrap_or(after);
        let runs_into_last = word.starts_with(is_letter) && before.ends_with(is_letter);
        let runs_into_next = word.ends_with(is_letter) && after.starts_with(is_letter);
        !runs_into_last && !runs_into_next
    })
}

impl Due<'_> {
    /// "db/schema.sql", "`terraform`"
    pub(super) fn subject(&self, gate: &Gate) -> String {
        match &self.occasion {
            Occasion::File(file) => gate.shown(file),
            Occasion::Command(pattern, _) => format!("`{}`", escape(pattern)),
            Occasion::Word(word) => format!("\"{}\"", escape(word)),
        }
    }

    /// The note's text, within its limit.
    pub(super) fn text(&self) -> String {
        let text = classify::mask(&self.note.text);
        match text.char_indices().nth(NOTE_CHARS.most()) {
            Some((end, _)) => format!("{}... (the policy has the rest)", text.split_at(end).0),
            None => text.into_owned(),
        }
    }
}

pub(super) fn worded(gate: &Gate, due: &[Due]) -> Vec<Worded> {
    let word = |due: &Due| {
        let Due { layer, note, .. } = due;
        let mut text = due.text();
        if text.is_empty() || matches!(due.occasion, Occasion::Word(_)) {
            for file in &note.read_first {
                let file = gate.host().absolute(layer.dir(), &file.value);
                text += &format!(" See {}.", gate.shown(&path::normalize(&file)));
            }
        }
        // The copy of a policy in another worktree has the same notes.
        let id = state::fingerprint(&[serde_json::json!(note).to_string().as_bytes()]);
        let (subject, policy) = (due.subject(gate), gate.shown(&layer.path));
        (
            id,
            format!("WARD: a note on {subject} ({policy}:{}): {}", note.at.line, text.trim_start()),
        )
    };
    due.iter().map(word).collect()
}

impl Attendant<'_> {
    /// Queues the notes that this agent has not had. If the event can carry text, it takes along
    /// those that wait.
    pub(super) fn deliver(&self, due: Vec<Worded>, can_carry: bool) {
        if !Layers::of(self.gate).have_notes() {
            return;
        }
        self.remember(|memory| {
            let notes = &mut memory.agent(self.request).notes;
            for (id, text) in due {
                if notes.get(&id).is_none_or(|kept| kept.stage == Stage::Forgotten) {
                    notes.insert(id, KeptNote { text, stage: Stage::Waiting });
                }
            }
            let mut room = if can_carry { MESSAGE_CHARS } else { 0 };
            for kept in notes.values_mut().filter(|kept| kept.stage == Stage::Waiting) {
                let length = kept.text.chars().count().min(MESSAGE_CHARS);
                if length <= room {
                    (kept.stage, room) = (Stage::Given, room - length);
                    self.tell_model(kept.text.clone());
                }
            }
        });
    }

    /// Keeps which of the changed files have a note, and returns those notes.
    pub(super) fn note_changes<'l, 'f>(
        &'l self,
        layers: &'l Layers,
        changed: impl Iterator<Item = &'f Placed>,
    ) -> Vec<Due<'l>> {
        let watched = Watched::new(self.gate.policies(), layers);
        let noted: Vec<Placed> = changed.filter(|file| watched.covers(file)).cloned().collect();
        if !noted.is_empty() {
            self.remember(|memory| {
                for file in &noted {
                    // One more than is shown says that there are more.
                    if memory.noted.len() <= NOTED_FILES {
                        memory.noted.insert(self.gate.shown(&file.real));
                    }
                }
            });
        }
        watched.due(&noted)
    }

    pub(super) fn before_compaction(&self) {
        self.remember(|memory| {
            for kept in memory.agent(self.request).notes.values_mut() {
                if kept.stage == Stage::Given {
                    kept.stage = Stage::Forgotten;
                }
            }
            let names = memory.noted.iter().take(NOTED_FILES).join(", ");
            let more = if memory.noted.len() > NOTED_FILES { " and more" } else { "" };
            if !names.is_empty() {
                self.tell_user(&format!(
                    "this conversation changed files that have notes: {names}{more}. If it gave \
                     reasons that should outlast the summary, write them down."
                ));
            }
        });
    }

    pub(super) fn after_compaction(&self) {
        self.remember(|memory| {
            for kept in memory.agent(self.request).notes.values_mut() {
                kept.stage = Stage::Waiting;
            }
        });
        self.deliver(Vec::new(), self.request.abilities.digest);
    }
}
