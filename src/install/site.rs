//! One file in which a harness looks for hooks, and what of weave's is in it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::hooks::HookEntries;
use super::json_file::JsonFile;
use super::{InstallError, InstallResult, Installer, NewText, Plan, plan, sealed};
use crate::harness::setup::{HookShell, MARKER};
use crate::harness::{self, Format, Harness, HookFile, HookHandler, Hooks, Installation, Scope};
use crate::system::limits::hook::SETTINGS_BYTES;
use crate::system::{files, path};

#[derive(Clone)]
pub(crate) struct Site<'a> {
    pub(crate) installer: &'a Installer,
    pub(crate) harness: &'static Harness,
    pub(crate) place: &'static HookFile,
    pub(crate) path: PathBuf,
}

/// Each text says what is different.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EntryState {
    Current,
    /// As some weave wrote it, but not as this one would.
    Stale(String),
    Edited(String),
    Unreadable(String),
}

impl EntryState {
    pub(crate) fn name_and_detail(&self) -> (&'static str, Option<&str>) {
        match self {
            Self::Current => ("current", None),
            Self::Stale(why) => ("stale", Some(why)),
            Self::Edited(how) => ("edited", Some(how)),
            Self::Unreadable(why) => ("unreadable", Some(why)),
        }
    }
}

pub(crate) struct Installed<'a> {
    pub(crate) site: Site<'a>,
    pub(crate) state: EntryState,
    /// The binary, as the pre-tool hook names it.
    pub(crate) program: Option<String>,
    /// The line of the pre-tool hook on this system, where there is one, and what runs it.
    pub(crate) command: Option<(String, HookShell)>,
    /// That line is of no form that weave writes.
    pub(crate) foreign_command: bool,
    pub(crate) fail_closed: bool,
    /// Set if only some tools reach the hook.
    pub(crate) matcher: Option<String>,
    pub(crate) handlers: Vec<HookHandler>,
}

impl Installed<'_> {
    pub(crate) fn installation(&self) -> Installation<'_> {
        let Site { installer: Installer { host, project, .. }, harness, path, .. } = &self.site;
        Installation { harness, host, project, file: path, handlers: &self.handlers }
    }
}

impl<'a> Site<'a> {
    pub(crate) fn is_managed(&self) -> bool {
        self.place.scope == Scope::Managed
    }

    /// Whether a hook that is installed now denies what it cannot check.
    pub(crate) fn is_fail_closed(&self) -> bool {
        self.installer.fail_closed || self.is_managed()
    }

    /// Whether `harness` runs a hook that is registered here.
    pub(crate) fn is_run_by(&self, harness: &Harness) -> bool {
        let is_this = |&(id, scopes): &(&str, &[Scope])| {
            id == self.harness.id && scopes.contains(&self.place.scope)
        };
        harness.id == self.harness.id || harness.also_runs.iter().any(is_this)
    }

