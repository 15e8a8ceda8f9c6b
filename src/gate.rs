//! The policies of one project, ready to decide its calls.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::budget::{Budget, DEADLINE};
use crate::call::Call;
use crate::discovery::{self, FILE_NAME, Finder, Problem};
use crate::engine::{self, Guard};
use crate::files;
use crate::host::Host;
use crate::layer::{Layer, Origin};
use crate::policy::Policy;
use crate::verdict::{Finding, Verdict};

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
    host: Host,
    project: PathBuf,
    layers: Vec<Layer>,
    pub(crate) finder: Finder,
    pub(crate) guard: Guard,
}

impl Gate {
    /// A gate with this one policy, whose relative patterns start from `project`.
    pub fn new(host: &Host, project: impl AsRef<Path>, policy: Policy) -> Self {
        Self::named(host, project.as_ref(), policy, FILE_NAME)
    }

    /// Like [`Self::new`]; reasons call the policy `name`.
    pub(crate) fn named(host: &Host, project: &Path, policy: Policy, name: &str) -> Self {
        Self::build(host, project, |finder, project| {
            vec![Layer::new(name.into(), Origin::Explicit, policy, finder.anchor(project))]
        })
    }

    /// A gate with the policies that the hook would apply to an agent started in `project`.
    /// `policy` names a file to use in place of the project's own.
    pub fn discover(host: &Host, project: impl AsRef<Path>, policy: Option<&Path>) -> Self {
        Self::build(host, project.as_ref(), |finder, _| {
            let mut layers = finder.project_layers(host, policy);
            layers.extend(finder.standing_layers(host));
            layers
        })
    }

    /// Like [`Self::discover`], for a fail-open hook, which `WEAVE_DISABLE` can narrow.
    pub(crate) fn discover_unless_disabled(
        host: &Host,
        project: &Path,
        policy: Option<&Path>,
    ) -> Self {
        if discovery::disabled(host) {
            Self::build(host, project, |finder, _| finder.standing_layers(host))
        } else {
            Self::discover(host, project, policy)
        }
    }

    fn build(
        host: &Host,
        project: &Path,
        layers: impl FnOnce(&mut Finder, &Path) -> Vec<Layer>,
    ) -> Self {
        let project =
            files::resolve(&std::path::absolute(project).unwrap_or_else(|_| project.to_owned()));
        let mut finder = Finder::new(host, &project);
        let layers = layers(&mut finder, &project);
        Self { host: host.clone(), project, layers, finder, guard: Guard::default() }
    }

    /// Whether any policy was found. Without one, every call is allowed.
    pub fn has_policy(&self) -> bool {
        !self.layers.is_empty()
    }

    /// One message for each policy file that could not be read whole. Its readable deny and
    /// approval rules still hold; a caller that fails closed refuses every call.
    pub fn errors(&self) -> Vec<String> {
        self.problems().iter().filter(|problem| problem.broken).map(Problem::to_string).collect()
    }

    /// Judges one call. This looks at the file system, but runs and changes nothing.
    pub fn decide(&self, call: &Call) -> Verdict {
        self.decide_by(call, Instant::now() + DEADLINE, &|_| ())
    }

    /// Like [`Self::decide`]; `on_deny` hears of the first deny as soon as it is found.
    pub(crate) fn decide_by(
        &self,
        call: &Call,
        deadline: Instant,
        on_deny: &dyn Fn(&Finding),
    ) -> Verdict {
        engine::decide(self, call, &Budget::until(deadline), on_deny)
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// With its links resolved.
    pub(crate) fn project(&self) -> &Path {
        &self.project
    }

    /// The policies that bind every call, the project's own first.
    pub(crate) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// What is wrong with the policy files that were read so far.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        self.finder.problems()
    }
}
