//! `%NAME%`, `!NAME!`, `%1` and the variables of `for`.

use super::Parameters;
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

pub(in crate::analysis::programs) fn expanded(
    run: &Run,
    text: &Text,
    parameters: &Parameters,
) -> Text {
    let spelling = text.spelling();
    let (mut result, mut rest) = (text.with(""), &*spelling);
    while let Some(at) = rest.find(['%', '!']) {
        let (before, from_mark) = rest.split_at(at);
        result.text.append(&spelling.sketch(before));
        let (mark, after) = from_mark.split_at(1);
        let found = if mark == "%" { parameter(run, after, parameters) } else { None };
        let (value, after) = match (variable(run, mark, after), found) {
            (Some(variable), _) if !after.starts_with(|c: char| c.is_ascii_digit()) => variable,
            (_, Some(parameter)) => parameter,
            _ if from_mark.starts_with("%%") => (mark.into(), after.split_at(1).1),
            _ => (mark.into(), after),
        };
        result.push(&value);
        rest = after;
        if let Err(exceeded) = limits::SOURCE.check(result.len()) {
            return result.blank().beyond(exceeded);
        }
    }
    result.suffixed(spelling.sketch(rest))
}

/// The value of the variable that `text` starts with, and what follows its closing `mark`.
fn variable<'t>(run: &Run, mark: &str, text: &'t str) -> Option<(Text, &'t str)> {
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_()".contains(c))?);
    if name.len() < 2 && run.state.own(name).is_none() {
        return None;
    }
    if let Some(rest) = rest.strip_prefix(mark) {
        return Some((native::variable(run, name), rest));
    }
    // `%NAME:~0,4%` and `%NAME:a=b%`
    let (_, rest) = rest.strip_prefix(':')?.split_once(['%', '!'])?;
    let value = native::variable(run, name);
    Some((if value.source.starts_with_name { value } else { value.blank() }, rest))
}

/// The same for `%1`, `%~dp0` and `%%f`.
fn parameter<'t>(run: &Run, text: &'t str, parameters: &Parameters) -> Option<(Text, &'t str)> {
    let text = text.strip_prefix('%').unwrap_or(text);
    let value_of = |name: char| match parameters.iter().rfind(|(known, _)| *known == name) {
        Some((_, value)) => Some(value.clone()),
        None if name.is_ascii_digit() && parameters.iter().any(|(known, _)| *known == '0') => {
            Some(Text::unknown())
        }
        None => None,
    };
    let Some(text) = text.strip_prefix('~') else {
        let mut characters = text.chars();
        return Some((value_of(characters.next()?)?, characters.as_str()));
    };
    const MODIFIERS: &str = "fdpnxsatz";
    let letters = text.chars().take(MODIFIERS.len()).take_while(|c| MODIFIERS.contains(*c)).count();
    let (modifiers, value, rest) = (0..=letters).rev().find_map(|count| {
        let (modifiers, rest) = text.split_at(count);
        let mut characters = rest.chars();
        Some((modifiers, value_of(characters.next()?)?, characters.as_str()))
    })?;
    let whole = native::absolute(run, &native::path(run, &value));
    let name = whole.base_name();
    let value = match modifiers {
        "" => value,
        "f" | "dpnx" => whole,
        "dp" => whole.parent().suffixed("/"),
        "nx" => name,
        "n" => name.rsplit_once('.').map_or(name.clone(), |(stem, _)| name.with(stem)),
        _ => Text::unknown_name(),
    };
    Some((value, rest))
}

/// The values that `for /f` takes from a line, unless it skips that.
pub(super) fn tokens(line: &Text, options: &str) -> Option<Vec<Text>> {
    let after = |key: &str| options.split_once(key).map(|(_, rest)| rest);
    let marks =
        after("delims=").map_or(" \t", |rest| rest.split(" tokens=").next().unwrap_or(rest));
    let wanted = after("tokens=").and_then(|rest| rest.split(' ').next()).unwrap_or("1");
    let Some(known) = line.known() else {
        return Some(vec![line.clone(); wanted.split([',', '*']).count()]);
    };
    let comment = after("eol=").and_then(|rest| rest.chars().next()).unwrap_or(';');
    if known.trim().is_empty() || known.starts_with(comment) {
        return None;
    }
    let numbers: Vec<usize> =
        wanted.split([',', '*', '-']).filter_map(|it| it.parse().ok()).collect();
    let last = numbers.iter().copied().max().unwrap_or(0);
    let pick = |number: usize| {
        let most = if number > last { number } else { usize::MAX };
        let token = |text: &str| {
            text.trim_end()
                .splitn(most, |c| marks.contains(c))
                .nth(number.checked_sub(1)?)
                .map(str::to_owned)
        };
        let mut value = line.with(token(known).unwrap_or_default());
        value.source.held = line.left_by(|text| Some(token(text)));
        value
    };
    let rest = if wanted.ends_with('*') { last.checked_add(1) } else { None };
    Some(numbers.iter().copied().chain(rest).map(pick).collect())
}
