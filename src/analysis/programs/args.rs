//! Sorts a program's words into options and operands.
//!
//! A program declares its options as one string. Each item lists an option's names, then `=` if
//! it takes a value, then what is done with that value: `"o,output=write k,key= r,recursive"`.
//! An option with no value needs declaring only so that its long name may be abbreviated.

use super::prelude::*;
use super::scanning::{character, until};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::analysis) enum OptionStyle {
    /// Options may follow operands, and short ones cluster.
    Gnu,
    /// The same, where `--no-NAME` takes back a declared option, and `-h` is `--help`.
    Git,
    /// The first operand ends the options.
    Ordered,
    /// A single dash starts a long option: `-out file`.
    Words,
    /// Both of the last two.
    OrderedWords,
    /// Every word is an operand.
    Raw,
}

pub(in crate::analysis) struct GivenOption {
    /// The first of its declared names, or else as it was spelled.
    pub(super) name: String,
    pub(super) value: Option<Text>,
    /// What is declared after the `=`.
    pub(super) purpose: &'static str,
    /// How many operands came before it.
    pub(super) position: usize,
}

#[derive(Default)]
pub(in crate::analysis) struct Args {
    pub(super) options: Vec<GivenOption>,
    pub(in crate::analysis) operands: Vec<Text>,
    /// How many operands came before a `--`.
    pub(super) separator: Option<usize>,
}

/// Declares a value that must be attached to its option, as in `sed -i.bak`.
const ATTACHED: &str = "attached";
/// Declares two values, of which the second counts: `jq --arg name value`.
const PAIR: &str = "pair:";

/// The first name of a declared option, and its purpose if it takes a value.
type Declared = (&'static str, Option<&'static str>);

struct Sorter<'a> {
    options: &'static str,
    style: OptionStyle,
    rest: std::slice::Iter<'a, Text>,
    args: Args,
}

impl Sorter<'_> {
    fn declared(&self, matches: impl Fn(&str) -> bool) -> impl Iterator<Item = Declared> {
        let items = self.options.split_ascii_whitespace();
        items.filter(move |item| until(item, '=').0.split(',').any(&matches)).map(|item| {
            let purpose = item.split_once('=').map(|(_, purpose)| purpose);
            (item.split([',', '=']).next().unwrap_or(item), purpose)
        })
    }

    fn long(&mut self, body: &Text) {
        let attached = body.pair('=').map(|(_, value)| value);
        let name = &*body.before_first('=').shown();
        let mut found = self.declared(|it| it == name).next();
        if found.is_none() && name.len() > 1 {
            // An undeclared flag may look like an abbreviation, so one never takes the next word.
            let longer: Vec<_> = self.declared(|it| it.starts_with(name)).collect();
            if let [(full, purpose)] = longer[..]
                && purpose.is_some() == attached.is_some()
            {
                found = Some((full, purpose));
            }
        }
        if found.is_none() && self.style == OptionStyle::Git {
            self.take_back(name);
        }
        self.add(found.unwrap_or((name, None)), attached);
    }

    /// Forgets the earlier options that the long option `name` negates.
    fn take_back(&mut self, name: &str) {
        let Some(positive) = name.strip_prefix("no-") else { return };
        let Some((first_name, _)) = self.declared(|it| it == positive).next() else { return };
        // Only since the last negation, which keeps a long line of them linear.
        let options = &mut self.args.options;
        let start = options.iter().rposition(|it| it.name == name).unwrap_or(0);
        let recent = options.split_off(start);
        options.extend(recent.into_iter().filter(|it| it.name != first_name));
    }

    fn cluster(&mut self, body: &Text) {
        let body = body.spelling();
        let is_number = body.bytes().all(|byte| byte.is_ascii_digit());
        let mut rest = &*body;
        while let Some((letter, tail)) = character(rest) {
            let name = &*letter.to_string();
            let found = self.declared(|it| it == name).next();
            let is_help = name == "h" && self.style == OptionStyle::Git;
            let option = found.unwrap_or((if is_help { "help" } else { name }, None));
            // What follows a digit, or an option that takes a value, is its value.
            if found.map_or(is_number, |(_, purpose)| purpose.is_some()) {
                let is_apart = tail.is_empty() && found.is_some();
                self.add(option, if is_apart { None } else { Some(body.part(tail)) });
                return;
            }
            if self.args.options.len() < limits::REPEATED_FLAGS || !self.args.has(name) {
                self.add(option, None);
            }
            rest = tail;
        }
    }

    fn add(&mut self, (name, purpose): (&str, Option<&'static str>), attached: Option<Text>) {
        let value = match purpose {
            None | Some(ATTACHED) => attached,
            Some(purpose) if purpose.starts_with(PAIR) => self.rest.nth(1).cloned(),
            Some(_) => attached.or_else(|| self.rest.next().cloned()),
        };
        let purpose = purpose.unwrap_or("").trim_start_matches(PAIR).trim_start_matches(ATTACHED);
        let position = self.args.operands.len();
        self.args.options.push(GivenOption { name: name.to_owned(), value, purpose, position });
    }
}

