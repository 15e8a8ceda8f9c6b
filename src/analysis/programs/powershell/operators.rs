//! What PowerShell's binary operators make of abstract values.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use regex::{Regex, RegexBuilder};

use super::strings::{changed, parts};
use super::value::Value;
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::wildcard;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    And,
    Or,
    /// `??`
    Otherwise,
    Compare {
        test: Test,
        is_negated: bool,
        folds_case: bool,
    },
    Replace {
        folds_case: bool,
    },
    Split {
        folds_case: bool,
    },
    Join,
    As,
    Add,
    Subtract,
    Multiply,
    Format,
    Range,
    /// One whose result is not worked out, with its precedence.
    Other(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Test {
    Equal,
    Order(Ordering),
    Like,
    Match,
    Contains,
    In,
}

impl Operator {
    pub(super) fn test(test: Test) -> Self {
        Self::Compare { test, is_negated: false, folds_case: true }
    }

    /// `name` is a symbol, or a word in lower case without its dash.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "and" => Self::And,
            "or" => Self::Or,
            "xor" => Self::Other(0),
            "band" | "bor" | "bxor" => Self::Other(1),
            "is" | "isnot" | "shl" | "shr" => Self::Other(2),
            "join" => Self::Join,
            "as" => Self::As,
            "??" => Self::Otherwise,
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" | "%" => Self::Other(5),
            "f" => Self::Format,
            ".." => Self::Range,
            _ => Self::on_text(name, true)
                .or_else(|| Self::on_text(name.strip_prefix('i')?, true))
                .or_else(|| Self::on_text(name.strip_prefix('c')?, false))?,
        })
    }

    fn on_text(name: &str, folds_case: bool) -> Option<Self> {
        let test = match name.strip_prefix("not").unwrap_or(name) {
            "replace" => return Some(Self::Replace { folds_case }),
            "split" => return Some(Self::Split { folds_case }),
            "eq" | "ne" => Test::Equal,
            "lt" | "ge" => Test::Order(Ordering::Less),
            "gt" | "le" => Test::Order(Ordering::Greater),
            "like" => Test::Like,
            "match" => Test::Match,
            "contains" => Test::Contains,
            "in" => Test::In,
            _ => return None,
        };
        let is_negated = name.starts_with("not") || among("ne ge le", name);
        Some(Self::Compare { test, is_negated, folds_case })
    }

    pub(super) fn precedence(self) -> u8 {
        match self {
            Self::And | Self::Or => 0,
            Self::Compare { .. } | Self::Replace { .. } | Self::Split { .. } => 2,
            Self::Join | Self::As => 2,
            Self::Otherwise => 3,
            Self::Add | Self::Subtract => 4,
            Self::Multiply => 5,
            Self::Format => 6,
            Self::Range => 7,
            Self::Other(precedence) => precedence,
        }
    }

    /// Lines and items must have been spelled out.
    pub(super) fn apply(self, left: &Value, right: &Value, patterns: &Patterns) -> Value {
        match (self, left.truth(), right) {
            (Self::And, Some(false), _) => return Value::Bool(false),
            (Self::Or, Some(true), _) => return Value::Bool(true),
            (Self::And | Self::Or, Some(_), _) => return right.truth().into(),
            (Self::And | Self::Or, None, _) => {
                return right.truth().filter(|truth| *truth == (self == Self::Or)).into();
            }
            _ => {}
        }
        if let Err(exceeded) = limits::VARIANTS.check(left.choices().len() * right.choices().len())
        {
            return Value::beyond(&[left.clone(), right.clone()], exceeded);
        }
        let pairs = itertools::iproduct!(left.choices(), right.choices());
        Value::either(pairs.map(|(left, right)| self.on_pair(left, right, patterns)))
    }

    fn on_pair(self, left: &Value, right: &Value, patterns: &Patterns) -> Value {
        let numbers = left.number().zip(right.number());
        let number = |result: Option<i64>| result.map_or_else(Value::plain, Value::Number);
        match self {
            Self::Compare { test, is_negated, folds_case } => {
                let holds = |left: &Value| {
                    let outcome = compare(test, left, right, folds_case, patterns);
                    outcome.map(|outcome| outcome != is_negated)
                };
                if !matches!(left, Value::List(_)) || matches!(test, Test::Contains | Test::In) {
                    return unless_many(left, holds(left));
                }
                left.map(&mut |element| kept(element, holds(element)))
            }
            Self::Replace { folds_case } => left.map(&mut |it| {
                replace(&it.text(), right, folds_case, patterns)
                    .unwrap_or_else(|| Value::made_from([it, right]))
            }),
            Self::Split { folds_case } => left.map(&mut |it| {
                split(&it.text(), right, folds_case, patterns)
                    .unwrap_or_else(|| Value::made_from([it]))
            }),
            Self::Join => match right.text().known() {
                Some(separator) => left.joined(separator).into(),
                None => Value::made_from([left, right]),
            },
            Self::Otherwise if matches!(left, Value::Null) => right.clone(),
            Self::Otherwise if !left.is_exact() => Value::either([left.clone(), right.clone()]),
            Self::Otherwise | Self::As => left.clone(),
            Self::Add => add(left, right),
            Self::Subtract => number(numbers.and_then(|(a, b)| a.checked_sub(b))),
            Self::Multiply if matches!(left, Value::Number(_)) => {
                number(numbers.and_then(|(a, b)| a.checked_mul(b)))
            }
            Self::Multiply => Value::made_from([left]),
            Self::Format => format(&left.text(), right.elements()),
            Self::Range => match numbers {
                Some((a, b)) if limits::ROUNDS.check(a.abs_diff(b) as usize).is_err() => {
                    Value::plain()
                }
                Some((a, b)) if a > b => Value::list((b..=a).rev().map(Value::Number).collect()),
                Some((a, b)) => Value::list((a..=b).map(Value::Number).collect()),
                None => Value::plain(),
            },
            Self::And | Self::Or | Self::Other(_) => Value::plain(),
        }
    }
}

