//! Operations on one file, or on one whose name is only known in part.

use std::path::Path;

use super::exposure::Exposure;
use super::guard::Manner;
use super::{Judge, reason};
use crate::model::{Certainty, Confidence, Decision, Effect, Finding, Op, Target};
use crate::policy::FileRule;
use crate::policyset::layer::default_of;
use crate::policyset::{Layer, PathRule};
use crate::system::{self, Exceeded, FileNames, PartialPath};

/// Judges what one effect does to its files.
pub(super) struct FileJudge<'a> {
    pub(super) judge: &'a Judge<'a>,
    pub(super) op: Op,
    pub(super) certainty: Certainty,
    pub(super) manner: Manner,
    /// The limit that kept the target from being known.
    pub(super) exceeded: Option<Exceeded>,
    pub(super) exposure: Exposure<'a>,
}

/// What one policy says to `op` on a file; `binding` is the first rule that binds it.
pub(super) fn rule(
    layer: &Layer,
    binding: Option<&PathRule>,
    op: Op,
    names: &FileNames,
) -> Finding {
    let Some(section) = &layer.policy.filesystem else { return Finding::default() };
    if let Some(rule) = binding {
        let spell = |rule: &FileRule| format!("{}: {}", rule.op.map_or("all", Op::name), rule.path);
        return Finding::by_rule(layer, section, rule, spell);
    }
    let ruling = Finding::by_default(layer, "Filesystem", section, Decision::Deny, || {
        // A first allow rule for an operation would end the stand-in of the other's.
        format!("{}: {}", layer.allowed_as(op).name(), reason::pattern_for(names, layer))
    });
    if ruling.objects() && reason::is_too_wide_to_allow(names, op, layer) {
        return Finding { allowing: None, ..ruling };
    }
    ruling
}

impl<'a> FileJudge<'a> {
    pub(super) fn new(judge: &'a Judge<'a>, op: Op, certainty: Certainty) -> Self {
        let (manner, exposure) = (Manner::Other, Exposure::FULL);
        Self { judge, op, certainty, manner, exceeded: None, exposure }
    }

    pub(super) fn of(judge: &'a Judge<'a>, effect: &'a Effect, op: Op, manner: Manner) -> Self {
        let exposure = if op == Op::Read { Exposure::of_read(effect) } else { Exposure::FULL };
        Self { judge, op, certainty: effect.certainty, manner, exceeded: effect.exceeded, exposure }
    }

