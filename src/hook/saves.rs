//! Joins a hook to the undo store: saves before a call, checkpoints and the `rollback` response.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::tell;
use crate::conversation::caption;
use crate::engine::Keeper;
use crate::gate::{Forecast, Gate};
use crate::model::{Answer, Event, EventKind, Request};
use crate::state::{Shelf, Shelved, conversation_key};
use crate::system::git::listed;
use crate::system::limits::saves::{CHECKPOINT_TIME, FLUSH_TIME};
use crate::system::survey::{LazySurvey, LeftToGit};
use crate::system::{escape, files};
use crate::undo::{Label, Restored, Store, Turn};

/// File times come from a clock that may lag this much behind the one that dates a checkpoint.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// What a conversation's checkpoints leave to remember.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Checkpoints {
    /// The causes for leaving files out of which the user has heard.
    told: BTreeSet<String>,
    /// Where no prompt is reported: the turn that is under way has its checkpoint.
    is_taken: bool,
}

impl Shelved for Checkpoints {
    const SHELF: &str = "checkpoints";
}

pub(super) struct Saves<'a> {
    gate: &'a Gate,
    request: &'a Request,
    dry_run: bool,
    deadline: Instant,
    turn: OnceCell<Option<Turn>>,
}

impl Keeper for Saves<'_> {
    fn save(&self, paths: &[PathBuf], committed: Option<LeftToGit>) -> Vec<(PathBuf, String)> {
        let (Event::PreTool(call), false) = (&self.request.event, self.dry_run) else {
            return Forecast(self.gate.host()).save(paths, committed);
        };
        let label = self.label(caption(self.gate, call));
        let saved = self.store().save(self.gate.project(), &label, paths, committed, self.deadline);
        saved.left_out.into_iter().map(|(path, cause)| (path, cause.to_string())).collect()
    }

    fn is_new(&self, path: &Path) -> bool {
        let Some(turn) = self.turn() else { return false };
        let was_there = turn.had_work(path) || turn.commit(path).is_some();
        // A checkpoint leaves out a large file that is named like a tool's output. And what the
        // call first takes out of a stash is not on the disk to be saved.
        let changed = files::changed_at(path);
        path.starts_with(self.gate.project())
            && !was_there
            && changed.is_some_and(|time| time + CLOCK_LAG >= turn.time())
    }
}

impl<'a> Saves<'a> {
    /// `deadline` is the hook's own.
    pub(super) fn new(
        gate: &'a Gate,
        request: &'a Request,
        dry_run: bool,
        deadline: Instant,
    ) -> Self {
        Self { gate, request, dry_run, deadline: deadline - FLUSH_TIME, turn: OnceCell::new() }
    }

    /// Does what is due once the rules have answered.
    pub(super) fn follow(&self, answer: &mut Answer, survey: &LazySurvey) {
        if self.dry_run {
            return;
        }
        if self.gate.layers().iter().any(|layer| layer.policy.saves()) && self.starts_turn() {
            self.checkpoint(answer, survey);
        }
        if matches!(answer, Answer::PreTool(denied) if denied.roll_back) {
            self.roll_back(answer);
        }
    }

    fn store(&self) -> Store {
        Store::new(self.gate.host())
    }

    fn shelf(&self) -> Shelf<Checkpoints> {
        Shelf::new(self.gate.host(), self.dry_run)
    }

    fn label(&self, call: String) -> Label {
        let Request { harness, conversation, .. } = self.request;
        Label { harness: harness.to_string(), conversation: conversation.clone(), call }
    }

    fn turn(&self) -> Option<&Turn> {
        let find = || {
            if !self.hears_prompts() && !self.is_taken() {
                return None;
            }
            self.store().turn(self.gate.project(), self.request.conversation.as_deref())
        };
        self.turn.get_or_init(find).as_ref()
    }

    fn hears_prompts(&self) -> bool {
        self.request.abilities.events.contains(&EventKind::PromptSubmit)
    }

    fn is_taken(&self) -> bool {
        matches!(self.shelf().get(&conversation_key(self.request)), Ok(Some(kept)) if kept.is_taken)
    }

    /// Where a harness reports no prompt, a turn starts with the first call after a stop.
    fn starts_turn(&self) -> bool {
        let mark = |is_taken| {
            self.shelf().update(&conversation_key(self.request), |kept, _| {
                std::mem::replace(&mut kept.get_or_insert_default().is_taken, is_taken)
            })
        };
        match self.request.event {
            _ if self.request.subagent.is_some() => false,
            Event::Prompt { from_user, .. } => from_user,
            _ if self.hears_prompts() => false,
            Event::PreTool(_) => !self.is_taken() && matches!(mark(true), Ok(false)),
            Event::Stop { .. } | Event::SessionStart { after_compaction: false } => {
                // If this is not noted, the turn is taken to go on.
                let _ = mark(false);
                false
            }
            _ => false,
        }
    }

    fn checkpoint(&self, answer: &mut Answer, survey: &LazySurvey) {
        let survey = survey.get();
        let deadline = self.deadline.min(Instant::now() + CHECKPOINT_TIME);
        let saved = self.store().checkpoint(survey, &self.label(String::new()), deadline);
        let mut by_cause: BTreeMap<String, Vec<&PathBuf>> = BTreeMap::new();
        for (path, limit) in &survey.left_out {
            by_cause.entry(limit.to_string()).or_default().push(path);
        }
        for (path, cause) in &saved.left_out {
            by_cause.entry(cause.to_string()).or_default().push(path);
        }
        if by_cause.is_empty() {
            return;
        }
        // If this is not noted, the user hears it again.
        let _ = self.shelf().update(&conversation_key(self.request), |kept, _| {
            let told = &mut kept.get_or_insert_default().told;
            by_cause.retain(|cause, _| told.insert(cause.clone()));
        });
        for (cause, paths) in by_cause {
            let paths = self.listed(paths);
            tell(
                answer,
                &format!("WARD: the checkpoint for `weave undo` leaves out {paths}: {cause}."),
            );
        }
    }

    fn roll_back(&self, answer: &mut Answer) {
        let (project, conversation) = (self.gate.project(), self.request.conversation.as_deref());
        let outcome = self.store().roll_back(project, conversation, self.deadline);
        let sentence = match &outcome {
            Ok(restored) => self.describe(restored),
            Err(error) => format!("The policy asks for a rollback, which failed: {error}."),
        };
        if let Answer::PreTool(denied) = answer {
            denied.reason.get_or_insert_default().extend(["\n", &escape(&sentence)]);
        }
        let way_back = match outcome.map(|restored| restored.undo_id) {
            Ok(Some(id)) => format!(" `weave undo {id}` takes that back."),
            _ => String::new(),
        };
        tell(answer, &format!("WARD: {sentence}{way_back}"));
    }

    fn describe(&self, Restored { restored, new, problems, .. }: &Restored) -> String {
        let mut sentence = match restored.as_slice() {
            [] => "The policy asks for a rollback, which changed no file.".to_owned(),
            files => {
                format!("The policy rolled {} back to the last prompt.", self.listed(files))
            }
        };
        if let Some((_, cause)) = problems.first() {
            let paths = self.listed(problems.iter().map(|(path, _)| path));
            sentence += &format!(" Not rolled back: {paths} ({cause}).");
        }
        if !new.is_empty() {
            sentence += &format!(" New files stay: {}.", self.listed(new));
        }
        sentence
    }

    fn listed<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> String {
        listed(paths, self.gate.project(), self.gate.host())
    }
}
