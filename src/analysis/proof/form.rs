//! One way to call a reader: `subcommands | options | operands | what it prints`. A command fits
//! only if each of its words has a place in the form.

use super::Argument;
use super::table::Section;
use super::values::{self, Fit, Use, is_listed};

pub(super) struct Form<'a> {
    section: &'a Section,
    verbs: &'static str,
    options: &'static str,
    operands: &'static str,
    notes: &'static str,
}

/// What is known of a reader's output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prints {
    Text,
    /// A few words with no glob among them.
    Fact,
    /// Some whole lines of its input.
    Input,
    /// The names of plain files at or below its operands.
    Files,
    Children,
    Tracked,
    /// The top of the repository.
    Top,
    /// Git's settings.
    Settings,
}

impl Prints {
    fn named(note: &str) -> Option<Self> {
        Some(match note {
            "fact" => Self::Fact,
            "input" => Self::Input,
            "files" => Self::Files,
            "children" => Self::Children,
            "tracked" => Self::Tracked,
            "top" => Self::Top,
            "settings" => Self::Settings,
            _ => return None,
        })
    }
}

pub(super) struct Reading<'w> {
    /// The paths among its words, in order.
    pub(super) places: Vec<(Use, &'w str)>,
    pub(super) prints: Prints,
    pub(super) is_remote: bool,
}

/// An option as the table declares it: `-abc`, `--all`, `-n=count`, `--color?` or `+--list`.
#[derive(Clone, Copy)]
struct Declared {
    name: &'static str,
    value: Value,
    /// A command needs one of the options of its form that are marked so.
    is_needed: bool,
}

