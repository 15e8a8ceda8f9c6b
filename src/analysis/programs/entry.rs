//! The form of one entry of the program table.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::prelude::*;

/// Code for what a list of uses cannot say. It runs after the options and operands are applied.
pub(super) type Handler = fn(&mut Run, &Args);

/// What a program does with an operand, or with the value of an option.
/// An option's declaration names one in lower case.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Use {
    /// Nothing: a pattern, a mode, a name.
    Skip,
    Read,
    Write,
    /// Reads it and writes it back.
    Edit,
    /// Changes its mode or times, or makes it empty.
    Touch,
    Delete,
    /// Deletes it and everything below it.
    DeleteAll,
    List,
    #[serde(rename = "mkdir")]
    MakeDirectory,
    /// May read it if it is a file, or fetch it if it is a URL.
    Maybe,
    /// Reads it and everything below it.
    ReadAll,
    /// Reads it, and the files that it names.
    ReadListed,
    /// Changes into it.
    #[serde(rename = "cd")]
    Directory,
    /// Fetches it, if it is a URL; reads it otherwise.
    Fetch,
    /// Connects to this host.
    Host,
    /// Runs it as a command line.
    Shell,
    /// Sends it to the service that the program is a client of.
    Send,
    /// Sends this file.
    Upload,
    /// Runs it as database statements.
    Sql,
    /// Runs this file of database statements.
    SqlFile,
}

impl Use {
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = if name.is_empty() { "skip" } else { name };
        Self::deserialize(StrDeserializer::<Error>::new(name)).ok()
    }
}

/// A list that is separated by spaces.
type Spaced = &'static str;
/// The use of each operand in turn. The last one repeats.
type Uses = &'static [Use];

/// A program's names, and what describes it. Describing on demand keeps the table's strings out of
/// the pages that every start of a position-independent binary has to relocate.
pub(super) type Entry = (Spaced, fn() -> Program);

/// The program that `name` stands for in `entries`.
pub(super) fn described(entries: &[Entry], name: &str) -> Option<Program> {
    let (_, describe) = entries.iter().find(|(names, _)| among(names, name))?;
    Some(describe())
}

pub(super) struct Program {
    pub(super) options: Spaced,
    pub(super) style: OptionStyle,
    pub(super) operands: Uses,
    /// Options that change the use of the operands, and to what.
    pub(super) switch: (Spaced, Uses),
    /// Options that make it descend into directories.
    pub(super) recursion: Spaced,
    /// Options with which it changes a link itself, and not what that leads to.
    pub(super) spares_links: Spaced,
    /// For a tool that works on source trees: the extensions of the files that it takes.
    pub(super) extensions: Spaced,
    pub(super) subcommands: &'static [Entry],
    /// After this many operands, the rest is a command that it runs.
    pub(super) wraps: Option<usize>,
    /// Options with which it only shows what it would do.
    pub(super) dry_run: Spaced,
    pub(super) role: Role,
    /// Options with which it no longer has that role.
    pub(super) role_unless: Spaced,
    pub(super) handler: Option<Handler>,
}

pub(super) fn program(options: Spaced, operands: Uses) -> Program {
    Program {
        options,
        style: OptionStyle::Gnu,
        operands,
        switch: ("", &[]),
        recursion: "",
        spares_links: "",
        extensions: "",
        subcommands: &[],
        wraps: None,
        dry_run: "",
        role: Role::Other,
        role_unless: "",
        handler: None,
    }
}

/// A program that only reads, unless its options make it write or run something.
pub(super) fn reader(options: Spaced, operands: Uses) -> Program {
    Program { role: Role::ReadOnly, ..program(options, operands) }
}

/// A program that runs the command after its own `operands`, and does nothing else.
pub(super) fn wrapper(options: Spaced, operands: usize) -> Program {
    Program { wraps: Some(operands), role: Role::Neutral, ..family(options, &[]) }
}

/// A program whose first operand selects one of `verbs`.
pub(super) fn family(options: Spaced, verbs: &'static [Entry]) -> Program {
    Program { style: OptionStyle::Ordered, subcommands: verbs, ..program(options, &[]) }
}

impl Program {
    pub(super) fn style(self, style: OptionStyle) -> Self {
        Self { style, ..self }
    }

    pub(super) fn with(self, options: Spaced, operands: Uses) -> Self {
        Self { switch: (options, operands), ..self }
    }

    pub(super) fn recursive(self, recursion: Spaced) -> Self {
        Self { recursion, ..self }
    }

    pub(super) fn spares_links(self, spares_links: Spaced) -> Self {
        Self { spares_links, ..self }
    }

    pub(super) fn sources(self, extensions: Spaced) -> Self {
        Self { extensions, ..self }
    }

    pub(super) fn dry_run(self, dry_run: Spaced) -> Self {
        Self { dry_run, ..self }
    }

    /// It does more than run its command: `sudo`.
    pub(super) fn active(self) -> Self {
        Self { role: Role::Other, ..self }
    }

    pub(super) fn unless(self, role_unless: Spaced) -> Self {
        Self { role_unless, ..self }
    }

    pub(super) fn then(self, handler: Handler) -> Self {
        Self { handler: Some(handler), ..self }
    }
}
