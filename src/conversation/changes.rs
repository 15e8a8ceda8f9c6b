//! After a shell call: protected files that a program changed out of weave's sight.
//!
//! Nothing is done before the call. Its log line says when it started, and the file system says
//! when each file last changed.

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::record;
use crate::budget::Budget;
use crate::call::{Call, Capability};
use crate::effect::{Certainty, Command, Effect, Kind, Op, Role, Target};
use crate::event::Request;
use crate::gate::Gate;
use crate::layer::{Layer, default_of};
use crate::rules::{Matcher, PathPattern};
use crate::state::log::{self, Record};
use crate::verdict::Decision;
use crate::walk::{Entry, EntryKind, Ignores, Links, Tree, Visitor};
use crate::{actions, files, platform};

pub(super) const ADVICE: &str =
    "If your command did that, do not do it again and do not rely on it; tell the user.";
const TIME: Duration = Duration::from_millis(400);
/// How far back in the log the start of the call is looked for.
const LOG_BYTES: u64 = 1 << 20;
const NAMED_FILES: usize = 5;
const ENOUGH_FILES: usize = 200;
/// Programs change these all the time, so only an anchored rule leads into them.
const GENERATED_DIRS: [&str; 5] = ["node_modules", "target", ".venv", ".git", "__pycache__"];
/// Git's commands that rewrite the working tree from history.
const GIT_UPDATES: &str = "am bisect checkout cherry-pick clone merge pull rebase reset restore \
                           revert sparse-checkout stash submodule switch worktree";

pub(super) fn report(gate: &Gate, request: &Request, call: &Call) -> Option<String> {
    if call.capability != Capability::ShellExec {
        return None;
    }
    let start = beginning(gate, request, call)?;
    let budget = Budget::until(Instant::now() + TIME);
    // The harness reports the directory that the command ended in.
    let effects =
        actions::effects(&Call { cwd: start.cwd.into(), ..call.clone() }, gate.host(), &budget);
    let unseen = |effect: &Effect| match &effect.kind {
        Kind::Run(command) => command.role == Role::Other && command.program() != "git",
        kind => matches!(kind, Kind::Opaque(_)),
    };
    if !effects.iter().any(unseen) {
        return None;
    }
    let mut changed = protected_changes(gate, start.time, &budget);
    changed.extend(start.policies.iter().map(PathBuf::from).filter(|path| !path.exists()));
    if changed.is_empty() {
        return None;
    }
    let (others, git) =
        (parallel_effects(gate, start.time, &budget), git_update(gate, &effects, start.time));
    changed.retain(|path| {
        let by_git = git.is_some_and(|ended| changed_at(path).is_none_or(|time| time <= ended));
        !by_git && !effects.iter().chain(&others).any(|effect| writes(effect, path))
    });
    let shown = |path: &PathBuf| match path.strip_prefix(gate.project()) {
        Ok(inside) => inside.display().to_string(),
        Err(_) => gate.host().shorten(path),
    };
    let names: Vec<String> = changed.iter().take(NAMED_FILES).map(shown).collect();
    let more = if changed.len() > NAMED_FILES { " and more" } else { "" };
    let names = names.join(", ").replace(char::is_control, "?");
    (!changed.is_empty()).then(|| {
        format!("WARD: while this command ran, something changed what the policy protects: {names}{more}.")
    })
}

/// The log's record of this call.
fn beginning(gate: &Gate, request: &Request, call: &Call) -> Option<Record> {
    let own = record::new(gate, request, call, Decision::Allow);
    let needle = serde_json::to_string(own.call_id.as_ref().unwrap_or(&own.subject)).ok()?;
    log::search_back(gate.host(), &needle, LOG_BYTES, |record| {
        let same = (&record.conversation, &record.call_id) == (&own.conversation, &own.call_id)
            && (own.call_id.is_some() || record.subject == own.subject);
        same.then_some(record)
    })
}

/// The effects of the calls that the user approved, or may have, while this one ran.
fn parallel_effects(gate: &Gate, since: SystemTime, budget: &Budget) -> Vec<Effect> {
    let mut effects = Vec::new();
    log::search_back(gate.host(), "", LOG_BYTES, |record| {
        if let Some((call, Decision::Ask)) = record::replay(&record).filter(|_| record.time > since)
        {
            effects.extend(actions::effects(&call, gate.host(), budget));
        }
        (record.time <= since).then_some(())
    });
    effects
}

/// Whether this effect, which weave has judged, accounts for a change of `path`.
fn writes(effect: &Effect, path: &Path) -> bool {
    let Kind::File { op: Op::Write | Op::Delete, target } = &effect.kind else { return false };
    effect.certainty == Certainty::Certain
        && match target {
            Target::Path(named) | Target::Entry(named) => {
                // A directory changes with its entries.
                files::resolve(named).starts_with(files::resolve(path))
            }
            Target::Tree(tree) => {
                path.starts_with(files::resolve(tree.onto.as_ref().unwrap_or(&tree.root)))
            }
            Target::Partial { prefix, suffix } => {
                let path = files::slashed(path);
                !prefix.is_empty() && path.starts_with(prefix) && path.ends_with(suffix)
            }
        }
}

