//! The rules in brief, so that the model does not have to find them by being refused.

use itertools::Itertools;

use super::allowance::Allowance;
use super::nested;
use crate::classify;
use crate::gate::Gate;
use crate::model::{Decision, Hazard, Op};
use crate::policy::{Check, Condition, FileRule, Located, Policy, Rule, Section, UrlRule};
use crate::policyset::Layer;
use crate::policyset::layer::default_of;
use crate::state::trust;
use crate::system::display;
use crate::system::escape;
use crate::system::limits::state::DIGEST_CHARS;

const OPENING: &str = "WARD: weave checks each tool call here, shell commands included, against \
                       WARD.md. Work as usual. If a call is refused, do not reach the same end \
                       another way: follow the advice given, or tell the user.";
const LONGEST_ITEM: usize = 120;

/// A label and what it covers: "Never write", then patterns.
struct DigestLine {
    label: String,
    items: Vec<String>,
    /// It is short by nature, so it is never cut.
    is_whole: bool,
}

/// Long lists are shortened first, so every kind of rule is named.
pub(crate) fn digest(gate: &Gate) -> String {
    let mut lines = Vec::new();
    for layer in gate.layers() {
        describe(&layer.policy, &mut lines);
        checks(gate, layer, &mut lines);
    }
    if let Some(Allowance { limits, .. }) = Allowance::of(gate.layers()) {
        let limits = limits.iter().map(|(limit, (most, _))| format!("{} {most}", limit.key()));
        add(&mut lines, "Limits", limits);
    }
    let nested = nested::reached(gate);
    let paths = nested.iter().map(|layer| gate.shown(layer.root())).dedup();
    add(&mut lines, "Further rules, for calls into their directories", paths);
    // Several policies may come from the same preset.
    for line in &mut lines {
        line.items = line.items.drain(..).unique().collect();
    }
    let longest = lines.iter().map(|line| line.items.len()).max().unwrap_or(0);
    let mut drafts = (1..=longest.min(DIGEST_CHARS / 3)).rev().map(|most| write(&lines, most));
    let fitting = drafts.find(|text| text.chars().count() <= DIGEST_CHARS);
    let text = fitting.unwrap_or_else(|| write(&lines, 1));
    display::head(&classify::mask(&text), DIGEST_CHARS).to_owned()
}

fn write(lines: &[DigestLine], most: usize) -> String {
    let mut text = OPENING.to_owned();
    for DigestLine { label, items, is_whole } in lines {
        let shown = if *is_whole { items } else { items.get(..most).unwrap_or(items) };
        text += &format!("\n- {label}: {}", shown.join(", "));
        if shown.len() < items.len() {
            text += &format!(" and {} more", items.len() - shown.len());
        }
    }
    text
}

fn describe(policy: &Policy, lines: &mut Vec<DigestLine>) {
    if let Some(section) = &policy.filesystem {
        files(lines, section);
    }
    let url = |rule: &UrlRule| format!("{} {}", rule.methods.join("/"), rule.url).trim().to_owned();
    section(lines, "request", &policy.network, Decision::Deny, url);
    let mut tools = policy.capabilities.clone();
    if let Some(section) = &mut tools {
        hazards(lines, section);
        section.rules.retain(|rule| Hazard::named(&rule.subject).is_none());
    }
    section(lines, "use", &tools, Decision::Deny, String::clone);
    section(lines, "run", &policy.commands, Decision::Allow, String::clone);
    let names = |list: &[Located<String>]| list.iter().map(|n| n.value.clone()).collect::<Vec<_>>();
    add(lines, "Protected branches", names(&policy.protected_branches));
    add(lines, "Never send", names(&policy.data.egress_deny));
    add(lines, "Of classified data, send only", names(&policy.data.egress_allow));
    add(lines, "Redacted from output", policy.data.redact.iter().map(|r| r.class.value.clone()));
    add(lines, "Start only these subagents", names(&policy.downstream));
}

/// A note itself comes when it is called for. An untrusted check is nothing for the model to run.
fn checks(gate: &Gate, layer: &Layer, lines: &mut Vec<DigestLine>) {
    if trust::holds(gate.policies(), layer) {
        for Check { moment, run, .. } in &layer.policy.checks {
            let label = format!("You hear if one of these fails {}", moment.wording());
            add(lines, &label, [format!("`{}`", run.value)]);
        }
    }
    for note in layer.policy.notes.iter().filter(|note| !note.read_first.is_empty()) {
        let place = |file: &Located<String>| gate.host().absolute(layer.dir(), &file.value);
        let mut files = note.read_first.iter().map(|file| gate.shown(&place(file)));
        let mut subjects = note.paths.iter().chain(&note.commands).map(|it| &it.value);
        add(lines, "Read", [format!("{} before {}", files.join(" "), subjects.join(" "))]);
    }
}

