//! `weave undo` as a person uses it.

use rstest::rstest;

use super::*;
use crate::world::WEAVE;

const TWO_FILES: &str = "mkdir src; echo a > src/a; echo b > b";

fn has(world: &World, name: &str) -> bool {
    world.project.join(name).exists()
}

#[rstest]
#[case::yes("y\n", 0)]
#[case::no("n\n", 1)]
#[case::enter("\n", 1)]
#[case::no_answer("", 1)]
fn it_shows_the_files_and_asks(#[case] answer: &str, #[case] code: i32) {
    let world = world(TWO_FILES);
    agent(&world, "rm b");
    let run = world.weave_with_input(&["undo"], answer);
    assert!(run.stdout.contains("deleted     b\n\nRestore 1 path? [y/N]"), "{run:?}");
    assert_eq!((run.code, has(&world, "b")), (code, code == 0));
}

#[test]
fn a_dry_run_only_shows() {
    let world = world(TWO_FILES);
    agent(&world, "echo new > b");
    let before = snapshot(&world.home);
    let report = restore(&world, &["--dry-run", "--json"]).json();
    assert_eq!(report["files"], json!([{ "path": world.project.join("b"), "state": "changed" }]));
    assert_eq!(snapshot(&world.home), before);
}

#[rstest]
#[case::no_save(&[], 1)]
#[case::no_checkpoint(&["--turn"], 1)]
#[case::unknown_id(&["abcdef"], 1)]
#[case::list(&["--list"], 0)]
#[case::clear(&["--clear"], 0)]
#[case::prune(&["--prune"], 0)]
#[case::two_actions(&["--turn", "--clear"], 2)]
#[case::clear_takes_no_path(&["--clear", "--", "b"], 2)]
fn without_a_store_none_is_made(#[case] options: &[&str], #[case] code: i32) {
    let world = world(TWO_FILES);
    assert_eq!(undo(&world, options).code, code);
    assert!(!store(&world).exists());
}

#[test]
fn the_list_says_when_which_call_which_files_and_what_to_type() {
    let world = world(TWO_FILES);
    prompt(&world);
    agent(&world, "rm -r src b");
    let (list, id) = (world.weave(&["undo", "--list"]).stdout, ids(&world).remove(1));
    let parts = [
        "checkpoint",
        " UTC",
        "before rm -r src b",
        "deleted     src/a",
        &format!("weave undo {id}"),
    ];
    assert!(parts.iter().all(|part| list.contains(part)), "{list}");
}

#[test]
fn a_calls_secret_is_neither_shown_nor_stored_and_its_text_stays_text() {
    let (world, token) =
        (world(TWO_FILES), concat!("ghp", "_Qm7vT2xLp9RkW4sYd8NbH3jFc6ZaE1uGo5Ki"));
    agent(&world, &format!("echo '\x1b[2J {token}' > b # {}", "long ".repeat(100)));
    let list = world.weave(&["undo", "--list"]).stdout;
    assert!(list.contains("[masked]") && !list.contains('\x1b'), "{list}");
    let record = fs::read_to_string(&stored(&world, "saves")[0]).unwrap();
    assert!(!record.contains(token) && record.contains('…'), "{record}");
}

#[test]
fn paths_start_from_the_directory_that_one_stands_in() {
    let world = world(TWO_FILES);
    agent(&world, "rm src/a b");
    let in_src = |path| {
        let mut command = world.command(WEAVE);
        Run::of(command.current_dir(world.project.join("src")).args(["undo", "-y", "--", path]), "")
    };
    assert_eq!(in_src("b").code, 1);
    assert!(in_src("../b").stdout.contains("deleted     ../b\n"));
    assert_eq!((has(&world, "b"), has(&world, "src/a")), (true, false));
}

#[test]
fn it_works_in_a_directory_that_was_deleted() {
    let world = world(TWO_FILES);
    assert_eq!(world.bash("rm -r src"), "allow");
    sh(&world, &format!("cd src; rm -r ../src; {WEAVE} undo --yes"));
    assert_eq!(world.read("project/src/a"), "a\n");
}