    pub(crate) fn installed(&self) -> Option<Installed<'a>> {
        let unreadable = |cause| Some(self.holding(EntryState::Unreadable(cause)));
        let bytes = match files::read(&self.path, SETTINGS_BYTES) {
            Ok(bytes) => bytes,
            // A hook may be in it, so this is not the same as no file.
            Err(error) if self.path.is_file() => return unreadable(error.to_string()),
            Err(_) => return None,
        };
        memchr::memmem::find(&bytes, MARKER.as_bytes())?;
        let text = plan::text(bytes).map_err(|error| error.to_string());
        text.and_then(|text| self.inspect(&text)).unwrap_or_else(unreadable)
    }

    /// An entry of which nothing is known but its state.
    pub(super) fn holding(&self, state: EntryState) -> Installed<'a> {
        Installed {
            site: self.clone(),
            state,
            program: None,
            command: None,
            foreign_command: false,
            fail_closed: false,
            matcher: None,
            handlers: vec![],
        }
    }

    fn inspect(&self, text: &str) -> Result<Option<Installed<'a>>, String> {
        match &self.harness.format {
            Format::Hooks(format) => HookEntries { site: self, format }.inspect(text),
            Format::Plugin(source) => Ok(sealed::inspect_plugin(text, source, self)),
            Format::Advice => sealed::inspect_advice(text, self),
        }
    }

    /// The change to this file, and then the removal of any hook that it hides, or the renewal of
    /// the user's trust in it.
    pub(crate) fn plan_install(&self) -> InstallResult<Vec<Plan<'a>>> {
        self.check_binary_lasts()?;
        let before = plan::read(&self.path).map_err(|source| self.failed(source))?;
        let text = before.as_deref().unwrap_or("");
        let format = &self.harness.format;
        let is_dedicated =
            matches!(format, Format::Plugin(_) | Format::Hooks(Hooks { dedicated: true, .. }));
        match self.inspect(text).map_err(|cause| self.invalid(cause))? {
            Some(found) => self.spare_edits(&found.state)?,
            None if is_dedicated && !text.trim().is_empty() => {
                self.unless_forced("this file is not weave's".to_owned())?;
            }
            None => {}
        }
        if let Some(hidden) = self.hides() {
            let hidden = self.installer.host.shorten(&hidden.path);
            self.unless_forced(format!("adding to it would switch off the hooks in {hidden}"))?;
        }
        let after = match format {
            Format::Hooks(format) => HookEntries { site: self, format }.install(text),
            Format::Plugin(source) => sealed::install_plugin(text, source, self),
            Format::Advice => sealed::install_advice(text, self.installer),
        };
        let after = self.with_shell(after.map_err(|cause| self.invalid(cause))?)?;
        let mut plans = vec![self.plan(before, Ok(Some(after)), false)?];
        plans.extend(self.plan_shell()?);
        plans.extend(plans.first().and_then(|refresh| self.plan_trust(refresh)));
        for other in self.siblings().filter(|other| other.path != self.path) {
            plans.extend(other.plan_removal()?);
        }
        Ok(plans)
    }

    /// `None` leaves it to the user to review the hook, which `init` then asks of them.
    fn plan_trust(&self, refresh: &Plan) -> Option<Plan<'a>> {
        let Format::Hooks(Hooks { renew_trust: Some(renew), .. }) = self.harness.format else {
            return None;
        };
        let found = |text: &Option<String>| self.inspect(text.as_deref()?).ok()?;
        let (old, new) = (found(&refresh.before)?, found(&refresh.after)?);
        if !matches!(old.state, EntryState::Stale(_)) || self.is_managed() {
            return None;
        }
        let (path, text) = renew(&old.installation(), &new.installation())?;
        let record = Self { path, ..self.clone() };
        record.plan(plan::read(&record.path).ok()?, Ok(Some(text)), false).ok()
    }

    /// `None` if there is nothing of weave's here.
    pub(crate) fn plan_removal(&self) -> InstallResult<Option<Plan<'a>>> {
        let Some(found) = self.installed() else { return Ok(None) };
        self.spare_edits(&found.state)?;
        let before = plan::read(&self.path).map_err(|source| self.failed(source))?;
        let Some(text) = &before else { return Ok(None) };
        let original = self.original();
        let after = match &self.harness.format {
            Format::Hooks(format) => self
                .without_shell(text)
                .and_then(|text| HookEntries { site: self, format }.remove(&text, original)),
            Format::Plugin(_) => Ok(original),
            Format::Advice => sealed::remove_advice(text, original),
        };
        self.plan(before, after, true).map(Some)
    }

    pub(super) fn plan(
        &self,
        before: Option<String>,
        after: NewText,
        removes: bool,
    ) -> InstallResult<Plan<'a>> {
        let after = after.map_err(|cause| self.invalid(cause))?;
        // Replacing a file needs no permission on the file itself, but its owner has said no.
        if before != after && self.path.metadata().is_ok_and(|it| it.permissions().readonly()) {
            self.unless_forced("this file is read-only".to_owned())?;
        }
        Ok(Plan { site: self.clone(), before, after, removes })
    }

    fn spare_edits(&self, state: &EntryState) -> InstallResult<()> {
        let EntryState::Edited(how) = state else { return Ok(()) };
        self.unless_forced(format!("weave's entry was edited: {how}"))
    }

    pub(super) fn unless_forced(&self, cause: String) -> InstallResult<()> {
        let refusal = InstallError::InTheWay { path: self.path.clone(), cause };
        if self.installer.force { Ok(()) } else { Err(refusal) }
    }

    pub(super) fn failed(&self, source: io::Error) -> InstallError {
        let source = match source.kind() {
            kind @ (ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
                if self.is_managed() =>
            {
                let advice = "the managed scope needs an administrator's rights, as with sudo";
                io::Error::new(kind, format!("{source}; {advice}"))
            }
            _ => source,
        };
        InstallError::File { path: self.path.clone(), source }
    }

    pub(super) fn invalid(&self, cause: String) -> InstallError {
        self.failed(io::Error::new(ErrorKind::InvalidData, cause))
    }

    /// How a hook here names the binary.
    pub(super) fn program(&self) -> Result<&str, &'static str> {
        match self.place.scope {
            Scope::Project => Ok("weave"),
            _ => self.binary().to_str().ok_or("the path of weave is not UTF-8"),
        }
    }

    /// Stale, unless `program` names the binary that would be installed.
    pub(super) fn state_of_program(&self, program: &str) -> EntryState {
        let named = Path::new(program);
        let is_own = match self.place.scope {
            Scope::Project => program == "weave",
            _ => named.is_absolute() && path::resolve(named) == path::resolve(self.binary()),
        };
        if !is_own {
            EntryState::Stale(format!("it runs {program}"))
        } else if named.is_absolute() && self.needs_copy() && self.installer.lacks_copy() {
            EntryState::Stale(format!("it runs {program}, which is not a copy of this weave"))
        } else {
            EntryState::Current
        }
    }

    /// `None` if the file cannot be understood. A missing one is empty.
    pub(crate) fn json(&self) -> Option<JsonFile> {
        JsonFile::parse(plan::read(&self.path).ok()?.as_deref().unwrap_or("")).ok()
    }

    /// The events that have a hook, and whether any of each one's is not weave's.
    fn events(&self) -> Option<Vec<(String, bool)>> {
        let mut events = Vec::new();
        for (event, list) in self.json()?.fields(self.place.top) {
            if let Some(list) = list.as_array().filter(|list| !list.is_empty()) {
                let theirs = list.iter().any(|entry| !entry.to_string().contains(MARKER));
                events.push((event.clone(), theirs));
            }
        }
        Some(events)
    }

    /// The sites of the same harness and scope, this one among them.
    fn siblings(&self) -> impl Iterator<Item = Self> {
        self.installer.sites_at(self.harness, self.place.scope).into_iter()
    }

    /// A file whose hooks run now only because this one lacks their event.
    fn hides(&self) -> Option<Self> {
        let named = self.events()?;
        let is_new = |event: &str| {
            self.harness.events().any(|ours| ours.0 == event)
                && !named.iter().any(|it| it.0 == event)
        };
        let mut later = self.siblings().skip_while(|other| other.path != self.path).skip(1);
        later.find(|other| {
            other.place.fills_gaps
                && other.events().iter().flatten().any(|(event, theirs)| *theirs && is_new(event))
        })
    }
}

