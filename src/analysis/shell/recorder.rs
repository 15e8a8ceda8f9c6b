//! Collects the effects of a command, each once and with its origin.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Bound::{Excluded, Included};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::destinations::Destinations;
use super::state::element;
use super::{Shell, ShellState, Site, Text};
use crate::analysis::machine;
use crate::model::{
    Address, Analysis, Certainty, Command, Effect, Hazard, Kind, Link, Op, Origin, Role, Setting,
    Sketch, Target, Variables,
};
use crate::system::git::{BranchLog, Journal};
use crate::system::limits::shell as limits;
use crate::system::{Exceeded, path};

#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) effects: Vec<Effect>,
    /// How the call comes to what is being followed.
    pub(crate) origin: Origin,
    pub(crate) destinations: Destinations,
    /// Something that runs was not followed, and no effect says so.
    pub(crate) passed_over: bool,
    /// A limit has kept something from being followed.
    pub(super) is_cut: bool,
    /// While a command line of a Python or JavaScript program is followed: where that runs.
    pub(crate) script_cwd: Option<PathBuf>,
    /// Those of the last command, for the next one to share.
    last_variables: Variables,
    /// The named tasks that are being followed, each with the file that defines it.
    pub(crate) tasks: Vec<(PathBuf, String)>,
    /// The directory from which a command last went to another machine or into a container.
    pub(crate) left_from: Option<PathBuf>,
    /// What has been said already, since loops repeat themselves.
    seen: BTreeSet<(u8, Sketch)>,
    /// A program has run that may have changed files.
    pub(crate) has_acted: bool,
    /// The command that is being followed runs because the last one failed.
    pub(crate) follows_failure: bool,
    /// It runs because the last one succeeded.
    pub(crate) follows_success: bool,
    /// A `!` has turned the outcome of the last command around.
    pub(super) is_negated: bool,
    /// What git does in each repository, and how many effects there were when it last did.
    pub(crate) journals: Vec<(Rc<Journal>, usize)>,
    /// What git does with branches, and how many effects there were when it last did.
    pub(crate) branches: Option<(Rc<BranchLog>, usize)>,
    /// What `git config` has stored, by its key in lower case.
    pub(crate) git_settings: BTreeMap<String, Text>,
    /// The commands that some path runs, by the address of their text.
    reached: BTreeMap<*const u8, Rc<str>>,
    /// What commands would do on the paths that skip them. It counts if no path runs them, so
    /// a loop is not charged with the names that its own test leaves out.
    shelved: Vec<(Rc<str>, Effect)>,
    shelving: bool,
}

impl Recorder {
    pub(crate) fn finish(mut self) -> Analysis {
        for (command, effect) in std::mem::take(&mut self.shelved) {
            if !self.is_reached(&command) {
                self.keep(usize::MAX, effect);
            }
        }
        self.destinations.assign(&mut self.effects);
        Analysis { effects: self.effects, understood: !self.passed_over }
    }

    pub(crate) fn is_reached(&self, command: &Rc<str>) -> bool {
        self.reached.contains_key(&command.as_ptr())
    }

    fn keep(&mut self, position: usize, effect: Effect) {
        let effect = match limits::EFFECTS.check(self.effects.len() + 1) {
            Ok(()) => effect,
            Err(exceeded) => {
                self.is_cut = true;
                Effect::certain(Kind::Opaque(exceeded.to_string()))
            }
        };
        if self.shelving || key(&effect).is_none_or(|key| self.seen.insert(key)) {
            self.effects.insert(position.min(self.effects.len()), effect);
        }
    }
}

/// What tells an effect from the others of its kind, where that is cheap to say.
pub(super) fn key(effect: &Effect) -> Option<(u8, Sketch)> {
    let (class, text) = match &effect.kind {
        _ if effect.certainty == Certainty::Possible => return None,
        Kind::File { op: Op::Read, target: Target::Path(path) } => (0, path.to_str()?.into()),
        Kind::File { op: Op::Write, target: Target::Path(path) } => (1, path.to_str()?.into()),
        Kind::Opaque(cause) => (2, cause.as_str().into()),
        Kind::Stray => (2, Sketch::default()),
        Kind::Run(command) => {
            let setting = BuildHasherDefault::<DefaultHasher>::new().hash_one(&command.setting);
            let words = Sketch::joined(&command.words, "\0").and(setting.to_string());
            (3 + command.role as u8, words)
        }
        _ => return None,
    };
    Some((class, text.and(effect.origin.command().unwrap_or(""))))
}

/// Whether a script is started for a dry run or for its help. A script that ignores the request
/// still reaches its hazards, so only those in branches that it does not take are excused.
fn asks_for_rehearsal(command: &str) -> bool {
    let asks = |word: &str| matches!(word, "--dry-run" | "--help") || word.starts_with("DRY_RUN=");
    command.split_whitespace().take(limits::CONDITION_WORDS).any(asks)
}

