//! `extends`: reads the policies that one policy names, and those that they name in turn.
//!
//! Nothing is merged. Each is judged by itself, so none can loosen another.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Preset;
use super::discovery::HIDDEN_DIR;
use crate::model::Decision;
use crate::policy::diagnostic::{Report, quote};
use crate::policy::{Located, Policy, Section, SectionKind, words};
use crate::system::limits::policy::{EXTENDED, EXTENDS_DEPTH, FILE_BYTES};
use crate::system::{Host, files, path};

const PRESET_PREFIX: &str = "preset:";

/// A policy that another one extends.
pub(crate) struct Base {
    /// The file, or `preset:NAME`.
    pub(crate) path: PathBuf,
    pub(crate) preset: Option<Preset>,
    /// The first policy that names it.
    pub(crate) named_by: PathBuf,
    pub(crate) policy: Policy,
    pub(crate) text: Cow<'static, [u8]>,
}

/// All that one policy extends.
#[derive(Default)]
pub(crate) struct Ancestry {
    /// Each once, and before those that it names.
    pub(crate) bases: Vec<Base>,
    /// Each file that is named, whether it could be read or not.
    pub(crate) files: Vec<PathBuf>,
}

/// What is wrong with an entry, and the fix.
type Fault = (String, String);

/// The sections in which some policies decide what no rule matches.
type Decided = Vec<SectionKind>;

struct Reader<'a> {
    host: &'a Host,
    /// The real paths of the policies that are being read, outermost first.
    chain: Vec<PathBuf>,
    /// By their real paths, the policies that have been read whole.
    done: Vec<(PathBuf, Decided)>,
    found: Ancestry,
}

/// Reads what `policy`, which is in the absolute path `file`, extends. An entry that cannot be
/// followed becomes an error of the policy that holds it.
pub(crate) fn ancestry(policy: &mut Policy, file: &Path, host: &Host) -> Ancestry {
    let mut reader = Reader { host, chain: Vec::new(), done: Vec::new(), found: <_>::default() };
    if !policy.extends.is_empty() {
        reader.follow(policy, file, path::resolve(file));
    }
    reader.found
}

