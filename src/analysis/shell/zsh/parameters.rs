//! Parameter expansion, in zsh's order: subscripts, the operator, modifiers, and then flags.

use super::builtins::variable_names;
use super::flags::words;
use super::modifiers::each_possibility;
use crate::analysis::shell::expand::{Segment, joined};
use crate::analysis::shell::state::{Attribute, element};
use crate::analysis::shell::syntax::{Parameter, Piece, Word, ZshForm};
use crate::analysis::shell::{Shell, ShellState, Text, Wildcard, secrecy};
use crate::system::limits::shell as limits;

/// A parameter's value on its way through the steps.
#[derive(Default)]
pub(super) struct Expansion {
    /// None if it is not set.
    pub(super) items: Vec<Text>,
    is_array: bool,
}

impl Expansion {
    pub(super) fn scalar(text: Text) -> Self {
        Self { items: vec![text], is_array: false }
    }

    pub(super) fn array(items: Vec<Text>) -> Self {
        Self { items: Text::at_most(items, &limits::WORDS), is_array: true }
    }

    pub(super) fn joined(&self, separator: &str) -> Text {
        let size = separator.len().saturating_mul(self.items.len());
        match limits::VALUE.check(size) {
            Ok(()) => Text::join(&self.items, separator),
            Err(exceeded) => Text::covering(&self.items).blank().beyond(exceeded),
        }
    }

    pub(super) fn map(&mut self, change: impl Fn(&Text) -> Text) {
        for item in &mut self.items {
            *item = each_possibility(item, &change);
        }
    }

    /// Whether the number of items and their places are known.
    fn is_ordered(&self) -> bool {
        self.items.iter().all(|item| item.exact().is_some() && !item.source.unordered)
    }
}

/// The items from the `first` to the `last`, counted from 1 or back from -1.
pub(super) fn between<T>(items: &[T], first: i64, last: i64) -> &[T] {
    let length = items.len() as i64;
    let place = |index: i64| if index < 0 { index.saturating_add(length + 1) } else { index };
    let (start, end) = (place(first).max(1) - 1, place(last).clamp(0, length));
    items.get(start as usize..end as usize).unwrap_or(&[])
}

/// Whether an array stays apart in quotes.
fn stays_apart(given: &Parameter, form: &ZshForm) -> bool {
    given.name == "@" || form.has("@") || form.subscripts.iter().any(|it| it.bare() == Some("@"))
}