/// What a filter leaves of an element that passes, fails, or may do either.
pub(super) fn kept(element: &Value, passes: Option<bool>) -> Value {
    match passes {
        Some(true) => element.clone(),
        Some(false) => Value::Null,
        None => element.clone().maybe(),
    }
}

/// A program's output may be many lines, and a comparison then gives those that pass.
fn unless_many(left: &Value, outcome: Option<bool>) -> Value {
    match left {
        Value::Text(text) if text.source.unordered && outcome.is_none() => left.clone().maybe(),
        _ => outcome.into(),
    }
}

/// A regular expression, and whether it folds case.
type PatternKey = (String, bool);

/// The regular expressions of one script, each compiled once.
#[derive(Default)]
pub(super) struct Patterns(RefCell<BTreeMap<PatternKey, Option<Rc<Regex>>>>);

impl Patterns {
    /// `None` if it is not known, or uses syntax that only .NET has.
    pub(super) fn regex(&self, source: &Text, folds_case: bool) -> Option<Rc<Regex>> {
        let source = source.known().filter(|it| it.len() <= limits::PATTERN_BYTES)?;
        let build = || {
            let mut builder = RegexBuilder::new(source);
            builder.case_insensitive(folds_case).size_limit(limits::COMPILED_REGEX_BYTES);
            builder.build().ok().map(Rc::new)
        };
        self.0.borrow_mut().entry((source.to_owned(), folds_case)).or_insert_with(build).clone()
    }
}

/// A path is tested as Windows spells it and as weave does. If either passes, so does it.
fn spellings(value: &Value) -> Option<Vec<String>> {
    let text = value.text();
    if text.source.sampled {
        return None;
    }
    let known = text.exact()?;
    let is_path = known.starts_with('/') || known.get(1..3) == Some(":/");
    let spelled = if is_path { Some(known.replace('/', "\\")) } else { None };
    Some(std::iter::once(known.to_owned()).chain(spelled).collect())
}

fn compare(
    test: Test,
    left: &Value,
    right: &Value,
    folds: bool,
    patterns: &Patterns,
) -> Option<bool> {
    match test {
        Test::In => compare(Test::Contains, right, left, folds, patterns),
        Test::Contains => {
            let equals = |element| compare(Test::Equal, element, right, folds, patterns);
            let outcomes: Vec<_> = left.elements().iter().map(equals).collect();
            if outcomes.contains(&Some(true)) {
                return Some(true);
            }
            if outcomes.contains(&None) { None } else { Some(false) }
        }
        Test::Equal => match (left, right) {
            (Value::Null, other) | (other, Value::Null) if other.is_exact() => {
                Some(matches!(other, Value::Null))
            }
            (Value::Bool(truth), other) | (other, Value::Bool(truth)) => {
                Some(other.truth()? == *truth)
            }
            _ if !left.is_exact() && matches!(left, Value::Either(_)) => None,
            _ => {
                let wanted = right.text();
                let wanted = wanted.exact()?;
                let equals =
                    |it: &String| it == wanted || (folds && it.eq_ignore_ascii_case(wanted));
                Some(spellings(left)?.iter().any(equals))
            }
        },
        Test::Order(order) => match left {
            Value::Number(number) => Some(number.cmp(&right.number()?) == order),
            _ => None,
        },
        Test::Like => {
            let pattern = right.text();
            let pattern = pattern.exact().filter(|it| wildcard::is_followed(it))?;
            let pattern = Wildcard::folding(&pattern.replace('\\', r"\\"), folds);
            Some(spellings(left)?.iter().any(|it| pattern.matches(it)))
        }
        Test::Match => {
            let texts = spellings(left)?;
            let regex = patterns.regex(&right.text(), folds)?;
            Some(texts.iter().any(|it| regex.is_match(it)))
        }
    }
}

