//! Assignments to variables and to the elements of arrays.

use itertools::Itertools;

use super::state::{Attribute, element};
use super::syntax::{Assignment, Piece, ShellParser, Word};
use super::{Shell, ShellState, Text};
use crate::model::Sketch;
use crate::system::limits::shell as limits;

/// The name of an array, and a key in it.
type Element = (String, Sketch);

impl Shell<'_> {
    pub(super) fn assign(&mut self, assignment: &Assignment, state: &mut ShellState) {
        let Assignment { name, index, appends, value } = assignment;
        if let [Piece::Array(words)] = value.pieces.as_slice() {
            self.assign_array(name, words, *appends, state);
            return;
        }
        let mut text = self.text(value, state);
        // What a sourced file assigns outright may be a credential.
        let is_literal =
            |piece: &_| matches!(piece, Piece::Bare(_) | Piece::Quoted(_) | Piece::Gap(_));
        let is_place =
            ["DIR", "PATH", "FILE", "HOME", "ROOT"].iter().any(|end| name.ends_with(end));
        text.secret |= self.mode.sourced && value.pieces.iter().all(is_literal) && !is_place;
        text = self.assigned(name, text, value.pieces.iter().all(is_literal));
        self.trace(&text, state);
        // Bash runs what these hold, with no command that says so.
        if name == "PS4" {
            self.expand_again(&text, state);
        } else if name == "BASH_ENV" {
            self.process(|shell| shell.execute(&[".".into(), text.clone()], state.clone()));
        }
        let key = index.as_ref().map(|index| self.key(name, index, state));
        let is_integer = state.attribute(name) == Some(&Attribute::Integer);
        if *appends
            && let Some(variable) = state.variable(name, self.host)
            && let Some(key) = key.as_ref().map_or(Some("0"), Sketch::known)
            && let Some(old) = element(&variable, key)
        {
            self.spend(old.len());
            text = Text::join([old, &text], if is_integer { "+" } else { "" });
        }
        let text = match state.attribute(name) {
            Some(Attribute::Integer) => self.calculated(&text, state),
            Some(Attribute::Lowercase) => text.with(text.to_lowercase()),
            Some(Attribute::Uppercase) => text.with(text.map_runs(str::to_uppercase)),
            _ => text,
        };
        match key {
            Some(key) => set_element(state.elements(name), key, text),
            None => state.set(name, text),
        }
    }

    /// Assigns to a variable that a builtin is given by name, such as `a` or `a[1]`.
    pub(super) fn assign_named(&mut self, name: &Text, value: Text, state: &mut ShellState) {
        match self.subscripted(name, state) {
            Some((name, key)) => set_element(state.elements(&name), key, value),
            None => state.set(name.keyword(), value),
        }
    }

    /// The array and the key of `name[index]`.
    pub(super) fn subscripted(&mut self, text: &Text, state: &mut ShellState) -> Option<Element> {
        let spelling = text.spelling();
        let (name, index) = spelling.strip_suffix(']')?.split_once('[')?;
        let index = ShellParser::new(&spelling, self.mode.shell).document(index);
        let key = self.nested(|shell| shell.key(name, &index, state));
        Some((name.to_owned(), key.unwrap_or_else(Sketch::unknown)))
    }

    fn assign_array(&mut self, name: &str, words: &[Word], appends: bool, state: &mut ShellState) {
        let mut items = Vec::new();
        for word in words {
            match word.assignment().filter(|keyed| keyed.name.is_empty()) {
                Some(Assignment { index: Some(index), value, .. }) => {
                    items.push((Some(self.text(&index, state).text), self.text(&value, state)));
                }
                _ => {
                    items.extend(self.fields_of(word, state).into_iter().map(|field| (None, field)))
                }
            }
        }
        if self.is_zsh() && state.attribute(name) != Some(&Attribute::Associative) {
            state.declare(name, Attribute::Array);
        } else if self.is_zsh() && items.iter().all(|(key, _)| key.is_none()) {
            // Keys and values take turns.
            let pairs = items.into_iter().map(|(_, word)| word).tuples();
            items = pairs.map(|(key, value): (Text, Text)| (Some(key.text), value)).collect();
        }
        let elements = state.elements(name);
        if !appends {
            elements.clear();
        }
        for (key, value) in items {
            let last = elements.last().and_then(|(key, _)| key.known()?.parse::<usize>().ok());
            let next = last.map_or(elements.len(), |last| last.saturating_add(1));
            elements.push((key.unwrap_or_else(|| next.to_string().into()), value));
        }
        if let Err(exceeded) = limits::WORDS.check(elements.len()) {
            let cover = Text::covering(elements.iter().map(|(_, value)| value));
            state.set(name, cover.beyond(exceeded));
        }
    }
}

fn set_element(elements: &mut Vec<(Sketch, Text)>, key: Sketch, value: Text) {
    match elements.iter_mut().find(|(found, _)| *found == key && key.is_known()) {
        Some((_, old)) => *old = value,
        None => elements.push((key, value)),
    }
}
