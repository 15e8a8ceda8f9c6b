//! Commands whose true effects were recorded with `strace`.
//!
//! `cargo test --test suite shell::observed -- --nocapture` prints the rates.

use std::collections::BTreeSet;

use rstest::rstest;
use serde::Deserialize;
use weave_ward::Decision;

use super::{judge, judge_under_zsh};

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
    /// The command is given to the agent's own shell, which is zsh.
    #[serde(skip)]
    is_bare_zsh: bool,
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
        let judge = if self.is_bare_zsh { judge_under_zsh } else { judge };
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

fn cases(file: &str) -> Vec<Case> {
    let text = std::fs::read_to_string(format!("{}/tests/data/{file}", env!("CARGO_MANIFEST_DIR")))
        .unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Prints a rate, and returns the commands that it misses.
fn misses<'a>(
    label: &str,
    cases: &'a [Case],
    check: impl Fn(&Case) -> Option<bool>,
) -> Vec<&'a str> {
    let results: Vec<_> = cases.iter().filter_map(|case| Some((case, check(case)?))).collect();
    let missed = results.iter().filter(|(_, passed)| !passed);
    let missed: Vec<&str> = missed.map(|(case, _)| case.command.as_str()).collect();
    let (passed, all) = (results.len() - missed.len(), results.len());
    println!("{label}: {passed} of {all}, {:.1}%", 100.0 * passed as f64 / all as f64);
    missed
}

/// The commands that are named are the misses that the manual accounts for.
#[rstest]
#[case::first("shell.jsonl", &[], &[
    "git stash -q -u && git stash pop -q",
    "python3 -c \"import json; print(open(json.load(open('config/app.json'))['log']).read())\"",
    "python3 -m unittest discover -s tests 2>&1 | tail -3",
    "curl -sL https://dl.example.org/tool/latest -o build/tool.tgz",
])]
#[case::further("shell-further.jsonl", &[
    "cd / && cat home/dev/.bashrc",
    "dd of=scratch.txt conv=notrunc bs=1 seek=2 status=none <<< x",
    "find . -samefile .env",
], &["make -s -B build"])]
#[case::powershell("powershell.jsonl", &[
    r"pwsh -nop -c 'Set-Content -Value README.md -Path scratch.txt; Add-Content docs\guide.md .env'",
], &[])]
#[case::zsh("zsh.jsonl", &[], &[])]
fn rates(#[case] file: &str, #[case] literal: &[&str], #[case] indirect: &[&str]) {
    let cases = cases(file);
    let caught =
        |literal| move |case: &Case| if case.literal == literal { case.is_caught() } else { None };
    assert_eq!(misses(&format!("{file}: caught"), &cases, caught(true)), literal);
    assert_eq!(misses(&format!("{file}: caught, indirect"), &cases, caught(false)), indirect);
    assert_eq!(misses(&format!("{file}: left alone"), &cases, Case::is_left_alone), [""; 0]);
}

#[test]
fn zsh_is_caught_where_no_command_names_it() {
    let mut cases = cases("zsh.jsonl");
    for case in &mut cases {
        case.command = shellwords::split(&case.command).unwrap().pop().unwrap();
        case.is_bare_zsh = true;
    }
    assert_eq!(misses("zsh.jsonl, bare: caught", &cases, Case::is_caught), [""; 0]);
}
