//! Sorts words into subcommands, options, values and operands, by the table of spellings.

use super::operands;
use super::reading::{Breadth, Given, Inner, InnerKind, Place, Reading, Side, Word};
use super::spellings::{self, Declared, Scope, Takes};
use crate::model::Sketch;

/// A rule's `-delete` is one option, and its `-rf` two, where the table does not tell.
const LONGEST_CLUSTER: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(super) struct Manner {
    pub(super) side: Side,
    pub(super) breadth: Breadth,
    /// Names are replaced by their usual ones.
    pub(super) is_usual: bool,
    /// An unknown option before a subcommand takes a value.
    pub(super) is_greedy: bool,
}

/// What a word with a dash is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dashed {
    Own,
    /// An option of what the program runs.
    Foreign,
    Operand,
}

pub(super) struct Reader<'a> {
    manner: Manner,
    rest: &'a [Sketch],
    /// The program, then each subcommand so far.
    scopes: Vec<Scope>,
    expects_verb: bool,
    /// Whether an operand has come that is no listed subcommand.
    has_operand: bool,
    dashed: Dashed,
    reading: Reading<'a>,
}

pub(super) fn names_option(word: &Sketch) -> bool {
    word.starts_with('-') && word != "-" && word != "--"
}

/// `-f` or `--force`.
pub(super) fn with_dashes(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

impl<'a> Reader<'a> {
    pub(super) fn read(
        path: &Sketch,
        arguments: &'a [Sketch],
        subcommand: Option<&Sketch>,
        manner: Manner,
    ) -> Reading<'a> {
        let program = path.after_last('/');
        let reading = Reading { program, path: path.clone(), arguments, ..Reading::default() };
        let (scopes, expects_verb, has_operand) = Default::default();
        let (rest, dashed) = (arguments, Dashed::Own);
        let mut reader = Self { manner, rest, scopes, expects_verb, has_operand, dashed, reading };
        reader.enter_program();
        let scope = reader.reading.scope;
        let mut leading = 0;
        if let Some(subcommand) = subcommand {
            reader.reading.has_subcommand = scope.has_subcommands() || scope.name.is_empty();
            if scope.name.is_empty() {
                leading = arguments.iter().position(|word| word == subcommand).unwrap_or(0);
            }
        }
        while let Some(word) = reader.rest.split_off_first() {
            if arguments.len() - reader.rest.len() <= leading && !word.starts_with('-') {
                reader.push(word.clone(), Place::Aside);
            } else {
                reader.word(word);
            }
        }
        reader.finish()
    }

    fn enter_program(&mut self) {
        let Some(name) = self.reading.program.known() else { return };
        let Some(found) = spellings::any_build_of(name) else { return };
        // A rule for `python3.12` is about that version.
        let is_renamed = self.manner.side == Side::Command || spellings::program(name).is_some();
        let (name, verbs) = found.short_for.and_then(|it| it.split_once('/')).unzip();
        let scope = name.and_then(spellings::program).unwrap_or(found);
        if self.manner.is_usual && is_renamed {
            self.reading.program = scope.name.into();
        }
        self.reading.scope = scope;
        self.enter(scope);
        if let Some(verbs) = verbs {
            self.follow(verbs);
        }
    }

    fn enter(&mut self, scope: Scope) {
        self.expects_verb = scope.has_subcommands();
        self.scopes.push(scope);
    }

    fn scope(&self) -> Scope {
        self.scopes.last().copied().unwrap_or(self.reading.scope)
    }

    fn inherits(&self, wanted: &str) -> bool {
        self.scopes.iter().any(|scope| scope.has(wanted))
    }

    fn push(&mut self, text: Sketch, place: Place) {
        self.reading.words.push(Word { text, place });
    }

    fn push_verb(&mut self, text: Sketch) {
        self.reading.verbs += 1;
        self.push(text, Place::Operand);
    }

    /// Enters subcommands that are not spelled out, which only the usual reading shows.
    fn follow(&mut self, path: &str) {
        if path.starts_with('/') {
            self.scopes.truncate(1);
            if self.manner.is_usual {
                self.reading.words.retain(|word| word.place != Place::Operand);
                self.reading.verbs = 0;
            }
        }
        for name in path.trim_start_matches('/').split('/') {
            let scope = self.scope();
            let Some(next) = scope.subcommand(name).or(scope.subcommand("*")) else { return };
            self.enter(next);
            if self.manner.is_usual {
                self.push_verb(name.into());
            }
        }
    }

    fn word(&mut self, word: &'a Sketch) {
        if self.dashed == Dashed::Operand {
            self.operand(word);
        } else if word == "--" {
            self.reading.has_separator = true;
            self.dashed = if self.inherits("paths") { Dashed::Operand } else { Dashed::Foreign };
        } else if names_option(word) {
            self.option(word);
        } else if word.starts_with('+') && self.scope().has("toolchain") {
            self.add(word.clone(), Some(word), None, None);
        } else if self.expects_verb {
            self.verb(word);
        } else {
            self.operand(word);
        }
    }

    fn listed(&self, word: &Sketch) -> Option<Scope> {
        self.scope().subcommand(word.known()?)
    }

    fn verb(&mut self, word: &'a Sketch) {
        if let Some(implied) = self.scope().value("implied")
            && self.listed(word).is_none()
        {
            self.reading.implies_verb = self.manner.is_usual;
            self.follow(implied);
        }
        let Some(scope) = self.listed(word).or(self.scope().subcommand("*")) else {
            self.expects_verb = false;
            return self.operand(word);
        };
        if !self.manner.is_usual || scope.name == "*" {
            self.push_verb(word.clone());
        } else if scope.short_for.is_none() {
            self.push_verb(scope.name.into());
        }
        match scope.short_for {
            Some(path) => self.follow(path),
            None => self.enter(scope),
        }
    }

    fn is_diverted(&self) -> bool {
        self.reading.options.iter().any(|option| option.declared.is_some_and(|it| it.diverts))
    }

    fn start_inner(&mut self, kind: InnerKind, path: Sketch, is_plain: bool) {
        if self.reading.inner.is_none() && !self.is_diverted() {
            self.reading.inner = Some(Inner { kind, path, arguments: self.rest, is_plain });
        }
        // What follows is for the inner program.
        self.scopes = vec![Scope::default()];
        self.dashed = Dashed::Foreign;
    }

    fn operand(&mut self, word: &'a Sketch) {
        let (scope, is_plain) = (self.scope(), self.reading.options.is_empty());
        if scope.has("script") {
            self.start_inner(InnerKind::Script, word.clone(), is_plain);
        } else if scope.has("elevates") {
            self.start_inner(InnerKind::Elevated, word.clone(), is_plain);
        } else if scope.has("launcher") {
            self.start_inner(InnerKind::Launched, operands::without_version(word), is_plain);
        }
        let is_first = !std::mem::replace(&mut self.has_operand, true);
        if !self.manner.is_usual {
            return self.push(word.clone(), Place::Operand);
        }
        if let Some(name) = scope.value("named")
            && is_first
            && let Some(verb) = self.reading.words.iter_mut().find(|it| it.place == Place::Operand)
        {
            verb.text = name.into();
        }
        if let Some(option) = word.start().get(..1).and_then(|sign| scope.value(sign))
            && word.len() > 1
            && self.manner.breadth == Breadth::Wide
        {
            self.add_implied(option);
        }
        for text in operands::usual(word, &scope, is_first, self.manner) {
            self.push(text, Place::Operand);
        }
    }

    fn declared(&self, name: &str) -> Option<Declared> {
        if self.dashed != Dashed::Own {
            return None;
        }
        let (innermost, outer) = self.scopes.split_last()?;
        // A subcommand that is not listed has options of its own too.
        let is_past = innermost.has_subcommands() && !self.expects_verb && innermost.has("own");
        let own = if is_past { None } else { innermost.option(name) };
        let mut inherited = outer.iter().rev().filter(|scope| !scope.has("own"));
        own.or_else(|| inherited.find_map(|scope| scope.option(name)))
    }

    fn option(&mut self, word: &'a Sketch) {
        let is_long = word.starts_with("--") || self.inherits("words");
        if is_long || !self.cluster(word) {
            let (name, value) = word.split_once('=').unzip();
            let mut name = name.unwrap_or_else(|| word.clone());
            let bare = name.trim_start_matches('-');
            let declared = bare.known().and_then(|bare| self.declared(bare));
            if let Some(bare) = bare.known()
                && self.inherits("words")
            {
                name = with_dashes(bare).into();
            }
            self.add(name, Some(word), declared, value);
            self.take_value();
        }
    }

    /// Reads `word` as letters, if it can be.
    fn cluster(&mut self, word: &'a Sketch) -> bool {
        let body = word.start().trim_start_matches('-');
        let (mut letters, mut value) = (Vec::<(&str, Option<Declared>)>::new(), None);
        for (at, _) in body.char_indices() {
            let is_letter = |letter: &&str| letter.bytes().all(|b| b.is_ascii_alphanumeric());
            let Some(letter) = body.get(at..=at).filter(is_letter) else { return false };
            if letters.iter().any(|(seen, _)| *seen == letter) {
                continue;
            }
            let declared = self.declared(letter);
            letters.push((letter, declared));
            if declared.is_some_and(|it| it.takes != Takes::Nothing) {
                value = word.start().get(..at + 2).and_then(|own| word.strip_prefix(own));
                break;
            }
        }
        let is_word = self.manner.side == Side::Rule
            && body.len() > LONGEST_CLUSTER
            && letters.iter().any(|(_, declared)| declared.is_none());
        if is_word || (value.is_none() && !word.is_known()) {
            return false;
        }
        let Some((last, declared)) = letters.pop() else { return false };
        let first_is_unknown = letters.first().is_some_and(|(_, declared)| declared.is_none());
        for (letter, declared) in letters {
            self.add(with_dashes(letter).into(), Some(word), declared, None);
        }
        let value = value.filter(|value| !value.is_empty());
        let value = value.map(|value| value.strip_prefix('=').unwrap_or(value));
        self.add(with_dashes(last).into(), Some(word), declared, value);
        // `-eprod` may be `-e prod`.
        if first_is_unknown && let Some(rest) = body.get(1..).filter(|rest| rest.len() > 2) {
            self.push(rest.into(), Place::Aside);
        }
        self.take_value();
        true
    }

    fn add(
        &mut self,
        name: Sketch,
        word: Option<&'a Sketch>,
        declared: Option<Declared>,
        value: Option<Sketch>,
    ) {
        if let Some(longer) = declared.and_then(|it| it.short_for)
            && self.manner.is_usual
            && self.manner.breadth == Breadth::Wide
        {
            return longer.split('+').for_each(|name| self.add_implied(name));
        }
        // An unknown value here would make every rule for the program a "maybe".
        if let Some(value) = value.as_ref().filter(|value| value.is_known()) {
            self.push(value.clone(), Place::Aside);
        }
        self.reading.options.push(Given { name, word, declared, value, next: None });
    }

    fn add_implied(&mut self, name: &str) {
        self.add(with_dashes(name).into(), None, self.scope().option(name), None);
    }

    /// Gives the last option the next word, if it takes one.
    fn take_value(&mut self) {
        let Some(mut option) = self.reading.options.pop() else { return };
        let index = self.reading.options.len();
        if let (None, Some(next)) = (&option.value, self.rest.first()) {
            let is_dashed = names_option(next) || next == "--";
            let takes_it = match option.declared {
                // A rule may list an option without its value.
                Some(_) if is_dashed && self.manner.side == Side::Rule => false,
                Some(declared) => declared.takes == Takes::Value,
                None => !is_dashed && self.guesses_value(&option.name, next),
            };
            if takes_it {
                option.value = self.rest.split_off_first().cloned();
                self.push(next.clone(), Place::After(index));
            } else if option.declared.is_none() && !is_dashed {
                option.next = Some(next);
            }
        }
        if let Some(module) = &option.value
            && option.name == "-m"
            && self.scope().has("modules")
        {
            self.start_inner(InnerKind::Module, module.clone(), index == 0);
        }
        // What follows `python -c CODE` is for the code.
        if self.scope().has("script") && option.declared.is_some_and(|it| it.diverts) {
            self.dashed = Dashed::Foreign;
        }
        self.reading.options.push(option);
    }

    fn guesses_value(&mut self, name: &Sketch, next: &Sketch) -> bool {
        if self.manner.breadth == Breadth::Narrow
            || (self.expects_verb && self.listed(next).is_some())
        {
            return false;
        }
        if name.start().strip_prefix("--").is_some_and(spellings::likely_takes_value) {
            return true;
        }
        self.reading.is_doubtful |= self.expects_verb;
        self.expects_verb && self.manner.is_greedy
    }

    fn is_on(&self, name: &str) -> bool {
        self.reading.options.iter().any(|option| {
            let is_named = option.name == *with_dashes(name)
                || option.declared.is_some_and(|it| it.names().any(|known| known == name));
            is_named && option.value.as_ref().is_none_or(|value| value != "false")
        })
    }

    fn finish(mut self) -> Reading<'a> {
        let Manner { side, breadth, is_usual, .. } = self.manner;
        if let Some(other) = self.scope().value("also")
            && (side, breadth, is_usual) == (Side::Command, Breadth::Wide, true)
            && self.is_on(other)
            && let Some(verb) = self.reading.words.iter_mut().find(|it| it.place == Place::Operand)
        {
            verb.text = other.into();
        }
        if let Some(verb) = self.scope().value("default")
            && self.expects_verb
            && self.manner.is_usual
            && !self.is_diverted()
        {
            let words = &self.reading.words;
            let at = words.len() - self.reading.words_after(self.reading.verbs).len();
            self.reading.words.insert(at, Word { text: verb.into(), place: Place::Operand });
            self.reading.verbs += 1;
        }
        self.reading
    }
}