#[test]
fn a_project_that_is_gone_is_found_from_above() {
    let world = world(TWO_FILES);
    let before = snapshot(&world.project);
    prompt(&world);
    fs::remove_dir_all(&world.project).unwrap();
    Run::of(world.command(WEAVE).current_dir(&world.home).args(["undo", "--turn", "-y"]), "");
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn another_projects_saves_are_only_pointed_to() {
    let world = world(TWO_FILES);
    agent(&world, "rm b");
    let other = world.write("other/file", "").with_file_name("");
    let run = Run::of(world.command(WEAVE).current_dir(other).args(["undo", "--yes"]), "");
    assert!(run.code == 1 && run.stdout.contains("  ~/project  "), "{run:?}");
    assert!(!has(&world, "b"));
}

#[test]
fn the_last_save_is_that_of_the_last_call_that_did_harm() {
    let world = world("echo a > a; echo b > b; echo c > c; echo d > d");
    agent(&world, "rm a");
    agent(&world, "rm b");
    agent(&world, "echo c > c");
    // This one never runs, and after the next prompt the user edits its file.
    world.bash("rm d");
    prompt(&world);
    sh(&world, "echo mine > d");
    restore(&world, &[]);
    assert_eq!((has(&world, "a"), has(&world, "b")), (false, true));
    restore(&world, &[]);
    assert!(has(&world, "a"));
    assert_eq!((undo(&world, &[]).code, world.read("project/d").as_str()), (1, "mine\n"));
}

#[test]
fn a_path_finds_its_own_save_and_an_id_an_older_one() {
    let world = world(TWO_FILES);
    for command in ["echo 2 > b", "echo 3 > b", "rm src/a"] {
        agent(&world, command);
    }
    restore(&world, &["--", "b"]);
    assert_eq!((world.read("project/b").as_str(), has(&world, "src/a")), ("2\n", false));
    restore(&world, &[&ids(&world)[0]]);
    assert_eq!(world.read("project/b"), "b\n");
}

#[test]
fn a_loss_before_the_last_prompt_is_pointed_to() {
    let world = world(TWO_FILES);
    prompt(&world);
    sh(&world, "rm b");
    prompt(&world);
    let run = undo(&world, &["--turn"]);
    assert!(run.code == 1 && run.stdout.contains(&format!("weave undo {}", ids(&world)[0])));
}

const COMMITTED: &str = "mkdir src; for n in $(seq 12); do echo $n > src/$n; done; echo b > b";

#[rstest]
#[case::a_directory("true", "rm -r src")]
#[case::with_changes("echo mine > src/1; echo new > src/new; rm src/2", "rm -r src")]
#[case::file_by_file("echo mine > src/1", "rm src/*")]
#[case::edited("echo mine > src/1", "sed -i s/^/x/ src/*")]
#[case::then_committed("true", "rm -r src && git commit -qam gone")]
fn committed_files_come_back_with_the_others(#[case] setup: &str, #[case] command: &str) {
    let world = repository(COMMITTED);
    sh(&world, setup);
    let mut before = snapshot(&world.project);
    agent(&world, command);
    sh(&world, "rm b");
    before.remove(Path::new("b"));
    restore(&world, &[]);
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn a_save_of_committed_files_alone_is_listed_and_copies_nothing() {
    let world = repository(COMMITTED);
    agent(&world, "rm -r src");
    let list = world.weave(&["undo", "--list"]).stdout;
    assert!(list.contains("deleted     src  (committed)"), "{list}");
    assert!(stored(&world, "objects").is_empty() && stored(&world, "packs").is_empty());
    restore(&world, &["--", "src/3"]);
    assert_eq!((has(&world, "src/3"), has(&world, "src/4")), (true, false));
}

#[test]
fn of_a_deleted_worktree_only_the_uncommitted_files_come_back() {
    let world = repository(COMMITTED);
    sh(&world, "git worktree add -q fix; echo mine > fix/b; rm fix/WARD.md");
    agent(&world, "rm -r fix");
    restore(&world, &[]);
    assert_eq!((world.read("project/fix/b").as_str(), has(&world, "fix/src")), ("mine\n", false));
}

#[test]
fn a_committed_file_that_is_edited_after_the_next_prompt_was_not_the_calls_loss() {
    let world = repository(COMMITTED);
    world.bash("rm -r src");
    prompt(&world);
    sh(&world, "echo mine > src/1");
    assert_eq!((undo(&world, &[]).code, world.read("project/src/1").as_str()), (1, "mine\n"));
}

#[test]
fn past_the_limit_on_committed_files_the_advice_overwrites_nothing() {
    let world = repository("mkdir src; for n in $(seq 2002); do : > src/$n; done");
    sh(&world, "echo mine > src/1");
    let before = snapshot(&world.project);
    agent(&world, "find src -type f -delete");
    let advice = restore(&world, &[]).stdout;
    let command = advice.lines().last().unwrap().split('`').nth(1).unwrap();
    assert!(command.starts_with("git "), "{advice}");
    Run::of(world.command("sh").args(["-c", command]), "");
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn only_clear_empties_the_store_and_it_asks() {
    let world = world(TWO_FILES);
    agent(&world, "rm b");
    world.weave(&["reset", "--all"]);
    assert_eq!(world.weave(&["undo", "--clear"]).code, 1);
    restore(&world, &["--clear", "--dry-run"]);
    assert_eq!(world.weave(&["status", "--json"]).json()["undo"]["saves"], 1);
    restore(&world, &["--clear"]);
    assert_eq!((saves(&world).len(), stored(&world, "objects").len()), (0, 0));
}

#[test]
fn doctor_finds_a_store_that_cannot_be_written() {
    let world = world(TWO_FILES);
    world.write(".local/state/weave/undo", "");
    assert!(world.weave(&["doctor"]).stdout.contains("nothing is saved for `weave undo`"));
}
