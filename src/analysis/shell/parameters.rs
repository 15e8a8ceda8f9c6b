//! Parameter expansion: `$name` and the operators of `${name}`.

use std::ops::Range;

use super::expand::{Segment, joined};
use super::state::{Attribute, Variable, element};
use super::syntax::{Parameter, Sign, Word};
use super::{Provenance, Shell, ShellState, Text, Wildcard, escapes, secrecy};
use crate::model::{Gap, Sketch};
use crate::system::limits::shell as limits;

/// What an operator makes of a value's characters, if that is known.
type Change<'a> = &'a dyn Fn(&[char]) -> Option<Sketch>;

impl Shell<'_> {
    pub(super) fn parameter(&mut self, given: &Parameter, state: &mut ShellState) -> Vec<Segment> {
        if let Some(form) = &given.zsh {
            return self.zsh_parameter(given, form, state);
        }
        let Parameter { name, operator, operand, quoted, .. } = given;
        if let Some(variable) = state.own(name) {
            self.note(sign_of_zsh(given, variable));
        }
        let lists_names =
            operand.bare() == Some("*") || (*operator == "@" && operand.pieces.is_empty());
        if given.indirect && lists_names {
            let names = state.variables.keys().filter(|known| known.starts_with(name));
            return apart(names.map(|name| name.as_str().into()), *quoted);
        }
        let values = self.look_up(given, state);
        if given.length {
            return gathered(given, vec![length(values, given.is_list())], state);
        }
        if operator.ends_with(['-', '=', '+', '?']) {
            return self.fall_back(given, values, state);
        }
        let values = values.unwrap_or_else(|| vec![self.unseen_parameter(given, state)]);
        let values = match *operator {
            "" if operand.pieces.is_empty() => values,
            ":" => self.substring(given, values, state),
            "@" if operand.bare() == Some("P") => {
                values.iter().map(|value| self.expand_again(value, state)).collect()
            }
            _ => self.edit(given, &values, state),
        };
        gathered(given, values, state)
    }

    fn unseen_parameter(&self, given: &Parameter, state: &ShellState) -> Text {
        if given.indirect {
            return self.unseen(state.value_or_unknown(&given.name, self.host).keyword(), state);
        }
        self.unseen(&given.name, state)
    }

    /// The values of a parameter; `None` if nothing is known of it.
    fn look_up(&mut self, given: &Parameter, state: &mut ShellState) -> Option<Vec<Text>> {
        let mut name = given.name.clone();
        if given.index.is_some() && given.is_list() {
            let variable = state.variable(&name, self.host)?;
            let elements = variable.iter().cloned();
            let wanted =
                elements.map(|(key, value)| if given.indirect { key.into() } else { value });
            return Some(wanted.collect());
        }
        if given.indirect {
            name = self.named(&name, state)?.first()?.exact()?.to_owned();
            if name.ends_with(']') {
                return Some(vec![self.expand_again(&format!("${{{name}}}").into(), state)]);
            }
        }
        let Some(index) = &given.index else { return self.named(&name, state) };
        let key = self.key(&name, index, state);
        let variable = state.variable(&name, self.host)?;
        let values = variable.iter().map(|(_, value)| value);
        let is_ordered = values.clone().all(|value| value.is_known() && !value.source.unordered);
        match key.known() {
            Some(key) if is_ordered => Some(element(&variable, key).into_iter().cloned().collect()),
            _ => Some(vec![Text::any_of(values)]),
        }
    }

    pub(super) fn named(&self, name: &str, state: &ShellState) -> Option<Vec<Text>> {
        let complete = state.positional().iter().all(|word| word.is_known());
        Some(match (name, name.parse::<usize>()) {
            ("@" | "*", _) => state.positional().to_vec(),
            ("#", _) if complete => vec![state.positional().len().to_string().into()],
            ("$" | "!", _) => vec![state.value("BASHPID", self.host)?],
            ("?", _) if state.status == Some(true) => vec!["0".into()],
            ("#" | "?" | "-", _) => vec![Text::unknown()],
            (_, Ok(position)) => state.arguments.get(position).cloned().into_iter().collect(),
            _ => element(&state.variable(name, self.host)?, "0").cloned().into_iter().collect(),
        })
    }

    /// The key that an index names: a word in an associative array, else a number.
    pub(super) fn key(&mut self, name: &str, index: &Word, state: &mut ShellState) -> Sketch {
        let text = self.text(index, state);
        if state.attribute(name) == Some(&Attribute::Associative) {
            return text.exact().map_or_else(Sketch::unknown, Sketch::from);
        }
        let count = state.own(name).map_or(0, |variable| variable.len() as i64);
        let Some(position) = self.calculate(&text, state) else { return Sketch::unknown() };
        let first = i64::from(self.is_zsh() && !state.options.ksharrays);
        let position = if position < 0 { position.saturating_add(count) } else { position - first };
        position.to_string().into()
    }

    /// `${name:-word}` and its kin: the parameter's own values, or else those of the word.
    pub(super) fn fall_back(
        &mut self,
        given: &Parameter,
        values: Option<Vec<Text>>,
        state: &mut ShellState,
    ) -> Vec<Segment> {
        let mut word = self.segments(&given.operand, state);
        if given.quoted && word.is_empty() {
            word.push(Segment::Quoted(Text::default()));
        }
        for segment in &mut word {
            if let Segment::Bare(text) = segment {
                *segment = Segment::result(std::mem::take(text), given.quoted);
            }
        }
        // If it is set after all, its own value is what gets out.
        if values.is_none() && given.operator.ends_with('-') {
            let held = self.unseen_parameter(given, state).source.held;
            if !held.is_empty() {
                word.push(Segment::Quoted(Text {
                    source: Provenance::holding(held),
                    ..Text::default()
                }));
            }
        }
        let counts = |value: &Text| !value.is_empty() || !given.operator.starts_with(':');
        let set = values.filter(|values| values.iter().any(counts));
        let values = match (given.operator.trim_start_matches(':'), set) {
            ("+", Some(_)) | ("-", None) => return word,
            ("+", None) => Vec::new(),
            (_, Some(values)) => values,
            ("=", None) => {
                state.set(&given.name, joined(&word));
                vec![joined(&word)]
            }
            (_, None) => vec![self.unseen_parameter(given, state)],
        };
        gathered(given, values, state)
    }

    /// `${name:offset:count}`
    pub(super) fn substring(
        &mut self,
        given: &Parameter,
        of: Vec<Text>,
        state: &mut ShellState,
    ) -> Vec<Text> {
        let mut number = |word: &Word| {
            let text = self.text(word, state);
            self.calculated(&text, state)
        };
        let offset =
            if given.operand.pieces.is_empty() { "0".into() } else { number(&given.operand) };
        let count = given.second.as_ref().map_or(i64::MAX.to_string().into(), number);
        let exceeded = offset.exceeded().or(count.exceeded());
        let (Some(offset), Some(count)) = (offset.number(), count.number()) else {
            return of.iter().map(|value| value.blank().beyond(exceeded)).collect();
        };
        if given.is_list() {
            let all = if given.index.is_none() { &state.arguments } else { &of };
            return slice(all, offset, count).to_vec();
        }
        let cut = |chars: &[char]| Some(String::from_iter(slice(chars, offset, count)).into());
        let is_glimpse = offset == 0 && (0..=secrecy::GLIMPSE as i64).contains(&count);
        let part = |value: &Text| match self.rewrite(value, false, &cut) {
            part if is_glimpse && !value.is_known() => part.spent(),
            part => part,
        };
        of.iter().map(part).collect()
    }

    /// The operators that change the case, quote, or remove or replace what a pattern matches.
    pub(super) fn edit(
        &mut self,
        given: &Parameter,
        values: &[Text],
        state: &mut ShellState,
    ) -> Vec<Text> {
        let operator = given.operator;
        let pattern = self.pattern(&given.operand, state);
        let wildcard = pattern.exact().and_then(|text| Wildcard::exact(text, false));
        let second = match &given.second {
            Some(word) => self.escaped(word, |text| text.replace('&', "\\&"), state),
            None => Text::default(),
        };
        if let Err(exceeded) = limits::EDITED.check(second.len()) {
            return values.iter().map(|value| value.blank().beyond(exceeded)).collect();
        }
        let new = second.spelling();
        let change = |chars: &[char]| match (operator, given.operand.bare()) {
            ("^^", _) | ("@", Some("U")) => Some(recase(chars, chars.len(), str::to_uppercase)),
            (",,", _) | ("@", Some("L")) => Some(recase(chars, chars.len(), str::to_lowercase)),
            ("^", _) | ("@", Some("u")) => Some(recase(chars, 1, str::to_uppercase)),
            (",", _) => Some(recase(chars, 1, str::to_lowercase)),
            ("@", Some("Q")) => Some(escapes::quote(&String::from_iter(chars).into())),
            ("@", Some("E")) => Some(escapes::decode(&String::from_iter(chars).into())),
            _ => Some(new.sketch(&replace(operator, chars, wildcard.as_ref()?, &new)?)),
        };
        let mut exceeded = pattern.exceeded().or(second.exceeded());
        if pattern.exact().is_some() && wildcard.is_none() {
            exceeded = Some(limits::EDITING_PATTERN.exceeded());
        }
        let edited = values
            .iter()
            .map(|value| self.rewrite(value, operator == "%", &change).beyond(exceeded));
        edited.map(|text| Text { secret: text.secret || second.secret, ..text }).collect()
    }

    /// Applies `change` to each possibility of a value. One that `trims` cuts off a short end.
    pub(super) fn rewrite(&self, value: &Text, trims: bool, change: Change) -> Text {
        let lines = if value.loose { value.each_line().collect() } else { vec![value.clone()] };
        let (mut edited, mut exceeded) = (Vec::new(), None);
        for line in &lines {
            let room = limits::EDITED.check(line.len());
            exceeded = exceeded.or(room.err());
            let changed = match (line.known(), room) {
                (Some(known), Ok(())) => change(&known.chars().collect::<Vec<_>>()),
                // Cutting off an end leaves the directory that bounds the rest.
                (None, _) if trims => {
                    Some(Sketch::from(self.overlay.blur(line).start()).and(Gap::Any))
                }
                _ => None,
            };
            edited.push(changed.unwrap_or_else(Sketch::unknown));
        }
        let mut result = value.with(Sketch::joined(&edited, "\n")).beyond(exceeded);
        if result.is_known() && !value.loose {
            result.source.held = value.left_by(|text| change(&text.chars().collect::<Vec<_>>()));
        }
        result
    }
}

