//! The setting that sends a harness's shell calls through weave.

use serde_json::{Value, json};

use super::json_file::JsonFile;
use super::{InstallError, InstallResult, NewText, Plan, Site, plan};
use crate::harness::Scope;
use crate::harness::setup::MARKER;
use crate::harness::shell::{ShellSetting, names_weave};

/// Marks the setting in a file that holds no hook.
const NOTE: &str = "sets the shell; `weave disable` takes it out";

impl<'a> Site<'a> {
    /// Fails where shell calls cannot be confined from this site.
    pub(crate) fn check_confinable(&self) -> InstallResult<()> {
        let name = self.harness.name;
        let why = match (ShellSetting::of(self.harness), self.place.scope) {
            (None, _) => {
                format!("weave knows no way that leaves the prompts of {name} as they are")
            }
            (_, Scope::Project) => "the project's settings are shared, and every shell call \
                would fail for a teammate without weave or Linux; use another --scope"
                .to_owned(),
            // Claude Code takes what follows for the program's options.
            _ if self.program().is_ok_and(|it| names_weave(it) && !it.contains(" -")) => {
                return Ok(());
            }
            _ => "the binary must be called weave, with no ` -` in its path".to_owned(),
        };
        Err(InstallError::Unsupported(format!("--confine cannot be done: {why}")))
    }

    /// `text` is to be this file. Gives it with the setting, if that goes here and is wanted.
    pub(super) fn with_shell(&self, text: String) -> InstallResult<String> {
        match ShellSetting::of(self.harness) {
            Some(setting) if setting.own_file.is_none() => self.set(setting, text),
            _ => Ok(text),
        }
    }

    pub(super) fn without_shell(&self, text: &str) -> Result<String, String> {
        match ShellSetting::of(self.harness) {
            Some(setting) if setting.own_file.is_none() => Ok(self.unset(setting, text)?.text),
            _ => Ok(text.to_owned()),
        }
    }

    /// The change to the setting, where it has a file of its own.
    pub(super) fn plan_shell(&self) -> InstallResult<Option<Plan<'a>>> {
        let Some((setting, site)) = self.shell_site() else { return Ok(None) };
        if !self.installer.confine && site.marked_text().is_none() {
            return Ok(None);
        }
        let before = plan::read(&site.path).map_err(|source| site.failed(source))?;
        let after = site.set(setting, before.clone().unwrap_or_default())?;
        site.plan(before, Ok(Some(after)), false).map(Some)
    }

    pub(crate) fn plan_shell_removal(&self) -> InstallResult<Option<Plan<'a>>> {
        let Some((setting, site)) = self.shell_site() else { return Ok(None) };
        let Some(before) = site.marked_text() else { return Ok(None) };
        let after = site.emptied(setting, &before);
        site.plan(Some(before), after, true).map(Some)
    }

    fn shell_site(&self) -> Option<(&'static ShellSetting, Self)> {
        let (setting, installer) = (ShellSetting::of(self.harness)?, self.installer);
        let path = self.harness.locate(setting.own_file?, &installer.host, &installer.project);
        if self.place.scope == Scope::User {
            Some((setting, Self { path, ..self.clone() }))
        } else {
            None
        }
    }

    /// Another's file that cannot be read is no reason to fail an install that does not need it.
    fn marked_text(&self) -> Option<String> {
        plan::read(&self.path).ok()?.filter(|text| text.contains(MARKER))
    }

    /// Without `--confine`, a setting that is weave's already still follows the binary.
    fn set(&self, setting: &ShellSetting, text: String) -> InstallResult<String> {
        let mut document = JsonFile::parse(&text).map_err(|cause| self.invalid(cause))?;
        let (pointer, parent) = (setting.pointer(), setting.parent());
        let old = document.get(&pointer).cloned();
        let is_ours = old.as_ref().and_then(Value::as_str).is_some_and(names_weave);
        if !(self.installer.confine || is_ours) || self.check_confinable().is_err() {
            return Ok(text);
        }
        if let (false, Some(other)) = (is_ours, self.displaced()) {
            self.unless_forced(other)?;
        }
        let program = json!(self.program().map_err(|cause| self.invalid(cause.to_owned()))?);
        let edited = match (old, setting.within, document.get(&parent)) {
            (Some(old), ..) if old == program => Ok(()),
            (Some(_), ..) => document.replace(&pointer, &program),
            (_, Some(key), None) => document.push("", Some(key), &json!({ setting.key: program })),
            (_, Some(key), Some(other)) if !other.is_object() => {
                Err(format!("\"{key}\" is not an object"))
            }
            _ => document.push(&parent, Some(setting.key), &program),
        };
        edited.map_err(|cause| self.invalid(cause))?;
        if !document.text.contains(MARKER) {
            document.push("", Some(MARKER), &json!(NOTE)).map_err(|cause| self.invalid(cause))?;
        }
        Ok(document.text)
    }

    /// Says which other program has the setting now, if one has.
    pub(crate) fn displaced(&self) -> Option<String> {
        let (setting, host) = (ShellSetting::of(self.harness)?, &self.installer.host);
        let mut values = setting.values(self.harness, host, &self.installer.project);
        let other = values.find(|found| !names_weave(&found.value))?;
        Some(format!("{} is already `{}` in {}", setting.key, other.value, other.source(host)))
    }

    /// Puts back the value that `--force` replaced, if the backup has it.
    fn unset(&self, setting: &ShellSetting, text: &str) -> Result<JsonFile, String> {
        let (mut document, pointer) = (JsonFile::parse(text)?, setting.pointer());
        if !document.get(&pointer).and_then(Value::as_str).is_some_and(names_weave) {
            return Ok(document);
        }
        let (before, parent) = (self.original_json(), setting.parent());
        match before.get(&pointer).filter(|old| !old.as_str().is_some_and(names_weave)) {
            Some(old) => document.replace(&pointer, old)?,
            None => document.remove(&pointer)?,
        }
        match before.get(&parent) {
            None if !parent.is_empty() && document.is_blank(&parent) => document.remove(&parent)?,
            _ => document.respace(&parent, &before)?,
        }
        Ok(document)
    }

    /// The file of its own without the setting; `None` if weave made it and it holds nothing else.
    fn emptied(&self, setting: &ShellSetting, text: &str) -> NewText {
        let mut document = self.unset(setting, text)?;
        let (marker, before) = (format!("/{MARKER}"), self.original_json());
        if document.get(&marker).is_some() {
            document.remove(&marker)?;
        }
        document.respace("", &before)?;
        let is_ours = before.get("").is_none() && document.is_blank("");
        Ok(if is_ours { self.original() } else { Some(document.text) })
    }

    /// A missing or damaged backup only means that less comes back.
    fn original_json(&self) -> JsonFile {
        self.original().and_then(|text| JsonFile::parse(&text).ok()).unwrap_or_default()
    }
}
