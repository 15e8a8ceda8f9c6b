//! `weave undo`: brings back what a call or a turn destroyed.

mod list;
pub(super) mod status;
mod view;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::ValueHint;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use self::view::View;
use super::output::{self, DIM, GOOD, Outcome, Status, count, say, short};
use crate::system::limits::saves::COMMAND_TIME;
use crate::system::survey::Survey;
use crate::system::{Host, escape, path};
use crate::undo::{Change, History, Label, Occasion, Plan, Restored, Save, Selection, Store};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The save to restore, from `--list`; by default, that of the last call which destroyed something
    #[arg(conflicts_with_all = ["turn", "clear", "prune"])]
    id: Option<String>,
    /// Only these files and directories
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath, conflicts_with_all = ["clear", "prune"])]
    paths: Vec<PathBuf>,
    /// Show this project's saves, or every file of one
    #[arg(long, short, group = "action")]
    list: bool,
    /// With `--list`: also the older saves
    #[arg(long, requires = "list")]
    all: bool,
    /// Put every changed or deleted file back as it was at the last prompt
    #[arg(long, group = "action")]
    turn: bool,
    /// Delete the saves of every project
    #[arg(long, group = "action")]
    clear: bool,
    /// Delete now the saves that are past the store's age or size
    #[arg(long, group = "action", conflicts_with = "dry_run")]
    prune: bool,
    /// Only show what would happen
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Undo<'a> {
    args: &'a Args,
    store: &'a Store,
    history: &'a History,
    selection: Selection,
    view: View<'a>,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let store = Store::new(host);
    if args.json && !(args.list || args.prune || args.yes || args.dry_run) {
        return Err("--json cannot ask, so it needs --yes or --dry-run".into());
    }
    if args.clear {
        return clear(&args, &store, host);
    }
    if args.prune {
        return prune(&args, &store);
    }
    let here = here(host)?;
    let history = store.history(&here)?;
    // A directory on the way may have been a link all along, or have become one.
    let named = args.paths.iter().map(|named| here.join(named));
    let both = |path: PathBuf| [path::normalize(&path), path::resolve_parent(&path)];
    let selection = Selection(named.flat_map(both).collect());
    let view = View { host, here: &here, root: &history.root };
    let undo = Undo { args: &args, store: &store, history: &history, selection, view };
    if args.list { undo.list() } else { undo.restore() }
}

/// The user may be standing in the very directory that was deleted.
fn here(host: &Host) -> io::Result<PathBuf> {
    match (std::env::current_dir(), host.var("PWD").map(Path::new)) {
        (Err(_), Some(last)) if last.is_absolute() => Ok(path::resolve(last)),
        (current, _) => current,
    }
}

fn deadline() -> Instant {
    Instant::now() + COMMAND_TIME
}

/// Anything but a yes is a no, and so is no answer.
fn confirmed(args: &Args, question: &str) -> io::Result<bool> {
    if args.yes {
        return Ok(true);
    }
    let answer = output::confirm(question)?;
    match answer {
        None => say!("No answer, so nothing was changed. `--yes` answers for you."),
        Some(false) => say!("Nothing was changed."),
        Some(true) => {}
    }
    Ok(answer == Some(true))
}

fn clear(args: &Args, store: &Store, host: &Host) -> Outcome {
    let (saves, bytes) = store.measure()?;
    let held = format!("{} ({})", count(saves, "save"), view::size(bytes));
    if !args.json {
        say!("{} holds {held}, of all your projects.", short(store.root(), host));
    }
    if !args.dry_run {
        if saves > 0 && !confirmed(args, "Delete them for good?")? {
            return Ok(Status::Failure);
        }
        store.clear(deadline())?;
    }
    if args.json {
        output::json(&json!({ "dry_run": args.dry_run, "removed": saves, "bytes": bytes }))?;
    } else if !args.dry_run {
        say!("The store is empty.");
    }
    Ok(Status::Success)
}

fn prune(args: &Args, store: &Store) -> Outcome {
    let removed = store.prune(deadline())?;
    let (saves, bytes) = store.measure()?;
    if args.json {
        output::json(&json!({ "removed": removed, "saves": saves, "bytes": bytes }))?;
    } else {
        let (removed, saves) = (count(removed, "save"), count(saves, "save"));
        say!("Deleted {removed}. The store now holds {saves} ({}).", view::size(bytes));
    }
    Ok(Status::Success)
}

impl<'a> Undo<'a> {
    fn restore(&self) -> Outcome {
        let Some((save, plan)) = self.choose()? else { return self.nothing(None) };
        if plan.is_empty() && plan.problems.is_empty() {
            return self.nothing(Some((save, &plan)));
        }
        let (Args { json, dry_run, .. }, view) = (self.args, &self.view);
        let mut report = self.report(Some((save, &plan)));
        if !json {
            say!("{}\n", view.heading(save, &self.store.summary(save, &self.selection).label));
            view.show_plan(&plan);
        }
        let planned = plan.changes().count();
        if *dry_run || planned == 0 {
            self.conclude(report, &plan.problems)?;
            return Ok(if plan.problems.is_empty() { Status::Success } else { Status::Usage });
        }
        if !confirmed(self.args, &format!("Restore {}?", count(planned, "path")))? {
            return Ok(Status::Failure);
        }
        let was_deletion = save.occasion() == Occasion::Call
            && plan.changes().any(|(_, change, _)| change == Change::Deleted);
        let label = Label { call: format!("weave undo {}", save.id()), ..Label::default() };
        let Restored { restored, problems, undo_id, .. } =
            self.store.restore(plan, &label, deadline())?;
        report.restored = texts(&restored);
        report.undo_id = undo_id;
        if !json && !restored.is_empty() {
            say!("{GOOD}Restored {}.{GOOD:#}", count(restored.len(), "path"));
            if let Some(id) = &report.undo_id {
                say!("What was there is saved: `weave undo {id}` takes this back.");
            }
            if was_deletion {
                self.mention_committed(save);
            }
        }
        self.conclude(report, &problems)?;
        Ok(if problems.is_empty() { Status::Success } else { Status::Usage })
    }

