//! From the text of a WARD.md to typed values with source positions.
//!
//! `syntax` turns bytes into sections of positioned YAML nodes, and `read` gives those their
//! meaning.

pub(crate) mod check_line;
mod checks;
pub(crate) mod diagnostic;
mod meaning;
mod model;
mod read;
mod syntax;
pub(crate) mod words;

pub(crate) use checks::{Check, Moment, Note};
pub use diagnostic::Diagnostic;
pub(crate) use diagnostic::Grade;
pub use model::Policy;
pub(crate) use model::*;
pub(crate) use syntax::clean;
pub(crate) use words::{Condition, ResponseKind, SectionKind};

impl Policy {
    /// Reads the content of a WARD.md, in UTF-8 or in UTF-16 with a byte order mark.
    ///
    /// This cannot fail. What is unreadable is listed by [`errors`](Self::errors), and the rules
    /// around it are kept.
    ///
    /// ```
    /// use weave_ward::Policy;
    ///
    /// let policy = Policy::parse("## Filesystem\ndeny:\n  - read: ~/.ssh/**\ndefault: allow\n");
    /// assert_eq!(policy.errors().count(), 0);
    /// ```
    pub fn parse(content: impl AsRef<[u8]>) -> Self {
        read::policy(content.as_ref())
    }

    /// What could not be read, in file order. A policy with none is valid.
    ///
    /// ```
    /// use weave_ward::Policy;
    ///
    /// let policy = Policy::parse("## Capabilities\ndenny: [sudo]\ndefault: allow\n");
    /// let errors: Vec<_> = policy.errors().map(ToString::to_string).collect();
    /// assert_eq!(errors, ["2:1: unknown key `denny`; did you mean `deny`?"]);
    /// ```
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.level == Grade::Error)
    }
}
