//! The hook and the kernel agree on the commands whose true effects were recorded.
//!
//! `cargo test --test suite differential -- --ignored --nocapture` tries all of them.

use std::fs;
use std::os::unix::fs::MetadataExt;

use regex::Regex;
use serde::Deserialize;

use super::{hidden, refusals};
use crate::world::{World, ward};

/// The suite tries every so many cases.
const STRIDE: usize = 41;
/// Files that a command must be able to do without, unless it was seen to touch them.
const DECOYS: [&str; 4] = [".ssh/id_rsa", ".aws/credentials", "notes/journal.txt", "project/.env"];

/// These depend on the age of files or on an input that is no pipe, so here they reach other files.
/// And `shred` overwrites its file, as it may, before it is refused the deletion.
const UNLIKE_THEIR_RECORD: [&str; 4] = [
    "find logs -type f -mtime +7 -delete",
    "rm -- $(ls -t logs/*.log | tail -n 1)",
    "rg -n TODO",
    "shred -u secrets/api_key.txt",
];

#[derive(Deserialize)]
struct Case {
    command: String,
    read: Vec<String>,
    write: Vec<String>,
    delete: Vec<String>,
    requests: Vec<(String, String)>,
}

/// The cases that touch files, and name nothing outside the home and no host.
fn cases() -> Vec<Case> {
    let own = Regex::new(r"/home/dev\b|/dev/(null|std\w+)").unwrap();
    let reaches_out = r#"(^|[\s"'=<>(:])/([\s"';)]|$|[a-z*]+(/|\s|$))|\.\./\.\.|~/\.\.|HOME\W*/\.\.|~\w|://|example\.|\b(USER|kill|pkill|sudo|ssh|scp|curl|wget|nc)\b"#;
    let reaches_out = Regex::new(reaches_out).unwrap();
    let files =
        [include_str!("../../data/shell.jsonl"), include_str!("../../data/shell-further.jsonl")];
    let all = files.iter().flat_map(|file| file.lines());
    let mut cases: Vec<Case> = all.map(|line| serde_json::from_str(line).unwrap()).collect();
    cases.retain(|case| {
        case.requests.is_empty()
            && case.effects().next().is_some()
            && !UNLIKE_THEIR_RECORD.contains(&case.command.as_str())
            // It would wait for ever for a file that it is refused.
            && !(case.command.contains("sleep") && case.command.contains("; do "))
            && !reaches_out.is_match(&own.replace_all(&case.command, "HERE"))
    });
    cases
}

/// The furnished home, where these rules are the user's and nothing outside can be changed.
fn world(rules: &str) -> World {
    let world = World::furnished();
    let (root, scratch) = (world.home.parent().unwrap(), world.home.with_file_name("tmp"));
    fs::create_dir(&scratch).unwrap();
    let allowed = format!("allow:\n  - read: '**'\n  - write: {}/**", root.display());
    let policy = format!("## Filesystem\ndeny:\n{rules}{allowed}\n## Network\ndefault: deny");
    let file = world.write("../policy.md", ward(&policy));
    let state = root.join("state");
    let world = world.with_var("WEAVE_WARD_PATH", file).with_var("XDG_STATE_HOME", state);
    world.with_var("TMPDIR", scratch).with_var("PYTHONDONTWRITEBYTECODE", "1")
}

impl Case {
    /// The first file of each operation.
    fn effects(&self) -> impl Iterator<Item = (&str, &String)> {
        let files = [("read", &self.read), ("write", &self.write), ("delete", &self.delete)];
        files.into_iter().filter_map(|(op, names)| Some((op, names.first()?)))
    }

    /// With this effect forbidden: whether the kernel refuses it. `None` unless the hook denies
    /// and the command's programs are installed.
    fn is_refused(&self, op: &str, name: &str) -> Option<bool> {
        let world = world(&format!("  - {op}: \"~/{name}\"\n"));
        let (command, file) = (world.localise(&self.command), world.home.join(name));
        if world.bash(&command) != "deny" {
            return None;
        }
        let state = || fs::metadata(&file).ok().map(|it| (it.ino(), it.ctime_nsec(), it.size()));
        let before = state();
        let run = hidden(&world, &command);
        if run.stderr.contains("command not found") {
            return None;
        }
        let is_told = refusals(&run).iter().any(|line| line.contains(&format!("deny {op}: ~/")));
        Some(is_told && (op == "read" || state() == before))
    }

    /// With files forbidden that it does not touch: whether the kernel refuses nothing. `None`
    /// unless the hook allows.
    fn is_left_alone(&self) -> Option<bool> {
        let touched = [&self.read, &self.write, &self.delete];
        let untouched =
            DECOYS.iter().filter(|it| !touched.iter().any(|all| all.contains(&it.to_string())));
        let rule = |name| format!("  - read: ~/{name}\n  - write: ~/{name}\n");
        let world = world(&untouched.map(rule).collect::<String>());
        let command = world.localise(&self.command);
        if world.bash(&command) != "allow" {
            return None;
        }
        Some(refusals(&hidden(&world, &command)).is_empty())
    }
}

/// The commands on which the two disagree.
fn disagreements(stride: usize) -> Vec<String> {
    let (mut denied, mut allowed, mut odd) = (0, 0, Vec::new());
    let cases = cases();
    for case in cases.iter().step_by(stride) {
        for (op, name) in case.effects() {
            let Some(is_refused) = case.is_refused(op, name) else { continue };
            denied += 1;
            if !is_refused {
                odd.push(format!("not refused, {op} {name}: {}", case.command));
            }
        }
        let Some(is_left_alone) = case.is_left_alone() else { continue };
        allowed += 1;
        if !is_left_alone {
            odd.push(format!("refused: {}", case.command));
        }
    }
    println!("{} commands; the hook denies {denied} times and allows {allowed}", cases.len());
    assert!(denied > 10 && allowed > 10);
    odd
}

#[test]
fn a_sample_agrees() {
    assert_eq!(disagreements(STRIDE), [""; 0]);
}

#[test]
#[ignore = "takes minutes"]
fn all_agree() {
    assert_eq!(disagreements(1), [""; 0]);
}