/// zsh takes `$list` for all of it, counts from 1, and does not split `$words`.
fn sign_of_zsh(given: &Parameter, variable: &Variable) -> Sign {
    let is_split = !given.quoted && variable.iter().any(|(_, value)| value.contains(' '));
    match given.index {
        None if variable.len() > 1 => Sign::Spelling,
        Some(_) if !given.is_list() => Sign::Meaning,
        _ if is_split => Sign::Meaning,
        _ => Sign::None,
    }
}

fn apart(values: impl Iterator<Item = Text>, quoted: bool) -> Vec<Segment> {
    values.flat_map(|value| [Segment::Break, Segment::result(value, quoted)]).skip(1).collect()
}

/// In quotes, the values are one word unless they are asked for with `@`.
fn gathered(given: &Parameter, values: Vec<Text>, state: &ShellState) -> Vec<Segment> {
    if !given.quoted || given.selector() == "@" {
        return apart(values.into_iter(), given.quoted);
    }
    let separator: String = state.separators().chars().take(1).collect();
    vec![Segment::Quoted(Text::join(&values, &separator))]
}

fn length(values: Option<Vec<Text>>, is_list: bool) -> Text {
    let exact = |values: &Vec<Text>| values.iter().all(|value| value.exact().is_some());
    let Some(values) = values.filter(exact) else { return Text::unknown() };
    let characters = values.first().map_or(0, |value| value.start().chars().count());
    if is_list { values.len() } else { characters }.to_string().into()
}

