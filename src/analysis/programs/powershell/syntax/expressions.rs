//! Operators, members, and the values that they work on.

use std::rc::Rc;

use super::{
    Access, DASHES, DOUBLE_QUOTES, Expr, Fault, Operator, Parsed, Parser, SINGLE_QUOTES, ends_word,
    is_name_character, type_name,
};
use crate::analysis::shell::{Text, among};

/// The suffixes of a size, each 1024 times the one before.
const UNITS: [&str; 5] = ["", "kb", "mb", "gb", "tb"];

fn number(spelled: &str) -> Expr {
    let spelled = spelled.to_ascii_lowercase();
    let (digits, unit) = spelled.split_at(spelled.trim_end_matches(char::is_alphabetic).len());
    let power = (0..).zip(UNITS).find(|(_, name)| *name == unit).map(|(power, _)| power);
    let whole = digits.parse::<i64>().ok().zip(power);
    match whole.and_then(|(whole, power)| whole.checked_mul(1024_i64.pow(power))) {
        Some(number) => Expr::Number(number),
        None if unit.is_empty() => Expr::Text(Box::new(spelled.into())),
        None => Expr::Text(Box::new(Text::unknown_name())),
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.conditional(true)
    }

    /// An expression that a comma ends: an argument of a method, or a default.
    pub(super) fn single_expression(&mut self) -> Parsed<Expr> {
        self.skip_lines();
        self.nested(|parser| parser.conditional(false))
    }

    fn conditional(&mut self, takes_commas: bool) -> Parsed<Expr> {
        let first = self.binary(0, takes_commas)?;
        if self.rest.starts_with("??") || !self.eat("?") {
            return Ok(first);
        }
        let then = self.single_expression()?;
        self.expect(":")?;
        Ok(Expr::Choice(Box::new([first, then, self.single_expression()?])))
    }

    /// Operands that are joined by operators which bind at least as tightly as `least`.
    fn binary(&mut self, least: u8, takes_commas: bool) -> Parsed<Expr> {
        let (first, mut rest) = (self.list(takes_commas)?, Vec::new());
        loop {
            let start = self.rest;
            match self.operator() {
                Some(operator) if operator.precedence() >= least => {
                    self.skip_lines();
                    rest.push((operator, self.binary(operator.precedence() + 1, takes_commas)?));
                }
                _ => {
                    self.rest = start;
                    return Ok(if rest.is_empty() {
                        first
                    } else {
                        Expr::Chain(first.into(), rest)
                    });
                }
            }
        }
    }

    fn operator(&mut self) -> Option<Operator> {
        let start = self.rest;
        let is_dash = self.rest.starts_with(DASHES);
        if !self.eat("..") && !self.eat("??") {
            self.next();
        }
        if is_dash && self.rest.starts_with(char::is_alphabetic) {
            return Operator::named(&self.take_while(char::is_alphabetic).to_lowercase());
        }
        // `+=` assigns, and `*>` redirects.
        if self.rest.starts_with(['=', '>']) {
            return None;
        }
        let symbol = if is_dash { "-" } else { self.since(start) };
        if symbol.starts_with(char::is_alphabetic) { None } else { Operator::named(symbol) }
    }

    fn list(&mut self, takes_commas: bool) -> Parsed<Expr> {
        let first = self.unary()?;
        self.skip_blanks();
        if !takes_commas || !self.rest.starts_with(',') {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") {
            self.skip_lines();
            items.push(self.unary()?);
            self.skip_blanks();
        }
        Ok(Expr::List(items))
    }

    fn operand(&mut self) -> Parsed<Box<Expr>> {
        self.skip_lines();
        Ok(Box::new(self.nested(Self::unary)?))
    }

    fn unary(&mut self) -> Parsed<Expr> {
        self.count_operand()?;
        if self.eat("++") {
            return Ok(Expr::Step(self.operand()?, 1));
        } else if self.eat("--") {
            return Ok(Expr::Step(self.operand()?, -1));
        } else if self.eat("!") {
            return Ok(Expr::Not(self.operand()?));
        } else if self.eat(",") {
            return Ok(Expr::List(vec![*self.operand()?]));
        } else if self.eat("+") {
            return Ok(*self.operand()?);
        } else if self.rest.starts_with(DASHES) {
            self.next();
            return self.dashed();
        }
        let value = self.postfix()?;
        let Expr::Type(name) = &value else {
            let step = if self.eat("++") { 1 } else { -i64::from(self.eat("--")) };
            return Ok(if step == 0 { value } else { Expr::Step(value.into(), step) });
        };
        self.skip_blanks();
        let is_cast =
            self.rest.starts_with(|c: char| "$(@[{!'\"".contains(c) || c.is_ascii_digit());
        Ok(if is_cast { Expr::Cast(name.clone(), self.operand()?) } else { value })
    }

    /// What follows a dash that starts an operand.
    fn dashed(&mut self) -> Parsed<Expr> {
        let name = self.take_while(char::is_alphabetic).to_lowercase();
        let operand = self.operand()?;
        let (first, operator, second) = match name.as_str() {
            "not" => return Ok(Expr::Not(operand)),
            "" | "bnot" => (Box::new(Expr::Number(0)), "-", *operand),
            "join" => (operand, "join", self.literal("")),
            "split" => (operand, "split", self.literal(r"\s+")),
            _ => return Err(Fault::Syntax),
        };
        Ok(Expr::Chain(first, vec![(Operator::named(operator).ok_or(Fault::Syntax)?, second)]))
    }

    pub(super) fn starts_access(&self) -> bool {
        let rest = self.rest.strip_prefix('?').unwrap_or(self.rest);
        let member = rest.strip_prefix("::").or(rest.strip_prefix('.'));
        let starts_name = |c: char| is_name_character(c) || "$('\"".contains(c);
        rest.starts_with('[') || member.is_some_and(|it| it.starts_with(starts_name))
    }

    /// A value with its members, indexes and calls.
    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let (value, mut accesses) = (self.primary()?, Vec::new());
        // In `[string][char]$a` the second bracket is a cast.
        let is_cast = matches!(value, Expr::Type(_)) && self.rest.starts_with('[');
        while !is_cast && (self.starts_access() || self.breaks_after_dot()) {
            self.count_operand()?;
            self.eat("?");
            accesses.push(self.access()?);
        }
        Ok(if accesses.is_empty() { value } else { Expr::Access(value.into(), accesses) })
    }

    fn breaks_after_dot(&self) -> bool {
        self.rest.starts_with(".\n") || self.rest.starts_with(".\r\n")
    }

    fn access(&mut self) -> Parsed<Access> {
        if self.eat("[") {
            self.skip_lines();
            let index = self.nested(Self::expression)?;
            self.expect("]")?;
            return Ok(Access::Index(index));
        }
        if !self.eat("::") {
            self.next();
        }
        self.skip_lines();
        let name = match self.take_while(is_name_character) {
            "" => self.primary()?,
            name => self.literal(name),
        };
        if self.eat("{") {
            return Ok(Access::Method(name, vec![Expr::Block(Rc::new(self.block()?))]));
        }
        if !self.eat("(") {
            return Ok(Access::Member(name));
        }
        let mut arguments = Vec::new();
        self.skip_lines();
        while !self.eat(")") {
            arguments.push(self.single_expression()?);
            self.skip_lines();
            if !self.eat(",") && !self.rest.starts_with(')') {
                return Err(Fault::Syntax);
            }
        }
        Ok(Access::Method(name, arguments))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let quoted = self.rest.strip_prefix('@').unwrap_or(self.rest);
        Ok(if quoted.starts_with(SINGLE_QUOTES) || quoted.starts_with(DOUBLE_QUOTES) {
            self.string()?
        } else if self.eat("(") {
            Expr::Group(Box::new(self.group()?))
        } else if self.eat("$(") {
            Expr::Output(self.statements(")")?)
        } else if self.eat("@(") {
            Expr::Array(self.statements(")")?)
        } else if self.eat("@{") {
            self.nested(Self::table)?
        } else if self.eat("{") {
            Expr::Block(Rc::new(self.block()?))
        } else if self.eat("$") {
            Expr::Variable(self.variable_name()?)
        } else if self.eat("[") {
            Expr::Type(type_name(self.bracketed()?))
        } else {
            let length = self.number_length(false).ok_or(Fault::Syntax)?;
            let (spelled, rest) = self.rest.split_at(length);
            self.rest = rest;
            number(spelled)
        })
    }

    /// The length of the number that comes next. As a word of a command it must stand alone.
    pub(super) fn number_length(&self, is_word: bool) -> Option<usize> {
        let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let whole = digits(self.rest);
        let fraction = self.rest.get(whole..)?.strip_prefix('.').map_or(0, digits);
        let length = if fraction > 0 { whole + 1 + fraction } else { whole };
        let rest = self.rest.get(length..)?;
        let (suffix, rest) =
            rest.split_at(rest.find(|c| !is_name_character(c)).unwrap_or(rest.len()));
        let suffix = suffix.to_ascii_lowercase();
        let is_exponent = suffix.strip_prefix('e').is_some_and(|it| it.parse::<u8>().is_ok());
        let is_hex = self.rest.starts_with("0x");
        let is_number = suffix.is_empty() || among("kb mb gb tb pb l d", &*suffix);
        let goes_on = match rest.chars().next() {
            Some(c) if is_word => !ends_word(c),
            Some('.') => !rest.starts_with(".."),
            next => next == Some('\\'),
        };
        let fits = length > 0 && (is_number || is_exponent || is_hex) && !goes_on;
        if fits { Some(length + suffix.len()) } else { None }
    }

    fn table(&mut self) -> Parsed<Expr> {
        let mut entries = Vec::new();
        loop {
            self.skip_separators();
            if self.eat("}") {
                return Ok(Expr::Table(entries));
            }
            let key = match self.take_while(is_name_character) {
                "" => self.unary()?,
                name => self.literal(name),
            };
            self.expect("=")?;
            self.skip_lines();
            entries.push((key, self.statement()?));
        }
    }
}
