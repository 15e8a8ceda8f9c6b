//! The store's part of `weave status`.

use serde::Serialize;

use super::view::size;
use crate::cli::output::{BOLD, GOOD, WARN, count, say, short};
use crate::gate::Gate;
use crate::system::Host;
use crate::undo::{Settings, Store};

/// What cannot be read is left out, and the findings say why.
#[derive(Serialize)]
pub(in crate::cli) struct UndoStatus {
    on: bool,
    path: String,
    saves: Option<usize>,
    bytes: Option<u64>,
    max_days: Option<u64>,
    max_bytes: Option<u64>,
}

impl UndoStatus {
    pub(in crate::cli) fn new(gate: &Gate) -> Self {
        let store = Store::new(gate.host());
        let (saves, bytes) = store.measure().ok().unzip();
        let settings = Settings::read(gate.host()).ok();
        Self {
            on: gate.layers().iter().any(|layer| layer.policy.saves()),
            path: store.root().display().to_string(),
            saves,
            bytes,
            max_days: settings.map(|it| it.days),
            max_bytes: settings.map(Settings::bytes),
        }
    }

    pub(in crate::cli) fn show(&self, host: &Host) {
        say!("\n{BOLD}Undo{BOLD:#}");
        if self.on {
            say!("  {GOOD}on{GOOD:#}: `weave undo --list` shows what is saved here");
        } else {
            say!("  {WARN}off{WARN:#}: no policy here has `undo: true`");
        }
        if let (Some(saves @ 1..), Some(bytes)) = (self.saves, self.bytes) {
            let (path, saves) = (short(&self.path, host), count(saves, "save"));
            say!("  {path} holds {saves} ({}), of all your projects", size(bytes));
        }
        if let (true, Some(days), Some(bytes)) = (self.on, self.max_days, self.max_bytes) {
            say!("  it keeps {} and {}", count(days as usize, "day"), size(bytes));
        }
    }
}
