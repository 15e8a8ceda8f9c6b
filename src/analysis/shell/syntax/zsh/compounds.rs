//! Groups, branches, loops and functions, each in its long and its short forms.

use std::rc::Rc;

use super::commands::ZshGrammar;
use crate::analysis::shell::syntax::grammar::SYNTAX_ERROR;
use crate::analysis::shell::syntax::statements::Parsed;
use crate::analysis::shell::syntax::words::Quoting;
use crate::analysis::shell::syntax::{Arm, ForEach, Loop, Node, Piece, Word};
use crate::model::Gap;
use crate::system::limits::shell as limits;

/// zsh's own name for a function that has none.
const ANONYMOUS: &str = "(anon)";

impl ZshGrammar<'_, '_> {
    /// The compound command that starts here, if one does.
    pub(super) fn compound(&mut self) -> Parsed<Option<Node>> {
        let keyword = self.keyword();
        let read: fn(&mut Self) -> Parsed<Node> = match keyword {
            "if" => Self::branches,
            "while" => |grammar| grammar.conditional_loop(true),
            "until" => |grammar| grammar.conditional_loop(false),
            "for" => Self::for_loop,
            "foreach" => Self::foreach,
            "select" => |grammar| grammar.loop_over(true, Self::loop_body),
            "repeat" => Self::repeat,
            "case" => Self::case,
            "function" => Self::function,
            _ => return self.bracketed(),
        };
        self.parser.eat(keyword);
        read(self).map(Some)
    }

    fn bracketed(&mut self) -> Parsed<Option<Node>> {
        Ok(Some(if let Some(expression) = self.parser.double_parentheses() {
            self.arithmetic(expression)?
        } else if self.eat_empty_parentheses() {
            self.definition(&[])?
        } else if self.eat("(") {
            let body = self.list()?;
            self.expect(")")?;
            Node::Subshell(body.into())
        } else if self.ahead().starts_with('{') {
            let body = self.group()?;
            if self.eat_keyword("always") {
                Node::Always(body.into(), self.group()?.into())
            } else {
                body
            }
        } else if matches!(self.ahead().as_bytes(), [b'[', b'[', b' ' | b'\t' | b'\n', ..]) {
            let opening = self.parser.word()?;
            let words = self.parser.test_words(opening)?;
            Node::Simple(self.written(words, Vec::new()))
        } else {
            return Ok(None);
        }))
    }

    fn arithmetic(&mut self, expression: &str) -> Parsed<Node> {
        Ok(Node::Arithmetic(self.parser.inner(expression, Quoting::Document)?))
    }

