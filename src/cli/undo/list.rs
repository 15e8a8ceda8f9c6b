//! `weave undo --list`. The newest save comes last, where the eye is, with what to type below it.

use serde_json::{Value, json};

use super::{Undo, deadline, texts, view};
use crate::cli::output::{self, BAD, BOLD, DIM, Outcome, Status, count, say, short};
use crate::undo::{Occasion, Save, Summary};

const SHOWN_SAVES: usize = 30;
const SHOWN_FILES: usize = 6;
const INDENT: &str = "        ";

impl Undo<'_> {
    pub(super) fn list(&self) -> Outcome {
        let saves = match &self.args.id {
            None => Vec::from_iter(&self.history.saves),
            Some(id) => Vec::from_iter(self.history.find(id)),
        };
        let summaries = saves.iter().map(|save| (*save, self.store.summary(save, &self.selection)));
        let holds_any =
            |summary: &Summary| !summary.files.is_empty() || !summary.committed.is_empty();
        let wanted = summaries.filter(|(_, it)| self.args.paths.is_empty() || holds_any(it));
        let is_unknown = self.args.id.is_some() && saves.is_empty();
        if self.args.json {
            let saves = Vec::from_iter(wanted.map(|(save, summary)| self.as_json(save, &summary)));
            let project = self.history.root.to_string_lossy();
            output::json(&json!({ "project": project, "saves": saves }))?;
        } else if saves.is_empty() {
            match &self.args.id {
                Some(id) => self.say_unknown(id),
                None => self.say_empty(),
            }
        } else if self.args.id.is_some() {
            wanted.for_each(|(save, summary)| self.show(save, &summary));
        } else {
            self.show_all(wanted);
        }
        Ok(if is_unknown { Status::Failure } else { Status::Success })
    }

    fn show_all<'s>(&self, mut saves: impl DoubleEndedIterator<Item = (&'s Save, Summary)>) {
        let most = if self.args.all { usize::MAX } else { SHOWN_SAVES };
        let newest = Vec::from_iter(saves.by_ref().rev().take(most));
        let project = short(&self.history.root, self.view.host);
        if newest.is_empty() {
            say!("No save of {project} holds these paths.");
            return;
        }
        say!("Saves of {project}, the newest last.");
        if saves.next_back().is_some() {
            say!("{DIM}`weave undo --list --all` shows the older ones too.{DIM:#}");
        }
        for (save, summary) in newest.iter().rev() {
            say!();
            self.show(save, summary);
        }
        say!();
        let advise = |command: &str, effect: &str| say!("{BOLD}{command:23}{BOLD:#}{effect}");
        if self.args.paths.is_empty()
            && let Ok(Some((save, _))) =
                self.store.last_loss(self.history, &self.selection, deadline())
        {
            advise("weave undo", &format!("brings back the last loss, which is {}", save.id()));
        }
        if let Some(checkpoint) = self.history.checkpoints().next() {
            let age = view::age(checkpoint.time());
            advise("weave undo --turn", &format!("puts all back as at your last prompt, {age}"));
        }
        advise("weave undo ID -- PATH", "brings back one file or directory");
        say!("{DIM}Each shows the files and asks first, and can itself be undone.{DIM:#}");
    }

    fn show(&self, save: &Save, summary: &Summary) {
        let id = save.id();
        say!("{}", self.view.heading(save, &summary.label));
        if summary.is_damaged {
            say!("{INDENT}{BAD}damaged{BAD:#}: what is whole of it can still be restored");
        }
        if !self.shows_files(save) {
            let held = count(summary.files.len(), "uncommitted file");
            say!("{INDENT}{DIM}holds {held}{DIM:#}");
            return;
        }
        // Each row, after whether its file is still there as it was.
        let mut rows = Vec::new();
        for file in &summary.files {
            let change = file.change();
            rows.push((change.is_none(), self.view.row(file.path(), change, file.is_directory())));
        }
        for root in &summary.committed {
            let is_there = root.symlink_metadata().is_ok();
            rows.push((is_there, self.view.committed_row(root, is_there)));
        }
        rows.sort_by_key(|(is_intact, _)| *is_intact);
        let most = if self.args.id.is_some() { usize::MAX } else { SHOWN_FILES };
        for (_, row) in rows.iter().take(most) {
            say!("{INDENT}{row}");
        }
        if rows.len() > most {
            say!("{INDENT}{DIM}and {} more: weave undo --list {id}{DIM:#}", rows.len() - most);
        }
        if rows.iter().any(|(is_intact, _)| !is_intact) {
            say!("{INDENT}to bring back: {BOLD}weave undo {id}{BOLD:#}");
        }
    }

    /// Checkpoints hold the same files again and again.
    fn shows_files(&self, save: &Save) -> bool {
        save.occasion() != Occasion::Prompt || self.args.id.is_some() || !self.args.paths.is_empty()
    }

    fn as_json(&self, save: &Save, summary: &Summary) -> Value {
        let shown = if self.shows_files(save) { summary.files.as_slice() } else { &[] };
        let files = Vec::from_iter(shown.iter().map(|file| view::file(file.path(), file.change())));
        json!({
            "id": save.id(),
            "time": view::timestamp(save.time()),
            "kind": save.occasion().name(),
            "project": save.project.to_string_lossy(),
            "harness": summary.label.harness,
            "conversation": summary.label.conversation,
            "call": summary.label.call,
            "damaged": summary.is_damaged,
            "count": summary.files.len(),
            "files": files,
            "committed": texts(&summary.committed),
        })
    }
}
