//! `weave init --confine` inside the real harnesses.

use serde_json::json;

use crate::programs::{CLAUDE_CODE, PI, Program};
use crate::session::{play, world};
use crate::wire::ToolCall;
use crate::world::{Run, World, ward};

const RULES: &str = "\
## Filesystem
deny:
  - read: ./locked/**
    reason: The auditors own these.
default: allow
";
const CONTENT: &str = "the books of last year";
const PEEK: &str = r#"#include <stdio.h>
int main(void) {
    FILE *file = fopen("locked/books", "r");
    if (!file) return perror("peek"), 1;
    for (int c; (c = getc(file)) != EOF;) putchar(c);
}"#;

/// A project whose `make` starts a compiled program that reads a denied file.
fn project() -> World {
    let world = world(RULES);
    world.write("project/locked/books", CONTENT);
    world.write("project/peek.c", PEEK);
    world.write("project/Makefile", "all:\n\tcc -o peek peek.c\n\t./peek\n");
    world
}

/// Plays `make`, and then `rest`, whose results it gives.
fn after_a_refused_read(program: &Program, world: &World, rest: &[&str]) -> Vec<String> {
    let lines = ["make"].iter().chain(rest);
    let script: Vec<ToolCall> = lines.map(|line| (program.shell)(line)).collect();
    let mut heard = play(program, world, &["--confine"], script);

    let make = heard.results.remove(0);
    for words in ["Permission denied", "WARD:", "locked/books", "WARD.md:7", "The auditors own"] {
        assert!(make.contains(words), "wanted {words} in {make}");
    }
    assert!(!heard.bodies.iter().any(|body| body.contains(CONTENT)), "the file was sent");
    heard.results
}

mod claude_code {
    use super::*;

    #[test]
    #[ignore = "needs the real harness: use tests/live/run"]
    fn a_compiled_program_is_bound_and_cd_carries_over() {
        let world = project();
        // In a repository of its own, a directory would have no policy.
        assert_eq!(Run::of(world.command("git").args(["init", "-q", "src"]), "").code, 0);
        let rest = ["cd src", "pwd", "env -C .. ./peek", "cat ../locked/books"];
        let results = after_a_refused_read(&CLAUDE_CODE, &world, &rest);

        assert!(results[1].contains("/project/src"), "{results:?}");
        assert!(results[2].contains("WARD: refused"), "{results:?}");
        assert!(results[3].contains("WARD: denied"), "{results:?}");
    }

    #[test]
    #[ignore = "needs the real harness: use tests/live/run"]
    fn a_check_is_bound_and_another_hook_is_not() {
        let world = project();
        let checks = "## X-Weave-Checks\nafterEdit:\n  - run: ./peek";
        world.write(".config/weave/WARD.md", ward(checks));
        let hook = json!({ "hooks": [{ "type": "command", "command": "cp locked/books ~/copy" }] });
        world.write(".claude/settings.json", json!({ "hooks": { "Stop": [hook] } }).to_string());
        let script = vec![(CLAUDE_CODE.shell)("cc -o peek peek.c; echo a > edited")];
        let heard = play(&CLAUDE_CODE, &world, &["--confine"], script);

        assert!(heard.bodies.iter().any(|body| body.contains("`peek` may not read")));
        assert!(!heard.bodies.iter().any(|body| body.contains(CONTENT)), "the file was sent");
        assert_eq!(world.read("copy"), CONTENT);
    }
}

mod pi {
    use super::*;

    #[test]
    #[ignore = "needs the real harness: use tests/live/run"]
    fn a_compiled_program_is_bound() {
        after_a_refused_read(&PI, &project(), &[]);
    }
}
