//! The saves from which `weave undo` brings work back. `docs/undo.md` describes their format.

mod capture;
mod committed;
mod contents;
mod entry;
mod eviction;
mod history;
mod intake;
mod pack;
mod plan;
mod record;
mod restore;
mod settings;
mod store;
mod turn;

#[cfg(fuzzing)]
pub(crate) use entry::fuzz;
pub(crate) use history::{History, Save, Summary};
pub(crate) use plan::{Change, Plan, Selection};
pub(crate) use record::{Label, Occasion};
pub(crate) use restore::Restored;
pub(crate) use settings::Settings;
pub(crate) use store::Store;
pub(crate) use turn::Turn;
