//! Codex's record of the hooks that its user has reviewed. It is kept for each handler, under its
//! file, event and position, as a hash of its settings.

use std::path::PathBuf;

use sha2::{Digest, Sha256};
use toml::de::DeTable;

use super::prelude::*;
use crate::model::call::snake_case;
use crate::system::files;
use crate::system::limits::hook::SETTINGS_BYTES;

const CONFIG: SettingsPath = "@/config.toml";

pub(super) fn covers(hook: &Installation) -> bool {
    is_covered(hook, &hook.settings(CONFIG))
}

fn is_covered(hook: &Installation, config: &Value) -> bool {
    hook.handlers.iter().all(|handler| {
        let state = at(config, "hooks.state").and_then(|all| all.get(key(hook, handler)));
        state.is_some_and(|it| is(it, "trusted_hash", hash(handler)) && !is(it, "enabled", false))
    })
}

/// Without this, a refresh would switch off in silence each handler whose timeout it changed. It
/// only carries on what the user gave: they trusted every handler, and each still runs its command.
pub(super) fn renew(old: &Installation, new: &Installation) -> Option<(PathBuf, String)> {
    let is_kept = |old: &HookHandler| new.handlers.iter().any(|new| new.command == old.command);
    if !covers(old) || !old.handlers.iter().all(is_kept) {
        return None;
    }
    let path = old.locate(CONFIG);
    let mut text = String::from_utf8(files::read(&path, SETTINGS_BYTES).ok()?).ok()?;
    for handler in new.handlers {
        text = with_hash(&text, &key(new, handler), &hash(handler))?;
    }
    // A file that is laid out in some other way is left to Codex's own review.
    if is_covered(new, &toml::from_str(&text).ok()?) { Some((path, text)) } else { None }
}

/// `config` with this hash under `key`, and every other byte as it was.
fn with_hash(config: &str, key: &str, hash: &str) -> Option<String> {
    let document = DeTable::parse(config).ok()?;
    let states = document.get_ref().get("hooks")?.get_ref().get("state")?.get_ref();
    let mut text = config.to_owned();
    if let Some(state) = states.get(key) {
        text.replace_range(state.get_ref().get("trusted_hash")?.span(), &format!("\"{hash}\""));
    } else {
        let newline = if config.contains("\r\n") { "\r\n" } else { "\n" };
        let table = format!("\n[hooks.state.{}]\ntrusted_hash = \"{hash}\"\n", json!(key));
        text += &table.replace('\n', newline);
    }
    Some(text)
}

fn key(hook: &Installation, handler: &HookHandler) -> String {
    let (event, inner) = (snake_case(&handler.event), handler.inner.unwrap_or(0));
    format!("{}:{event}:{}:{inner}", hook.file.display(), handler.outer)
}

/// Of compact JSON with sorted keys, with the defaults filled in and unknown settings left out.
fn hash(handler: &HookHandler) -> String {
    let known = "type command timeout async onFailure statusMessage additionalContextLimit";
    let mut settings = Fields::new("async", false).set("timeout", 600);
    for key in known.split(' ') {
        settings = settings.with(key, handler.value.get(key).cloned());
    }
    let identity =
        Fields::new("event_name", snake_case(&handler.event)).set("hooks", vec![settings.0]);
    let mut identity = Value::from(identity.with("matcher", handler.matcher.clone()).0);
    identity.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}
