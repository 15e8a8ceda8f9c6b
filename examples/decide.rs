//! Decides a few calls with a policy held in memory: `cargo run --example decide`.

use weave_ward::{Call, Gate, Host, Policy};

const POLICY: &str = r#"
## Filesystem
deny:
  - read: ~/.ssh/**
default: allow

## Capabilities
requireApproval: [git_force_push]
default: allow
"#;

fn main() {
    let project = "/home/dev/app";
    // `Gate::discover` would find the WARD.md files of a real project instead.
    let gate = Gate::new(&Host::new("/home/dev"), project, Policy::parse(POLICY));

    for command in ["cargo test", "git push --force", "cd ~/.ssh && cat id_rsa"] {
        let verdict = gate.decide(&Call::shell(command, project));
        println!("{:<5}  {command}", verdict.decision());
        for line in verdict.reason().unwrap_or_default().lines() {
            println!("       {line}");
        }
    }
}
