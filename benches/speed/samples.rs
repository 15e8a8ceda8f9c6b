//! The policies and calls that are measured.

use std::time::Duration;

use weave_ward::{Call, Decision, Gate, Host, Policy};

use crate::timer::time;
use crate::world::{World, deny};

pub const USUAL_RULES: usize = 31;
pub const PIPELINE: &str =
    "cd src && grep -n TODO *.py | sort -u | head -5 > ../out.txt; git status";

/// A deny list: the usual rules, then as many with wildcards as make up `count`.
pub fn deny_list(count: usize) -> String {
    let named = ["read: ~/.ssh/**", "read: **/.env", "write: ~/notes/**"].map(str::to_owned);
    let keys = ["pem", "key", "p12", "kdbx"].map(|extension| format!("read: **/*.{extension}"));
    let tools = (0..12).flat_map(|n| ["read", "write"].map(|op| format!("{op}: ~/.tool{n}/**")));
    let filler = (0..).map(|n| format!("write: /srv/app{n}/**/*.c?nf"));
    let rules: Vec<_> =
        named.into_iter().chain(keys).chain(tools).chain(filler).take(count).collect();
    deny(&rules.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Each forbids reading `.env` and allows [`PIPELINE`].
pub fn policies() -> [(&'static str, String); 3] {
    [
        ("31 rules", deny_list(USUAL_RULES)),
        ("1,031 rules", deny_list(USUAL_RULES + 1000)),
        ("coding preset", include_str!("../../policies/coding.md").to_owned()),
    ]
}

pub fn compile(world: &World, policy: Policy) -> Gate {
    Gate::new(&Host::new(&world.home), &world.project, policy)
}

/// The time of a warm decision. A wrong one could be quick for the wrong reason, so it is checked.
pub fn time_decision(gate: &Gate, call: &Call, wanted: Decision) -> Duration {
    let verdict = gate.decide(call);
    assert_eq!(verdict.decision(), wanted, "{:?}", verdict.reason());
    time(|| gate.decide(call))
}
