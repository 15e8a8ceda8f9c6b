//! The files that a save left to git, fetched from the commits that it names.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::time::{Instant, SystemTime};

use super::contents;
use super::entry::{Entry, Node, Stamp};
use super::history::Save;
use super::plan::{Plan, Selection};
use super::record::Occasion;
use super::store::{Area, Store};
use super::turn::Turn;
use crate::system::folder::Attributes;
use crate::system::git::{Checkout, Committed, Repository};
use crate::system::{Git, files};

impl Store {
    /// The committed files that went with those of a call's save.
    pub(super) fn committed_of_call(
        &self,
        save: &Save,
        entries: &[Entry],
        selection: &Selection,
        plan: &mut Plan,
        deadline: Instant,
    ) -> io::Result<Vec<Entry>> {
        let roots = entries.iter().filter(|it| it.node == Node::Committed);
        let roots: HashSet<&Path> = roots.map(|entry| entry.path.as_path()).collect();
        if !roots.iter().any(|root| selection.meets(root)) {
            return Ok(Vec::new());
        }
        let mut later = self.slots(&save.slot.shelf)?.into_iter().filter(|slot| *slot > save.slot);
        let next_prompt = later.find(|slot| slot.occasion == Occasion::Prompt).map(|it| it.time());
        let is_later_work =
            |path: &Path| next_prompt.is_some_and(|prompt| files::changed_at(path) > Some(prompt));
        let before = Turn::new(save.time(), entries);
        let takes = |path: &Path| {
            path.ancestors().any(|above| roots.contains(above))
                && selection.takes(path)
                && !before.had_work(path)
                && !is_later_work(path)
        };
        Ok(self.committed(save, &before, &takes, plan, deadline))
    }

    /// Those files of the commits of `turn` that have changed since, and that it `takes`.
    pub(super) fn committed(
        &self,
        save: &Save,
        turn: &Turn,
        takes: &dyn Fn(&Path) -> bool,
        plan: &mut Plan,
        deadline: Instant,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (top, commit) in &turn.commits {
            let Some(commit) = commit else { continue };
            let git = Git::new(Some(&self.host), deadline);
            match self.changed_since_commit(save, &git, top, commit, takes, plan) {
                Ok(committed) => entries.extend(committed),
                Err(error) => plan.problems.push((top.clone(), error.to_string())),
            }
        }
        entries
    }

    /// The files of `commit` that have changed. A checkpoint also notes those that are new.
    fn changed_since_commit(
        &self,
        save: &Save,
        git: &Git,
        top: &Path,
        commit: &str,
        takes: &dyn Fn(&Path) -> bool,
        plan: &mut Plan,
    ) -> io::Result<Vec<Entry>> {
        let lost = || io::Error::other(format!("git cannot give back commit {commit:.12}"));
        self.create()?;
        let scratch = tempfile::tempdir_in(self.dir(Area::Scratch))?;
        let repository = repository(top, scratch.path()).ok_or_else(lost)?;
        let checkout = Checkout::new(git, &repository, commit, scratch.path()).ok_or_else(lost)?;
        if save.occasion() == Occasion::Prompt {
            plan.new.extend(checkout.others().ok_or_else(lost)?.iter().map(|name| top.join(name)));
        }
        let mut names = checkout.changed().ok_or_else(lost)?;
        names.retain(|name| takes(&top.join(name)));
        let mut entries = Vec::new();
        if names.is_empty() {
            return Ok(entries);
        }
        for (name, committed) in names.iter().zip(checkout.write(&names).ok_or_else(lost)?) {
            let path = top.join(name);
            let node = match committed {
                Committed::Submodule => continue,
                Committed::Written(file) => committed_node(&path, &file, &file, plan),
                Committed::Large { pointer, content } => {
                    committed_node(&path, &pointer, &content, plan)
                }
                Committed::Filtered(filter) => Err(io::Error::other(format!(
                    "it needs git's filter `{filter}`, which weave does not run; \
                     `git restore --source {commit:.12}` does"
                ))),
            };
            match node {
                Ok(node) => entries.push(Entry { path, node }),
                Err(error) => plan.problems.push((path, error.to_string())),
            }
        }
        plan.scratch.push(scratch);
        Ok(entries)
    }
}

/// A submodule's history outlasts its directory. It is then compared with an empty one.
fn repository(top: &Path, scratch: &Path) -> Option<Repository> {
    if top.join(".git").exists() {
        return Some(Repository { top: top.to_owned(), git_dir: None });
    }
    let outer = files::repository_root(top)?;
    let git_dir = outer.join(".git/modules").join(top.strip_prefix(outer).ok()?);
    let empty = scratch.join("empty");
    fs::create_dir(&empty).ok()?;
    Some(Repository { top: empty, git_dir: Some(git_dir) })
}

/// What `path` should become, from the file that git has `written` and the one with its `content`.
fn committed_node(
    path: &Path,
    written: &Path,
    content: &Path,
    plan: &mut Plan,
) -> io::Result<Node> {
    let metadata = fs::symlink_metadata(written)?;
    let stamp = Stamp::new(&metadata, SystemTime::UNIX_EPOCH);
    if metadata.is_symlink() {
        return Ok(Node::Link { target: fs::read_link(written)?, stamp });
    }
    let mut attributes = Attributes::of(&metadata);
    // Git knows only whether a file may be run, so one that is still there keeps the rest.
    if let Ok(found) = fs::symlink_metadata(path)
        && found.is_file()
    {
        let own = Attributes::of(&found);
        let mode =
            if (own.mode ^ attributes.mode) & 0o100 == 0 { own.mode } else { attributes.mode };
        attributes = Attributes { mode, ..own };
    }
    let hashed = contents::hash_file(content)?;
    plan.contents.add(hashed, content);
    Ok(Node::File { content: hashed, attributes, stamp })
}
