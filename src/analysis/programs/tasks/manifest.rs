//! Finds and reads the files that define tasks. One that is broken defines none, since its own
//! runner would refuse it too.

use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::Value;

use super::super::prelude::*;
use crate::analysis::shell::{Made, Shell};
use crate::system::{encoding, yaml};

/// Shell source for a value that is only known at run time.
pub(super) const UNKNOWN_IN_SHELL: &str = "${_unknown}";

/// The first of `names`, separated by spaces, that is a file in `directory`.
pub(super) fn first_in(shell: &Shell, directory: &Path, names: &str) -> Option<PathBuf> {
    let mut files = names.split(' ').map(|name| directory.join(name));
    files.find(|file| shell.overlay.kind(file) == Some(EntryKind::File))
}

/// The same in `directory` or the nearest one above it.
pub(super) fn nearest(shell: &Shell, directory: &Path, names: &str) -> Option<PathBuf> {
    directory.ancestors().find_map(|directory| first_in(shell, directory, names))
}

pub(super) fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The text of `file` when the task starts. Where the command writes a part that is not known,
/// `unknown` stands in the file's own language.
pub(super) fn text(shell: &mut Shell, file: &Path, unknown: &str) -> Option<String> {
    if let Some(Made::File(content)) = shell.overlay.made(file).cloned()
        && let Some(written) = written(shell, &content, unknown)
    {
        return Some(written);
    }
    // After an edit that cannot be followed, the file as it stands is the best guess.
    match files::read(&shell.overlay.original(file), limits::SOURCE.most() as u64) {
        Ok(bytes) => Some(encoding::decode(&bytes).into_owned()),
        Err(error) => {
            if error.kind() == ErrorKind::FileTooLarge {
                shell.passed_limit(limits::SOURCE.exceeded());
            }
            None
        }
    }
}

/// The text of a task file that the command itself supplies, if any of it is known.
pub(super) fn written(shell: &mut Shell, content: &Stream, unknown: &str) -> Option<String> {
    let text = content.text(&shell.overlay, &limits::SOURCE);
    if text.source.download {
        shell.hazard(Hazard::RemoteCodeExec);
    }
    if let Some(exceeded) = text.exceeded() {
        shell.passed_limit(exceeded);
    }
    if !text.contains(|c: char| c.is_ascii_graphic()) {
        return None;
    }
    Some(encoding::decode(text.filled(unknown).as_bytes()).into_owned())
}

pub(super) fn json(shell: &mut Shell, file: &Path) -> Option<Value> {
    serde_json::from_str(&text(shell, file, UNKNOWN_IN_SHELL)?).ok()
}

pub(super) fn json_with_comments(shell: &mut Shell, file: &Path) -> Option<Value> {
    let text = text(shell, file, UNKNOWN_IN_SHELL)?;
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    Some(parsed.ok()?.value?.into())
}

pub(super) fn toml(shell: &mut Shell, file: &Path) -> Option<Value> {
    toml::from_str(&text(shell, file, UNKNOWN_IN_SHELL)?).ok()
}

/// The reader also refuses a file that passes one of its limits, which may not go unsaid.
pub(super) fn yaml(shell: &mut Shell, file: &Path) -> Option<Value> {
    let parsed = yaml::from_str(&text(shell, file, UNKNOWN_IN_SHELL)?);
    if parsed.is_err() {
        shell.opaque("its task file is broken, too large or nested too deeply");
    }
    parsed.ok()
}

/// The items of a list, or else the value itself.
pub(super) fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        Some(value) => std::slice::from_ref(value),
        None => &[],
    }
}

/// Those of them that are strings.
pub(super) fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

/// The keys and values of a table.
pub(super) fn entries(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_object).into_iter().flatten()
}

/// The keys of a table that are `name`, or match it if it has a `*`.
pub(super) fn matching<'a>(table: Option<&'a Value>, name: &str) -> Vec<&'a str> {
    let keys = entries(table).map(|(key, _)| key.as_str());
    if !name.contains('*') {
        return keys.filter(|key| *key == name).collect();
    }
    let glob = Wildcard::folding(name, false);
    keys.filter(|key| glob.matches(key)).collect()
}
