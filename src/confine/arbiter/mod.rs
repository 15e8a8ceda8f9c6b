//! Puts each access of a bound command to the engine, and knows the few reasons for which one that
//! meets an objection may still go ahead.

mod essentials;
mod git;
mod logins;
mod secrets;
mod servers;
mod shown;

use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use self::essentials::Essentials;
use self::git::GitLeave;
use self::logins::Logins;
use self::servers::Servers;
use self::shown::Shown;
use super::Launch;
use super::output::Output;
use super::refusals::Refusals;
use crate::engine::{AccessJudge, FileAccess, Manner};
use crate::gate::{Bounds, Gate};
use crate::model::{Certainty, Decision, Finding, Op};
use crate::policyset::PolicySet;
use crate::sandbox::{Access, Arbiter, FileKind, Interests, Operation, Process, Target};
use crate::system::{FileNames, FilePath, locked, path};

/// What nearly every program opens first.
const FIRST_READ: &str = "/etc/ld.so.cache";

/// The error is the objection that stands.
type Ruling = Result<(), Box<Finding>>;

/// What an access is let off.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leave {
    None,
    FromDefaults,
    /// From defaults, rules and self-protection alike.
    FromRules,
}

/// An access of one process, or one part of a rename or link.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    process: Process,
    operation: Operation,
    access: FileAccess<'a>,
}

impl Attempt<'_> {
    fn file(&self) -> &Path {
        &self.access.names.real
    }

    fn makes_dir(&self) -> bool {
        self.operation == Operation::Create && self.access.manner == Manner::Harmless
    }
}

pub(super) struct PolicyArbiter<'a> {
    policies: &'a PolicySet,
    judge: AccessJudge<'a>,
    shown: Shown,
    git: GitLeave<'a>,
    /// The harness's own, which it wraps each command in the use of.
    harness_files: &'a [PathBuf],
    essentials: OnceLock<Essentials>,
    logins: OnceLock<Logins>,
    servers: Servers,
    /// The files that the command has made on its way to writing one that it names.
    drafts: Mutex<HashSet<PathBuf>>,
    /// The files outside the project that the command has made under a secret's name.
    own_secrets: Mutex<HashSet<PathBuf>>,
    output: Output,
    refusals: Refusals<'a>,
}

impl<'a> PolicyArbiter<'a> {
    pub(super) fn new(
        gate: &'a Gate,
        bounds: Bounds<'a>,
        launch: &Launch<'a>,
        refusals: Refusals<'a>,
    ) -> Self {
        let (policies, Bounds { verdict, effects, judge }) = (gate.policies(), bounds);
        Self {
            policies,
            shown: Shown::new(
                &effects,
                launch.is_approved && verdict.decision == Decision::Ask,
                &judge,
                gate.host(),
            ),
            git: GitLeave::new(policies, &effects, judge.new_worktrees()),
            judge,
            harness_files: launch.harness_files,
            essentials: OnceLock::new(),
            logins: OnceLock::new(),
            servers: Servers::default(),
            drafts: Mutex::default(),
            own_secrets: Mutex::default(),
            output: Output::default(),
            refusals,
        }
    }

    fn logins(&self) -> &Logins {
        self.logins.get_or_init(|| Logins::of(self.shown.commands.iter(), &self.policies.host))
    }

    fn names(&self, target: &Target) -> FileNames {
        self.judge.volume().reached(target.path, target.aliases)
    }

