//! Splits source into the tokens of one statement at a time, so an error loses no earlier one.

use super::documents::HereDocument;
use super::grammar::TokenList;
use super::words::Quoting;
use super::{Illegible, Node, Piece, ShellKind, Sign, Word, is_name, is_name_char, number_range};
use crate::analysis::shell::spelling::Spelling;
use crate::system::limits::shell as limits;

pub(super) type Parsed<T> = Result<T, Illegible>;

/// Longest first.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">"];
const SEPARATORS: [&str; 9] = [";;&", ";;", ";&", "&&", "||", "|&", "|", ";", "&"];
const TEST_OPERATORS: [&str; 9] = ["&&", "||", "&", "|", "(", ")", "<", ">", ";"];

pub(in crate::analysis) struct ShellParser<'a> {
    pub(super) source: &'a str,
    /// The whole text that `source` is, or was cut from.
    pub(super) spelling: &'a Spelling<'a>,
    pub(super) at: usize,
    pub(super) depth: usize,
    pub(super) kind: ShellKind,
    /// The strongest that was met in the words so far.
    pub(in crate::analysis) sign: Sign,
}

/// What the next word is, which decides whether it can be a reserved one.
#[derive(Clone, Copy, PartialEq, Default)]
enum Expecting {
    #[default]
    Command,
    Argument,
    FunctionName,
    LoopName,
    AfterLoopName,
    CaseWord,
    AfterCaseWord,
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Case,
    /// A `for` or `select` whose body has not begun.
    LoopHead,
    /// One whose body is in braces, which the grammar is shown as `do` and `done`.
    BracedLoop,
    Other,
}

#[derive(Default)]
struct Statement {
    tokens: TokenList,
    position: Expecting,
    open: Vec<Open>,
    /// Each with the slot of its word.
    documents: Vec<(usize, HereDocument)>,
    /// Set after `&&`, `|` or a function's name, where a new line does not end it.
    unfinished: bool,
}

impl Iterator for ShellParser<'_> {
    type Item = Node;

    fn next(&mut self) -> Option<Node> {
        let statement = if self.is_zsh() { self.zsh_statement() } else { self.statement(false) };
        statement.unwrap_or_else(|cause| {
            self.at = self.source.len();
            Some(Node::Invalid(cause))
        })
    }
}

impl<'a> ShellParser<'a> {
    pub(in crate::analysis) fn new(spelling: &'a Spelling<'a>, kind: ShellKind) -> Self {
        Self { source: spelling, spelling, at: 0, depth: 0, kind, sign: Sign::None }
    }

    pub(super) fn is_zsh(&self) -> bool {
        self.kind == ShellKind::Zsh
    }

    pub(super) fn note(&mut self, sign: Sign) {
        self.sign = self.sign.max(sign);
    }