    fn group(&mut self) -> Parsed<Node> {
        self.skip_lines();
        self.expect("{")?;
        self.braces += 1;
        let body = self.list()?;
        self.braces -= 1;
        self.expect("}")?;
        Ok(body)
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Node> {
        let body = self.list()?;
        self.expect(closer)?;
        Ok(body)
    }

    fn branches(&mut self) -> Parsed<Node> {
        let mut branches = Vec::new();
        loop {
            let condition = self.list()?;
            let is_long = self.eat_keyword("then");
            if is_long {
                branches.push((condition, self.list()?));
            } else if self.ahead().starts_with('{') {
                branches.push((condition, self.group()?));
            } else {
                branches.push((condition, self.chain()?));
                return Ok(Node::If(branches, None));
            }
            if self.eat_keyword("elif") {
                continue;
            }
            let mut otherwise = None;
            if self.eat_keyword("else") {
                self.skip_separators();
                let is_braced = !is_long && self.ahead().starts_with('{');
                otherwise =
                    Some(if is_braced { self.group() } else { self.list_until("fi") }?.into());
            } else if is_long {
                self.expect("fi")?;
            }
            return Ok(Node::If(branches, otherwise));
        }
    }

    fn loop_body(&mut self) -> Parsed<Node> {
        self.skip_separators();
        if self.eat_keyword("do") {
            self.list_until("done")
        } else if self.ahead().starts_with('{') {
            self.group()
        } else {
            self.chain()
        }
    }

    fn conditional_loop(&mut self, proceeds_on: bool) -> Parsed<Node> {
        let condition = self.list()?;
        // With no `do`, the condition may have taken all that follows.
        let is_empty = self.keyword() != "do" && self.ends_list();
        let body = if is_empty { Node::List(Vec::new()) } else { self.loop_body()? };
        Ok(Node::Loop(Loop { condition, proceeds_on, body, step: None }.into()))
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.parser.skip_blanks();
        let Some(head) = self.parser.double_parentheses() else {
            return self.loop_over(false, Self::loop_body);
        };
        let mut parts = head.splitn(3, ';');
        let mut next = || self.arithmetic(parts.next().ok_or(SYNTAX_ERROR)?.trim());
        let (start, condition, step) = (next()?, next()?, Some(next()?));
        let repeated = Loop { condition, proceeds_on: true, body: self.loop_body()?, step };
        Ok(Node::List(vec![start, Node::Loop(repeated.into())]))
    }

    fn foreach(&mut self) -> Parsed<Node> {
        self.loop_over(false, |grammar| {
            grammar.skip_separators();
            let is_usual = grammar.keyword() == "do" || grammar.ahead().starts_with('{');
            if is_usual { grammar.loop_body() } else { grammar.list_until("end") }
        })
    }

    /// `NAME.. in WORD..` or `NAME.. (WORD..)`, and then what `body` reads.
    fn loop_over(&mut self, chooses: bool, body: fn(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        self.parser.skip_blanks();
        let name = self.parser.take_name().to_owned();
        if name.is_empty() {
            return Err(SYNTAX_ERROR);
        }
        let mut further_names = Vec::new();
        while !matches!(self.keyword(), "in" | "do") {
            match self.parser.take_name() {
                "" => break,
                name => further_names.push(name.to_owned()),
            }
            limits::WORDS.check(further_names.len())?;
        }
        self.skip_lines();
        let mut words = None;
        if self.eat("(") {
            words = Some(self.parser.elements()?);
        } else if self.eat_keyword("in") {
            let listed = words.insert(Vec::new());
            while let Some(word) = self.word()? {
                listed.push(word);
            }
        }
        Ok(Node::For(ForEach { name, further_names, words, chooses, body: body(self)? }.into()))
    }

    fn repeat(&mut self) -> Parsed<Node> {
        let count = self.word()?.ok_or(SYNTAX_ERROR)?;
        let body = self.loop_body()?;
        let rounds = count.bare().and_then(|count| count.parse::<usize>().ok());
        if let Some(rounds) = rounds.filter(|rounds| (1..=limits::ROUNDS.most()).contains(rounds)) {
            let words = Some(vec![Word::of(vec![Piece::Bare(format!("{{1..{rounds}}}"))])]);
            let (name, further_names) = ("_".to_owned(), Vec::new());
            return Ok(Node::For(
                ForEach { name, further_names, words, chooses: false, body }.into(),
            ));
        }
        let condition = Node::Arithmetic(Word::of(vec![Piece::Gap(Gap::Any)]));
        let repeated = Loop { condition, proceeds_on: true, body, step: None };
        Ok(Node::List(vec![Node::Arithmetic(count), Node::Loop(repeated.into())]))
    }

    fn case(&mut self) -> Parsed<Node> {
        let subject = self.word()?.ok_or(SYNTAX_ERROR)?;
        self.skip_separators();
        let is_braced = self.eat("{");
        if !is_braced {
            self.expect("in")?;
        }
        self.braces += usize::from(is_braced);
        let mut arms = Vec::new();
        loop {
            self.skip_separators();
            let is_over = if is_braced { self.eat("}") } else { self.eat_keyword("esac") };
            if is_over {
                self.braces -= usize::from(is_braced);
                return Ok(Node::Case(subject, arms));
            }
            let (patterns, body) = (self.patterns()?, self.list()?);
            let falls_through =
                self.parser.eat_any(&[";;", ";&", ";|"]).is_some_and(|it| it != ";;");
            arms.push(Arm { patterns, body, falls_through });
        }
    }

    /// Those of one arm. In `(a | b)` they are read as one, a group that matches the same.
    fn patterns(&mut self) -> Parsed<Vec<Word>> {
        let mut patterns = Vec::new();
        loop {
            let is_enclosed = patterns.is_empty() && self.ahead().starts_with('(');
            let mut pattern = self.word()?.unwrap_or_default();
            for piece in &mut pattern.pieces {
                if let Piece::Bare(text) = piece {
                    text.retain(|c| !c.is_ascii_whitespace());
                }
            }
            patterns.push(pattern);
            if !self.eat("|") {
                return if self.eat(")") || is_enclosed { Ok(patterns) } else { Err(SYNTAX_ERROR) };
            }
        }
    }

    fn function(&mut self) -> Parsed<Node> {
        let mut names = Vec::new();
        while !self.ahead().starts_with('{')
            && let Some(name) = self.word()?
        {
            names.push(name);
        }
        self.eat_empty_parentheses();
        self.definition(&names)
    }

    /// The body of a function with these names. One that has none is called at once.
    pub(super) fn definition(&mut self, names: &[Word]) -> Parsed<Node> {
        self.skip_separators();
        self.parser.depth += 1;
        let body = self.command();
        self.parser.depth -= 1;
        let body = Rc::new(body?);
        let define = |name: &str| Node::Function(name.to_owned(), Rc::clone(&body));
        if !names.is_empty() {
            return Ok(Node::List(
                names.iter().map(|it| define(it.bare().unwrap_or(""))).collect(),
            ));
        }
        let (at, mut redirects) = (self.parser.at, Vec::new());
        let mut words =
            vec![Word { pieces: vec![Piece::Quoted(ANONYMOUS.to_owned())], span: at..at }];
        words.extend(self.arguments(&mut redirects)?);
        Ok(Node::List(vec![define(ANONYMOUS), Node::Simple(self.written(words, redirects))]))
    }
}