/// When git finished rewriting the working tree during the call, if it did. It writes its index
/// after the files, so whatever changed later is not its doing.
fn git_update(gate: &Gate, effects: &[Effect], since: SystemTime) -> Option<SystemTime> {
    let marker = gate.finder.top.join(".git");
    let link = files::read(&marker, 4096).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let linked = link.as_ref().and_then(|text| text.trim().strip_prefix("gitdir: "));
    let git_dir = linked.map_or(marker, |dir| gate.finder.top.join(dir));
    let updates = |command: &Command| {
        let listed = |name: &String| GIT_UPDATES.split_whitespace().any(|known| known == name);
        command.program() == "git" && command.subcommand.as_ref().is_some_and(listed)
    };
    // A script may run git too, which shows as a move of HEAD that is not a commit.
    let head_moved = || {
        let reflog = git_dir.join("logs/HEAD");
        let moved = changed_at(&reflog).is_some_and(|time| time > since);
        let bytes =
            moved.then(|| files::read(&reflog, 16 << 20).ok()).flatten().unwrap_or_default();
        String::from_utf8_lossy(&bytes).lines().next_back().is_some_and(|l| !l.contains("\tcommit"))
    };
    let ran = effects.iter().any(|effect| matches!(&effect.kind, Kind::Run(c) if updates(c)));
    (ran || head_moved()).then(|| changed_at(&git_dir.join("index"))).flatten()
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    platform::changed_at(&fs::symlink_metadata(path).ok()?)
}

/// The policy files and the project's write-denied files that changed after `since`.
fn protected_changes(gate: &Gate, since: SystemTime, budget: &Budget) -> BTreeSet<PathBuf> {
    let mut search = Search { gate, since, rules: &[], by_default: false, found: BTreeSet::new() };
    for layer in gate.layers() {
        let own = [layer.path.clone(), files::resolve(&layer.path)];
        if own.iter().any(|path| changed_at(path).is_some_and(|time| time > since)) {
            search.found.insert(layer.path.clone());
        }
        search.through(layer, budget);
    }
    // A directory is named only if nothing in it is, which means that something was removed.
    let found = &search.found;
    let holds_one = |dir: &&PathBuf| found.iter().any(|path| path != *dir && path.starts_with(dir));
    found.iter().filter(|path| !holds_one(path)).cloned().collect()
}

struct Search<'a> {
    gate: &'a Gate,
    since: SystemTime,
    /// One policy's rules for writing, strictest first.
    rules: &'a [Matcher<PathPattern>],
    /// Whether to look for what no rule matches, in place of what a deny does.
    by_default: bool,
    found: BTreeSet<PathBuf>,
}

impl<'a> Search<'a> {
    fn through(&mut self, layer: &'a Layer, budget: &Budget) {
        let Some(section) = &layer.policy.filesystem else { return };
        self.rules = layer.rules.files(&layer.policy, Op::Write);
        let mut tree = Tree::new(self.gate.project().to_owned(), Links::Keep);
        // What was found before a limit is still worth telling.
        self.by_default = false;
        let _ = tree.walk(budget, self);
        if default_of(section, Decision::Deny) == Decision::Deny {
            // A default also covers what any build leaves behind, and that is no news.
            (self.by_default, tree.ignores) = (true, Ignores::Git);
            let _ = tree.walk(budget, self);
        }
    }
}

impl Visitor for Search<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        let key = self.gate.finder.disk.key(directory.path);
        let name = directory.relative.file_name().unwrap_or_default();
        let generated = GENERATED_DIRS.iter().any(|known| name == *known);
        if self.by_default {
            let covers = |rule: &Matcher<_>| {
                rule.except.is_empty() && PathPattern::takes_all_of(&rule.pattern, &key)
            };
            return !generated && !self.rules.iter().any(covers);
        }
        self.rules.iter().filter(|rule| rule.decision == Decision::Deny).any(|rule| match generated
            && rule.pattern.floats()
        {
            true => rule.pattern.takes_all_of(&key),
            false => rule.pattern.reaches_below(&key),
        })
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let key = self.gate.finder.disk.key(entry.path);
        let denied = match self.rules.iter().find(|rule| rule.holds(|p| p.matches_key(&key))) {
            Some(rule) => rule.decision == Decision::Deny && entry.depth > 0,
            None => self.by_default && entry.kind != EntryKind::Directory,
        };
        if denied && changed_at(entry.path).is_some_and(|time| time > self.since) {
            self.found.insert(entry.path.to_owned());
        }
        if self.found.len() > ENOUGH_FILES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
