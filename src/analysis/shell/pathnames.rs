//! The names that a glob matches, among the real files and those that the command has made.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;

use super::state::Options;
use super::{Listing, Made, Overlay, Text, Wildcard, selecting};
use crate::system::limits::shell as limits;
use crate::system::{Entry, Links, Tree, path};

/// One component of a glob.
struct Component {
    pattern: Wildcard,
    /// The one name that it matches, if it has no wildcard.
    literal: Option<String>,
    /// It is a `**` that crosses directories.
    recurses: bool,
    /// It is zsh's `***`, which also crosses links.
    follows_links: bool,
    takes_hidden: bool,
}

impl Component {
    fn new(text: &str, options: Options) -> Self {
        Self {
            pattern: Wildcard::folding(text, options.nocaseglob),
            literal: Wildcard::new(text).literal(),
            recurses: matches!(text, "**" | "***") && options.globstar,
            follows_links: text == "***",
            takes_hidden: options.dotglob
                || text.starts_with('.')
                || text.contains("(.")
                || text.contains("|."),
        }
    }

    fn matches(&self, name: &str) -> bool {
        (self.takes_hidden || !name.starts_with('.')) && self.pattern.matches(name)
    }
}

impl Overlay<'_> {
    /// The paths that a glob matches from `cwd`. Where they cannot be spelled out, since they are
    /// too many or not UTF-8, one word stands for each of them.
    pub(crate) fn glob(&self, glob: &str, cwd: &Path, options: Options) -> Vec<Text> {
        let start = if glob.starts_with('/') { "/" } else { "" };
        let components = glob.trim_start_matches('/').split('/');
        let components: Vec<_> = components.map(|text| Component::new(text, options)).collect();
        match self.matches(start, &components, cwd) {
            Some(paths) => paths.into_iter().map(Text::from).collect(),
            None => vec![self.remember(as_listing(start, components, cwd))],
        }
    }

    fn matches(&self, start: &str, components: &[Component], cwd: &Path) -> Option<Vec<String>> {
        let mut found = vec![start.to_owned()];
        for (index, component) in components.iter().enumerate() {
            let is_last = index + 1 == components.len();
            let separator = if is_last { "" } else { "/" };
            if let Some(name) = &component.literal {
                found = found.into_iter().map(|path| path + name + separator).collect();
                if is_last {
                    found.retain(|path| self.exists(&cwd.join(path)));
                }
                continue;
            }
            let mut pending = std::mem::take(&mut found);
            while let Some(directory) = pending.pop() {
                if component.recurses && !is_last {
                    found.push(directory.clone());
                }
                for name in self.names(&cwd.join(&directory), component)? {
                    let path = format!("{directory}{name}");
                    let full = cwd.join(&path);
                    let is_directory = || self.is_directory(&full);
                    let is_open = || component.follows_links || self.link_target(&full).is_none();
                    if component.recurses && is_directory() && is_open() {
                        pending.push(format!("{path}/"));
                    }
                    if is_last || (!component.recurses && is_directory()) {
                        found.push(path + separator);
                    }
                }
                if found.len() > limits::WORDS.most() {
                    return None;
                }
            }
        }
        found.sort();
        Some(found)
    }

    /// The names in a directory that `component` matches, unless they cannot all be spelled out.
    fn names(&self, directory: &Path, component: &Component) -> Option<BTreeSet<String>> {
        let directory = self.through_links(directory.to_owned(), true);
        let mut names = BTreeSet::new();
        for real in BTreeSet::from([self.original(&directory), directory.clone()]) {
            let children = Tree { max_depth: Some(1), ..Tree::new(real, Links::Open) };
            let mut collect = |entry: &Entry| {
                if entry.depth == 1 {
                    names.insert(entry.relative.as_os_str().to_owned());
                }
                ControlFlow::Continue(())
            };
            children.walk(self.budget, &mut collect).ok()?;
        }
        let directory = path::normalize(&directory);
        for (path, made) in self.made_below(&directory) {
            let Some(name) = path.strip_prefix(&directory).ok()?.iter().next() else { continue };
            if !matches!(made, Made::Removed) {
                names.insert(name.to_owned());
            } else if path.parent() == Some(&directory) {
                names.remove(name);
            }
        }
        names.retain(|name| component.matches(&name.to_string_lossy()));
        names.into_iter().map(|name| name.into_string().ok()).collect()
    }
}

/// The same glob as a walk from its fixed start.
fn as_listing(start: &str, mut components: Vec<Component>, cwd: &Path) -> Listing {
    let names: Vec<_> = components.iter().map_while(|part| part.literal.clone()).collect();
    let fixed = names.iter().fold(start.to_owned(), |path, name| path + name + "/");
    components.drain(..names.len());
    components.retain(|part| part.literal.as_deref() != Some(""));
    // On the way, a glob goes through links. What it names at the end is up to the program.
    let links = if components.len() > 1 { Links::Follow } else { Links::Keep };
    let all = Tree::new(cwd.join(&fixed), links);
    let taken = Rc::new(components);
    let entered = Rc::clone(&taken);
    let takes = move |entry: &Entry| progress(&taken, entry).contains(&taken.len());
    let enters =
        move |entry: &Entry| progress(&entered, entry).iter().any(|at| *at < entered.len());
    Listing::new(selecting(&all, takes, enters), &Text::from(fixed))
}

/// How many components can have been used up by the way to `entry`.
fn progress(components: &[Component], entry: &Entry) -> BTreeSet<usize> {
    let mut reached = BTreeSet::from([0]);
    for name in entry.relative {
        let mut next = BTreeSet::new();
        for at in reached {
            for (index, component) in components.iter().enumerate().skip(at) {
                if component.matches(&name.to_string_lossy()) {
                    next.insert(index + 1);
                    if component.recurses {
                        next.insert(index);
                    }
                }
                // A `**` may also match no directory at all.
                if !component.recurses {
                    break;
                }
            }
        }
        reached = next;
    }
    reached
}
