//! What the writer of a policy uses, and no hook needs.

mod checks;
mod command_flaws;
pub(crate) mod enforcement;
mod export;
mod flaws;
pub(crate) mod grants;
pub(crate) mod import;
pub(crate) mod layout;
pub(crate) mod lint;
mod preset;
pub(crate) mod summary;
pub(crate) mod team;
