//! The value of `--agent`.

use crate::harness::{self, Harness};

pub(super) fn parse(id: &str) -> Result<&'static Harness, String> {
    harness::find(id).ok_or_else(|| {
        let ids: Vec<&str> = harness::ALL.iter().map(|harness| harness.id).collect();
        format!("no harness has this id; choose from {}", ids.join(", "))
    })
}
