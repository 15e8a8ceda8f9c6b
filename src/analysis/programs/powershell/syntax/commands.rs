//! Pipelines, assignments, and the arguments of a command.

use super::{
    Argument, Assignment, Command, DASHES, DOUBLE_QUOTES, Expr, Fault, Operator, Parsed, Parser,
    Pipeline, Redirect, SINGLE_QUOTES, Stage, Statement, ends_word, is_name_character,
};

impl<'a> Parser<'a> {
    /// An assignment, or pipelines that are joined by `&&` and `||`.
    pub(super) fn chain(&mut self) -> Parsed<Statement> {
        let start = self.rest;
        let first = self.stage()?;
        if first.command.is_none() && first.redirects.is_empty() {
            let symbols = ["=", "+=", "-=", "*=", "/=", "%=", "??="];
            if let Some(symbol) = symbols.into_iter().find(|symbol| self.eat(symbol)) {
                self.skip_lines();
                let value = self.nested(Self::statement)?;
                let operator = Operator::named(symbol.trim_end_matches('='));
                let written = self.written(start);
                let assignment = Assignment { written, target: first.head, operator, value };
                return Ok(Statement::Assign(Box::new(assignment)));
            }
        }
        let mut pipelines = vec![self.pipeline(start, first)?];
        while self.eat("&&") || self.eat("||") {
            self.skip_lines();
            let (start, first) = (self.rest, self.stage()?);
            pipelines.push(self.pipeline(start, first)?);
        }
        if !self.eat("&") && !matches!(self.peek(), None | Some('\n' | ';' | ')' | '}')) {
            return Err(Fault::Syntax);
        }
        Ok(match <[Pipeline; 1]>::try_from(pipelines) {
            Ok([only]) => Statement::Pipeline(only),
            Err(several) => Statement::Chain(several),
        })
    }

    fn pipeline(&mut self, start: &'a str, first: Stage) -> Parsed<Pipeline> {
        let mut stages = vec![first];
        loop {
            // The bar may start the next line.
            let end = self.rest;
            self.skip_lines();
            if self.rest.starts_with("||") || !self.eat("|") {
                self.rest = end;
                return Ok(Pipeline { written: self.written(start), stages });
            }
            self.skip_lines();
            let stage = self.stage()?;
            if stage.command.is_none() {
                return Err(Fault::Syntax);
            }
            stages.push(stage);
        }
    }

    /// One word, as a statement that has its value.
    pub(super) fn word_as_statement(&mut self) -> Parsed<Statement> {
        let start = self.rest;
        let stages = vec![Stage { head: self.word()?, command: None, redirects: Vec::new() }];
        Ok(Statement::Pipeline(Pipeline { written: self.written(start), stages }))
    }

    fn stage(&mut self) -> Parsed<Stage> {
        let follows_dot = |c: char| c.is_whitespace() || "$({'\"".contains(c);
        let is_sourced = self.rest.strip_prefix('.').is_some_and(|it| it.starts_with(follows_dot));
        let mut redirects = Vec::new();
        if is_sourced || self.rest.starts_with('&') {
            self.next();
            self.skip_blanks();
        } else if self.starts_expression() {
            let head = self.expression()?;
            self.skip_blanks();
            while self.redirect(&mut redirects)? {
                self.skip_blanks();
            }
            return Ok(Stage { head, command: None, redirects });
        }
        let (head, mut arguments) = (self.word()?, Vec::new());
        loop {
            self.skip_blanks();
            if matches!(self.peek(), None | Some('\n' | ';' | '|' | '&' | ')' | '}')) {
                let command = Some(Command { is_sourced, arguments });
                return Ok(Stage { head, command, redirects });
            }
            if self.eat("--%") {
                let words = self.take_while(|c| c != '\n' && c != '|').split_whitespace();
                arguments
                    .extend(words.map(|it| Argument::Bare(self.literal(it.trim_matches('"')))));
            } else if !self.redirect(&mut redirects)? {
                arguments.push(self.argument()?);
            }
        }
    }

    fn starts_expression(&self) -> bool {
        let opens = |c: char| "$(@[{!,+".contains(c) || is_quote(c) || DASHES.contains(&c);
        self.rest.starts_with(opens) || self.number_length(false).is_some()
    }

    /// Takes a redirection, if one comes next. One that merges two streams changes nothing here.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        let numbered = self.rest.strip_prefix(['1', '2', '3', '4', '5', '6', '*']);
        let Some(rest) = numbered.unwrap_or(self.rest).strip_prefix('>') else { return Ok(false) };
        let takes_output = self.rest.starts_with(['>', '1', '*']);
        self.rest = rest;
        if !self.eat("&1") && !self.eat("&2") {
            let appends = self.eat(">");
            self.skip_blanks();
            redirects.push(Redirect { takes_output, appends, target: self.word()? });
        }
        Ok(true)
    }

    fn argument(&mut self) -> Parsed<Argument> {
        let start = self.rest;
        if self.eat("@") {
            let name = self.take_while(is_name_character);
            if !name.is_empty() && self.peek().is_none_or(ends_word) {
                return Ok(Argument::Splat(name.to_owned()));
            }
        } else if self.next().is_some_and(|c| DASHES.contains(&c))
            && self.rest.starts_with(|c: char| c.is_alphabetic() || c == '?')
        {
            let name = self.take_while(|c| is_name_character(c) || c == '?').to_owned();
            if self.peek().is_none_or(|c| ends_word(c) && c != ',') {
                return Ok(Argument::Parameter(name, None));
            }
            if self.eat(":") {
                self.skip_blanks();
                return Ok(Argument::Parameter(name, Some(self.words()?)));
            }
        }
        self.rest = start;
        let is_bare = !self.rest.starts_with(|c| is_quote(c) || "$(@{".contains(c));
        let value = self.words()?;
        Ok(if is_bare { Argument::Bare(value) } else { Argument::Value(value) })
    }

    /// A word, or several with commas between them.
    fn words(&mut self) -> Parsed<Expr> {
        self.eat(",");
        let mut words = vec![self.word()?];
        self.skip_blanks();
        while self.eat(",") {
            self.skip_lines();
            words.push(self.word()?);
            self.skip_blanks();
        }
        Ok(match <[Expr; 1]>::try_from(words) {
            Ok([only]) => only,
            Err(several) => Expr::List(several),
        })
    }

    /// One argument of a command, or its name.
    pub(super) fn word(&mut self) -> Parsed<Expr> {
        self.count_operand()?;
        let start = self.rest;
        let is_bracket = ["(", "{", "$(", "@(", "@{"].iter().any(|it| start.starts_with(it));
        if is_bracket || start.strip_prefix('@').unwrap_or(start).starts_with(is_quote) {
            return self.postfix();
        }
        if self.eat("$") && self.variable_name().is_ok() {
            let is_whole = self.peek().is_none_or(|c| ends_word(c) || c == '>');
            if is_whole || self.starts_access() {
                self.rest = start;
                return self.postfix();
            }
        }
        self.rest = start;
        if let Some(length) = self.number_length(true) {
            // A program gets `007` as it is spelled.
            let digits = start.split_at(length).0;
            if digits.parse::<i64>().is_ok_and(|number| number.to_string() == digits) {
                return self.postfix();
            }
        }
        if self.peek().is_none_or(|c| ends_word(c) || c == '<') {
            return Err(Fault::Syntax);
        }
        self.bare_word()
    }
}

fn is_quote(c: char) -> bool {
    SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c)
}
