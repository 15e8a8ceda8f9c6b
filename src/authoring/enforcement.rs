//! Which keys of a policy really hold in a harness, and why the others do not.

use std::fmt;

use serde::Serialize;

use super::{checks, grants};
use crate::classify::Class;
use crate::model::effect::Op::{Delete, Write};
use crate::model::{Abilities, Decision, EventKind, Granting, TranscriptFormat, Unseen};
use crate::policy::ResponseKind::{Alert, NotifyHuman, Terminate};
use crate::policy::words::{Key, Keyword};
use crate::policy::{FileRule, Limit, Located, Policy, Rule, Section, SectionKind, words};
use crate::policyset::Glob;

/// A harness that lets a hook do everything, which leaves weave's own limits.
pub(crate) const AT_BEST: Abilities = Abilities {
    ask: true,
    redact: true,
    terminate: true,
    context_before_call: true,
    grant: Granting::BeforeCall,
    alert: true,
    notice: true,
    subagent_types: true,
    usage: Some(TranscriptFormat::ClaudeCode),
    ..Abilities::BASIC
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Strength {
    Enforced,
    PartlyEnforced,
    NotEnforced,
}

impl fmt::Display for Strength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Enforced => "enforced",
            Self::PartlyEnforced => "partly enforced",
            Self::NotEnforced => "not enforced",
        })
    }
}

/// How far one key holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct KeyStatus {
    /// "Behavioral Limits"
    pub(crate) section: &'static str,
    /// "maxCostUSD"
    pub(crate) key: &'static str,
    pub(crate) line: u32,
    pub(crate) status: Strength,
    pub(crate) reason: String,
}

pub(super) type Holding = (Strength, String);

pub(super) fn full(reason: &str) -> Holding {
    (Strength::Enforced, reason.to_owned())
}

pub(super) fn part(reason: &str) -> Holding {
    (Strength::PartlyEnforced, reason.to_owned())
}

pub(super) fn none(reason: &str) -> Holding {
    (Strength::NotEnforced, reason.to_owned())
}

/// One entry for each key that the policy sets, in file order.
pub(crate) fn report(policy: &Policy, harness: &Abilities) -> Vec<KeyStatus> {
    let mut entries = Vec::new();
    for &Located { value: (section, key), at } in &policy.stated {
        let (status, reason) = within_sight(policy, harness, section, key);
        let key = match key {
            Key::TrustChain => continue,
            Key::Upstream => "trustChain.upstream",
            Key::Downstream => "trustChain.downstream",
            _ => words::spelling(section.keys(), key),
        };
        entries.push(KeyStatus { section: section.word(), key, line: at.line, status, reason });
    }
    entries
}

/// How a key holds, less what the harness does not show to a hook.
fn within_sight(policy: &Policy, harness: &Abilities, section: SectionKind, key: Key) -> Holding {
    let (status, reason) = holding(policy, harness, section, key);
    if status != Strength::NotEnforced && !harness.events.contains(&EventKind::PreToolUse) {
        return none("no hook runs here, so the rules are only advice to the model");
    }
    let unseen = harness.unseen.iter().filter(|tool| stops(policy, section, key, **tool));
    let tools: Vec<_> = unseen.map(|tool| tool.name()).collect();
    if status == Strength::Enforced && !tools.is_empty() {
        return part(&format!("no hook sees this harness's own {}", tools.join(" or ")));
    }
    (status, reason)
}

