//! Hands one statement's tokens to the Bash grammar and turns its tree into ours.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::{ParserOptions, SourceSpan, Token};

use super::{Arm, Direction, ForEach, Illegible, Loop, Node, Piece, Redirect, Simple, Word};
use crate::analysis::shell::spelling::Spelling;

/// How much of a command is kept to show where an effect comes from.
const SHOWN_BYTES: usize = 400;
pub(super) const SYNTAX_ERROR: Illegible = Illegible::Syntax("it has a syntax error");

/// The grammar sees each word as `#` and its place in `words`.
#[derive(Default)]
pub(super) struct TokenList {
    tokens: Vec<Token>,
    words: Vec<Word>,
    /// The span of every token, since the words have their own.
    nowhere: SourceSpan,
}

impl TokenList {
    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn operator(&mut self, text: &str) -> &mut Self {
        self.tokens.push(Token::Operator(text.to_owned(), self.nowhere.clone()));
        self
    }

    pub(super) fn keyword(&mut self, text: &str) {
        self.tokens.push(Token::Word(text.to_owned(), self.nowhere.clone()));
    }

    /// Adds a word and returns its slot.
    pub(super) fn word(&mut self, word: Word) -> usize {
        let slot = self.words.len();
        self.tokens.push(Token::Word(format!("#{slot}"), self.nowhere.clone()));
        self.words.push(word);
        slot
    }

    pub(super) fn fill(&mut self, slot: usize, pieces: Vec<Piece>) {
        if let Some(word) = self.words.get_mut(slot) {
            word.pieces = pieces;
        }
    }

    pub(super) fn parse(self, source: &str, spelling: &Spelling) -> Node {
        // Most statements are words and nothing else, and the grammar is slow to find that out.
        let ended = self.tokens.last().is_some_and(|last| matches!(last.to_str(), ";" | "\n"));
        let before_end = if ended { self.tokens.len() - 1 } else { self.tokens.len() };
        if !self.words.is_empty() && self.words.len() == before_end {
            return Node::Simple(Simple::cut_from(source, spelling, self.words, Vec::new()));
        }
        let Ok(program) = brush_parser::parse_tokens(&self.tokens, &ParserOptions::default())
        else {
            return Node::Invalid(SYNTAX_ERROR);
        };
        let mut lowering = Lowering { words: self.words, source, spelling };
        sequence(program.complete_commands.iter().map(|list| lowering.list(list)), Node::List)
    }
}

impl Simple {
    /// A command whose words have their spans in `source`.
    pub(super) fn cut_from(
        source: &str,
        spelling: &Spelling,
        words: Vec<Word>,
        redirects: Vec<Redirect>,
    ) -> Self {
        let all = words.iter().chain(redirects.iter().map(|redirect| &redirect.word));
        let start = all.clone().map(|word| word.span.start).min().unwrap_or(0);
        let end = all.map(|word| word.span.end).max().unwrap_or(0);
        let text = source.get(start..end).unwrap_or("");
        let (shown, cut) = text.split_at(text.floor_char_boundary(SHOWN_BYTES));
        let written = spelling.sketch(shown).shown() + if cut.is_empty() { "" } else { "..." };
        Self { words, redirects, written: written.into() }
    }
}

/// One node stands for itself.
pub(super) fn sequence(nodes: impl Iterator<Item = Node>, many: fn(Vec<Node>) -> Node) -> Node {
    match <[Node; 1]>::try_from(nodes.collect::<Vec<_>>()) {
        Ok([node]) => node,
        Err(nodes) => many(nodes),
    }
}

struct Lowering<'a> {
    words: Vec<Word>,
    source: &'a str,
    spelling: &'a Spelling<'a>,
}

