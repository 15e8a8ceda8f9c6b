//! How the time grows with the input. Linear growth gives at most 10 and 100 times.

use std::time::Duration;

use weave_ward::{Call, Decision, Gate, Policy};

use crate::samples::{PIPELINE, USUAL_RULES, compile, deny_list, time_decision};
use crate::timer::time;
use crate::world::World;

pub fn report() {
    let world = World::furnished();
    let gate = |scale: usize| compile(&world, Policy::parse(deny_list(USUAL_RULES * scale)));
    let allowed = |gate: &Gate, command: &str| {
        time_decision(gate, &Call::shell(command, &world.project), Decision::Allow)
    };

    println!(
        "{:<44}{:>10}{:>12}{:>12}",
        "Growth, from the usual size", "usual", "10 times", "100 times"
    );
    row("31 rules: parse, compile and decide", |scale| {
        let text = deny_list(USUAL_RULES * scale);
        let call = Call::shell(PIPELINE, &world.project);
        time(|| compile(&world, Policy::parse(&text)).decide(&call))
    });
    row("31 rules: warm decision", |scale| allowed(&gate(scale), PIPELINE));
    row("a command of one pipeline", |scale| {
        let part = |n| format!("grep -n TODO src/*.py | sort -u | head -{n} > out{n}.txt\n");
        allowed(&gate(1), &(0..scale).map(part).collect::<String>())
    });
    row("grep -r through 200 files", |scale| {
        for n in 0..200 * scale {
            world.write(&format!("project/tree{scale}/{}/{n}.txt", n / 20), "");
        }
        allowed(&gate(1), &format!("grep -r TODO tree{scale}"))
    });
}

fn row(label: &str, measure: impl Fn(usize) -> Duration) {
    let usual = measure(1);
    let [ten, hundred] = [10, 100].map(|scale| measure(scale).div_duration_f64(usual));
    println!("{label:<44}{usual:>10.1?}{ten:>11.1}x{hundred:>11.1}x");
}
