//! Single accesses of a running command, put to the same rules as the effects of a call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::file::{self, FileJudge};
use super::guard::Manner;
use super::ruling::restricts;
use super::tree::holds_dependencies;
use super::{Guard, Judge, Worded, connections};
use crate::model::{Call, Certainty, Decision, Destination, Effect, Finding, Kind, Op, Target};
use crate::policy::Condition;
use crate::policyset::{Layer, PathRule, PolicySet, Sieve};
use crate::system::limits::DEADLINE;
use crate::system::limits::exec::KNOWN_DIRS;
use crate::system::{Budget, FileNames, Links, Tree, Volume, files, locked};

/// Below the home directory: where package managers unpack what others have published.
const DOWNLOADS: &str = ".cache .npm .cargo/registry .cargo/git go/pkg .bun/install .pnpm-store \
    .local/share/pnpm .yarn/berry";

/// The policies of a monorepo's packages that speak for one directory.
type Nested = Arc<[Arc<Layer>]>;

/// One operation on one file.
#[derive(Clone, Copy)]
pub(crate) struct FileAccess<'a> {
    pub(crate) op: Op,
    pub(crate) manner: Manner,
    pub(crate) names: &'a FileNames,
    /// For a part of a rename or link: the old name and the new.
    pub(crate) moving: Option<(&'a Path, &'a Path)>,
}

/// Judges the accesses of one command, from any thread.
pub(crate) struct AccessJudge<'a> {
    policies: &'a PolicySet,
    guard: &'a Guard,
    call: &'a Call,
    /// Knows the worktrees that the command adds.
    volume: Volume,
    new_worktrees: Vec<PathBuf>,
    /// Those around the command's directory, which bind all that it does.
    around: Vec<Arc<Layer>>,
    nested: Mutex<HashMap<PathBuf, Nested>>,
    /// Some name in the path of a secret passes it, unless a package's own policy makes it one.
    secret_names: OnceLock<Sieve>,
}

impl<'a> AccessJudge<'a> {
    /// `effects` are those that the command shows.
    pub(crate) fn new(
        policies: &'a PolicySet,
        guard: &'a Guard,
        call: &'a Call,
        effects: &[Effect],
    ) -> Self {
        let budget = Budget::until(Instant::now() + DEADLINE);
        let judge = Judge::new(policies, guard, call, &budget, Worded::Objections);
        let new_worktrees = judge.new_worktrees(effects);
        let volume = policies.volume.with_worktrees(new_worktrees.clone());
        let around = judge.nested_layers(&[]);
        let (nested, secret_names) = Default::default();
        Self { policies, guard, call, volume, new_worktrees, around, nested, secret_names }
    }

    pub(crate) fn volume(&self) -> &Volume {
        &self.volume
    }

    /// The worktrees that the command adds.
    pub(crate) fn new_worktrees(&self) -> &[PathBuf] {
        &self.new_worktrees
    }

    /// Whether an effect of the command itself needs approval.
    pub(crate) fn asks_about(&self, effect: &Effect, manner: Manner) -> bool {
        self.judging(None, |judge| {
            let nested = judge.nested_layers(std::slice::from_ref(effect));
            judge.with(&nested).own(effect, manner).is_some_and(|it| it.objects())
        })
    }

    /// What the rules say, and with [`Certainty::Certain`] the defaults too. An opened file counts
    /// as only used; [`Self::secrecy`] tells whether it may be shown.
    pub(crate) fn file(&self, access: FileAccess, certainty: Certainty) -> Finding {
        self.judging(Some(&access.names.real), |judge| {
            let mut files = FileJudge::new(judge, access.op, certainty);
            files.manner = access.manner;
            let finding = files.access(access);
            if !finding.objects() || !files.holds_only_copies(&access.names.real) {
                return finding;
            }
            files.manner = Manner::Retiring;
            files.access(access)
        })
    }

