//! The grammar of `cmd`. A command stays text, since its words are only known once it is expanded.

use crate::system::Exceeded;
use crate::system::limits::shell as limits;

pub(super) enum Node {
    Simple(String),
    /// Each node, with whether it is sure to run.
    List(Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
    /// The branches of `if`. Its condition is never decided.
    Either(Vec<Node>),
    For(Box<For>),
}

pub(super) struct For {
    /// What stands before the variable: `/f "tokens=1"`, `/r src`, `/d`.
    pub(super) options: Vec<String>,
    pub(super) variable: char,
    pub(super) set: String,
    pub(super) body: Node,
}

pub(super) enum Redirect {
    Input(String),
    Output { target: String, is_errors: bool, appends: bool },
}

pub(super) enum Fault {
    Syntax,
    Limit(Exceeded),
}

type Parsed<T> = Result<T, Fault>;

pub(super) struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    /// How many parentheses are open. With none, a closing one is text.
    groups: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { rest: source, depth: 0, groups: 0 }
    }

    /// The next line, with all that its parentheses hold.
    pub(super) fn line(&mut self) -> Option<Parsed<Node>> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() { None } else { Some(self.list()) }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.eat("");
        match self.rest.split_at_checked(word.len()) {
            Some((start, rest))
                if start.eq_ignore_ascii_case(word)
                    && (rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', '('])) =>
            {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    /// The text up to a character for which `ends` holds, outside quotes and without its carets.
    fn text(&mut self, ends: impl Fn(char) -> bool) -> String {
        let (mut text, mut is_quoted, mut characters) = (String::new(), false, self.rest.chars());
        while let Some(c) = characters.next().filter(|c| *c != '\n' && (is_quoted || !ends(*c))) {
            is_quoted ^= c == '"';
            if c == '^' && !is_quoted {
                text.extend(characters.find(|c| *c != '\r').filter(|c| *c != '\n'));
            } else if c != '\r' {
                text.push(c);
            }
            self.rest = characters.as_str();
        }
        text
    }

    fn word(&mut self) -> String {
        self.eat("");
        self.text(|c| c.is_whitespace() || "&|<>()".contains(c))
    }

    fn list(&mut self) -> Parsed<Node> {
        self.commands().map(Node::List)
    }

    fn commands(&mut self) -> Parsed<Vec<(bool, Node)>> {
        limits::NESTING.check(self.depth + 1).map_err(Fault::Limit)?;
        self.depth += 1;
        let mut nodes = vec![(true, self.pipeline()?)];
        loop {
            let is_sure = !self.eat("||");
            if is_sure && !self.eat("&&") && !self.eat("&") {
                self.depth -= 1;
                return Ok(nodes);
            }
            nodes.push((is_sure, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let mut stages = vec![self.command()?];
        while self.eat("") && !self.rest.starts_with("||") && self.eat("|") {
            stages.push(self.command()?);
        }
        Ok(Node::Pipeline(stages))
    }

    fn command(&mut self) -> Parsed<Node> {
        self.eat("@");
        if self.eat(":") || self.eat_word("rem") {
            self.text(|_| false);
            return Ok(Node::List(Vec::new()));
        } else if self.eat_word("if") {
            return self.choice();
        } else if self.eat_word("for") {
            return self.repetition();
        }
        let mut redirects = Vec::new();
        let node =
            if self.eat("(") { self.group(&mut redirects)? } else { self.simple(&mut redirects) };
        Ok(Node::Redirected(Box::new(node), redirects))
    }

    fn group(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Node> {
        let mut lines = Vec::new();
        self.groups += 1;
        loop {
            self.rest = self.rest.trim_start();
            if self.eat(")") {
                break;
            }
            if self.rest.is_empty() {
                return Err(Fault::Syntax);
            }
            lines.extend(self.commands()?);
        }
        self.groups -= 1;
        while let Some(is_errors) =
            [("2>", true), ("1>", false), (">", false)].into_iter().find(|(it, _)| self.eat(it))
        {
            redirects.extend(self.output(is_errors.1));
        }
        Ok(Node::List(lines))
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Node {
        let (mut text, in_group) = (String::new(), self.groups > 0);
        loop {
            text += &self.text(|c| "&|<>".contains(c) || (c == ')' && in_group));
            if self.eat("<") {
                redirects.push(Redirect::Input(self.word()));
            } else if self.eat(">") {
                let is_errors = text.ends_with(" 2") || text == "2";
                if is_errors || text.ends_with(" 1") {
                    text.pop();
                }
                redirects.extend(self.output(is_errors));
            } else {
                return Node::Simple(text);
            }
        }
    }

    /// What follows a `>`.
    fn output(&mut self, is_errors: bool) -> Option<Redirect> {
        if self.eat("&1") || self.eat("&2") {
            return None;
        }
        let appends = self.eat(">");
        Some(Redirect::Output { target: self.word(), is_errors, appends })
    }

    fn choice(&mut self) -> Parsed<Node> {
        self.eat_word("/i");
        self.eat_word("not");
        let first = self.word();
        if !["exist", "defined", "errorlevel"].iter().any(|it| first.eq_ignore_ascii_case(it))
            && !first.contains("==")
        {
            // `a == b`, `a ==b` or `a equ b`
            let operator = self.word();
            if !operator.starts_with("==") || operator == "==" {
                self.word();
            }
        } else if !first.contains("==") || first.ends_with("==") {
            self.word();
        }
        let mut branches = vec![self.list()?];
        if self.eat_word("else") {
            branches.push(self.list()?);
        }
        Ok(Node::Either(branches))
    }

    fn repetition(&mut self) -> Parsed<Node> {
        let mut options = Vec::new();
        while !self.eat_word("in") {
            options.push(Some(self.word()).filter(|it| !it.is_empty()).ok_or(Fault::Syntax)?);
        }
        let variable = options.pop().and_then(|it| it.chars().last()).ok_or(Fault::Syntax)?;
        if !self.eat("(") {
            return Err(Fault::Syntax);
        }
        let set = self.text(|c| c == ')');
        if !self.eat(")") || !self.eat_word("do") {
            return Err(Fault::Syntax);
        }
        Ok(Node::For(Box::new(For { options, variable, set, body: self.list()? })))
    }
}
