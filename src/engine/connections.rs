//! Connections, of which only the host and the port are seen.

use crate::model::{Certainty, Decision, Finding};
use crate::policy::UrlRule;
use crate::policyset::{Layer, Matcher, UrlPattern};

/// Objects only if `layer` would object to every request that the connection could carry.
/// `hosts` are the names of one machine, and with no `port` any of its ports will do.
pub(super) fn ruling(
    layer: &Layer,
    hosts: &[String],
    port: Option<u16>,
    certainty: Certainty,
) -> Finding {
    let Some(section) = &layer.policy.network else { return Finding::default() };
    let takes_all = |it: &UrlPattern| hosts.iter().any(|host| it.takes_all_of(host, port));
    let takes_some = |it: &UrlPattern| hosts.iter().any(|host| it.takes_some_of(host, port));
    let decides = |rule: &&Matcher<UrlPattern>| {
        let for_any_method =
            section.rules.get(rule.index).is_some_and(|rule| rule.subject.methods.is_empty());
        if rule.restricts() {
            for_any_method && takes_all(&rule.pattern) && !rule.except.iter().any(takes_some)
        } else {
            takes_some(&rule.pattern) && !rule.except.iter().any(takes_all)
        }
    };
    let entry = || {
        let host = hosts.first().map_or("", String::as_str);
        match port {
            None | Some(443) => format!("url: \"https://{host}/**\""),
            Some(port) => format!("url: \"{host}:{port}\""),
        }
    };
    match layer.urls().iter().find(decides) {
        Some(rule) => Finding::by_rule(layer, section, rule, |rule: &UrlRule| rule.url.clone()),
        None if certainty == Certainty::Possible => Finding::default(),
        None => Finding::by_default(layer, "Network", section, Decision::Deny, entry),
    }
}
