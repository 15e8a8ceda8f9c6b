//! The gate that a dry run asks, and its verdict on the screen.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value, json};

use super::output::{self, BOLD, DIM, Outcome, say, style};
use crate::classify;
use crate::gate::Gate;
use crate::harness::Harness;
use crate::model::{Call, Citation, Confidence, Decision, Doubt, Finding, Granting, Verdict};
use crate::policy::Policy;
use crate::policyset::Preset;
use crate::system::limits::DEADLINE;
use crate::system::{Host, escape, escape_lines};

const NO_POLICY: &str =
    "No WARD.md applies here, so every call is allowed. Run `weave policy init` to write one.";

#[derive(clap::Args)]
pub(super) struct DryRunOptions {
    /// Use this policy in place of the project's own
    #[arg(long, value_name = "FILE", global = true)]
    policy: Option<PathBuf>,
    /// Use this preset and no other policy
    #[arg(long, value_name = "NAME", global = true, conflicts_with = "policy")]
    preset: Option<Preset>,
    /// The directory that the agent works in [default: the current one]
    #[arg(long, value_name = "DIR", global = true)]
    cwd: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}

impl DryRunOptions {
    pub(super) fn gate(&self, host: &Host) -> Result<Gate, Box<dyn Error>> {
        let dir = self.cwd.as_deref().unwrap_or(Path::new("."));
        if !dir.is_dir() {
            return Err(format!("{} is not a directory", escape(&dir.to_string_lossy())).into());
        }
        if let Some(preset) = self.preset {
            let name = format!("preset {}", preset.name());
            return Ok(Gate::named(host, dir, Policy::parse(preset.text()), &name));
        }
        let policy = self.policy.as_deref().map(std::path::absolute).transpose()?;
        let gate = Gate::discover(host, dir, policy.as_deref());
        match gate.problems().into_iter().find(|problem| problem.broken && problem.line.is_none()) {
            Some(unread) => Err(escape(&unread.to_string()).into()),
            None => Ok(gate),
        }
    }
}

pub(super) fn warn_of_problems(gate: &Gate) {
    for problem in gate.problems() {
        let mut message = escape(&problem.to_string()).into_owned();
        if problem.broken {
            message += "\nPart of the policy does not hold; run `weave validate`.";
        }
        output::warning(message);
    }
}

/// What [`Gate::grant`] comes to in `harness`, fit to be shown.
pub(super) fn grant(
    gate: &Gate,
    harness: &Harness,
    call: &Call,
    verdict: &Verdict,
) -> Option<Result<Citation, Doubt>> {
    Some(match (gate.grant(call, verdict, Instant::now() + DEADLINE)?, harness.abilities.grant) {
        (Ok(_), Granting::Never(why)) => {
            Err(Doubt(format!("{} takes no grant, since {why}", harness.name)))
        }
        (Ok(rule), _) => Ok(rule),
        (Err(Doubt(cause)), _) => Err(Doubt::new(classify::mask(&cause))),
    })
}

/// `subject` says in a few words what was asked.
pub(super) fn report(
    gate: &Gate,
    subject: &str,
    verdict: &Verdict,
    grant: Option<Result<Citation, Doubt>>,
    as_json: bool,
) -> Outcome {
    let (granted, withheld) = match grant {
        Some(Ok(rule)) => (Some(rule), None),
        Some(Err(Doubt(cause))) => (None, Some(cause)),
        None => (None, None),
    };
    warn_of_problems(gate);
    let unruled =
        !gate.has_policy() && verdict.findings.iter().all(|finding| finding.rule.is_none());
    let note = if unruled { Some(NO_POLICY) } else { None };
    if as_json {
        output::json(&json!({
            "decision": verdict.decision,
            "reason": verdict.reason().or(note),
            "rule": verdict.deciding().map(|finding| &finding.rule),
            "effects": verdict.findings.iter().map(effect_json).collect::<Vec<_>>(),
            "granted": granted.is_some(),
            "granted_by": granted,
            "not_granted_because": withheld,
            "understood": verdict.understood,
            "policies": gate.layers().iter().map(|layer| layer.path.to_string_lossy()).collect::<Vec<_>>(),
        }))?;
        return Ok(verdict.decision.into());
    }
    let colour = style(verdict.decision);
    let decision = verdict.decision.to_string().to_uppercase();
    say!("{colour}{decision}{colour:#}  {BOLD}{}{BOLD:#}\n", escape(subject));
    for finding in &verdict.findings {
        let (decision, action) = (finding.decision, escape(&finding.action));
        let colour = style(decision);
        let confidence = match finding.confidence {
            Confidence::Certain => "",
            Confidence::Possible => " (possible)",
            Confidence::Unresolved => " (unresolved)",
        };
        say!("  {colour}{decision:<5}{colour:#}  {action}{confidence}");
        if let Some(rule) = &finding.rule {
            let tone = if decision == Decision::Allow { DIM } else { anstyle::Style::new() };
            say!("         {tone}{}{tone:#}", escape(&rule.describe(gate.host())));
        }
    }
    if let Some(reason) = verdict.reason() {
        let asks = verdict.decision == Decision::Ask;
        let label = if asks { "You are asked:" } else { "The agent is told:" };
        say!("\n{DIM}{label}{DIM:#}\n  {}", escape_lines(reason).replace('\n', "\n  "));
    } else if let Some(rule) = granted {
        say!("\nGranted, so the harness skips its own prompt.");
        say!("  {DIM}{}{DIM:#}", escape(&rule.describe(gate.host())));
    } else if let Some(cause) = withheld {
        say!("\nNot granted: {}.", escape(&cause));
        say!("  {DIM}The harness decides whether to ask.{DIM:#}");
    } else if unruled {
        say!("\n{NO_POLICY}");
    }
    Ok(verdict.decision.into())
}

fn effect_json(finding: &Finding) -> Value {
    let mut effect = json!({
        "action": classify::mask(&finding.action),
        "decision": finding.decision,
        "certainty": finding.confidence,
        "command": finding.trail.command,
        "via": finding.trail.via,
        "rule": finding.rule,
    });
    if let (Some(keys), Some(destination)) = (effect.as_object_mut(), finding.trail.content_to) {
        keys.insert("content_to".to_owned(), json!(destination));
    }
    effect
}
