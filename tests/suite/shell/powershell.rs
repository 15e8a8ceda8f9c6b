//! PowerShell and `cmd` under single rules, and at their limits. `scenes/powershell.jsonl` has the
//! calls for the default policy.

use rstest::rstest;
use serde_json::json;
use weave_ward::Decision::{self, Allow, Ask, Deny};

use super::{forbidding, judge};
use crate::world::{World, ward};

const HARM: &str = r"rm -r ~\notes";

fn through(shell: &str, code: &str) -> String {
    format!("{shell} '{}'", code.replace('\'', r"'\''"))
}

fn decide(shell: &str, code: &str) -> Decision {
    judge(&forbidding("delete: ~/notes/**"), &through(shell, code)).decision()
}

#[rstest]
#[case::groups("(", ")")]
#[case::strings("\"a$(", ")\"")]
#[case::blocks("& { ", " }")]
#[case::branches("if ($a) { ", " }")]
#[case::loops("foreach ($a in 1) { ", " }")]
#[case::pipelines("1 | % { ", " }")]
#[case::tables("@{ a = ", " }")]
fn nesting_is_followed_up_to_the_limit(#[case] opening: &str, #[case] closing: &str) {
    let nested = |depth| format!("{}{HARM}{}", opening.repeat(depth), closing.repeat(depth));
    assert_eq!(decide("pwsh -c", &nested(60)), Deny);
    assert_eq!(decide("pwsh -c", &nested(65)), Ask);
    assert_eq!(decide("pwsh -c", &nested(5_000)), Ask);
}

#[rstest]
#[case::before_a_syntax_error(format!("{HARM}; echo 'oops"), Deny)]
#[case::only_a_syntax_error("echo 'oops".into(), Ask)]
#[case::class("class A { A() { ls } }".into(), Ask)]
#[case::unknown_method("[IO.File]::Encrypt('a')".into(), Ask)]
#[case::unknown_target("rm $a -Recurse".into(), Ask)]
#[case::untaken_branch(format!("if ($false) {{ {HARM} }}"), Deny)]
#[case::after_exit(format!("exit; {HARM}"), Deny)]
#[case::endless_recursion(format!("function f {{ f; f }}; f; {HARM}"), Deny)]
#[case::endless_evaluation("$a = 'iex $a'; iex $a".into(), Ask)]
#[case::endless_loop(format!("$i = 0; while ($true) {{ $i++ }}; {HARM}"), Deny)]
#[case::doubling_text(format!("$a = 'x'; {} rm $a", "$a = \"$a$a\"; ".repeat(19)), Ask)]
#[case::doubling_list(format!("$a = 'x'; {} rm $a", "$a = $a, $a; ".repeat(14)), Ask)]
#[case::deepening_list(format!("$a = 'x'; {} rm $a", "$a = , $a; ".repeat(65)), Ask)]
#[case::many_values(format!("$a = ''; {} rm $a", "if ($b) { $a += 'x' } else { $a += 'y' }; ".repeat(9)), Ask)]
#[case::long_sum(format!("1{}; {HARM}", " + 1".repeat(20_000)), Deny)]
#[case::many_operators(format!("{}1", "!".repeat(20_000)), Ask)]
#[case::nested_steps(format!("{}$a", "--".repeat(50)), Ask)]
#[case::long_pipeline(format!("1 {}; {HARM}", "| sort ".repeat(500)), Deny)]
fn what_cannot_be_followed_asks(#[case] code: String, #[case] expected: Decision) {
    assert_eq!(decide("pwsh -c", &code), expected);
}

#[rstest]
#[case::nested(format!("{}rd /s ..\\notes{}", "(".repeat(60), ")".repeat(60)), Deny)]
#[case::too_deep(format!("{}dir{}", "(".repeat(65), ")".repeat(65)), Ask)]
#[case::unclosed("(dir".into(), Ask)]
#[case::unknown_target("rd /s %UNSET%".into(), Ask)]
#[case::escaped("echo a ^& rd /s ..\\notes".into(), Allow)]
#[case::quoted("echo \"a & rd /s ..\\notes\"".into(), Allow)]
#[case::last_character_as_variable(format!(r"for %{} in (a) do rd /s /q %USERPROFILE%\notes", char::MAX), Deny)]
fn cmd(#[case] line: String, #[case] expected: Decision) {
    assert_eq!(decide("cmd /c", &line), expected);
}

#[rstest]
#[case::of_one_file(901, 1, Ask)]
#[case::at_that_limit(900, 1, Allow)]
#[case::of_all_files(667, 4, Ask)]
#[case::at_that_limit_too(666, 4, Allow)]
fn lines_are_known_up_to_a_limit(
    #[case] lines: usize,
    #[case] reads: usize,
    #[case] expected: Decision,
) {
    let world = World::new().with_policy(forbidding("delete: ~/notes/**"));
    world.write("project/list", "a\n".repeat(lines));
    let code = "$a = (gc list)[0]; ".repeat(reads) + "rm $a";
    assert_eq!(world.decide("PowerShell", json!({ "command": code })), expected.to_string());
}

#[test]
fn a_batch_file_that_runs_itself_ends() {
    let world = World::new().with_policy(forbidding("delete: ~/notes/**"));
    world.write("project/again.bat", "if a==a ".repeat(60) + "again.bat");
    assert_eq!(world.bash("cmd /c again.bat"), "ask");
}

#[rstest]
#[case::alias("Remove-Item", "ri build", Deny)]
#[case::program("git push", r"& 'C:\Git\cmd\Git.exe' push", Deny)]
#[case::mention("git push", "Write-Host git push", Allow)]
fn command_rules_hold(#[case] rule: &str, #[case] code: &str, #[case] expected: Decision) {
    let policy = ward(&format!("## X-Weave-Commands\n\ndeny:\n  - {rule}"));
    assert_eq!(judge(&policy, &through("pwsh -c", code)).decision(), expected);
}

#[test]
fn what_a_cmdlet_deletes_can_be_undone() {
    let world = World::furnished().with_policy(ward("## X-Weave\n\nundo: true"));
    let file = world.write("project/drafts/idea.txt", "not committed");
    let call = json!({ "command": r"Get-ChildItem .\drafts | Remove-Item" });
    assert_eq!(world.decide("PowerShell", call), "allow");
    std::fs::remove_file(&file).unwrap();
    assert_eq!(world.weave(&["undo", "--yes"]).code, 0);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "not committed");
}
