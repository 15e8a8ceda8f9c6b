//! Recursive operations, judged by what lies below and walked only where a rule could match.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::is_worth_a_look;
use super::extended::is_markdown;
use super::file::FileJudge;
use super::guard::{self, Manner};
use crate::model::{Decision, Finding, Op};
use crate::policyset::discovery::{FILE_NAME, HIDDEN_DIR, has_policy_name};
use crate::policyset::{Layer, PathRule, Sieve};
use crate::system::limits::engine::ADVISED_FILES;
use crate::system::{Entry, EntryKind, Exceeded, FileNames, Links, Tree, Visitor, Volume, path};

/// A pattern that matches at any depth is not looked for in these.
const DEPENDENCY_DIRS: [&str; 4] = ["node_modules", "target", ".venv", ".git"];

pub(crate) fn holds_dependencies(dir: &Path) -> bool {
    dir.file_name().is_some_and(|name| DEPENDENCY_DIRS.iter().any(|known| name == *known))
}

/// Whether one of `rules` could match below `dir`.
fn worth_entering(rules: &[&PathRule], dir: &FileNames) -> bool {
    let dependencies = holds_dependencies(&dir.spelled);
    let reaches = |rule: &PathRule, key| {
        let skipped = dependencies && rule.pattern.floats && !rule.pattern.takes_all_of(key);
        !skipped
            && rule.pattern.reaches_below(key)
            && !rule.except.iter().any(|except| except.takes_all_of(key))
    };
    rules.iter().any(|rule| dir.keys().any(|key| reaches(rule, key)))
}

fn names_below(root: &FileNames, entry: &Entry, volume: &Volume) -> FileNames {
    let below =
        |root: &Path| if entry.depth == 0 { root.into() } else { root.join(entry.relative) };
    volume.names(below(&root.spelled), below(&root.real))
}

/// The walks of one tree, in search of its strictest ruling.
struct TreeSearch<'a> {
    files: &'a FileJudge<'a>,
    tree: &'a Tree,
    /// What the tree's root is called where the operation lands.
    root: &'a FileNames,
    /// The deny and approval rules that are looked for.
    wanted: Vec<&'a PathRule>,
    /// Whether to look everywhere that a default, a link or a further policy could matter.
    thorough: bool,
    /// Policies met on the way, by the directory that each speaks for.
    met: BTreeMap<PathBuf, Vec<Arc<Layer>>>,
    /// Whether one was met only after files that it speaks for.
    met_late: bool,
    /// Whether a secret counts in a file that no rule names.
    seeks_secrets: bool,
    /// The names that `wanted` could match, and those that change how a directory is walked.
    sieve: Sieve,
    /// For each open directory, outermost first: whether only what passes the sieve matters in it.
    sifted: Vec<bool>,
    found: Finding,
    /// Each file that meets an objection, where the advice is to name them all.
    stopped: Option<Vec<PathBuf>>,
}

impl<'a> TreeSearch<'a> {
    fn run(&mut self, rules: Vec<&'a PathRule>) -> Result<(), Exceeded> {
        // Anchored rules lead straight to their files, so they go first and no limit hides them.
        self.wanted = rules.iter().copied().filter(|rule| !rule.pattern.floats).collect();
        let anchored = if self.wanted.is_empty() { Ok(()) } else { self.walk() };
        for glob in rules.iter().flat_map(|rule| rule.pattern.last_names()) {
            self.sieve.admit(&glob);
        }
        for name in DEPENDENCY_DIRS {
            self.sieve.admit(name);
        }
        (self.wanted, self.thorough) = (rules, true);
        let thorough = self.walk();
        let again = if self.met_late { self.walk() } else { Ok(()) };
        anchored.and(thorough).and(again)
    }

    fn walk(&mut self) -> Result<(), Exceeded> {
        if self.found.decision == Decision::Deny {
            return Ok(());
        }
        self.tree.walk(&self.files.judge.budget.renewed(), self)
    }

    fn names(&self, entry: &Entry) -> FileNames {
        let volume = self.files.judge.volume;
        let through_link = self.tree.links == Links::Follow
            || (self.tree.links, entry.kind) == (Links::Open, EntryKind::Link);
        if through_link && self.tree.onto.is_none() {
            return volume.opening(&self.root.spelled.join(entry.relative));
        }
        names_below(self.root, entry, volume)
    }

