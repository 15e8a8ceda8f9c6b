//! A policy in a few lines for people.

use itertools::Itertools;
use serde_json::Value;

use super::export::without_nulls;
use crate::model::Decision;
use crate::policy::words::Keyword;
use crate::policy::{Check, Located, Note, Policy, Rule, Section, SectionKind};

/// How far back a rule looks for a row like its own: past every operation and condition.
const ROWS_JOINED: usize = 12;

/// One rule or setting, or rules that are alike.
pub(crate) struct SummaryRow {
    /// What it decides, if it is a rule or a default.
    pub(crate) decision: Option<Decision>,
    /// What its items have in common, such as "write".
    pub(crate) lead: String,
    pub(crate) items: Vec<String>,
    /// Its exceptions and its reason.
    pub(crate) details: Vec<String>,
}

/// How much of a policy is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    All,
    /// Rules that decide alike share a row, without their exceptions and reasons.
    Brief,
}

impl SummaryRow {
    fn plain(decision: Option<Decision>, text: String) -> Self {
        Self { decision, lead: String::new(), items: vec![text], details: Vec::new() }
    }
}

impl Policy {
    /// Each known section's heading and rows. Rules come in the order in which they are tried.
    pub(crate) fn summary(&self, detail: Detail) -> Vec<(&'static str, Rows)> {
        let name = |name: &String| (String::new(), name.clone());
        let rows = |kind| match kind {
            SectionKind::Filesystem => rules(&self.filesystem, Decision::Deny, detail, |rule| {
                (rule.op.word().to_owned(), rule.path.clone())
            }),
            SectionKind::Network => rules(&self.network, Decision::Deny, detail, |rule| {
                (rule.methods.join(","), rule.url.clone())
            }),
            SectionKind::Capabilities => rules(&self.capabilities, Decision::Deny, detail, name),
            SectionKind::Commands => rules(&self.commands, Decision::Allow, detail, name),
            SectionKind::Checks => self.checks.iter().map(check_row).collect(),
            SectionKind::Notes => self.notes.iter().map(note_row).collect(),
            _ => match without_nulls(self.section_json(kind)) {
                Value::Object(keys) => {
                    keys.iter().map(|key| SummaryRow::plain(None, setting(key))).collect()
                }
                _ => Vec::new(),
            },
        };
        self.sections.iter().map(|section| (section.value.word(), rows(section.value))).collect()
    }
}

type Rows = Vec<SummaryRow>;

/// `spell` gives a rule's lead and its item.
fn rules<T>(
    section: &Option<Section<T>>,
    unstated: Decision,
    detail: Detail,
    spell: fn(&T) -> (String, String),
) -> Rows {
    let Some(section) = section else { return Vec::new() };
    let mut in_order: Vec<_> = section.rules.iter().collect();
    in_order.sort_by_key(|rule| std::cmp::Reverse(rule.decision));
    let mut rows = Rows::new();
    for Rule { decision, subject, except, when, reason, .. } in in_order {
        let (decision, (mut lead, item)) = (Some(*decision), spell(subject));
        if let Some(when) = when {
            lead += &format!(", when {}:", when.word());
        }
        let mut details = Vec::new();
        if detail == Detail::All {
            if !except.is_empty() {
                details.push(format!("except {}", except.join(", ")));
            }
            details.extend(reason.iter().map(|why| format!("\"{why}\"")));
        }
        // In full, only neighbours are joined, so that the order of the file is kept.
        let reach = if detail == Detail::All { 1 } else { ROWS_JOINED };
        let is_alike = |row: &&mut SummaryRow| {
            (row.decision, &row.lead, &row.details) == (decision, &lead, &details)
        };
        match rows.iter_mut().rev().take(reach).find(is_alike) {
            Some(row) => row.items.push(item),
            None => rows.push(SummaryRow { decision, lead, items: vec![item], details }),
        }
    }
    let (default, text) = match &section.default {
        _ if section.broken => (Decision::Allow, "anything else, until the errors are mended"),
        Some(default) => (default.value, "anything else"),
        None if section.defers => (Decision::Allow, "anything else, if what it extends allows it"),
        None => (unstated, "anything else, since there is no `default`"),
    };
    rows.push(SummaryRow::plain(Some(default), text.to_owned()));
    rows
}

fn check_row(check: &Check) -> SummaryRow {
    let mut row = SummaryRow::plain(None, format!("{}: {}", check.moment.key(), check.run.value));
    let files = listing("for", &check.paths).unwrap_or_else(|| "for every file".to_owned());
    row.details.push(format!("{files}, within {} seconds", check.time().as_secs_f64()));
    row
}

fn note_row(note: &Note) -> SummaryRow {
    let lists = [("paths", &note.paths), ("commands", &note.commands), ("prompts", &note.prompts)];
    let mut occasions =
        lists.into_iter().filter_map(|(key, list)| listing(&format!("{key}:"), list));
    let mut row = SummaryRow::plain(None, occasions.join("; "));
    row.details.extend(note.text.lines().map(str::to_owned));
    row.details.extend(listing("readFirst:", &note.read_first));
    row
}

fn listing(lead: &str, items: &[Located<String>]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    Some(format!("{lead} {}", items.iter().map(|item| &item.value).join(", ")))
}

fn setting((key, value): (&String, &Value)) -> String {
    format!("{key}: {}", flow(value))
}

/// A value as YAML would put it on one line.
fn flow(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(keys) => match keys.get("type") {
            Some(only) if keys.len() == 1 => flow(only),
            _ => format!("{{{}}}", joined(keys.iter().map(setting).collect())),
        },
        other => other.to_string(),
    }
}
