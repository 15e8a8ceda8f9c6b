//! Warnings about a policy that reads well but does not do what its author meant.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::command_flaws::{spelling_flaw, syntax_flaw, without_options};
use super::flaws::{Flaw, below_home, glob_flaw, path_flaw, url_flaw};
use crate::model::{Decision, Op};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::words::Keyword;
use crate::policy::{Diagnostic, FileRule, Policy, Position, Rule, Section, SectionKind, words};
use crate::policyset::{Glob, PathPattern, UrlPattern, vocabulary};
use crate::system::Host;
use crate::system::limits::policy::RULE_PAIRS;

const CLASSES: [&str; 8] =
    ["public", "internal", "confidential", "secret", "pii", "phi", "pci", "credentials"];

/// How the warning about a rule under a stricter one begins.
pub(super) const SHADOWED: &str = "this rule can never match";

/// What reading found and what the lints find, in file order. `portable` adds each extension.
pub(crate) fn diagnostics(policy: &Policy, host: &Host, portable: bool) -> Vec<Diagnostic> {
    let mut report = Report::default();
    if policy.errors().next().is_none() && !policy.foreign {
        outline(&mut report, policy);
    }
    files(&mut report, policy, host);
    urls(&mut report, policy);
    capabilities(&mut report, policy);
    commands(&mut report, policy);
    data(&mut report, policy);
    super::checks::lint(&mut report, policy);
    if portable {
        for extension in &policy.extensions {
            let what = format!("{} is a weave extension", extension.value);
            report.warn(extension.at, what, "other WARD 1.0 tools may ignore or reject it");
        }
        for rule in policy.filesystem.iter().flat_map(|section| &section.rules) {
            let mut patterns = rule.except.iter().chain([&rule.subject.path]);
            if patterns.any(|pattern| PathPattern::below_worktrees(pattern).is_some()) {
                let fix = "other WARD 1.0 tools take it for a directory of that name";
                report.warn(rule.at, "`$WORKTREES` is a weave extension", fix);
            }
        }
    }
    let mut all = [policy.diagnostics.clone(), report.finish()].concat();
    all.sort_by_key(|diagnostic| diagnostic.at);
    all
}

fn outline(report: &mut Report, policy: &Policy) {
    if policy.sections.is_empty() {
        let what = "this policy has no known section, so it allows everything";
        report.warn(Position::START, what, "add one, such as `## Filesystem`");
    } else if policy.version.is_none() {
        let fix = "start the file with the lines `---`, `ward: \"1.0\"` and `---`";
        report.warn(Position::START, "this policy does not state its WARD version", fix);
    }
}

fn missing_default<T>(report: &mut Report, name: &str, section: &Section<T>) {
    let allows = section.rules.iter().any(|rule| rule.decision == Decision::Allow);
    if section.default.is_none() && !section.broken && !section.defers && !allows {
        let what = format!("{name} has no `allow` and no `default`, so it denies all else");
        report.warn(section.at, what, "add `default: allow`, or `default: deny` if that is meant");
    }
}

pub(super) fn flawed(report: &mut Report, at: Position, pattern: &str, flaw: Option<Flaw>) {
    if let Some((cause, fix)) = flaw {
        report.warn(at, format!("{} {cause}", quote(pattern)), fix);
    }
}

/// What a rule matches: its operations or methods, where none means all, and a glob for each word.
type Reach = (Vec<String>, Vec<Glob>);

