//! Strict YAML through `serde_yaml`, which no other module names.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed};

use super::{MAX_DEPTH, MAX_SIZE};

/// Says what is wrong and, where that is known, at which line and column.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Error(String);

/// Reads one YAML document within the limits of a policy on size, nesting and aliases.
pub(crate) fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    let text = text.trim_start_matches('\u{feff}');
    if text.len() > MAX_SIZE {
        return Err(Error(format!("larger than the limit of {} MiB", MAX_SIZE >> 20)));
    }
    check_brackets(text)?;
    let fail = |error: serde_yaml::Error| Error(error.to_string());
    // Twice the size, since a node costs more than the two bytes that can spell one.
    let measure = Measure { left: &Cell::new(2 * MAX_SIZE), depth: 0 };
    measure.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(fail)?;
    serde_yaml::from_str(text).map_err(fail)
}

pub(super) fn too_deep() -> String {
    format!("YAML is nested deeper than the limit of {MAX_DEPTH}")
}

pub(super) fn too_large() -> String {
    format!("YAML aliases expand past the limit of {} MiB", MAX_SIZE >> 20)
}

/// The scanner takes quadratic time over open brackets, before [`Measure`] could stop it. Those
/// in strings are counted too, hence the margin and the fresh start at each list item.
fn check_brackets(text: &str) -> Result<(), Error> {
    let mut open = 0_usize;
    for (line, number) in text.lines().zip(1..) {
        if line.trim_start().starts_with("- ") {
            open = 0;
        }
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
            if open > 16 * MAX_DEPTH {
                return Err(Error(format!("{} at line {number}", too_deep())));
            }
        }
    }
    Ok(())
}

/// Walks a document with its aliases expanded, and builds nothing.
#[derive(Clone, Copy)]
struct Measure<'a> {
    left: &'a Cell<usize>,
    depth: usize,
}

impl Measure<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.left.get().checked_sub(bytes + 4).ok_or_else(|| E::custom(too_large()))?;
        self.left.set(left);
        Ok(())
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        self.spend(0)?;
        if self.depth == MAX_DEPTH {
            return Err(E::custom(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Measure<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),+) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            self.spend(0)
        }
    )+};
}

impl<'de> de::Visitor<'de> for Measure<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML without tags")
    }

    scalars!(visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64));
    scalars!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inside = self.inside()?;
        while items.next_element_seed(inside)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let inside = self.inside()?;
        while entries.next_entry_seed(inside, inside)?.is_some() {}
        Ok(())
    }
}
