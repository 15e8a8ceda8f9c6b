//! A policy as JSON, in the shape that other WARD tools print, with weave's extensions added.

use serde_json::{Map, Value, json};

use crate::model::Decision;
use crate::policy::words::{Key, Keyword};
use crate::policy::{Check, Policy, Rule, Section, SectionKind, UrlRule, words};

impl Policy {
    pub(crate) fn to_json(&self) -> Value {
        let version = self.version.as_deref().unwrap_or("1.0");
        let Self { agent, name, description, raw, .. } = self;
        let front = json!({
            "version": version, "agent": agent, "name": name, "description": description, "raw": raw
        });
        let kinds = self.sections.iter().map(|section| section.value);
        without_nulls(with(front, kinds.map(|kind| (json_name(kind), self.section_json(kind)))))
    }

    /// The keys of one section. Those that the policy does not set are null.
    pub(super) fn section_json(&self, kind: SectionKind) -> Value {
        let value = |key| self.value(kind, key);
        match kind {
            SectionKind::Filesystem => self.rules(kind, &self.filesystem, |rule| {
                detailed(rule, json!({ "op": rule.subject.op.word(), "path": rule.subject.path }))
            }),
            SectionKind::Network => self.rules(kind, &self.network, |rule| {
                let UrlRule { url, methods } = &rule.subject;
                detailed(rule, json!({ "url": url, "methods": unless_empty(methods) }))
            }),
            SectionKind::Capabilities => self.rules(kind, &self.capabilities, |rule| {
                let is_bare = rule.except.is_empty() && rule.reason.is_none();
                let name = json!(rule.subject);
                if is_bare { name } else { detailed(rule, json!({ "name": name })) }
            }),
            SectionKind::Commands => self.rules(kind, &self.commands, |rule| {
                detailed(rule, json!({ "command": rule.subject }))
            }),
            SectionKind::MultiAgent => json!({
                "trustChain": value(Key::TrustChain),
                "isolation": value(Key::Isolation),
                "maxSemanticDrift": value(Key::MaxSemanticDrift).as_f64().map(number),
            }),
            _ => words::usual(kind.keys()).map(|(name, key)| (name, value(key))).collect(),
        }
    }

    /// The value of a key outside the four sections of rules.
    fn value(&self, kind: SectionKind, key: Key) -> Value {
        if let Some(statement) = self.statements.get(&(kind, key)) {
            return statement.clone();
        }
        let (states, value) = (|key| self.states(kind, key), |key| self.value(kind, key));
        match key {
            Key::Required => json!(false),
            Key::TrustChain if states(Key::Upstream) || states(Key::Downstream) => {
                json!({ "upstream": value(Key::Upstream), "downstream": value(Key::Downstream) })
            }
            _ if key == Key::TrustChain || !states(key) => Value::Null,
            Key::Limit(limit) => json!(self.limits.get(&limit).map(|most| number(most.value))),
            Key::SeverityThreshold => json!(self.severity_threshold),
            Key::Unresolved => json!(self.unresolved),
            Key::Rules(Decision::Allow) => json!(self.data.egress_allow),
            Key::Rules(_) => json!(self.data.egress_deny),
            Key::Redact => json!(self.data.redact),
            Key::OnViolation => json!(self.on_violation),
            Key::Downstream => json!(self.downstream),
            Key::Checks(moment) => {
                let checks = self.checks.iter().filter(|check| check.moment == moment);
                let seconds = |check: &Check| json!(check.timeout.map(|most| number(most.value)));
                checks.map(|it| with(json!(it), [("timeoutSeconds", seconds(it))])).collect()
            }
            Key::Notes => json!(self.notes),
            Key::Extends => json!(self.extends),
            Key::ProtectedBranches => json!(self.protected_branches),
            Key::AutoApprove => json!(self.auto_approve),
            Key::Undo => json!(self.undo),
            Key::Classify => {
                let mut classes = Map::new();
                for (class, path) in &self.classify {
                    if let Value::Array(paths) = classes.entry(class).or_insert(json!([])) {
                        paths.push(json!(path));
                    }
                }
                classes.into()
            }
            _ if key.takes_list() => json!([]),
            _ => Value::Null,
        }
    }

    fn states(&self, kind: SectionKind, key: Key) -> bool {
        self.stated.iter().any(|stated| stated.value == (kind, key))
    }

    /// The three lists and the default. Other WARD tools print an empty list in two sections only.
    fn rules<T>(
        &self,
        kind: SectionKind,
        section: &Option<Section<T>>,
        spell: fn(&Rule<T>) -> Value,
    ) -> Value {
        let Some(section) = section else { return Value::Null };
        let keeps_empty = matches!(kind, SectionKind::Network | SectionKind::Capabilities);
        let mut keys = Map::new();
        for decision in [Decision::Allow, Decision::Deny, Decision::Ask] {
            let key = Key::Rules(decision);
            let listed = section.rules.iter().filter(|rule| rule.decision == decision);
            let listed: Vec<_> = listed.map(spell).collect();
            if !listed.is_empty() || keeps_empty && self.states(kind, key) {
                keys.insert(words::spelling(words::RULE_KEYS, key).to_owned(), listed.into());
            }
        }
        keys.insert("default".to_owned(), json!(section.default));
        keys.into()
    }
}

/// A section's heading in camel case, but for one.
fn json_name(kind: SectionKind) -> String {
    let heading = if kind == SectionKind::Limits { "Behavioral" } else { kind.word() };
    let (first, rest) = heading.split_at(1);
    first.to_lowercase() + &rest.replace([' ', '-'], "")
}

fn detailed<T>(rule: &Rule<T>, subject: Value) -> Value {
    let Rule { except, when, reason, .. } = rule;
    with(
        subject,
        [("except", unless_empty(except)), ("when", json!(when)), ("reason", json!(reason))],
    )
}

fn with(mut object: Value, more: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
    if let Value::Object(keys) = &mut object {
        keys.extend(more.into_iter().map(|(key, value)| (key.into(), value)));
    }
    object
}

fn unless_empty(list: &[String]) -> Value {
    if list.is_empty() { Value::Null } else { json!(list) }
}

/// `5.00` is `5`.
fn number(value: f64) -> Value {
    let whole = value as u64;
    if whole as f64 == value { json!(whole) } else { json!(value) }
}

pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(keys) => {
            let set = keys.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        other => other,
    }
}
