//! What a call would do to the world: the only thing that rules are matched against.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::damage::Damage;
use super::excerpt::Excerpt;
use super::flow::Sifting;
use super::hazard::Hazard;
use super::origin::{Destination, Origin};
use super::setting::Setting;
use super::sketch::Sketch;
use crate::system::git::{Advance, Risk};
use crate::system::{Exceeded, FilePath, PartialPath, Tree};

/// What the analysis of one call found.
#[derive(Debug, Clone)]
pub(crate) struct Analysis {
    pub(crate) effects: Vec<Effect>,
    /// Every program, target and address is known, and nothing was guessed or passed over. An
    /// allow only says that no rule objects; a grant would have to rest on this.
    pub(crate) understood: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Effect {
    pub(crate) kind: Kind,
    pub(crate) certainty: Certainty,
    /// The limit that kept its target from being known.
    pub(crate) exceeded: Option<Exceeded>,
    pub(crate) origin: Origin,
    /// Of a read: where the content goes.
    pub(crate) destination: Destination,
    /// Of a read: the files that get some of the content. With [`Destination::File`], none means
    /// that they are not known.
    pub(crate) copies: Vec<Target>,
    /// Of a read through filters, which may keep the file's secrets from going that far.
    pub(crate) sifting: Option<Sifting>,
    /// Of a write or a deletion.
    pub(crate) damage: Damage,
    /// Of a search: what it prints of each file.
    pub(crate) excerpt: Option<Excerpt>,
    /// The safe way to do the same work. `{name}` stands for the name of the file that a rule
    /// protects, and `{path}` for its path from the call's directory.
    pub(crate) advice: Option<&'static str>,
}

impl Effect {
    pub(crate) fn certain(kind: Kind) -> Self {
        let destination = match kind {
            Kind::File { op: Op::Read, .. } => Destination::Model,
            _ => Destination::Nowhere,
        };
        let (certainty, origin) = (Certainty::Certain, Origin::default());
        Self {
            kind,
            certainty,
            exceeded: None,
            origin,
            destination,
            copies: Vec::new(),
            sifting: None,
            damage: Damage::Total,
            excerpt: None,
            advice: None,
        }
    }

    pub(crate) fn possible(kind: Kind) -> Self {
        Self { certainty: Certainty::Possible, ..Self::certain(kind) }
    }

    /// Whether it is not known what this acts on.
    pub(crate) fn is_unresolved(&self) -> bool {
        matches!(
            self.kind,
            Kind::Opaque(_)
                | Kind::File { target: Target::Partial(_), .. }
                | Kind::Request { url: Address::Partial(_), .. }
        )
    }
}

/// Whether an effect happens. One whose target is unknown is unresolved either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// Judged by every rule and the default.
    Certain,
    /// Judged by explicit deny and approval rules only, and a hit asks.
    Possible,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    /// One operation on one file or many.
    File { op: Op, target: Target },
    /// `method` is absent where the protocol has none or it is not known.
    Request { method: Option<String>, url: Address },
    /// One simple command. A wrapper and the command it wraps are one each.
    Run(Command),
    /// `what` names the act or its object for a person, such as "DROP TABLE users". It never
    /// holds a secret.
    Hazard { hazard: Hazard, what: Option<String> },
    /// A git command that is a `work_loss` if the repository has something for it to lose.
    Risk(Risk),
    /// A commit or push, which is a `git_protected_branch` if it lands on such a branch.
    Advance(Advance),
    /// A directory with nothing in it becomes a worktree of the repository whose top is `of`.
    Worktree { top: PathBuf, of: PathBuf },
    /// Data that leaves the machine, for `to` if that is known.
    Send { data: Data, to: Option<String> },
    /// A script or task destroys files that it does not name. No rule judges this, but `undo` heeds it.
    Stray,
    /// Something that could do anything. The text completes "weave cannot follow it: ...".
    Opaque(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Op {
    Read,
    Write,
    Execute,
    Delete,
    List,
}

impl Op {
    pub(crate) const ALL: [Self; 5] =
        [Self::Read, Self::Write, Self::Execute, Self::Delete, Self::List];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Execute => "execute",
            Self::Delete => "delete",
            Self::List => "list",
        }
    }
}

/// The files of an operation.
#[derive(Debug, Clone)]
pub(crate) enum Target {
    /// What opening this path reaches.
    Path(FilePath),
    /// This directory entry itself: `rm link` leaves the link's target alone.
    Entry(FilePath),
    /// What a walk reaches. The engine walks only where a rule could match.
    Tree(Tree),
    /// A name that is only known in part, so it is unresolved.
    Partial(PartialPath),
}

impl Target {
    pub(crate) fn is_stream(&self) -> bool {
        matches!(self, Self::Path(path) | Self::Entry(path) if path.is_stream())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Address {
    /// A URL with its scheme; scp syntax arrives as `ssh://`.
    Url(String),
    /// A URL that is only known to start with this, which may be empty.
    Partial(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Command {
    /// The program as spelled, then its arguments.
    pub(crate) words: Vec<Sketch>,
    /// Of a program that is known to have subcommands: `push` in `git -C app push`.
    pub(crate) subcommand: Option<Sketch>,
    pub(crate) role: Role,
    pub(crate) setting: Setting,
}

impl Command {
    /// The program's base name.
    pub(crate) fn program(&self) -> Sketch {
        self.words.first().map_or_else(Sketch::default, |spelled| spelled.after_last('/'))
    }

    /// The subcommand, else the first word that is not an option.
    pub(crate) fn verb(&self) -> Option<&Sketch> {
        let first = || self.words.iter().skip(1).find(|word| !word.starts_with('-'));
        self.subcommand.as_ref().or_else(first)
    }
}

/// How a command counts when a policy narrows its approval of the shell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Does nothing of its own (`cd`, `timeout`, `bash -c`), so it needs no allowance.
    Neutral,
    /// Known to only read. Writes through redirects are effects of their own.
    ReadOnly,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Text(String),
    /// The value of an authorization header, which an explicitly allowed host may receive.
    Authorization(String),
    /// The content of these files.
    Files(Target),
}
