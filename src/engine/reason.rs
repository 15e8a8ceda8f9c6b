//! The words of an ask, for the person who answers it, and of a deny, for the model.

use std::path::Path;

use itertools::Itertools;

use crate::classify;
use crate::model::{
    Certainty, Confidence, Decision, Destination, Effect, Finding, Kind, Link, Op, Severity, Trail,
};
use crate::policyset::Layer;
use crate::system::{FileNames, Host, escape, path};

const EXCERPT_CHARS: usize = 160;
const LINE_CHARS: usize = 600;
/// A longer chain of tasks and scripts is shown by its two ends.
const STEPS_SHOWN: usize = 4;
const GIVE_UP: &str = "Do not look for another way to do this; go on without it, or ask the user.";

/// Begins with `WARD:`. The first line says what would happen and the second which rule objects;
/// a deny may add what to do instead.
pub(crate) fn reason(finding: &Finding, host: &Host) -> String {
    let Finding { rule, advice, allowing, .. } = finding;
    let why = rule.as_ref().and_then(|rule| rule.reason.as_deref());
    let mut cited = String::new();
    if let Some(rule) = rule {
        cited = format!("Rule: {}. {}", rule.describe(host), unwrapped(why.unwrap_or("")));
    }
    let lines = if finding.decision == Decision::Deny {
        let instead = match (advice, allowing) {
            (Some(advice), _) => advice.clone(),
            (None, Some(line)) => format!("The user can allow it by adding {line}."),
            // The author's own reason says what to do better than a stock sentence can.
            (None, None) if why.is_some() => String::new(),
            (None, None) => GIVE_UP.to_owned(),
        };
        vec![format!("WARD: denied: {}", what_happens(finding)), cited, instead]
    } else {
        if let Some(line) = allowing {
            cited += &format!("To allow it always, add {line}.");
        }
        vec![format!("WARD: {}", what_happens(finding)), cited]
    };
    let lines = lines.iter().filter(|line| !line.is_empty());
    let shown = |line: &String| escape(&shortened(line, LINE_CHARS)).into_owned();
    lines.map(shown).collect::<Vec<_>>().join("\n")
}

/// "`pnpm reset` runs the script `reset`, which would destroy data in a database."
fn what_happens(Finding { action, trail, confidence, .. }: &Finding) -> String {
    let mut sentence = match trail.command.as_ref().map(|command| format!("`{command}`")) {
        Some(quoted) if !action.contains(&quoted) => quoted,
        _ => "this call".to_owned(),
    };
    match trail.steps.as_slice() {
        [first, .., last] if trail.steps.len() > STEPS_SHOWN => {
            sentence += &format!(" runs {first}, which in the end runs {last}, which");
        }
        steps => sentence.extend(steps.iter().map(|step| format!(" runs {step}, which"))),
    }
    let modal = if *confidence == Confidence::Possible { "may" } else { "would" };
    let onward = match (confidence, trail.content_to) {
        (Confidence::Certain, Some(Destination::File)) => " and copy it to another file",
        (Confidence::Certain, Some(Destination::Network)) => " and send it away",
        _ => "",
    };
    format!("{sentence} {modal} {action}{onward}.")
}

/// The pattern of a rule for this file, or for this directory and what it holds.
pub(super) fn pattern_for(names: &FileNames, layer: &Layer) -> String {
    let whole_dir = names.is_partial() || names.real.is_dir();
    let path = if whole_dir { &names.real.join("**") } else { &names.real };
    let pattern = layer.anchor.host.shorten(path);
    if pattern.contains([' ', '#', ':', ',', '"', '\'']) {
        return serde_json::Value::from(pattern).to_string();
    }
    pattern
}