#[derive(Clone, Copy)]
enum Value {
    None,
    /// Of this kind, attached or in the next word.
    Required(&'static str),
    /// Of this kind, and only if it is attached.
    Optional(&'static str),
}

impl Declared {
    fn new(entry: &'static str) -> Self {
        let (is_needed, entry) = entry.strip_prefix('+').map_or((false, entry), |it| (true, it));
        let (name, rest) = entry.split_at(entry.find(['=', '?']).unwrap_or(entry.len()));
        let value = match rest.split_at_checked(1) {
            Some(("=", kind)) => Value::Required(kind),
            Some((_, kind)) => Value::Optional(kind),
            None => Value::None,
        };
        Self { name, value, is_needed }
    }

    fn has_letter(&self, letter: char) -> bool {
        let letters = self.name.strip_prefix('-').filter(|it| !it.starts_with('-') && *it != "NUM");
        letters.is_some_and(|letters| letters.contains(letter))
    }
}

/// A command while a form is tried on it.
struct Attempt<'a, 'w> {
    form: &'a Form<'a>,
    rest: &'w [Argument],
    places: Vec<(Use, &'w str)>,
    has_needed: bool,
}

impl<'a> Form<'a> {
    pub(super) fn new(section: &'a Section, line: &'static str) -> Option<Self> {
        let mut columns = line.split('|').map(str::trim);
        let (verbs, options) = (columns.next()?, columns.next()?);
        let (operands, notes) = (columns.next().unwrap_or(""), columns.next().unwrap_or(""));
        Some(Self { section, verbs, options, operands, notes })
    }

    pub(super) fn read<'w>(&self, words: &'w [Argument]) -> Option<Reading<'w>> {
        let mut attempt =
            Attempt { form: self, rest: words, places: Vec::new(), has_needed: false };
        attempt.verbs()?;
        let options = self
            .declared(self.options.split_ascii_whitespace().chain(self.section.words("always")));
        let operands = attempt.options_and_operands(&options)?;
        attempt.operands(&operands)?;
        if !attempt.has_needed && options.iter().any(|option| option.is_needed) {
            return None;
        }
        let prints = self.notes.split(' ').find_map(Prints::named).unwrap_or(Prints::Text);
        Some(Reading { places: attempt.places, prints, is_remote: self.is("remote") })
    }

    fn is(&self, feature: &str) -> bool {
        self.notes.split(' ').any(|note| note == feature) || self.section.has(feature)
    }

    /// With each `@set` spelled out.
    fn declared(&self, entries: impl Iterator<Item = &'static str>) -> Vec<Declared> {
        let mut declared = Vec::new();
        for entry in entries {
            match entry.starts_with('@') {
                true => declared.extend(self.section.words(entry).map(Declared::new)),
                false => declared.push(Declared::new(entry)),
            }
        }
        declared
    }

    /// Whether `word` is in a list with commas, or in the `@set` that stands for one.
    fn lists(&self, list: &str, word: &str) -> bool {
        match list.starts_with('@') {
            true => is_listed(&self.section.words(list).collect::<Vec<_>>().join(","), word),
            false => is_listed(list, word),
        }
    }

    /// A word that may be a file to some version of a program is held to the project, as one is.
    fn fit(&self, kind: &str, word: &str) -> Option<Fit> {
        let list = kind.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
        match (list, kind) {
            (Some(list), _) => Some(if self.lists(list, word) { Fit::Text } else { Fit::No }),
            (None, "") => values::fit(if self.is("remote") { "word" } else { "path" }, word),
            (None, _) => values::fit(kind, word),
        }
    }

    /// The first thing in this form that the format does not have.
    #[cfg(test)]
    pub(super) fn fault(&self) -> Option<&'static str> {
        let shared = self.section.words("always").chain(self.section.words("leading"));
        let entries: Vec<_> = self.options.split_ascii_whitespace().chain(shared).collect();
        let options = self.declared(entries.iter().copied());
        let mut kinds: Vec<_> =
            self.operands.split_ascii_whitespace().map(|it| slot(it).0).collect();
        for option in &options {
            if let Value::Required(kind) | Value::Optional(kind) = option.value {
                kinds.extend(kind.split('+'));
            }
        }
        let verbs = self.verbs.split_ascii_whitespace().map(|it| slot(it).0);
        let lists = kinds.iter().map(|kind| kind.trim_matches(['{', '}']));
        let mut sets = verbs.chain(lists).chain(entries).filter(|it| it.starts_with('@'));
        let is_note =
            |note: &&str| Prints::named(note).is_some() || matches!(*note, "remote" | "ordered");
        sets.find(|set| self.section.words(set).next().is_none())
            .or(options.iter().map(|option| option.name).find(|name| !name.starts_with('-')))
            .or(kinds.iter().copied().find(|kind| self.fit(kind, "a").is_none()))
            .or(self.notes.split_ascii_whitespace().find(|note| !is_note(note)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Times {
    Once,
    AtMostOnce,
    Any,
}

/// A subcommand or an operand as the table declares it: `file`, `file?` or `file...`.
fn slot(entry: &str) -> (&str, Times) {
    match (entry.strip_suffix("..."), entry.strip_suffix('?')) {
        (Some(kind), _) => (kind, Times::Any),
        (_, Some(kind)) => (kind, Times::AtMostOnce),
        _ => (entry, Times::Once),
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

impl<'w> Attempt<'_, 'w> {
    fn next_known(&mut self) -> Option<&'w str> {
        self.rest.split_off_first()?.known()
    }

    fn peek(&self) -> Option<&'w str> {
        self.rest.first()?.known()
    }

    fn verbs(&mut self) -> Option<()> {
        let section = self.form.section;
        if self.form.verbs.is_empty() {
            return Some(());
        }
        let leading = self.form.declared(section.words("leading"));
        for (index, entry) in self.form.verbs.split_ascii_whitespace().enumerate() {
            // Clients take their global options anywhere. To git, `-C` then means another.
            let may_lead = index == 0 || section.has("remote");
            let (list, times) = slot(entry);
            while let Some(word) = self.peek()
                && is_option(word)
                && may_lead
                && (index == 0 || times == Times::Once)
            {
                self.next_known();
                self.option(word, &leading)?;
            }
            let mut taken = 0;
            while (taken == 0 || times == Times::Any)
                && self.peek().is_some_and(|word| !is_option(word) && self.form.lists(list, word))
            {
                self.next_known();
                taken += 1;
            }
            if taken == 0 && times == Times::Once {
                return None;
            }
        }
        Some(())
    }

    fn options_and_operands(&mut self, options: &[Declared]) -> Option<Vec<&'w Argument>> {
        let mut operands = Vec::new();
        while let Some(argument) = self.rest.split_off_first() {
            match argument.known().filter(|word| is_option(word)) {
                None => operands.push(argument),
                // Such a program takes what follows an operand for another.
                Some(_) if !operands.is_empty() && self.form.is("ordered") => return None,
                Some("--") => operands.extend(std::mem::take(&mut self.rest)),
                Some(word) => self.option(word, options)?,
            }
        }
        Some(operands)
    }

    fn option(&mut self, word: &'w str, options: &[Declared]) -> Option<()> {
        let letters = word.strip_prefix('-')?;
        if letters.chars().all(|c| c.is_ascii_digit()) && options.iter().any(|it| it.name == "-NUM")
        {
            return Some(());
        }
        if letters.starts_with('-') || self.form.is("words") {
            let (name, attached) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let option = options.iter().find(|option| values::matches(option.name, name))?;
            return self.value(option, attached);
        }
        let mut chars = letters.chars();
        while let Some(letter) = chars.next() {
            let option = options.iter().find(|option| option.has_letter(letter))?;
            match (option.value, chars.as_str()) {
                (Value::None, _) | (_, "") => self.value(option, None)?,
                // Some programs drop this `=`, and would see another value.
                (_, attached) if attached.len() > 1 && attached.starts_with('=') => {
                    return self.value(option, attached.strip_prefix('='));
                }
                (_, attached) => return self.value(option, Some(attached)),
            }
        }
        Some(())
    }

    fn value(&mut self, option: &Declared, attached: Option<&'w str>) -> Option<()> {
        self.has_needed |= option.is_needed;
        match (option.value, attached) {
            (Value::None | Value::Optional(_), None) => Some(()),
            (Value::None, Some(_)) => None,
            (Value::Optional(kind), Some(value)) => self.take(kind, value),
            (Value::Required(kinds), mut attached) => kinds.split('+').try_for_each(|kind| {
                let value = attached.take().or_else(|| self.next_known())?;
                self.take(kind, value)
            }),
        }
    }

    fn operands(&mut self, mut operands: &[&'w Argument]) -> Option<()> {
        for (kind, times) in self.form.operands.split_ascii_whitespace().map(slot) {
            if times == Times::Any {
                for operand in std::mem::take(&mut operands) {
                    operand.values()?.iter().try_for_each(|word| self.operand(kind, word))?;
                }
            } else if let Some(operand) = operands.split_off_first() {
                // A list of names could fill any number of places.
                self.operand(kind, operand.known()?)?;
            } else if times == Times::Once {
                return None;
            }
        }
        if operands.is_empty() { Some(()) } else { None }
    }

    /// Not every program honours `--`, so only a pattern or a listed word may look like an option.
    fn operand(&mut self, kind: &str, word: &'w str) -> Option<()> {
        if is_option(word) && kind != "text" && !kind.starts_with("{-") {
            return None;
        }
        self.take(kind, word)
    }

    fn take(&mut self, kind: &str, word: &'w str) -> Option<()> {
        // A client may fetch any URL, or send the file that it names.
        if self.form.is("remote") && word.contains("://") && !kind.contains("://") {
            return None;
        }
        match self.form.fit(kind, word)? {
            Fit::No => return None,
            Fit::Text => {}
            Fit::Path(usage) => self.places.push((usage, word)),
        }
        Some(())
    }
}
