//! The policy files that a command reports on, and how their diagnostics are shown.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use annotate_snippets::{AnnotationKind, Origin, Renderer, Snippet};

use super::output::{self, Outcome, say};
use crate::engine::extended;
use crate::gate::Gate;
use crate::policy::{self, Diagnostic, Grade, Policy};
use crate::policyset::{PolicySet, extends};
use crate::system::limits::checks::POLICY_SEARCH_TIME;
use crate::system::limits::policy::FILE_BYTES;
use crate::system::{Budget, Host, encoding, escape, files, path};

/// A longer line is pointed at but not shown.
const LONGEST_SHOWN: usize = 2_000;

pub(super) struct PolicyFile {
    pub(super) path: PathBuf,
    pub(super) policy: Policy,
    /// The policy that names it under `extends`, if that is how it is found.
    pub(super) extended_by: Option<PathBuf>,
    pub(super) is_preset: bool,
    /// Whether it is the user or system policy, or is read as a part of one.
    pub(super) is_standing: bool,
    bytes: Vec<u8>,
}

/// The files that were named, or else those that apply in the current directory.
pub(super) fn paths(named: Vec<PathBuf>, host: &Host) -> Outcome<Vec<PathBuf>> {
    if !named.is_empty() {
        return Ok(named);
    }
    found(&Gate::discover(host, std::env::current_dir()?, None))
}

/// Has `gate` read the policies in the directories below its project.
pub(super) fn find_packages(gate: &Gate) {
    let budget = Budget::until(Instant::now() + POLICY_SEARCH_TIME);
    if extended::reach_all(gate.policies(), &budget).is_err() {
        output::warning("not every directory was searched; run this in a package that is missing");
    }
}

/// The files that `gate` has come upon, but for those that others extend.
pub(super) fn found(gate: &Gate) -> Outcome<Vec<PathBuf>> {
    let (here, nested, mut paths) = (gate.project(), gate.policies().reached(), Vec::new());
    let layers = gate.layers().iter().chain(nested.iter().map(AsRef::as_ref));
    let roots = layers.map(|layer| layer.root().to_owned());
    let unloaded = gate.problems().into_iter().filter(|problem| problem.line.is_none());
    for path in roots.chain(unloaded.map(|problem| problem.path)) {
        let path = path.strip_prefix(here).unwrap_or(&path).to_owned();
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Err("no WARD.md applies here; run `weave policy init`, or name a file".into());
    }
    Ok(paths)
}

/// A path, safe to print.
pub(super) fn shown(path: &Path) -> String {
    escape(&path.to_string_lossy()).into_owned()
}

/// Reads up to one byte past the size limit, which is enough to report it.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    files::open(path)?.take(FILE_BYTES.most() as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of a case file, or of settings to import.
pub(super) fn read_text(path: &Path) -> Outcome<String> {
    let bytes = read_bytes(path)?;
    FILE_BYTES.check(bytes.len())?;
    let text = encoding::decode(&bytes);
    if text.contains('\0') {
        return Err("it holds NUL bytes; save it as UTF-8".into());
    } else if text.trim().is_empty() {
        return Err("it is empty".into());
    } else if text.trim_start().starts_with("```") {
        return Err("it is in a Markdown fence; remove the ``` lines".into());
    }
    Ok(text.into_owned())
}

impl PolicyFile {
    pub(super) fn read(path: PathBuf) -> Result<Self, String> {
        let bytes =
            read_bytes(&path).map_err(|error| format!("cannot read {}: {error}", shown(&path)))?;
        let policy = Policy::parse(&bytes);
        Ok(Self { path, policy, extended_by: None, is_preset: false, is_standing: false, bytes })
    }

    /// This file, with an error for each entry of `extends` that leads nowhere, and then all that
    /// it extends.
    pub(super) fn with_bases(mut self, host: &Host) -> Outcome<Vec<Self>> {
        let here = std::env::current_dir()?;
        let near = |path: &Path| path.strip_prefix(&here).unwrap_or(path).to_owned();
        let ancestry = extends::ancestry(&mut self.policy, &here.join(&self.path), host);
        let standing = PolicySet::empty(host, &here).with_standing();
        let real = path::resolve(&here.join(&self.path));
        let is_standing = standing.layers.iter().any(|layer| path::resolve(&layer.path) == real);
        self.is_standing = is_standing;
        let bases = ancestry.bases.into_iter().map(|base| Self {
            path: near(&base.path),
            policy: base.policy,
            extended_by: Some(near(&base.named_by)),
            is_preset: base.preset.is_some(),
            is_standing,
            bytes: base.text.into_owned(),
        });
        Ok([self].into_iter().chain(bases).collect())
    }

    pub(super) fn is_valid(&self) -> bool {
        self.policy.errors().next().is_none()
    }

    /// Prints each diagnostic as a compiler would, under the line that it is about.
    pub(super) fn show(&self, diagnostics: &[Diagnostic]) {
        let text = encoding::decode(&self.bytes);
        let text = policy::clean(&text);
        let lines: Vec<_> = text.lines().collect();
        for diagnostic in diagnostics {
            let line = lines.get(diagnostic.at.line as usize - 1).copied();
            say!("{}\n", self.render(diagnostic, line.filter(|line| line.len() <= LONGEST_SHOWN)));
        }
    }

    fn render(&self, diagnostic: &Diagnostic, line: Option<&str>) -> String {
        let level = match diagnostic.level {
            Grade::Error => annotate_snippets::Level::ERROR,
            Grade::Warning => annotate_snippets::Level::WARNING,
        };
        let (number, column) = (diagnostic.at.line as usize, diagnostic.at.column as usize);
        let path = shown(&self.path);
        let title = level.primary_title(escape(&diagnostic.message));
        let group = match line {
            Some(line) => {
                // One character for one, so that the column stays right.
                let is_safe = |c: char| c == '\t' || escape(&c.to_string()).starts_with(c);
                let line: String =
                    line.chars().map(|c| if is_safe(c) { c } else { '\u{fffd}' }).collect();
                let marked = AnnotationKind::Primary.span(span(&line, column, &diagnostic.message));
                let snippet = Snippet::source(line).line_start(number).path(path);
                title.element(snippet.annotation(marked))
            }
            None => title.element(Origin::path(path).line(number).char_column(column)),
        };
        let help = diagnostic.help.as_deref().map(escape);
        let help = help.map(|help| annotate_snippets::Level::HELP.message(help));
        Renderer::styled().render(&[group.elements(help)])
    }
}

/// What to underline: the text that the message quotes if it stands there, else the line's rest.
fn span(line: &str, column: usize, message: &str) -> std::ops::Range<usize> {
    let start = line.char_indices().nth(column - 1).map_or(line.len(), |(at, _)| at);
    let rest = line.get(start..).unwrap_or_default();
    let quoted = message.split('`').nth(1).filter(|quoted| rest.starts_with(quoted));
    let code = rest.split(" #").next().unwrap_or(rest).trim_end();
    start..start + quoted.unwrap_or(code).len()
}
