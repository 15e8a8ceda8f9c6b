//! The remote's branches that a `git push` updates or deletes.

use super::checkout::Checkout;
use super::{BRANCHES, RefName};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Push {
    pub(crate) remote: Option<String>,
    pub(crate) scope: PushScope,
    /// What the call itself has set, the latest last.
    pub(crate) settings: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PushScope {
    /// The settings choose.
    Implied,
    Refspecs(Vec<RefName>),
    AllBranches,
    Mirror,
}

/// Gives the branch that is checked out, for which git may have to be asked.
type Current<'a> = &'a dyn Fn() -> Option<RefName>;

impl Push {
    pub(super) fn targets(&self, checkout: &Checkout, current: Current) -> Vec<RefName> {
        let pushing = Pushing { push: self, checkout, current };
        match &self.scope {
            PushScope::Implied => pushing.implied(),
            PushScope::Refspecs(all) => all.iter().flat_map(|it| pushing.refspec(it)).collect(),
            PushScope::AllBranches => pushing.local(),
            PushScope::Mirror => pushing.mirrored(),
        }
    }
}

struct Pushing<'a> {
    push: &'a Push,
    checkout: &'a Checkout<'a>,
    current: Current<'a>,
}

impl Pushing<'_> {
    /// Each value of a setting, the latest last. If git does not say, its defaults are assumed.
    fn values(&self, key: &str) -> Vec<String> {
        let stored = self.checkout.asker().and_then(|asker| asker.ask("config -lz", &[]));
        let stored = String::from_utf8_lossy(stored.as_deref().unwrap_or(&[]));
        // A key with no value is on.
        let stored = stored.split('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
        let own = self.push.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let named = stored.chain(own).filter(|(known, _)| known.eq_ignore_ascii_case(key));
        named.map(|(_, value)| value.to_owned()).collect()
    }

    fn value(&self, key: &str) -> Option<String> {
        self.values(key).pop()
    }

    fn remote_values(&self, name: &str) -> Vec<String> {
        let of_branch = |key| self.value(&format!("branch.{}.{key}", (self.current)()?.known()?));
        let remote = self.push.remote.clone().or_else(|| of_branch("pushRemote"));
        let remote = remote.or_else(|| self.value("remote.pushDefault"));
        let remote = remote.or_else(|| of_branch("remote"));
        self.values(&format!("remote.{}.{name}", remote.as_deref().unwrap_or("origin")))
    }

    fn implied(&self) -> Vec<RefName> {
        let is_on = |value: String| !matches!(value.as_str(), "false" | "no" | "off" | "0");
        if self.remote_values("mirror").pop().is_some_and(is_on) {
            return self.mirrored();
        }
        let refspecs = self.remote_values("push");
        if !refspecs.is_empty() {
            return refspecs.iter().flat_map(|refspec| self.known_refspec(refspec)).collect();
        }
        match (self.value("push.default").as_deref(), (self.current)()) {
            (Some("matching"), _) => self.local(),
            (Some("nothing"), _) | (_, None) => Vec::new(),
            (_, Some(RefName::Known(branch))) => vec![self.by_default(&branch)],
            (_, Some(unknown)) => vec![unknown],
        }
    }

    /// Where a branch goes for which no refspec names a destination.
    fn by_default(&self, branch: &str) -> RefName {
        let mut target = None;
        if matches!(self.value("push.default").as_deref(), Some("upstream" | "tracking")) {
            let stored = || self.value(&format!("branch.{branch}.merge"));
            target = self.checkout.upstreams.get(branch).cloned().or_else(stored);
        }
        let target = target.as_deref().unwrap_or(branch);
        RefName::Known(target.strip_prefix(BRANCHES).unwrap_or(target).to_owned())
    }

    fn local(&self) -> Vec<RefName> {
        match self.checkout.branches() {
            Some(names) => names.into_iter().map(|name| RefName::Known(name.to_owned())).collect(),
            None => vec![RefName::unknown()],
        }
    }

    /// A mirror also deletes the branches that only the remote has.
    fn mirrored(&self) -> Vec<RefName> {
        let remote = self.checkout.remote_branches().map(|name| RefName::Known(name.to_owned()));
        self.local().into_iter().chain(remote).collect()
    }

    fn refspec(&self, refspec: &RefName) -> Vec<RefName> {
        let (start, end) = match refspec {
            RefName::Known(refspec) => return self.known_refspec(refspec),
            RefName::Partly { start, end } => (start.trim_start_matches(['+', ':']), end.clone()),
        };
        let start = if BRANCHES.starts_with(start) { Some("") } else { branch_in(start) };
        Vec::from_iter(start.map(|start| RefName::Partly { start: start.to_owned(), end }))
    }

    fn known_refspec(&self, refspec: &str) -> Vec<RefName> {
        let refspec = refspec.trim_start_matches('+');
        match refspec.rsplit_once(':') {
            _ if refspec.starts_with('^') => Vec::new(),
            Some(("", "")) => self.local(),
            Some((source, target)) if target.contains('*') => self.pattern(source, target),
            Some((_, target)) => Vec::from_iter(known_branch(target)),
            None if refspec.contains('*') => self.pattern(refspec, refspec),
            None if matches!(refspec, "HEAD" | "@") => Vec::from_iter((self.current)()),
            None => Vec::from_iter(self.source_alone(refspec)),
        }
    }

    fn source_alone(&self, source: &str) -> Option<RefName> {
        let branch = branch_in(source)?;
        if self.checkout.has_ref("refs/tags/", source) && !self.checkout.has_branch(branch) {
            return None;
        }
        let full_name = format!("{BRANCHES}{branch}");
        for refspec in self.remote_values("push") {
            let Some((from, to)) = refspec.trim_start_matches('+').split_once(':') else {
                continue;
            };
            if let Some(target) = mapped(&full_name, from, to) {
                return known_branch(&target);
            }
        }
        Some(self.by_default(branch))
    }

    fn pattern(&self, source: &str, target: &str) -> Vec<RefName> {
        let is_for_branches = source.starts_with(BRANCHES) || source == "refs/*";
        let (true, Some(branches)) = (is_for_branches, self.checkout.branches()) else {
            let (start, end) = target.split_once('*').unwrap_or((target, ""));
            return self.refspec(&RefName::Partly { start: start.to_owned(), end: end.to_owned() });
        };
        let each = |name| known_branch(&mapped(&format!("{BRANCHES}{name}"), source, target)?);
        branches.into_iter().filter_map(each).collect()
    }
}

/// What the refspec `source:target` makes of the ref `name`, if it matches that.
fn mapped(name: &str, source: &str, target: &str) -> Option<String> {
    match source.split_once('*') {
        Some((start, end)) => {
            Some(target.replace('*', name.strip_prefix(start)?.strip_suffix(end)?))
        }
        None if name == source => Some(target.to_owned()),
        None => None,
    }
}

/// The branch that a name in a refspec stands for, unless it is a tag or some other ref.
fn branch_in(name: &str) -> Option<&str> {
    match name.strip_prefix(BRANCHES).or_else(|| name.strip_prefix("heads/")) {
        None if name.starts_with("refs/") || name.starts_with("tags/") => None,
        short => short.or(Some(name)),
    }
}

fn known_branch(name: &str) -> Option<RefName> {
    Some(RefName::Known(branch_in(name)?.to_owned()))
}
