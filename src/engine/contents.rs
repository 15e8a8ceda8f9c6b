//! What a read shows of a file, and whether that is a secret.
//!
//! A file is opened only after its name has made the verdict depend on it.

use std::path::Path;

use super::Judge;
use super::file::FileJudge;
use crate::classify::genre::{self, Genre};
use crate::classify::harmless;
use crate::classify::stored::{self, Evidence, Stored};
use crate::model::{Destination, Finding, Flow, Hazard, Target};
use crate::system::limits::engine::{INSPECTED_BYTES, INSPECTED_DEPTH, INSPECTED_SETTINGS_BYTES};
use crate::system::path::text_name;
use crate::system::{FileNames, files, path};

/// Why a secret is looked for in a file that no rule names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspicion {
    /// Files of its genre hold them.
    Usual,
    /// It would pass for code or an example, unless git is told to ignore it.
    IfIgnored,
}

fn suspicion(place: &Path) -> Option<Suspicion> {
    let name = text_name(place);
    let suspicion = match Genre::at(place) {
        Genre::Code if genre::may_be_own_settings(name) => Suspicion::IfIgnored,
        Genre::Code | Genre::Other => return None,
        Genre::Store if genre::is_among_examples(place) => Suspicion::IfIgnored,
        _ if genre::is_among_examples(place) => return None,
        Genre::Store | Genre::Settings | Genre::Shared => Suspicion::Usual,
    };
    if genre::is_example(name) { None } else { Some(suspicion) }
}

/// Whether a walk looks into this file. It cannot open every file of settings in a large tree.
pub(super) fn is_worth_a_look(name: &str, depth: usize) -> bool {
    match Genre::of(name) {
        Genre::Store => true,
        Genre::Settings | Genre::Shared => {
            depth <= INSPECTED_DEPTH || name.starts_with('.') || genre::is_telling(name)
        }
        Genre::Code => depth <= INSPECTED_DEPTH && genre::may_be_own_settings(name),
        Genre::Other => false,
    }
}

