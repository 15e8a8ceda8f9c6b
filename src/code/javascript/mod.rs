//! JavaScript, and TypeScript as far as the same grammar recovers from its annotations.

mod calls;
mod read;

use super::api::Dialect;
use crate::call::Language;

pub(super) static DIALECT: Dialect = Dialect {
    language: Language::JavaScript,
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    read: read::program,
    aliases: calls::ALIASES,
    calls: calls::CALLS,
};
