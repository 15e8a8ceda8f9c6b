//! When a command is read as zsh, and zsh at its limits. `observed.rs` compares what it does with
//! the real shell, and `scenes/zsh.jsonl` has the calls for the default policy.

use rstest::rstest;
use weave_ward::Decision::{self, Allow, Ask, Deny};

use super::{forbidding, judge, judge_under_zsh};

const HARM: &str = "rm -r ~/notes";

fn decide(command: &str) -> Decision {
    judge(&forbidding("delete: ~/notes/**"), command).decision()
}

fn in_zsh(code: &str) -> String {
    format!("zsh -c '{}'", code.replace('\'', r"'\''"))
}

#[rstest]
#[case::only_in_zsh("rm -r ${PWD:h}/notes", Deny)]
#[case::whole_array("d=(build ~/notes); rm -r $d", Deny)]
#[case::only_in_bash("d=~/notes; rm -r ${d:t}", Deny)]
#[case::before_what_bash_refuses("d='a ../notes'; rm -r $d\nfor f (a) echo $f", Deny)]
#[case::unknown_only_to_bash("d=(build/*(N)); rm -r ${(u)d}", Allow)]
#[case::unknown_to_both("for f ($(./list)) rm -r $f", Ask)]
#[case::refused_by_both("for f (a echo $f", Ask)]
#[case::refused_by_a_named_bash("bash -c 'for f (a) echo $f'", Ask)]
#[case::named_bash("bash -c 'rm -r ${PWD:h}/notes'", Allow)]
#[case::named_zsh("zsh -c 'd=~/notes; rm -r ${d:t}'", Allow)]
#[case::bash_inside_zsh("zsh -c \"sh -c 'd=\\\"a ../notes\\\"; rm -r \\$d'\"", Deny)]
#[case::line_of_a_program("zsh -c \"watch 'd=\\\"a ../notes\\\"; rm -r \\$d'\"", Deny)]
#[case::code_in_a_glob("ls *(e:\"$CODE\":)", Ask)]
fn what_either_shell_would_do_counts(#[case] command: &str, #[case] expected: Decision) {
    assert_eq!(decide(command), expected);
}

#[rstest]
#[case::first_element("d=(~/notes build); rm -r ${d[1]}")]
#[case::last_stage("d=build; echo ~/notes | read d; rm -r $d")]
fn ordinary_text_is_read_as_zsh_only_where_that_is_the_user_s_shell(#[case] command: &str) {
    assert_eq!(decide(command), Allow);
    assert_eq!(judge_under_zsh(&forbidding("delete: ~/notes/**"), command).decision(), Deny);
}

#[rstest]
#[case::groups("{ ", " }")]
#[case::subshells("( ", " )")]
#[case::short_loops("for a (b) ", "")]
#[case::short_branches("if [[ -e a ]] ", "")]
#[case::repeats("repeat 1 ", "")]
fn nesting_is_followed_up_to_the_limit(#[case] opening: &str, #[case] closing: &str) {
    let nested =
        |depth| in_zsh(&format!("{}{HARM}{}", opening.repeat(depth), closing.repeat(depth)));
    assert_eq!(decide(&nested(55)), Deny);
    assert_eq!(decide(&nested(70)), Ask);
    assert_eq!(decide(&nested(5_000)), Ask);
}

#[rstest]
#[case::nested_parameters(format!("rm {}a{}", "${".repeat(5_000), "}".repeat(5_000)), Ask)]
#[case::nested_subscripts(format!("rm {}1{}", "$a[".repeat(5_000), "]".repeat(5_000)), Ask)]
#[case::nested_definitions(format!("{}ls", "f() ".repeat(5_000)), Ask)]
#[case::many_modifiers(format!("d=~/notes; rm -r $d{}", ":a".repeat(1_000)), Deny)]
#[case::doubling_text(format!("a=x; rm $a{}", ":gs/x/xx/".repeat(60)), Ask)]
#[case::glob_that_calls_itself("f() { : *(+f) }; f".into(), Ask)]
#[case::endless_evaluation("a='${(e)a}'; rm ${(e)a}".into(), Ask)]
#[case::endless_repeat(format!("repeat 99999999999 (( a++ )); {HARM}"), Deny)]
#[case::long_pattern(format!("ls {}", "?".repeat(2_048)), Allow)]
#[case::too_long_a_pattern(format!("ls {}", "?".repeat(2_049)), Ask)]
#[case::before_a_syntax_error(format!("{HARM}; echo 'oops"), Deny)]
fn odd_code_gets_an_answer(#[case] code: String, #[case] expected: Decision) {
    assert_eq!(decide(&in_zsh(&code)), expected);
}

#[rstest]
#[case::spelled_out("<1-200>", Allow)]
#[case::any_number("<1-201>", Deny)]
fn a_wide_range_matches_any_number(#[case] range: &str, #[case] expected: Decision) {
    assert_eq!(decide(&in_zsh(&format!("touch ~/notes/999; rm -f ~/notes/{range}(N)"))), expected);
}
