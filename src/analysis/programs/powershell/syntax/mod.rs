//! PowerShell's grammar, by recursive descent: its tree, and the reader that the rules share.
//!
//! What a character means depends on whether an expression or a command's argument is being read,
//! so there is no separate stage of tokens. No rule reads the same text more than twice.

mod commands;
mod expressions;
mod statements;
mod strings;

use std::rc::Rc;

use super::operators::Operator;
use crate::analysis::shell::{Owner, Spelling, Text};
use crate::system::Exceeded;
use crate::system::limits::shell as limits;

pub(super) type Body = Vec<Statement>;

pub(super) enum Statement {
    Pipeline(Pipeline),
    /// Joined by `&&` and `||`.
    Chain(Vec<Pipeline>),
    Assign(Box<Assignment>),
    /// Each condition with its body, then the body of `else`.
    If(Vec<(Statement, Body)>, Body),
    Switch(Box<Switch>),
    ForEach(String, Box<Statement>, Body),
    Loop(Box<Loop>),
    /// The body, each `catch`, and `finally`.
    Try(Body, Vec<Body>, Body),
    Function(String, Rc<Block>),
    /// `return`, `exit`, `throw`, `break` or `continue`, with its value.
    Leave(Course, Option<Box<Statement>>),
}

/// How the statements that follow are reached.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Course {
    #[default]
    Onward,
    Continue,
    Break,
    Return,
    Exit,
}

pub(super) struct Assignment {
    pub(super) written: Rc<str>,
    pub(super) target: Expr,
    pub(super) operator: Option<Operator>,
    pub(super) value: Statement,
}

pub(super) struct Switch {
    pub(super) subject: Statement,
    /// How a clause is compared with the subject.
    pub(super) test: Operator,
    pub(super) reads_file: bool,
    /// `default` has no pattern.
    pub(super) clauses: Vec<(Option<Expr>, Body)>,
}

#[derive(Default)]
pub(super) struct Loop {
    pub(super) start: Body,
    /// With none, it goes on for ever.
    pub(super) condition: Option<Statement>,
    pub(super) is_until: bool,
    /// The body runs once before the first test.
    pub(super) is_do: bool,
    pub(super) body: Body,
    pub(super) step: Body,
}

pub(super) struct Pipeline {
    pub(super) written: Rc<str>,
    pub(super) stages: Vec<Stage>,
}

pub(super) struct Stage {
    /// A command's name, or with no `command` the value that starts the pipeline.
    pub(super) head: Expr,
    pub(super) command: Option<Command>,
    pub(super) redirects: Vec<Redirect>,
}

pub(super) struct Command {
    /// It follows a `.`, and so runs in the caller's scope.
    pub(super) is_sourced: bool,
    pub(super) arguments: Vec<Argument>,
}

pub(super) enum Argument {
    /// `-Name`, or `-Name:value`.
    Parameter(String, Option<Expr>),
    /// A word that starts with no quote or bracket.
    Bare(Expr),
    Value(Expr),
    /// `@name`
    Splat(String),
}

pub(super) struct Redirect {
    pub(super) takes_output: bool,
    pub(super) appends: bool,
    pub(super) target: Expr,
}

#[derive(Default)]
pub(super) struct Block {
    /// What stands between the braces.
    pub(super) written: Text,
    pub(super) parameters: Vec<Parameter>,
    /// It hands `-WhatIf` on to its cmdlets.
    pub(super) can_rehearse: bool,
    pub(super) begin: Body,
    /// Runs for each object that is piped in.
    pub(super) process: Option<Body>,
    pub(super) end: Body,
}

pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) is_switch: bool,
    pub(super) is_piped: bool,
    pub(super) default: Option<Expr>,
}

