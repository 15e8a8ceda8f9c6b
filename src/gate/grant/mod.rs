//! Whether a call that every policy allows may also skip the harness's own prompt.
//!
//! Two readings of the command have to agree. The proof accounts for each of its words, and the
//! interpreter, which looks into scripts and follows secrets, must find nothing more.

mod list;
mod readers;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use self::list::List;
use super::Gate;
use crate::analysis;
use crate::engine::{Judge, Worded};
use crate::model::{
    Analysis, Call, Capability, Certainty, Citation, Conduct, Decision, Doubt, Effect, Kind, Op,
    Proof, Role, Target, Verdict,
};
use crate::policy::Policy;
use crate::policyset::{Layer, discovery};
use crate::system::{Budget, bounds, path};

const SECRETS: &str = include_str!("secrets.md");

/// On what grounds a command of the call would be granted, from the surest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    Reads,
    Queries,
    /// Its entry has each of its operands.
    ListedWhole,
    Listed,
}

impl Gate {
    /// The entry of `autoApprove` that grants a call with this verdict, or why none does. `None`
    /// where there is no such question.
    pub(crate) fn grant(
        &self,
        call: &Call,
        verdict: &Verdict,
        deadline: Instant,
    ) -> Option<Result<Citation, Doubt>> {
        let lists = |layer: &Layer| !layer.policy.auto_approve.is_empty();
        let is_asked = verdict.decision == Decision::Allow
            && call.capability == Capability::ShellExec
            && self.layers().iter().any(lists);
        if !is_asked {
            return None;
        }
        Some(self.earned(call, &Budget::until(deadline).with_git(self.host())))
    }

    fn earned(&self, call: &Call, budget: &Budget) -> Result<Citation, Doubt> {
        let list = List::of(self)?;
        if discovery::disabled(self.host()) {
            return Err(Doubt::new("WEAVE_DISABLE is set"));
        }
        let proof = analysis::prove(call, self.project(), self.host(), budget)?;
        let rule = list.covering(&proof)?;
        let effects = self.analyse(call, budget).effects;
        // One command may have several parts, as `find -exec` does. The least known one counts.
        let mut bases = BTreeMap::new();
        for part in &proof.parts {
            let basis = match part.conduct {
                Conduct::Reads => Basis::Reads,
                Conduct::Queries => Basis::Queries,
                Conduct::Unknown if list.spells_out(part) => Basis::ListedWhole,
                Conduct::Unknown => Basis::Listed,
            };
            let known = bases.entry(part.origin.command()).or_insert(basis);
            *known = basis.max(*known);
        }
        for effect in &effects {
            let basis = bases.get(&effect.origin.command()).copied();
            self.check_effect(effect, basis.unwrap_or(Basis::Reads), &list, budget)?;
        }
        self.check_reads(call, &proof, effects, budget)?;
        if !self.errors().is_empty() {
            return Err(Doubt::new("a policy is broken"));
        }
        budget.check_time()?;
        Ok(rule)
    }

    /// `basis` is that of the command which has the effect.
    fn check_effect(
        &self,
        effect: &Effect,
        basis: Basis,
        list: &List,
        budget: &Budget,
    ) -> Result<(), Doubt> {
        let command = effect.origin.command().unwrap_or("it");
        let doubt = |fault: &str| Err(Doubt(format!("`{command}` {fault}")));
        let is_listed = basis >= Basis::ListedWhole;
        let is_spelled_out = effect.origin.is_spelled_out();
        match &effect.kind {
            Kind::Opaque(cause) => Err(Doubt::new(cause)),
            Kind::File { target, .. } if target.is_stream() => Ok(()),
            _ if effect.is_unresolved() => doubt("acts on something that is not known"),
            // For a reader the proof replaces such a guess, and for a whole entry its writer does.
            _ if basis == Basis::Listed && effect.certainty == Certainty::Possible => {
                doubt("is given a file or an address that its entry does not name")
            }
            Kind::Hazard { hazard, .. } => {
                doubt(&format!("is a hazard: {}", hazard.wording().name))
            }
            Kind::Risk(_) => doubt("may lose work"),
            Kind::Run(run) if is_listed && is_spelled_out && run.role == Role::Other => {
                if list.names(run, &effect.origin) {
                    Ok(())
                } else {
                    doubt("runs a command that is not listed")
                }
            }
            Kind::Run(_) | Kind::File { op: Op::Execute, .. } => Ok(()),
            Kind::File { op: Op::Read | Op::List, target } => self.check_inside(target, budget),
            Kind::File { target, .. } if is_listed && is_spelled_out => {
                self.check_inside(target, budget)
            }
            Kind::Request { .. } | Kind::Send { .. } if basis == Basis::Queries => Ok(()),
            _ if is_listed => Ok(()),
            _ => doubt("may change or send something"),
        }
    }

    fn check_inside(&self, target: &Target, budget: &Budget) -> Result<(), Doubt> {
        let project = self.project();
        let unless_held =
            |it: &Path| if bounds::holds(project, it) { None } else { Some(it.to_owned()) };
        let exit = match target {
            Target::Path(path) | Target::Entry(path) => unless_held(path),
            Target::Tree(tree) => match tree.onto.as_deref().and_then(unless_held) {
                None => bounds::exit(project, tree, budget)?,
                exit => exit,
            },
            Target::Partial(_) => return Err(Doubt::new("it acts on a file that is not known")),
        };
        match exit {
            Some(exit) => Err(Doubt::outside(&exit, self.host())),
            None => Ok(()),
        }
    }

    /// A file that a reader names counts as shown, however little of it would be.
    fn check_reads(
        &self,
        call: &Call,
        proof: &Proof,
        effects: Vec<Effect>,
        budget: &Budget,
    ) -> Result<(), Doubt> {
        let is_git_setting = |file: &Path| {
            let real = path::resolve(file);
            real.iter().any(|name| name.eq_ignore_ascii_case(".git")) && !real.ends_with("HEAD")
        };
        if proof.reads.iter().any(|file| is_git_setting(file)) {
            return Err(Doubt::new("it reads git's own files, which may hold a token"));
        }
        let named = proof.reads.iter().map(|path| {
            Effect::certain(Kind::File { op: Op::Read, target: Target::Path(path.clone()) })
        });
        let objection = |gate: &Self, of_kind: fn(&Kind) -> bool| {
            let kept = effects.iter().filter(|effect| of_kind(&effect.kind)).cloned();
            let analysis =
                Analysis { effects: kept.chain(named.clone()).collect(), understood: true };
            let judge = Judge::new(&gate.policies, &gate.guard, call, budget, Worded::Objections);
            judge.decide(&analysis, &|_| ()).deciding().map(|finding| finding.action.clone())
        };
        // The commands go along, since they decide whether the shell needs approval.
        if let Some(action) = objection(self, |kind| matches!(kind, Kind::Run(_))) {
            return Err(Doubt(format!("it would {action}, which a policy may not allow")));
        }
        let is_read = |kind: &Kind| matches!(kind, Kind::File { op: Op::Read, .. });
        if proof.reads.is_empty() && !effects.iter().any(|effect| is_read(&effect.kind)) {
            return Ok(());
        }
        let secrets = Self::new(self.host(), self.project(), Policy::parse(SECRETS));
        match objection(&secrets, is_read) {
            Some(action) => Err(Doubt(format!("it would {action}, which may hold a secret"))),
            None => Ok(()),
        }
    }
}
