//! What the command itself shows, and so what the hook has asked about or the user has typed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::logins::Invocation;
use crate::engine::{AccessJudge, Manner};
use crate::model::{Address, Effect, Kind, Op, Target};
use crate::policyset::Endpoint;
use crate::system::limits::DEADLINE;
use crate::system::{Budget, Entry, Host, Links, PartialPath, Tree, Volume, path};

/// How the names start and end under which programs write a file before they rename it.
const DRAFT_STARTS: [&str; 4] = ["sed", "tmp", ".tmp", "XX"];
const DRAFT_ENDS: &str = "~ .tmp .temp .lock .swp .bak .orig .new .part";

/// Files by their real paths.
#[derive(Default)]
struct Files {
    single: HashSet<PathBuf>,
    /// With all that is below them.
    whole: HashSet<PathBuf>,
    /// Those of which only the directory and a part of the name are known.
    partial: Vec<PartialPath>,
}

impl Files {
    /// Whether it holds this very file, and not only a directory above it.
    fn names(&self, file: &Path) -> bool {
        self.single.contains(file)
            || self.whole.contains(file)
            || self.partial.iter().any(|partial| partial.bounds(file))
    }

    fn holds(&self, file: &Path) -> bool {
        self.names(file) || file.ancestors().any(|above| self.whole.contains(above))
    }

    fn add(&mut self, target: &Target, volume: &Volume, budget: &Budget) {
        match target {
            Target::Path(path) => {
                self.add_entry(volume.opening(path).real);
                self.add_entry(volume.entry(path).real);
            }
            Target::Entry(path) => self.add_entry(volume.entry(path).real),
            Target::Tree(tree) => self.add_tree(tree, volume, budget),
            Target::Partial(path) => {
                let dir = path.dir.as_deref().map(|dir| volume.real(dir).into());
                self.partial.push(PartialPath { dir, ..path.clone() });
            }
        }
    }

    /// What is not there yet may become a directory, which the command then fills.
    fn add_entry(&mut self, real: PathBuf) {
        let missing = |path: &&Path| path.symlink_metadata().is_err();
        self.single.extend(real.ancestors().skip(1).take_while(missing).map(Path::to_owned));
        if missing(&real.as_path()) { &mut self.whole } else { &mut self.single }.insert(real);
    }

    fn add_tree(&mut self, tree: &Tree, volume: &Volume, budget: &Budget) {
        let named = tree.onto.as_ref().unwrap_or(&tree.root);
        let root = match tree.onto.is_none() && tree.links == Links::Keep {
            true => volume.entry(named).real,
            false => volume.opening(named).real,
        };
        self.add_entry(root.clone());
        let is_choice = tree.onto.is_some() || tree.selector.is_some() || tree.from_git.is_some();
        let mut choose = |entry: &Entry| {
            self.single.insert(root.join(entry.relative));
            ControlFlow::Continue(())
        };
        // Past a limit of the walk, the hook has asked about the directory as a whole.
        if !is_choice || tree.walk(&budget.renewed(), &mut choose).is_err() {
            self.whole.insert(root);
        }
    }
}

/// Its paths are resolved before the command runs, which could redirect them.
#[derive(Default)]
pub(super) struct Shown {
    /// The effects that need approval.
    asked: HashMap<Op, Files>,
    /// Those of `mkdir` and `touch`, which say nothing of what is then put into a directory.
    made: Files,
    asked_urls: Vec<Endpoint>,
    /// The files and directories that it reads by name. What a task reads does not count.
    read: HashSet<PathBuf>,
    /// The names of the files that it writes, by directory.
    written: HashMap<PathBuf, HashSet<OsString>>,
    pub(super) commands: HashSet<Invocation>,
}

