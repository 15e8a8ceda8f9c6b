//! The stash, as the steps of a call fill and empty it.

use std::path::PathBuf;

use super::changes::{Change, Changes, Standing, is_absent};
use super::loss::Loss;
use super::repository::{Asker, Difference};
use super::step::{Paths, Stashes, Takes};

#[derive(Clone)]
pub(super) struct Stash {
    content: Content,
    /// An earlier step has put its changes back.
    pub(super) is_applied: bool,
}

#[derive(Clone)]
enum Content {
    /// One of the repository's: the ids of its commit and of that one's parents.
    Stored(Vec<String>),
    Made(Vec<(PathBuf, Change)>),
}

/// The files of a stored stash that have content, each with the standing that it gets back.
fn stored_files(asker: Asker, ids: &[String]) -> Option<Vec<(Difference, Standing)>> {
    let [own, base, _index, rest @ ..] = ids else { return None };
    let mut files = Vec::new();
    for file in asker.differences("diff-tree --diff-filter=AMT", &[base, own])? {
        let standing = if is_absent(&file.old) { Standing::Added } else { Standing::Committed };
        files.push((file, standing));
    }
    for untracked in rest {
        let found = asker.differences("diff-tree --root --no-commit-id", &[untracked])?;
        files.extend(found.into_iter().map(|file| (file, Standing::Withdrawn)));
    }
    Some(files)
}

impl Changes<'_> {
    pub(super) fn stash(&mut self, paths: &Paths, takes: Takes, keeps_index: bool) -> Option<()> {
        let mut taken = Vec::new();
        self.each(paths, takes, |path, change| {
            taken.push((path.to_owned(), *change));
            let stays = keeps_index && change.staged;
            *change = if stays {
                Change { unstaged: false, is_stashed: true, ..*change }
            } else {
                Change::default()
            };
        })?;
        // With nothing to save, git makes no entry, and a later drop meets an older one.
        if !taken.is_empty() {
            self.stashes.insert(0, Stash { content: Content::Made(taken), is_applied: false });
        }
        Some(())
    }

    pub(super) fn apply_stash(&mut self, which: Stashes) -> Option<()> {
        for number in self.numbers(which)? {
            let stash = self.stashes.get_mut(number)?;
            stash.is_applied = true;
            let files = match &stash.content {
                Content::Made(files) => files.clone(),
                Content::Stored(ids) => {
                    let stored = stored_files(self.asker, ids)?.into_iter();
                    stored
                        .map(|(it, standing)| (it.path, Change { standing, ..Change::EDITED }))
                        .collect()
                }
            };
            for (path, change) in files {
                // Only a new file comes back into the index.
                let (standing, staged) = (change.standing, change.standing == Standing::Added);
                let applied = Change { standing, staged, unstaged: !staged, is_stashed: true };
                let own = self.files.entry(path).or_default();
                if !own.is_taken_by(Takes::Ignored) {
                    *own = applied;
                }
            }
        }
        Some(())
    }

    pub(super) fn drop_stash(&mut self, which: Stashes) -> Option<Loss> {
        let mut loss = Loss { in_doubt: which == Stashes::Unknown, ..Loss::default() };
        for number in self.numbers(which)?.rev() {
            let stash = self.stashes.remove(number);
            match stash.content {
                _ if stash.is_applied => {}
                // The call has made it from files that are still there to be saved.
                Content::Made(files) => {
                    for (path, change) in files {
                        let is_tracked = change.is_taken_by(Takes::Tracked);
                        if is_tracked { &mut loss.changed } else { &mut loss.untracked }
                            .insert(path);
                    }
                }
                Content::Stored(ids) if self.is_on_the_disk(&ids) => {}
                Content::Stored(_) => drop(loss.stashes.insert(number)),
            }
        }
        self.files.values_mut().for_each(|change| change.is_stashed = false);
        Some(loss)
    }

    /// Whether each file is as the stash has it, as after `git stash apply`.
    fn is_on_the_disk(&self, ids: &[String]) -> bool {
        let Some(files) = stored_files(self.asker, ids) else { return false };
        self.asker
            .unlike(files.into_iter().map(|(file, _)| (file.path, file.new)).collect())
            .is_empty()
    }

    /// The entries that `which` may name and that exist.
    fn numbers(&mut self, which: Stashes) -> Option<std::ops::Range<usize>> {
        let is_made = matches!(which, Stashes::Numbered(number) if number < self.stashes.len());
        if !is_made && !self.knows_stashes {
            let command = "log -g --ignore-missing --no-show-signature --format=%H%x20%P";
            for line in self.asker.lines(command, &["refs/stash", "--"])? {
                let content = Content::Stored(line.split(' ').map(str::to_owned).collect());
                self.stashes.push(Stash { content, is_applied: false });
            }
            self.knows_stashes = true;
        }
        Some(match which {
            Stashes::Numbered(number) if number < self.stashes.len() => number..number + 1,
            Stashes::Numbered(_) => 0..0,
            Stashes::All | Stashes::Unknown => 0..self.stashes.len(),
        })
    }
}