/// How a line about the rules of one list begins.
const RESTRICTING: [(Decision, &str); 2] =
    [(Decision::Deny, "Never"), (Decision::Ask, "The user is asked before you")];

fn files(lines: &mut Vec<DigestLine>, section: &Section<FileRule>) {
    for (decision, opening) in RESTRICTING {
        let rules: Vec<_> = section.rules.iter().filter(|rule| rule.decision == decision).collect();
        // Patterns that share their exceptions are one item, so that those are said once.
        let share = |a: &&Rule<FileRule>, b: &&Rule<FileRule>| {
            let is_plain = a.when.is_none() && b.when.is_none() && a.subject.op == b.subject.op;
            is_plain && !a.except.is_empty() && a.except == b.except
        };
        for group in rules.chunk_by(share) {
            let Some(rule) = group.first() else { continue };
            let label = match (rule.when, rule.subject.op) {
                (Some(Condition::Revealed), _) => format!(
                    "{opening} print, copy or send these, though programs may load them \
                     (`source`, `--env-file`)"
                ),
                (Some(Condition::Committed), op) => {
                    format!("{opening} {} committed files in", op.map_or("touch", Op::name))
                }
                (None, op) => format!("{opening} {}", op.map_or("touch", Op::name)),
            };
            // These tend to have many exceptions, which would crowd out the names.
            let except = if rule.when.is_some() { &[] } else { rule.except.as_slice() };
            let paths = group.iter().map(|rule| &rule.subject.path).join(" ");
            add(lines, &label, [excepting(paths, except)]);
        }
    }
    let Some(otherwise) = otherwise(section, Decision::Deny) else { return };
    let allows = section.rules.iter().filter(|rule| rule.decision == Decision::Allow);
    for op in [Op::Read, Op::Write] {
        let own = allows.clone().filter(|rule| rule.subject.op.is_none_or(|own| own == op));
        let paths: Vec<_> = own.map(|rule| rule.subject.path.clone()).collect();
        if !paths.iter().any(|path| path == "**") {
            add_allowed(lines, op.name(), otherwise, paths);
        }
    }
}

/// A hazard is told by what it does, since its name is weave's own.
fn hazards(lines: &mut Vec<DigestLine>, section: &Section<String>) {
    for (decision, opening) in RESTRICTING {
        let rules = section.rules.iter().filter(|rule| rule.decision == decision);
        let hazards = rules.filter_map(|rule| Hazard::named(&rule.subject));
        let items = hazards.map(|hazard| hazard.wording().action.to_owned());
        add(lines, opening, items);
        for line in lines.iter_mut().filter(|line| line.label == opening) {
            line.is_whole = true;
        }
    }
}

fn section<T>(
    lines: &mut Vec<DigestLine>,
    verb: &str,
    section: &Option<Section<T>>,
    unstated_default: Decision,
    subject: impl Fn(&T) -> String,
) {
    let Some(section) = section else { return };
    let item = |rule: &Rule<T>| excepting(subject(&rule.subject), &rule.except);
    let rules = |decision| section.rules.iter().filter(move |r| r.decision == decision).map(item);
    for (decision, opening) in RESTRICTING {
        add(lines, &format!("{opening} {verb}"), rules(decision));
    }
    if let Some(otherwise) = otherwise(section, unstated_default) {
        add_allowed(lines, verb, otherwise, rules(Decision::Allow).collect());
    }
}

fn excepting(subject: String, except: &[String]) -> String {
    if except.is_empty() { subject } else { format!("{subject} (except {})", except.join(" ")) }
}

/// What becomes of all that a section does not list, unless that passes.
fn otherwise<T>(section: &Section<T>, unstated_default: Decision) -> Option<&'static str> {
    match default_of(section, unstated_default) {
        Decision::Allow => None,
        Decision::Ask => Some("for others the user is asked"),
        Decision::Deny => Some("others are denied"),
    }
}

fn add_allowed(lines: &mut Vec<DigestLine>, verb: &str, otherwise: &str, mut allowed: Vec<String>) {
    if allowed.is_empty() {
        allowed.push("none".to_owned());
    }
    add(lines, &format!("You may {verb} only these ({otherwise})"), allowed);
}

/// Allow lists stay apart, since each policy has to agree; the others add up.
fn add(lines: &mut Vec<DigestLine>, label: &str, items: impl IntoIterator<Item = String>) {
    let one_line = |item: String| display::head(&escape(&item), LONGEST_ITEM).to_owned();
    let items: Vec<String> = items.into_iter().map(one_line).collect();
    let adds_up = !label.contains("only");
    match lines.iter_mut().find(|line| line.label == label && (adds_up || line.items == items)) {
        Some(line) => line.items.extend(items),
        None if items.is_empty() => {}
        None => lines.push(DigestLine { label: label.to_owned(), items, is_whole: false }),
    }
}
