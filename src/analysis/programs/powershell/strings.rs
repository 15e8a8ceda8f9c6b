//! The methods of strings, and what each leaves of a secret.

use super::value::Value;
use crate::analysis::programs::prelude::*;

/// Two values that a secret which is not known may have. They start and end alike, as much as may
/// be shown of one.
const SAMPLES: [&str; 2] = ["sameaaaaaaaaaaaaaaaasame", "samebbbbbbbbbbbbbbbbsame"];

/// What `change` makes of `text`. It holds only the secrets that make a difference to it.
pub(super) fn changed(text: &Text, change: impl Fn(&str) -> Option<String>) -> Text {
    let Some(known) = text.known() else {
        let mut result = text.blank();
        result.source.starts_with_name = text.source.starts_with_name;
        let [one, other] = SAMPLES.map(|sample| change(&text.filled(sample)));
        let is_glimpse = one == other && one.is_some_and(|it| it.contains("same"));
        return if is_glimpse { result.spent() } else { result };
    };
    let Some(result) = change(known) else { return text.blank() };
    let mut result = match limits::VALUE.check(result.len()) {
        Ok(()) => text.with(result),
        Err(exceeded) => text.blank().beyond(exceeded),
    };
    result.source.held = text.left_by(change);
    result
}

/// The same for each of the parts that `split` makes. `None` if the text is not known.
pub(super) fn parts(text: &Text, split: impl Fn(&str) -> Vec<String>) -> Option<Value> {
    let all = split(text.known()?);
    // Each trial splits the text again.
    let is_tried = !text.source.held.is_empty() && all.len() <= limits::SIFTED_SECRETS;
    let part = |(index, part): (usize, String)| {
        let mut part = text.with(part);
        part.source.unordered = false;
        if is_tried {
            part.source.held = text.left_by(|other| split(other).into_iter().nth(index));
        }
        Value::from(part)
    };
    Some(Value::list(all.into_iter().enumerate().map(part).collect()))
}

/// `None` if strings have no method of this name, or its result is not worked out.
pub(super) fn call(text: &Text, method: &str, arguments: &[Value]) -> Option<Value> {
    let first = arguments.first().map_or_else(Text::default, Value::text);
    if among("contains startswith endswith equals indexof lastindexof compareto", method) {
        return Some(search(text, method, &first).unwrap_or_else(Value::plain));
    }
    let edit = |change: &dyn Fn(&str) -> Option<String>| Some(changed(text, change).into());
    let marks: String = arguments.iter().flat_map(Value::texts).map(|it| it.shown()).collect();
    let is_trimmed =
        |c: char| if arguments.is_empty() { c.is_whitespace() } else { marks.contains(c) };
    match method {
        "tostring" if arguments.is_empty() || text.source.sampled => Some(text.clone().into()),
        "tostring" | "padleft" | "padright" => edit(&|_| None),
        "tolower" | "tolowerinvariant" => edit(&|it| Some(it.to_lowercase())),
        "toupper" | "toupperinvariant" => edit(&|it| Some(it.to_uppercase())),
        "trim" => edit(&|it| Some(it.trim_matches(is_trimmed).to_owned())),
        "trimstart" => edit(&|it| Some(it.trim_start_matches(is_trimmed).to_owned())),
        "trimend" => edit(&|it| Some(it.trim_end_matches(is_trimmed).to_owned())),
        "substring" => {
            let count = |value: &Value| usize::try_from(value.number()?).ok();
            let start = count(arguments.first()?)?;
            let length = arguments.get(1).map_or(Some(usize::MAX), count)?;
            edit(&|it| Some(it.chars().skip(start).take(length).collect()))
        }
        "replace" => {
            let (old, new) = (first.known().filter(|it| !it.is_empty())?, arguments.get(1)?.text());
            limits::SUBSTITUTED.check(text.len().saturating_mul(new.len()) / 64).ok()?;
            let known = new.known()?;
            let mut replaced = changed(text, |it| Some(it.replace(old, known)));
            replaced.absorb(&new);
            Some(replaced.into())
        }
        "split" => {
            let most =
                arguments.get(1).and_then(Value::number).map_or(usize::MAX, |it| it as usize);
            match first.known()? {
                "" => parts(text, |it| it.split(char::is_whitespace).map(str::to_owned).collect()),
                mark => parts(text, |it| it.splitn(most, mark).map(str::to_owned).collect()),
            }
        }
        _ => None,
    }
}

fn search(text: &Text, method: &str, wanted: &Text) -> Option<Value> {
    // weave spells a path with slashes.
    let (text, wanted) = (text.exact()?.replace('\\', "/"), wanted.exact()?.replace('\\', "/"));
    let position = |found: Option<usize>| match found {
        Some(at) => Value::Number(text.split_at(at).0.chars().count() as i64),
        None => Value::Number(-1),
    };
    Some(match method {
        "contains" => Value::Bool(text.contains(&wanted)),
        "startswith" => Value::Bool(text.starts_with(&wanted)),
        "endswith" => Value::Bool(text.ends_with(&wanted)),
        "equals" => Value::Bool(text == wanted),
        "indexof" => position(text.find(&wanted)),
        "lastindexof" => position(text.rfind(&wanted)),
        _ => return None,
    })
}
