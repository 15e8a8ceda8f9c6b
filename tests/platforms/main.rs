//! The parts of the suite that need nothing of Unix, as the suite for Windows.
#![cfg(windows)]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    clippy::string_slice
)]

#[path = "../suite/command_rules.rs"]
mod command_rules;
#[path = "../suite/platforms/mod.rs"]
mod platforms;
#[path = "../suite/urls.rs"]
mod urls;
#[expect(dead_code, reason = "it serves the whole suite")]
#[path = "../suite/world.rs"]
mod world;
