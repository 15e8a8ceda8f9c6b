//! Text that weave writes whole: a plugin, or its region of `AGENTS.md`. The first line holds a
//! digest of the rest, which tells what an older weave wrote from what someone edited.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{EntryState, Installed, Installer, NewText, Site};
use crate::conversation;
use crate::gate::Gate;
use crate::harness::setup::{BRIDGE, MARKER};
use crate::policyset::Tier;

const IMPORT: &str = "import { weave } from \"./bridge.js\";";
const SETTINGS: &str = "const INSTALLED = ";
const END: &str = "<!-- /WEAVE_WARD_HOOK -->";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PluginSettings {
    program: String,
    agent: String,
    fail_closed: bool,
}

/// Line endings do not count, since git may change them.
fn seal(body: &str) -> String {
    let hash = Sha256::digest(body.trim_end().replace("\r\n", "\n"));
    format!("{MARKER} {hash:.16x}")
}

/// `current` is the text that would be written now.
fn state(text: &str, current: Option<&str>, stale: &str) -> EntryState {
    let (head, body) = text.split_once('\n').unwrap_or((text, ""));
    let seal = seal(body);
    if !head.contains(&seal) {
        EntryState::Edited("its text is not what weave wrote".to_owned())
    } else if current.is_some_and(|current| current.contains(&seal)) {
        EntryState::Current
    } else {
        EntryState::Stale(stale.to_owned())
    }
}

fn plugin(source: &str, settings: &PluginSettings) -> String {
    let settings = format!("{SETTINGS}{};", serde_json::json!(settings));
    let bridge = BRIDGE.lines().map(|line| {
        if line.starts_with(SETTINGS) { &settings } else { line.trim_start_matches("export ") }
    });
    let lines: Vec<_> = bridge.chain(source.lines().filter(|line| *line != IMPORT)).collect();
    let body = lines.join("\n");
    let seal = seal(&body);
    format!("// {seal} Written by `weave init`; remove it with `weave disable`.\n{body}\n")
}

pub(super) fn install_plugin(old: &str, source: &str, site: &Site) -> Result<String, String> {
    let program = site.program()?.to_owned();
    let (agent, fail_closed) = (site.harness.id.to_owned(), site.is_fail_closed());
    let new = plugin(source, &PluginSettings { program, agent, fail_closed });
    Ok(if state(old, Some(&new), "") == EntryState::Current { old.to_owned() } else { new })
}

pub(super) fn inspect_plugin<'a>(text: &str, source: &str, at: &Site<'a>) -> Option<Installed<'a>> {
    text.lines().take(5).find(|line| line.contains(MARKER))?;
    let line = text.lines().find_map(|line| line.strip_prefix(SETTINGS)?.strip_suffix(';'));
    let settings = line.and_then(|line| serde_json::from_str::<PluginSettings>(line).ok());
    let current = settings.as_ref().map(|settings| plugin(source, settings));
    let state = state(text, current.as_deref(), "another version of weave wrote it");
    // Without its settings the text is not what weave wrote, which the state says.
    let Some(settings) = settings else { return Some(at.holding(state)) };
    let found = at.holding(state.max(at.state_of_program(&settings.program)));
    Some(Installed { fail_closed: settings.fail_closed, program: Some(settings.program), ..found })
}

/// The file is committed, so the user's own policies stay out of it.
fn advice(installer: &Installer) -> Result<String, String> {
    let Installer { host, project, .. } = installer;
    let gate = Gate::discover(host, project, None);
    let layer =
        gate.layers().iter().find(|layer| matches!(layer.tier, Tier::Project | Tier::Explicit));
    let layer =
        layer.ok_or("the project has no WARD.md to describe; `weave policy init` writes one")?;
    let name = layer.path.to_string_lossy();
    let summary = conversation::digest(&Gate::named(host, project, layer.policy.clone(), &name));
    // Its first line speaks of a hook, which the reader of this file may not have.
    let rules = summary.split_once('\n').map_or("", |(_, rules)| rules).replace("<!--", "<! --");
    let body = format!(
        "## Rules from WARD.md\n\nKeep to these in every tool call and shell command, and ask the \
         user first where one needs approval.\nWARD.md has them in full.\n\n```text\n{rules}\n```\n{END}"
    );
    Ok(format!("<!-- {} Written by `weave init --agent agents`. -->\n{body}", seal(&body)))
}

/// The text before weave's region, the region, and the text after it.
fn split(text: &str) -> Result<Option<(&str, &str, &str)>, String> {
    let start = text.find(&format!("<!-- {MARKER}"));
    let Some((before, rest)) = start.and_then(|at| text.split_at_checked(at)) else {
        return Ok(None);
    };
    let halves = rest.find(END).and_then(|at| rest.split_at_checked(at + END.len()));
    let (region, after) = halves.ok_or(format!("weave's region has lost its last line, {END}"))?;
    Ok(Some((before, region, after)))
}

pub(super) fn inspect_advice<'a>(
    text: &str,
    at: &Site<'a>,
) -> Result<Option<Installed<'a>>, String> {
    let Some((_, region, _)) = split(text)? else { return Ok(None) };
    let current = advice(at.installer).ok();
    Ok(Some(at.holding(state(region, current.as_deref(), "the policy has changed"))))
}

pub(super) fn install_advice(text: &str, installer: &Installer) -> Result<String, String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let region = advice(installer)?.replace('\n', newline);
    Ok(match split(text)? {
        Some((before, _, after)) => [before, &region, after].concat(),
        None if text.is_empty() => region + newline,
        None => [text, if text.ends_with('\n') { "" } else { newline }, newline, &region, newline]
            .concat(),
    })
}

pub(super) fn remove_advice(text: &str, original: Option<String>) -> NewText {
    let Some((before, _, after)) = split(text)? else { return Ok(Some(text.to_owned())) };
    let before = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before);
    let after = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after);
    let rest = [before, after].concat();
    let unchanged = rest.trim_end() == original.as_deref().unwrap_or_default().trim_end();
    Ok(if unchanged { original } else { Some(rest) })
}