/// Warns of each rule that a stricter one always comes before.
fn shadowed<T>(report: &mut Report, section: &Section<T>, reach: fn(&T) -> Reach) {
    let rules: Vec<_> = section.rules.iter().map(|rule| (rule, reach(&rule.subject))).collect();
    let is_wall = |rule: &Rule<T>| {
        rule.decision != Decision::Allow && rule.except.is_empty() && rule.when.is_none()
    };
    let walls: Vec<_> = rules.iter().filter(|(rule, _)| is_wall(rule)).collect();
    let weaker = rules.iter().filter(|(rule, _)| rule.decision != Decision::Deny);
    for (index, (rule, narrow)) in weaker.enumerate() {
        if let Err(limit) = RULE_PAIRS.check((index + 1).saturating_mul(walls.len())) {
            let what = format!("{limit}, so no further rule is checked for one that hides it");
            return report.warn(section.at, what, "every rule is still enforced");
        }
        let mut stricter = walls.iter().filter(|(wall, _)| wall.decision > rule.decision);
        if let Some((wall, _)) = stricter.find(|(_, wide)| covers(wide, narrow)) {
            let key = words::spelling(words::RULE_KEYS, words::Key::Rules(wall.decision));
            let what = format!("{SHADOWED}: the `{key}` of line {} wins", wall.at.line);
            report.warn(rule.at, what, "remove it, or give that rule an `except: [...]`");
        }
    }
}

fn covers((wide_uses, wide): &Reach, (uses, narrow): &Reach) -> bool {
    let is_listed = !uses.is_empty() && uses.iter().all(|it| wide_uses.contains(it));
    // The first test spares most pairs the work of the second.
    let fits = |(wide, it): (&Glob, &Glob)| it.text().starts_with(wide.head()) && wide.covers(it);
    let has_words = wide.len() <= narrow.len();
    (wide_uses.is_empty() || is_listed) && has_words && wide.iter().zip(narrow).all(fits)
}

/// A path pattern with stand-ins for the home and project directories, for comparing patterns.
fn comparable(path: &str) -> Glob {
    let name = path.trim_end_matches('/');
    let contents = if path.ends_with('/') { "/**" } else { "" };
    if let Some(rest) = PathPattern::below_worktrees(name) {
        return Glob::new(format!("/$/${}/**", rest.trim_end_matches("/**")));
    }
    Glob::new(match below_home(name) {
        Some(rest) => format!("/~/~{rest}{contents}"),
        None if path == "/" => path.to_owned(),
        None if path.starts_with('/') || path.starts_with("**") => format!("{name}{contents}"),
        None if name == "." => "/./././**".to_owned(),
        None => {
            let depth = if name.contains('/') { "" } else { "**/" };
            let name = name.trim_start_matches("./").trim_end_matches("/**");
            format!("/./././{depth}{name}/**").replace("**/**", "**")
        }
    })
}

fn files(report: &mut Report, policy: &Policy, host: &Host) {
    let Some(section) = &policy.filesystem else { return };
    missing_default(report, SectionKind::Filesystem.word(), section);
    for Rule { at, subject: FileRule { op, path }, except, .. } in &section.rules {
        for pattern in except.iter().chain([path]) {
            flawed(report, *at, pattern, path_flaw(pattern));
        }
        let spelled = below_home(path).map_or_else(|| path.clone(), |rest| format!("~{rest}"));
        let is_rooted = spelled.starts_with(['/', '~']) && !spelled.ends_with('/');
        let is_about_files = !matches!(op, Some(Op::List | Op::Delete));
        if is_rooted && is_about_files && host.absolute(Path::new("/"), &spelled).is_dir() {
            let fix = format!("write {}", quote(&format!("{path}/**")));
            flawed(report, *at, path, Some(("matches the directory but not the files in it", fix)));
        }
    }
    shadowed(report, section, |rule| {
        let implied = if rule.op == Some(Op::Write) { Some(Op::Delete) } else { None };
        let ops = [rule.op, implied].into_iter().flatten().map(|op| op.name().to_owned());
        (ops.collect(), vec![comparable(&rule.path)])
    });
}

fn urls(report: &mut Report, policy: &Policy) {
    let Some(section) = &policy.network else { return };
    missing_default(report, SectionKind::Network.word(), section);
    for rule in &section.rules {
        for url in rule.except.iter().chain([&rule.subject.url]) {
            if let Err(cause) = UrlPattern::new(url) {
                let what = format!("{} can never match: {cause}", quote(url));
                report.warn(rule.at, what, "write it like `https://example.com/**`");
            } else {
                flawed(report, rule.at, url, url_flaw(url));
            }
        }
    }
    shadowed(report, section, |rule| {
        let (scheme, rest) = rule.url.split_once("://").unwrap_or(("*", &rule.url));
        let (host, path) = rest.split_once('/').unwrap_or((rest, "**"));
        let origin = format!("{scheme}:/{host}").to_lowercase();
        (rule.methods.clone(), vec![Glob::new(format!("{origin}/{path}"))])
    });
}

