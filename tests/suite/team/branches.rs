use rstest::rstest;

use super::{assert_verdicts, commit_all, has_asked_git, sh, tried, with_failing_git};
use crate::world::{World, ward};

const RULE: &str = "## Capabilities\n```yaml\ndeny: [git_protected_branch]\ndefault: allow\n```\n";
const KEY: &str = "## X-Weave\n```yaml\nprotectedBranches: [main, release/*]\n```\n";

fn on_main(sections: &[&str]) -> World {
    let world = World::new().with_policy(ward(&sections.concat()));
    commit_all(&world);
    world
}

#[test]
fn each_command_gets_its_verdict() {
    let world = World::new().with_policy(ward(&[RULE, KEY].concat()));
    let lines = Vec::from_iter(include_str!("../../data/branches.txt").lines());
    for group in lines.chunk_by(|a, b| a.starts_with('=') == b.starts_with('=')) {
        let text = Vec::from_iter(group.iter().copied().filter(|line| !line.starts_with('#')));
        if group[0].starts_with('=') {
            text.iter().for_each(|line| sh(&world, &line[1..]));
        } else {
            assert_verdicts(&world, "project", &text.join("\n"));
        }
    }
}

#[test]
fn the_reason_names_the_branch_and_the_way_round() {
    let report = tried(&on_main(&[RULE, KEY]), "project", "git push origin HEAD:release/2");
    let reason = report["reason"].as_str().unwrap();
    assert!(reason.contains("a push to release/2") && reason.contains("git switch -c"), "{reason}");
}

#[test]
fn the_rule_and_the_branches_may_stand_in_different_policies() {
    let world = on_main(&[KEY]);
    world.write(".config/weave/WARD.md", ward(RULE));
    assert_eq!(world.bash("git commit -m x"), "deny");
    assert!(!world.weave(&["validate"]).stdout.contains("warning"));
}

#[rstest]
#[case::no_rule(KEY, "no rule names `git_protected_branch`")]
#[case::no_branches(RULE, "no branch is protected")]
fn one_without_the_other_does_nothing_and_gets_a_warning(#[case] half: &str, #[case] words: &str) {
    let world = on_main(&[half]);
    assert!(world.weave(&["validate"]).stdout.contains(words));
    let world = with_failing_git(world);
    assert_eq!(world.bash("git commit -m x && git push"), "allow");
    assert!(!has_asked_git(&world));
}

#[test]
fn without_git_a_named_branch_is_denied_and_an_implied_one_asks() {
    let world = with_failing_git(on_main(&[RULE, KEY]));
    assert_verdicts(&world, "project", "deny git push origin HEAD:main");
    assert!(!has_asked_git(&world));
    assert_verdicts(&world, "project", "ask git push\nask git commit -m x");
}

#[rstest]
#[case::followed(16, "allow")]
#[case::too_many(17, "ask")]
fn switches_that_may_not_happen_are_counted(#[case] count: usize, #[case] expected: &str) {
    let switches =
        String::from_iter((0..count).map(|it| format!("t{it} && git switch -c b{it}; ")));
    let command = format!("git switch -c fix; {switches} git commit -m x");
    assert_eq!(on_main(&[RULE, KEY]).bash(&command), expected);
}

#[test]
fn a_trial_repository_in_a_temporary_folder_takes_commits() {
    let (world, scratch) = (on_main(&[RULE, KEY]), tempfile::tempdir().unwrap());
    let dir = scratch.path().display();
    sh(&world, &format!("git init -qb main {dir}/trial"));
    assert_eq!(world.bash(&format!("git -C {dir}/trial commit -m x")), "allow");
    assert_eq!(world.bash(&format!("git -C {dir}/trial push")), "deny");
}