    fn file(&self, process: Process, operation: Operation, target: &Target) -> Ruling {
        if target.path.starts_with("/dev") && FilePath::from(target.path).is_stream() {
            return Ok(());
        }
        let (op, manner) = match (operation, target.kind) {
            (Operation::Read, _) => (Op::Read, Manner::Other),
            (Operation::List, _) => (Op::List, Manner::Other),
            (Operation::Run, _) => (Op::Execute, Manner::Other),
            (Operation::Remove, _) => (Op::Delete, Manner::Other),
            (Operation::Create, Some(FileKind::Symlink)) => (Op::Write, Manner::Replacing),
            (Operation::Change, Some(FileKind::Directory)) => (Op::Write, Manner::Permissions),
            (_, Some(FileKind::Directory)) => (Op::Write, Manner::Harmless),
            _ => (Op::Write, Manner::Other),
        };
        let names = &self.names(target);
        let access = FileAccess { op, manner, names, moving: None };
        self.attempt(Attempt { process, operation, access })?;
        match (operation, target.kind) {
            (Operation::Read, _) => return self.keep_secret(names),
            (Operation::Create, Some(FileKind::Regular)) => self.note_made(names),
            (Operation::Run, _) => self.git.note_start(process, target.path),
            _ => {}
        }
        Ok(())
    }

    /// As for `mv` and `ln`, the file is also read. It then leaves its old name by a `Remove`; a
    /// link is a `Write` there, since the file could be changed under its new name.
    fn rename(&self, process: Process, from: &Target, to: &Target, leaving: Operation) -> Ruling {
        let (old, new) = (&self.names(from), &self.names(to));
        let part = |operation, op, manner, names, moving| {
            let access = FileAccess { op, manner, names, moving };
            self.attempt(Attempt { process, operation, access })
        };
        let moving = Some((from.path, to.path));
        part(Operation::Read, Op::Read, Manner::Other, old, moving)?;
        match leaving {
            Operation::Remove => part(leaving, Op::Delete, Manner::Other, old, moving)?,
            _ => part(leaving, Op::Write, Manner::Other, old, None)?,
        }
        // This is how `ln -sf` takes a file away.
        if from.kind == Some(FileKind::Symlink) && to.kind.is_some() {
            part(Operation::Remove, Op::Delete, Manner::Other, new, None)?;
        }
        let is_plain = !matches!(from.kind, Some(FileKind::Directory | FileKind::Symlink));
        let manner = if is_plain { Manner::Other } else { Manner::Replacing };
        let arriving = if to.kind.is_none() { Operation::Create } else { Operation::Write };
        part(arriving, Op::Write, manner, new, moving)?;
        self.note_moved(old, new);
        Ok(())
    }

    fn attempt(&self, attempt: Attempt) -> Ruling {
        let finding = self.judge.file(attempt.access, Certainty::Certain);
        if finding.decision == Decision::Allow {
            return Ok(());
        }
        let standing = match self.leave(&attempt) {
            Leave::None => finding,
            Leave::FromDefaults => self.judge.file(attempt.access, Certainty::Possible),
            Leave::FromRules => return Ok(()),
        };
        let was_asked = || self.shown.was_asked(attempt.access.op, attempt.file());
        match standing.decision {
            Decision::Allow => Ok(()),
            Decision::Ask if was_asked() => Ok(()),
            _ if self.is_draft(&attempt) => Ok(()),
            _ => Err(standing.into()),
        }
    }

    fn leave(&self, attempt: &Attempt) -> Leave {
        let (op, file) = (attempt.access.op, attempt.file());
        if attempt.operation == Operation::Connect {
            // An agent's socket often lies beside the keys.
            return if self.logins().opens(file) { Leave::FromRules } else { Leave::FromDefaults };
        }
        let essentials = self.essentials.get_or_init(|| Essentials::new(self.policies));
        if essentials.include(op, file) || self.harness_files.iter().any(|own| own == file) {
            return Leave::FromDefaults;
        }
        // On its first run a client makes the directory that holds its caches.
        let holds_caches =
            || self.logins().keeps_something_in(file) || self.judge.leads_to_writable(file);
        match self.git.leave(attempt) {
            Leave::None if attempt.makes_dir() && holds_caches() => Leave::FromDefaults,
            Leave::None if self.shown.is_in_new_dir(file) || self.logins().keeps(file) => {
                Leave::FromDefaults
            }
            leave => leave,
        }
    }