impl Shell<'_> {
    pub(crate) fn emit(&mut self, effect: Effect) {
        self.emit_at(self.recorder.effects.len(), effect);
    }

    fn emit_at(&mut self, position: usize, effect: Effect) {
        if matches!(effect.kind, Kind::Hazard { hazard, .. } if !self.site.suffers(hazard)) {
            return;
        }
        let is_hazard = matches!(effect.kind, Kind::Hazard { .. } | Kind::Advance(_));
        if self.mode.ruled_out && (is_hazard || matches!(effect.kind, Kind::Risk(_))) {
            return;
        }
        // The writes on this machine are looked at once the whole call is known.
        if self.mode.remote
            && let Some(hazard) = machine::hazard(&effect, Path::new(Site::HOME), self.host)
        {
            self.emit(hazard);
        }
        let elsewhere = self.mode.remote && !is_hazard;
        let excused = self.mode.lenient
            && effect.is_unresolved()
            && effect.exceeded.is_none()
            && !self.is_bounded(&effect);
        if elsewhere || excused {
            self.recorder.passed_over = true;
            if !elsewhere && matches!(effect.kind, Kind::File { op: Op::Delete, .. }) {
                self.emit(Effect::certain(Kind::Stray));
            }
        } else {
            self.recorder.keep(position, Effect { origin: self.recorder.origin.clone(), ..effect });
        }
    }

    /// Whether a script's command line gives a known start that says more than where it runs.
    fn is_bounded(&self, effect: &Effect) -> bool {
        let (Some(cwd), false) = (&self.recorder.script_cwd, self.mode.untaken) else {
            return false;
        };
        match &effect.kind {
            Kind::File { target: Target::Partial(partial), .. } => {
                partial.dir.as_ref().is_some_and(|dir| !cwd.starts_with(path::normalize(dir)))
            }
            Kind::Request { url: Address::Partial(start), .. } => start.matches('/').count() > 2,
            _ => false,
        }
    }

    /// Follows the command that is written as `command`, and notes whether it really runs.
    pub(crate) fn accounted<T>(
        &mut self,
        command: &Rc<str>,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if !self.mode.untaken {
            self.recorder.reached.insert(command.as_ptr(), command.clone());
        }
        if !self.mode.untaken || self.recorder.shelving {
            return follow(self);
        }
        // A task's author chose its guards, such as a download only if a tool is missing.
        let is_guarded = self.recorder.origin.is_in_task() && !self.mode.remote;
        let is_rehearsal =
            self.mode.in_file && self.recorder.origin.command().is_some_and(asks_for_rehearsal);
        let start = self.recorder.effects.len();
        self.recorder.shelving = true;
        let result = follow(self);
        self.recorder.shelving = false;
        for effect in self.recorder.effects.split_off(start) {
            // Here that can only be a limit, which holds for the whole command.
            let is_limit = matches!(effect.kind, Kind::Opaque(_));
            let is_excused = is_guarded
                || (is_rehearsal && matches!(effect.kind, Kind::Hazard { .. } | Kind::Advance(_)));
            if is_limit || self.recorder.shelved.len() > limits::EFFECTS.most() {
                self.recorder.keep(usize::MAX, effect);
            } else if !is_excused && !self.recorder.is_reached(command) {
                self.recorder.shelved.push((command.clone(), effect));
            }
        }
        result
    }

    /// Where a command runs and with which variables, for the rules that ask.
    pub(crate) fn setting(&mut self, state: &ShellState) -> Setting {
        let (unset, unknown) = (Sketch::default(), Sketch::unknown());
        let capitals = state.variables.range::<str, _>((Included("A"), Excluded("[")));
        let current = capitals.map(|(name, variable)| match element(variable, "0") {
            None => (name, &unset),
            Some(value) if value.len() > limits::RULE_VALUE_BYTES => (name, &unknown),
            Some(value) => (name, &value.text),
        });
        let last = &mut self.recorder.last_variables;
        let count = current.clone().take(limits::RULE_VARIABLES + 1).count();
        *last = match &*last {
            _ if count == 0 => Variables::Untouched,
            _ if count > limits::RULE_VARIABLES => Variables::TooMany,
            // Most commands of a script find them as the one before did.
            Variables::Set(same) if current.clone().eq(same.iter().map(|it| (&it.0, &it.1))) => {
                Variables::Set(same.clone())
            }
            _ => Variables::Set(current.map(|(name, it)| (name.clone(), it.clone())).collect()),
        };
        Setting { directory: state.cwd.as_path().map(Path::to_owned), variables: last.clone() }
    }

    /// Records a command ahead of the effects that it had, which start at `position`.
    pub(crate) fn ran(&mut self, position: usize, command: Command) {
        self.recorder.has_acted |= command.role == Role::Other && !self.mode.untaken;
        self.emit_at(position, Effect::certain(Kind::Run(command)));
    }

    /// Follows `inner` as the doing of `link`.
    pub(crate) fn through<T>(&mut self, link: Link, inner: impl FnOnce(&mut Self) -> T) -> T {
        let longer = self.recorder.origin.then(link);
        let outer = std::mem::replace(&mut self.recorder.origin, longer);
        let result = inner(self);
        self.recorder.origin = outer;
        result
    }

    pub(crate) fn opaque(&mut self, cause: &str) {
        self.emit(Effect::certain(Kind::Opaque(cause.to_owned())));
    }

    /// Unlike a value that is not known, this is not ignored in a sourced file.
    pub(crate) fn unreadable(&mut self, cause: impl Display) {
        if self.recorder.origin.is_in_task() {
            self.recorder.passed_over = true;
        } else if !self.mode.remote {
            self.always_opaque(cause);
        }
    }

    /// A limit can hide a hazard, so it counts on another machine too.
    pub(crate) fn passed_limit(&mut self, exceeded: Exceeded) {
        self.recorder.is_cut = true;
        self.always_opaque(exceeded);
    }

    fn always_opaque(&mut self, cause: impl Display) {
        let effect = Effect::certain(Kind::Opaque(cause.to_string()));
        self.recorder.keep(usize::MAX, Effect { origin: self.recorder.origin.clone(), ..effect });
    }

    pub(crate) fn hazard(&mut self, hazard: Hazard) {
        self.emit(Effect::certain(Kind::Hazard { hazard, what: None }));
    }

    /// `what` is shown to a person, so it must hold no secret.
    pub(crate) fn hazard_of(&mut self, hazard: Hazard, what: String) {
        self.emit(Effect::certain(Kind::Hazard { hazard, what: Some(what) }));
    }
}
