//! Has the files saved that a call would destroy. Those that are not saved are a `work_loss`.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Judge;
use super::threats::{Threats, damage_of};
use crate::model::{Damage, Effect, Finding, Hazard, Kind, Op};
use crate::system::generated::Worth;
use crate::system::git::{listed, unpushed_commits};
use crate::system::limits::saves::{
    COMMITTED_ROOTS, FILE_BYTES, FLUSH_TIME, OUTRIGHT_BYTES, OUTRIGHT_FILES, SPARE_BYTES,
    SPARE_FILES,
};
use crate::system::survey::{LeftToGit, Survey};
use crate::system::{EntryKind, path};

/// Where files go before a call.
pub(crate) trait Keeper {
    /// Saves as many as it can, in this order. Returns the others, each with a clause on why.
    fn save(&self, files: &[PathBuf], committed: Option<LeftToGit>) -> Vec<(PathBuf, String)>;

    /// Whether all that is uncommitted at `path` has been written since the turn's checkpoint.
    fn is_new(&self, _path: &Path) -> bool {
        false
    }
}

impl Judge<'_> {
    /// Whether a policy has `undo` on.
    pub(super) fn saves(&self) -> bool {
        self.layers.iter().any(|layer| layer.policy.saves())
    }

    /// For a call that is not denied: saves its files, and objects to what is lost all the same.
    pub(super) fn losses<'e>(&'e self, effects: &'e [Effect]) -> Vec<(Finding, &'e Effect)> {
        let Some(keeper) = self.keeper else { return Vec::new() };
        let saves = self.saves();
        // Without `undo`, what git would discard has been judged already.
        let counts = |effect: &&Effect| match damage_of(effect) {
            Damage::None => false,
            Damage::Slight | Damage::Edit => saves,
            Damage::Total => saves || !matches!(effect.kind, Kind::Risk(_)),
        };
        let mut harmful = effects.iter().filter(counts).peekable();
        let objects = || self.hazard(Hazard::WorkLoss, None).objects();
        if harmful.peek().is_none() || !(saves || objects()) {
            return Vec::new();
        }
        let mut threats = Threats::new(self);
        harmful.for_each(|effect| threats.add(effect));
        if threats.found.is_empty() {
            return Vec::new();
        }

        let outright = if saves && self.are_few_and_small(&threats) {
            let unsaved = keeper.save(&Vec::from_iter(threats.found.keys().cloned()), None);
            if unsaved.is_empty() {
                return Vec::new();
            }
            Some(unsaved)
        } else {
            None
        };
        let project = &self.policies.project;
        let mut survey = Survey::of(&threats.roots(), project, self.host, self.survey_deadline());
        let mut findings = self.lost_histories(&threats, &mut survey, keeper);
        let unsaved = match outright {
            Some(unsaved) => unsaved,
            None if saves => {
                keeper.save(&to_save(&threats, &survey), left_to_git(&threats, &survey))
            }
            None => survey.files.keys().map(|it| (it.clone(), "`undo` is off".into())).collect(),
        };
        findings.extend(self.lost_files(&threats, &survey, unsaved));
        findings.retain(|(finding, _)| finding.objects());
        findings
    }

    /// Leaves time to save what has been found by then.
    fn survey_deadline(&self) -> Instant {
        self.budget.deadline() - FLUSH_TIME
    }

    /// Whether saving them all costs less than asking git which of them it holds.
    fn are_few_and_small(&self, threats: &Threats) -> bool {
        let home = LazyCell::new(|| path::resolve(self.host.home()));
        let is_small = |path: &PathBuf| {
            let names =
                path.strip_prefix(&self.policies.top).or_else(|_| path.strip_prefix(&*home));
            Worth::by_names(names.unwrap_or(path)) == Worth::Work
                && path
                    .symlink_metadata()
                    .is_ok_and(|it| !it.is_dir() && it.len() <= OUTRIGHT_BYTES)
        };
        threats.found.len() <= OUTRIGHT_FILES && threats.found.keys().all(is_small)
    }

    /// No save holds a `.git`. Where one goes that has commits of its own, git gives back none of
    /// the files around it, so those are added to the survey.
    fn lost_histories<'e>(
        &self,
        threats: &Threats<'e>,
        survey: &mut Survey,
        keeper: &dyn Keeper,
    ) -> Vec<(Finding, &'e Effect)> {
        let named = threats.found.keys().filter(|path| path.ends_with(".git"));
        let tops = named.filter_map(|git_dir| git_dir.parent()).map(Path::to_owned);
        let mut findings = Vec::new();
        for top in Vec::from_iter(tops.chain(survey.commits.keys().cloned())) {
            let git_dir = top.join(".git");
            let Some(threat) = threats.to(&git_dir) else { continue };
            if threat.damage != Damage::Total {
                continue;
            }
            // With it goes the way to its committed files, also that of a worktree or submodule.
            survey.tracking.remove(&top);
            if !matches!(threat.effect.kind, Kind::Risk(_) | Kind::File { op: Op::Delete, .. })
                || EntryKind::at(&git_dir) != Some(EntryKind::Directory)
            {
                continue;
            }
            let commits = match unpushed_commits(&self.budget.git, &top) {
                Some(0) => continue,
                Some(1) => "1 commit that no remote has".to_owned(),
                Some(count) => format!("{count} commits that no remote has"),
                None => "whatever no remote has".to_owned(),
            };
            if threats.to(&top).is_some() {
                survey.add_committed(&top, self.host, self.survey_deadline());
            }
            if !(self.saves() && keeper.is_new(&top)) {
                let what = format!("{}, with {commits}", self.listed([&git_dir]));
                findings.push((self.hazard(Hazard::WorkLoss, Some(&what)), threat.effect));
            }
        }
        findings
    }

    /// One finding for each cause.
    fn lost_files<'e>(
        &self,
        threats: &Threats<'e>,
        survey: &Survey,
        mut unsaved: Vec<(PathBuf, String)>,
    ) -> Vec<(Finding, &'e Effect)> {
        let is_work = |path: &Path| {
            survey.files.get(path).is_some_and(|it| it.worth == Worth::Work && it.stamp.size > 0)
        };
        unsaved.retain(|(path, _)| is_work(path));
        let unlisted = threats.unlisted.iter().map(|(path, limit)| (path, limit));
        let unknown = survey.left_out.iter().chain(unlisted);
        unsaved.extend(unknown.map(|(path, limit)| (path.clone(), limit.to_string())));

        let mut by_cause: BTreeMap<&str, (Vec<&PathBuf>, &Effect)> = BTreeMap::new();
        for (path, cause) in &unsaved {
            let Some(threat) = threats.to(path) else { continue };
            // A broken store is no reason to ask about each edit.
            let size = survey.files.get(path).map_or(0, |file| file.stamp.size);
            let is_too_large = size > FILE_BYTES.most() as u64;
            if threat.damage == Damage::Total || (threat.damage == Damage::Edit && is_too_large) {
                by_cause.entry(cause).or_insert((Vec::new(), threat.effect)).0.push(path);
            }
        }
        let finding = |(cause, (paths, effect)): (&str, (Vec<&PathBuf>, &'e Effect))| {
            let what = format!("{}, which weave cannot save: {cause}", self.listed(paths));
            (self.hazard(Hazard::WorkLoss, Some(&what)), effect)
        };
        by_cause.into_iter().map(finding).collect()
    }

    fn listed<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> String {
        listed(paths, &self.volume.real(&self.call.cwd), self.host)
    }
}

