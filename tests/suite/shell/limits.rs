//! Commands that are very deep, long or broken, and long listings.

use rstest::rstest;
use weave_ward::Decision::{self, Allow, Ask, Deny};

use super::{forbidding, judge, judge_in};
use crate::world::World;

fn decide(command: &str) -> Decision {
    judge(&forbidding("delete: ~/notes/**"), command).decision()
}

#[rstest]
#[case::substitutions("echo $(", ")")]
#[case::quoted_substitutions("echo \"a$(", ")\"")]
#[case::subshells("( ", " )")]
#[case::groups("{ ", "; }")]
#[case::branches("if test -e a; then ", "; fi")]
#[case::loops("for a in b; do ", "; done")]
#[case::process_substitutions("cat <(", ")")]
#[case::evals("eval ", "")]
#[case::wrappers("env ", "")]
fn nesting_is_followed_up_to_the_limit(#[case] opening: &str, #[case] closing: &str) {
    let nested = |depth| format!("{}rm -r ~/notes{}", opening.repeat(depth), closing.repeat(depth));
    assert_eq!(decide(&nested(60)), Deny);
    assert_eq!(decide(&nested(100)), Ask);
}

#[rstest]
#[case::brackets_in_data(format!("cat > a <<E\n{}\nE\necho '{0}'", "({[".repeat(500)), Allow)]
#[case::before_a_syntax_error("rm -r ~/notes; echo 'oops".into(), Deny)]
#[case::after_a_syntax_error("fi\nrm -r ~/notes".into(), Deny)]
#[case::only_a_syntax_error("echo 'oops".into(), Ask)]
#[case::endless_recursion("f() { f; f; }; f; rm -r ~/notes".into(), Deny)]
#[case::endless_arithmetic("a=a+a; echo $((a))".into(), Ask)]
#[case::endless_prompt("a='${a@P}${a@P}'; echo ${a@P}".into(), Ask)]
#[case::endless_loop("while :; do ((a++)); done; rm -r ~/notes".into(), Deny)]
#[case::doubling_text(format!("a=x; {} rm $a", "a=$a$a; ".repeat(60)), Ask)]
#[case::doubling_file(format!("echo a > f; {} rm -r ~/notes", "cat f f > f; ".repeat(40)), Deny)]
#[case::many_branches(format!("{} rm -r ~/notes", (0..60).map(|n| format!("test -e a && v{n}=1; ")).collect::<String>()), Deny)]
#[case::long_pipeline(format!("echo a {}| xargs echo; rm -r ~/notes", "| rev ".repeat(500)), Deny)]
#[case::too_many_words(format!("rm ~/notes/{}", "{a,b}".repeat(40)), Deny)]
#[case::too_many_harmless_words("echo {1..999999999}".into(), Allow)]
#[case::nested_cases(format!("{}fi{}", "case a in a) ".repeat(50), " esac".repeat(50)), Ask)]
#[case::too_long("true; ".repeat(800_000), Ask)]
#[case::huge_descriptor("echo 99999999999>a ~99999999999999999999 {1..99999999999999999999}".into(), Allow)]
fn odd_commands_get_an_answer(#[case] command: String, #[case] wanted: Decision) {
    assert_eq!(decide(&command), wanted);
}

#[rstest]
#[case::groups("", "{ : && ", "f", "; } >a")]
#[case::parameters(": ", "${a:-", "$(f)", "}")]
fn recursion_through_deep_syntax_fits_a_main_thread_s_stack(
    #[case] start: &str,
    #[case] opening: &str,
    #[case] call: &str,
    #[case] closing: &str,
) {
    let command =
        format!("f() {{ {start}{}{call}{}; }}; f", opening.repeat(60), closing.repeat(60));
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || decide(&command));
    assert_eq!(thread.unwrap().join().unwrap(), Ask);
}

/// Too many names to spell out, so the listing stays a tree.
#[rstest]
#[case("find . -name '*.py' | xargs grep x", "read: **/.env", Allow)]
#[case("find . -type f | xargs grep x", "read: **/.env", Deny)]
#[case("find . -type f | grep '\\.py$' | xargs wc -l", "read: **/.env", Allow)]
#[case("for f in $(find . -name '*.py'); do cat \"$f\"; done", "read: many/299.py", Deny)]
#[case("find many -type f -exec sh -c 'wc {}' \\;", "read: many/299.py", Deny)]
#[case("find . -name '*.py' | while read -r f; do rm \"$f\"; done", "delete: **/.env", Allow)]
#[case("find . -mindepth 1 | xargs rm -r", "delete: many/.env", Deny)]
#[case("find many -name '*.py' -exec cp {} {}.bak \\;", "write: ~/notes/**", Allow)]
fn a_long_listing_is_bounded(#[case] command: &str, #[case] rule: &str, #[case] wanted: Decision) {
    let world = World::new();
    (0..300).for_each(|n| drop(world.write(&format!("project/many/{n}.py"), "")));
    world.write("project/many/.env", "");
    assert_eq!(judge_in(&world, &forbidding(rule), command).decision(), wanted);
}
