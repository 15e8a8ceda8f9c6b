//! The checks that the user has seen and lets run.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Shelf, Shelved};
use crate::policy::{Check, Moment};
use crate::policyset::{Layer, PolicySet, Tier};
use crate::system::git::Worktrees;
use crate::system::{Host, files, path};

/// All that is trusted in one repository, or in one directory outside any.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Trust {
    pub(crate) project: String,
    pub(crate) policies: Vec<TrustedPolicy>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TrustedPolicy {
    pub(crate) file: String,
    /// The working tree in which it was trusted. The trust holds in the others too.
    tree: String,
    /// Where the checks run, from the top of a working tree.
    dir: String,
    pub(crate) checks: BTreeSet<TrustedCheck>,
}

/// As much of a check as decides what is run.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TrustedCheck {
    pub(crate) when: Moment,
    pub(crate) run: String,
    /// Only if they choose the command's arguments.
    paths: BTreeSet<String>,
}

impl Shelved for Trust {
    const SHELF: &str = "trust";

    fn must_last(&self) -> bool {
        true
    }
}

impl TrustedCheck {
    fn of(check: &Check) -> Self {
        let paths = if check.takes_files() { check.paths.as_slice() } else { &[] };
        let paths = paths.iter().map(|path| path.value.clone()).collect();
        Self { when: check.moment, run: check.run.value.clone(), paths }
    }
}

impl TrustedPolicy {
    /// With the project that it belongs to.
    fn of(layer: &Layer) -> (PathBuf, Self) {
        let tree = files::repository_root(layer.dir()).unwrap_or(layer.dir());
        let dir = layer.dir().strip_prefix(tree).unwrap_or(layer.dir());
        let [file, tree_name, dir] = [&layer.path, tree, dir].map(|it| it.display().to_string());
        let checks = layer.policy.checks.iter().map(TrustedCheck::of).collect();
        (project_of(layer.dir(), &layer.anchor.host), Self { file, tree: tree_name, dir, checks })
    }
}

/// The main working tree of the repository that `dir` lies in, else `dir`.
pub(crate) fn project_of(dir: &Path, host: &Host) -> PathBuf {
    let Some(top) = files::repository_root(dir) else { return dir.to_owned() };
    if !top.join(".git").is_file() {
        return top.to_owned();
    }
    // Any `.git` file can name a trusted repository, so that has to list this tree in turn.
    match Worktrees::new(host, top).tops() {
        Some([_, main, linked @ ..]) if linked.iter().any(|tree| tree == top) => main.clone(),
        _ => top.to_owned(),
    }
}

fn key(project: &Path) -> String {
    super::fingerprint(&[project.as_os_str().as_encoded_bytes()])
}

/// Whether a project could have written this policy's checks.
pub(crate) fn is_needed(policies: &PolicySet, layer: &Layer) -> bool {
    let PolicySet { host, top, .. } = policies;
    // A project's `.env` can point XDG_CONFIG_HOME at a "user policy" of its own.
    let is_planted = || {
        path::resolve(&host.config_dir()).starts_with(top)
            && !path::resolve(host.home()).starts_with(top)
    };
    !layer.policy.checks.is_empty()
        && (!layer.is_standing() || layer.tier == Tier::User && is_planted())
}

/// Whether this policy's checks may run. One that the user has not seen stops them all.
pub(crate) fn holds(policies: &PolicySet, layer: &Layer) -> bool {
    if !is_needed(policies, layer) {
        return true;
    }
    let (project, now) = TrustedPolicy::of(layer);
    let Ok(Some(trust)) = Shelf::<Trust>::new(&policies.host, false).get(&key(&project)) else {
        return false;
    };
    trust.policies.iter().any(|seen| seen.dir == now.dir && seen.checks.is_superset(&now.checks))
}

/// Trusts this policy's checks in place of those that it had before.
pub(crate) fn give(layer: &Layer) -> io::Result<()> {
    let (project, new) = TrustedPolicy::of(layer);
    Shelf::<Trust>::new(&layer.anchor.host, false).update(&key(&project), |slot, _| {
        let trust = slot.get_or_insert_default();
        trust.project = project.display().to_string();
        let place = (&new.file, &new.tree, &new.dir);
        trust.policies.retain(|old| (&old.file, &old.tree, &old.dir) != place);
        trust.policies.push(new);
    })
}