impl Shell<'_> {
    pub(in crate::analysis::shell) fn zsh_parameter(
        &mut self,
        given: &Parameter,
        form: &ZshForm,
        state: &mut ShellState,
    ) -> Vec<Segment> {
        let Expansion { mut items, is_array } = self.expansion(given, form, state);
        if given.quoted && !is_array {
            return vec![Segment::Quoted(items.pop().unwrap_or_default())];
        }
        if !given.quoted || !stays_apart(given, form) {
            items.retain(|item| !item.is_empty() || !item.source.held.is_empty());
        }
        // The rest of the word goes with each item, so the word is each of several.
        if form.has("^") && items.len() > 1 {
            items = vec![Text::any_of(&items)];
        }
        let is_glob = |piece: &Piece| matches!(piece, Piece::Bare(text) if text.contains('*'));
        let falls_back_to_glob =
            given.operator.ends_with('-') && given.operand.pieces.iter().any(is_glob);
        let mut segments = Vec::new();
        for item in items {
            segments.push(Segment::Break);
            if given.quoted || !(form.has("~") || falls_back_to_glob) {
                segments.push(Segment::result(item, given.quoted || !state.options.splits_words));
            } else if let Some(rest) = item.strip_prefix("~/") {
                segments.push(Segment::Quoted(state.value_or_unknown("HOME", self.host)));
                segments.push(Segment::Bare(item.with(rest).prefixed("/")));
            } else {
                segments.push(Segment::Bare(item));
            }
        }
        segments.into_iter().skip(1).collect()
    }

    fn expansion(
        &mut self,
        given: &Parameter,
        form: &ZshForm,
        state: &mut ShellState,
    ) -> Expansion {
        let mut found = self.subscripted_value(given, form, state);
        if form.has("+t") {
            let is_set =
                form.has("+") && found.is_some_and(|it| it.is_ordered() && !it.items.is_empty());
            return Expansion::scalar(if is_set { "1".into() } else { Text::unknown_name() });
        }
        if given.quoted
            && !given.length
            && !stays_apart(given, form)
            && !form.has("jF")
            && let Some(value) = found.as_mut().filter(|it| it.is_array)
        {
            let separator: String = state.separators().chars().take(1).collect();
            *value = Expansion::scalar(value.joined(&separator));
        }
        let mut value = self.operated(given, form, found, state);
        for modifier in &form.modifiers {
            if !self.goes_over(&value) {
                break;
            }
            self.modify(&mut value.items, modifier, state);
        }
        if given.length {
            let count = if value.is_array {
                value.items.len()
            } else {
                value.joined("").start().chars().count()
            };
            let is_known = value.is_ordered() && !form.has("cwW");
            return Expansion::scalar(if is_known {
                count.to_string().into()
            } else {
                Text::unknown()
            });
        }
        self.flagged(value, form, state)
    }

    /// Accounts for one more pass over a value, and tells whether there was room for it.
    fn goes_over(&mut self, value: &Expansion) -> bool {
        self.spend(value.items.iter().map(|item| item.len() + 1).sum()) && self.proceeds()
    }

    /// `None` if nothing is known of the parameter.
    fn subscripted_value(
        &mut self,
        given: &Parameter,
        form: &ZshForm,
        state: &mut ShellState,
    ) -> Option<Expansion> {
        let mut subscripts = form.subscripts.as_slice();
        let is_keyed = given.name == "mapfile"
            || given.name == "commands"
            || state.attribute(&given.name) == Some(&Attribute::Associative);
        let mut value = match (&form.inner, subscripts) {
            (Some(inner), _) => self.inner_value(inner, form, state),
            (None, [key, rest @ ..]) if is_keyed && !matches!(key.bare(), Some("@" | "*")) => {
                subscripts = rest;
                self.keyed(&given.name, key, state)?
            }
            (None, _) => self.stored(&given.name, form, state)?,
        };
        for subscript in subscripts {
            if !self.goes_over(&value) {
                return None;
            }
            value = self.subscript(value, subscript, state);
        }
        if !form.has("P") {
            return Some(value);
        }
        let name = value.joined(" ");
        let named = name.exact().and_then(|name| self.stored(name, form, state));
        Some(named.unwrap_or_else(|| Expansion::scalar(self.unseen(name.keyword(), state))))
    }

    fn stored(&self, name: &str, form: &ZshForm, state: &ShellState) -> Option<Expansion> {
        match name {
            "" => return Some(Expansion::default()),
            "@" | "*" | "argv" => return Some(Expansion::array(state.positional().to_vec())),
            "parameters" if form.has("k") => {
                let names = variable_names(self, state).into_iter().map(Text::from);
                return Some(Expansion::array(names.chain([Text::unknown()]).collect()));
            }
            // In a sourced file, it names that file.
            "0" if state.own("BASH_SOURCE").is_some() => {
                return state.value("BASH_SOURCE", self.host).map(Expansion::scalar);
            }
            _ => {}
        }
        let attribute = state.attribute(name);
        let is_array = matches!(attribute, Some(Attribute::Array | Attribute::Associative));
        let Some(variable) = state.own(name).filter(|it| is_array || it.len() > 1) else {
            return Some(Expansion { items: self.named(name, state)?, is_array: false });
        };
        let has_keys = attribute == Some(&Attribute::Associative) && form.has("k");
        let mut items = Vec::new();
        for (key, value) in variable.iter() {
            if has_keys {
                items.push(key.clone().into());
            }
            if !has_keys || form.has("v") {
                items.push(value.clone());
            }
        }
        Some(Expansion::array(items))
    }

    fn keyed(&mut self, name: &str, key: &Word, state: &mut ShellState) -> Option<Expansion> {
        let key = self.text(key, state);
        let value = match (state.own(name), name) {
            (None, "mapfile") => self.read(&key, state).value(&self.overlay),
            // The program may be missing, so this is not an exact value.
            (None, "commands") => Text::any_of([&state.program_path(&key, self.host)]),
            (variable, _) => match key.exact().filter(|key| !key.starts_with('(')) {
                Some(key) => {
                    return Some(Expansion {
                        items: Vec::from_iter(element(variable?, key).cloned()),
                        is_array: false,
                    });
                }
                None => Text::any_of(variable?.iter().map(|(_, value)| value)),
            },
        };
        Some(Expansion::scalar(value))
    }

    fn inner_value(&mut self, inner: &Word, outer: &ZshForm, state: &mut ShellState) -> Expansion {
        if let [Piece::Parameter(given)] = inner.pieces.as_slice()
            && let Some(form) = &given.zsh
        {
            let value = self.framed(|shell| shell.expansion(given, form, state));
            return value.unwrap_or_else(|| Expansion::scalar(Text::unknown()));
        }
        let text = joined(&self.segments(inner, state));
        match inner.pieces.as_slice() {
            [Piece::Command { quoted: false, .. }] if !outer.has("fs0z") => {
                Expansion::array(words(&text, state))
            }
            _ => Expansion::scalar(text),
        }
    }

    fn subscript(
        &mut self,
        value: Expansion,
        subscript: &Word,
        state: &mut ShellState,
    ) -> Expansion {
        let text = self.text(subscript, state);
        if text == *"@" || text == *"*" {
            return value;
        }
        let (first, last) =
            text.pair(',').map_or((text.clone(), None), |(first, last)| (first, Some(last)));
        let is_search = text.starts_with('(');
        let base = i64::from(state.options.ksharrays);
        let mut index = |text: &Text| {
            let number = if is_search { None } else { self.calculate(text, state) }?;
            Some(if number < 0 { number } else { number.saturating_add(base) })
        };
        let start = index(&first);
        let range = start.zip(last.as_ref().map_or(start, index));
        match range {
            Some((first, end)) if value.is_array && value.is_ordered() => Expansion {
                items: between(&value.items, first, end).to_vec(),
                is_array: last.is_some(),
            },
            // `(i)` and `(I)` give the place of a match.
            _ if is_search && text.before_first(')').contains(['i', 'I']) => {
                Expansion::scalar(Text::unknown())
            }
            _ if value.is_array && last.is_some() => value,
            _ if value.is_array => Expansion::scalar(Text::any_of(&value.items)),
            Some((first, last)) => {
                let whole = value.joined("");
                let part = self.rewrite(&whole, false, &|chars| {
                    Some(String::from_iter(between(chars, first, last)).into())
                });
                let is_glimpse = first == 1 && (1..=secrecy::GLIMPSE as i64).contains(&last);
                Expansion::scalar(if is_glimpse && !whole.is_known() { part.spent() } else { part })
            }
            None => Expansion::scalar(value.joined("").blank()),
        }
    }

    fn operated(
        &mut self,
        given: &Parameter,
        form: &ZshForm,
        found: Option<Expansion>,
        state: &mut ShellState,
    ) -> Expansion {
        let operator = given.operator;
        if operator.ends_with(['-', '=', '+', '?']) {
            let counts = |item: &Text| !item.is_empty() || !operator.starts_with(':');
            return match found {
                Some(set)
                    if set.items.iter().any(counts) && !matches!(operator, "+" | ":+" | "::=") =>
                {
                    set
                }
                _ if operator == "::=" => {
                    Expansion::scalar(joined(&self.fall_back(given, None, state)))
                }
                found => Expansion::scalar(joined(&self.fall_back(
                    given,
                    found.map(|it| it.items),
                    state,
                ))),
            };
        }
        let mut value = found.unwrap_or_else(|| Expansion::scalar(self.unseen(&given.name, state)));
        match operator {
            "" if given.operand.pieces.is_empty() => {}
            ":#" => {
                let pattern = self.pattern(&given.operand, state);
                let pattern = pattern.exact().and_then(|text| Wildcard::exact(text, false));
                let matches = |item: &Text| Some(pattern.as_ref()?.matches(item.exact()?));
                value
                    .items
                    .retain(|item| matches(item).is_none_or(|matches| matches == form.has("M")));
            }
            // Each of these leaves some of the items.
            ":|" | ":*" => value.items.iter_mut().for_each(|item| item.source.unordered = true),
            ":" if value.is_array => {
                // The offset of the arguments counts `$0`.
                if given.is_list() {
                    value.items = self.substring(given, value.items, state);
                } else {
                    value.items.iter_mut().for_each(|item| item.source.unordered = true);
                }
            }
            ":" => value.items = self.substring(given, value.items, state),
            _ => {
                // These are Bash's, and zsh fails on them once it gets there.
                if matches!(operator, "" | "^" | "^^" | "," | ",," | "@") && !self.mode.sourced {
                    self.note_refusal();
                }
                value.items = self.edit(given, &value.items, state);
                if form.has("M") {
                    value.map(Text::blank);
                }
            }
        }
        value
    }
}
