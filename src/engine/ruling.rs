//! What one policy says to one thing. The rules make a finding, and their caller names its action.

use super::reason::reason;
use crate::model::{Citation, Confidence, Decision, Finding, Severity, Verdict};
use crate::policy::Section;
use crate::policy::words::Keyword;
use crate::policyset::layer::{Extended, default_of};
use crate::policyset::{Layer, Matcher};
use crate::system::Host;

const UNRESOLVED_ADVICE: &str =
    "Write the command with literal paths and URLs, so that weave can check it.";

impl Finding {
    pub(super) fn citing(decision: Decision, rule: Citation) -> Self {
        let severity = match decision {
            Decision::Allow => Severity::Low,
            Decision::Ask => Severity::Medium,
            Decision::Deny => Severity::High,
        };
        Self { decision, severity, rule: Some(rule), ..Self::default() }
    }

    /// By a rule of weave's own, which is in no file.
    pub(super) fn built_in(decision: Decision, text: String) -> Self {
        Self::citing(decision, Citation { text, file: None, line: None, reason: None })
    }

    /// By the rule that `matcher` came from; `spell` writes its subject.
    pub(super) fn by_rule<T, P>(
        layer: &Layer,
        section: &Section<T>,
        matcher: &Matcher<P>,
        spell: impl Fn(&T) -> String,
    ) -> Self {
        let list = match matcher.decision {
            Decision::Allow => "allow",
            Decision::Ask => "requireApproval",
            Decision::Deny => "deny",
        };
        let Some(rule) = section.rules.get(matcher.index) else {
            return Self::citing(matcher.decision, layer.cite(list.to_owned(), None));
        };
        let mut text = format!("{list} {}", spell(&rule.subject));
        if let Some(when) = rule.when {
            text.extend([" when ", when.word()]);
        }
        let place = layer.cite(text, rule.at.line);
        Self::citing(rule.decision, Citation { reason: rule.reason.clone(), ..place })
    }

    /// `entry` writes the list item that would allow the action.
    pub(super) fn by_default<T>(
        layer: &Layer,
        heading: &str,
        section: &Section<T>,
        unstated: Decision,
        entry: impl FnOnce() -> String,
    ) -> Self {
        let decision = default_of(section, unstated);
        let (text, at) = match &section.default {
            _ if section.broken => ("is broken, so its default is not applied".into(), section.at),
            Some(stated) => (format!("default: {decision}"), stated.at),
            None if section.defers => ("leaves its default to what it extends".into(), section.at),
            None => (format!("has no default, which means {decision}"), section.at),
        };
        let ruling = Self::citing(decision, layer.cite(format!("{heading} {text}"), at.line));
        if decision == Decision::Allow {
            return ruling;
        }
        let allowing = match &layer.extended {
            None => Some(format!("`- {}` under `allow:` in {heading}", entry())),
            Some(Extended { preset: None, .. }) => {
                Some(format!("`- {}` under `allow:` in {heading} of that file", entry()))
            }
            // Nobody can edit a preset, and no other policy can loosen it.
            Some(_) => None,
        };
        Self { severity: Severity::Medium, allowing, ..ruling }
    }

    /// For something that this policy might forbid; `unset` holds unless it says otherwise.
    pub(super) fn unresolved(layer: &Layer, unset: Decision) -> Self {
        let stated = layer.shared_unresolved.clone().or_else(|| layer.own_unresolved());
        let (decision, rule) = stated.unwrap_or_else(|| {
            let text = format!("unresolved: {unset}, the default when a rule could apply");
            (unset, layer.cite(text, None))
        });
        let ruling = Self::citing(decision, rule).advising(UNRESOLVED_ADVICE);
        let severity = ruling.severity.min(Severity::Medium);
        Self { severity, confidence: Confidence::Unresolved, ..ruling }
    }

    pub(super) fn about(self, action: String) -> Self {
        Self { action, ..self }
    }

    /// Says what to do instead, if this is an objection.
    pub(super) fn advising(mut self, advice: &str) -> Self {
        if self.objects() {
            self.advice = Some(advice.to_owned());
        }
        self
    }

    pub(super) fn objects(&self) -> bool {
        self.decision != Decision::Allow
    }

    /// The higher decides. Between equally strict ones, that is the one that explains more.
    fn rank(&self) -> (Decision, Severity, bool, bool) {
        (self.decision, self.severity, self.rule.is_some(), self.confidence == Confidence::Certain)
    }

    pub(super) fn or_stricter(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }

    /// The first of those that no other outranks. With none, there is no objection.
    pub(super) fn strictest(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().reduce(Self::or_stricter).unwrap_or_default()
    }
}

/// Takes one more finding into account, with its reason if it is the one that decides.
pub(crate) fn add_finding(verdict: &mut Verdict, finding: Finding, host: &Host) {
    if finding.objects() && verdict.deciding().is_none_or(|old| finding.rank() > old.rank()) {
        verdict.decision = finding.decision;
        verdict.reason = Some(reason(&finding, host));
        verdict.deciding = Some(verdict.findings.len());
    }
    verdict.findings.push(finding);
}

/// Whether a section has a rule or default that stops anything.
pub(super) fn restricts<T>(section: &Option<Section<T>>, unstated: Decision) -> bool {
    let Some(section) = section else { return false };
    default_of(section, unstated) != Decision::Allow
        || section.rules.iter().any(|rule| rule.decision != Decision::Allow)
}
