//! Behaviour, tested through the binary and the public API. One test program links faster.
//! `tests/platforms/main.rs` has the parts that run on Windows.

#![cfg(unix)]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::string_slice
)]

mod capabilities;
mod checks;
mod code;
mod command_rules;
mod completions;
mod conversation;
mod discovery;
mod dry_run;
mod exec;
mod floors;
mod grants;
mod harness;
mod install;
mod manual;
mod paths;
mod payloads;
mod platforms;
mod policy;
mod properties;
mod saves;
mod scenes;
mod searches;
mod secrets;
mod shell;
mod team;
mod undo;
mod urls;
mod world;