/// The flaw of a word that is one slip away from a `known` one.
fn slip(word: &str, known: &[&str], cause: &'static str) -> Option<Flaw> {
    let is_known = known.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_known || word.len() > 40 || word.contains(['*', '?']) {
        return None;
    }
    let typed = words::fold(word);
    let meant =
        known.iter().find(|known| strsim::osa_distance(&typed, &words::fold(known)) <= 1)?;
    Some((cause, format!("did you mean `{meant}`?")))
}

fn capabilities(report: &mut Report, policy: &Policy) {
    /// Claude Code's own names, which differ from weave's only in their spelling.
    const TOOLS: [&str; 3] = ["NotebookEdit", "WebSearch", "TodoWrite"];
    const NO_ARGUMENT: &str = "can never match: a capability takes no argument";
    let fix = "paths go in Filesystem, hosts in Network, commands in X-Weave-Commands";
    let Some(section) = &policy.capabilities else { return };
    missing_default(report, SectionKind::Capabilities.word(), section);
    let known: Vec<_> = vocabulary::known().collect();
    for rule in &section.rules {
        for name in rule.except.iter().chain([&rule.subject]) {
            let flaw = match slip(name, &known, "is not a known capability") {
                Some(flaw) if !TOOLS.contains(&name.as_str()) => Some(flaw),
                _ if name.contains('(') => Some((NO_ARGUMENT, fix.to_owned())),
                _ => glob_flaw(name),
            };
            flawed(report, rule.at, name, flaw);
        }
    }
    shadowed(report, section, |name| (Vec::new(), vec![Glob::new(vocabulary::normalise(name))]));
}

fn commands(report: &mut Report, policy: &Policy) {
    let Some(section) = &policy.commands else { return };
    let restricting = section.rules.iter().filter(|rule| rule.decision != Decision::Allow);
    let alike = restricting.map(|rule| without_options(&rule.subject)).counts();
    for Rule { at, subject, except, decision, .. } in &section.rules {
        let mut flaw = syntax_flaw(subject);
        if flaw.is_none() && *decision != Decision::Allow {
            let has_twin = alike.get(&without_options(subject)).is_some_and(|count| *count > 1);
            flaw = spelling_flaw(subject, has_twin);
        }
        flawed(report, *at, subject, flaw);
        for pattern in except {
            flawed(report, *at, pattern, syntax_flaw(pattern));
        }
    }
    shadowed(report, section, |it| (Vec::new(), it.split_whitespace().map(Glob::new).collect()));
}

fn data(report: &mut Report, policy: &Policy) {
    for (_, path) in &policy.classify {
        flawed(report, path.at, &path.value, path_flaw(&path.value));
    }
    let data = &policy.data;
    let redacted = data.redact.iter().map(|redaction| &redaction.class);
    for class in data.egress_allow.iter().chain(&data.egress_deny).chain(redacted) {
        let is_own = || policy.classify.iter().any(|(own, _)| *own == class.value);
        let flaw = match slip(&class.value, &CLASSES, "is not a known class") {
            Some(flaw) if !is_own() => Some(flaw),
            _ => glob_flaw(&class.value),
        };
        flawed(report, class.at, &class.value, flaw);
    }
    let denied = BTreeMap::from_iter(data.egress_deny.iter().map(|it| (&it.value, it.at.line)));
    for class in &data.egress_allow {
        if let Some(line) = denied.get(&class.value) {
            let what = format!("this class can never leave: line {line} denies it");
            report.warn(class.at, what, "remove it from one of the two lists");
        }
    }
}
