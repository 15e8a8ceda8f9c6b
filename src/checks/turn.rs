//! What a turn has changed, and the checks at its end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::jobs::versions;
use super::memory::Unmended;
use super::scope::{Placed, other_worktree};
use super::{Attendant, Layers, reach};
use crate::model::EventKind;
use crate::policy::Moment;
use crate::state::{self, Shelved};
use crate::system::limits::checks::{SURVEY_TIME, TURN_FILES};
use crate::system::survey::Outline;

/// The project as the turn found it. It can be large, so it is kept apart from the memory.
#[derive(Serialize, Deserialize)]
struct TurnStart(Outline);

impl Shelved for TurnStart {
    const SHELF: &str = "outlines";
}

impl Attendant<'_> {
    pub(super) fn begin_turn(&self) {
        let has_end = self.request.abilities.events.contains(&EventKind::Stop);
        if !has_end || !Layers::of(self.gate).have_checks(Moment::AtTurnEnd) {
            return;
        }
        self.remember(|memory| {
            memory.written.clear();
            memory.runs.clear();
            memory.unmended = None;
        });
        (self.needs)(Duration::ZERO);
        let start = Some(TurnStart(self.survey.get().outline()));
        let saved =
            self.shelf().update(&state::conversation_key(self.request), |it, _| *it = start);
        if let Err(error) = saved {
            self.tell_user(&format!("what this turn changes may go unchecked: {error}."));
        }
    }

    pub(super) fn has_outline(&self) -> bool {
        self.shelf::<TurnStart>().holds(&state::conversation_key(self.request))
    }

    /// For where no survey looks, such as another worktree, and for a turn whose start was missed.
    pub(super) fn add_to_turn(&self, written: &[Placed]) {
        self.remember(|memory| {
            memory.unmended = None;
            let room = TURN_FILES.saturating_sub(memory.written.len());
            let names = written.iter().filter_map(|file| file.real.to_str());
            memory.written.extend(names.take(room).map(str::to_owned));
        });
    }

    pub(super) fn end_turn(&self, sent_back: bool) {
        if !Layers::of(self.gate).have_checks(Moment::AtTurnEnd) {
            return;
        }
        let changed = self.changed_in_turn();
        for dir in changed.iter().filter_map(|file| file.real.parent()) {
            reach(self.gate, dir);
        }
        let goes_on = match self.recall().and_then(|memory| memory.unmended) {
            // The agent has done nothing since, or this is a second hook.
            Some(unmended) if sent_back && unmended.versions == versions(&changed) => {
                for line in &unmended.lines {
                    self.tell_user(line);
                }
                false
            }
            _ => self.check_turn(&changed, !sent_back && self.request.abilities.send_back),
        };
        if !goes_on && !self.request.abilities.events.contains(&EventKind::PromptSubmit) {
            self.begin_turn();
        }
    }

    /// Whether the agent is sent back.
    fn check_turn(&self, changed: &[Placed], may_send_back: bool) -> bool {
        let layers = Layers::of(self.gate);
        let failures = self.run_checks(&layers, Moment::AtTurnEnd, changed);
        self.report(&failures, may_send_back);
        if failures.is_empty() || !may_send_back {
            return false;
        }
        let lines = failures.iter().map(|failure| self.in_one_line(failure)).collect();
        let unmended = Unmended { versions: versions(changed), lines };
        self.remember(|memory| memory.unmended = Some(unmended));
        true
    }

    fn is_surveyed(&self, file: &Path) -> bool {
        file.starts_with(self.gate.project())
            && other_worktree(self.gate.policies(), file).is_none()
    }

    fn changed_in_turn(&self) -> Vec<Placed> {
        let written = self.recall().into_iter().flat_map(|memory| memory.written);
        let mut paths: BTreeSet<PathBuf> = written.map(PathBuf::from).collect();
        // One that was made and deleted again changed nothing.
        paths.retain(|path| path.exists());
        match self.shelf().get(&state::conversation_key(self.request)) {
            Ok(Some(TurnStart(outline))) => {
                let time = SURVEY_TIME.min(self.request.abilities.turn_end_time / 4);
                (self.needs)(time);
                let changes = outline.changes(self.gate.host(), Instant::now() + time);
                if !changes.is_whole {
                    let short = "a part of the project cannot be surveyed, so a change there that \
                                 no call shows starts no check at the end of a turn.";
                    self.tell_once("", short);
                } else {
                    // It knows better, as of a file that git ignores or that was put back.
                    paths.retain(|path| !self.is_surveyed(path));
                }
                paths.extend(changes.paths);
            }
            Ok(None) => {}
            Err(damage) => self.tell_user(&format!("this turn's start is not known: {damage}.")),
        }
        paths.into_iter().map(|path| Placed::new(self.gate.policies(), path)).collect()
    }
}