/// What is only guessed at, or moved, is not noted: a restore would undo more than the call did.
fn left_to_git<'a>(threats: &'a Threats, survey: &'a Survey) -> Option<LeftToGit<'a>> {
    let may_be_committed = |path: &Path| {
        survey.tracking.iter().any(|top| path.starts_with(top) || top.starts_with(path))
            && !survey.files.contains_key(path)
            && path.file_name().is_some_and(|name| Worth::by_name(name, false) != Worth::Generated)
    };
    let mut roots = Vec::new();
    for (path, threat) in &threats.found {
        if threat.damage >= Damage::Edit && roots.len() < COMMITTED_ROOTS && may_be_committed(path)
        {
            roots.push(path);
        }
    }
    if roots.is_empty() { None } else { Some(LeftToGit { roots, survey }) }
}

/// All that would be destroyed, and then, smallest first, what it is cheap to save besides.
fn to_save(threats: &Threats, survey: &Survey) -> Vec<PathBuf> {
    let (mut needed, mut spare) = (Vec::new(), Vec::new());
    for (path, file) in &survey.files {
        match threats.to(path) {
            Some(threat) if threat.damage >= Damage::Edit && file.worth == Worth::Work => {
                needed.push((file.stamp.size, path));
            }
            Some(_) => spare.push((file.stamp.size, path)),
            None => {}
        }
    }
    needed.sort_unstable();
    spare.sort_unstable();
    let mut bytes = 0;
    let cheap = spare.into_iter().take(SPARE_FILES).take_while(|(size, _)| {
        bytes += size;
        bytes <= SPARE_BYTES
    });
    let mut paths = Vec::from_iter(needed.into_iter().chain(cheap).map(|(_, path)| path.clone()));
    if !paths.is_empty() {
        paths.extend(survey.empty_dirs.iter().take(SPARE_FILES).cloned());
    }
    paths
}