pub(super) enum Expr {
    Text(Box<Text>),
    Number(i64),
    /// As it is spelled, with its drive or scope.
    Variable(String),
    /// The parts of an interpolated string or word.
    Joined(Vec<Expr>),
    List(Vec<Expr>),
    Table(Vec<(Expr, Statement)>),
    Block(Rc<Block>),
    /// `( )`, in which an assignment has a value.
    Group(Box<Statement>),
    /// `$( )`
    Output(Body),
    /// `@( )`
    Array(Body),
    /// In lower case, without `System.`.
    Type(String),
    Cast(String, Box<Expr>),
    Not(Box<Expr>),
    /// The first operand, then each operator and operand.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Access(Box<Expr>, Vec<Access>),
    /// `++` and `--`.
    Step(Box<Expr>, i64),
    /// `a ? b : c`
    Choice(Box<[Expr; 3]>),
}

pub(super) enum Access {
    Member(Expr),
    Index(Expr),
    Method(Expr, Vec<Expr>),
}

pub(super) enum Fault {
    Syntax,
    Class,
    Limit(Exceeded),
}

type Parsed<T> = Result<T, Fault>;

/// The script as far as it can be read, and what is wrong with the rest.
pub(super) fn parse(code: &Text) -> (Block, Option<Fault>) {
    let spelling = code.spelling();
    let rest = spelling.trim_start_matches('\u{feff}');
    let mut parser = Parser { rest, spelling: &spelling, depth: 0, operands: 0 };
    let mut script = Block::default();
    let fault = match parser.script(&mut script) {
        Ok(()) if parser.rest.is_empty() => None,
        Ok(()) => Some(Fault::Syntax),
        Err(fault) => Some(fault),
    };
    (script, fault)
}

/// `[System.IO.File]` and `[io.file]` are one type.
pub(super) fn type_name(spelled: &str) -> String {
    let name = spelled.trim().to_lowercase();
    name.strip_prefix("system.").map_or(name.clone(), str::to_owned)
}

const SINGLE_QUOTES: [char; 3] = ['\'', '‘', '’'];
const DOUBLE_QUOTES: [char; 3] = ['"', '“', '”'];
const DASHES: [char; 3] = ['-', '–', '—'];

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether a character ends a word of a command.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || ";|,(){}&".contains(c)
}

struct Parser<'a> {
    rest: &'a str,
    spelling: &'a Spelling<'a>,
    depth: usize,
    /// Of the statement at the top, so far.
    operands: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let first = characters.next();
        self.rest = characters.as_str();
        first
    }

    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.skip_lines();
        if self.eat(text) { Ok(()) } else { Err(Fault::Syntax) }
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// What has been read since `rest` was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        start.split_at(start.len() - self.rest.len()).0
    }

    /// The same, for a reason to quote.
    fn written(&self, start: &'a str) -> Rc<str> {
        let text = self.spelling.part(self.since(start).trim());
        if text.secret { Text::unknown().shown().into() } else { text.shown().into() }
    }

    /// Passes blanks, comments and escaped line ends.
    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() && c != '\n');
            if self.rest.starts_with('#') {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    /// The whole word of letters that comes next, in lower case.
    fn keyword(&self) -> String {
        let end = self.rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        let is_whole = rest.chars().next().is_none_or(|c| ends_word(c) || "[$'\"".contains(c));
        if is_whole { word.to_ascii_lowercase() } else { String::new() }
    }

    /// Takes a keyword that may stand on a later line. Without it, nothing is taken.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.rest;
        self.skip_lines();
        let is_there = self.keyword() == keyword;
        self.rest = if is_there { self.rest.split_at(keyword.len()).1 } else { start };
        is_there
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        limits::NESTING.check(self.depth + 1).map_err(Fault::Limit)?;
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn count_operand(&mut self) -> Parsed<()> {
        self.operands += 1;
        limits::TOKENS.check(self.operands).map_err(Fault::Limit)
    }

    /// Literal text. It holds those secrets that were put into the code at this place.
    fn literal(&self, spelled: &str) -> Expr {
        let mut text = self.spelling.part(spelled);
        text.source.held = text.source.held.only(|owner| match (owner, text.known()) {
            (Owner::Variable { secret: Some(secret), .. }, Some(word)) => word.contains(&**secret),
            (Owner::File(_), _) | (_, None) => true,
            _ => false,
        });
        text.source.download &= !text.is_known();
        Expr::Text(Box::new(text))
    }
}