fn holding(policy: &Policy, harness: &Abilities, section: SectionKind, key: Key) -> Holding {
    match key {
        Key::Rules(decision) if section == SectionKind::Data => egress(policy, decision),
        Key::Rules(Decision::Ask) if !harness.ask => {
            full("this harness cannot prompt, so the call is refused until `weave approve`")
        }
        Key::Default if is_broken(policy, section) => {
            none("the section has an error, so its default is not applied")
        }
        Key::Rules(_) | Key::Default => full(match section {
            SectionKind::Filesystem => {
                "for tools and shell commands; inside programs under `weave exec`"
            }
            SectionKind::Network => "for hosts that a call names; for the rest under `weave exec`",
            SectionKind::Commands => "for each simple command, not inside programs",
            _ => "for tool calls and what shell commands are seen to do",
        }),
        Key::Redact => redaction(policy, harness),
        Key::Limit(limit) => self::limit(policy, harness, limit),
        Key::Downstream if harness.subagent_types => full("only these subagent types may start"),
        Key::Downstream => none("this harness does not tell a hook the type of a subagent"),
        Key::Upstream | Key::TrustChain => none("a hook cannot tell who started the agent"),
        Key::Isolation if policy.wants_sandbox() => {
            part("`weave init --confine` binds shell calls; without it you are told at the start")
        }
        Key::Isolation => none("only `sandboxed` asks anything of weave"),
        Key::MaxSemanticDrift => none("weave does not measure meaning"),
        Key::Frameworks => none("weave checks no compliance framework"),
        Key::Backend | Key::Required | Key::Blockchain | Key::Attestor | Key::Frequency => {
            none("weave attests nothing; it only keeps a local log")
        }
        Key::InScope | Key::OutOfScope | Key::Ward | Key::Agent | Key::Name | Key::Description => {
            none("it is a statement for people")
        }
        Key::OnViolation => responses(policy, harness),
        Key::SeverityThreshold => full("a deny at or above it sets off the responses"),
        Key::Unresolved => full("for commands that weave cannot follow"),
        Key::Classify => full("for files that a call is seen to send"),
        Key::Checks(moment) => checks::checks_holding(policy, harness, moment),
        Key::Notes => checks::notes_holding(policy, harness),
        Key::Extends => full("each of these is judged too, and the strictest verdict wins"),
        Key::ProtectedBranches => {
            full("for git commands that a call runs, if a rule names `git_protected_branch`")
        }
        Key::AutoApprove => grants::holding(harness),
        Key::Undo if policy.saves() => full("files are saved before a call, and as a turn starts"),
        Key::Undo => full("this policy has no file saved, though another may"),
    }
}

/// Whether the key is meant to stop some calls of `tool`.
fn stops(policy: &Policy, section: SectionKind, key: Key, tool: Unseen) -> bool {
    let names = match tool {
        Unseen::WebSearch => ["web_search", "WebSearch"],
        Unseen::Fetch => ["http_request", "WebFetch"],
        Unseen::Deletion => ["file_write", "Write"],
    };
    let is_named = |entry: &String| {
        names.iter().any(|name| entry.eq_ignore_ascii_case(name) || Glob::new(entry).matches(name))
    };
    let names_it = |rule: &Rule<_>| is_named(&rule.subject) && !rule.except.iter().any(is_named);
    let deletes = |rule: &Rule<FileRule>| matches!(rule.subject.op, None | Some(Write | Delete));
    match (section, tool) {
        (SectionKind::Capabilities, _) => restricts(&policy.capabilities, key, names_it, true),
        (SectionKind::Network, Unseen::Fetch) => restricts(&policy.network, key, |_| true, false),
        (SectionKind::Filesystem, Unseen::Deletion) => {
            restricts(&policy.filesystem, key, deletes, false)
        }
        (SectionKind::Data, Unseen::WebSearch | Unseen::Fetch) => matches!(key, Key::Rules(_)),
        (SectionKind::Limits, Unseen::Fetch) => key == Key::Limit(Limit::ExternalServices),
        _ => false,
    }
}

/// With `exempts`, a rule that `covers` the tool keeps all its calls from the default.
fn restricts<T>(
    section: &Option<Section<T>>,
    key: Key,
    covers: impl Fn(&Rule<T>) -> bool,
    exempts: bool,
) -> bool {
    let Some(section) = section else { return false };
    let mut listed = section.rules.iter().filter(|rule| covers(rule)).map(|rule| rule.decision);
    let is_closed = section.default.map_or(!section.defers, |it| it.value != Decision::Allow);
    match key {
        Key::Rules(list @ (Decision::Ask | Decision::Deny)) => listed.any(|it| it == list),
        // With no `default` to mark, the allow list is what shuts out the rest.
        Key::Rules(_) if section.default.is_some() => false,
        Key::Rules(_) | Key::Default => is_closed && !(exempts && listed.next().is_some()),
        _ => false,
    }
}