    /// `at` only ever moves by whole characters, so this is empty only at the end.
    pub(super) fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub(super) fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let taken = self.rest().get(..length).unwrap_or(self.rest());
        self.at += taken.len();
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest().bytes().take_while(|byte| wanted(*byte)).count())
    }

    pub(super) fn take_name(&mut self) -> &'a str {
        self.take_while(|byte| is_name_char(byte.into()))
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.descend()?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        Ok(limits::NESTING.check(self.depth)?)
    }

    /// Skips blanks, continued lines and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while !self.take_while(|byte| matches!(byte, b' ' | b'\t')).is_empty() || self.eat("\\\n") {
        }
        if self.rest().starts_with('#') {
            self.take_while(|byte| byte != b'\n');
        }
    }

    /// The commands of a substitution, up to and including its `)`.
    pub(super) fn substitution(&mut self) -> Parsed<Node> {
        self.nested(|parser| {
            let mut nodes = Vec::new();
            if parser.is_zsh() {
                nodes.push(parser.zsh_list()?);
            } else {
                while let Some(node) = parser.statement(true)? {
                    nodes.push(node);
                }
            }
            parser.expect(")", "a substitution is not closed")?;
            Ok(Node::List(nodes))
        })
    }

    fn statement(&mut self, in_parentheses: bool) -> Parsed<Option<Node>> {
        let mut statement = Statement::default();
        let outer = self.depth;
        loop {
            self.skip_blanks();
            let closes =
                in_parentheses && statement.open.is_empty() && self.rest().starts_with(')');
            if closes || self.rest().is_empty() || self.token(&mut statement)? {
                break;
            }
            limits::TOKENS.check(statement.tokens.len())?;
        }
        self.depth = outer;
        if statement.tokens.len() == 0 {
            return Ok(None);
        }
        Ok(Some(statement.tokens.parse(self.source, self.spelling)))
    }

    /// Reads one token, and tells whether it ends the statement.
    fn token(&mut self, statement: &mut Statement) -> Parsed<bool> {
        if self.eat("\n") {
            for (slot, document) in std::mem::take(&mut statement.documents) {
                let body = self.here_document(&document);
                statement.tokens.fill(slot, body);
            }
            return Ok(statement.tokens.len() > 0 && statement.separate("\n"));
        }
        if self.redirection(statement)? {
            return Ok(false);
        }
        if let Some(separator) = self.eat_any(&SEPARATORS) {
            return Ok(statement.separate(separator));
        }
        statement.unfinished = false;
        if self.rest().starts_with('(') {
            self.opening_parenthesis(statement)?;
        } else if self.eat(")") {
            statement.tokens.operator(")");
            if statement.position != Expecting::Pattern {
                self.close(statement);
            }
            statement.position = Expecting::Command;
        } else if statement.position == Expecting::Command && self.rest().starts_with("!(") {
            statement.tokens.keyword(self.take(1));
        } else {
            let word = self.word()?;
            self.place(word, statement)?;
        }
        Ok(false)
    }

    fn opening_parenthesis(&mut self, statement: &mut Statement) -> Parsed<()> {
        let in_loop = statement.position == Expecting::LoopName;
        if (in_loop || statement.position == Expecting::Command)
            && let Some(expression) = self.double_parentheses()
        {
            statement.tokens.operator("(").operator("(");
            for (index, part) in expression.splitn(if in_loop { 3 } else { 1 }, ';').enumerate() {
                if index > 0 {
                    statement.tokens.operator(";");
                }
                statement.tokens.word(self.inner(part, Quoting::Document)?);
            }
            statement.tokens.operator(")").operator(")");
            statement.position = Expecting::Command;
            return Ok(());
        }
        self.eat("(");
        self.skip_blanks();
        statement.tokens.operator("(");
        if self.eat(")") {
            statement.tokens.operator(")");
            (statement.position, statement.unfinished) = (Expecting::Command, true);
        } else if statement.position != Expecting::Pattern {
            // Without the new line the grammar takes `( (` for arithmetic.
            statement.tokens.operator("\n");
            statement.position = Expecting::Command;
            self.open(statement, Open::Other)?;
        }
        Ok(())
    }

    fn open(&mut self, statement: &mut Statement, construct: Open) -> Parsed<()> {
        statement.open.push(construct);
        limits::CASES.check(statement.open.iter().filter(|open| **open == Open::Case).count())?;
        self.descend()
    }

    fn close(&mut self, statement: &mut Statement) {
        if statement.open.pop().is_some() {
            self.depth -= 1;
        }
    }

    /// Adds a word, as a reserved one where it stands in the place of one.
    fn place(&mut self, word: Word, statement: &mut Statement) -> Parsed<()> {
        use Expecting::*;
        let text = statement.loop_keyword(word.bare().unwrap_or(""));
        let (opens, next) = match (statement.position, text) {
            (Command, "[[") => return self.conditional(word, statement),
            (Command, "if" | "while" | "until" | "{") => (Some(Open::Other), Command),
            (Command, "for" | "select") => (Some(Open::LoopHead), LoopName),
            (Command, "case") => (Some(Open::Case), CaseWord),
            (Command, "fi" | "done" | "}") | (Command | Pattern, "esac") => {
                self.close(statement);
                (None, Command)
            }
            // These change nothing of what the command after them does.
            (Command, "time" | "coproc") if self.skip_prefix(text) => return Ok(()),
            (Command, "then" | "else" | "elif" | "!" | "do") | (AfterLoopName, "do") => {
                (None, Command)
            }
            (Command, "function") => (None, FunctionName),
            (AfterLoopName, "in") => (None, Argument),
            (AfterCaseWord, "in") => (None, Pattern),
            (position, _) => {
                // In zsh, a brace needs no blank after it, and no separator before it.
                let opens =
                    matches!(&word.pieces[..], [Piece::Bare(it), ..] if it.starts_with('{'));
                if text == "}" || (opens && position == Command) {
                    self.note(Sign::Spelling);
                }
                statement.unfinished = position == FunctionName;
                statement.position = match position {
                    FunctionName => Command,
                    LoopName => AfterLoopName,
                    CaseWord => AfterCaseWord,
                    Pattern => Pattern,
                    _ => Argument,
                };
                statement.tokens.word(word);
                return Ok(());
            }
        };
        if let Some(construct) = opens {
            self.open(statement, construct)?;
        }
        statement.position = next;
        statement.tokens.keyword(if text == "select" { "for" } else { text });
        Ok(())
    }

    /// Skips what belongs to `time` or `coproc`. With other options, `time` is the program.
    fn skip_prefix(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        while self.eat_any(&["-p ", "-- "]).is_some() {
            self.skip_blanks();
        }
        let start = self.at;
        self.take_name();
        self.skip_blanks();
        if keyword == "time" || !self.rest().starts_with(['{', '(']) {
            self.at = start;
        }
        !self.rest().starts_with('-')
    }

    /// `[[ .. ]]` becomes a plain command, with its operators as words.
    fn conditional(&mut self, opening: Word, statement: &mut Statement) -> Parsed<()> {
        for word in self.test_words(opening)? {
            statement.tokens.word(word);
        }
        // A reserved word may follow with no separator.
        if self.rest().starts_with(|c: char| c.is_ascii_lowercase() || c == '}') {
            statement.tokens.operator(";");
        }
        Ok(())
    }

    /// The words from the `opening` of a `[[` to its end.
    pub(super) fn test_words(&mut self, opening: Word) -> Parsed<Vec<Word>> {
        let mut words = vec![opening];
        loop {
            limits::TOKENS.check(words.len())?;
            self.skip_blanks();
            let start = self.at;
            // A pattern of zsh may start with `(` or `<`.
            let is_pattern = self.is_zsh()
                && matches!(words.last().and_then(Word::bare), Some("=" | "==" | "!="));
            if !self.substitutes()
                && !is_pattern
                && let Some(operator) = self.eat_any(&TEST_OPERATORS)
            {
                let pieces = vec![Piece::Bare(operator.to_owned())];
                words.push(Word { pieces, span: start..self.at });
            } else if self.rest().is_empty() {
                return Err(Illegible::Syntax("a [[ is not closed"));
            } else if !self.eat("\n") {
                let word = self.word()?;
                let (closes, matches) = (word.bare() == Some("]]"), word.bare() == Some("=~"));
                words.push(word);
                self.skip_blanks();
                if matches {
                    words.push(self.regular_expression()?);
                } else if closes {
                    return Ok(words);
                }
            }
        }
    }

    pub(super) fn substitutes(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    fn redirection(&mut self, statement: &mut Statement) -> Parsed<bool> {
        let start = self.at;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        // The `{name}` that receives the descriptor is read back from the word's span.
        if digits.is_empty() && !(self.eat("{") && is_name(self.take_name()) && self.eat("}")) {
            self.at = start;
        }
        if number_range(self.rest()).is_some() {
            self.note(Sign::Spelling);
        }
        let plausible = digits.len() < 5 && (self.at == start || !self.rest().starts_with('&'));
        let (true, Some(operator)) =
            (plausible && !self.substitutes(), self.eat_any(&REDIRECTIONS))
        else {
            self.at = start;
            return Ok(false);
        };
        if self.rest().starts_with('!') {
            self.note(Sign::Spelling);
        }
        let (word, document) = self.target(operator, start)?;
        if !digits.is_empty() {
            statement.tokens.keyword(digits);
        }
        let operator = if document.is_some() { "<<<" } else { operator };
        let slot = statement.tokens.operator(operator).word(word);
        statement.documents.extend(document.map(|document| (slot, document)));
        statement.unfinished = false;
        Ok(true)
    }

    /// The word after the `operator` of a redirection that begins at `start`.
    pub(super) fn target(
        &mut self,
        operator: &str,
        start: usize,
    ) -> Parsed<(Word, Option<HereDocument>)> {
        self.skip_blanks();
        let mut word = self.word()?;
        let spelled = self.source.get(word.span.clone()).unwrap_or_default();
        if spelled.is_empty() {
            return Err(Illegible::Syntax("a redirection has no target"));
        }
        word.span.start = start;
        let document = HereDocument::opened_by(operator, &word, spelled);
        if operator.starts_with("<<") {
            word.pieces.push(Piece::Quoted("\n".to_owned()));
        }
        Ok((word, document))
    }
}

impl Statement {
    /// The reserved word that `text` stands for at the start or end of a loop's body.
    fn loop_keyword<'t>(&mut self, text: &'t str) -> &'t str {
        let (Expecting::Command | Expecting::AfterLoopName, Some(open)) =
            (self.position, self.open.last_mut())
        else {
            return text;
        };
        let (keyword, next) = match (*open, text) {
            (Open::LoopHead, "do") => ("do", Open::Other),
            (Open::LoopHead, "{") => ("do", Open::BracedLoop),
            (Open::BracedLoop, "}") => ("done", Open::Other),
            _ => return text,
        };
        *open = next;
        keyword
    }

    /// Adds a separator, and tells whether it ends the statement.
    fn separate(&mut self, separator: &str) -> bool {
        use Expecting::*;
        self.tokens.operator(separator);
        self.position = match (self.position, separator) {
            (_, ";;" | ";&" | ";;&") | (Pattern, _) => Pattern,
            (position @ (AfterLoopName | AfterCaseWord), "\n") => position,
            _ => Command,
        };
        if separator != "\n" {
            self.unfinished = matches!(separator, "&&" | "||" | "|" | "|&");
        }
        self.open.is_empty() && self.documents.is_empty() && !self.unfinished
    }
}
