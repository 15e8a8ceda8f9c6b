//! Which checks are due for some files, and running those that may run.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::process::{self, Ending, Output};
use super::scope::{Placed, Scope};
use super::{Attendant, Layers};
use crate::model::Event;
use crate::policy::{Check, Moment, check_line};
use crate::policyset::Layer;
use crate::state::trust;
use crate::system::limits::checks::ARGUMENT_BYTES;
use crate::system::survey::Stamp;

/// One check in one directory.
pub(super) struct Job<'a> {
    pub(super) layer: &'a Layer,
    pub(super) check: &'a Check,
    pub(super) dir: PathBuf,
    /// Those that it is due for. If it takes them as arguments, none is a deleted one.
    pub(super) files: BTreeSet<&'a Path>,
}

pub(super) struct Failure<'a> {
    pub(super) job: Job<'a>,
    /// What it was given.
    pub(super) time: Duration,
    pub(super) ending: Ending,
    pub(super) output: Output,
}

/// A hash that differs once one of the files is changed.
pub(super) fn versions(files: &[Placed]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for Placed { real, .. } in files {
        (real, real.symlink_metadata().ok().as_ref().map(Stamp::of)).hash(&mut hasher);
    }
    hasher.finish()
}

impl Attendant<'_> {
    /// Runs the checks that these changed files call for, in the order of their policies.
    pub(super) fn run_checks<'l>(
        &self,
        layers: &'l Layers,
        moment: Moment,
        changed: &'l [Placed],
    ) -> Vec<Failure<'l>> {
        let jobs = self.due(layers, moment, changed);
        if self.dry_run || jobs.is_empty() || !self.claim(changed) {
            return Vec::new();
        }
        let room = match moment {
            Moment::AfterEdit => self.request.abilities.after_call_time,
            Moment::AtTurnEnd => self.request.abilities.turn_end_time,
        };
        let (start, mut failures) = (Instant::now(), Vec::new());
        for job in jobs {
            let time = job.check.time().min(room.saturating_sub(start.elapsed()));
            (self.needs)(time);
            failures.extend(job.run(time, self));
        }
        (self.needs)(Duration::ZERO);
        // A formatter has changed the files by which a later hook knows this run.
        self.claim(changed);
        failures
    }

    fn due<'l>(&self, layers: &'l Layers, moment: Moment, changed: &'l [Placed]) -> Vec<Job<'l>> {
        let (mut jobs, mut untrusted) = (Vec::<Job>::new(), Vec::new());
        for layer in layers.iter() {
            let checks = layer.policy.checks.iter().filter(|check| check.moment == moment);
            let own = Vec::from_iter(checks.flat_map(|check| self.jobs(layer, check, changed)));
            if !own.is_empty() && !self.trusts(layer) {
                untrusted.push(layer);
                continue;
            }
            for job in own {
                // A worktree has a copy of the policy, and two policies may extend the same one.
                let is_same = |it: &&mut Job| {
                    (&it.dir, &it.check.run.value) == (&job.dir, &job.check.run.value)
                };
                match jobs.iter_mut().find(is_same) {
                    Some(same) => same.files.extend(job.files),
                    None => jobs.push(job),
                }
            }
        }
        self.tell_untrusted(untrusted.into_iter());
        jobs
    }

    /// One for each worktree in which the check covers a changed file.
    fn jobs<'l>(&self, layer: &'l Layer, check: &'l Check, changed: &'l [Placed]) -> Vec<Job<'l>> {
        let scope = Scope::new(self.gate.policies(), layer, &check.paths);
        let (takes_files, mut jobs) = (check.takes_files(), Vec::<Job>::new());
        for file in changed {
            let Some(dir) = scope.dir_for(file) else { continue };
            if takes_files && !file.real.is_file() {
                continue;
            }
            match jobs.iter_mut().find(|job| job.dir == dir) {
                Some(job) => job.files.extend([file.real.as_path()]),
                None => jobs.push(Job { layer, check, dir, files: [file.real.as_path()].into() }),
            }
        }
        jobs
    }

    /// False if the checks of this event have been started for these very versions of the files.
    fn claim(&self, changed: &[Placed]) -> bool {
        let mut hasher = DefaultHasher::new();
        match &self.request.event {
            Event::Stop { sent_back } => sent_back.hash(&mut hasher),
            _ => self.request.call_id.hash(&mut hasher),
        }
        versions(changed).hash(&mut hasher);
        let mut is_first = true;
        self.remember(|memory| is_first = memory.claim(hasher.finish()));
        is_first
    }

    pub(super) fn trusts(&self, layer: &Layer) -> bool {
        trust::holds(self.gate.policies(), layer)
    }

    pub(super) fn tell_untrusted<'l>(&self, layers: impl Iterator<Item = &'l Layer>) {
        for layer in layers {
            let sentence = format!(
                "the checks in {} are not trusted, so they do not run. To see and trust them, run \
                 `weave trust` in a terminal.",
                self.gate.shown(&layer.path)
            );
            // It is news again if trust is given and then lapses.
            let commands = layer.policy.checks.iter().map(|check| &check.run.value).join("\n");
            self.tell_once(&commands, &sentence);
        }
    }
}

impl<'a> Job<'a> {
    fn run(self, time: Duration, attendant: &Attendant) -> Option<Failure<'a>> {
        let mut output = Output::default();
        let ending = match check_line::script(&self.check.run.value) {
            Ok(_) if time.is_zero() => {
                Ending::NotStarted("earlier checks took all the time".into())
            }
            Ok(script) => match (attendant.launcher)() {
                Ok(launcher) => self.run_batches(&launcher, &script, time, &mut output)?,
                Err(error) => Ending::NotStarted(error.to_string()),
            },
            Err(place) => Ending::NotStarted(format!("`{{files}}` {place}")),
        };
        Some(Failure { job: self, time, ending, output })
    }

    /// How the last batch that failed ended. `output` gets what those print.
    fn run_batches(
        &self,
        launcher: &[OsString],
        script: &str,
        time: Duration,
        output: &mut Output,
    ) -> Option<Ending> {
        let (deadline, mut failure) = (Instant::now() + time, None);
        for arguments in self.batches() {
            let (ending, printed) =
                match process::run(launcher, script, &arguments, &self.dir, deadline) {
                    Ok((Ending::Exited(status), _)) if status.success() => continue,
                    Ok(failed) => failed,
                    Err(error) => return Some(Ending::NotStarted(error.to_string())),
                };
            output.append(printed);
            if ending == Ending::Overdue {
                return Some(ending);
            }
            failure = Some(ending);
        }
        failure
    }

    /// The arguments of each run. A system takes only so many at once.
    fn batches(&self) -> Vec<Vec<PathBuf>> {
        let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        if self.check.takes_files() {
            for name in self.files.iter().map(|file| argument(file, &self.dir)) {
                let size = name.as_os_str().len() + 1 + size_of::<usize>();
                if bytes + size > ARGUMENT_BYTES {
                    batches.push(std::mem::take(&mut batch));
                    bytes = 0;
                }
                bytes += size;
                batch.push(name);
            }
        }
        batches.push(batch);
        batches
    }
}

/// A name for `file` that no program takes for an option (`-v`, `+x`), a file of options (`@x`)
/// or a setting (`a=b`).
fn argument(file: &Path, dir: &Path) -> PathBuf {
    let Ok(name) = file.strip_prefix(dir) else { return file.to_owned() };
    let text = name.to_string_lossy();
    let starts_plainly = text.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_'));
    if starts_plainly && !text.contains(['=', ':']) {
        name.into()
    } else {
        Path::new(".").join(name)
    }
}
