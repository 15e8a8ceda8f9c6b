//! The second reading of a shell command, on which a grant rests.
//!
//! The interpreter in `shell` looks for all that a command may do, and assumes the best of what it
//! does not know. This reading assumes the worst: it takes only the syntax, programs, options and
//! values that are listed, in branches that cannot run too, and anything else is a [`Doubt`].

mod builtins;
mod commands;
mod find;
mod form;
mod output;
mod reader;
mod repository;
mod scripts;
mod source;
mod statements;
mod surroundings;
mod table;
mod values;
mod words;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::source::Dialect;
use crate::model::{Action, Call, Doubt, Origin, Proof};
use crate::system::limits::grants::TEXT;
use crate::system::{Budget, Host, bounds, path};

type Proven<T> = Result<T, Doubt>;

/// `project` has its links resolved.
pub(crate) fn prove(call: &Call, project: &Path, host: &Host, budget: &Budget) -> Proven<Proof> {
    if host.os().is_windows() {
        return Err(Doubt::new("weave cannot tell which shell runs it on Windows"));
    }
    if path::resolve(host.home()).starts_with(project) {
        return Err(Doubt::new("the project holds the whole home directory"));
    }
    let mut prover = Prover {
        project,
        host,
        budget,
        proof: Proof::default(),
        origin: Origin::default(),
        dialect: Dialect::Bash,
        has_document: false,
        depth: 0,
        commands: 0,
        bytes: 0,
    };
    prover.inside(&call.cwd)?;
    let scope = Scope { cwd: Some(call.cwd.as_path().into()), variables: BTreeMap::new() };
    // Each of a tool's commands gets a shell of its own.
    for action in &call.actions {
        let Action::Shell { command } = action else {
            return Err(Doubt::new("it is not a Bash command"));
        };
        prover.source(command, Dialect::Bash, &scope)?;
    }
    Ok(prover.proof)
}

struct Prover<'a> {
    project: &'a Path,
    host: &'a Host,
    budget: &'a Budget,
    proof: Proof,
    /// The simple command that is being read.
    origin: Origin,
    /// Of the source that is being read.
    dialect: Dialect,
    has_document: bool,
    depth: usize,
    commands: usize,
    /// Of all the words that were expanded.
    bytes: usize,
}

/// What is sure of the shell at some point, whichever way it came there.
#[derive(Clone, PartialEq)]
struct Scope {
    cwd: Option<Rc<Path>>,
    variables: BTreeMap<String, Rc<str>>,
}

impl Scope {
    /// Keeps what is also true of `other`.
    fn join(&mut self, other: &Self) {
        if self.cwd != other.cwd {
            self.cwd = None;
        }
        self.variables.retain(|name, value| other.variables.get(name) == Some(value));
    }

    fn cwd(&self) -> Proven<&Path> {
        self.cwd.as_deref().ok_or_else(|| Doubt::new("its directory depends on how it goes"))
    }
}

/// One word of a command, once it is expanded.
#[derive(Clone)]
enum Argument {
    Known(String),
    /// Any of these names, in any number and order. None of them looks like an option.
    Names(Rc<[String]>),
    /// Text that is fit to be printed, and for nothing else.
    Unknown,
}

impl Argument {
    fn known(&self) -> Option<&str> {
        if let Self::Known(text) = self { Some(text) } else { None }
    }

    /// Each text that it may be, unless it is unknown.
    fn values(&self) -> Option<&[String]> {
        match self {
            Self::Known(text) => Some(std::slice::from_ref(text)),
            Self::Names(names) => Some(names),
            Self::Unknown => None,
        }
    }

    fn names(names: Vec<String>) -> Proven<Self> {
        match names.iter().find(|name| name.starts_with(['-', '+', '@'])) {
            Some(name) => Err(Doubt(format!("the name `{name}` could be taken for an option"))),
            None => Ok(Self::Names(names.into())),
        }
    }
}

/// The words, if each of them is known.
fn all_known(arguments: &[Argument]) -> Option<Vec<&str>> {
    arguments.iter().map(Argument::known).collect()
}

impl Prover<'_> {
    fn inside(&self, path: &Path) -> Proven<()> {
        self.budget.check_time()?;
        if bounds::holds(self.project, path) {
            Ok(())
        } else {
            Err(Doubt::outside(path, self.host))
        }
    }

    /// The path that `name` stands for, which has to lie in the project.
    fn place(&self, name: &str, scope: &Scope) -> Proven<PathBuf> {
        let path = scope.cwd()?.join(name);
        self.inside(&path)?;
        Ok(path)
    }

    /// Notes that the content of a file is read.
    fn read(&mut self, name: &str, scope: &Scope) -> Proven<()> {
        if !matches!(name, "-" | "/dev/null" | "/dev/stdin") {
            let path = self.place(name, scope)?;
            self.proof.reads.push(path.into());
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Proven<()> {
        self.bytes += bytes;
        Ok(TEXT.check(self.bytes)?)
    }

    fn spend_on(&mut self, arguments: &[Argument]) -> Proven<()> {
        let mut words = arguments.iter().filter_map(Argument::values).flatten();
        words.try_for_each(|word| self.spend(word.len() + 1))
    }

    fn doubt(&self, fault: &str) -> Doubt {
        Doubt(format!("`{}` {fault}", self.origin.command().unwrap_or("it")))
    }
}
