//! Reads one word into its quoted, bare and expanding pieces.

use std::rc::Rc;

use super::statements::{Parsed, ShellParser};
use super::{Illegible, Node, Parameter, Piece, Sign, Word, is_name_char, number_range, zsh};
use crate::analysis::shell::escapes;
use crate::model::Sketch;
use crate::system::limits::shell as limits;

/// Longest first.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":?", ":+", "##", "%%", "//", "/#", "/%", "^^", ",,", "-", "=", "?", "+", "#", "%",
    "/", "^", ",", ":", "@",
];
pub(super) const RUNS_COMMANDS: Illegible = Illegible::Syntax("it runs commands in a ${ }");
const UNCLOSED_QUOTE: &str = "a quote is not closed";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    /// Like double quotes, but `"` is plain text.
    Document,
}

fn extend(pieces: &mut Vec<Piece>, text: &str, quoted: bool) {
    match (pieces.last_mut(), quoted) {
        (Some(Piece::Quoted(last)), true) | (Some(Piece::Bare(last)), false) => last.push_str(text),
        (_, true) => pieces.push(Piece::Quoted(text.to_owned())),
        (_, false) => pieces.push(Piece::Bare(text.to_owned())),
    }
}

fn push_sketch(pieces: &mut Vec<Piece>, sketch: &Sketch, quoted: bool) {
    let mut gaps = sketch.gaps();
    for run in sketch.runs() {
        if quoted || !run.is_empty() {
            extend(pieces, run, quoted);
        }
        pieces.extend(gaps.next().map(Piece::Gap));
    }
}

impl<'a> ShellParser<'a> {
    pub(super) fn push(&self, pieces: &mut Vec<Piece>, text: &str, quoted: bool) {
        // A gap is never spelled in ASCII.
        if text.is_ascii() {
            extend(pieces, text, quoted);
        } else {
            push_sketch(pieces, &self.spelling.sketch(text), quoted);
        }
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut pieces = Vec::new();
        loop {
            self.pieces(&mut pieces, Quoting::None, b" \t\n;&|<>()")?;
            let last = match pieces.last() {
                Some(Piece::Bare(text)) => text.chars().next_back(),
                _ => None,
            };
            if let Some(opening) = self.eat_any(&["<(", ">("]) {
                let body = Rc::new(self.substitution()?);
                pieces.push(Piece::Process { body, reads: opening == ">(" });
            } else if self.at == start + 1 && last == Some('=') && self.eat("(") {
                // zsh's `=(command)`.
                self.note(Sign::Refusal);
                pieces = vec![Piece::Process { body: self.substitution()?.into(), reads: false }];
            } else if last == Some('=') && self.eat("(") {
                pieces.push(Piece::Array(self.nested(Self::elements)?.into()));
            } else if self.opens_group(last) {
                self.note(if matches!(last, Some('*' | '?')) {
                    Sign::Spelling
                } else {
                    Sign::Meaning
                });
                self.pattern_group(&mut pieces)?;
            } else if self.is_zsh()
                && let Some((_, rest)) = number_range(self.rest())
            {
                let range = self.take(self.rest().len() - rest.len());
                self.push(&mut pieces, range, false);
            } else {
                self.note(zsh::sign_in_word(&pieces));
                return Ok(Word { pieces, span: start..self.at });
            }
        }
    }

    /// Whether a parenthesis that belongs to a pattern follows the character `last`.
    fn opens_group(&self, last: Option<char>) -> bool {
        match self.rest().strip_prefix('(') {
            Some(inside) if self.is_zsh() => !inside.trim_start_matches(' ').starts_with(')'),
            Some(_) => last.is_some_and(|c| "?*+@!".contains(c)),
            None => false,
        }
    }

    /// The word after `=~`, in which `|` and parentheses are not operators.
    pub(super) fn regular_expression(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut pieces = Vec::new();
        loop {
            self.pieces(&mut pieces, Quoting::None, b" \t\n;&<>()")?;
            if !self.rest().starts_with('(') {
                return Ok(Word { pieces, span: start..self.at });
            }
            self.pattern_group(&mut pieces)?;
        }
    }

    /// Reads text that was cut out of the source, such as a here-document, as one word.
    pub(super) fn inner(&mut self, text: &str, quoting: Quoting) -> Parsed<Word> {
        let mut pieces = Vec::new();
        self.within(text, |parser| parser.pieces(&mut pieces, quoting, b""))?;
        Ok(Word::of(pieces))
    }

    /// Reads other text, one level deeper.
    fn within<T>(
        &mut self,
        source: &str,
        read: impl FnOnce(&mut ShellParser) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut parser = ShellParser { source, at: 0, ..*self };
        let result = parser.nested(|parser| read(parser));
        self.sign = parser.sign;
        result
    }

