//! From a policy to matchers. Each kind is compiled when a call first needs it.

use std::cmp::Reverse;
use std::sync::OnceLock;

use super::layer::Layer;
use super::{CommandPattern, Exceptions, Glob, PathPattern, UrlPattern, vocabulary};
use crate::model::{Decision, Op};
use crate::policy::{Condition, FileRule, Rule, Section};

/// What is no part of the project when that is the home directory: settings, and each history.
const NO_PROJECT_FILES: &str = "~/.*/** ~/**/.git/**";

/// One rule, ready to match.
#[derive(Debug, Clone)]
pub(crate) struct Matcher<P> {
    /// The rule's place in its section.
    pub(crate) index: usize,
    pub(crate) decision: Decision,
    pub(crate) pattern: P,
    pub(crate) except: Exceptions<P>,
    pub(crate) when: Option<Condition>,
}

pub(crate) type PathRule = Matcher<PathPattern>;

impl<P> Matcher<P> {
    /// Whether this is a deny or approval rule.
    pub(crate) fn restricts(&self) -> bool {
        self.decision != Decision::Allow
    }

    /// Whether `test` holds for the pattern and for none of its exceptions.
    pub(crate) fn holds(&self, test: impl Fn(&P) -> bool) -> bool {
        test(&self.pattern) && !self.except.iter().any(test)
    }
}

/// The matchers of one policy. Each list has the strictest rules first.
#[derive(Debug, Default)]
pub(super) struct Matchers {
    files: [OnceLock<Vec<PathRule>>; Op::ALL.len()],
    urls: OnceLock<Vec<Matcher<UrlPattern>>>,
    names: OnceLock<Vec<Matcher<Glob>>>,
    commands: OnceLock<Vec<Matcher<CommandPattern>>>,
    labels: OnceLock<Vec<(String, PathPattern)>>,
}

impl Layer {
    /// The rules that an effect with this operation meets, those that stand in for it included.
    pub(crate) fn files(&self, op: Op) -> &[PathRule] {
        #[expect(clippy::indexing_slicing, reason = "there is a cell for each operation")]
        let cell = &self.matchers.files[op as usize];
        cell.get_or_init(|| {
            let allowed_as = self.allowed_as(op);
            self.files_where(|decision, other| match decision {
                Decision::Allow => other == allowed_as,
                _ => other == op || (op, other) == (Op::Delete, Op::Write),
            })
        })
    }

    /// The deny and approval rules among [`Self::files`].
    pub(crate) fn restricting(&self, op: Op) -> &[PathRule] {
        let rules = self.files(op);
        rules.split_at(rules.partition_point(Matcher::restricts)).0
    }

    /// The operation whose allow rules count for `op`: a stand-in, until it has one of its own.
    pub(crate) fn allowed_as(&self, op: Op) -> Op {
        let mut rules = self.policy.filesystem.iter().flat_map(|section| &section.rules);
        let has_own = rules.any(|it| it.decision == Decision::Allow && it.subject.op == Some(op));
        match op {
            Op::Execute | Op::List if !has_own => Op::Read,
            Op::Delete if !has_own => Op::Write,
            _ => op,
        }
    }

