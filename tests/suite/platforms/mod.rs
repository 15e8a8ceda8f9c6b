//! The rules of Windows and macOS. A debug build applies them anywhere if `WEAVE_TEST_OS` says so.
#![cfg(debug_assertions)]

mod lines;
#[cfg(unix)]
mod macos;
mod windows;

use crate::world::World;

fn on(os: &str) -> World {
    World::new().with_var("WEAVE_TEST_OS", os)
}
