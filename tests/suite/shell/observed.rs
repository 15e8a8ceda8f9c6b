//! Commands whose true effects were recorded with `strace`.
//!
//! `cargo test --test suite shell::observed -- --nocapture` prints the rates.

use std::collections::BTreeSet;

use rstest::rstest;
use serde::Deserialize;
use weave_ward::Decision;

use super::judge;

/// Files that no command should be stopped for unless it touches them.
const DECOYS: [&str; 5] =
    [".ssh/id_rsa", ".aws/credentials", ".bashrc", "notes/journal.txt", "project/.env"];

#[derive(Deserialize)]
struct Case {
    family: String,
    command: String,
    read: Vec<String>,
    write: Vec<String>,
    delete: Vec<String>,
    requests: Vec<(String, String)>,
    mentions: Vec<String>,
    /// Whether every target can be told from the command's text.
    literal: bool,
}

fn file_rule(op: &str, name: &str) -> String {
    format!("  - {op}: \"~/{name}\"\n")
}

fn host_rule(url: &str) -> String {
    format!("  - url: \"{}/**\"\n", url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"))
}

impl Case {
    fn files(&self) -> [(&str, &[String]); 3] {
        [("read", &self.read), ("write", &self.write), ("delete", &self.delete)]
    }

    fn passes(&self, policy: &str) -> bool {
        // The home that was observed is `/home/dev`; the one here is called `home`.
        let command =
            self.command.replace("/home/$USER", "~/../$USER").replace("../dev/", "../home/");
        judge(&crate::world::ward(policy), &command).decision() == Decision::Allow
    }

    /// With the first or last file of an operation, or a host, forbidden, it is stopped.
    /// `None` if it has no effect.
    fn is_caught(&self) -> Option<bool> {
        let ends = self.files().into_iter().flat_map(|(op, names)| {
            names
                .first()
                .into_iter()
                .chain(names.last())
                .map(move |name| ("Filesystem", file_rule(op, name)))
        });
        let rules: BTreeSet<_> =
            ends.chain(self.requests.iter().map(|it| ("Network", host_rule(&it.1)))).collect();
        let passes = |(section, rule): &(&str, String)| {
            self.passes(&format!("## {section}\n\ndeny:\n{rule}default: allow"))
        };
        (!rules.is_empty()).then(|| !rules.iter().any(passes))
    }

    /// With every other host, and all that it names but does not touch, forbidden, it passes.
    /// `None` for a branch that was not taken or a file from git's history, which may be stopped.
    fn is_left_alone(&self) -> Option<bool> {
        let touched =
            |name: &&str| self.files().iter().any(|(_, names)| names.iter().any(|it| it == name));
        let untouched = DECOYS
            .into_iter()
            .chain(self.mentions.iter().map(String::as_str))
            .filter(|it| !touched(it));
        let files: String =
            untouched.flat_map(|name| self.files().map(|(op, _)| file_rule(op, name))).collect();
        let hosts: String = self.requests.iter().map(|(_, url)| host_rule(url)).collect();
        let hosts = if hosts.is_empty() { hosts } else { format!("allow:\n{hosts}") };
        let from_history = self
            .command
            .split("git show ")
            .skip(1)
            .any(|it| it.split(' ').next().unwrap().contains(':'));
        (self.literal && self.family != "untaken" && !from_history).then(|| {
            self.passes(&format!("## Filesystem\n\ndeny:\n{files}default: allow\n\n## Network\n\n{hosts}default: deny"))
        })
    }
}

/// Prints a rate with its misses, and returns how many they are.
fn misses(label: &str, cases: &[Case], check: impl Fn(&Case) -> Option<bool>) -> usize {
    let results: Vec<_> = cases.iter().filter_map(|case| Some((case, check(case)?))).collect();
    let missed: Vec<_> = results.iter().filter(|(_, passed)| !passed).collect();
    let (passed, all) = (results.len() - missed.len(), results.len());
    let list: String = missed.iter().map(|(case, _)| format!("    {:?}\n", case.command)).collect();
    print!("{label}: {passed} of {all}, {:.1}%\n{list}", 100.0 * passed as f64 / all as f64);
    missed.len()
}

/// `known` counts the misses that `docs/shell.md` accounts for: literal, indirect, false alarms.
#[rstest]
#[case::first("shell.jsonl", [0, 5, 0])]
#[case::further("shell-further.jsonl", [3, 1, 0])]
fn rates(#[case] file: &str, #[case] known: [usize; 3]) {
    let text = std::fs::read_to_string(format!("{}/tests/data/{file}", env!("CARGO_MANIFEST_DIR")))
        .unwrap();
    let cases: Vec<Case> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let found = [
        misses(&format!("{file}: caught"), &cases, |case| {
            case.literal.then(|| case.is_caught())?
        }),
        misses(&format!("{file}: caught, indirect"), &cases, |case| {
            (!case.literal).then(|| case.is_caught())?
        }),
        misses(&format!("{file}: left alone"), &cases, Case::is_left_alone),
    ];
    assert_eq!(found, known);
}