    fn met_above(&self, names: &FileNames) -> impl Iterator<Item = &Layer> {
        names.real.ancestors().filter_map(|dir| self.met.get(dir)).flatten().map(Arc::as_ref)
    }

    fn layers_at(&self, names: &FileNames) -> impl Iterator<Item = &Layer> {
        self.files.judge.layers.iter().copied().chain(self.met_above(names))
    }

    /// Listing is too common to pay for a search for further policies.
    fn seeks_policies(&self) -> bool {
        self.thorough && self.files.op != Op::List
    }

    /// Takes up the policy in `dir`, and says whether it is a new one.
    fn meet_policy(&mut self, dir: &Path, seen: bool) -> bool {
        let layers = self.files.judge.policies.nested_in(dir, seen);
        !layers.is_empty() && self.met.insert(dir.to_owned(), layers).is_none()
    }

    /// Whether a default is stricter than what was found, and no allow rule is `allowed`.
    fn default_matters(&self, names: &FileNames, allowed: impl Fn(&PathRule) -> bool) -> bool {
        self.layers_at(names).any(|layer| {
            self.files.default(layer) > self.found.decision
                && !self.files.rules(layer).iter().any(|rule| rule.always_allows() && allowed(rule))
        })
    }

    fn default_matters_below(&self, dir: &FileNames) -> bool {
        self.default_matters(dir, |rule| {
            rule.pattern.takes_all_of(&dir.real_key)
                && !rule.except.iter().any(|except| except.reaches_below(&dir.real_key))
        })
    }

    /// Whether something is looked for that may lie anywhere below `dir`.
    fn looks_everywhere(&self, dir: &FileNames) -> bool {
        let links_lead_out =
            matches!(self.tree.links, Links::Open | Links::Follow) && self.tree.onto.is_none();
        let has_file_rules = |layer: &Layer| layer.policy.filesystem.is_some();
        !holds_dependencies(&dir.spelled)
            && (self.seeks_secrets
                || (self.seeks_policies() && self.files.judge.policies.may_nest(&dir.real))
                || (links_lead_out && self.layers_at(dir).any(has_file_rules)))
    }

    /// Whether nothing below `dir` can meet an objection unless a name on its way passes the sieve.
    fn can_sift(&self, dir: &FileNames) -> bool {
        let takes_all = |rule: &&PathRule| dir.keys().any(|key| rule.pattern.takes_all_of(key));
        self.tree.onto.is_none()
            && self.tree.links != Links::Follow
            && self.looks_everywhere(dir)
            && !self.wanted.iter().any(takes_all)
            && self.met_above(dir).next().is_none()
            && !self.default_matters_below(dir)
    }

    /// Whether this is a directory of which all holds that does of the sifted one above it.
    fn is_sifted_out(&self, entry: &Entry) -> bool {
        let above = entry.depth.checked_sub(1).and_then(|depth| self.sifted.get(depth));
        let passes = |name: &OsStr| self.sieve.passes(name.as_encoded_bytes());
        entry.kind == EntryKind::Directory
            && above == Some(&true)
            && !entry.relative.file_name().is_some_and(passes)
    }

    fn may_hold_secrets(&self, name: &OsStr, depth: usize) -> bool {
        self.seeks_secrets && name.to_str().is_some_and(|name| is_worth_a_look(name, depth))
    }

    /// Whether a file of this name could be one that only the policy of a package extends.
    fn may_be_extended(&self, name: &Path) -> bool {
        matches!(self.files.op, Op::Write | Op::Delete)
            && !self.files.judge.layers.is_empty()
            && is_markdown(name)
            && !has_policy_name(name)
    }

    fn is_guarded_link(&self, entry: &Entry, names: &FileNames) -> bool {
        entry.kind == EntryKind::Link && self.files.is_on_the_way(names)
    }
}

