//! Stores the value of each key in the policy.

use serde_json::{Value, json};

use super::PolicyReader;
use super::keys::KeyUse;
use crate::model::Decision;
use crate::policy::diagnostic::{Report, quote};
use crate::policy::syntax::{Form, Pair, Yaml};
use crate::policy::words::{Frequency, Isolation, Key};
use crate::policy::{Located, SectionKind, words};

impl<'a> PolicyReader<'a> {
    pub(super) fn set(&mut self, setting: KeyUse, node: &Yaml<'a>) {
        let missing = Yaml { at: setting.at, value: Form::Empty };
        self.store(setting, if matches!(node.value, Form::Empty) { &missing } else { node });
    }

    /// `None` where nothing is stored, and then the cause has been reported.
    fn store(&mut self, setting: KeyUse, node: &Yaml<'a>) -> Option<()> {
        let KeyUse { section, key, guessed, .. } = setting;
        let doubtful = guessed || self.is_doubtful(node.at);
        match key {
            Key::Ward => self.version(node),
            Key::Agent => self.policy.agent = self.remark(node),
            Key::Name => self.policy.name = self.remark(node),
            Key::Description => self.policy.description = self.remark(node),
            Key::Rules(decision) if section == Some(SectionKind::Data) => {
                let classes = self.names(node).into_iter().map(lower);
                match decision {
                    Decision::Allow if doubtful => {}
                    Decision::Allow => self.policy.data.egress_allow.extend(classes),
                    Decision::Ask | Decision::Deny => self.policy.data.egress_deny.extend(classes),
                }
            }
            Key::Rules(decision) => self.list(section?, decision, doubtful, node),
            Key::Redact | Key::OnViolation => self.list(section?, Decision::Deny, doubtful, node),
            Key::Classify => self.classify(node),
            Key::TrustChain => self.nested_keys(section, node),
            Key::Downstream => {
                let names = self.names(node);
                self.policy.downstream.extend(names);
            }
            Key::Checks(moment) => self.checks(moment, doubtful, node),
            Key::Notes => self.notes(node),
            Key::Extends => self.extends(node),
            Key::ProtectedBranches => {
                let names = self.names(node);
                self.policy.protected_branches.extend(names);
            }
            Key::AutoApprove => {
                let entries = self.strings(node);
                if !doubtful {
                    self.policy.auto_approve.extend(entries);
                }
            }
            Key::Undo => {
                let new = self.keyword(node)?;
                let kept = self.policy.undo.get_or_insert(new);
                keep_stricter(&mut self.report, kept, new, bool::max);
            }
            Key::Default => {
                let new = self.keyword(node)?;
                if new.value == Decision::Ask {
                    self.extension("`default: ask`", new.at);
                }
                let kept = self.frames.get_mut(&section?)?.default.get_or_insert(new);
                keep_stricter(&mut self.report, kept, new, Decision::max);
            }
            Key::Limit(limit) => {
                let new = self.number(node, f64::MAX)?;
                let kept = self.policy.limits.entry(limit).or_insert(new);
                keep_stricter(&mut self.report, kept, new, f64::min);
            }
            Key::SeverityThreshold => {
                let new = self.keyword(node)?;
                let kept = self.policy.severity_threshold.get_or_insert(new);
                keep_stricter(&mut self.report, kept, new, Ord::min);
            }
            Key::Unresolved => {
                let new = self.keyword(node)?;
                if !doubtful || new.value > Decision::Allow {
                    let kept = self.policy.unresolved.get_or_insert(new);
                    keep_stricter(&mut self.report, kept, new, Decision::max);
                }
            }
            _ => {
                match (self.statement(key, node)?, self.policy.statements.entry((section?, key))) {
                    (Value::Array(more), list) => {
                        list.or_insert(json!([])).as_array_mut()?.extend(more)
                    }
                    (value, single) => *single.or_default() = value,
                }
            }
        }
        Some(())
    }

    /// The value of a key that weave does not enforce, as it is printed.
    fn statement(&mut self, key: Key, node: &Yaml<'a>) -> Option<Value> {
        Some(match key {
            Key::Isolation => json!(self.keyword::<Isolation>(node)?),
            Key::Frequency => json!(self.keyword::<Frequency>(node)?),
            Key::Required => json!(self.keyword::<bool>(node)?),
            Key::MaxSemanticDrift => json!(self.number(node, 1.0)?),
            Key::Frameworks => self.names(node).into_iter().map(|name| lower(name).value).collect(),
            _ if key.takes_list() => json!(self.names(node)),
            _ => json!(self.string(node)?),
        })
    }

    fn version(&mut self, node: &Yaml<'a>) {
        let Some(Located { mut value, at }) = self.string(node) else { return };
        if matches!(value.as_str(), "1" | "1.0" | "1.00") {
            value = "1.0".to_owned();
        } else {
            let what = format!("unknown WARD version {}", quote(&value));
            self.report.error(at, what, "weave reads `ward: \"1.0\"`");
        }
        self.policy.version = Some(value);
    }

    fn extends(&mut self, node: &Yaml<'a>) {
        for item in node.items() {
            let entry = match &item.value {
                // With a space after its colon, `preset:NAME` is a map to YAML.
                Form::Map(pairs) if pairs.iter().all(|pair| words::same(pair.key, "preset")) => {
                    let names = pairs.iter().flat_map(|pair| self.names(&pair.node));
                    names
                        .map(|it| Located { value: format!("preset:{}", it.value), ..it })
                        .collect()
                }
                _ => self.strings(item),
            };
            self.policy.extends.extend(entry);
        }
    }

    fn classify(&mut self, node: &Yaml<'a>) {
        for item in node.items() {
            let Form::Map(entries) = &item.value else {
                let fix = "write `CLASS: [globs]`, such as `confidential: [docs/board/**]`";
                self.report.error(item.at, "these paths have no class", fix);
                continue;
            };
            for Pair { key, node, .. } in entries {
                let paths = self.strings(node).into_iter();
                self.policy.classify.extend(paths.map(|path| (key.to_lowercase(), path)));
            }
        }
    }
}

pub(super) fn lower(name: Located<String>) -> Located<String> {
    Located { value: name.value.to_lowercase(), ..name }
}

/// A single value cannot be merged, so of two that differ the stricter holds.
fn keep_stricter<T: Copy + PartialEq>(
    report: &mut Report,
    kept: &mut Located<T>,
    new: Located<T>,
    stricter: fn(T, T) -> T,
) {
    if new.value != kept.value {
        let what =
            format!("line {} gives this key another value; the stricter holds", kept.at.line);
        report.warn(new.at, what, "remove one of the two");
    }
    if stricter(kept.value, new.value) != kept.value {
        *kept = new;
    }
}