    /// What the rules with `when: revealed` say to showing this file.
    pub(crate) fn secrecy(&self, names: &FileNames) -> Finding {
        if !self.may_be_secret(names) {
            return Finding::default();
        }
        self.judging(Some(&names.real), |judge| {
            let files = FileJudge::new(judge, Op::Read, Certainty::Certain);
            let finding = judge.each_layer(|layer| {
                match secret_rules(layer).find(|rule| files.binds(layer, rule, names)) {
                    Some(rule) => file::rule(layer, Some(rule), Op::Read, names),
                    None => Finding::default(),
                }
            });
            if finding.objects() { files.judged(names.clone(), finding) } else { finding }
        })
    }

    /// Spares nearly every read the matching of those rules.
    fn may_be_secret(&self, file: &FileNames) -> bool {
        let sieve = self.secret_names.get_or_init(|| {
            let layers = self.policies.layers.iter().chain(self.around.iter().map(Arc::as_ref));
            let mut sieve = Sieve::default();
            for glob in layers.flat_map(secret_rules).flat_map(|rule| rule.pattern.last_names()) {
                sieve.admit(&glob);
            }
            sieve
        });
        let mut names = file.keys().flat_map(|key| key.start.split('/'));
        names.any(|name| sieve.passes(name.as_bytes()))
            || file.real.parent().is_some_and(|dir| !self.nested_above(dir).is_empty())
    }

    /// A connection to a machine that goes by these `hosts`; with no `port`, to any of its ports.
    pub(crate) fn connection(
        &self,
        hosts: &[String],
        port: Option<u16>,
        certainty: Certainty,
    ) -> Finding {
        self.judging(None, |judge| {
            judge.each_layer(|layer| connections::ruling(layer, hosts, port, certainty))
        })
    }

    /// Whether each policy lets something below this directory be written.
    pub(crate) fn leads_to_writable(&self, dir: &Path) -> bool {
        self.judging(Some(dir), |judge| {
            let files = FileJudge::new(judge, Op::Write, Certainty::Certain);
            let is_below =
                |rule: &PathRule| rule.always_allows() && rule.pattern.really_lies_in(dir);
            let lets = |layer: &&Layer| {
                !files.default_could_stop(layer) || files.rules(layer).iter().any(is_below)
            };
            judge.layers.iter().all(lets)
        })
    }

    /// Whether a policy that has been read so far has a rule with `when: revealed`.
    pub(crate) fn knows_secrets(&self) -> bool {
        self.any_layer(|_, layer| secret_rules(layer).next().is_some())
    }

    /// Whether such a policy could forbid a listing.
    pub(crate) fn restricts_listings(&self) -> bool {
        self.any_layer(|judge, layer| {
            let files = FileJudge::new(judge, Op::List, Certainty::Certain);
            !layer.restricting(Op::List).is_empty() || files.default_could_stop(layer)
        })
    }

    /// Whether a policy that binds all of the command could forbid a connection.
    pub(crate) fn restricts_network(&self) -> bool {
        let restricts = |layer: &&Layer| restricts(&layer.policy.network, Decision::Deny);
        self.judging(None, |judge| judge.layers.iter().any(restricts))
    }

    fn any_layer(&self, test: impl Fn(&Judge, &Layer) -> bool) -> bool {
        let reached = self.policies.reached();
        self.judging(None, |judge| {
            let judge = judge.with(&reached);
            judge.layers.iter().any(|layer| test(&judge, layer))
        })
    }

    /// Gives `work` a judge with the policies that bind the command, and those around `file`.
    fn judging<T>(&self, file: Option<&Path>, work: impl FnOnce(&Judge) -> T) -> T {
        let budget = Budget::until(Instant::now() + DEADLINE).with_git(&self.policies.host);
        let nested = file.and_then(Path::parent).map(|dir| self.nested_above(dir));
        let mut judge =
            Judge::new(self.policies, self.guard, self.call, &budget, Worded::Objections);
        judge.volume = &self.volume;
        let further = self.around.iter().chain(nested.iter().flat_map(|layers| layers.iter()));
        judge.layers.extend(further.map(Arc::as_ref));
        work(&judge)
    }

