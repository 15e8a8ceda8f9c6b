//! Self-protection: the files and commands that could switch weave off.

use std::path::Path;

use super::file::FileJudge;
use super::guarded::GuardedDirs;
use super::{Judge, extended, packages};
use crate::model::{Certainty, Command, Decision, Effect, Finding, Kind, Op, Sketch};
use crate::policy::Policy;
use crate::policyset::PathRule;
use crate::system::host::UNDO_DIR;
use crate::system::limits::policy::FILE_BYTES;
use crate::system::{FileNames, Host, files, path};

const FILE_RULE: &str = "weave guards its policies, its state and the settings that run it";
const COMMAND_RULE: &str = "only the user changes how weave itself works";
const STORE_RULE: &str = "the undo store holds copies of files that any policy may protect";
const ADVICE: &str = "Tell the user what you need, and leave that step to them.";

/// The leading words of weave's commands that change how it works.
const COMMANDS: [(&[&str], Decision); 10] = [
    (&["approve"], Decision::Deny),
    (&["trust"], Decision::Deny),
    (&["reset"], Decision::Deny),
    (&["disable"], Decision::Deny),
    (&["uninstall"], Decision::Deny),
    (&["init"], Decision::Deny),
    // A forged event could restart a limit.
    (&["hook"], Decision::Ask),
    // It shows the saves of every conversation, and can overwrite any file with one.
    (&["undo"], Decision::Ask),
    (&["policy", "init"], Decision::Ask),
    (&["policy", "import"], Decision::Ask),
];

/// How a program writes to a file or directory, which the effect itself does not say.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Manner {
    /// Makes it, or sets its times.
    Harmless,
    /// Changes who may look into it.
    Permissions,
    /// Changes its mode or owner, and leaves it open to the user.
    Opening,
    /// Puts a link or another directory in its place.
    Replacing,
    /// Removes a worktree or unpacks a package, whose copies of the guarded files switch nothing.
    Retiring,
    /// Lays out the files in it anew.
    Formatting,
    Other,
}

impl Manner {
    /// Each effect, with the manner of the command that has it.
    pub(crate) fn of_each<'e>(
        effects: &'e [Effect],
        host: &Host,
    ) -> impl Iterator<Item = (&'e Effect, Self)> {
        let mut last_run = None;
        effects.iter().map(move |effect| {
            if let Kind::Run(command) = &effect.kind {
                last_run = Some((&effect.origin, Self::of(command, host)));
            }
            match last_run {
                Some((origin, manner)) if *origin == effect.origin => (effect, manner),
                _ => (effect, Self::Other),
            }
        })
    }

    fn of(command: &Command, host: &Host) -> Self {
        let is_option = |word: &&Sketch| {
            word.known().is_some_and(|it| matches!(it, "-R" | "--recursive" | "-v" | "-f"))
        };
        let setting = command.words.iter().skip(1).find(|word| !is_option(word));
        let setting = setting.and_then(Sketch::known).unwrap_or("");
        let owner = setting.split(':').next();
        match command.program().known() {
            Some("chmod") if keeps_access(setting) => Self::Opening,
            Some("chown") if owner == user_name(host) => Self::Opening,
            Some("mkdir" | "touch") => Self::Harmless,
            Some("chmod" | "chown" | "chgrp" | "chattr" | "chflags" | "setfacl") => {
                Self::Permissions
            }
            Some("ln" | "mv") => Self::Replacing,
            Some("prettier" | "mdformat") => Self::Formatting,
            Some("git") if command.verb().is_some_and(|verb| verb == "worktree") => Self::Retiring,
            _ => Self::Other,
        }
    }
}

fn user_name(host: &Host) -> Option<&str> {
    host.var("USER").or_else(|| host.home().file_name()?.to_str())
}

/// Whether a mode takes nothing from the owner, and lets nobody else write.
fn keeps_access(mode: &str) -> bool {
    let keeps = |clause: &str| match clause.split_once(['+', '-']) {
        Some((who, what)) if clause.contains('-') => {
            matches!(who, "g" | "o" | "go" | "og") && !what.contains(['+', '='])
        }
        Some((who, what)) => !what.contains('=') && (who == "u" || !what.contains('w')),
        None => false,
    };
    matches!(mode.trim_start_matches('0'), "700" | "750" | "755") || mode.split(',').all(keeps)
}

fn ruling(decision: Decision, text: &str) -> Finding {
    Finding::built_in(decision, format!("self-protection: {text}")).advising(ADVICE)
}

pub(super) fn store_denial() -> Finding {
    ruling(Decision::Deny, STORE_RULE)
}

/// Asks if a guarded file is `affected`.
pub(super) fn ask_if(affected: bool) -> Finding {
    if affected { ruling(Decision::Ask, FILE_RULE) } else { Finding::default() }
}