    fn choose(&self) -> io::Result<Option<(&'a Save, Plan)>> {
        let named = match &self.args.id {
            Some(id) => self.history.find(id),
            None if self.args.turn => self.history.checkpoints().next(),
            None => return self.store.last_loss(self.history, &self.selection, deadline()),
        };
        let Some(save) = named else { return Ok(None) };
        Ok(Some((save, self.store.plan(save, &self.selection, deadline())?)))
    }

    fn report(&self, chosen: Option<(&Save, &Plan)>) -> Report {
        let mut report = Report { dry_run: self.args.dry_run, ..Report::default() };
        if let Some((save, plan)) = chosen {
            report.id = Some(save.id());
            report.files = plan.changes().map(|(path, it, _)| view::file(path, Some(it))).collect();
            (report.new, report.left_out) = (texts(&plan.new), texts(&plan.unseen));
        }
        report
    }

    fn conclude(&self, report: Report, problems: &[(PathBuf, String)]) -> Outcome<()> {
        for (path, cause) in problems {
            let (shown, cause) = (self.view.path(path), escape(cause));
            if self.history.root.starts_with(path) {
                output::error(format!("not all of {shown} can be restored: {cause}"));
            } else {
                output::error(format!("{shown} cannot be restored: {cause}"));
            }
        }
        if self.args.json {
            let problem = |(path, cause): &(PathBuf, String)| json!({ "path": path.to_string_lossy(), "cause": cause });
            output::json(&Report { problems: problems.iter().map(problem).collect(), ..report })?;
        }
        Ok(())
    }

    /// What a call only may have deleted is in git alone, which somebody in a panic will not know.
    fn mention_committed(&self, save: &Save) {
        let survey = Survey::take(&save.project, self.view.host, deadline());
        let mut missing = survey.deleted.iter().filter(|path| self.selection.takes(path));
        let Some(first) = missing.next() else { return };
        let files = match missing.count() {
            0 => self.view.path(first),
            more => format!("{} and {more} more", self.view.path(first)),
        };
        say!("\nCommitted files are missing too, and git has them: {files}.");
        say!("`git checkout-index -aq` brings them back, and overwrites nothing.");
    }

    /// Says why there is nothing to restore, and where else to look.
    fn nothing(&self, chosen: Option<(&Save, &Plan)>) -> Outcome {
        if self.args.json {
            self.conclude(self.report(chosen), &[])?;
            return Ok(Status::Failure);
        }
        let which = if self.args.paths.is_empty() { "" } else { " of these paths" };
        match (chosen, &self.args.id) {
            (Some((save, plan)), _) => {
                say!("Nothing to restore: no file{which} differs from {}.", save.id());
                self.view.show_untouched(plan);
            }
            (None, Some(id)) => self.say_unknown(id),
            (None, None) if self.history.saves.is_empty() => self.say_empty(),
            (None, None) if self.args.turn => say!("Nothing to restore: there is no checkpoint."),
            (None, None) => say!("Nothing to restore: no file{which} differs from a call's save."),
        }
        if self.args.id.is_none() {
            self.suggest_checkpoint();
        }
        Ok(Status::Failure)
    }

    /// The loss may be a program's that weave could not see into, and a prompt may have followed.
    fn suggest_checkpoint(&self) {
        const TRIED: usize = 3;
        let tried = self.history.checkpoints().take(TRIED).skip(usize::from(self.args.turn));
        for save in tried {
            let Ok(plan) = self.store.plan(save, &self.selection, deadline()) else { continue };
            if !plan.is_empty() {
                let (changed, age) =
                    (count(plan.changes().count(), "path"), view::age(save.time()));
                let paths = if self.args.paths.is_empty() { "" } else { " -- PATH" };
                say!("But {changed} changed after your prompt ({age}).");
                say!("To go back to it: `weave undo {}{paths}`", save.id());
                return;
            }
        }
        if !self.history.saves.is_empty() {
            say!("{DIM}`weave undo --list` shows all that is saved.{DIM:#}");
        }
    }

    fn say_unknown(&self, id: &str) {
        let id = escape(id);
        say!("No save has the id `{id}`. `weave undo --list` shows them.");
        if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            say!("A path goes after two dashes: `weave undo -- PATH`.");
        }
    }

    fn say_empty(&self) {
        const SHOWN: usize = 5;
        let host = self.view.host;
        say!("Nothing is saved for {}.", short(&self.history.root, host));
        say!("weave saves files where its hook runs and the policy has `undo: true`.");
        let newest = self.history.elsewhere.iter().rev();
        let others = newest.unique_by(|save| &save.project);
        for (position, save) in others.take(SHOWN).enumerate() {
            if position == 0 {
                say!(
                    "\nOther projects have saves. Run `weave undo --list` in one, or above it if it is gone:"
                );
            }
            say!("  {}  {DIM}{}{DIM:#}", short(&save.project, host), view::age(save.time()));
        }
    }
}

/// What `--json` prints of a restore.
#[derive(Default, Serialize)]
struct Report {
    id: Option<String>,
    dry_run: bool,
    files: Vec<Value>,
    new: Vec<String>,
    left_out: Vec<String>,
    restored: Vec<String>,
    undo_id: Option<String>,
    problems: Vec<Value>,
}

fn texts<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.display().to_string()).collect()
}
