//! `weave test --cases`: a team's own table of calls and the verdicts they should get.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::output::{self, BAD, GOOD, Outcome, Status, say};
use super::{agent, dry_run, policy_file};
use crate::gate::Gate;
use crate::harness::Harness;
use crate::model::{Call, Citation, Decision, Doubt, Verdict};
use crate::system::{escape, yaml};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub(super) name: Option<String>,
    pub(super) command: Option<String>,
    pub(super) tool: Option<String>,
    pub(super) input: Option<Value>,
    pub(super) agent: Option<String>,
    pub(super) expect: Decision,
    /// Whether `autoApprove` should grant it, if that matters.
    pub(super) granted: Option<bool>,
}

impl Case {
    fn harness<'a>(&self, default: &'a Harness) -> Result<&'a Harness, String> {
        Ok(self.agent.as_deref().map(agent::parse).transpose()?.unwrap_or(default))
    }

    /// A few words that name the call, and the call.
    pub(super) fn call(&self, gate: &Gate, harness: &Harness) -> Result<(String, Call), String> {
        let harness = self.harness(harness)?;
        let dir = gate.project();
        let (subject, call) = match (&self.command, &self.tool, &self.input) {
            (Some(line), None, None) => (line.clone(), Ok(Call::shell(line, dir))),
            (None, Some(tool), None) => (tool.clone(), harness.call(tool, &json!({}), dir)),
            (None, Some(tool), Some(input)) => {
                (format!("{tool} {input}"), harness.call(tool, input, dir))
            }
            _ => return Err("give either `command`, or `tool` and its `input`".to_owned()),
        };
        let call = call.map_err(|cause| cause.to_string())?;
        Ok((self.name.clone().unwrap_or(subject), call))
    }
}

/// A case with its outcome.
struct Trial<'a> {
    name: String,
    case: &'a Case,
    verdict: Verdict,
    grant: Option<Result<Citation, Doubt>>,
}

impl Trial<'_> {
    fn is_granted(&self) -> bool {
        matches!(self.grant, Some(Ok(_)))
    }

    fn passes(&self) -> bool {
        self.verdict.decision == self.case.expect
            && self.case.granted.is_none_or(|expected| expected == self.is_granted())
    }

    fn to_json(&self) -> Value {
        let Self { name, case, verdict, .. } = self;
        json!({
            "name": name, "expect": case.expect, "decision": verdict.decision,
            "reason": verdict.reason, "granted": case.granted.map(|_| self.is_granted()),
        })
    }

    fn mismatch(&self) -> Vec<String> {
        let (expected, decision) = (self.case.expect, self.verdict.decision);
        if expected != decision {
            let reason = self.verdict.reason().unwrap_or("").lines().take(2).map(str::to_owned);
            return [format!("expected {expected}, got {decision}")]
                .into_iter()
                .chain(reason)
                .collect();
        }
        vec![match &self.grant {
            Some(Ok(rule)) => format!("expected no grant, got one by {}", rule.text),
            Some(Err(Doubt(cause))) => format!("expected a grant, but {cause}"),
            None => "expected a grant, but `autoApprove` does not apply".to_owned(),
        }]
    }
}

pub(super) fn run(file: &Path, gate: &Gate, harness: &Harness, as_json: bool) -> Outcome {
    let fault = |cause: &dyn std::fmt::Display| {
        escape(&format!("{}: {cause}", file.display())).into_owned()
    };
    let text = policy_file::read_text(file).map_err(|error| fault(&error))?;
    let cases: Vec<Case> = yaml::from_str(&text).map_err(|error| fault(&error))?;
    if cases.is_empty() {
        return Err(fault(&"it holds no case").into());
    } else if !gate.has_policy() {
        return Err("no WARD.md applies here; name one with --policy".into());
    }

    let mut results = Vec::new();
    for (number, case) in (1..).zip(&cases) {
        let (name, call) =
            case.call(gate, harness).map_err(|cause| fault(&format!("case {number}: {cause}")))?;
        let verdict = gate.decide(&call);
        let grant = match case.granted {
            Some(_) => dry_run::grant(gate, case.harness(harness)?, &call, &verdict),
            None => None,
        };
        results.push(Trial { name, case, verdict, grant });
    }
    dry_run::warn_of_problems(gate);
    let mismatches = || results.iter().filter(|trial| !trial.passes());
    let failed = mismatches().count();
    let passed = results.len() - failed;
    if as_json {
        let cases: Value = results.iter().map(Trial::to_json).collect();
        output::json(&json!({"passed": passed, "failed": failed, "cases": cases}))?;
    } else {
        for trial in mismatches() {
            say!("{BAD}FAIL{BAD:#}  {}", escape(&trial.name));
            for line in trial.mismatch() {
                say!("      {}", escape(&line));
            }
        }
        let colour = if failed == 0 { GOOD } else { BAD };
        say!("{colour}{passed} passed, {failed} failed{colour:#}");
    }
    Ok(if failed == 0 && gate.errors().is_empty() { Status::Success } else { Status::Failure })
}
