//! From policies and effects to a verdict. Nothing here prints or knows a harness.

mod access;
mod branches;
mod capability;
mod commands;
mod committed;
mod connections;
mod contents;
mod egress;
mod exposure;
pub(crate) mod extended;
mod file;
mod guard;
mod guarded;
mod loss;
mod packages;
mod reason;
mod requests;
mod ruling;
mod saving;
mod tasks;
mod threats;
pub(crate) mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use access::{AccessJudge, FileAccess};
use file::FileJudge;
pub(crate) use guard::Manner;
pub(crate) use guarded::{Guard, Settings};
pub(crate) use reason::{failed_closed, reason};
use requests::Attempt;
pub(crate) use ruling::add_finding;
use ruling::restricts;
pub(crate) use saving::Keeper;
use tasks::TaskJudge;

use crate::model::{
    Action, Analysis, Call, Certainty, Decision, Effect, Finding, Kind, Op, Target, Verdict,
};
use crate::policyset::{Endpoint, Layer, PolicySet};
use crate::system::limits::engine::LISTED_FINDINGS;
use crate::system::{Budget, Host, Volume};

/// What every part of the engine needs to judge one call.
pub(crate) struct Judge<'a> {
    policies: &'a PolicySet,
    host: &'a Host,
    volume: &'a Volume,
    guard: &'a Guard,
    call: &'a Call,
    /// The project's own policies, then those that lie around the call's directory and targets.
    layers: Vec<&'a Layer>,
    budget: &'a Budget,
    wording: Worded,
    /// Without one, the files that a call would destroy are not looked for.
    keeper: Option<&'a dyn Keeper>,
}

/// Which findings are put into words. Masking their commands costs as much as judging them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Worded {
    Objections,
    All,
}

