//! Scripts, blocks and the statements that start with a keyword.

use std::rc::Rc;

use super::{
    Block, Body, Course, DASHES, Expr, Fault, Loop, Operator, Parameter, Parsed, Parser, Statement,
    Switch, ends_word, is_name_character,
};
use crate::analysis::programs::powershell::operators::Test;
use crate::analysis::shell::among;

impl Parser<'_> {
    /// Fills `block` as it goes, so that what stands before a fault is kept.
    pub(super) fn script(&mut self, block: &mut Block) -> Parsed<()> {
        while self.eat_keyword("using") {
            self.take_while(|c| c != '\n' && c != ';');
        }
        let start = self.rest;
        if let Ok(attributes) = self.attributes()
            && self.eat_keyword("param")
        {
            block.can_rehearse = attributes.contains("supportsshouldprocess");
            block.parameters = self.parameters()?;
        } else {
            self.rest = start;
        }
        self.skip_separators();
        if !among("begin process end clean", &*self.keyword()) {
            return self.statements_into(&mut block.end);
        }
        loop {
            if self.eat_keyword("begin") {
                block.begin = self.body()?;
            } else if self.eat_keyword("process") {
                block.process = Some(self.body()?);
            } else if self.eat_keyword("end") || self.eat_keyword("clean") {
                block.end.extend(self.body()?);
            } else {
                return Ok(());
            }
            self.skip_separators();
        }
    }

    /// The types and attributes before a parameter, as one text in lower case.
    fn attributes(&mut self) -> Parsed<String> {
        let mut all = String::new();
        self.skip_lines();
        while self.eat("[") {
            all += &self.bracketed()?.to_lowercase();
            self.skip_lines();
        }
        Ok(all)
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        self.expect("(")?;
        let mut parameters = Vec::new();
        loop {
            let attributes = self.attributes()?;
            if self.eat(")") {
                return Ok(parameters);
            }
            self.expect("$")?;
            let name = self.variable_name()?.to_lowercase();
            self.skip_lines();
            let default = if self.eat("=") { Some(self.single_expression()?) } else { None };
            let is_switch = attributes.ends_with("switch");
            let is_piped = attributes.contains("valuefrompipeline");
            parameters.push(Parameter { name, is_switch, is_piped, default });
            self.skip_lines();
            self.eat(",");
        }
    }

    /// What follows an opening brace, up to the closing one.
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let (start, mut block) = (self.rest, Block::default());
        self.nested(|parser| parser.script(&mut block))?;
        block.written = self.spelling.part(self.since(start));
        self.expect("}")?;
        Ok(block)
    }

    pub(super) fn skip_separators(&mut self) {
        self.skip_lines();
        while self.eat(";") {
            self.skip_lines();
        }
    }

    fn statements_into(&mut self, body: &mut Body) -> Parsed<()> {
        loop {
            self.skip_separators();
            if matches!(self.peek(), None | Some(')' | '}')) {
                return Ok(());
            }
            if self.depth == 0 {
                self.operands = 0;
            }
            body.push(self.statement()?);
        }
    }

    /// The statements up to `closing`.
    pub(super) fn statements(&mut self, closing: &str) -> Parsed<Body> {
        let mut body = Vec::new();
        self.nested(|parser| parser.statements_into(&mut body))?;
        self.expect(closing)?;
        Ok(body)
    }

    fn body(&mut self) -> Parsed<Body> {
        self.expect("{")?;
        self.statements("}")
    }

    fn condition(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        self.group()
    }

    /// What follows an opening parenthesis, up to the closing one.
    pub(super) fn group(&mut self) -> Parsed<Statement> {
        self.skip_lines();
        let statement = self.nested(Self::chain)?;
        self.expect(")")?;
        Ok(statement)
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        if self.eat(":") {
            self.take_while(is_name_character);
            self.skip_lines();
        }
        let (start, keyword) = (self.rest, self.keyword());
        self.rest = self.rest.split_at(keyword.len()).1;
        match keyword.as_str() {
            "if" => self.choice(),
            "switch" => self.switch(),
            "foreach" => self.for_each(),
            "for" | "while" | "do" => Ok(Statement::Loop(Box::new(self.repetition(&keyword)?))),
            "try" => self.attempt(),
            "trap" => {
                self.attributes()?;
                Ok(Statement::Try(Vec::new(), vec![self.body()?], Vec::new()))
            }
            "function" | "filter" => self.function(keyword == "filter"),
            "return" => self.leave(Course::Return),
            "exit" | "throw" => self.leave(Course::Exit),
            "break" | "continue" => {
                self.skip_blanks();
                self.take_while(is_name_character);
                let course = if keyword == "break" { Course::Break } else { Course::Continue };
                Ok(Statement::Leave(course, None))
            }
            "enum" => {
                self.take_while(|c| c != '}');
                self.expect("}")?;
                Ok(Statement::Chain(Vec::new()))
            }
            "class" => Err(Fault::Class),
            "else" | "elseif" | "catch" | "finally" | "until" => Err(Fault::Syntax),
            _ => {
                self.rest = start;
                self.chain()
            }
        }
    }

    fn leave(&mut self, course: Course) -> Parsed<Statement> {
        self.skip_blanks();
        if matches!(self.peek(), None | Some('\n' | ';' | '}' | ')')) {
            return Ok(Statement::Leave(course, None));
        }
        Ok(Statement::Leave(course, Some(Box::new(self.chain()?))))
    }

    fn choice(&mut self) -> Parsed<Statement> {
        let mut branches = vec![(self.condition()?, self.body()?)];
        while self.eat_keyword("elseif") {
            branches.push((self.condition()?, self.body()?));
        }
        let otherwise = if self.eat_keyword("else") { self.body()? } else { Vec::new() };
        Ok(Statement::If(branches, otherwise))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let (mut test, mut reads_file) = (Test::Equal, false);
        self.skip_lines();
        while !reads_file && self.rest.starts_with(DASHES) {
            self.next();
            match self.take_while(char::is_alphabetic).chars().next() {
                Some('r' | 'R') => test = Test::Match,
                Some('w' | 'W') => test = Test::Like,
                Some('f' | 'F') => reads_file = true,
                _ => {}
            }
            self.skip_lines();
        }
        let subject = if reads_file { self.word_as_statement()? } else { self.condition()? };
        self.expect("{")?;
        let mut clauses = Vec::new();
        loop {
            self.skip_separators();
            if self.eat("}") {
                let test = Operator::test(test);
                let switch = Switch { subject, test, reads_file, clauses };
                return Ok(Statement::Switch(Box::new(switch)));
            }
            let pattern: Option<Expr> =
                if self.eat_keyword("default") { None } else { Some(self.word()?) };
            clauses.push((pattern, self.body()?));
        }
    }

    fn for_each(&mut self) -> Parsed<Statement> {
        self.expect("(")?;
        self.attributes()?;
        self.expect("$")?;
        let name = self.variable_name()?;
        if !self.eat_keyword("in") {
            return Err(Fault::Syntax);
        }
        Ok(Statement::ForEach(name, Box::new(self.group()?), self.body()?))
    }

    fn repetition(&mut self, keyword: &str) -> Parsed<Loop> {
        let mut repeated = Loop::default();
        match keyword {
            "while" => repeated.condition = Some(self.condition()?),
            "for" => {
                self.expect("(")?;
                repeated.start.extend(self.clause()?);
                repeated.condition = self.clause()?;
                repeated.step.extend(self.clause()?);
                self.expect(")")?;
            }
            _ => {
                (repeated.body, repeated.is_do) = (self.body()?, true);
                repeated.is_until = self.eat_keyword("until");
                if !repeated.is_until && !self.eat_keyword("while") {
                    return Err(Fault::Syntax);
                }
                repeated.condition = Some(self.condition()?);
                return Ok(repeated);
            }
        }
        repeated.body = self.body()?;
        Ok(repeated)
    }

    /// One of the three parts in the parentheses of `for`.
    fn clause(&mut self) -> Parsed<Option<Statement>> {
        self.skip_lines();
        let is_empty = matches!(self.peek(), Some(';' | ')'));
        let clause = if is_empty { None } else { Some(self.nested(Self::chain)?) };
        self.eat(";");
        Ok(clause)
    }

    fn attempt(&mut self) -> Parsed<Statement> {
        let (body, mut handlers) = (self.body()?, Vec::new());
        while self.eat_keyword("catch") {
            self.attributes()?;
            while self.eat(",") {
                self.attributes()?;
            }
            handlers.push(self.body()?);
        }
        let last = if self.eat_keyword("finally") { self.body()? } else { Vec::new() };
        Ok(Statement::Try(body, handlers, last))
    }

    fn function(&mut self, is_filter: bool) -> Parsed<Statement> {
        self.skip_lines();
        let name = self.take_while(|c| !ends_word(c)).to_lowercase();
        self.skip_lines();
        let parameters = if self.peek() == Some('(') { self.parameters()? } else { Vec::new() };
        self.expect("{")?;
        let mut block = self.block()?;
        block.parameters.extend(parameters);
        if is_filter {
            block.process = Some(std::mem::take(&mut block.end));
        }
        let name = name.rsplit(':').next().unwrap_or(&name).to_owned();
        Ok(Statement::Function(name, Rc::new(block)))
    }
}