impl Visitor for TreeSearch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        if self.is_sifted_out(directory) {
            return true;
        }
        let names = self.names(directory);
        if !self.thorough {
            return worth_entering(&self.wanted, &names);
        }
        let ordinary = !holds_dependencies(&names.spelled);
        if ordinary && self.seeks_policies() && self.files.judge.policies.may_nest(&names.real) {
            if directory.depth > 0 {
                self.meet_policy(&names.real, false);
            }
            return true;
        }
        self.looks_everywhere(&names)
            || worth_entering(&self.wanted, &names)
            || self.default_matters_below(&names)
    }

    fn opens(&mut self, directory: &Entry, children: &[(OsString, EntryKind)]) {
        let is_policy = |name: &OsStr| name.eq_ignore_ascii_case(FILE_NAME) || name == HIDDEN_DIR;
        let mut inherits = self.is_sifted_out(directory);
        if inherits && self.seeks_policies() && children.iter().any(|(name, _)| is_policy(name)) {
            self.meet_policy(&self.names(directory).real, true);
            inherits = false;
        }
        let sifted = inherits || (self.thorough && self.can_sift(&self.names(directory)));
        self.sifted.truncate(directory.depth);
        self.sifted.push(sifted);
    }

    fn heeds(&self, name: &OsStr) -> bool {
        self.sifted.last() != Some(&true)
            || self.sieve.passes(name.as_encoded_bytes())
            || name.eq_ignore_ascii_case(FILE_NAME)
            || self.may_hold_secrets(name, self.sifted.len())
            || self.may_be_extended(name.as_ref())
    }

    fn wants(&mut self, entry: &Entry) -> bool {
        if self.is_sifted_out(entry) {
            return false;
        }
        if self.seeks_policies()
            && entry.depth > 1
            && has_policy_name(entry.path)
            && let Some(dir) = self.names(entry).real.parent()
        {
            self.met_late |= self.meet_policy(dir, true);
        }
        // Reading a tree opens its files; a directory that shares a secret's name holds none.
        let links_to_dir = || entry.kind == EntryKind::Link && entry.path.is_dir();
        if self.files.op == Op::Read && (entry.kind == EntryKind::Directory || links_to_dir()) {
            return false;
        }
        // Resolving each name costs more than any program's choice does.
        let selector = self.tree.selector.as_ref();
        if self.tree.links == Links::Follow && selector.is_some_and(|it| !it.takes(entry)) {
            return false;
        }
        let names = self.names(entry);
        let so_far = if self.stopped.is_some() { Decision::Allow } else { self.found.decision };
        self.wanted.iter().any(|rule| rule.decision > so_far && rule.meets(&names))
            || names.real.file_name().is_some_and(|name| self.may_hold_secrets(name, entry.depth))
            || self.met_above(&names).next().is_some()
            || self.default_matters(&names, |rule| rule.meets(&names))
            || self.is_guarded_link(entry, &names)
            || self.files.reads_store(&names)
            || (self.may_be_extended(&names.real) && self.files.is_extended_by_a_package(&names))
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let (files, names) = (self.files, self.names(entry));
        // A copy into a directory that is already there leaves the directory itself as it is.
        if self.tree.onto.is_some() && entry.kind == EntryKind::Directory && names.real.is_dir() {
            return ControlFlow::Continue(());
        }
        let rulings = self.layers_at(&names).map(|layer| files.ruling(layer, &names));
        let guarded = files.changes_guarded_file(&names) || self.is_guarded_link(entry, &names);
        let built_in =
            if files.reads_store(&names) { guard::store_denial() } else { guard::ask_if(guarded) };
        let ruling = Finding::strictest(rulings).or_stricter(built_in);
        let finding = files.judged(names, ruling);
        if let (Some(stopped), true) = (&mut self.stopped, finding.objects())
            && let Some(file) = finding.trail.file.clone()
            && stopped.len() < ADVISED_FILES
            && !stopped.contains(&file)
        {
            stopped.push(file);
        }
        if finding.decision > self.found.decision {
            self.found = finding;
        }
        let is_complete = self.stopped.as_ref().is_none_or(|all| all.len() == ADVISED_FILES);
        let done = self.found.decision == Decision::Deny && is_complete;
        if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// A search for any file that one of `rules` matches, among the names with a given start.
struct AnyMatch<'a> {
    volume: &'a Volume,
    root: &'a FileNames,
    start: &'a str,
    rules: &'a [&'a PathRule],
    hit: bool,
}

