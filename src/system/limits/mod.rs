//! Every bound on weave's input and work, in one file for each area.
//!
//! A [`Cap`] is a bound past which weave no longer knows what a call does. Passing one gives an
//! [`Exceeded`], which has to end as an unresolved effect or a message. A plain number here is a
//! bound past which weave is only less exact, and its comment says why nothing is missed.

pub(crate) mod checks;
pub(crate) mod classify;
pub(crate) mod code;
pub(crate) mod engine;
pub(crate) mod exec;
pub(crate) mod grants;
pub(crate) mod hook;
pub(crate) mod policy;
pub(crate) mod saves;
pub(crate) mod shell;
pub(crate) mod sql;
pub(crate) mod state;
pub(crate) mod walk;

use std::fmt;
use std::time::Duration;

/// Some harnesses give up on a hook after three seconds and run the call.
pub(crate) const DEADLINE: Duration = Duration::from_secs(SECONDS.most() as u64);
pub(crate) const SECONDS: Cap = Cap::count(2, "it takes more than {} seconds to follow");
/// No system opens a longer path, so longer text names no file.
pub(crate) const PATH_BYTES: usize = 4096;
/// As many links as Linux follows in one lookup; past them it opens nothing.
pub(crate) const LINKS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Cap {
    most: usize,
    unit: Unit,
    /// What it means to pass the cap, with `{}` for its size.
    message: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    Count,
    Bytes,
}

/// A cap that was passed.
#[must_use]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Exceeded(&'static Cap);

impl Cap {
    pub(crate) const fn count(most: usize, message: &'static str) -> Self {
        Self { most, unit: Unit::Count, message }
    }

    pub(crate) const fn bytes(most: usize, message: &'static str) -> Self {
        Self { most, unit: Unit::Bytes, message }
    }

    pub(crate) const fn most(&self) -> usize {
        self.most
    }

    pub(crate) fn check(&'static self, amount: usize) -> Result<(), Exceeded> {
        if amount > self.most { Err(self.exceeded()) } else { Ok(()) }
    }

    pub(crate) const fn exceeded(&'static self) -> Exceeded {
        Exceeded(self)
    }
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cap { most, unit, message } = *self.0;
        let size = match unit {
            Unit::Bytes if most >= 1 << 20 => format!("{} MiB", most >> 20),
            Unit::Bytes => format!("{} KiB", most >> 10),
            Unit::Count => with_commas(most),
        };
        f.write_str(&message.replace("{}", &size))
    }
}

impl std::error::Error for Exceeded {}

fn with_commas(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}
