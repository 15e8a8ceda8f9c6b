//! `weave completions`.

use rstest::rstest;

use crate::world::{Run, World};

#[rstest]
fn each_shell_learns_the_commands_and_options(
    #[values("bash", "zsh", "fish", "elvish", "powershell")] shell: &str,
) {
    let run = World::new().weave(&["completions", shell]);
    assert_eq!(run.code, 0, "{run:?}");
    assert!(run.stdout.contains("completions") && run.stdout.contains("fail-closed"));
}

#[test]
fn bash_completes_a_command() {
    let world = World::new();
    let script = world.weave(&["completions", "bash"]).stdout;
    let typed = "COMP_WORDS=(weave ch) COMP_CWORD=1; _weave weave ch weave; echo ${COMPREPLY[@]}";
    let run = Run::of(&mut world.command("bash"), format!("{script}\n{typed}"));
    assert_eq!(run.stdout, "check\n", "{run:?}");
}

#[test]
fn an_unknown_shell_is_a_usage_error_that_lists_the_known_ones() {
    let run = World::new().weave(&["completions", "csh"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("zsh"), "{run:?}");
}