impl Shown {
    /// `has_asked` says that the command needed approval, and has it.
    pub(super) fn new(
        effects: &[Effect],
        has_asked: bool,
        judge: &AccessJudge,
        host: &Host,
    ) -> Self {
        let (mut shown, budget) = (Self::default(), Budget::until(Instant::now() + DEADLINE));
        for (effect, manner) in Manner::of_each(effects, host) {
            let is_asked = || has_asked && judge.asks_about(effect, manner);
            match &effect.kind {
                Kind::File { op, target } => {
                    if is_asked() {
                        let files = match manner {
                            Manner::Harmless => &mut shown.made,
                            _ => shown.asked.entry(*op).or_default(),
                        };
                        files.add(target, judge.volume(), &budget);
                    }
                    if *op != Op::Read || !effect.origin.is_in_task() {
                        shown.note_name(*op, target, judge.volume());
                    }
                }
                Kind::Request { url: Address::Url(url), .. } if is_asked() => {
                    shown.asked_urls.extend(Endpoint::parse(url));
                }
                Kind::Request { url: Address::Partial(start), .. } if is_asked() => {
                    shown.asked_urls.extend(Endpoint::parse_start(start));
                }
                Kind::Run(command) => shown.commands.extend(Invocation::of(command)),
                _ => {}
            }
        }
        shown
    }

    fn note_name(&mut self, op: Op, target: &Target, volume: &Volume) {
        let path: &Path = match target {
            Target::Path(path) | Target::Entry(path) => path,
            Target::Tree(tree) => tree.onto.as_ref().unwrap_or(&tree.root),
            Target::Partial(_) => return,
        };
        if op == Op::Read {
            self.read.insert(volume.opening(path).real);
        } else if op == Op::Write
            && let (Some(dir), Some(name)) = (path.parent(), path.file_name())
        {
            self.written.entry(volume.real(dir)).or_default().insert(name.to_owned());
        }
    }

    /// A file is often written by removing it and making it anew.
    pub(super) fn was_asked(&self, op: Op, file: &Path) -> bool {
        let holds = |op| self.asked.get(&op).is_some_and(|files| files.holds(file));
        holds(op)
            || (op == Op::Write && self.made.names(file))
            || (op == Op::Delete && holds(Op::Write))
            || (op == Op::List && Op::ALL.into_iter().any(holds))
    }

    /// Whether `file` lies in a directory that the command was let make.
    pub(super) fn is_in_new_dir(&self, file: &Path) -> bool {
        self.made.holds(file)
    }

    pub(super) fn was_asked_to_reach(&self, hosts: &[String], port: Option<u16>) -> bool {
        let leads_there = |url: &Endpoint| {
            hosts.contains(&url.host) && port.is_none_or(|port| url.may_use_port(port))
        };
        self.asked_urls.iter().any(leads_there)
    }

    /// The file itself, or the directories above it, if the command reads them.
    pub(super) fn reading<'p>(&self, file: &'p Path) -> impl Iterator<Item = &'p Path> {
        file.ancestors().filter(|above| self.read.contains(*above))
    }

    /// The written files of which a new `file` could be the draft or the backup.
    pub(super) fn drafted_in(&self, file: &Path) -> Vec<PathBuf> {
        let (Some(dir), name) = (file.parent(), path::text_name(file)) else { return Vec::new() };
        let beside = self.written.get(dir).into_iter().flatten();
        let is_own = |own: &&OsString| own.to_str().is_some_and(|own| is_draft(name, own));
        beside.filter(is_own).map(|own| dir.join(own)).collect()
    }
}

fn is_draft(name: &str, of: &str) -> bool {
    // As `mkstemp` makes them.
    let is_random = |part: &str| {
        (6..=10).contains(&part.len())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let mut rests =
        [name, name.trim_start_matches('.')].into_iter().filter_map(|it| it.strip_prefix(of));
    let is_ending = |rest: &str| {
        DRAFT_ENDS.split(' ').any(|end| rest.ends_with(end))
            || rest.strip_prefix('.').is_some_and(is_random)
    };
    rests.any(is_ending)
        || DRAFT_STARTS.iter().any(|start| name.strip_prefix(start).is_some_and(is_random))
        // Perl's has no fixed part.
        || (name.len() == 8 && is_random(name) && name.contains(char::is_uppercase))
}