impl Reader<'_> {
    fn follow(&mut self, policy: &mut Policy, file: &Path, real: PathBuf) -> Decided {
        // A link to a shared policy finds the files that lie beside that policy.
        let dir = real.parent().unwrap_or(&real).to_owned();
        self.chain.push(real);
        let (mut report, mut decided) = (Report::default(), Decided::new());
        for Located { value: entry, at } in &policy.extends {
            match self.entry(entry, file, &dir) {
                Ok(sections) => decided.extend(sections),
                Err((cause, fix)) => {
                    report.error(*at, format!("cannot extend {}: {cause}", quote(entry)), fix);
                }
            }
        }
        self.chain.pop();
        // Like the default of a broken section, one that may have been missed is not applied.
        let may_be_missed = report.errors > 0;
        let settle = |kind, defers: Option<&mut bool>| {
            if let Some(defers) = defers {
                *defers = may_be_missed || decided.contains(&kind);
            }
        };
        settle(SectionKind::Filesystem, only_restricting(&mut policy.filesystem));
        settle(SectionKind::Network, only_restricting(&mut policy.network));
        settle(SectionKind::Capabilities, only_restricting(&mut policy.capabilities));
        policy.diagnostics.extend(report.finish());
        policy.diagnostics.sort_by_key(|diagnostic| diagnostic.at);
        decided.extend(policy.sections.iter().map(|section| section.value));
        decided.sort();
        decided.dedup();
        decided
    }

    fn entry(&mut self, entry: &str, named_by: &Path, dir: &Path) -> Result<Decided, Fault> {
        let preset = preset_in(entry)?;
        let path = match preset {
            Some(preset) => PathBuf::from(format!("{PRESET_PREFIX}{}", preset.name())),
            None => self.file_in(entry, dir)?,
        };
        let real = if preset.is_some() { path.clone() } else { path::resolve(&path) };
        if self.chain.contains(&real) {
            return Err(fault("that would be a cycle", "remove one of the entries that form it"));
        }
        if let Some((_, decided)) = self.done.iter().find(|(known, _)| *known == real) {
            return Ok(decided.clone());
        }
        let within = EXTENDS_DEPTH.check(self.chain.len());
        let within = within.and(EXTENDED.check(self.found.bases.len() + 1));
        within.map_err(|limit| fault(limit, "join some of the files"))?;
        let text = match preset {
            Some(preset) => Cow::Borrowed(preset.text().as_bytes()),
            None => Cow::Owned(self.read(&path)?),
        };
        let mut policy = Policy::parse(&text);
        // Any file can be named, so nothing of one that is no policy may get into a message.
        if policy.version.is_none() && policy.stated.is_empty() {
            return Err(fault(
                "it is not a policy",
                "a policy starts with `---` and `ward: \"1.0\"`",
            ));
        }
        // Its place is taken first, so that it comes before its own bases and counts among them.
        let (place, named_by) = (self.found.bases.len(), named_by.to_owned());
        let base = Base { path: path.clone(), preset, named_by, policy: Policy::default(), text };
        self.found.bases.push(base);
        let decided = self.follow(&mut policy, &path, real.clone());
        if let Some(base) = self.found.bases.get_mut(place) {
            base.policy = policy;
        }
        self.done.push((real, decided.clone()));
        Ok(decided)
    }

    fn file_in(&mut self, entry: &str, dir: &Path) -> Result<PathBuf, Fault> {
        if entry.contains("://") || entry.starts_with("git@") {
            let fix = "keep a copy in the repository or on each machine, and name that file";
            return Err(fault("a policy may open no connection", fix));
        }
        let below_home = ["$HOME/", "${HOME}/"].into_iter().find_map(|it| entry.strip_prefix(it));
        let host = self.host;
        let from = |dir| match below_home {
            Some(rest) => path::normalize(&host.home().join(rest)),
            None => path::normalize(&host.absolute(dir, entry)),
        };
        let beside = self.note_file(from(dir))?;
        // A policy in `.weave` speaks for the directory above, where its patterns start.
        match dir.parent() {
            Some(above)
                if dir.ends_with(HIDDEN_DIR) && !beside.exists() && from(above).exists() =>
            {
                self.note_file(from(above))
            }
            _ => Ok(beside),
        }
    }

    fn note_file(&mut self, path: PathBuf) -> Result<PathBuf, Fault> {
        // A guard on a directory would take in all that is below it.
        if !self.found.files.contains(&path) && !path.is_dir() {
            let within = EXTENDED.check(self.found.files.len() + 1);
            within.map_err(|limit| fault(limit, "join some of the files"))?;
            self.found.files.push(path.clone());
        }
        Ok(path)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, Fault> {
        files::read(path, FILE_BYTES.most() as u64).map_err(|error| {
            let shown = self.host.shorten(path);
            if path.is_dir() {
                fault(format!("{shown} is a directory"), "name the policy file in it")
            } else if error.kind() == std::io::ErrorKind::NotFound {
                let fix =
                    "a path starts from the directory of this file; a preset is `preset:NAME`";
                fault(format!("there is no {shown}"), fix)
            } else {
                fault(format!("{shown} cannot be read: {error}"), "mend the file, or name another")
            }
        })
    }
}

fn fault(cause: impl ToString, fix: &str) -> Fault {
    (cause.to_string(), fix.to_owned())
}

fn preset_in(entry: &str) -> Result<Option<Preset>, Fault> {
    let Some((prefix, name)) = entry.split_at_checked(PRESET_PREFIX.len()) else { return Ok(None) };
    if !prefix.eq_ignore_ascii_case(PRESET_PREFIX) {
        return Ok(None);
    }
    let names = Vec::from_iter(Preset::all().map(|preset| (preset.name(), preset)));
    match words::exact(&names, name.trim()) {
        Some(preset) => Ok(Some(preset)),
        None => Err(fault("there is no such preset", &words::suggestion(&names, name))),
    }
}

/// The `defers` of a section that has neither an allow nor a default.
fn only_restricting<T>(section: &mut Option<Section<T>>) -> Option<&mut bool> {
    let section = section.as_mut()?;
    let allows = section.rules.iter().any(|rule| rule.decision == Decision::Allow);
    if allows || section.default.is_some() { None } else { Some(&mut section.defers) }
}