impl FileJudge<'_> {
    fn guarded_files(&self) -> impl Iterator<Item = &PathRule> {
        self.judge.guard.files(self.judge.policies)
    }

    fn guarded_dirs(&self) -> &GuardedDirs {
        self.judge.guard.directories(self.judge.policies)
    }

    fn guards(&self) -> bool {
        matches!(self.op, Op::Write | Op::Delete)
            && self.manner != Manner::Opening
            && !self.judge.layers.is_empty()
    }

    /// A scratch copy of some repository holds files of the same names, which switch nothing.
    pub(super) fn is_scratch(&self, dir: &Path) -> bool {
        let apart = |other: &Path| !dir.starts_with(other) && !other.starts_with(dir);
        path::is_temporary(dir, self.judge.host)
            && apart(self.judge.host.home())
            && apart(&self.judge.policies.top)
    }

    /// The rules for the guarded files that the effect could change below `dir`.
    pub(super) fn guard_rules(&self, dir: &Path) -> Vec<&PathRule> {
        if !self.guards() {
            return self.store_below(dir).into_iter().collect();
        }
        let holds_copies = self.is_scratch(dir) || self.manner == Manner::Retiring;
        self.guarded_files().filter(|rule| !(holds_copies && rule.pattern.floats)).collect()
    }

    pub(super) fn guarded(&self, names: &FileNames) -> Finding {
        if self.reads_store(names) {
            return store_denial();
        }
        ask_if(self.changes_guarded_file(names) || self.cuts_off(names))
    }

    fn store_rule(&self) -> Option<&PathRule> {
        if self.op != Op::Read || self.judge.layers.is_empty() {
            return None;
        }
        Some(self.judge.guard.store(self.judge.policies))
    }

    /// The rule for the undo store, if a read of all that is in `dir` would come upon it.
    fn store_below(&self, dir: &Path) -> Option<&PathRule> {
        let (rule, dir) = (self.store_rule()?, self.judge.volume.key(dir));
        if rule.pattern.takes_all_of(&dir) || rule.pattern.reaches_below(&dir) {
            Some(rule)
        } else {
            None
        }
    }

    pub(super) fn reads_store(&self, names: &FileNames) -> bool {
        // Nearly every read ends at the name, and so pays nothing for the rule.
        names.keys().any(|key| key.start.contains(UNDO_DIR))
            && self.store_rule().is_some_and(|rule| rule.meets(names))
    }

    pub(super) fn changes_guarded_file(&self, names: &FileNames) -> bool {
        let Judge { guard, policies, .. } = self.judge;
        let counts = |rule: &PathRule| !(self.manner == Manner::Retiring && rule.pattern.floats);
        self.guards()
            && (guard.files_like(policies, names).any(|rule| counts(rule) && rule.meets(names))
                || (self.manner != Manner::Retiring && self.is_extended_by_a_package(names)))
            && !self.only_lays_out(names)
    }

    /// Whether this is a formatter, and the file will mean the same after it.
    fn only_lays_out(&self, names: &FileNames) -> bool {
        if (self.op, self.manner) != (Op::Write, Manner::Formatting) || names.is_partial() {
            return false;
        }
        match names.real.extension().and_then(|extension| extension.to_str()) {
            Some("json") => true,
            Some("md") => files::read(&names.real, FILE_BYTES.most() as u64)
                .is_ok_and(|text| Policy::parse(text).survives_formatting()),
            _ => false,
        }
    }

    /// Whether a change to this directory itself could hide or swap a guarded file.
    pub(super) fn cuts_off(&self, dir: &FileNames) -> bool {
        if !self.guards() || self.certainty == Certainty::Possible {
            return false;
        }
        match (self.op, self.manner) {
            (Op::Write, Manner::Harmless) => false,
            _ if self.manner != Manner::Retiring && self.is_harness_dir(dir) => true,
            _ if dir.is_partial() => false,
            // A real directory is judged by what it holds.
            (Op::Delete, _) => dir.real.is_symlink() && self.is_on_the_way(dir),
            (_, Manner::Replacing) => self.is_on_the_way(dir),
            (_, Manner::Permissions) => {
                self.is_on_the_way(dir) || self.finds_any(dir, "", &self.guard_rules(&dir.real))
            }
            _ => false,
        }
    }

    fn is_harness_dir(&self, dir: &FileNames) -> bool {
        let hidden = dir.keys().any(|key| key.name().is_some_and(|name| name.starts_with('.')));
        hidden
            && !self.is_scratch(&dir.real)
            && self.guarded_dirs().own.iter().any(|rule| rule.meets(dir))
    }

    /// Whether the path of a guarded file, there or not, leads through this entry.
    pub(super) fn is_on_the_way(&self, dir: &FileNames) -> bool {
        if !self.guards() {
            return false;
        }
        let named = self.guarded_dirs();
        let mut named = named.own.iter().chain(&named.on_the_way);
        let leads_through = |rule: &PathRule| {
            !rule.pattern.floats && dir.keys().any(|key| rule.pattern.reaches_below(key))
        };
        self.judge.policies.project.starts_with(&dir.real)
            || self.guarded_files().any(leads_through)
            || (self.manner != Manner::Retiring
                && named.any(|rule| rule.meets(dir))
                && !self.is_scratch(&dir.real))
    }
}

impl Judge<'_> {
    /// Whether there are policies below the project's top, whose checks `weave trust` would show.
    fn has_packages(&self) -> bool {
        // Those that are not found in time are passed over, as they are at a conversation's start.
        let _ = extended::reach_all(self.policies, &self.budget.renewed());
        !self.policies.reached().is_empty()
    }

    pub(super) fn guarded_command(&self, command: &Command) -> Finding {
        let Some(words) = packages::words_for_weave(command) else {
            if !self.layers.is_empty() && packages::changes_package(command) {
                return ruling(Decision::Ask, COMMAND_RULE);
            }
            return Finding::default();
        };
        let asks_for_help = matches!(words.last().and_then(Sketch::known), Some("-h" | "--help"));
        if asks_for_help || (self.layers.is_empty() && !self.has_packages()) {
            return Finding::default();
        }
        let mut operands = words.iter().filter(|word| !word.starts_with('-'));
        for (start, decision) in COMMANDS {
            if operands.clone().take(start.len()).eq(start.iter().copied()) {
                return ruling(decision, COMMAND_RULE);
            }
        }
        if operands.next().is_some_and(|word| !word.is_known()) {
            return ruling(Decision::Ask, COMMAND_RULE);
        }
        Finding::default()
    }
}
