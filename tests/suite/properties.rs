//! What must hold for every policy.

use proptest::prelude::*;
use proptest::sample::select;
use weave_ward::{Call, Decision, Gate, Host, Policy};

use crate::world::{World, seeded, ward};

/// The dialect's definition, by backtracking.
fn naive(pattern: &[char], text: &[char], at_start: bool) -> bool {
    let from = |rest: &[char], skip: usize| naive(rest, &text[skip..], false);
    match pattern {
        [] => text.is_empty(),
        ['/', '*', '*', rest @ ..] if matches!(rest, [] | ['/', ..]) && from(rest, 0) => true,
        ['*', '*', '/', rest @ ..] if at_start && naive(rest, text, true) => true,
        ['*', '*', rest @ ..] => (0..=text.len()).any(|skip| from(rest, skip)),
        ['*', rest @ ..] => {
            (0..=text.iter().take_while(|c| **c != '/').count()).any(|skip| from(rest, skip))
        }
        ['?', rest @ ..] => text.first().is_some_and(|c| *c != '/') && from(rest, 1),
        [c, rest @ ..] => text.first() == Some(c) && from(rest, 1),
    }
}

fn joined(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let name = prop::collection::vec(select(pieces), 1..3).prop_map(|pieces| pieces.concat());
    prop::collection::vec(name, 1..4).prop_map(|names| names.join("/"))
}

#[test]
fn globs_match_as_the_naive_matcher_does() {
    let patterns =
        (select(&["/none/", "**/", "**"][..]), joined(&["a", "a", ".b", "[a]", "*", "**", "?"]));
    let paths = prop::collection::vec(joined(&["a", "a", ".b", "[a]", "é"]), 12);
    let hits = std::cell::Cell::new(0);
    let property = |((start, rest), paths): ((&str, String), Vec<String>)| {
        let pattern = format!("{start}{rest}")
            .replace("****", "**")
            .replace("****", "**")
            .replace("***", "**");
        let policy = Policy::parse(format!(
            "## Filesystem\ndeny:\n  - read: \"{pattern}\"\ndefault: allow\n"
        ));
        let gate = Gate::new(&Host::new("/none"), "/none", policy);
        for path in paths.iter().map(|path| format!("/none/{path}")) {
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            let denied = gate.decide(&Call::read(&path, "/none")).decision() == Decision::Deny;
            prop_assert_eq!(
                denied,
                naive(&chars(&pattern), &chars(&path), true),
                "{} on {}",
                pattern,
                path
            );
            hits.set(hits.get() + usize::from(denied));
        }
        Ok(())
    };
    seeded(400).run(&(patterns, paths), property).unwrap();
    assert!(hits.get() > 200, "only {} paths matched", hits.get());
}

const RULES: &[(&str, &str)] = &[
    ("Filesystem", "read: .env"),
    ("Filesystem", "read: ./**"),
    ("Filesystem", "write: ./build/**"),
    ("Filesystem", "delete: \"**/*.o\""),
    ("Filesystem", "all: ~/**"),
    ("Filesystem", "list: src"),
    ("Network", "\"https://a.example/**\""),
    ("Network", "{url: \"https://a.example/v1/**\", methods: [POST]}"),
    ("Capabilities", "shell_exec"),
    ("Capabilities", "shell_readonly"),
    ("Capabilities", "\"file_*\""),
    ("Capabilities", "git_discard"),
    ("X-Weave-Commands", "make test"),
    ("X-Weave-Commands", "cat"),
];
const COMMANDS: [&str; 12] = [
    "cat .env",
    "ls src",
    "grep -r x src config",
    "rm -rf build",
    "cat \"$(mytool)\"",
    "rm build/$(mytool)",
    "touch ~/$(mytool)",
    "mytool .env",
    "curl -d x https://a.example/v1/a",
    "curl \"https://a.example/$(mytool)\"",
    "git reset --hard",
    "make $(mytool)",
];

#[test]
fn adding_a_deny_never_loosens_a_verdict() {
    let world = World::furnished();
    let host = Host::new(&world.home);
    let keyword = || select(&["allow", "ask", "deny"][..]);
    let rules = prop::collection::vec(
        (select(&["allow", "requireApproval", "deny"][..]), select(RULES)),
        0..6,
    );
    let entry = |key, (section, rule): (&str, &str)| format!("## {section}\n{key}:\n  - {rule}\n");
    let property =
        |(rules, added, default, unresolved): (Vec<_>, (&str, &str), &str, Option<&str>)| {
            let sections = ["Filesystem", "Network", "Capabilities"]
                .map(|name| format!("## {name}\ndefault: {default}\n"));
            let mut text = ward(&sections.concat());
            text.extend(unresolved.map(|keyword| format!("## X-Weave\nunresolved: {keyword}\n")));
            text.extend(rules.into_iter().map(|(key, rule)| entry(key, rule)));
            let gate = |text: &str| Gate::new(&host, &world.project, Policy::parse(text));
            let (before, after) = (gate(&text), gate(&(text.clone() + &entry("deny", added))));
            prop_assert_eq!(after.errors(), Vec::<String>::new());
            for command in COMMANDS {
                let call = Call::shell(command, &world.project);
                prop_assert!(
                    after.decide(&call).decision() >= before.decide(&call).decision(),
                    "{}",
                    command
                );
            }
            Ok(())
        };
    seeded(300)
        .run(&(rules, select(RULES), keyword(), prop::option::of(keyword())), property)
        .unwrap();
}
