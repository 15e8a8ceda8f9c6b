//! `afterEdit`: which files are checked, and how their names arrive.

use rstest::rstest;
use serde_json::json;

use super::*;

#[test]
fn a_failure_gives_the_model_the_command_and_its_output() {
    let world = under(AFTER_EDIT);
    let agent = Agent::new(&world);
    assert_eq!(agent.write("src/a.py", "still fine\n").model, "");
    let heard = agent.write("src/a.py", "BAD\n");
    let expected = "WARD: the check `~/lint {files}` (~/.config/weave/WARD.md:7) failed with exit \
                    status 1 for src/a.py:\nsrc/a.py:BAD\n\n";
    assert!(heard.model.starts_with(expected), "{heard:?}");
    assert_eq!(heard.user, "");
}

#[rstest]
#[case::redirect("echo x >> src/a.py", "project|src/a.py")]
#[case::in_place("cd src && sed -i s/fine/x/ a.py", "project|src/a.py")]
#[case::two_at_once("echo x | tee b.py c.py c.txt", "project|b.py|c.py")]
#[case::rename("mv src/a.py b.py", "project|b.py")]
#[case::renamed_directory("mv src lib", "project|lib/a.py")]
#[case::copied_tree("cp -r src lib", "project|lib/a.py")]
#[case::through_a_link("ln -s src/a.py link && echo x > link", "project|src/a.py")]
#[case::then_failing("echo x > b.py; false", "project|b.py")]
#[case::ignored_but_named("mkdir dist && echo x > dist/b.py", "project|dist/b.py")]
#[case::read("cat src/a.py", "")]
#[case::not_reached("test -f missing && echo x > src/a.py", "")]
#[case::deleted("rm src/a.py", "")]
#[case::made_and_deleted("echo x > b.py; rm b.py", "")]
#[case::outside("echo x > ../b.py", "")]
#[case::branch_switch("git switch -qc other", "")]
fn a_command_is_checked_for_what_it_wrote(#[case] command: &str, #[case] run: &str) {
    let world = under(AFTER_EDIT);
    Agent::new(&world).shell(command);
    assert_eq!(runs(&world).join("\n"), run);
}

#[test]
fn what_an_unknown_program_wrote_is_found_by_its_time() {
    let world = under(AFTER_EDIT);
    world.write("project/old.py", "BAD\n");
    let line = "mkdir dist node_modules; touch new.py dist/x.py node_modules/x.py; mkfifo pipe.py";
    Agent::new(&world).unseen(line);
    assert_eq!(runs(&world), ["project|new.py"]);
}

#[test]
fn a_tool_that_failed_is_not_checked() {
    let world = under(AFTER_EDIT);
    Agent::new(&world).call("Edit", json!({ "file_path": "src/a.py" }), || false);
    assert_eq!(runs(&world), [""; 0]);
}

#[test]
fn a_patch_is_checked_for_the_files_that_it_leaves() {
    let world = under(AFTER_EDIT);
    world.write("project/b.py", "BAD\n");
    let patch = "*** Begin Patch\n*** Add File: b.py\n+BAD\n*** Delete File: c.py\n*** End Patch";
    let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
    let payload = Agent::new(&world).payload("PostToolUse", &call);
    let run = world.weave_with_input(&["hook", "--agent", "codex"], payload);
    assert!(run.stdout.contains("b.py:BAD"), "{run:?}");
    assert_eq!(runs(&world), ["project|b.py"]);
}

#[rstest]
#[case::bare("~/lint {files}")]
#[case::double_quotes(r#"~/lint "{files}""#)]
#[case::single_quotes("~/lint '{files}'")]
#[case::inner_shell("sh -c '~/lint {files}' 2>&1")]
#[case::inner_shell_in_double_quotes(r#"env bash -ec "true && ~/lint \"{files}\"""#)]
#[case::two_shells_deep(r#"sh -c "sh -c '~/lint {files}'""#)]
#[case::substitution(r#"found="$(~/lint {files})""#)]
#[case::also_printed(r#"echo "checking {files}" 'or {files}'; ~/lint {files}"#)]
#[case::after_a_comment("|\n      # Don't mind this.\n      ~/lint {files}")]
fn a_name_stays_one_argument(#[case] run: &str) {
    let world = after_edit(run);
    let name = "a b $(touch planted) `touch planted`;'\"*.py";
    world.write("names", [name, "-v", "@x", "a=b"].join("\n"));
    Agent::new(&world).unseen("xargs -d '\\n' touch -- < ~/names");
    assert_eq!(runs(&world), [format!("project|./-v|./@x|{name}|./a=b")]);
    assert!(!world.project.join("planted").exists());
}

#[test]
fn a_name_that_is_not_text_arrives_whole() {
    let world = after_edit("cat {files}; false");
    let heard = Agent::new(&world).unseen(r"echo inside > $'caf\xe9\n.py'");
    assert!(heard.model.contains(":\ninside"), "{heard:?}");
}

#[test]
fn more_files_than_fit_one_command_are_checked_in_several() {
    let world = under(AFTER_EDIT);
    let line = "for n in {100..599}; do echo fine > $n$(printf %0200d 0).py; done; echo BAD > 0.py";
    let heard = Agent::new(&world).unseen(line);
    let counts: Vec<_> = runs(&world).iter().map(|run| run.matches('|').count()).collect();
    assert_eq!((counts.len(), counts.iter().sum()), (2, 501));
    assert!(heard.model.contains("and 496 more:\n0.py:BAD"), "{heard:?}");
}

#[test]
fn two_hooks_run_a_check_once_even_if_it_rewrites_the_file() {
    let world = after_edit("~/lint {files}; echo more | tee -a {files}");
    let agent = Agent::new(&world);
    let input = json!({ "file_path": "src/a.py" });
    let call = json!({ "tool_name": "Write", "tool_input": input, "tool_use_id": "one" });
    agent.event("PostToolUse", &call);
    agent.event("PostToolUse", &call);
    assert_eq!(runs(&world).len(), 1);
}

#[test]
fn a_package_checks_itself_from_its_directory() {
    let world = repository();
    world.write("project/apps/api/WARD.md", ward(AFTER_EDIT));
    world.write("project/apps/web/.weave/WARD.md", ward(AFTER_EDIT));
    trust(&world, "y\n");
    let agent = Agent::new(&world);
    agent.start("startup");
    agent.unseen("touch b.py apps/api/c.py apps/web/d.py");
    assert_eq!(runs(&world), ["project/apps/api|c.py", "project/apps/web|d.py"]);
}

#[rstest]
#[case::beside("../tree", "tree|src/a.py")]
#[case::inside(".trees/one", "project/.trees/one|src/a.py")]
fn a_file_in_a_worktree_is_checked_there_once(#[case] tree: &str, #[case] run: &str) {
    let world = repository().with_policy(ward(AFTER_EDIT));
    sh(&world, &format!("git add -A && git commit -qm policy && git worktree add -q {tree}"));
    trust(&world, "y\n");
    Agent::new(&world).write(&format!("{tree}/src/a.py"), "x\n");
    assert_eq!(runs(&world), [run]);
}
