//! How a call comes to have an effect.

use std::rc::Rc;

use serde::Serialize;

/// The chain from the call's own text down to what has the effect. It is empty for a tool that
/// acts by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The innermost link and the chain above it, which its neighbours share.
    last: Option<Rc<(Link, Origin)>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Link {
    /// A simple command of the call, as it was written.
    Command(Rc<str>),
    /// A file that is run or sourced, as the command spells it.
    Script(Rc<str>),
    /// A package script, make target or other named task, such as "the script `db:reset`".
    Task(Rc<str>),
    /// A program in such a file. Only its name is kept, since the line may hold a credential.
    Program(Rc<str>),
}

/// Where the content of a file that is read ends up. Of several places, the last one here counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Destination {
    Nowhere,
    File,
    /// Also where it cannot be followed, since any program may print what it reads.
    Model,
    Network,
}

impl Origin {
    /// This chain, one link longer.
    pub(crate) fn then(&self, link: Link) -> Self {
        Self { last: Some(Rc::new((link, self.clone()))) }
    }

    /// From the innermost link outwards.
    pub(crate) fn links(&self) -> impl Iterator<Item = &Link> {
        let chain = std::iter::successors(self.last.as_deref(), |(_, outer)| outer.last.as_deref());
        chain.map(|(link, _)| link)
    }

    /// Whether a named task leads to the effect, so that the call's author did not write it.
    pub(crate) fn is_in_task(&self) -> bool {
        self.links().any(|link| matches!(link, Link::Task(_)))
    }

    /// Whether no script or task lies between the call's own text and the effect.
    pub(crate) fn is_spelled_out(&self) -> bool {
        self.links().all(|link| matches!(link, Link::Command(_)))
    }

    /// The innermost command that the call itself spells out, which a reason may quote.
    pub(crate) fn command(&self) -> Option<&str> {
        self.links().find_map(|link| match link {
            Link::Command(written) => Some(&**written),
            Link::Script(_) | Link::Task(_) | Link::Program(_) => None,
        })
    }
}

impl Link {
    pub(crate) fn text(&self) -> &str {
        let (Self::Command(text) | Self::Script(text) | Self::Task(text) | Self::Program(text)) =
            self;
        text
    }
}