/// Negative numbers count from the end.
fn slice<T>(items: &[T], offset: i64, count: i64) -> &[T] {
    let length = items.len() as i64;
    let start = if offset < 0 { length.saturating_add(offset) } else { offset }.clamp(0, length);
    let end = if count < 0 { length } else { start }.saturating_add(count);
    items.get(start as usize..end.clamp(start, length) as usize).unwrap_or(&[])
}

/// Changes the first `count` characters.
fn recase(chars: &[char], count: usize, change: fn(&str) -> String) -> Sketch {
    let (head, tail) = chars.split_at(count.min(chars.len()));
    (change(&String::from_iter(head)) + &String::from_iter(tail)).into()
}

/// The operators that remove or replace what a pattern matches.
fn replace(operator: &str, chars: &[char], pattern: &Wildcard, new: &str) -> Option<String> {
    let all = chars.len();
    let text = |range: Range<usize>| String::from_iter(chars.get(range).unwrap_or(&[]));
    let lengths = |start: usize| pattern.prefixes(chars.split_at(start).1);
    let mut suffixes = (0..=all).filter(|start| lengths(*start).last() == Some(&(all - start)));
    let mut spans = Vec::new();
    match operator {
        "#" => spans.extend(lengths(0).first().map(|end| 0..*end)),
        "##" | "/#" => spans.extend(lengths(0).last().map(|end| 0..*end)),
        "%" => spans.extend(suffixes.next_back().map(|start| start..all)),
        "%%" | "/%" => spans.extend(suffixes.next().map(|start| start..all)),
        "/" | "//" => {
            let mut at = 0;
            while at < all && (operator == "//" || spans.is_empty()) {
                let length = lengths(at).pop().unwrap_or(0);
                if length > 0 {
                    spans.push(at..at + length);
                }
                at += length.max(1);
            }
        }
        _ => return None,
    }
    let (mut result, mut at) = (String::new(), 0);
    for span in spans {
        // An `&` stands for what was matched.
        let parts = new.split("\\&").map(|part| part.replace('&', &text(span.clone())));
        result.extend([text(at..span.start), parts.collect::<Vec<_>>().join("&")]);
        at = span.end;
    }
    Some(result + &text(at..all))
}