impl Args {
    pub(in crate::analysis) fn parse(
        options: &'static str,
        style: OptionStyle,
        words: &[Text],
    ) -> Self {
        let mut sorter = Sorter { options, style, rest: words.iter(), args: Self::default() };
        while style != OptionStyle::Raw
            && let Some(word) = sorter.rest.next()
        {
            if word == "--" {
                sorter.args.separator = Some(sorter.args.operands.len());
                break;
            } else if let Some(body) = word.past("--") {
                sorter.long(&body);
            } else if let Some(body) = word.past('-').filter(|body| !body.is_empty()) {
                match style {
                    OptionStyle::Words | OptionStyle::OrderedWords => sorter.long(&body),
                    _ => sorter.cluster(&body),
                }
            } else {
                sorter.args.operands.push(word.clone());
                if matches!(style, OptionStyle::Ordered | OptionStyle::OrderedWords) {
                    break;
                }
            }
        }
        sorter.args.operands.extend(sorter.rest.cloned());
        sorter.args
    }

    /// Those of these options, separated by spaces, that are given.
    pub(super) fn given<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a GivenOption> {
        self.options.iter().filter(move |option| among(names, &option.name))
    }

    pub(in crate::analysis) fn has(&self, names: &str) -> bool {
        self.given(names).next().is_some()
    }

    pub(in crate::analysis) fn values<'a>(
        &'a self,
        names: &'a str,
    ) -> impl Iterator<Item = &'a Text> {
        self.given(names).filter_map(|option| option.value.as_ref())
    }

    /// The last value of any of these options.
    pub(in crate::analysis) fn value<'a>(&'a self, names: &'a str) -> Option<&'a Text> {
        self.values(names).last()
    }

    pub(super) fn value_or(&self, names: &str, default: &str) -> Text {
        self.value(names).cloned().unwrap_or_else(|| default.into())
    }

    /// Nothing if the option is missing, or its value is not a known number.
    pub(super) fn number(&self, names: &str) -> Option<usize> {
        self.value(names)?.number()
    }

    /// Whether one of these options has a value that is only known at run time.
    pub(super) fn has_unknown(&self, names: &str) -> bool {
        self.values(names).any(|value| !value.is_known())
    }

    /// Whether one of these options is on: `--dry-run`, but not `--dry-run=false`.
    pub(super) fn enables(&self, names: &str) -> bool {
        self.has(names) && self.value(names).is_none_or(|value| !among("false none 0", value))
    }

    pub(super) fn after(&self, count: usize) -> &[Text] {
        self.operands.get(count..).unwrap_or(&[])
    }

    /// The operand at `index`, or nothing if it is missing or not known.
    pub(super) fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", Text::keyword)
    }

    /// The operands from `start` on, or the current directory if there is none.
    pub(super) fn roots(&self, start: usize) -> Vec<Text> {
        if self.after(start).is_empty() { vec![".".into()] } else { self.after(start).to_vec() }
    }
}
