//! Lists, pipelines, simple commands and their redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::analysis::shell::among;
use crate::analysis::shell::syntax::documents::HereDocument;
use crate::analysis::shell::syntax::grammar::{SYNTAX_ERROR, sequence};
use crate::analysis::shell::syntax::statements::{Parsed, ShellParser};
use crate::analysis::shell::syntax::{
    Direction, Node, Piece, Redirect, Simple, Word, is_name, number_range,
};
use crate::system::limits::shell as limits;

/// Reserved words that end a list.
const CLOSERS: &str = "then else elif fi do done esac end";
/// Longest first. A `|` or `!` may follow those that write.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "&>>", ">>&", "<<", ">>", "<&", ">&", "<>", "&>", "<", ">"];

/// The parser while it reads one statement.
pub(super) struct ZshGrammar<'p, 'a> {
    pub(super) parser: &'p mut ShellParser<'a>,
    /// The here-documents whose text starts on the next line.
    documents: Vec<(Rc<OnceCell<Word>>, HereDocument)>,
    /// How many groups in braces are open.
    pub(super) braces: usize,
    tokens: usize,
}

impl ShellParser<'_> {
    /// The next command at the top, with the rest of its line if it has a here-document.
    pub(in crate::analysis::shell::syntax) fn zsh_statement(&mut self) -> Parsed<Option<Node>> {
        let mut grammar = ZshGrammar::new(self);
        let mut nodes = Vec::new();
        grammar.skip_separators();
        while !grammar.parser.rest().is_empty() && (nodes.is_empty() || grammar.awaits_document()) {
            let (node, is_separated) = grammar.job()?;
            if !is_separated && !grammar.parser.rest().is_empty() {
                return Err(SYNTAX_ERROR);
            }
            nodes.push(node);
            grammar.skip_separators();
        }
        Ok(if nodes.is_empty() { None } else { Some(sequence(nodes.into_iter(), Node::List)) })
    }

    /// The commands up to the `)` of a substitution.
    pub(in crate::analysis::shell::syntax) fn zsh_list(&mut self) -> Parsed<Node> {
        ZshGrammar::new(self).list()
    }
}

impl<'p, 'a> ZshGrammar<'p, 'a> {
    fn new(parser: &'p mut ShellParser<'a>) -> Self {
        Self { parser, documents: Vec::new(), braces: 0, tokens: 0 }
    }

    fn awaits_document(&self) -> bool {
        !self.documents.is_empty()
    }

