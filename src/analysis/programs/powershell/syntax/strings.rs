//! Quoted strings, here-strings and bare words, with the variables in them.

use super::{
    DOUBLE_QUOTES, Expr, Fault, Parsed, Parser, SINGLE_QUOTES, ends_word, is_name_character,
};

/// A string that is being read: its finished parts, and the literal text after them.
#[derive(Default)]
struct Parts {
    finished: Vec<Expr>,
    text: String,
}

fn escaped(c: char) -> char {
    match c {
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    }
}

impl<'a> Parser<'a> {
    /// What follows a `$`.
    pub(super) fn variable_name(&mut self) -> Parsed<String> {
        let start = self.rest;
        if self.eat("{") {
            let name = self.take_while(|c| c != '}' && c != '{');
            return if self.eat("}") { Ok(name.to_owned()) } else { Err(Fault::Syntax) };
        }
        if self.take_while(is_name_character).is_empty() {
            if !self.eat("?") && !self.eat("$") && !self.eat("^") {
                return Err(Fault::Syntax);
            }
        } else if self.rest.strip_prefix(':').is_some_and(|it| it.starts_with(is_name_character)) {
            self.next();
            self.take_while(is_name_character);
        }
        Ok(self.since(start).to_owned())
    }

    /// What follows a `[`, up to its `]`. An attribute that holds code is not read.
    pub(super) fn bracketed(&mut self) -> Parsed<&'a str> {
        let (start, mut open) = (self.rest, 1_usize);
        loop {
            let inside = self.since(start);
            match self.next().ok_or(Fault::Syntax)? {
                '[' => open += 1,
                ']' if open == 1 => return Ok(inside),
                ']' => open -= 1,
                '{' => return Err(Fault::Syntax),
                quote @ ('\'' | '"') => {
                    self.take_while(|c| c != quote);
                    self.next();
                }
                _ => {}
            }
        }
    }

    pub(super) fn string(&mut self) -> Parsed<Expr> {
        let mut parts = Parts::default();
        let is_here = self.eat("@");
        let quote = self.next().ok_or(Fault::Syntax)?;
        if is_here {
            self.here_string(quote, &mut parts)?;
        } else {
            self.quoted(quote, &mut parts)?;
        }
        Ok(self.finished(parts))
    }

    pub(super) fn bare_word(&mut self) -> Parsed<Expr> {
        let mut parts = Parts::default();
        while let Some(c) = self.peek().filter(|c| !ends_word(*c)) {
            if self.rest.starts_with("`\n") || self.rest.starts_with("`\r\n") {
                break;
            }
            self.next();
            if SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c) {
                self.quoted(c, &mut parts)?;
            } else {
                self.expanded(c, &mut parts)?;
            }
        }
        Ok(self.finished(parts))
    }

    fn quoted(&mut self, opening: char, parts: &mut Parts) -> Parsed<()> {
        let expands = DOUBLE_QUOTES.contains(&opening);
        let quotes = if expands { DOUBLE_QUOTES } else { SINGLE_QUOTES };
        loop {
            let c = self.next().ok_or(Fault::Syntax)?;
            if !quotes.contains(&c) && expands {
                self.expanded(c, parts)?;
            } else if !quotes.contains(&c) {
                parts.text.push(c);
            } else if self.rest.starts_with(quotes) {
                parts.text.extend(self.next());
            } else {
                return Ok(());
            }
        }
    }

    fn here_string(&mut self, quote: char, parts: &mut Parts) -> Parsed<()> {
        self.take_while(|c| c.is_whitespace() && c != '\n');
        if !self.eat("\n") {
            return Err(Fault::Syntax);
        }
        let ends = [format!("\r\n{quote}@"), format!("\n{quote}@")];
        if self.eat(&format!("{quote}@")) {
            return Ok(());
        }
        while !ends.iter().any(|end| self.eat(end)) {
            let c = self.next().ok_or(Fault::Syntax)?;
            if DOUBLE_QUOTES.contains(&quote) {
                self.expanded(c, parts)?;
            } else {
                parts.text.push(c);
            }
        }
        Ok(())
    }

    /// Goes on from the character `c` of text in which `$` and the backtick have a meaning.
    fn expanded(&mut self, c: char, parts: &mut Parts) -> Parsed<()> {
        let starts_name = |c| is_name_character(c) || c == '{' || c == '?';
        let part = match c {
            '$' if self.eat("(") => Expr::Output(self.statements(")")?),
            '$' if self.rest.starts_with(starts_name) => Expr::Variable(self.variable_name()?),
            '`' => {
                let c = self.escape()?;
                parts.text.push(c);
                return Ok(());
            }
            _ => {
                parts.text.push(c);
                return Ok(());
            }
        };
        self.count_operand()?;
        parts.finished.extend([self.literal(&std::mem::take(&mut parts.text)), part]);
        Ok(())
    }

    /// What follows a backtick.
    fn escape(&mut self) -> Parsed<char> {
        if !self.eat("u{") {
            return self.next().map(escaped).ok_or(Fault::Syntax);
        }
        let code = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16);
        self.expect("}")?;
        code.ok().and_then(char::from_u32).ok_or(Fault::Syntax)
    }

    fn finished(&self, mut parts: Parts) -> Expr {
        let last = self.literal(&parts.text);
        if parts.finished.is_empty() {
            return last;
        }
        parts.finished.push(last);
        Expr::Joined(parts.finished)
    }
}