fn is_broken(policy: &Policy, section: SectionKind) -> bool {
    match section {
        SectionKind::Filesystem => matches!(policy.filesystem, Some(Section { broken: true, .. })),
        SectionKind::Network => matches!(policy.network, Some(Section { broken: true, .. })),
        SectionKind::Commands => matches!(policy.commands, Some(Section { broken: true, .. })),
        _ => matches!(policy.capabilities, Some(Section { broken: true, .. })),
    }
}

fn has_pattern(class: &str) -> bool {
    [Class::Credentials, Class::Secret, Class::Pci, Class::Pii].map(Class::name).contains(&class)
}

/// A list of `items` holds as far as they do. `why` names the `gaps` among them.
fn combined(items: usize, gaps: usize, why: &str, whole: Holding) -> Holding {
    match gaps {
        0 => whole,
        _ if gaps == items => none(why),
        _ => part(why),
    }
}

/// Like [`combined`], for data classes whose gaps share one reason.
fn classes(all: Vec<&str>, holds: impl Fn(&str) -> bool, why: &str, whole: Holding) -> Holding {
    let gaps: Vec<_> = all.iter().copied().filter(|class| !holds(class)).collect();
    combined(all.len(), gaps.len(), &format!("{}: {why}", gaps.join(", ")), whole)
}

fn egress(policy: &Policy, decision: Decision) -> Holding {
    if decision == Decision::Allow {
        return part("data that no pattern or `classify` path recognises passes");
    }
    let denied = policy.data.egress_deny.iter().map(|class| class.value.as_str()).collect();
    let holds = |class: &str| has_pattern(class) || policy.classify.iter().any(|(c, _)| c == class);
    let why = "not recognised by content; list the files under `classify` in X-Weave";
    classes(denied, holds, why, full("for well-formed patterns and `classify` paths"))
}

fn redaction(policy: &Policy, harness: &Abilities) -> Holding {
    if !(harness.redact && harness.events.contains(&EventKind::PostToolUse)) {
        return none("this harness does not let a hook rewrite a tool's output");
    }
    let otherwise = match harness.unredacted {
        Some(output) => part(&format!("{output} reaches the model as it is")),
        None => full("for well-formed patterns in tool output"),
    };
    let all = policy.data.redact.iter().map(|redaction| redaction.class.value.as_str()).collect();
    classes(all, has_pattern, "not recognised by content", otherwise)
}

fn limit(policy: &Policy, harness: &Abilities, limit: Limit) -> Holding {
    let sees_prompts = harness.events.contains(&EventKind::PromptSubmit);
    match limit {
        _ if !policy.limits.contains_key(&limit) => none("its value could not be read"),
        Limit::Tokens | Limit::CostUsd if harness.usage.is_none() => {
            none("weave cannot read token use in this harness")
        }
        Limit::Tokens => full("counted over the conversation, without cache reads"),
        Limit::CostUsd => full("estimated from tokens, for the models in the price table"),
        _ if !sees_prompts => {
            part("this harness does not report prompts, so it counts over the conversation")
        }
        Limit::Iterations if harness.usage.is_none() => {
            part("this harness does not show model turns, so tool calls are counted")
        }
        Limit::RuntimeSeconds => full("from the last prompt, checked before each call"),
        Limit::ExternalServices => full("hosts that calls name, from the last prompt"),
        Limit::Iterations | Limit::ToolCalls => full("counted from the last prompt"),
    }
}

fn responses(policy: &Policy, harness: &Abilities) -> Holding {
    let responses = &policy.on_violation;
    let gap = |kind| match kind {
        Terminate if !harness.terminate => Some("a hook cannot end the turn here"),
        Alert | NotifyHuman if !harness.alert => Some("a hook cannot show the user a message here"),
        _ => None,
    };
    let kinds = responses.iter().map(|response| response.kind.value);
    let gaps: Vec<_> =
        kinds.filter_map(|kind| Some(format!("{}: {}", kind.word(), gap(kind)?))).collect();
    let otherwise = if responses.iter().any(|response| response.target.is_some()) {
        part("nothing is sent to a `target`, since a policy may open no connection")
    } else {
        full("after a deny; records go to the local log")
    };
    combined(responses.len(), gaps.len(), &gaps.join("; "), otherwise)
}
