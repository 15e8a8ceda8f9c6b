//! From source text to a tree of commands.
//!
//! `brush-parser` supplies the command grammar. Its own tokenizer and word parser recurse without
//! a bound and backtrack exponentially on nested quotes, so the tokens come from a single pass
//! here, which also counts the nesting before the grammar sees it. [`zsh`] has a grammar of its
//! own, and shares the words.

mod documents;
mod grammar;
mod statements;
mod words;
mod zsh;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::model::Gap;
use crate::system::Exceeded;
pub(in crate::analysis) use statements::ShellParser;
pub(super) use zsh::{Modifier, ZshForm, number_range};

/// Which shell reads some text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ShellKind {
    #[default]
    Bash,
    Zsh,
    /// The agent's own. It is read as Bash, with an eye for each [`Sign`].
    Unknown,
}

/// How strongly text that is read as Bash suggests to read it as zsh too.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    #[default]
    None,
    /// It is ordinary in both shells, but means something else in each: `${list[1]}`.
    Meaning,
    /// Bash takes it, but people write it for zsh: `$file:h`.
    Spelling,
    /// The shell that reads it refuses it.
    Refusal,
}

#[derive(Debug)]
pub(crate) enum Node {
    Simple(Simple),
    List(Vec<Node>),
    /// `a && b || c`. Each later command has the outcome that lets it run.
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Subshell(Box<Node>),
    /// `command &`
    Background(Box<Node>),
    If(Vec<(Node, Node)>, Option<Box<Node>>),
    For(Box<ForEach>),
    Loop(Box<Loop>),
    Case(Word, Vec<Arm>),
    Arithmetic(Word),
    Function(String, Rc<Node>),
    /// zsh's `{ first } always { second }`.
    Always(Box<Node>, Box<Node>),
    /// A compound command, with its redirections as a command of no words.
    Redirected(Box<Node>, Simple),
    /// Source that cannot be read, and why.
    Invalid(Illegible),
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Illegible {
    #[error("{0}")]
    Syntax(&'static str),
    #[error(transparent)]
    Limit(#[from] Exceeded),
}

#[derive(Debug)]
pub(crate) struct Simple {
    pub(crate) words: Vec<Word>,
    pub(crate) redirects: Vec<Redirect>,
    pub(crate) written: Rc<str>,
}

impl Simple {
    /// How many files it opens for this descriptor. Bash uses the last, and zsh all of them.
    pub(crate) fn files_on(&self, descriptor: i32) -> usize {
        let opens = |way| matches!(way, Direction::Read | Direction::Write | Direction::Append);
        let own = self.redirects.iter().filter(|it| it.variable.is_none() && opens(it.direction));
        own.filter(|it| it.descriptor == descriptor).count()
    }
}

#[derive(Debug)]
pub(crate) struct ForEach {
    pub(crate) name: String,
    /// In zsh, each round takes one more word for each of these.
    pub(crate) further_names: Vec<String>,
    pub(crate) words: Option<Vec<Word>>,
    /// `select`: a round may have any of the words.
    pub(crate) chooses: bool,
    pub(crate) body: Node,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) condition: Node,
    /// The outcome of the condition that lets the body run.
    pub(crate) proceeds_on: bool,
    pub(crate) body: Node,
    pub(crate) step: Option<Node>,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub(crate) patterns: Vec<Word>,
    pub(crate) body: Node,
    pub(crate) falls_through: bool,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub(crate) descriptor: i32,
    /// In `{name}>file`, the variable that holds the descriptor instead.
    pub(crate) variable: Option<String>,
    pub(crate) direction: Direction,
    pub(crate) word: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
    Append,
    ReadWrite,
    CopyInput,
    CopyOutput,
    /// A here-document or here-string.
    Here,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Word {
    pub(crate) pieces: Vec<Piece>,
    span: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Piece {
    /// Unquoted text, in which braces, tildes and globs are special.
    Bare(String),
    Quoted(String),
    /// Source that is only known at run time, as in `eval "cat $file"`.
    Gap(Gap),
    /// What a limit kept from being expanded.
    Beyond(Exceeded),
    Parameter(Rc<Parameter>),
    Command {
        body: Rc<Node>,
        quoted: bool,
    },
    Arithmetic(Rc<Word>),
    /// `<(body)` or `>(body)`.
    Process {
        body: Rc<Node>,
        reads: bool,
    },
    /// The `(a b)` of an assignment.
    Array(Rc<[Word]>),
    /// A here-document of zsh, whose text is read after its command has been.
    Document(Rc<OnceCell<Word>>),
}

/// `${name[index] operator operand / second}`
#[derive(Debug, Default)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) index: Option<Word>,
    pub(crate) indirect: bool,
    pub(crate) length: bool,
    pub(crate) operator: &'static str,
    pub(crate) operand: Word,
    pub(crate) second: Option<Word>,
    pub(crate) quoted: bool,
    /// Set if zsh reads it. That has subscripts of its own, and no `index`.
    pub(crate) zsh: Option<Box<ZshForm>>,
}

impl Parameter {
    /// Its index, or its name if it has none.
    pub(crate) fn selector(&self) -> &str {
        self.index.as_ref().map_or(&self.name, |index| index.bare().unwrap_or(""))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.selector(), "@" | "*")
    }
}

/// A word of the form `name[index]+=value`.
pub(crate) struct Assignment {
    pub(crate) name: String,
    pub(crate) index: Option<Word>,
    pub(crate) appends: bool,
    pub(crate) value: Word,
}

impl Word {
    pub(crate) fn of(pieces: Vec<Piece>) -> Self {
        Self { pieces, span: 0..0 }
    }

    /// The text of a word with no quoting and no expansion.
    pub(crate) fn bare(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// The word as an assignment. An element of an array literal, `[index]=value`, has no name.
    pub(crate) fn assignment(&self) -> Option<Assignment> {
        let Some(Piece::Bare(first)) = self.pieces.first() else { return None };
        let (name, rest) = first.split_at(first.find(|c| !is_name_char(c))?);
        if !rest.starts_with(['=', '+', '[']) || name.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let mut pieces = self.pieces.clone();
        *pieces.first_mut()? = Piece::Bare(rest.strip_prefix('[').unwrap_or(rest).to_owned());
        let mut index = None;
        if rest.starts_with('[') {
            let (at, (inside, after)) = pieces.iter().enumerate().find_map(|(at, p)| match p {
                Piece::Bare(text) => Some((at, text.split_once(']')?)),
                _ => None,
            })?;
            let (inside, after) = (Piece::Bare(inside.to_owned()), Piece::Bare(after.to_owned()));
            let mut head: Vec<_> = pieces.splice(..=at, [after]).take(at).collect();
            head.push(inside);
            index = Some(Self::of(head));
        }
        let Some(Piece::Bare(text)) = pieces.first_mut() else { return None };
        let appends = text.starts_with('+');
        *text = text.strip_prefix(if appends { "+=" } else { "=" })?.to_owned();
        pieces.retain(|piece| !matches!(piece, Piece::Bare(text) if text.is_empty()));
        if name.is_empty() && index.is_none() {
            return None;
        }
        Some(Assignment { name: name.to_owned(), index, appends, value: Self::of(pieces) })
    }
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}
