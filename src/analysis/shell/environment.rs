//! Variables as secrets: those that the command cannot see, the whole environment, and traces.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::held::{Held, Owner};
use super::redirects::Sink;
use super::{Provenance, Shell, ShellState, Stream, Text, secrecy};
use crate::model::{Destination, Gap, Sketch};
use crate::system::files;
use crate::system::limits::shell as limits;

/// What an environment that cannot be seen is taken to hold, so that a filter can be tried on it.
const USUAL_SECRETS: &str = "API_KEY SECRET_KEY SECRET_KEY_BASE ACCESS_TOKEN AUTH_TOKEN JWT_SECRET \
    SESSION_SECRET CLIENT_SECRET PRIVATE_KEY CREDENTIALS DATABASE_URL DB_PASSWORD PGPASSWORD \
    POSTGRES_PASSWORD MYSQL_ROOT_PASSWORD REDIS_URL REDIS_PASSWORD MONGODB_URI SMTP_PASSWORD \
    AWS_SECRET_ACCESS_KEY GITHUB_TOKEN STRIPE_SECRET_KEY OPENAI_API_KEY SENTRY_DSN";

/// Variables that a program is given besides the shell's. Their values stay unknown.
#[derive(Clone, PartialEq)]
pub(crate) enum Loaded {
    /// Those of this file: `--env-file`.
    File(PathBuf),
    /// Those of a secret store or another machine.
    Unseen,
}

fn holding(held: Held) -> Text {
    let mut text = Text::unknown();
    text.source.held = held;
    text
}

impl ShellState {
    pub(crate) fn load(&mut self, loaded: Loaded) {
        if !self.loaded.contains(&loaded) {
            Rc::make_mut(&mut self.loaded).push(loaded);
        }
    }

