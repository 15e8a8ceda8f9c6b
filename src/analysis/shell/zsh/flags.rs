//! The flags of a parameter that join, split, change and sort its value: `${(f)text}`.

use std::collections::BTreeSet;

use super::modifiers::unquoted;
use super::parameters::Expansion;
use crate::analysis::shell::syntax::ZshForm;
use crate::analysis::shell::{Shell, ShellState, Text, escapes};
use crate::model::Sketch;

/// Flags whose result is not worked out.
const UNFOLLOWED: &str = "#%ClrbDVgSIBENR";

impl Shell<'_> {
    pub(super) fn flagged(
        &mut self,
        mut value: Expansion,
        form: &ZshForm,
        state: &mut ShellState,
    ) -> Expansion {
        if let Some(separator) = form.argument('j').or(form.argument('F').and(Some("\n"))) {
            value = Expansion::scalar(value.joined(separator));
        }
        let usual =
            [('f', "\n"), ('0', "\0")].into_iter().find(|(flag, _)| form.argument(*flag).is_some());
        if let Some(separator) = form.argument('s').or(usual.map(|(_, separator)| separator)) {
            let text = value.joined(" ").settled();
            let parts = match separator {
                "" => vec![text.blank()],
                // A listing is in lines even if NULs were asked for.
                "\0" => text.each_line().collect(),
                _ => text.split(separator).into_iter().map(|part| text.with(part)).collect(),
            };
            value = Expansion::array(parts);
        } else if form.has("=zZ") {
            value = Expansion::array(words(&value.joined(" "), state));
        }
        if form.has("L") {
            value.map(|item| item.with(item.to_lowercase()));
        }
        if form.has("U") {
            value.map(|item| item.with(item.map_runs(str::to_uppercase)));
        }
        if form.has("q") {
            value.map(|item| item.with(escapes::quote(item)));
        }
        if form.has("Q") {
            value.map(unquoted);
        }
        if form.has("%") && matches!(value.joined("").known(), Some("%x" | "%N")) {
            return Expansion::scalar(state.value_or_unknown("BASH_SOURCE", self.host));
        }
        if form.has(UNFOLLOWED) {
            value.map(Text::blank);
        }
        arrange(&mut value.items, form);
        if form.has("e") {
            value.items = value.items.iter().map(|item| self.expand_again(item, state)).collect();
        }
        value
    }
}

pub(super) fn words(text: &Text, state: &ShellState) -> Vec<Text> {
    let (text, separators) = (text.clone().settled(), state.separators());
    let parts = text.split(|c| separators.contains(c)).into_iter();
    parts.filter(|part| !part.is_empty()).map(|part| text.with(part)).collect()
}

/// The flags that drop repeated items, and those that sort.
fn arrange(items: &mut Vec<Text>, form: &ZshForm) {
    if form.has("u") {
        let mut seen = BTreeSet::<Sketch>::new();
        items.retain(|item| item.exact().is_none() || seen.insert(item.text.clone()));
    }
    if form.has("oO") && !form.has("a") {
        items.sort_by(|left, right| left.text.cmp(&right.text));
    }
    if form.has("O") {
        items.reverse();
    }
    if form.has("in") {
        for item in items {
            item.source.unordered = true;
        }
    }
}
