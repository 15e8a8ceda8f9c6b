//! The `except` list of a rule.

use std::ops::Deref;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock};

type Compile<P> = Box<dyn FnOnce() -> Vec<P> + Send + UnwindSafe>;

/// They are compiled when first looked at, since they only matter once the rule has matched.
#[derive(Debug, Clone)]
pub(crate) struct Exceptions<P>(Option<Arc<LazyLock<Vec<P>, Compile<P>>>>);

impl<P> Exceptions<P> {
    pub(crate) const NONE: Self = Self(None);

    pub(super) fn new(compile: impl FnOnce() -> Vec<P> + Send + UnwindSafe + 'static) -> Self {
        Self(Some(Arc::new(LazyLock::new(Box::new(compile)))))
    }
}

impl<P> Deref for Exceptions<P> {
    type Target = [P];

    fn deref(&self) -> &[P] {
        match &self.0 {
            Some(patterns) => patterns,
            None => &[],
        }
    }
}