    /// The rules whose decision and operation are `wanted`, and those for every operation.
    pub(crate) fn files_where(&self, wanted: impl Fn(Decision, Op) -> bool) -> Vec<PathRule> {
        let pattern = |rule: &Rule<FileRule>| match (rule.decision, rule.subject.op) {
            (decision, Some(op)) if !wanted(decision, op) => None,
            (Decision::Allow, _) => Some(PathPattern::new(&rule.subject.path, &self.anchor)),
            // A secret file is often copied to a worktree, which may not have the policy yet.
            _ if rule.when.is_some() => {
                Some(self.restricted_path(&rule.subject.path).also_in_worktrees(&self.anchor))
            }
            _ => Some(self.restricted_path(&rule.subject.path)),
        };
        let exceptions = |rule: &PathPattern, texts: Vec<String>| {
            let (rule, anchor) = (rule.clone(), self.anchor.clone());
            Exceptions::new(move || {
                texts.iter().flat_map(|it| rule.exception(it, &anchor)).collect()
            })
        };
        let section = &self.policy.filesystem;
        let mut matchers = compile(section, pattern, exceptions, PathPattern::excepts_like);
        for matcher in &mut matchers {
            let rule = section.as_ref().and_then(|section| section.rules.get(matcher.index));
            if rule.is_some_and(|rule| self.opens_the_home(rule)) {
                let kept = NO_PROJECT_FILES.split(' ').map(|it| PathPattern::new(it, &self.anchor));
                let all = matcher.except.iter().cloned().chain(kept).collect();
                matcher.except = Exceptions::new(|| all);
            }
        }
        matchers
    }

    /// [`Self::bad_urls`] gives those that are left out here.
    pub(crate) fn urls(&self) -> &[Matcher<UrlPattern>] {
        fn build(text: &str) -> Option<UrlPattern> {
            UrlPattern::new(text).ok()
        }
        self.matchers.urls.get_or_init(|| {
            compile(
                &self.policy.network,
                |rule| build(&rule.subject.url),
                |_, texts| {
                    Exceptions::new(move || texts.iter().filter_map(|it| build(it)).collect())
                },
                |_, _| true,
            )
        })
    }

    pub(crate) fn names(&self) -> &[Matcher<Glob>] {
        fn build(text: &str) -> Glob {
            Glob::new(vocabulary::entry(text))
        }
        self.matchers.names.get_or_init(|| {
            compile(
                &self.policy.capabilities,
                |rule| Some(build(&rule.subject)),
                |_, texts| Exceptions::new(move || texts.iter().map(|it| build(it)).collect()),
                |_, _| true,
            )
        })
    }

    pub(crate) fn commands(&self) -> &[Matcher<CommandPattern>] {
        let exceptions = |_: &CommandPattern, texts: Vec<String>| {
            let anchor = self.anchor.clone();
            Exceptions::new(move || {
                texts.iter().map(|it| CommandPattern::new(it, &anchor)).collect()
            })
        };
        self.matchers.commands.get_or_init(|| {
            compile(
                &self.policy.commands,
                |rule| Some(CommandPattern::new(&rule.subject, &self.anchor)),
                exceptions,
                |_, _| true,
            )
        })
    }

    /// The `classify` paths, each with its class. A label can only add to what is refused.
    pub(crate) fn labels(&self) -> &[(String, PathPattern)] {
        self.matchers.labels.get_or_init(|| {
            let globs = self.policy.classify.iter();
            globs.map(|(class, glob)| (class.clone(), self.restricted_path(&glob.value))).collect()
        })
    }
}

/// `alike` says whether the same exceptions mean the same to two patterns, which then share them.
fn compile<T, P: Clone>(
    section: &Option<Section<T>>,
    pattern: impl Fn(&Rule<T>) -> Option<P>,
    exceptions: impl Fn(&P, Vec<String>) -> Exceptions<P>,
    alike: fn(&P, &P) -> bool,
) -> Vec<Matcher<P>> {
    let mut matchers: Vec<Matcher<P>> = Vec::new();
    let mut last_except: &[String] = &[];
    for (index, rule) in section.iter().flat_map(|section| &section.rules).enumerate() {
        let Some(pattern) = pattern(rule) else { continue };
        let except = match matchers.last() {
            _ if rule.except.is_empty() => Exceptions::NONE,
            Some(last) if rule.except == last_except && alike(&last.pattern, &pattern) => {
                last.except.clone()
            }
            _ => exceptions(&pattern, rule.except.clone()),
        };
        last_except = &rule.except;
        matchers.push(Matcher { index, decision: rule.decision, pattern, except, when: rule.when });
    }
    matchers.sort_by_key(|matcher| Reverse(matcher.decision));
    matchers
}
