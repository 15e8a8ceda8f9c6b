//! Wrapping a command never loosens its verdict.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;
use weave_ward::Decision;

use super::judge;
use crate::world::{seeded, ward};

const POLICY: &str = "## Filesystem
deny:
  - read: .env
  - read: ./src/**
  - write: ./logs/**
  - write: ./build/**
default: allow

## Network
default: deny

## Capabilities
requireApproval: [git_discard, remote_code_exec, sed]
default: allow
";
/// `{}` stands for the command, and `{quoted}` for the command as one word.
const WRAPPERS: &[&str] = &[
    "bash -c {quoted}",
    "env A=1 sh -c {quoted}",
    "timeout 9 nice bash -ec {quoted}",
    "eval {quoted}",
    "printf %s {quoted} | sh",
    "( {}\n)",
    "{ {}\n}",
    "true && { {}\n}",
    "out=$( {}\n)",
    "if test -e x; then {}\nfi",
    "for once in 1; do {}\ndone",
];

#[test]
fn a_wrapped_command_is_judged_no_more_loosely() {
    let command =
        |line| serde_json::from_str::<Value>(line).unwrap()["command"].as_str().unwrap().to_owned();
    let commands: Vec<String> =
        include_str!("../../data/shell.jsonl").lines().map(command).collect();
    let (policy, stopped) = (ward(POLICY), std::cell::Cell::new(0));
    let property = |(command, wrappers): (String, Vec<&str>)| {
        let wrapped = wrappers.iter().fold(command.clone(), |inner, wrapper| {
            match wrapper.contains("{quoted}") {
                true => wrapper.replace("{quoted}", &format!("'{}'", inner.replace('\'', r"'\''"))),
                false => wrapper.replace("{}", &inner),
            }
        });
        let plain = judge(&policy, &command).decision();
        prop_assert!(judge(&policy, &wrapped).decision() >= plain, "{}", wrapped);
        stopped.set(stopped.get() + usize::from(plain != Decision::Allow));
        Ok(())
    };
    seeded(500)
        .run(&(select(commands), prop::collection::vec(select(WRAPPERS), 1..4)), property)
        .unwrap();
    assert!(stopped.get() > 150, "only {} commands were stopped", stopped.get());
}