    /// The words up to a `)`.
    pub(super) fn elements(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.skip_blanks();
            if self.eat(")") {
                return Ok(words);
            }
            if !self.eat("\n") {
                let word = self.word()?;
                if word.span.is_empty() {
                    return Err(Illegible::Syntax("an array is not closed"));
                }
                words.push(word);
            }
        }
    }

    /// The parentheses of an extended glob.
    fn pattern_group(&mut self, pieces: &mut Vec<Piece>) -> Parsed<()> {
        let mut open = 0_usize;
        loop {
            let parenthesis =
                self.eat_any(&["(", ")"]).ok_or(Illegible::Syntax("a pattern is not closed"))?;
            self.push(pieces, parenthesis, false);
            open = if parenthesis == "(" { open + 1 } else { open.saturating_sub(1) };
            if open == 0 {
                return Ok(());
            }
            self.pieces(pieces, Quoting::None, b"()")?;
        }
    }

    /// Reads up to the first unquoted byte of `stops`.
    pub(super) fn pieces(
        &mut self,
        pieces: &mut Vec<Piece>,
        quoting: Quoting,
        stops: &[u8],
    ) -> Parsed<()> {
        let quoted = quoting != Quoting::None;
        let special = |byte: u8| match byte {
            b'\\' | b'$' | b'`' => true,
            b'\'' | b'"' if !quoted => true,
            _ => stops.contains(&byte),
        };
        loop {
            let text = self.take_while(|byte| !special(byte));
            if !text.is_empty() {
                self.push(pieces, text, quoted);
            }
            let Some(byte) = self.rest().bytes().next().filter(|byte| !stops.contains(byte)) else {
                return Ok(());
            };
            self.at += 1;
            match byte {
                b'\\' => self.escape(pieces, quoting),
                b'\'' => {
                    let text = self.take_while(|byte| byte != b'\'');
                    self.push(pieces, text, true);
                    self.expect("'", UNCLOSED_QUOTE)?;
                }
                b'"' => self.double_quotes(pieces)?,
                b'`' => pieces.push(Piece::Command { body: self.backquotes(quoting)?, quoted }),
                _ => self.dollar(pieces, quoted)?,
            }
        }
    }

    pub(super) fn expect(&mut self, text: &str, cause: &'static str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(Illegible::Syntax(cause)) }
    }

    fn escape(&mut self, pieces: &mut Vec<Piece>, quoting: Quoting) {
        match (self.rest().chars().next(), quoting) {
            (Some('\n'), _) => self.at += 1,
            (Some(c), Quoting::None)
            | (Some(c @ ('$' | '`' | '\\')), _)
            | (Some(c @ '"'), Quoting::Double) => {
                let text = self.take(c.len_utf8());
                self.push(pieces, text, true);
            }
            _ => self.push(pieces, "\\", true),
        }
    }

    pub(super) fn double_quotes(&mut self, pieces: &mut Vec<Piece>) -> Parsed<()> {
        if self.rest().starts_with('"') {
            self.push(pieces, "", true);
        }
        self.pieces(pieces, Quoting::Double, b"\"")?;
        self.expect("\"", UNCLOSED_QUOTE)
    }

    /// Reads up to `closer`, which a backslash escapes.
    fn escaped_until(&mut self, closer: u8) -> Parsed<&'a str> {
        let mut escaped = false;
        let length = self.rest().bytes().position(|byte| {
            let found = byte == closer && !escaped;
            escaped = byte == b'\\' && !escaped;
            found
        });
        let text = self.take(length.ok_or(Illegible::Syntax(UNCLOSED_QUOTE))?);
        self.at += 1;
        Ok(text)
    }

    fn backquotes(&mut self, quoting: Quoting) -> Parsed<Rc<Node>> {
        let mut chars = self.escaped_until(b'`')?.chars().peekable();
        let escapable = |c: &char| "$`\\".contains(*c) || (*c == '"' && quoting == Quoting::Double);
        let mut source = String::new();
        while let Some(c) = chars.next() {
            source.push(chars.next_if(|next| c == '\\' && escapable(next)).unwrap_or(c));
        }
        self.within(&source, |parser| Ok(Rc::new(Node::List(parser.collect()))))
    }

    /// The inside of `(( .. ))`, unless these are two parentheses that close apart.
    pub(super) fn double_parentheses(&mut self) -> Option<&'a str> {
        let inside = self.rest().strip_prefix("((")?;
        let (mut open, mut quote, mut escaped) = (1_usize, None, false);
        let length = inside.bytes().take(limits::PARENTHESES_BYTES).position(|byte| {
            match (byte, quote) {
                _ if std::mem::take(&mut escaped) => {}
                (b'\\', None | Some(b'"')) => escaped = true,
                (b'"' | b'\'', None) => quote = Some(byte),
                (b'(', None) => open += 1,
                (b')', None) => open -= 1,
                _ if quote == Some(byte) => quote = None,
                _ => {}
            }
            open == 0
        })?;
        let (expression, after) = inside.split_at(length);
        // Two words in a row are no expression, and `sh` runs them as a command.
        let operands = expression.trim_start().trim_start_matches(is_name_char);
        let is_command = operands.starts_with(' ')
            && operands.trim_start().starts_with(|c| is_name_char(c) || ".~'\"".contains(c));
        if is_command || !after.starts_with("))") {
            return None;
        }
        self.at += length + 4;
        Some(expression)
    }

    /// The inside of `$[ .. ]`, the old form of arithmetic.
    fn square_brackets(&mut self) -> Option<&'a str> {
        let inside = self.rest().strip_prefix('[')?;
        let end = inside.find(|c| "[]\"'`;\n".contains(c))?;
        let expression = inside.get(..=end)?.strip_suffix(']')?;
        self.at += expression.len() + 2;
        Some(expression)
    }

    pub(super) fn dollar(&mut self, pieces: &mut Vec<Piece>, quoted: bool) -> Parsed<()> {
        while self.eat("\\\n") {}
        if let Some(expression) = self.double_parentheses().or_else(|| self.square_brackets()) {
            pieces.push(Piece::Arithmetic(self.inner(expression, Quoting::Document)?.into()));
        } else if self.eat("(") {
            pieces.push(Piece::Command { body: self.substitution()?.into(), quoted });
        } else if self.eat("{") {
            let read = if self.is_zsh() { Self::zsh_braced } else { Self::braced };
            pieces.push(Piece::Parameter(self.nested(|parser| read(parser, quoted))?.into()));
        } else if !quoted && self.eat("'") {
            let text = escapes::decode(&self.spelling.sketch(self.escaped_until(b'\'')?));
            push_sketch(pieces, &text.before_first('\0'), true);
        } else if !quoted && self.eat("\"") {
            self.double_quotes(pieces)?;
        } else if self.is_zsh() {
            match self.nested(|parser| parser.zsh_unbraced(quoted))? {
                Some(parameter) => pieces.push(Piece::Parameter(parameter.into())),
                None => self.push(pieces, "$", quoted),
            }
        } else {
            self.note(zsh::sign_after_dollar(self.rest()));
            let digit = self.rest().starts_with(|c: char| c.is_ascii_digit());
            let name = if digit { self.take(1) } else { self.parameter_name() }.to_owned();
            if name.is_empty() {
                self.push(pieces, "$", quoted);
            } else {
                pieces.push(Piece::Parameter(
                    Parameter { name, quoted, ..Parameter::default() }.into(),
                ));
            }
        }
        Ok(())
    }

    pub(super) fn parameter_name(&mut self) -> &'a str {
        if self.rest().starts_with(['@', '*', '#', '?', '-', '$', '!']) {
            return self.take(1);
        }
        self.take_name()
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        let modifies =
            self.rest().chars().nth(1).is_some_and(|c| is_name_char(c) || "@*#".contains(c));
        let start = self.at;
        let mut parameter = Parameter {
            length: modifies && self.eat("#"),
            indirect: modifies && self.eat("!"),
            name: self.parameter_name().to_owned(),
            quoted,
            ..Parameter::default()
        };
        if self.eat("[") {
            parameter.index = Some(self.operand(b"]}", false)?);
            self.eat("]");
        }
        self.operation(&mut parameter)?;
        self.note(zsh::sign_in_braces(&parameter));
        let inside = self.source.get(start..self.at).unwrap_or_default().trim_end_matches(' ');
        if parameter.name.is_empty() && inside.ends_with([';', '\n']) {
            return Err(RUNS_COMMANDS);
        }
        self.expect("}", "a ${ is not closed")?;
        Ok(parameter)
    }

    /// Reads the operator, unless `parameter` has one already, and what follows that.
    pub(super) fn operation(&mut self, parameter: &mut Parameter) -> Parsed<()> {
        if parameter.operator.is_empty() {
            parameter.operator = self.eat_any(&OPERATORS).unwrap_or("");
        }
        let separator = match parameter.operator {
            ":" => ":",
            operator if operator.contains('/') => "/",
            _ => "}",
        };
        let is_value = parameter.quoted && parameter.operator.ends_with(['-', '=', '+', '?']);
        parameter.operand = self.operand(format!("}}{separator}").as_bytes(), is_value)?;
        if separator != "}" && self.eat(separator) {
            parameter.second = Some(self.operand(b"}", false)?);
        }
        Ok(())
    }

    /// In a value inside double quotes, a single quote is plain text.
    pub(super) fn operand(&mut self, stops: &[u8], is_quoted_value: bool) -> Parsed<Word> {
        let mut pieces = Vec::new();
        if is_quoted_value {
            self.pieces(&mut pieces, Quoting::Double, b"}\"")?;
            while self.eat("\"") {
                self.double_quotes(&mut pieces)?;
                self.pieces(&mut pieces, Quoting::Double, b"}\"")?;
            }
        } else {
            self.pieces(&mut pieces, Quoting::None, stops)?;
        }
        Ok(Word::of(pieces))
    }
}
