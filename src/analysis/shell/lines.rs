//! The builtins that read from a descriptor into variables.

use super::builtins::parse;
use super::{Shell, ShellState, Text};
use crate::analysis::programs::Args;
use crate::model::Sketch;
use crate::system::limits::shell as limits;

fn number<T: std::str::FromStr>(args: &Args, option: &str) -> Option<T> {
    args.value(option)?.number()
}

/// What ends a record, if that is not a new line.
fn delimiter(args: &Args) -> Option<char> {
    args.value("d").map(|end| end.keyword().chars().next().unwrap_or('\0'))
}

/// Takes one record, and tells whether it was complete.
fn record(shell: &mut Shell, args: &Args) -> (Text, Option<bool>) {
    let Some(input) = shell.inputs.get(&number(args, "u").unwrap_or(0)).cloned() else {
        return (Text::unknown(), None);
    };
    match input.remaining(&shell.overlay, delimiter(args)) {
        [] => (Text::default(), Some(false)),
        lines if lines.len() > limits::LINES.most() => {
            (Text::covering(lines).beyond(limits::LINES.exceeded()), None)
        }
        // A loop meets every line, but a single `read` may meet any.
        lines @ [first, _, ..] if first.source.unordered && !shell.mode.repeats => {
            (Text::any_of(lines), None)
        }
        [line, ..] => {
            input.advance();
            shell.serial += 1;
            (line.clone(), Some(true))
        }
    }
}

pub(super) fn read(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("a,A= d= i= n= N= p= t= u=", words);
    let (mut line, mut status) = record(shell, &args);
    if let (Some(most), Some(whole)) = (number(&args, "n N"), line.exact()) {
        line.text = whole.chars().take(most).collect::<String>().into();
    }
    // A last record with no delimiter is assigned, but counts as a failure.
    if args.has("d") && !shell.mode.repeats {
        status = None;
    }
    let separators = state.separators().to_owned();
    let is_separator = |c: char| separators.contains(c);
    let is_blank = |c: char| c.is_whitespace() && is_separator(c);
    if let Some(name) = args.value("a") {
        let fields = line.records(is_separator).into_iter().filter(|field| !field.is_empty());
        state.set_array(name.keyword(), fields);
    } else if args.operands.is_empty() {
        state.set("REPLY", line.clone());
    }
    let mut rest = line.trim_start_matches(is_blank).trim_end_matches(is_blank);
    for (index, name) in args.operands.iter().enumerate() {
        let is_last = index + 1 == args.operands.len();
        let mut field = rest.clone();
        if !is_last
            && !line.loose
            && let Some((first, after)) = rest.split_once(is_separator)
        {
            (field, rest) = (first, after.trim_start_matches(is_blank));
        } else if rest.is_known() || !rest.end().is_empty() {
            // Only a gap at the end may hold further fields.
            rest = Sketch::default();
        }
        let is_mixed = line.loose && args.operands.len() > 1;
        let mut value = if is_mixed { line.blank() } else { line.with(field) };
        if args.operands.len() > 1
            && let Some(part) = value.known()
            && let Some(at) = line.keyword().find(part)
        {
            let span = at..at + part.len();
            value.source.held = line.left_by(|line| Some(line.get(span.clone())?.to_owned()));
        }
        // In zsh, a prompt may follow the name.
        shell.assign_named(&name.with(name.before_first('?')), value, state);
    }
    state.status = status;
}

pub(super) fn mapfile(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("d= n= O= s= u= C= c=", words);
    let input = shell.inputs.get(&number(&args, "u").unwrap_or(0));
    let lines = match input.map(|input| input.remaining(&shell.overlay, delimiter(&args))) {
        Some(lines) if lines.len() > limits::WORDS.most() => {
            Text::at_most(lines.to_vec(), &limits::WORDS)
        }
        Some(lines) if lines.iter().any(|line| line.source.unordered || !line.is_known()) => {
            lines.to_vec()
        }
        Some(lines) => {
            let most = number(&args, "n").filter(|most| *most > 0).unwrap_or(usize::MAX);
            lines.iter().skip(number(&args, "s").unwrap_or(0)).take(most).cloned().collect()
        }
        None => vec![Text::unknown()],
    };
    shell.spend(lines.iter().map(|line| line.len() + size_of::<Text>()).sum());
    state.set_array(args.operands.first().map_or("MAPFILE", Text::keyword), lines);
    if let Some(callback) = args.value("C") {
        shell.evaluate(callback, state.clone());
    }
}
