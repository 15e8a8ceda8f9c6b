//! What a command prints, as far as another may take it for its arguments.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Argument, Proven, Prover};
use crate::analysis::shell::Wildcard;
use crate::model::Doubt;
use crate::system::limits::grants as limits;
use crate::system::{Entry, EntryKind, Links, Tree};

#[derive(Clone)]
pub(super) enum Output {
    Unknown,
    /// A few words with no glob among them, such as a date.
    Fact,
    /// Exactly this line.
    Line(String),
    /// Some of these names, one a line. Most are never used, so they are looked up late.
    Names(Rc<Listing>),
}

pub(super) struct Listing {
    pub(super) cwd: PathBuf,
    /// As the command spells them. With none, names start from `cwd` and have no `./`.
    pub(super) roots: Vec<String>,
    pub(super) reach: Reach,
}

pub(super) enum Reach {
    /// The entries of a directory that are not hidden.
    Children,
    /// What git has in its index.
    Tracked,
    /// All that lies below, if its name matches each of `patterns`.
    Below { only_files: bool, patterns: Vec<Wildcard> },
}

impl Prover<'_> {
    /// The words that may be cut from `output` at blanks, by a reader that gives the characters
    /// of `special` a meaning.
    pub(super) fn words_of(&self, output: &Output, special: &str) -> Proven<Argument> {
        let lines = match output {
            Output::Line(line) => vec![line.clone()],
            Output::Names(listing) => self.list(listing)?,
            Output::Unknown | Output::Fact => return Err(self.unknown_word()),
        };
        let mut words = BTreeSet::new();
        for line in &lines {
            if line.contains(|c: char| c.is_control() || special.contains(c)) {
                return Err(Doubt(format!("the name `{line}` may not arrive as it is")));
            }
            words.extend(line.split(' ').filter(|word| !word.is_empty()).chain([line.as_str()]));
        }
        Argument::names(words.into_iter().map(str::to_owned).collect())
    }

    pub(super) fn list(&self, listing: &Listing) -> Proven<Vec<String>> {
        if matches!(listing.reach, Reach::Tracked) {
            return self.tracked(&listing.cwd, &listing.roots);
        }
        let mut found = Vec::new();
        if listing.roots.is_empty() {
            self.walk(listing, "", &mut found)?;
        }
        for root in &listing.roots {
            self.walk(listing, root, &mut found)?;
        }
        let names = found.into_iter().map(|path| path.into_os_string().into_string());
        let names: Result<Vec<_>, _> = names.collect();
        names.map_err(|_| Doubt::new("it lists a name that is not UTF-8"))
    }

    fn walk(&self, listing: &Listing, root: &str, found: &mut Vec<PathBuf>) -> Proven<()> {
        let mut tree = Tree::new(listing.cwd.join(root), Links::Open);
        let is_shallow = matches!(listing.reach, Reach::Children);
        if is_shallow {
            (tree.max_depth, tree.skip_hidden) = (Some(1), true);
        }
        tree.walk(&self.budget.renewed(), &mut |entry: &Entry| {
            match entry.depth {
                0 if root.is_empty() => {}
                0 if entry.kind == EntryKind::File || !listing.reach.leaves_out(entry) => {
                    found.push(root.into());
                }
                _ if listing.reach.leaves_out(entry) => {}
                _ if is_shallow => found.push(entry.relative.to_owned()),
                _ => found.push(Path::new(root).join(entry.relative)),
            }
            let is_full = found.len() > limits::NAMES.most();
            if is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(limits::NAMES.check(found.len())?)
    }
}

impl Reach {
    fn leaves_out(&self, entry: &Entry) -> bool {
        let Self::Below { only_files, patterns } = self else { return false };
        let differs = |pattern: &Wildcard| match entry.relative.file_name() {
            Some(name) => !pattern.matches(&name.to_string_lossy()),
            None => false,
        };
        (*only_files && entry.kind != EntryKind::File) || patterns.iter().any(differs)
    }
}
