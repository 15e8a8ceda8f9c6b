//! Each stage on its own, through the public API.

use std::time::Duration;

use weave_ward::{Call, Decision, Policy};

use crate::samples::{PIPELINE, compile, policies, time_decision};
use crate::timer::{time, time_from};
use crate::world::World;

pub fn report() {
    let world = World::furnished();
    let policies = policies();
    let row = |label: &str, measure: &dyn Fn(&str) -> Duration| {
        let cells = policies.iter().map(|(_, text)| format!("{:>15.1?}", measure(text)));
        println!("{label:<28}{}", cells.collect::<String>());
    };
    let gate = |text: &str| compile(&world, Policy::parse(text));
    let shell = Call::shell(PIPELINE, &world.project);

    let names: String = policies.iter().map(|(name, _)| format!("{name:>15}")).collect();
    println!("{:<28}{names}", "Library, median time");
    row("parse", &|text| time(|| Policy::parse(text)));
    row("compile", &|text| time_from(|| Policy::parse(text), |policy| compile(&world, policy)));
    // A matcher is built when a call first needs it.
    row("first decision: pipeline", &|text| {
        time_from(|| gate(text), |new| (new.decide(&shell), new))
    });
    for (label, call, wanted) in [
        ("warm: allowed read", &Call::read("README.md", &world.project), Decision::Allow),
        ("warm: denied read", &Call::read(".env", &world.project), Decision::Deny),
        ("warm: pipeline", &shell, Decision::Allow),
    ] {
        row(label, &|text| time_decision(&gate(text), call, wanted));
    }
}