impl Visitor for AnyMatch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        let names = names_below(self.root, directory, self.volume);
        directory.depth == 0 || (self.wants(directory) && worth_entering(self.rules, &names))
    }

    fn wants(&mut self, entry: &Entry) -> bool {
        entry.depth > 0 && path::slashed(entry.relative).starts_with(self.start)
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        let names = names_below(self.root, entry, self.volume);
        self.hit = self.rules.iter().any(|rule| rule.meets(&names));
        if self.hit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl FileJudge<'_> {
    pub(super) fn tree(&self, tree: &Tree) -> Finding {
        let root = match (&tree.onto, tree.links) {
            (None, Links::Keep) => self.judge.volume.entry(&tree.root),
            (onto, _) => self.judge.volume.opening(onto.as_ref().unwrap_or(&tree.root)),
        };
        let is_dir = tree.root.is_dir() && !(tree.links == Links::Keep && tree.root.is_symlink());
        if !is_dir && (tree.selector.is_none() || !tree.root.exists()) {
            return self.named(root);
        }
        let in_reach = |rule: &PathRule| {
            matches!(tree.links, Links::Open | Links::Follow)
                || rule.meets(&root)
                || root.keys().any(|key| rule.pattern.reaches_below(key))
        };
        let mut rules = self.guard_rules(&root.real);
        rules.extend(self.judge.layers.iter().flat_map(|layer| layer.restricting(self.op)));
        let is_excused = rules.iter().any(|rule| !self.may_bind(rule));
        rules.retain(|rule| self.may_bind(rule) && in_reach(rule));
        // Git's list has cost as much as a walk, and a second could only find further policies.
        if is_excused
            && rules.is_empty()
            && tree.from_git.is_some()
            && !self.judge.layers.iter().any(|layer| self.default_could_stop(layer))
        {
            return self.tree_as_a_whole(tree, &root);
        }
        // Such a rule asks for another way to search, and the first try should be the right one.
        let names_all = rules.iter().any(|rule| self.is_conditional(rule));
        let mut search = TreeSearch {
            files: self,
            tree,
            root: &root,
            wanted: Vec::new(),
            thorough: false,
            met: BTreeMap::new(),
            met_late: false,
            seeks_secrets: self.seeks_secrets(),
            sieve: Sieve::default(),
            sifted: Vec::new(),
            found: Finding::default(),
            stopped: if names_all { Some(Vec::new()) } else { None },
        };
        let walked = search.run(rules);
        let TreeSearch { mut found, met, stopped, .. } = search;
        found.trail.files_alike.extend(stopped.into_iter().flatten());
        let found = if found.objects() { found } else { self.tree_as_a_whole(tree, &root) };
        let Err(limit) = walked else { return found };
        let with_met = FileJudge { judge: &self.judge.with(met.values().flatten()), ..*self };
        let open = with_met.past_limit(&root, limit, in_reach);
        if open.decision > found.decision { open } else { found }
    }

    /// For a tree in which no entry meets an objection.
    fn tree_as_a_whole(&self, tree: &Tree, root: &FileNames) -> Finding {
        let is_copy = tree.onto.is_some() && self.manner != Manner::Replacing;
        let takes_root = tree.selector.is_none() && tree.from_git.is_none() && !is_copy;
        let mut ruling = guard::ask_if(takes_root && self.cuts_off(root));
        let at_root = self.ruling_on(root);
        if !at_root.objects() {
            ruling = ruling.or_stricter(at_root);
        }
        let (op, path) = (self.op.name(), self.judge.host.shorten(&root.spelled));
        ruling.about(format!("{op} {path} and what is below it"))
    }

    /// Whether one of `rules` matches a file in or below an entry of `root` whose name begins
    /// with `start`. Past a limit, one might.
    pub(super) fn finds_any(&self, root: &FileNames, start: &str, rules: &[&PathRule]) -> bool {
        let mut search = AnyMatch { volume: self.judge.volume, root, start, rules, hit: false };
        let tree = Tree::new(root.real.clone(), Links::Keep);
        tree.walk(&self.judge.budget.renewed(), &mut search).is_err() || search.hit
    }
}
