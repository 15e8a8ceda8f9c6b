//! What a form asks with `@name`, since words alone cannot say it.

use super::compose;
use super::matcher::{Invocation, Surroundings};
use super::stage::{self, Stage};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::secrets::leading_name;
use crate::analysis::shell::secrecy;
use crate::system::encoding;

/// Deleting one of these only restarts or tidies up.
const DISPOSABLE: &str = "pod pods po job jobs event events";
/// A database with one of these in its name is there to be emptied.
const SPARE: &str = "shadow test tmp temp scratch";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    Production,
    Staging,
    Disposable,
    SecretName,
    Sensitive,
    Interpolates,
    LiveShadow,
}

impl Check {
    pub(super) const ALL: [Self; 7] = [
        Self::Production,
        Self::Staging,
        Self::Disposable,
        Self::SecretName,
        Self::Sensitive,
        Self::Interpolates,
        Self::LiveShadow,
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|check| check.wording().0 == name)
    }

    #[rustfmt::skip]
    pub(super) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Production => ("@production", "the target is named as production (prod, prd, live)"),
            Self::Staging => ("@staging", "the target is a local cluster, or is named as a rehearsal (staging, dev, test, preview) and not as production"),
            Self::Disposable => ("@disposable", "only pods, jobs or events are named"),
            Self::SecretName => ("@secret-name", "the setting is named like a secret, or its name is not known"),
            Self::Sensitive => ("@sensitive", "the module marks the output as sensitive, or does not declare it and it is named like a secret"),
            Self::Interpolates => ("@interpolates", "the Compose file has an env_file, or fills in a secret variable that is set"),
            Self::LiveShadow => ("@live-shadow", "the shadow database is given by a variable that is not named as a spare one"),
        }
    }
}

impl Surroundings for Run<'_, '_> {
    fn variable(&self, name: &str) -> Option<Text> {
        Run::variable(self, name)
    }

    fn passes(&self, check: Check, invocation: &Invocation, rest: &[Text]) -> bool {
        match check {
            Check::Production => stage::of(self, invocation) == Stage::Production,
            Check::Staging => {
                matches!(stage::of(self, invocation), Stage::Rehearsal | Stage::Local)
            }
            Check::Disposable => is_disposable(rest),
            Check::SecretName => rest.iter().any(|name| name.known().is_none_or(names_secret)),
            Check::Sensitive => prints_sensitive_output(self, rest.first()),
            Check::Interpolates => compose::interpolates_secret(self, &invocation.args),
            Check::LiveShadow => self.shell.recorder.origin.command().is_some_and(has_live_shadow),
        }
    }
}

/// Either `KIND,KIND NAME..` or `KIND/NAME..`
fn is_disposable(objects: &[Text]) -> bool {
    let Some(first) = objects.first() else { return false };
    let typed = objects.iter().filter_map(|word| word.split_once('/')).map(|(kind, _)| kind);
    first.before_first('/').split(',').into_iter().chain(typed).all(|it| among(DISPOSABLE, &it))
}

/// The variable's value is seldom known, so this goes by the command as it is written.
fn has_live_shadow(command: &str) -> bool {
    let Some((_, rest)) = command.split_once("--shadow-database-url") else { return false };
    let Some(rest) = rest.trim_start_matches(['=', ' ', '"']).strip_prefix('$') else {
        return false;
    };
    let name = leading_name(rest).to_lowercase();
    !name.is_empty() && !SPARE.split(' ').any(|word| name.contains(word))
}

pub(super) fn names_secret(name: &str) -> bool {
    secrecy::is_secret_name(name) || secrecy::is_connection_name(name)
}

/// The text of a file that only informs a check, so it is no effect of the call.
pub(super) fn peek(run: &Run, file: &Text) -> Option<String> {
    if run.shell.mode.remote || !run.is_file(file) {
        return None;
    }
    let overlay = &run.shell.overlay;
    let text = overlay.content(run.place(file).known()?).text(overlay, &limits::SOURCE);
    Some(encoding::decode(text.known()?.as_bytes()).into())
}

/// Each output of the Terraform module in the working directory, and whether it is sensitive.
fn outputs(run: &Run) -> Vec<(String, bool)> {
    let here = Text::from(".");
    let shallow = Tree { max_depth: Some(1), ..walk(Links::Follow) };
    let files = run.lines(&run.names(&here, &shallow, &here));
    let modules = files.iter().filter(|it| it.ends_with(".tf") || it.ends_with(".tofu"));
    let mut outputs = Vec::new();
    for text in modules.filter_map(|file| peek(run, file)) {
        // A block ends with the first brace that starts a line.
        for block in format!("\n{text}").split("\noutput ").skip(1) {
            let block = block.split("\n}").next().unwrap_or(block);
            let Some((name, body)) = block.split_once('{') else { continue };
            let packed: String = body.split_whitespace().collect();
            let name = name.trim().trim_matches('"').to_owned();
            outputs.push((name, packed.contains("sensitive=true")));
        }
    }
    outputs
}

/// With no name, every output is printed.
fn prints_sensitive_output(run: &Run, name: Option<&Text>) -> bool {
    let outputs = outputs(run);
    match name.and_then(|name| name.known()) {
        None => outputs.is_empty() || outputs.iter().any(|(_, is_sensitive)| *is_sensitive),
        Some(name) => match outputs.iter().find(|(declared, _)| declared == name) {
            Some((_, is_sensitive)) => *is_sensitive,
            None => names_secret(name),
        },
    }
}
