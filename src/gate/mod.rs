//! The one join: analyse a call, find its policies and ask the engine.

mod bounds;
mod forecast;
mod grant;
mod guarded;

use std::path::Path;
use std::time::Instant;

pub(crate) use self::bounds::Bounds;
pub(crate) use self::forecast::Forecast;
use crate::engine::{Guard, Judge, Keeper, Worded};
use crate::model::{Call, Effect, Finding, Verdict};
use crate::policy::Policy;
use crate::policyset::discovery::{FILE_NAME, LoadProblem};
use crate::policyset::{Layer, PolicySet, discovery};
use crate::system::limits::DEADLINE;
use crate::system::{Budget, Host, escape};

/// Decides tool calls. It reads each policy once, so make a new one after a policy changes.
///
/// ```
/// use weave_ward::{Call, Decision, Gate, Host, Policy};
///
/// let policy = Policy::parse("## Filesystem\ndeny:\n  - read: ~/.ssh/**\ndefault: allow\n");
/// let gate = Gate::new(&Host::new("/home/dev"), "/home/dev/app", policy);
///
/// let verdict = gate.decide(&Call::read("../.ssh/id_rsa", "/home/dev/app"));
/// assert_eq!(verdict.decision(), Decision::Deny);
/// assert!(verdict.reason().is_some_and(|reason| reason.contains("~/.ssh/**")));
/// ```
#[derive(Debug)]
pub struct Gate {
    policies: PolicySet,
    guard: Guard,
}

impl Gate {
    /// A gate with this one policy, whose relative patterns start from `project`.
    pub fn new(host: &Host, project: impl AsRef<Path>, policy: Policy) -> Self {
        Self::named(host, project.as_ref(), policy, FILE_NAME)
    }

    /// Like [`Self::new`]; reasons call the policy `name`.
    pub(crate) fn named(host: &Host, project: &Path, policy: Policy, name: &str) -> Self {
        Self::over(PolicySet::empty(host, project).with_given(policy, name))
    }

    /// A gate with the policies that the hook would apply to an agent started in `project`.
    /// `policy` names a file to use in place of the project's own.
    pub fn discover(host: &Host, project: impl AsRef<Path>, policy: Option<&Path>) -> Self {
        Self::over(PolicySet::empty(host, project.as_ref()).with_own(policy).with_standing())
    }

    /// Like [`Self::discover`], for a fail-open hook, which `WEAVE_DISABLE` can narrow.
    pub(crate) fn discover_unless_disabled(host: &Host, dir: &Path, policy: Option<&Path>) -> Self {
        if discovery::disabled(host) {
            return Self::over(PolicySet::empty(host, dir).with_standing());
        }
        Self::discover(host, dir, policy)
    }

    fn over(policies: PolicySet) -> Self {
        Self { policies, guard: Guard::new(guarded::SETTINGS) }
    }

    /// Whether any policy was found. Without one, every call is allowed.
    pub fn has_policy(&self) -> bool {
        !self.layers().is_empty()
    }

    /// One message for each policy file that could not be read whole. Its readable deny and
    /// approval rules still hold; a caller that fails closed refuses every call.
    pub fn errors(&self) -> Vec<String> {
        let problems = self.policies.problems();
        problems.iter().filter(|problem| problem.broken).map(LoadProblem::to_string).collect()
    }

    /// Judges one call. This looks at the file system and may ask `git`, but changes nothing.
    pub fn decide(&self, call: &Call) -> Verdict {
        let forecast = Forecast(self.host());
        self.judge(call, Instant::now() + DEADLINE, &|_| (), Worded::All, Some(&forecast)).0
    }

    /// Like [`Self::decide`], by the rules alone: `on_deny` hears of the first deny as soon as it is
    /// found, and only objections are put into words.
    pub(crate) fn decide_by(
        &self,
        call: &Call,
        deadline: Instant,
        on_deny: &dyn Fn(&Finding),
    ) -> Verdict {
        self.judge(call, deadline, on_deny, Worded::Objections, None).0
    }

    /// Like [`Self::decide_by`], for a call that is about to run: unless it is denied, `keeper` is
    /// given the files that it would destroy. The call's effects come back with the verdict.
    pub(crate) fn admit(
        &self,
        call: &Call,
        deadline: Instant,
        on_deny: &dyn Fn(&Finding),
        keeper: &dyn Keeper,
    ) -> (Verdict, Vec<Effect>) {
        self.judge(call, deadline, on_deny, Worded::Objections, Some(keeper))
    }

    fn judge(
        &self,
        call: &Call,
        deadline: Instant,
        on_deny: &dyn Fn(&Finding),
        wording: Worded,
        keeper: Option<&dyn Keeper>,
    ) -> (Verdict, Vec<Effect>) {
        let budget = Budget::until(deadline).with_git(self.host());
        let analysis = self.analyse(call, &budget);
        let judge = Judge::new(&self.policies, &self.guard, call, &budget, wording);
        let verdict = judge.keeping(keeper).decide(&analysis, on_deny);
        (verdict, analysis.effects)
    }

    /// The finding on a call that could not be followed at all.
    pub(crate) fn unresolved(&self, call: &Call, cause: &str, budget: &Budget) -> Finding {
        Judge::new(&self.policies, &self.guard, call, budget, Worded::Objections).opaque(cause)
    }

    pub(crate) fn policies(&self) -> &PolicySet {
        &self.policies
    }

    pub(crate) fn host(&self) -> &Host {
        &self.policies.host
    }

    /// With its links resolved.
    pub(crate) fn project(&self) -> &Path {
        &self.policies.project
    }

    /// A path as the project's developer would name it, safe to show.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let name = match path.strip_prefix(self.project()) {
            Ok(inside) => inside.display().to_string(),
            Err(_) => self.host().shorten(path),
        };
        escape(&name).into_owned()
    }

    /// The policies that bind every call, the project's own first.
    pub(crate) fn layers(&self) -> &[Layer] {
        &self.policies.layers
    }

    /// What is wrong with the policy files that were read so far.
    pub(crate) fn problems(&self) -> Vec<LoadProblem> {
        let mut problems = self.policies.problems();
        problems.extend(self.layers().iter().flat_map(Layer::bad_urls));
        problems
    }
}
