//! The files and directories that self-protection guards, as patterns.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crate::model::Decision;
use crate::policyset::discovery::{FILE_NAME, HIDDEN_DIR, SYSTEM_DIR};
use crate::policyset::{Exceptions, Glob, PathPattern, PathRule, PolicySet};
use crate::system::{FileNames, Host, Os, own_binary};

/// Globs of directories, and of the files in each. A directory is absolute as on Linux, starts with
/// `**`, or is a variable that moves a harness's own.
pub(crate) type Settings = &'static [(&'static [&'static str], &'static [&'static str])];

/// Directories that hold a harness's settings among much else.
const SHARED_DIRS: [&str; 2] = [".github", ".config"];

/// What is guarded in one project. Each list is made when a call first needs it.
#[derive(Debug)]
pub(crate) struct Guard {
    /// The settings that run weave.
    settings: Settings,
    /// Policies, state, the binary, and the settings that have one place.
    placed: OnceLock<Vec<PathRule>>,
    /// The settings that are guarded at any depth.
    floating: OnceLock<Vec<PathRule>>,
    /// The managed settings of macOS, on a system whose own are elsewhere.
    foreign: OnceLock<Vec<PathRule>>,
    directories: OnceLock<GuardedDirs>,
    /// The undo store, which may not even be read.
    store: OnceLock<PathRule>,
    /// Whether the search for the policies of packages, and so for what they extend, found them all.
    pub(super) knows_packages: OnceLock<bool>,
}

/// The directories that are named in the globs which match at any depth.
#[derive(Debug)]
pub(super) struct GuardedDirs {
    /// A harness's own, such as `.claude`.
    pub(super) own: Vec<PathRule>,
    /// Others, such as `.github/hooks`.
    pub(super) on_the_way: Vec<PathRule>,
}

impl Guard {
    pub(crate) fn new(settings: Settings) -> Self {
        let (placed, floating, foreign, directories, store, knows_packages) = Default::default();
        Self { settings, placed, floating, foreign, directories, store, knows_packages }
    }

    pub(super) fn files(&self, policies: &PolicySet) -> impl Iterator<Item = &PathRule> + use<'_> {
        self.placed(policies).iter().chain(self.floating(policies))
    }

    /// Those of [`Self::files`] that could meet this file. Few names need the floating ones.
    pub(super) fn files_like(
        &self,
        policies: &PolicySet,
        names: &FileNames,
    ) -> impl Iterator<Item = &PathRule> + use<'_> {
        let is_like = |file: &&str| names.keys().any(|key| ends_like(&key.start, file));
        let rows = self.settings.iter().filter(|(dirs, _)| dirs.iter().any(|dir| floats(dir)));
        let is_needed = names.is_partial() || rows.flat_map(|(_, files)| *files).any(is_like);
        let floating = if is_needed { self.floating(policies) } else { &[] };
        let foreign = if names.real.starts_with("/Library") { self.foreign(policies) } else { &[] };
        self.placed(policies).iter().chain(floating).chain(foreign)
    }

    fn foreign(&self, policies: &PolicySet) -> &[PathRule] {
        self.foreign.get_or_init(|| {
            let anchor = policies.anchor(&policies.project);
            let dirs = self.settings.iter().flat_map(|(dirs, _)| *dirs);
            let dirs = dirs.filter(|dir| dir.starts_with('/')).map(|dir| Os::Mac.managed(dir));
            dirs.map(|dir| asking(PathPattern::tree(dir.as_ref().as_ref(), &anchor))).collect()
        })
    }

    pub(super) fn store(&self, policies: &PolicySet) -> &PathRule {
        self.store.get_or_init(|| {
            let anchor = policies.anchor(&policies.project);
            let pattern = PathPattern::tree(&policies.host.undo_dir(), &anchor);
            PathRule { decision: Decision::Deny, ..asking(pattern) }
        })
    }

    fn placed(&self, policies: &PolicySet) -> &[PathRule] {
        self.placed.get_or_init(|| {
            let (host, anchor) = (&policies.host, policies.anchor(&policies.project));
            let mut paths = vec![host.state_dir(), host.config_dir(), host.managed(SYSTEM_DIR)];
            paths.extend(policies.layers.iter().map(|layer| layer.root().to_owned()));
            paths.extend(policies.extended_files());
            let mut patterns = vec![PathPattern::name_in_any_case(FILE_NAME, &anchor)];
            // A program that uses weave as a library is not the hook.
            if let Ok(binary) = std::env::current_exe()
                && binary.file_stem().is_some_and(|name| name == "weave")
            {
                // Only Linux gives it with its links resolved.
                let pattern = PathPattern::tree(&binary, &anchor);
                let is_real = cfg!(target_os = "linux");
                patterns.push(if is_real { pattern.already_real() } else { pattern });
                // Other hooks may run the copy. One that does is the binary above, by its real path.
                let copy = own_binary::copy_path(host);
                patterns.push(PathPattern::tree(&copy, &anchor).already_real());
            }
            // With its line gone from the file, an ignored variable would pass for the user's own.
            paths.extend(host.ignored.iter().map(|(_, file)| file.clone()));
            patterns.extend(paths.iter().map(|path| PathPattern::tree(path, &anchor)));
            let globs = self.globs(host, |dir| !floats(dir));
            patterns.extend(globs.iter().map(|glob| PathPattern::new(glob, &anchor)));
            patterns.into_iter().map(asking).collect()
        })
    }

    fn floating(&self, policies: &PolicySet) -> &[PathRule] {
        self.floating.get_or_init(|| {
            let anchor = policies.anchor(&policies.project);
            let globs = self.globs(&policies.host, floats);
            globs.iter().map(|glob| asking(PathPattern::new(glob, &anchor))).collect()
        })
    }

    pub(super) fn directories(&self, policies: &PolicySet) -> &GuardedDirs {
        self.directories.get_or_init(|| {
            let (mut own, mut on_the_way) = (BTreeSet::from([HIDDEN_DIR.into()]), BTreeSet::new());
            for glob in self.globs(&policies.host, floats) {
                let mut rest = glob.trim_start_matches("**/");
                while let Some((dir, _)) = rest.rsplit_once('/') {
                    rest = dir;
                    if dir.ends_with("**") {
                        continue;
                    } else if dir.contains('/') || SHARED_DIRS.contains(&dir) {
                        on_the_way.insert(dir.to_owned());
                    } else if dir.starts_with('.') {
                        own.insert(dir.to_owned());
                    } else {
                        // `*amp` stands for `.amp` and `.config/amp`, not for `timestamp`.
                        own.insert(format!(".{}", dir.trim_start_matches('*')));
                        on_the_way.insert(format!(".*/{}", dir.trim_start_matches('*')));
                    }
                }
            }
            let anchor = policies.anchor(&policies.project);
            let rule = |dir: &String| asking(PathPattern::new(&format!("**/{dir}"), &anchor));
            let rules = |dirs: BTreeSet<String>| dirs.iter().map(rule).collect();
            GuardedDirs { own: rules(own), on_the_way: rules(on_the_way) }
        })
    }

    /// The globs of the settings in the directories that are `wanted`.
    fn globs(&self, host: &Host, wanted: fn(&str) -> bool) -> Vec<String> {
        let mut globs = Vec::new();
        for &(dirs, files) in self.settings {
            for dir in dirs.iter().filter(|dir| wanted(dir)) {
                globs.extend(files.iter().filter_map(|file| glob(dir, file, host)));
            }
        }
        globs
    }
}

fn floats(dir: &str) -> bool {
    dir.starts_with("**")
}

/// Whether `path` ends with the literal end of `glob`, in any letter case.
fn ends_like(path: &str, glob: &str) -> bool {
    let mut theirs = path.bytes().rev();
    Glob::literal_end(glob).all(|own| theirs.next().is_some_and(|it| it.eq_ignore_ascii_case(&own)))
}

/// `None` if `dir` is a variable that is not set.
fn glob(dir: &str, file: &str, host: &Host) -> Option<String> {
    let Some(variable) = dir.strip_prefix('$') else {
        return Some([&host.os().managed(dir), file].join("/"));
    };
    Some(host.below_var(variable, file)?.to_string_lossy().into_owned())
}

fn asking(pattern: PathPattern) -> PathRule {
    PathRule { index: 0, decision: Decision::Ask, pattern, except: Exceptions::NONE, when: None }
}
