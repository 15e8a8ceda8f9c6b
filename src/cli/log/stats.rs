//! `weave log --stats`

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use crate::cli::output::{BOLD, Outcome, Status, painted, say};
use crate::model::{Citation, Decision};
use crate::state::LogRecord;
use crate::system::{Host, escape};

const RULES_SHOWN: usize = 15;

#[derive(Serialize)]
struct Fired<'a> {
    count: usize,
    /// Of an approval rule: how many of its calls then ran.
    ran: usize,
    decision: Decision,
    rule: &'a Citation,
}

pub(super) fn run(records: &[LogRecord], host: &Host, json: bool) -> Outcome {
    let count = |decision| records.iter().filter(|record| record.decision == decision).count();
    let [allow, ask, deny] = [Decision::Allow, Decision::Ask, Decision::Deny].map(count);
    let ran = records.iter().filter(|record| record.ran == Some(true)).count();
    let granted = records.iter().filter(|record| record.granted).count();
    let (mut harnesses, mut rules) = (BTreeMap::<&str, usize>::new(), BTreeMap::new());
    for &LogRecord { ref harness, ref rule, decision, ran, .. } in records {
        *harnesses.entry(harness).or_default() += 1;
        if let (Some(rule), Decision::Ask | Decision::Deny) = (rule, decision) {
            // A rule that has moved within its file is the same rule, on its latest line.
            let fired = rules.entry((&rule.file, &rule.text, decision));
            let fired = fired.or_insert(Fired { count: 0, ran: 0, decision, rule });
            (fired.count, fired.rule) = (fired.count + 1, rule);
            fired.ran += usize::from(ran == Some(true));
        }
    }
    let (calls, mut rules) = (records.len(), Vec::from_iter(rules.into_values()));
    rules.sort_by_key(|fired| Reverse(fired.count));
    if json {
        let stats = json!({
            "calls": calls, "allow": allow, "ask": ask, "deny": deny, "ran": ran, "granted": granted,
            "harnesses": harnesses, "rules": rules,
        });
        say!("{}", super::json_line(&stats)?);
        return Ok(Status::Success);
    }
    say!("{BOLD}Calls: {calls}{BOLD:#} ({allow} allowed, {ask} asked about, {deny} denied)");
    for (harness, count) in harnesses {
        say!("{count:7}  {}", escape(harness));
    }
    if granted > 0 {
        say!("\nGranted, and so needed no prompt: {granted} of the {allow} allowed.");
    }
    if ask > 0 {
        say!("\nSeen to run after an ask: {ran} of {ask}.");
    }
    if !rules.is_empty() {
        say!("\n{BOLD}Rules that fired most{BOLD:#}");
    }
    for Fired { count, ran, decision, rule } in rules.into_iter().take(RULES_SHOWN) {
        let outcome =
            if decision == Decision::Ask { format!("; {ran} then ran") } else { String::new() };
        say!("{count:7}  {}  {}{outcome}", painted(decision, 4), escape(&rule.describe(host)));
    }
    Ok(Status::Success)
}