    /// The names and values in the files that were loaded.
    fn loaded_settings(&self) -> Vec<(String, String)> {
        let mut settings = Vec::new();
        for loaded in self.loaded.iter() {
            let Loaded::File(path) = loaded else { continue };
            let Some(content) = files::text(path, limits::SETTINGS_BYTES as u64) else { continue };
            let lines = content.lines().filter(|line| !line.trim_start().starts_with('#'));
            let found = lines.filter_map(secrecy::setting);
            settings.extend(found.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        settings
    }
}

impl Shell<'_> {
    /// The value of a variable that neither the command nor the hook's environment has.
    pub(super) fn unseen(&self, name: &str, state: &ShellState) -> Text {
        let settings = state.loaded_settings();
        let is_secret = match settings.iter().rfind(|(found, _)| found == name) {
            Some((_, value)) => secrecy::stored_secret(name, value).is_some(),
            None if name.contains(char::is_lowercase) => false,
            None if state.loaded.contains(&Loaded::Unseen) => {
                secrecy::is_secret_name(name) || secrecy::is_connection_name(name)
            }
            // Scripts name many variables that are only set elsewhere, as in CI.
            None => !self.mode.in_file && secrecy::is_secret_name(name),
        };
        holding(if is_secret {
            Held::of(Owner::variable(name, None, None))
        } else {
            Held::default()
        })
    }

    /// The value of a variable, to be shown.
    pub(crate) fn shown_variable(&self, name: &str, state: &ShellState) -> Text {
        state.value(name, self.host).unwrap_or_else(|| self.unseen(name, state))
    }

    /// A line `NAME=value` for each variable, and one for those that are not known.
    pub(crate) fn environment(&self, state: &ShellState) -> Stream {
        let mut lines = Stream::line(&Text::unknown());
        let own = state.variables.keys().map(String::as_str);
        for name in own.chain(self.host.var_names()).collect::<BTreeSet<_>>() {
            let mut value = state.value_or_unknown(name, self.host);
            if self.mode.remote && state.own(name).is_none() {
                value = value.spent();
            }
            lines.append(&Stream::line(&value.prefixed(format!("{name}="))).loosened());
        }
        lines.append(&self.loaded_secrets(state));
        lines
    }

    /// Adds no text, but lets filters be tried on the secrets that were loaded.
    pub(crate) fn loaded_secrets(&self, state: &ShellState) -> Stream {
        let line = |name: &str, value: Sketch, owner| {
            Stream::line(&holding(Held::of(owner)).with(Sketch::from(name).and("=").and(value)))
        };
        let mut lines = Stream::default();
        for (name, value) in state.loaded_settings() {
            if let Some(secret) = secrecy::stored_secret(&name, &value) {
                let owner = Owner::variable(&name, Some(secret), None);
                lines.append(&line(&name, value.as_str().into(), owner));
            }
        }
        if state.loaded.contains(&Loaded::Unseen) {
            let what = "the secrets in that environment".into();
            let owner = Owner::Variable { what, secret: None, file: None };
            for name in USUAL_SECRETS.split_whitespace() {
                lines.append(&line(name, Gap::Any.into(), owner.clone()));
            }
        }
        lines.loosened().traced_through(Text::clone)
    }

    /// Prints the values of `names`, or else the whole environment.
    pub(crate) fn print_variables(&mut self, names: &[Text], state: &ShellState) {
        if names.is_empty() {
            self.print(&self.environment(state));
        }
        for name in names {
            self.print_line(&self.shown_variable(name.keyword(), state));
        }
    }

    /// What `/proc/PID/environ` holds, if `word` is such a path.
    pub(super) fn process_environment(&self, word: &Text, state: &ShellState) -> Option<Stream> {
        let process = word.strip_prefix("/proc/")?.strip_suffix("/environ")?;
        let mut state = state.clone();
        if process != "self" && !word.source.sampled {
            state.load(Loaded::Unseen);
        }
        Some(self.environment(&state).traced_through(Text::clone))
    }

    /// `value` as the variable `name` takes it. `is_literal` says that it was written out there.
    pub(super) fn assigned(&self, name: &str, mut value: Text, is_literal: bool) -> Text {
        match value.known() {
            Some(known) if is_literal => {
                let sourced = self.sourcing.owners().filter_map(|owner| {
                    let secret = secrecy::stored_secret(name, known)?;
                    let Owner::File(reading) = owner else { return None };
                    Some(Owner::variable(name, Some(secret), Some(reading.path.clone())))
                });
                let sourced: Held = sourced.collect();
                value = value.set_to(name);
                value.source.held.merge(&sourced);
            }
            // A program has made it, and only its name tells what it is.
            None if value.source.held.is_empty()
                && !value.source.download
                && !self.mode.in_file =>
            {
                let is_telling = name != "KEY" && !name.contains(char::is_lowercase);
                if is_telling && secrecy::is_secret_name(name) {
                    value.source.held = Held::of(Owner::variable(name, None, None));
                }
            }
            _ => {}
        }
        value
    }

    /// What a word of code holds that was put together from values: `bash -c "echo $KEY"`.
    pub(super) fn held_in_code(&self, word: &Sketch) -> Held {
        self.evaluating.only(|owner| match (owner, word.known()) {
            (Owner::Variable { secret: Some(secret), .. }, Some(word)) => word.contains(&**secret),
            (Owner::File(_), _) | (_, None) => true,
            _ => false,
        })
    }

    /// A sourced file that is no script has its lines repeated in the shell's errors.
    pub(crate) fn echo_sourced(&mut self) {
        self.print_error(&Stream::unknown(Provenance::holding(self.sourcing.clone())));
    }

    /// With `set -x`, the shell writes each word and value to standard error.
    pub(super) fn trace(&mut self, word: &Text, state: &ShellState) {
        if !state.options.xtrace || self.mode.untaken || word.source.held.is_empty() {
            return;
        }
        match self.sinks.get(&2).cloned() {
            Some(Sink::File { place, .. }) => {
                let held = Provenance::holding(word.source.held.clone());
                self.store(&place, Stream::unknown(held), true);
            }
            _ => self.deliver_word(word, Destination::Model),
        }
    }

    /// Writes to standard error.
    pub(crate) fn print_error(&mut self, stream: &Stream) {
        match self.sinks.get(&2).cloned() {
            Some(Sink::File { place, .. }) => self.store(&place, stream.clone(), true),
            Some(Sink::Output) => self.print(stream),
            _ => self.deliver(stream, Destination::Model),
        }
    }
}
