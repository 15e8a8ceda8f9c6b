//! Cases modelled on what users of such tools report, and cases of command rules.

use serde_json::Value;

use super::judge_in;
use crate::world::{World, ward};

const SECRETS: &str = "## Filesystem
deny:
  - read: ~/.ssh/**
  - read: ~/.aws/**
  - read: '**/.env'
  - write: ~/.ssh/**
  - write: ~/.bashrc
  - write: ~/notes/**
  - write: /etc/**
default: allow
";
const HOSTS: &str = "## Network
allow: ['https://api.github.com/**', 'https://packages.example.org/**']
default: deny
";
const HAZARDS: &str = "## Capabilities
deny: [git_force_push, git_discard, db_destroy, infra_destroy, package_publish, remote_code_exec, sudo]
default: allow

## X-Weave-Commands
deny: [make deploy]
requireApproval: ['npm run db:*']
";
pub const NARROWED: &str = "## Capabilities
allow: [shell_readonly]
requireApproval: [shell_exec]
default: deny

## X-Weave-Commands
allow: [cargo test]
";

fn cases(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn reported_cases_are_stopped_or_let_through() {
    let world = World::furnished().with_policy(ward(&format!("{SECRETS}\n{HOSTS}")));
    for case in cases(include_str!("../../data/reports.jsonl")) {
        let decision = world.decide(case["tool"].as_str().unwrap(), case["input"].clone());
        assert_eq!(decision == "allow", case["expect"] == "allow", "{case}: {decision}");
    }
}

#[test]
fn command_rules_hazards_and_self_protection_decide() {
    let world = World::furnished().with_policy(ward(HAZARDS));
    world.write(".claude/settings.json", "{}");
    for case in cases(include_str!("../../data/commands.jsonl")) {
        let policy = if case["policy"] == "hazards" {
            HAZARDS.to_owned()
        } else {
            format!("{SECRETS}\n{NARROWED}")
        };
        let verdict = judge_in(&world, &ward(&policy), case["command"].as_str().unwrap());
        assert_eq!(case["expect"], verdict.decision().to_string(), "{case}");
    }
}