    /// What follows the blanks.
    pub(super) fn ahead(&mut self) -> &'a str {
        self.parser.skip_blanks();
        self.parser.rest()
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.parser.skip_blanks();
        self.parser.eat(text)
    }

    /// The next word if it is all lower-case letters, as a reserved one is.
    pub(super) fn keyword(&mut self) -> &'a str {
        let rest = self.ahead();
        let (word, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_lowercase).count());
        let ends = after.chars().next().is_none_or(|c| " \t\n;&|<>()}".contains(c));
        if ends { word } else { "" }
    }

    pub(super) fn eat_keyword(&mut self, word: &str) -> bool {
        self.keyword() == word && self.parser.eat(word)
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        let is_word = text.starts_with(char::is_alphabetic);
        let found = if is_word { self.eat_keyword(text) } else { self.eat(text) };
        if found { Ok(()) } else { Err(SYNTAX_ERROR) }
    }

    pub(super) fn skip_lines(&mut self) {
        while self.eat("\n") {
            for (word, document) in std::mem::take(&mut self.documents) {
                word.get_or_init(|| Word::of(self.parser.here_document(&document)));
            }
        }
    }

    pub(super) fn skip_separators(&mut self) {
        self.skip_lines();
        while !self.ends_arm() && self.parser.eat(";") {
            self.skip_lines();
        }
    }

    fn ends_arm(&mut self) -> bool {
        matches!(self.ahead().as_bytes(), [b';', b';' | b'&' | b'|', ..])
    }

    pub(super) fn ends_list(&mut self) -> bool {
        let rest = self.ahead();
        rest.is_empty()
            || rest.starts_with([')', '}'])
            || self.ends_arm()
            || among(CLOSERS, self.keyword())
    }

    /// It also ends after a command that has no separator, as the condition of a short form does.
    pub(super) fn list(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_separators();
            if self.ends_list() {
                break;
            }
            let (node, is_separated) = self.job()?;
            nodes.push(node);
            if !is_separated {
                break;
            }
        }
        Ok(sequence(nodes.into_iter(), Node::List))
    }

    /// A chain, and whether a separator follows it.
    fn job(&mut self) -> Parsed<(Node, bool)> {
        let node = self.chain()?;
        if self.eat("&") {
            self.parser.eat_any(&["!", "|"]);
            return Ok((Node::Background(node.into()), true));
        }
        Ok((node, self.ahead().starts_with([';', '\n'])))
    }

    pub(super) fn chain(&mut self) -> Parsed<Node> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some(operator) = self.operator(&["&&", "||"]) {
            rest.push((operator == "&&", self.pipeline()?));
        }
        Ok(if rest.is_empty() { first } else { Node::Chain(first.into(), rest) })
    }

    /// After one of these, the command may go on in the next line.
    fn operator(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.parser.skip_blanks();
        let found = self.parser.eat_any(choices)?;
        self.skip_lines();
        Some(found)
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let mut is_negated = false;
        loop {
            if self.eat("! ") {
                is_negated = !is_negated;
            } else if !self.eat_keyword("time") && !self.eat_keyword("coproc") {
                break;
            }
        }
        let mut stages = vec![self.command()?];
        while !self.ahead().starts_with("||") && self.operator(&["|&", "|"]).is_some() {
            // Output that is redirected goes into the pipe as well.
            if let Some(Node::Simple(command) | Node::Redirected(_, command)) = stages.last_mut()
                && command.files_on(1) > 0
            {
                let word = Word::of(vec![Piece::Quoted("/dev/stdout".to_owned())]);
                let direction = Direction::Append;
                command.redirects.push(Redirect { descriptor: 1, variable: None, direction, word });
            }
            stages.push(self.command()?);
        }
        let node = sequence(stages.into_iter(), Node::Pipeline);
        Ok(if is_negated { Node::Not(node.into()) } else { node })
    }

    pub(super) fn command(&mut self) -> Parsed<Node> {
        self.count_token()?;
        while self.eat_keyword("nocorrect") {}
        let mut redirects = self.redirects()?;
        limits::NESTING.check(self.parser.depth)?;
        self.parser.depth += 1;
        let compound = self.compound();
        self.parser.depth -= 1;
        let Some(node) = compound? else { return self.simple(redirects) };
        redirects.extend(self.redirects()?);
        if redirects.is_empty() {
            return Ok(node);
        }
        Ok(Node::Redirected(node.into(), self.written(Vec::new(), redirects)))
    }

    fn simple(&mut self, mut redirects: Vec<Redirect>) -> Parsed<Node> {
        if redirects.is_empty() && self.ends_list() {
            return Err(SYNTAX_ERROR);
        }
        let words = self.arguments(&mut redirects)?;
        if !words.is_empty() && self.eat_empty_parentheses() {
            return self.definition(&words);
        }
        if words.is_empty() && redirects.is_empty() {
            return Err(SYNTAX_ERROR);
        }
        Ok(Node::Simple(self.written(words, redirects)))
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.parser.at;
        let found = self.eat("(") && self.eat(")");
        if !found {
            self.parser.at = start;
        }
        found
    }

    pub(super) fn written(&self, words: Vec<Word>, redirects: Vec<Redirect>) -> Simple {
        Simple::cut_from(self.parser.source, self.parser.spelling, words, redirects)
    }

    /// The words up to the end of a command. The redirections among them go to `redirects`.
    pub(super) fn arguments(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            redirects.extend(self.redirects()?);
            match self.word()? {
                Some(word) => words.push(word),
                None => return Ok(words),
            }
        }
    }

    fn count_token(&mut self) -> Parsed<()> {
        self.tokens += 1;
        Ok(limits::TOKENS.check(self.tokens)?)
    }

    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        self.count_token()?;
        self.parser.skip_blanks();
        let mut word = self.parser.word()?;
        self.give_back_brace(&mut word);
        Ok(if word.span.is_empty() { None } else { Some(word) })
    }

    /// The `}` of a group needs no separator before it, nor even a blank: `{ls src}`.
    fn give_back_brace(&mut self, word: &mut Word) {
        let count = |brace: char| -> usize {
            let inside = |piece: &Piece| match piece {
                Piece::Bare(text) => text.matches(brace).count(),
                _ => 0,
            };
            word.pieces.iter().map(inside).sum()
        };
        let closes = self.braces > 0
            && self.parser.source.get(..self.parser.at).is_some_and(|it| it.ends_with('}'))
            && count('}') > count('{');
        if closes
            && let Some(Piece::Bare(text)) = word.pieces.last_mut()
            && text.ends_with('}')
        {
            text.pop();
            word.pieces.pop_if(|last| matches!(last, Piece::Bare(text) if text.is_empty()));
            self.parser.at -= 1;
            word.span.end -= 1;
        }
    }

    fn redirects(&mut self) -> Parsed<Vec<Redirect>> {
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            self.count_token()?;
            redirects.push(redirect);
        }
        Ok(redirects)
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let number = self.ahead().get(..1).and_then(|digit| digit.parse::<i32>().ok());
        let parser = &mut *self.parser;
        let start = parser.at;
        let mut variable = None;
        if number.is_some() {
            parser.take(1);
        } else if parser.eat("{") {
            variable = Some(parser.take_name()).filter(|name| is_name(name));
            if variable.is_none() || !parser.eat("}") {
                parser.at = start;
                return Ok(None);
            }
        }
        let is_word = parser.substitutes() || number_range(parser.rest()).is_some();
        let (false, Some(operator)) = (is_word, parser.eat_any(&REDIRECTIONS)) else {
            parser.at = start;
            return Ok(None);
        };
        let forces = !operator.starts_with('<') && parser.eat_any(&["|", "!"]).is_some();
        let (usual, direction) = match operator {
            "<" => (0, Direction::Read),
            "<>" => (0, Direction::ReadWrite),
            "<&" => (0, Direction::CopyInput),
            "<<<" | "<<" | "<<-" => (0, Direction::Here),
            ">&" if !forces => (1, Direction::CopyOutput),
            ">>" | "&>>" | ">>&" => (1, Direction::Append),
            _ => (1, Direction::Write),
        };
        let (mut word, document) = parser.target(operator, start)?;
        if let Some(document) = document {
            let text = Rc::default();
            word.pieces = vec![Piece::Document(Rc::clone(&text))];
            self.documents.push((text, document));
        }
        self.give_back_brace(&mut word);
        let (descriptor, variable) = (number.unwrap_or(usual), variable.map(str::to_owned));
        Ok(Some(Redirect { descriptor, variable, direction, word }))
    }
}
