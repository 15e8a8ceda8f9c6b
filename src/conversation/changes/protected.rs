//! Finds the protected files that changed after a given time.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::conversation::{Exchange, nested};
use crate::engine::tree::holds_dependencies;
use crate::gate::Gate;
use crate::model::{Decision, Op};
use crate::policy::Condition;
use crate::policyset::layer::default_of;
use crate::policyset::{Layer, Matcher, PathPattern};
use crate::system::files::changed_at;
use crate::system::git::Git;
use crate::system::limits::state::CLOCK_SKEW;
use crate::system::{Budget, Entry, EntryKind, Exceeded, Ignores, Links, Tree, Visitor, path};

/// The policy files and the write-denied files of the project that changed after `since`.
pub(super) fn changed(at: &Exchange, since: SystemTime, budget: &Budget) -> BTreeSet<PathBuf> {
    let gate = at.gate;
    let mut search = ChangeSearch {
        gate,
        git: &budget.git,
        since,
        rules: &[],
        by_default: false,
        found: BTreeSet::new(),
    };
    let mut searched = Ok(());
    for layer in gate.layers() {
        searched = searched.and(search.through(layer, gate.project(), budget));
    }
    searched = searched.and(nested::reach_all(gate, &budget.renewed()));
    let nested = nested::reached(gate);
    for layer in &nested {
        searched = searched.and(search.through(layer, layer.dir(), budget));
    }
    // Also one that no longer reads as a policy.
    for file in gate.policies().extended_files() {
        search.policy_file(&file);
    }
    if searched.is_err() {
        let short = "after a command, only a part of the project is searched for changes: it is too \
                     large, or a directory in it cannot be listed.";
        at.keep(|ledger| at.tell_once(ledger, short));
    }
    // A directory is named only if nothing in it is, which means that something was removed.
    let mut found = search.found.clone();
    for dir in search.found.iter().flat_map(|path| path.ancestors().skip(1)) {
        found.remove(dir);
    }
    found.retain(|path| !is_litter(path));
    found
}

/// What interpreters, editors and file managers leave beside the files that they only look at.
fn is_litter(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
    matches!(name, "__pycache__" | ".DS_Store") || name.starts_with('.') && name.ends_with(".swp")
}

struct ChangeSearch<'a> {
    gate: &'a Gate,
    git: &'a Git,
    since: SystemTime,
    /// One policy's rules for writing, strictest first.
    rules: &'a [Matcher<PathPattern>],
    /// Whether to look for what no rule matches, in place of what a deny does.
    by_default: bool,
    found: BTreeSet<PathBuf>,
}

impl<'a> ChangeSearch<'a> {
    /// Looks at the policy's own file, and at what it protects below `dir`.
    fn through(&mut self, layer: &'a Layer, dir: &Path, budget: &Budget) -> Result<(), Exceeded> {
        if let Some(file) = layer.file() {
            self.policy_file(file);
        }
        let Some(section) = &layer.policy.filesystem else { return Ok(()) };
        (self.rules, self.by_default) = (layer.files(Op::Write), false);
        let mut tree = Tree::new(dir.to_owned(), Links::Keep);
        let searched = tree.walk(budget, self);
        if default_of(section, Decision::Deny) != Decision::Deny {
            return searched;
        }
        // A default also covers what any build leaves behind, and that is no news.
        (self.by_default, tree.ignores) = (true, Ignores::Git);
        searched.and(tree.walk(budget, self))
    }

    /// Whether `rule` is for committed files, and this is none. Git is not asked about an old one.
    fn spares(&self, rule: &Matcher<PathPattern>, path: &Path) -> bool {
        let volume = &self.gate.policies().volume;
        rule.when == Some(Condition::Committed)
            && (!self.has_changed(path)
                || self.git.is_committed(&volume.entry(path), volume) == Some(false))
    }

    fn policy_file(&mut self, file: &Path) {
        if self.has_changed(file) || self.has_changed(&path::resolve(file)) {
            self.found.insert(file.to_owned());
        }
    }

    fn has_changed(&self, path: &Path) -> bool {
        changed_at(path)
            .is_some_and(|time| time > self.since && time < SystemTime::now() + CLOCK_SKEW)
    }
}

impl Visitor for ChangeSearch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        let key = self.gate.policies().volume.key(directory.path);
        if is_litter(directory.path) || directory.path.ends_with(".git/objects") {
            return false;
        }
        // Programs change these all the time, so only an anchored rule leads into them.
        let generated = holds_dependencies(directory.path);
        if self.by_default {
            let covers = |rule: &Matcher<_>| {
                rule.except.is_empty()
                    && rule.when.is_none()
                    && PathPattern::takes_all_of(&rule.pattern, &key)
            };
            return !generated && !self.rules.iter().any(covers);
        }
        let mut denials = self.rules.iter().filter(|rule| rule.decision == Decision::Deny);
        denials.any(|Matcher { pattern, .. }| {
            if generated && pattern.floats {
                pattern.takes_all_of(&key)
            } else {
                pattern.reaches_below(&key)
            }
        })
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let key = self.gate.policies().volume.key(entry.path);
        let mut matching = self.rules.iter().filter(|rule| rule.holds(|p| p.matches_key(&key)));
        let denied = match matching.find(|rule| !self.spares(rule, entry.path)) {
            Some(rule) => rule.decision == Decision::Deny && entry.depth > 0,
            None => self.by_default && entry.kind != EntryKind::Directory,
        };
        if denied && self.has_changed(entry.path) {
            self.found.insert(entry.path.to_owned());
        }
        ControlFlow::Continue(())
    }
}
