//! The builtins that declare, remove and show variables, options and parameters.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::builtins::parse;
use super::state::{Attribute, element};
use super::syntax::{Sign, Word, is_name};
use super::{Shell, ShellState, Text, among, zsh};

/// These builtins take assignments, which are not split, as arguments.
pub(super) const DECLARATIONS: &str = "declare export local readonly typeset integer";
const ATTRIBUTES: [(char, Attribute); 4] = [
    ('A', Attribute::Associative),
    ('i', Attribute::Integer),
    ('l', Attribute::Lowercase),
    ('u', Attribute::Uppercase),
];

impl Shell<'_> {
    /// Makes the assignments of `export` and its kin, and returns their other words.
    pub(super) fn declare(&mut self, words: &[Word], state: &mut ShellState) -> Vec<Text> {
        let bare = || words.iter().filter_map(Word::bare);
        let flags = bare().filter(|word| word.starts_with('-')).flat_map(str::chars);
        let flags: BTreeSet<char> = flags.collect();
        let has = |letter| flags.contains(&letter);
        let declares = !matches!(bare().next(), Some("export" | "readonly"));
        let mut others = Vec::new();
        for (position, word) in words.iter().enumerate() {
            let assignment = word.assignment();
            let name = assignment.as_ref().map_or(word.bare().unwrap_or(""), |given| &given.name);
            if declares && position > 0 && is_name(name) {
                if state.attributes.contains_key(name) && !has('p') {
                    Rc::make_mut(&mut state.attributes).remove(name);
                }
                if !has('g') {
                    state.hidden.push((name.to_owned(), state.own(name).cloned()));
                }
                if let Some((_, attribute)) = ATTRIBUTES.into_iter().find(|(flag, _)| has(*flag)) {
                    state.declare(name, attribute);
                }
            }
            let Some(assignment) = &assignment else {
                others.extend(self.fields_of(word, state));
                continue;
            };
            if !(declares && has('n')) {
                self.assign(assignment, state);
                continue;
            }
            match self.text(&assignment.value, state).exact() {
                Some(other) if is_name(other) => {
                    state.declare(name, Attribute::Reference(other.into()))
                }
                _ => state.set(name, Text::unknown()),
            }
        }
        others
    }
}

/// `export` and `declare` with no name list every variable, as they do with `-p`.
pub(super) fn lists_all(words: &[Word]) -> bool {
    let [name, options @ ..] = words else { return false };
    name.bare().is_some_and(|name| among("export declare typeset", name))
        && options.iter().all(|word| matches!(word.bare(), Some("-x" | "-px" | "-xp")))
}

/// Only assignments that came out of an expansion are left: `export $(cat .env)`.
pub(super) fn declare(shell: &mut Shell, name: &str, words: &[Text], state: &mut ShellState) {
    if words.iter().any(|word| word == "-p") {
        shell.print_variables(&parse("", words).operands, state);
        return;
    }
    if name == "typeset" && state.own("FUNCNAME").is_none() {
        zsh::show_variables(shell, words, state);
    }
    for word in words {
        if let Some((variable, value)) = word.assignment() {
            shell.trace(&value, state);
            state.set(variable, value.set_to(variable));
        } else if let Some(variable) = word.known().filter(|text| is_name(text))
            && (name == "local" || state.own(variable).is_none() && name == "declare")
        {
            state.elements(variable).clear();
        }
    }
}

pub(super) fn unset(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("", words);
    for name in &args.operands {
        if args.has("f") || state.own(name.keyword()).is_none() {
            Rc::make_mut(&mut state.functions).remove(name.keyword());
        }
        if let Some((array, key)) = shell.subscripted(name, state) {
            state.elements(&array).retain(|(found, _)| *found != key);
        } else if !args.has("f") {
            state.restore(name.keyword(), Some(Rc::default()));
        }
    }
}

pub(super) fn set(shell: &mut Shell, name: &str, words: &[Text], state: &mut ShellState) {
    if let [flag, array, values @ ..] = words
        && flag == "-A"
    {
        shell.note(Sign::Refusal);
        state.declare(array.keyword(), Attribute::Array);
        return state.set_array(array.keyword(), values.iter().cloned());
    }
    let stops_globs = if shell.is_zsh() { 'F' } else { 'f' };
    let mut on = true;
    let mut rest = words;
    let mut names_option = name != "set";
    while let Some((word, tail)) = rest.split_first() {
        let options = &mut state.options;
        match word.start() {
            "--" if word.is_known() => {
                state.set_positional(tail);
                break;
            }
            flags if flags.starts_with(['-', '+']) => {
                on = if name == "set" { flags.starts_with('-') } else { !flags.contains('u') };
                names_option = name != "set" || flags.ends_with('o');
                options.noglob = if flags.contains(stops_globs) { on } else { options.noglob };
                if flags.contains('f') {
                    shell.note(Sign::Meaning);
                }
                options.xtrace = if flags.contains('x') { on } else { options.xtrace };
                options.physical = if flags.contains('P') { on } else { options.physical };
            }
            _ if !names_option => {
                state.set_positional(rest);
                break;
            }
            option => {
                names_option = name != "set";
                state.options.switch(option, on);
            }
        }
        rest = tail;
    }
}

pub(super) fn shift(words: &[Text], state: &mut ShellState) {
    let arguments = state.positional().to_vec();
    match words.first().map_or(Some(1), Text::number::<usize>) {
        // How many words an unknown one stands for is not known either.
        Some(_) if matches!(arguments.as_slice(), [only] if !only.is_known()) => {}
        Some(count) => state.set_positional(arguments.get(count..).unwrap_or(&[])),
        None => state.set_positional(&[Text::any_of(&arguments)]),
    }
}

/// Takes one option off the parameters. A cluster gives a choice of its letters.
pub(super) fn getopts(words: &[Text], state: &mut ShellState) {
    let [letters, name, given @ ..] = words else { return };
    let index = state.own("OPTIND").and_then(|index| element(index, "0")?.number());
    let mut index: usize = index.unwrap_or(1).max(1);
    let arguments = if given.is_empty() { state.positional() } else { given }.to_vec();
    let word = arguments.get(index - 1).filter(|word| word.starts_with('-') && word.len() > 1);
    if word.is_some() {
        index += 1;
    }
    let option = word.filter(|word| *word != "--");
    if let Some(word) = option {
        let spelling = word.spelling();
        let cluster = spelling.trim_start_matches('-');
        let takes_value = |flag: char| letters.contains(format!("{flag}:").as_str());
        let flags = cluster.split_inclusive(takes_value).next().unwrap_or("");
        let (_, attached) = cluster.split_at(flags.len());
        let each: Vec<Text> = flags.chars().map(|flag| spelling.part(&flag.to_string())).collect();
        state.set(name.keyword(), Text { loose: each.len() > 1, ..Text::any_of(&each) });
        match arguments.get(index - 1) {
            Some(next) if attached.is_empty() && flags.ends_with(takes_value) => {
                state.set("OPTARG", next.clone());
                index += 1;
            }
            _ => state.set("OPTARG", spelling.part(attached)),
        }
    }
    state.set("OPTIND", index.to_string().into());
    state.status = Some(option.is_some());
}
