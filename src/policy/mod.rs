//! From the text of a WARD.md to typed values with source positions.

mod model;

pub use model::Policy;
pub(crate) use model::*;
