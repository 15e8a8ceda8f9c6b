//! `atTurnEnd`.

use rstest::rstest;

use super::*;

const AT_TURN_END: &str = "## X-Weave-Checks\natTurnEnd:\n  - run: ~/lint src\n    paths: [src]\n";

#[rstest]
#[case::modified("echo x >> src/a.py", 1)]
#[case::modified_again("echo x >> src/earlier.py", 1)]
#[case::deleted("rm src/a.py", 1)]
#[case::committed("echo x >> src/a.py; git commit -qam x || true", 1)]
#[case::only_committed("git add -A && git commit -qm x || true", 0)]
#[case::other_paths("touch b.py", 0)]
#[case::generated("mkdir src/__pycache__; touch src/__pycache__/a.pyc", 0)]
#[case::nothing("true", 0)]
fn it_runs_if_the_turn_changed_a_file_by_any_means(
    #[values(repository, outside_git)] project: fn() -> World,
    #[case] change: &str,
    #[case] times: usize,
) {
    let world = project();
    world.write(USER_POLICY, ward(AT_TURN_END));
    world.write("project/src/earlier.py", "");
    let agent = Agent::new(&world);
    agent.prompt("Go on");
    sh(&world, change);
    assert!(!agent.stop(false).is_stopped);
    assert_eq!(runs(&world).len(), times);
}

#[test]
fn the_agent_is_sent_back_once_and_then_the_user_is_told() {
    let world = under(AT_TURN_END);
    let agent = Agent::new(&world);
    for turn in ["one", "two"] {
        agent.prompt("Go on");
        agent.write("src/a.py", &format!("BAD {turn}\n"));
        let first = agent.stop(false);
        assert!(first.is_stopped && first.model.contains(&format!("BAD {turn}")), "{first:?}");
        agent.write("src/a.py", "BAD still\n");
        let second = agent.stop(true);
        assert!(!second.is_stopped && second.user.ends_with("src/a.py:BAD still"), "{second:?}");
    }
    agent.prompt("Just explain");
    assert!(!agent.stop(false).is_stopped);
    assert_eq!(runs(&world).len(), 4);
}

#[test]
fn it_runs_again_only_if_the_agent_did_something() {
    let world =
        under("## X-Weave-Checks\natTurnEnd:\n  - run: ~/lint src && test -e ~/installed\n");
    let agent = Agent::new(&world);
    agent.prompt("Go on");
    agent.write("src/a.py", "x\n");
    assert!(agent.stop(false).is_stopped);
    assert!(agent.stop(true).user.contains("failed with exit status 1"));
    assert_eq!(runs(&world).len(), 1);
    agent.unseen("touch ~/installed");
    assert_eq!(agent.stop(true).user, "");
    assert_eq!(runs(&world).len(), 1);
}

#[test]
fn the_files_are_those_of_the_turn_that_are_left() {
    let world = under("## X-Weave-Checks\natTurnEnd:\n  - run: ~/lint {files}\n");
    let agent = Agent::new(&world);
    for change in ["rm src/a.py", "touch b c; rm .gitignore"] {
        agent.prompt("Go on");
        agent.unseen(change);
        agent.stop(false);
    }
    assert_eq!(runs(&world), ["project|b|c"]);
}

#[test]
fn without_a_prompt_the_calls_say_what_changed() {
    let world = under(AT_TURN_END);
    let agent = Agent::new(&world);
    agent.unseen("echo BAD > src/b.py");
    assert!(agent.stop(false).is_stopped);
}

#[test]
fn a_worktree_is_checked_for_what_calls_wrote_there() {
    let world = under(AT_TURN_END);
    sh(&world, "git worktree add -q ../tree");
    let agent = Agent::new(&world);
    agent.prompt("Go on");
    agent.write("../tree/src/a.py", "x\n");
    agent.write("src/dist/ignored.js", "x\n");
    agent.stop(false);
    assert_eq!(runs(&world), ["tree|src"]);
}

#[test]
fn only_the_changed_package_is_checked() {
    let world = repository();
    for package in ["api", "web"] {
        world.write(&format!("project/{package}/WARD.md"), ward(AT_TURN_END));
        world.write(&format!("project/{package}/src/a"), "");
        world.write(&format!("project/{package}/src/b"), "");
    }
    trust(&world, "y\n");
    let agent = Agent::new(&world);
    agent.start("startup");
    agent.prompt("Go on");
    sh(&world, "rm web/src/a");
    agent.stop(false);
    assert_eq!(runs(&world), ["project/web|src"]);
}