/// One question to the bare format, with none of the readings that effects add.
pub(crate) enum Question<'a> {
    File { op: Op, path: &'a str },
    Request { method: &'a str, url: &'a Endpoint },
    Capability(&'a str),
    Egress(&'a str),
}

pub(crate) fn check(policies: &PolicySet, question: &Question) -> Verdict {
    let PolicySet { host, layers, .. } = policies;
    let ask = |rule: &dyn Fn(&Layer) -> Finding| Finding::strictest(layers.iter().map(rule));
    let finding = match *question {
        Question::File { op, path } => {
            let names = policies.volume.opening(&host.absolute(&policies.project, path));
            let rule = |layer: &Layer| {
                let rules = layer.files_where(|_, other| other == op);
                let mut binding = rules.iter().filter(|rule| rule.meets(&names));
                let binding = binding.find(|it| committed::may_bind(it, &names, policies));
                file::rule(layer, binding, op, &names)
            };
            ask(&rule).about(format!("{} {}", op.name(), names.shown(host)))
        }
        Question::Request { method, url } => {
            let action = format!("{method} {}", url.display());
            ask(&|layer| Attempt { layer, method: Some(method), url }.ruling()).about(action)
        }
        Question::Capability(name) => {
            ask(&|layer| capability::bare(layer, name)).about(format!("use {name}"))
        }
        Question::Egress(class) => {
            ask(&|layer| egress::rule(layer, class)).about(format!("send {class} data"))
        }
    };
    let mut verdict = Verdict { understood: true, ..Verdict::default() };
    add_finding(&mut verdict, finding, host);
    verdict
}

impl<'a> Judge<'a> {
    pub(crate) fn new(
        policies: &'a PolicySet,
        guard: &'a Guard,
        call: &'a Call,
        budget: &'a Budget,
        wording: Worded,
    ) -> Self {
        let PolicySet { host, volume, layers, .. } = policies;
        Self {
            policies,
            host,
            volume,
            guard,
            call,
            layers: layers.iter().collect(),
            budget,
            wording,
            keeper: None,
        }
    }

    pub(crate) fn keeping(self, keeper: Option<&'a dyn Keeper>) -> Self {
        Self { keeper, ..self }
    }

    fn words(&self, finding: &Finding) -> bool {
        finding.objects() || self.wording == Worded::All
    }

    /// This judge, with further policies.
    fn with(&self, more: impl IntoIterator<Item = &'a Arc<Layer>>) -> Self {
        let layers = self.layers.iter().copied().chain(more.into_iter().map(Arc::as_ref));
        Self { layers: layers.collect(), ..*self }
    }

    pub(crate) fn decide(&self, analysis: &Analysis, on_deny: &dyn Fn(&Finding)) -> Verdict {
        let effects = &analysis.effects;
        let nested = self.nested_layers(effects);
        let volume = self.volume.with_worktrees(self.new_worktrees(effects));
        let judge = Judge { volume: &volume, ..self.with(&nested) };
        let mut verdict = Verdict::default();
        let mut record = |mut finding: Finding, effect: Option<&Effect>| {
            if !finding.objects() && verdict.findings.len() >= LISTED_FINDINGS {
                return;
            }
            if let Some(effect) = effect
                && self.words(&finding)
            {
                finding = reason::traced(finding, effect, &self.call.cwd);
            }
            if finding.decision == Decision::Deny && verdict.decision != Decision::Deny {
                on_deny(&finding);
            }
            add_finding(&mut verdict, finding, self.host);
        };
        record(judge.tool(effects), None);
        for action in &self.call.actions {
            if let Action::Subagent { kind } = action {
                record(judge.subagent(kind.as_deref()), None);
            }
        }
        let tasks = TaskJudge::new(&judge, effects);
        let mut seen = BTreeSet::new();
        for (effect, manner) in Manner::of_each(effects, self.host) {
            if let Err(limit) = self.budget.check_time() {
                record(judge.opaque(&limit.to_string()), Some(effect));
                break;
            }
            // Loops and pipelines name the same file many times over.
            if let Kind::File { op, target: Target::Path(path) } = &effect.kind
                && effect.copies.is_empty()
                && effect.sifting.is_none()
                && effect.excerpt.is_none()
            {
                let certain = effect.certainty == Certainty::Certain;
                let how = (certain, effect.destination, effect.origin.is_in_task(), manner);
                if !seen.insert((path.as_os_str(), op.name(), how)) {
                    continue;
                }
            }
            for finding in tasks.effect(effect, manner) {
                record(finding, Some(effect));
            }
        }
        if verdict.decision != Decision::Deny {
            for (finding, effect) in judge.losses(effects) {
                add_finding(
                    &mut verdict,
                    reason::traced(finding, effect, &self.call.cwd),
                    self.host,
                );
            }
        }
        Verdict { hosts: requests::hosts(effects), understood: analysis.understood, ..verdict }
    }

    /// The finding on the effect itself, and any objection to its capability or what it sends.
    fn effect(&self, effect: &Effect, manner: Manner) -> Vec<Finding> {
        if matches!(&effect.kind, Kind::File { target, .. } if target.is_stream()) {
            return Vec::new();
        }
        let own = self.own(effect, manner);
        let further = [self.derived(&effect.kind), self.egress(&effect.kind)];
        own.into_iter().chain(further.into_iter().filter(Finding::objects)).collect()
    }

    fn own(&self, effect: &Effect, manner: Manner) -> Option<Finding> {
        let certainty = effect.certainty;
        match &effect.kind {
            Kind::File { target, .. } if target.is_stream() => None,
            Kind::File { op, target } => {
                Some(FileJudge::of(self, effect, *op, manner).target(target))
            }
            Kind::Request { method, url } => Some(self.request(method.as_deref(), url, certainty)),
            Kind::Run(command) => self.command(command, &effect.origin),
            Kind::Opaque(cause) => Some(self.opaque(cause)),
            Kind::Hazard { hazard, what } => Some(self.hazard(*hazard, what.as_deref())),
            Kind::Risk(risk) => self.risk(risk),
            Kind::Advance(advance) => self.advance(advance),
            Kind::Send { .. } | Kind::Worktree { .. } | Kind::Stray => None,
        }
    }

    /// The strictest of each policy's ruling.
    fn each_layer(&self, rule: impl Fn(&Layer) -> Finding) -> Finding {
        Finding::strictest(self.layers.iter().map(|layer| rule(layer)))
    }

    /// For something unknown: each policy that could forbid it asks, unless it says otherwise.
    fn unresolved_if(&self, could_forbid: impl Fn(&Layer) -> bool) -> Finding {
        let concerned = self.layers.iter().filter(|layer| could_forbid(layer));
        Finding::strictest(concerned.map(|layer| Finding::unresolved(layer, Decision::Ask)))
    }

    /// The finding on something that could not be followed at all.
    pub(crate) fn opaque(&self, cause: &str) -> Finding {
        let action = format!("run something that weave cannot follow ({cause})");
        self.unresolved_if(restricts_commands).about(action)
    }

    /// The worktrees that this call adds to the project's repository.
    fn new_worktrees(&self, effects: &[Effect]) -> Vec<PathBuf> {
        let is_ours = |top| self.policies.worktrees.has_top(top) == Some(true);
        let mut added = Vec::new();
        for effect in effects {
            if let Kind::Worktree { top, of } = &effect.kind
                && (added.contains(of) || is_ours(of))
            {
                added.push(top.clone());
            }
        }
        added
    }

    /// The policies of a monorepo's packages or of another worktree that this call reaches into.
    fn nested_layers(&self, effects: &[Effect]) -> Vec<Arc<Layer>> {
        let mut found: Vec<Arc<Layer>> = Vec::new();
        if !self.policies.nests {
            return found;
        }
        let mut places: BTreeSet<&Path> = BTreeSet::from([self.call.cwd.as_path()]);
        let mut opened: BTreeSet<&Path> = BTreeSet::new();
        for effect in effects {
            let Kind::File { target, .. } = &effect.kind else { continue };
            places.extend(match target {
                Target::Path(path) | Target::Entry(path) => path.parent(),
                Target::Tree(tree) => Some(tree.onto.as_deref().unwrap_or(&tree.root)),
                Target::Partial(path) => path.dir.as_deref(),
            });
            if let Target::Path(path) = target {
                opened.insert(path);
            }
        }
        places.remove(self.policies.project.as_path());
        for place in places.into_iter().chain(opened.into_iter().filter(|path| path.is_symlink())) {
            // The first effect is then judged as unresolved.
            if self.budget.check_time().is_err() {
                break;
            }
            for layer in self.policies.nested_above(&self.volume.real(place)) {
                if !found.iter().any(|known| Arc::ptr_eq(known, &layer)) {
                    found.push(layer);
                }
            }
        }
        found
    }
}

/// Whether some rule or default of this policy could forbid some command.
fn restricts_commands(layer: &Layer) -> bool {
    restricts(&layer.policy.filesystem, Decision::Deny)
        || restricts(&layer.policy.network, Decision::Deny)
        || restricts(&layer.policy.commands, Decision::Allow)
        || egress::restricts_data(layer)
        || capability::restricts_derived(layer)
}