impl Lowering<'_> {
    /// A token with no slot is an empty part of `for ((;;))`, and gives an empty word.
    fn word(&mut self, token: &str) -> Word {
        let slot = token.strip_prefix('#').and_then(|slot| slot.parse::<usize>().ok());
        slot.and_then(|slot| self.words.get_mut(slot)).map(std::mem::take).unwrap_or_default()
    }

    fn words(&mut self, words: &[ast::Word]) -> Vec<Word> {
        words.iter().map(|word| self.word(&word.value)).collect()
    }

    fn list(&mut self, list: &ast::CompoundList) -> Node {
        let items = list.0.iter().map(|ast::CompoundListItem(chain, separator)| match separator {
            ast::SeparatorOperator::Async => Node::Background(self.chain(chain).into()),
            ast::SeparatorOperator::Sequence => self.chain(chain),
        });
        sequence(items, Node::List)
    }

    fn chain(&mut self, chain: &ast::AndOrList) -> Node {
        let first = self.pipeline(&chain.first);
        if chain.additional.is_empty() {
            return first;
        }
        let rest = chain.additional.iter().map(|link| match link {
            ast::AndOr::And(pipeline) => (true, self.pipeline(pipeline)),
            ast::AndOr::Or(pipeline) => (false, self.pipeline(pipeline)),
        });
        Node::Chain(first.into(), rest.collect())
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Node {
        let node = sequence(pipeline.seq.iter().map(|part| self.command(part)), Node::Pipeline);
        if pipeline.bang { Node::Not(node.into()) } else { node }
    }

    fn command(&mut self, command: &ast::Command) -> Node {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(body, redirects) => self.redirected(body, redirects.as_ref()),
            ast::Command::Function(ast::FunctionDefinition { fname, body }) => {
                let body = self.redirected(&body.0, body.1.as_ref());
                Node::Function(self.word(&fname.value).bare().unwrap_or("").into(), body.into())
            }
            ast::Command::ExtendedTest(..) => Node::Invalid(SYNTAX_ERROR),
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Node {
        let mut words = self.words(simple.word_or_name.as_slice());
        let mut redirects = Vec::new();
        let before = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in before.chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::Word(word) => words.push(self.word(&word.value)),
                Item::IoRedirect(redirect) => redirects.extend(self.redirect(redirect)),
                Item::AssignmentWord(..) | Item::ProcessSubstitution(..) => {
                    return Node::Invalid(SYNTAX_ERROR);
                }
            }
        }
        Node::Simple(self.written(words, redirects))
    }

    fn written(&self, words: Vec<Word>, redirects: Vec<Redirect>) -> Simple {
        Simple::cut_from(self.source, self.spelling, words, redirects)
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect) -> Option<Redirect> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect as Io};
        let (descriptor, direction, word) = match redirect {
            Io::File(number, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                let (usual, direction) = match kind {
                    Kind::Read => (0, Direction::Read),
                    Kind::ReadAndWrite => (0, Direction::ReadWrite),
                    Kind::DuplicateInput => (0, Direction::CopyInput),
                    Kind::Write | Kind::Clobber => (1, Direction::Write),
                    Kind::Append => (1, Direction::Append),
                    Kind::DuplicateOutput => (1, Direction::CopyOutput),
                };
                (number.unwrap_or(usual), direction, word)
            }
            Io::HereString(number, word) => (number.unwrap_or(0), Direction::Here, word),
            Io::OutputAndError(word, true) => (1, Direction::Append, word),
            Io::OutputAndError(word, false) => (1, Direction::Write, word),
            // What is left is the `2>&1` that `|&` stands for.
            Io::File(..) | Io::HereDocument(..) => return None,
        };
        let word = self.word(&word.value);
        let named = self.source.get(word.span.clone()).and_then(|text| text.strip_prefix('{'));
        let variable = named.and_then(|text| text.split('}').next()).map(str::to_owned);
        Some(Redirect { descriptor, variable, direction, word })
    }

    fn redirected(&mut self, body: &Compound, list: Option<&ast::RedirectList>) -> Node {
        let node = self.compound(body);
        let Some(list) = list else { return node };
        let redirects = list.0.iter().filter_map(|redirect| self.redirect(redirect)).collect();
        Node::Redirected(node.into(), self.written(Vec::new(), redirects))
    }

    fn compound(&mut self, compound: &Compound) -> Node {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => Node::Subshell(self.list(&subshell.list).into()),
            Compound::Coprocess(process) => Node::Subshell(self.command(&process.body).into()),
            Compound::Arithmetic(command) => self.arithmetic(Some(&command.expr)),
            Compound::IfClause(clause) => self.branches(clause),
            Compound::CaseClause(clause) => self.case(clause),
            Compound::WhileClause(clause) => self.repeat(clause, true),
            Compound::UntilClause(clause) => self.repeat(clause, false),
            Compound::ArithmeticForClause(clause) => self.count(clause),
            Compound::ForClause(clause) => self.for_loop(clause),
        }
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand) -> Node {
        let name = self.word(&clause.variable_name);
        let before = self.source.get(..name.span.start).unwrap_or_default();
        Node::For(Box::new(ForEach {
            name: name.bare().unwrap_or("").to_owned(),
            further_names: Vec::new(),
            words: clause.values.as_ref().map(|words| self.words(words)),
            chooses: before.trim_end().ends_with("select"),
            body: self.list(&clause.body.list),
        }))
    }

    fn arithmetic(&mut self, expression: Option<&ast::UnexpandedArithmeticExpr>) -> Node {
        Node::Arithmetic(self.word(expression.map_or("", |expression| &expression.value)))
    }

    fn branches(&mut self, clause: &ast::IfClauseCommand) -> Node {
        let mut branches = vec![(self.list(&clause.condition), self.list(&clause.then))];
        let mut otherwise = None;
        for clause in clause.elses.iter().flatten() {
            let body = self.list(&clause.body);
            match &clause.condition {
                Some(condition) => branches.push((self.list(condition), body)),
                None => otherwise = Some(body.into()),
            }
        }
        Node::If(branches, otherwise)
    }

    fn case(&mut self, clause: &ast::CaseClauseCommand) -> Node {
        let subject = self.word(&clause.value.value);
        let arms = clause.cases.iter().map(|item| Arm {
            patterns: self.words(&item.patterns),
            body: item.cmd.as_ref().map_or(Node::List(Vec::new()), |list| self.list(list)),
            falls_through: !matches!(item.post_action, ast::CaseItemPostAction::ExitCase),
        });
        Node::Case(subject, arms.collect())
    }

    fn repeat(&mut self, clause: &ast::WhileOrUntilClauseCommand, proceeds_on: bool) -> Node {
        let (condition, body) = (self.list(&clause.0), self.list(&clause.1.list));
        Node::Loop(Loop { condition, proceeds_on, body, step: None }.into())
    }

    fn count(&mut self, clause: &ast::ArithmeticForClauseCommand) -> Node {
        let repeated = Loop {
            condition: self.arithmetic(clause.condition.as_ref()),
            proceeds_on: true,

            body: self.list(&clause.body.list),
            step: Some(self.arithmetic(clause.updater.as_ref())),
        };
        Node::List(vec![self.arithmetic(clause.initializer.as_ref()), Node::Loop(repeated.into())])
    }
}