    fn nested_above(&self, dir: &Path) -> Nested {
        if let Some(known) = locked(&self.nested).get(dir) {
            return Arc::clone(known);
        }
        let found = if self.policies.nests { self.policies.nested_above(dir) } else { Vec::new() };
        let mut known = locked(&self.nested);
        if known.len() >= KNOWN_DIRS {
            known.clear();
        }
        Arc::clone(known.entry(dir.to_owned()).or_insert(found.into()))
    }
}

fn secret_rules(layer: &Layer) -> impl Iterator<Item = &PathRule> {
    layer.restricting(Op::Read).iter().filter(|rule| rule.when == Some(Condition::Revealed))
}

impl FileJudge<'_> {
    fn access(&self, access: FileAccess) -> Finding {
        if let Some((from, to)) = access.moving {
            return self.moved(access, from, to);
        }
        let mut files = FileJudge { ..*self };
        if self.op == Op::Read {
            files.exposure.destination = Destination::Nowhere;
        }
        let finding = files.named(access.names.clone());
        match access.manner {
            Manner::Replacing => files.redirected(finding, access.names),
            _ => finding,
        }
    }

    /// Whether `file` lies among other people's packages or in a scratch directory. Those often
    /// hold a harness's settings, which switch nothing there.
    fn holds_only_copies(&self, file: &Path) -> bool {
        let Judge { policies, host, .. } = self.judge;
        let is_package_dir = |dir: &Path| holds_dependencies(dir) || dir.ends_with("site-packages");
        let is_own = |dir: &Path| policies.project.starts_with(dir) || host.home().starts_with(dir);
        let is_download = |below: &Path| DOWNLOADS.split(' ').any(|dir| below.starts_with(dir));
        let is_worktree = |top| policies.worktrees.has_top(top) != Some(false);
        file.ancestors().any(|dir| is_package_dir(dir) && !is_own(dir))
            || (file.strip_prefix(host.home()).is_ok_and(is_download)
                && !file.starts_with(&policies.top))
            || (self.is_scratch(file) && !files::repository_root(file).is_some_and(is_worktree))
    }

    /// One part of giving a file or a whole directory the name `to`, as `mv` is judged.
    fn moved(&self, access: FileAccess, from: &Path, to: &Path) -> Finding {
        let tree = Tree::new(from.to_owned(), Links::Keep);
        let landing = Target::Tree(Tree { onto: Some(to.to_owned()), ..tree.clone() });
        let is_dir = from.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let (source, copy) = match is_dir {
            true => (Target::Tree(tree), landing),
            false => (Target::Entry(from.into()), Target::Entry(to.into())),
        };
        let read = Effect::certain(Kind::File { op: Op::Read, target: source.clone() });
        let read = Effect { destination: Destination::File, copies: vec![copy.clone()], ..read };
        let mut files = FileJudge::of(self.judge, &read, self.op, self.manner);
        // Secrets in files that no rule names are a hazard, and not a matter of access.
        (files.certainty, files.exposure.is_followed) = (self.certainty, false);
        match (is_dir, self.op) {
            (true, Op::Write) => files.target(&copy),
            (true, _) => files.target(&source),
            (false, Op::Write) if from.is_symlink() => {
                files.redirected(files.named(access.names.clone()), access.names)
            }
            (false, _) => files.named(access.names.clone()),
        }
    }

    /// `finding`, or the objection of a rule whose files would lie behind this new symbolic link.
    fn redirected(&self, finding: Finding, link: &FileNames) -> Finding {
        let behind = self.judge.each_layer(|layer| {
            let mut rules = layer.restricting(Op::Write).iter();
            match rules.find(|rule| !rule.pattern.floats && rule.pattern.lies_in(&link.real)) {
                Some(rule) => file::rule(layer, Some(rule), Op::Write, link),
                None => Finding::default(),
            }
        });
        if behind.decision > finding.decision { self.judged(link.clone(), behind) } else { finding }
    }
}