impl FileJudge<'_> {
    /// What gets out of `text`, where that is known to be less than all.
    fn shown(&self, text: &str) -> Option<String> {
        self.exposure.excerpt?.of(text)
    }

    /// Whether the read gives nothing away, though a rule names the file. One that cannot be read
    /// may yet be made, so it is never harmless.
    pub(super) fn is_harmless(&self, file: &FileNames) -> bool {
        if file.is_partial() {
            return false;
        }
        // A link that is not followed holds only a name.
        if file.real.is_symlink() {
            return true;
        }
        let Some(text) = files::text(&file.real, INSPECTED_BYTES) else { return false };
        if self.shown(&text).is_some_and(|it| harmless::shows_only_names(&text, &it)) {
            return true;
        }
        let name = text_name(&file.real);
        if harmless::is_encrypted(name, &text) {
            return self.is_tracked(&file.real);
        }
        let evidence = stored::secrets(name, &text).iter().map(|it| it.evidence).max();
        match (Genre::of(name), evidence) {
            (_, Some(Evidence::Shaped)) => false,
            (Genre::Code, None) => true,
            // Committed code makes up passwords for its tests.
            (Genre::Code, Some(Evidence::Named)) => self.is_tracked(&file.real),
            (_, Some(_)) => false,
            _ if harmless::is_public(&text) || harmless::is_folder_note(name, &text) => true,
            _ if self.is_a_tools_own(&file.real) && harmless::is_logged_out(name, &text) => true,
            (Genre::Other, None) if harmless::is_plain_text(name, &text) => {
                self.is_tracked(&file.real)
            }
            _ => harmless::is_plain_settings(&text) && self.is_tracked(&file.real),
        }
    }

    /// Tools keep their settings in the home directory, and Go its defaults in each toolchain.
    fn is_a_tools_own(&self, real: &Path) -> bool {
        let Judge { host, policies, .. } = self.judge;
        real.ends_with("go.env")
            || (real.starts_with(host.home()) && !real.starts_with(&policies.top))
    }

    /// Whether git ignores this file, and not its whole folder, as it does a build or a dependency.
    fn is_ignored_by_itself(&self, real: &Path) -> bool {
        let Some(top) = files::repository_root(real) else { return false };
        let Ok(relative) = real.strip_prefix(top) else { return false };
        let file = format!("./{}", path::slashed(relative));
        let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let mut question = vec!["check-ignore", "--", &file];
        if folder != "." {
            question.push(folder);
        }
        // One list answers for most files of a walk, and this takes a run of git for each.
        !self.is_tracked(real)
            && self.judge.budget.git.line(top, &question).is_some_and(|it| it.lines().count() == 1)
    }

    /// If git does not say, it is not.
    fn is_tracked(&self, real: &Path) -> bool {
        let Some(top) = files::repository_root(real) else { return false };
        let Ok(relative) = real.strip_prefix(top) else { return false };
        // One list serves every file of a walk.
        let Some(list) = self.judge.budget.git.ask(top, &["ls-files", "-z"]) else { return false };
        let record = format!("\0{}\0", path::slashed(relative));
        let record = record.as_bytes();
        record.get(1..).is_some_and(|first| list.starts_with(first))
            || memchr::memmem::find(&list, record).is_some()
    }

    /// Whether a secret in what this effect reads would be a hazard that some policy restricts.
    pub(super) fn seeks_secrets(&self) -> bool {
        self.exposure.is_followed && self.judge.hazard(Hazard::SecretPrint, None).objects()
    }

    /// The objection to a secret that the read would reveal, in a file that no rule names.
    pub(super) fn secret_in(&self, file: &FileNames) -> Finding {
        let Some(what) = self.revealed_secret(file) else { return Finding::default() };
        let what = format!("{what} in {}", file.shown(self.judge.host));
        let mut finding = self.judge.hazard(Hazard::SecretPrint, Some(&what));
        finding.trail.file = Some(file.spelled.clone());
        finding
    }

    /// The path from the project or the home directory, whose own names say nothing of the file.
    fn place_of<'p>(&self, real: &'p Path) -> &'p Path {
        let starts = [self.judge.policies.project.as_path(), self.judge.host.home()];
        starts.into_iter().find_map(|start| real.strip_prefix(start).ok()).unwrap_or(real)
    }

    fn revealed_secret(&self, file: &FileNames) -> Option<&'static str> {
        let place = self.place_of(&file.real);
        let (genre, suspicion) = (Genre::at(place), suspicion(place)?);
        if !self.seeks_secrets() || file.real.is_symlink() {
            return None;
        }
        let limit = if genre == Genre::Store { INSPECTED_BYTES } else { INSPECTED_SETTINGS_BYTES };
        let text = files::text(&file.real, limit)?;
        let shown = self.shown(&text);
        let name = text_name(&file.real);
        if shown.as_deref() == Some("") || harmless::is_encrypted(name, &text) {
            return None;
        }
        let is_shown = |secret: &&Stored| match &shown {
            Some(shown) => self.judge.budget.check_time().is_err() || secret.is_in(shown),
            None => true,
        };
        let secrets = stored::secrets(name, &text);
        let surest = secrets.iter().filter(is_shown).max_by_key(|secret| secret.evidence)?;
        let Flow { destination, copies } = self.exposure.flow_of(file);
        let is_copy = destination == Destination::File;
        if destination == Destination::Nowhere
            || (is_copy && self.stays_recognisable(&copies, file))
        {
            return None;
        }
        let counts = match (genre, surest.evidence) {
            _ if suspicion == Suspicion::IfIgnored => self.is_ignored_by_itself(&file.real),
            (Genre::Store, _) | (_, Evidence::Shaped) => true,
            (_, Evidence::Named) if is_copy => false,
            (Genre::Shared, Evidence::Named) => self.is_ignored_by_itself(&file.real),
            // What a project commits is a default for its developers, who all have it.
            _ => !self.is_tracked(&file.real),
        };
        if counts { Some(surest.what) } else { None }
    }

    /// Whether each copy of `file` is one that will be looked into in turn.
    fn stays_recognisable(&self, copies: &[Target], file: &FileNames) -> bool {
        let of_file = suspicion(self.place_of(&file.real));
        let is_looked_into = |copy: &Target| {
            let names = self.names_of_copy(copy, file);
            let of_copy = suspicion(self.place_of(&names.real));
            !names.is_partial() && (of_copy == Some(Suspicion::Usual) || of_copy == of_file)
        };
        !copies.is_empty() && copies.iter().all(is_looked_into)
    }
}