    /// The rules of a policy that the effect meets.
    pub(super) fn rules<'l>(&self, layer: &'l Layer) -> &'l [PathRule] {
        match self.certainty {
            Certainty::Certain => layer.files(self.op),
            Certainty::Possible => layer.restricting(self.op),
        }
    }

    /// What a policy says where none of those match.
    pub(super) fn default(&self, layer: &Layer) -> Decision {
        match (&layer.policy.filesystem, self.certainty) {
            (Some(section), Certainty::Certain) => default_of(section, Decision::Deny),
            _ => Decision::Allow,
        }
    }

    pub(super) fn ruling(&self, layer: &Layer, names: &FileNames) -> Finding {
        let binding = self.rules(layer).iter().find(|rule| self.binds(layer, rule, names));
        let ruling = match (self.certainty, binding) {
            (Certainty::Possible, None) => Finding::default(),
            _ => rule(layer, binding, self.op, names),
        };
        self.with_committed(ruling, binding, layer, names)
    }

    pub(super) fn target(&self, target: &Target) -> Finding {
        let volume = self.judge.volume;
        match target {
            Target::Path(path) if self.op != Op::Delete => self.named(volume.opening(path)),
            Target::Path(path) | Target::Entry(path) => self.named(volume.entry(path)),
            Target::Tree(tree) => self.tree(tree),
            Target::Partial(path) => self.partial(path),
        }
    }

    pub(super) fn named(&self, names: FileNames) -> Finding {
        let ruling = self.ruling_on(&names).or_stricter(self.guarded(&names));
        if let Err(limit) = names.check_depth() {
            let open = self.past_limit(&names, limit, |_| true);
            if open.decision > ruling.decision {
                return open;
            }
        }
        self.judged(names, ruling)
    }

    pub(super) fn ruling_on(&self, names: &FileNames) -> Finding {
        self.judge.each_layer(|layer| self.ruling(layer, names))
    }

    /// The finding on a file, from what the rules say to it and from what it holds.
    pub(super) fn judged(&self, names: FileNames, mut ruling: Finding) -> Finding {
        if self.exposure.is_followed && ruling.decision != Decision::Deny {
            let secret = self.secret_in(&names);
            if secret.decision > ruling.decision {
                return secret;
            }
        }
        ruling.action = format!("{} {}", self.op.name(), names.shown(self.judge.host));
        ruling.trail.file = Some(names.spelled);
        ruling
    }

    /// Whether the default objects, and no allow rule takes every file from it.
    pub(super) fn default_could_stop(&self, layer: &Layer) -> bool {
        let anywhere = self.judge.volume.partial(&PartialPath::default());
        let allows_all = |rule: &PathRule| {
            rule.always_allows() && rule.except.is_empty() && rule.meets(&anywhere)
        };
        self.default(layer) != Decision::Allow && !self.rules(layer).iter().any(allows_all)
    }

    /// Size alone must not switch a rule off, so here even a mere read asks, if a default or a
    /// rule that is `in_reach` could have stopped it.
    pub(super) fn past_limit(
        &self,
        names: &FileNames,
        limit: Exceeded,
        in_reach: impl Fn(&PathRule) -> bool,
    ) -> Finding {
        let guarded = self.guard_rules(&names.real).into_iter().any(&in_reach);
        let ruling = self.judge.unresolved_if(|layer| {
            guarded
                || self.default_could_stop(layer)
                || layer.restricting(self.op).iter().any(|it| self.may_bind(it) && in_reach(it))
        });
        let (op, path) = (self.op.name(), self.judge.host.shorten(&names.spelled));
        let action = format!("{op} {path}, which weave cannot check whole ({limit})");
        ruling.advising("Name the files, or a smaller directory.").about(action)
    }

    fn partial(&self, path: &PartialPath) -> Finding {
        let names = self.judge.volume.partial(path);
        let ruling = self.judge.each_layer(|layer| self.partial_in(layer, path, &names));
        let ruling = ruling.or_stricter(self.guarded(&names));
        let dir = if path.dir.is_some() { &names.spelled } else { Path::new("") };
        let shown = self.judge.host.shorten(&dir.join(format!("{}…{}", path.start, path.end)));
        let object = if *path == PartialPath::default() {
            "a file whose name is only known at run time".to_owned()
        } else if ruling.confidence == Confidence::Unresolved {
            format!("{shown}, a name that is only known at run time")
        } else {
            shown
        };
        let limit = self.exceeded.map_or(String::new(), |limit| format!(" ({limit})"));
        ruling.about(format!("{} {object}{limit}", self.op.name()))
    }

    /// Whether the file's own name is known, and a rule would bind it in the project: `$DIR/.env`.
    fn is_guarded_name(&self, layer: &Layer, names: &FileNames) -> bool {
        let Some(name) = names.real_key.name() else { return false };
        let in_project = self.judge.volume.entry(&self.judge.policies.project.join(name));
        let binds =
            |rule: &PathRule| self.is_conditional(rule) && self.binds(layer, rule, &in_project);
        layer.restricting(self.op).iter().any(binds)
    }

    /// The ruling that holds for any value of the unknown part, unless some value could change it.
    fn partial_in(&self, layer: &Layer, path: &PartialPath, names: &FileNames) -> Finding {
        let sure = self.ruling(layer, names);
        if self.certainty == Certainty::Possible {
            return sure;
        }
        let rules = self.rules(layer);
        // A home may lie in a temporary folder, but a new name there does not lead into it.
        let (host, dir) = (self.judge.host, &names.spelled);
        let is_temporary = |dir: &Path| system::path::is_temporary(dir, host);
        let spares_home = self.op == Op::Write
            && is_temporary(dir)
            && !dir.parent().is_some_and(is_temporary)
            && !dir.starts_with(host.home());
        let could_meet = |rule: &&PathRule| {
            !(spares_home && rule.restricts() && rule.pattern.lies_in(host.home()))
                && self.may_bind(rule)
                && names.keys().any(|key| rule.pattern.could_match(key))
                && !self.spares_all_as_new(rule, names)
        };
        let (stricter, others): (Vec<_>, Vec<_>) =
            rules.iter().filter(could_meet).partition(|rule| rule.decision > sure.decision);
        let by_default = !rules.iter().any(|rule| self.binds(layer, rule, names));
        // A rule that waits for a leak guards against accidents, and an unknown name is rarely one.
        let only_leaks = !sure.objects() && stricter.iter().all(|rule| self.is_conditional(rule));
        if only_leaks && self.is_guarded_name(layer, names) {
            return Finding::unresolved(layer, Decision::Ask);
        }
        let mere_read = matches!(self.op, Op::Read | Op::List)
            && (self.default(layer) == Decision::Allow || only_leaks)
            && self.exceeded.is_none();
        let open =
            Finding::unresolved(layer, if mere_read { Decision::Allow } else { Decision::Ask });
        if by_default && others.iter().any(|rule| rule.decision < sure.decision) {
            return open;
        }
        if stricter.is_empty() || open.decision < sure.decision {
            return sure;
        }
        // Only a write can reach a file that is not there yet.
        let anywhere = path.start.is_empty() && names.spelled.parent().is_none();
        if self.op == Op::Write || anywhere || self.finds_any(names, &path.start, &stricter) {
            return open;
        }
        sure
    }
}