impl Installer {
    /// In the home directory, a project's file would be the user's own, so it is left out.
    pub(crate) fn sites(&self, harness: &'static Harness) -> Vec<Site<'_>> {
        let (mut sites, mut own) = (Vec::new(), Vec::new());
        for place in harness.places {
            let path = harness.locate(place.file, &self.host, &self.project);
            if place.scope == Scope::User {
                own.push(path::resolve_parent(&path));
            } else if own.contains(&path::resolve_parent(&path)) {
                continue;
            }
            sites.push(Site { installer: self, harness, place, path });
        }
        sites
    }

    pub(super) fn all_sites(&self) -> impl Iterator<Item = Site<'_>> {
        harness::ALL.iter().flat_map(|harness| self.sites(harness))
    }

    pub(super) fn sites_at(&self, harness: &'static Harness, scope: Scope) -> Vec<Site<'_>> {
        self.sites(harness).into_iter().filter(|site| site.place.scope == scope).collect()
    }

    /// The file that the harness reads at `scope`, or would if it were made.
    pub(crate) fn site(&self, harness: &'static Harness, scope: Scope) -> InstallResult<Site<'_>> {
        let sites = self.sites_at(harness, scope);
        // A broken file may well hold hooks, so it is reported and not hidden.
        let is_read = |site: &&Site| {
            (site.place.hides_when_empty && site.path.exists())
                || site.events().is_none_or(|events| !events.is_empty())
        };
        let site = sites.iter().find(is_read).or(sites.first()).cloned();
        site.ok_or_else(|| InstallError::Unsupported(why_no_site(harness, scope)))
    }
}

fn why_no_site(harness: &Harness, scope: Scope) -> String {
    let mut scopes: Vec<_> = harness.places.iter().map(|it| it.scope.to_string()).collect();
    scopes.dedup();
    if scopes.is_empty() {
        let command = format!("weave hook --agent {}", harness.id);
        format!("there is nothing to install: have the agent run `{command}` (see `weave schema`)")
    } else if scope.is_in_project() && scopes.contains(&scope.to_string()) {
        "this is the home directory, not a project; use --scope user".to_owned()
    } else {
        let last = scopes.pop().unwrap_or_default();
        let all =
            if scopes.is_empty() { last } else { format!("{} and {last}", scopes.join(", ")) };
        format!("{} has no {scope} scope, only {all}", harness.name)
    }
}
