//! Properties and indexes, which change nothing.

use serde_json::Value as Json;

use super::strings::changed;
use super::value::{MATCHED_LINE, Value};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::secrecy;

/// Properties that lead to the same thing in another form: `(Resolve-Path a).Path`.
const SAME: &str = "path providerpath psobject properties content line matches groups value guid \
    currentuserallhosts currentusercurrenthost allusersallhosts alluserscurrenthost";
/// Properties that tell nothing of what an object holds.
const PLAIN: &str = "count length statuscode statusdescription success linenumber hash exitcode";

/// `name` is in lower case. Lines and items must have been spelled out.
pub(super) fn property(value: &Value, name: &str) -> Value {
    match (value, name) {
        (Value::Either(_), _) => Value::either(value.choices().iter().map(|it| property(it, name))),
        (Value::Null | Value::List(_), "count" | "length") if value.is_exact() => {
            Value::Number(value.elements().len() as i64)
        }
        (Value::List(_), "count" | "length") => Value::plain(),
        (Value::List(_), _) => value.map(&mut |element| property(element, name)),
        (Value::Null, _) => Value::Null,
        (Value::Table(group), _) => match (value.field(name), name) {
            (Some(field), _) => field.clone(),
            (None, "keys") => Value::list(group.keys.iter().cloned().map(Value::from).collect()),
            (None, "psobject") => Value::table([("properties".into(), pairs(value))]),
            (None, _) if among(PLAIN, name) => Value::plain(),
            (None, "values") => Value::list(group.values.clone()),
            (None, _) => Value::unknown(),
        },
        (Value::Item(path), _) => of_item(path, name),
        (Value::Text(text), "length") if text.exact().is_some() => {
            Value::Number(text.keyword().chars().count() as i64)
        }
        (Value::Text(text), _) if !among(PLAIN, name) => of_text(text, name),
        (Value::Type(_), "newline") => "\n".into(),
        (Value::Type(_), "empty") => "".into(),
        (Value::Type(_), "directoryseparatorchar") => "/".into(),
        _ => Value::plain(),
    }
}

/// A name and a value for each entry of a table.
pub(super) fn pairs(table: &Value) -> Value {
    Value::list(table.entries().map(|(key, value)| pair(key, value)).collect())
}

pub(super) fn pair(key: &Text, value: &Value) -> Value {
    let key = Value::from(key.clone());
    Value::table([
        ("name".into(), key.clone()),
        ("key".into(), key),
        ("value".into(), value.clone()),
    ])
}

pub(super) fn of_item(path: &Text, name: &str) -> Value {
    let mut base = path.base_name();
    (base.source.starts_with_name, base.source.unordered) = (true, false);
    let parent = || match path.trim_end_matches('/').rsplit_once('/') {
        Some((parent, _)) if parent.is_empty() => path.with("/"),
        Some((parent, _)) => path.with(parent),
        None if path.is_known() => Text::default(),
        None => path.blank(),
    };
    match (name, base.rsplit_once('.')) {
        ("fullname" | "pspath" | "path" | "providerpath", _) => path.clone().into(),
        ("basename", Some((stem, _))) => base.with(stem).into(),
        ("name" | "pschildname" | "basename", _) => base.into(),
        ("extension", Some((_, end))) => base.with(end).prefixed(".").into(),
        ("extension", None) if base.is_known() => "".into(),
        ("directoryname" | "psparentpath", _) => parent().into(),
        ("directory" | "parent", _) => Value::Item(Rc::new(parent())),
        ("psiscontainer", _) => {
            path.as_path().and_then(|it| it.metadata().ok()).map(|it| it.is_dir()).into()
        }
        _ => Value::plain(),
    }
}

/// `ConvertFrom-Json` and `ConvertFrom-StringData` leave their text as it is, and a property is
/// looked up in that. So it can be tried for what it tells of the file's secrets.
fn of_text(text: &Text, name: &str) -> Value {
    if let Some(known) = text.known()
        && field(known, name).is_some()
    {
        return changed(text, |other| field(other, name)).into();
    }
    if among("keys name", name)
        && let Some(keys) = text.known().and_then(keys)
    {
        return Value::list(keys.into_iter().map(|key| text.with(key).spent().into()).collect());
    }
    let is_json = text.starts_with(['{', '[']);
    if among(SAME, name) && !(is_json && name == "value") {
        return text.clone().into();
    }
    changed(text, |_| None).into()
}

fn field(document: &str, name: &str) -> Option<String> {
    if !document.trim_start().starts_with('{') {
        let mut settings = document.lines().filter_map(secrecy::setting);
        let found = settings.find(|(key, _)| key.eq_ignore_ascii_case(name));
        return found.map(|(_, value)| value.to_owned());
    }
    let json: Json = serde_json::from_str(document).ok()?;
    let (_, value) = json.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    // A list is gone through by loops, which would take its text for one element.
    if value.is_array() {
        return None;
    }
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

fn keys(document: &str) -> Option<Vec<String>> {
    if let Ok(Json::Object(fields)) = serde_json::from_str(document) {
        return Some(fields.keys().cloned().collect());
    }
    let lines = document.lines().filter(|line| !secrecy::is_remark(line));
    lines.map(|line| Some(secrecy::setting(line)?.0.to_owned())).collect()
}

pub(super) fn index(value: &Value, key: &Value) -> Value {
    match (value, key.number()) {
        (Value::Either(_), _) => Value::either(value.choices().iter().map(|it| index(it, key))),
        (Value::Text(text), _) if !text.is_known() => text.blank().into(),
        (Value::Text(text), _) if matches!(key, Value::Number(_) | Value::List(_)) => {
            // One line of output, or some characters of a string.
            let line = if text.source.unordered { value.clone() } else { Value::Null };
            Value::either([line, Value::made_from([value])])
        }
        _ if matches!(key, Value::List(_) | Value::Either(_)) => {
            key.map(&mut |it| index(value, it))
        }
        (Value::Table(_), _) if value.field(MATCHED_LINE).is_some() => value.clone(),
        (Value::Table(_) | Value::Text(_), _) => match key.text().known() {
            Some(name) => property(value, &name.to_lowercase()),
            None if matches!(value, Value::Text(_)) => Value::made_from([value]),
            None => Value::either(value.entries().map(|(_, value)| value.clone())),
        },
        (_, Some(at)) if value.is_exact() => {
            let all = value.elements();
            let at = if at < 0 { at.saturating_add(all.len() as i64) } else { at };
            let element = usize::try_from(at).ok().and_then(|at| all.get(at));
            element.map_or(Value::Null, Value::clone)
        }
        _ => Value::either(value.elements().iter().cloned()),
    }
}