/// What `$Matches` holds after `text` has been tried.
pub(super) fn captures(text: &Text, regex: Option<&Regex>) -> Value {
    let (Some(regex), true) = (regex, text.is_known()) else { return text.blank().into() };
    let mut entries = Vec::new();
    for (index, name) in regex.capture_names().enumerate() {
        let group = changed(text, |it| {
            Some(regex.captures(it)?.get(index).map_or("", |it| it.as_str()).to_owned())
        });
        entries.push((name.map_or(index.to_string(), str::to_owned).into(), group.into()));
    }
    Value::table(entries)
}

fn replace(text: &Text, how: &Value, folds_case: bool, patterns: &Patterns) -> Option<Value> {
    let (pattern, rest) = how.elements().split_first()?;
    let regex = patterns.regex(&pattern.text(), folds_case)?;
    let new = rest.first().map_or_else(Text::default, Value::text);
    let is_short = limits::SUBSTITUTED.check(text.len().saturating_mul(new.len()) / 64).is_ok();
    if !is_short || matches!(rest, [Value::Block(_)]) {
        return None;
    }
    // `$1x` is the first group and an `x`.
    let groups = ["1", "2", "3", "4", "5", "6", "7", "8", "9"].into_iter();
    let template = groups.fold(new.known()?.replace("$&", "${0}"), |template, number| {
        template.replace(&format!("${number}"), &format!("${{{number}}}"))
    });
    let mut replaced = changed(text, |it| Some(regex.replace_all(it, &template).into_owned()));
    replaced.absorb(&new);
    Some(replaced.into())
}

fn split(text: &Text, how: &Value, folds_case: bool, patterns: &Patterns) -> Option<Value> {
    let (pattern, rest) = how.elements().split_first()?;
    let regex = patterns.regex(&pattern.text(), folds_case)?;
    let most = match rest.first() {
        Some(count) => usize::try_from(count.number()?).ok().filter(|most| *most > 0)?,
        None => usize::MAX,
    };
    parts(text, |it| regex.splitn(it, most).map(str::to_owned).collect())
}

fn add(left: &Value, right: &Value) -> Value {
    match (left, right) {
        (Value::Null, _) => right.clone(),
        (Value::List(_), _) => Value::list([left.elements(), right.elements()].concat()),
        (Value::Table(_), Value::Table(_)) => {
            let entries = left.entries().chain(right.entries());
            Value::table(entries.map(|(key, value)| (key.clone(), value.clone())))
        }
        (Value::Number(number), _) => {
            let sum = right.number().and_then(|other| number.checked_add(other));
            sum.map_or_else(Value::plain, Value::Number)
        }
        _ => concatenated(left, right),
    }
}

fn concatenated(left: &Value, right: &Value) -> Value {
    Value::list(vec![left.text().into(), right.text().into()]).joined("").into()
}

/// The parts of an interpolated string, each of which may be one of several.
pub(super) fn interpolated(parts: &[Value], patterns: &Patterns) -> Value {
    parts.iter().fold("".into(), |start, part| Operator::Add.apply(&start, part, patterns))
}

/// `'{0} of {1,5:N0}' -f a, b`
pub(super) fn format(template: &Text, values: &[Value]) -> Value {
    let Some(mut rest) = template.known() else { return Value::made_from(values) };
    let mut pieces: Vec<Value> = Vec::new();
    while let Some((before, after)) = rest.split_once('{')
        && let Some((field, after)) = after.split_once('}')
    {
        let index = field.split([',', ':']).next().and_then(|it| it.trim().parse::<usize>().ok());
        pieces.push(template.with(before).into());
        pieces.push(match index.and_then(|index| values.get(index)) {
            Some(Value::Number(_)) if field.contains(':') => Value::plain(),
            Some(value) => value.clone(),
            None => Value::made_from(values),
        });
        rest = after;
    }
    pieces.push(template.with(rest).into());
    Value::list(pieces).joined("").into()
}
