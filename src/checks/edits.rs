//! The files that a call has changed: those that it names, and those whose times say so.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::scope::{Placed, other_worktree};
use super::{Attendant, Layers, takes_part};
use crate::engine::tree::holds_dependencies;
use crate::model::{Call, Certainty, Effect, Kind, Op, Origin, Role, Target};
use crate::policy::Moment;
use crate::system::generated::Worth;
use crate::system::limits::checks::{CLOCK_TICK, COARSE_TICK, SURVEY_TIME};
use crate::system::limits::state::CLOCK_SKEW;
use crate::system::{Budget, Entry, EntryKind, Ignores, Links, Tree, Visitor, clock, files, path};

pub(super) struct Edits {
    /// Plain files.
    pub(super) written: Vec<Placed>,
    pub(super) deleted: Vec<Placed>,
}

/// Whether the effect may write files that it does not name. What git takes from history is
/// nobody's edit.
fn writes_unnamed(effect: &Effect) -> bool {
    match &effect.kind {
        Kind::Run(command) => command.role == Role::Other && command.program() != "git",
        Kind::File { op: Op::Write, target: Target::Tree(_) | Target::Partial(_) } => true,
        kind => matches!(kind, Kind::Opaque(_)),
    }
}

/// The harness's own tool writes what it names, or says that it failed.
fn is_tools_own(effect: &Effect) -> bool {
    effect.certainty == Certainty::Certain && effect.origin == Origin::default()
}

/// Before a call, makes sure that file times will tell its writes from those just before it.
pub(super) fn mark_start(effects: &[Effect]) {
    let is_judged_by_time = |effect: &Effect| match &effect.kind {
        Kind::File { op: Op::Write, target } if !is_tools_own(effect) => !target.is_stream(),
        _ => writes_unnamed(effect),
    };
    if effects.iter().any(is_judged_by_time) {
        clock::await_file_clock(CLOCK_TICK);
    }
}

/// A time from before the clock was set back is none.
fn last_change(path: &Path) -> Option<SystemTime> {
    let time = files::changed_at(path)?;
    if time < SystemTime::now() + CLOCK_SKEW { Some(time) } else { None }
}

fn changed_since(file: &Path, since: SystemTime) -> bool {
    let Some(time) = last_change(file) else { return false };
    let is_rounded = time.duration_since(UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
    let tick = if is_rounded { COARSE_TICK } else { Duration::ZERO };
    time + tick >= since
}

impl Attendant<'_> {
    /// If the call's start is not known, it is taken to have written just what it names.
    pub(super) fn edits(
        &self,
        call: &Call,
        effects: &[Effect],
        mut since: Option<SystemTime>,
        failed: bool,
    ) -> Edits {
        let policies = self.gate.policies();
        // Before the call, a package's policy may not have been known, nor the start marked.
        if self.gate.has_policy() && !self.gate.layers().iter().any(takes_part) {
            since = since.and_then(|time| time.checked_sub(CLOCK_TICK));
        }
        let (mut written, mut deleted) = (BTreeSet::new(), BTreeSet::new());
        for effect in effects {
            let Kind::File { op, target: Target::Path(named) | Target::Entry(named) } =
                &effect.kind
            else {
                continue;
            };
            let was_done = |file: &Path| match since {
                _ if !failed && is_tools_own(effect) => true,
                Some(since) => changed_since(file, since),
                None => !failed && effect.certainty == Certainty::Certain,
            };
            match op {
                Op::Write if !named.is_stream() => {
                    let file = policies.volume.real(named);
                    if file.is_file() && was_done(&file) {
                        written.insert(file);
                    }
                }
                Op::Delete if !failed && named.symlink_metadata().is_err() => {
                    deleted.insert(path::resolve_parent(named));
                }
                _ => {}
            }
        }
        if let Some(since) = since
            && effects.iter().any(writes_unnamed)
            && self.needs_search()
        {
            written.extend(self.search(call, since));
        }
        let placed = |files: BTreeSet<PathBuf>| {
            files.into_iter().map(|file| Placed::new(policies, file)).collect()
        };
        Edits { written: placed(written), deleted: placed(deleted) }
    }

    fn needs_search(&self) -> bool {
        let layers = Layers::of(self.gate);
        let mut notes = layers.iter().flat_map(|layer| &layer.policy.notes);
        layers.have_checks(Moment::AfterEdit)
            || notes.any(|note| !note.paths.is_empty())
            || layers.have_checks(Moment::AtTurnEnd) && !self.has_outline()
    }

    /// The files of the working tree that have changed, but for ignored and generated ones.
    fn search(&self, call: &Call, since: SystemTime) -> Vec<PathBuf> {
        let policies = self.gate.policies();
        let cwd = policies.volume.real(&call.cwd);
        let top = other_worktree(policies, &cwd).unwrap_or(&policies.top);
        if path::resolve(policies.host.home()).starts_with(top) {
            return Vec::new();
        }
        let time = SURVEY_TIME.min(self.request.abilities.after_call_time / 4);
        (self.needs)(time);
        let budget = Budget::until(Instant::now() + time).with_git(&policies.host);
        let tree = Tree { ignores: Ignores::Git, ..Tree::new(top.to_owned(), Links::Keep) };
        let mut search = WriteSearch { since, moved: None, found: Vec::new() };
        if tree.walk(&budget, &mut search).is_err() {
            let short = "after a command, checks and notes find only some of the files that it \
                         wrote: the project is too large, or a directory in it cannot be listed.";
            self.tell_once("", short);
        }
        search.found
    }
}

struct WriteSearch {
    since: SystemTime,
    /// The last directory that got a new name, and so gave one to all that it holds.
    moved: Option<PathBuf>,
    found: Vec<PathBuf>,
}

fn is_generated(entry: &Entry) -> bool {
    entry.relative.file_name().is_some_and(|name| Worth::by_name(name, false) == Worth::Generated)
}

impl Visitor for WriteSearch {
    fn enters(&mut self, directory: &Entry) -> bool {
        !holds_dependencies(directory.relative) && !is_generated(directory)
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let has_moved = self.moved.as_ref().is_some_and(|dir| entry.path.starts_with(dir));
        if entry.kind == EntryKind::Directory && entry.depth > 0 && !has_moved {
            // A change of its entries would have set both of its times.
            let modified = entry.path.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time < self.since)
                && last_change(entry.path).is_some_and(|time| time >= self.since)
            {
                self.moved = Some(entry.path.to_owned());
            }
        } else if entry.kind == EntryKind::File
            && (has_moved || changed_since(entry.path, self.since))
            && !is_generated(entry)
            && !entry.path.ends_with(".git")
            && entry.path.is_file()
        {
            self.found.push(entry.path.to_owned());
        }
        ControlFlow::Continue(())
    }
}
