//! Strict YAML through `serde_yaml`.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed};

use crate::system::limits::policy::{COPIED_BYTES, DEPTH};

/// Reads one YAML document within the limits on nesting and aliases. An error says what is wrong
/// and, where that is known, at which line and column.
pub(crate) fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, serde_yaml::Error> {
    check_brackets(text).map_err(<serde_yaml::Error as de::Error>::custom)?;
    // Twice the size, since a node costs more than the two bytes that can spell one.
    let measure = Measure { left: &Cell::new(2 * COPIED_BYTES.most()), depth: 0 };
    measure.deserialize(serde_yaml::Deserializer::from_str(text))?;
    serde_yaml::from_str(text)
}

/// The scanner takes quadratic time over open brackets, before [`Measure`] could stop it. Those
/// in strings are counted too, hence the margin and the fresh start at each list item.
fn check_brackets(text: &str) -> Result<(), String> {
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
            if open > 16 * DEPTH.most() {
                return Err(format!("{} at line {number}", DEPTH.exceeded()));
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
        let left = self.left.get().checked_sub(bytes + 4);
        self.left.set(left.ok_or_else(|| E::custom(COPIED_BYTES.exceeded()))?);
        Ok(())
    }

    fn inside<E: de::Error>(self) -> Result<Self, E> {
        self.spend(0)?;
        DEPTH.check(self.depth + 1).map_err(E::custom)?;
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
