//! After a shell call: protected files that a program changed out of weave's sight.
//!
//! No file is looked at before the call. Its log line says when it started and under which rules,
//! and the file system says when each file last changed.

mod git;
mod protected;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::{Exchange, logging, start};
use crate::analysis;
use crate::gate::Gate;
use crate::model::{
    Call, Capability, Certainty, Decision, Effect, Kind, Op, Role, Target, Verdict,
};
use crate::state::{LogRecord, log};
use crate::system::files::changed_at;
use crate::system::limits::state::{ASSUMED_CALL, LOG_SEARCH, SEARCH_TIME};
use crate::system::{Budget, escape, path};

const NAMED_FILES: usize = 5;

/// When a call began, and with what.
struct Outset {
    time: SystemTime,
    /// The harness reports the directory that the command ended in.
    cwd: PathBuf,
    policies: Vec<String>,
    /// See [`meaning`].
    meaning: Option<String>,
    /// The user was asked, so what the call visibly does to a policy is no news.
    was_asked: bool,
    /// Completes "..., something changed".
    period: String,
}

/// What the log said when it was asked for a call's record.
type Logged = io::Result<Option<LogRecord>>;

/// `None` for a call that weave let pass unlogged, as it does where no policy applies.
fn outset(exchange: &Exchange, call: &Call, logged: Logged) -> Option<Outset> {
    let cause = match logged {
        Ok(Some(record)) if record.time <= SystemTime::now() => {
            let LogRecord { time, cwd, policies, meaning, decision, approval, .. } = record;
            let was_asked = decision == Decision::Ask || approval.is_some();
            let period = "while this command ran".to_owned();
            return Some(Outset { time, cwd: cwd.into(), policies, meaning, was_asked, period });
        }
        Ok(Some(_)) => io::Error::other("the clock was set back"),
        _ if exchange.dry_run || !exchange.gate.has_policy() => return None,
        Ok(None) => log::check_writable(exchange.gate.host()).err()?,
        Err(error) => error,
    };
    let span = ASSUMED_CALL.as_secs() / 60;
    let period =
        format!("when this command began is not known ({cause}). In the last {span} minutes");
    let time = SystemTime::now().checked_sub(ASSUMED_CALL)?;
    let (cwd, policies) = (call.cwd.clone(), Vec::new());
    Some(Outset { time, cwd, policies, meaning: None, was_asked: false, period })
}

/// A hash of the rules that bind every call.
fn meaning(gate: &Gate) -> String {
    let mut hasher = DefaultHasher::new();
    for layer in gate.layers() {
        (&layer.path, layer.policy.meaning()).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

/// What to keep of the rules before a call that could rewrite a policy unseen.
pub(super) fn meaning_before(gate: &Gate, call: &Call, verdict: &Verdict) -> Option<String> {
    if call.capability != Capability::ShellExec || verdict.understood {
        return None;
    }
    Some(meaning(gate))
}

/// A sentence on what changed, if anything did.
pub(super) fn report(exchange: &Exchange, call: &Call, logged: Logged) -> Option<String> {
    if call.capability != Capability::ShellExec {
        return None;
    }
    let (gate, start) = (exchange.gate, outset(exchange, call, logged)?);
    let budget = Budget::until(Instant::now() + SEARCH_TIME).with_git(gate.host());
    let effects = analysis::effects(&Call { cwd: start.cwd, ..call.clone() }, gate.host(), &budget);
    let unseen = |effect: &Effect| match &effect.kind {
        Kind::Run(command) => command.role == Role::Other && command.program() != "git",
        kind => matches!(kind, Kind::Opaque(_)),
    };
    if !effects.iter().any(unseen) {
        return None;
    }
    let mut changed = protected::changed(exchange, start.time, &budget);
    changed.extend(start.policies.iter().map(PathBuf::from).filter(|path| !path.exists()));
    let is_policy = |path: &PathBuf| gate.layers().iter().any(|layer| layer.path == *path);
    let same_rules = start.meaning.map(|before| before == meaning(gate));
    if same_rules == Some(true) {
        changed.retain(|path| !is_policy(path));
    }
    changed.retain(|path| !start::is_nested_as_at_start(exchange, path));
    if changed.is_empty() {
        return None;
    }
    let others = parallel_effects(gate, start.time, &budget);
    let git = git::update(gate, &effects, start.time);
    let is_news = |path: &&PathBuf| {
        let by_git = git.is_some_and(|ended| changed_at(path).is_none_or(|time| time <= ended));
        // Only a formatter writes a policy unasked, and that must leave the rules alone.
        let overstepped = same_rules == Some(false) && !start.was_asked && is_policy(path);
        let by_call = !overstepped && effects.iter().any(|effect| writes(effect, path));
        let by_others = others.iter().any(|effect| writes(effect, path));
        !(by_git || by_call || by_others || git::keeps(path, &effects))
    };
    let mut news = changed.iter().filter(is_news).map(|path| gate.shown(path));
    let names = Vec::from_iter(news.by_ref().take(NAMED_FILES)).join(", ");
    if names.is_empty() {
        return None;
    }
    let period = start.period;
    let more = if news.next().is_some() { " and more" } else { "" };
    let sentence = format!("{period}, something changed what the policy protects: {names}{more}.");
    Some(escape(&sentence).into_owned())
}

/// The effects of the calls that the user approved, or may have, while this one ran.
fn parallel_effects(gate: &Gate, since: SystemTime, budget: &Budget) -> Vec<Effect> {
    let mut effects = Vec::new();
    // Without these records a change is reported that need not have been, and none is hidden.
    let _ = log::search_back(gate.host(), "", Some(&LOG_SEARCH), |record| {
        if record.time <= since {
            return Some(());
        }
        if let Some((call, Decision::Ask)) = logging::replay(&record) {
            effects.extend(analysis::effects(&call, gate.host(), budget));
        }
        None
    });
    effects
}

/// Whether this effect, which weave has judged, accounts for a change of `path`.
fn writes(effect: &Effect, path: &Path) -> bool {
    let Kind::File { op: Op::Write | Op::Delete, target } = &effect.kind else { return false };
    match target {
        _ if effect.certainty != Certainty::Certain => false,
        // A directory changes with its entries.
        Target::Path(named) | Target::Entry(named) => {
            path::resolve(named).starts_with(path::resolve(path))
        }
        Target::Tree(tree) => {
            path.starts_with(path::resolve(tree.onto.as_ref().unwrap_or(&tree.root)))
        }
        Target::Partial(partial) => partial.bounds(path),
    }
}
