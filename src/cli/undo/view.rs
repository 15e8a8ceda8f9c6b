//! Saves, paths and times in the words of `weave undo`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::cli::log::clip;
use crate::cli::output::{BAD, BOLD, DIM, WARN, count, say, short};
use crate::system::{Host, escape};
use crate::undo::{Change, Label, Occasion, Plan, Save};

const SHOWN_UNTOUCHED: usize = 20;

pub(super) struct View<'a> {
    pub(super) host: &'a Host,
    pub(super) here: &'a Path,
    pub(super) root: &'a Path,
}

impl View<'_> {
    pub(super) fn heading(&self, save: &Save, label: &Label) -> String {
        let call = if label.call.is_empty() { "a call".to_owned() } else { clip(&label.call) };
        let what = match save.occasion() {
            Occasion::Prompt => "checkpoint at your prompt".to_owned(),
            Occasion::Call => format!("before {BOLD}{call}{BOLD:#}"),
            Occasion::Undo => format!("replaced by {BOLD}{call}{BOLD:#}"),
        };
        let mut details = timestamp(save.time()).replace('T', " ").replace('Z', " UTC");
        if !label.harness.is_empty() {
            details += &format!(", {}", escape(&label.harness));
        }
        format!(
            "{BOLD}{}{BOLD:#}  {}, {what}  {DIM}({details}){DIM:#}",
            save.id(),
            age(save.time())
        )
    }

    /// As the user would type it from here, if it lies in the project.
    pub(super) fn path(&self, path: &Path) -> String {
        let mut ways =
            self.here.ancestors().take_while(|dir| dir.starts_with(self.root)).enumerate();
        let found = ways.find_map(|(up, dir)| Some((up, path.strip_prefix(dir).ok()?)));
        let Some((up, rest)) = found.filter(|(_, rest)| !rest.as_os_str().is_empty()) else {
            return short(path, self.host);
        };
        let relative: PathBuf = std::iter::repeat_n("..".as_ref(), up).chain(rest).collect();
        let mut shown = String::new();
        for chunk in relative.as_os_str().as_encoded_bytes().utf8_chunks() {
            shown += &format!("{}{}", escape(chunk.valid()), chunk.invalid().escape_ascii());
        }
        shown
    }

    pub(super) fn row(&self, path: &Path, change: Option<Change>, is_directory: bool) -> String {
        let style = match change {
            None => DIM,
            Some(Change::Deleted) => BAD,
            Some(_) => WARN,
        };
        let slash = if is_directory { "/" } else { "" };
        format!("{style}{:10}{style:#}  {}{slash}", state(change), self.path(path))
    }

    /// Only git could say whether one that is still there has changed.
    pub(super) fn committed_row(&self, root: &Path, is_there: bool) -> String {
        if is_there {
            return format!("{DIM}{:10}{DIM:#}  {}", "committed", self.path(root));
        }
        format!("{}  {DIM}(committed){DIM:#}", self.row(root, Some(Change::Deleted), false))
    }

    pub(super) fn show_plan(&self, plan: &Plan) {
        for (path, change, is_directory) in plan.changes() {
            say!("  {}", self.row(path, Some(change), is_directory));
        }
        if plan.changes().any(|(_, change, _)| change == Change::NowDirectory) {
            say!(
                "\nA directory that is in the way is saved with all that it holds, and then removed."
            );
        }
        self.show_untouched(plan);
        if !plan.is_empty() {
            say!();
        }
    }

    /// What a checkpoint says nothing of.
    pub(super) fn show_untouched(&self, plan: &Plan) {
        self.show_some("New since then, and left alone:", &plan.new);
        self.show_some("Not in the checkpoint, and left alone:", &plan.unseen);
    }

    fn show_some(&self, title: &str, paths: &BTreeSet<PathBuf>) {
        if !paths.is_empty() {
            say!("\n{title}");
        }
        for path in paths.iter().take(SHOWN_UNTOUCHED) {
            say!("  {}", self.path(path));
        }
        if paths.len() > SHOWN_UNTOUCHED {
            say!("  {DIM}and {} more; --json lists all{DIM:#}", paths.len() - SHOWN_UNTOUCHED);
        }
    }
}

fn state(change: Option<Change>) -> &'static str {
    match change {
        None => "unchanged",
        Some(Change::Deleted) => "deleted",
        Some(Change::Changed) => "changed",
        Some(Change::Mode) => "new mode",
        Some(Change::NowFile) => "now a file",
        Some(Change::NowLink) => "now a link",
        Some(Change::NowDirectory) => "now a directory",
    }
}

pub(super) fn file(path: &Path, change: Option<Change>) -> Value {
    json!({ "path": path.to_string_lossy(), "state": state(change) })
}

pub(super) fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

pub(super) fn age(time: SystemTime) -> String {
    let seconds = time.elapsed().unwrap_or(Duration::ZERO).as_secs() as usize;
    let (number, unit) = match seconds {
        0..5 => return "just now".to_owned(),
        5..120 => (seconds, "second"),
        120..7200 => (seconds / 60, "minute"),
        7200..172_800 => (seconds / 3600, "hour"),
        _ => (seconds / 86_400, "day"),
    };
    format!("{} ago", count(number, unit))
}

pub(super) fn size(bytes: u64) -> String {
    match bytes {
        0..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        0x10_0000..0x4000_0000 => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
        _ => format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
    }
}