    /// Whether this is the temporary file by way of which `sed -i` and its kin write a named one.
    fn is_draft(&self, attempt: &Attempt) -> bool {
        let file = attempt.file();
        let is_dir = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_dir());
        if attempt.access.moving.is_some_and(|(from, _)| is_dir(from)) {
            return false;
        }
        if attempt.operation != Operation::Create {
            return locked(&self.drafts).contains(file);
        }
        let drafted = self.shown.drafted_in(file);
        let is_draft = match self.judge.file(attempt.access, Certainty::Possible).decision {
            Decision::Allow => !drafted.is_empty(),
            Decision::Ask => drafted.iter().any(|own| self.shown.was_asked(Op::Write, own)),
            Decision::Deny => false,
        };
        if is_draft {
            locked(&self.drafts).insert(file.to_owned());
        }
        is_draft
    }

    fn connect(&self, address: SocketAddr, names: &[String]) -> Ruling {
        let number = match address.ip() {
            IpAddr::V4(number) => number.to_string(),
            IpAddr::V6(number) => format!("[{number}]"),
        };
        let hosts = Vec::from_iter(names.iter().map(|name| host_name(name)).chain([number]));
        let port = address.port();
        let ruling = self.reach(&hosts, Some(port), Certainty::Certain);
        let is_own =
            || address.ip().is_loopback() && servers::are_bound_on(port, &self.policies.host);
        if ruling.is_err() && is_own() {
            return self.reach(&hosts, Some(port), Certainty::Possible);
        }
        ruling
    }

    fn reach(&self, hosts: &[String], port: Option<u16>, certainty: Certainty) -> Ruling {
        let mut finding = self.judge.connection(hosts, port, certainty);
        let host = hosts.first().map_or("", String::as_str);
        finding.action = match (finding.decision, port) {
            (Decision::Allow, _) => return Ok(()),
            (Decision::Ask, _) if self.shown.was_asked_to_reach(hosts, port) => return Ok(()),
            (_, Some(port)) => format!("connect to {host}:{port}"),
            (_, None) => format!("look up {host}"),
        };
        Err(finding.into())
    }
}

fn host_name(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

impl Arbiter for PolicyArbiter<'_> {
    fn interests(&self) -> Interests {
        Interests {
            listings: self.judge.restricts_listings(),
            network: self.judge.restricts_network(),
        }
    }

    fn allows(&self, process: Process, access: &Access<'_>) -> bool {
        let ruling = match access {
            Access::File(operation, target) => self.file(process, *operation, target),
            Access::Rename { from, to } => self.rename(process, from, to, Operation::Remove),
            Access::Link { from, to } => self.rename(process, from, to, Operation::Write),
            Access::Connect { address, names } => self.connect(*address, names),
            Access::Lookup { name } => self.reach(&[host_name(name)], None, Certainty::Certain),
        };
        let Err(finding) = ruling else { return true };
        let program = process.program();
        let name = program.as_deref().map_or("a program", path::text_name);
        for line in self.refusals.note(name, &finding) {
            self.output.tell(&line);
        }
        false
    }

    fn prepare(&self, command: &mut Command) -> io::Result<()> {
        let masks_files = || self.judge.knows_secrets() || !self.harness_files.is_empty();
        self.output.connect(command, masks_files)
    }

    /// The first read makes the rules look up where their directories really are.
    fn warm_up(&self) {
        let names = &self.judge.volume().reached(Path::new(FIRST_READ), &[]);
        let access = FileAccess { op: Op::Read, manner: Manner::Other, names, moving: None };
        self.judge.file(access, Certainty::Certain);
        self.judge.secrecy(names);
    }

    fn command_goes_on(&self) {
        self.output.start();
    }

    fn binding(&self, socket: u64) {
        if let Err(error) = self.servers.add(socket, &self.policies.host) {
            self.output.tell(&format!("weave: other commands may not reach this server: {error}"));
        }
    }

    fn command_ended(&self) {
        self.refusals.close();
        self.output.flush();
    }

    fn all_ended(&self) {
        self.servers.forget();
        self.command_ended();
        self.output.close();
    }
}
