//! The policies that apply to one project, found on the disk and ready to match.

pub(crate) mod command;
pub(crate) mod discovery;
mod exceptions;
pub(crate) mod extends;
mod glob;
pub(crate) mod layer;
mod matchers;
mod path_pattern;
mod preset;
mod sieve;
mod url;
pub(crate) mod vocabulary;

pub(crate) use layer::{Layer, Tier};

pub(crate) use self::url::{Endpoint, UrlPattern};
pub(crate) use command::{CommandPattern, Fit, Invocation};
pub(crate) use discovery::PolicySet;
pub(crate) use exceptions::Exceptions;
pub(crate) use glob::Glob;
pub(crate) use matchers::{Matcher, PathRule};
pub(crate) use path_pattern::{Anchor, PathPattern};
pub(crate) use preset::Preset;
pub(crate) use sieve::Sieve;
