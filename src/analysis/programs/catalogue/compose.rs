//! What `docker compose config` prints: the Compose files, with their variables filled in.

use std::collections::BTreeMap;

use super::checks::{names_secret, peek};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::{Held, Owner, secrecy};

const COMPOSE_FILES: &str = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml \
    compose.override.yaml compose.override.yml docker-compose.override.yaml docker-compose.override.yml";

fn given_or(args: &Args, option: &str, usual: &str) -> Vec<Text> {
    let given: Vec<Text> = args.values(option).cloned().collect();
    if given.is_empty() { usual.split_whitespace().map(Text::from).collect() } else { given }
}

/// The text of each Compose file; `None` if one cannot be read.
fn compose_files(run: &Run, args: &Args) -> Option<Vec<String>> {
    let files = given_or(args, "f", COMPOSE_FILES);
    files.iter().filter(|file| run.is_file(file)).map(|file| peek(run, file)).collect()
}

fn settings_in(run: &Run, files: &[Text]) -> BTreeMap<String, String> {
    let texts = Vec::from_iter(files.iter().filter_map(|file| peek(run, file)));
    let settings = texts.iter().flat_map(|text| text.lines()).filter_map(secrecy::setting);
    settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Finds the secret variables that Compose fills in.
struct Filling<'r, 'a, 's> {
    run: &'r Run<'a, 's>,
    defined: BTreeMap<String, String>,
}

impl Filling<'_, '_, '_> {
    /// Their values in `text`, as far as they are known.
    fn secrets_in(&self, text: &str) -> Vec<String> {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        let references = text.split('$').skip(1).map(|it| it.trim_start_matches('{'));
        let names = references.filter_map(|it| it.split(|c| !is_in_name(c)).next());
        let value = |name: &str| match self.run.variable(name) {
            Some(value) if !value.is_empty() => Some(value.keyword().to_owned()),
            _ => self.defined.get(name).cloned(),
        };
        names.filter(|name| names_secret(name)).filter_map(value).collect()
    }
}

pub(super) fn interpolates_secret(run: &Run, args: &Args) -> bool {
    // A file that cannot be read may hold either.
    let Some(files) = compose_files(run, args) else { return true };
    let filling = Filling { run, defined: settings_in(run, &given_or(args, "env-file", ".env")) };
    files.iter().any(|text| {
        (text.contains("env_file") && !args.has("no-env-resolution"))
            || (!args.has("no-interpolate") && !filling.secrets_in(text).is_empty())
    })
}

/// Adds no text, but lets a filter be tried on lines like those that are printed. Their order is
/// not worked out, so each has a secret for a neighbour. `None` if they are not known.
pub(super) fn output(run: &Run, args: &Args, what: &str) -> Option<Stream> {
    let files = compose_files(run, args)?;
    if files.is_empty() || args.has("format environment") {
        return None;
    }
    let filling = Filling { run, defined: settings_in(run, &given_or(args, "env-file", ".env")) };
    let secret = |start: &str| Sketch::from(start).and(Gap::Any).and("\n");
    // A setting is listed in one of two ways, and with both no query takes this for a document.
    let neighbour = secret("- S=").and(secret("S: "));
    let mut lines = neighbour.clone().and("environment:\n");
    for line in files.iter().flat_map(|text| text.lines()) {
        lines.append(&neighbour);
        match filling.secrets_in(line).as_slice() {
            [] => lines.push_str(&format!("{line}\n")),
            values => {
                lines.append(&secret(&format!("{}{}", line.replace('=', ": "), values.concat())))
            }
        }
    }
    if files.iter().any(|text| text.contains("env_file")) {
        let words = files.iter().flat_map(|text| text.split([' ', '\n', '"', '\'', '[', ']', ',']));
        let named = words.map(str::trim).filter(|word| word.contains("env") && word.contains('.'));
        let settings = settings_in(run, &Vec::from_iter(named.map(Text::from)));
        if settings.is_empty() {
            return None;
        }
        for (name, value) in settings {
            lines.append(&secret(&format!("      {name}: {value}")));
        }
    }
    let owner = Owner::Variable { what: what.into(), secret: None, file: None };
    let source = Provenance::holding(Held::of(owner));
    let text = Text { secret: true, source, ..lines.and(neighbour).into() };
    Some(Stream::from(text).loosened().traced_through(Text::clone))
}