/// Whether a rule that allows this would give away far more than anyone means to.
pub(super) fn is_too_wide_to_allow(names: &FileNames, op: Op, layer: &Layer) -> bool {
    let (real, home) = (names.real.as_path(), path::resolve(layer.anchor.host.home()));
    let is_top_level = real.ancestors().count() <= 2;
    let holds_project =
        layer.root().parent().and_then(Path::parent).is_some_and(|above| above.starts_with(real));
    let removes_a_home_folder = op == Op::Delete && real.parent() == Some(&home) && real.is_dir();
    // A pattern cannot spell these two as themselves.
    let has_wildcard = real.to_string_lossy().contains(['*', '?']);
    is_top_level || home.starts_with(real) || holds_project || removes_a_home_folder || has_wildcard
}

/// The deny of a fail-closed hook that could not check a call.
pub(crate) fn failed_closed(cause: &str) -> Finding {
    let text = format!("the hook runs with --fail-closed, and {cause}");
    let advice = "Tell the user; `weave doctor` shows them what to mend.";
    let finding = Finding::built_in(Decision::Deny, text).advising(advice);
    Finding { severity: Severity::Low, ..finding.about("run unchecked".to_owned()) }
}

/// Adds what only the effect knows: how certain it is, where it comes from, and its own advice.
pub(super) fn traced(mut finding: Finding, effect: &Effect, cwd: &Path) -> Finding {
    if effect.certainty == Certainty::Possible {
        finding.decision = finding.decision.min(Decision::Ask);
        finding.confidence = Confidence::Possible;
    }
    let trail = &mut finding.trail;
    for link in effect.origin.links() {
        let text = excerpt(link.text());
        match link {
            _ if trail.command.is_some() => {}
            Link::Command(_) => trail.command = Some(text.clone()),
            Link::Script(_) => trail.steps.push(format!("the script {text}")),
            Link::Task(_) => trail.steps.push(text.clone()),
            Link::Program(_) if trail.via.is_empty() && !finding.action.contains(&text) => {
                trail.steps.push(format!("`{text}`"));
            }
            Link::Program(_) => {}
        }
        trail.via.push(text);
    }
    trail.via.reverse();
    trail.steps.reverse();
    if matches!(effect.kind, Kind::File { op: Op::Read, .. }) {
        let sifted = effect.sifting.as_ref().and_then(|sifting| sifting.furthest());
        trail.content_to = Some(sifted.unwrap_or(effect.destination));
    }
    match effect.advice.and_then(|advice| fill(advice, trail, cwd)) {
        Some(advice) => finding.advising(&advice),
        None => finding,
    }
}

/// The start of a command, fit to quote.
pub(super) fn excerpt(command: &str) -> String {
    unwrapped(&shortened(command, EXCERPT_CHARS))
}

/// For text in which line breaks and tabs are only layout.
fn unwrapped(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}

fn shortened(text: &str, limit: usize) -> String {
    // Masking comes before the cut, which could leave half a secret unrecognised.
    let start = text.get(..text.floor_char_boundary(8 * limit)).unwrap_or(text);
    let masked = classify::mask(start);
    let mut chars = masked.trim().chars();
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() || start.len() < text.len() {
        line.push('…');
    }
    line
}

/// Puts the protected files into an effect's advice, each in a copy of the quoted words that hold
/// the placeholder. `None` if the advice needs a file and there is none.
fn fill(advice: &str, trail: &Trail, cwd: &Path) -> Option<String> {
    let has_place = |text: &&str| text.contains("{name}") || text.contains("{path}");
    let Some(words) = advice.split('`').find(has_place) else { return Some(advice.to_owned()) };
    let mut filled = Vec::new();
    for file in [trail.file.as_ref()?].into_iter().chain(&trail.files_alike) {
        let name = file.file_name()?.to_string_lossy();
        let path = file.strip_prefix(cwd).unwrap_or(file).to_string_lossy();
        filled.push(words.replace("{name}", &name).replace("{path}", &path));
    }
    Some(advice.replace(words, &filled.into_iter().unique().join(" ")))
}
