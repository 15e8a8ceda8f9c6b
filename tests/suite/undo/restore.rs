//! What a restore writes, and what it must not.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rstest::rstest;

use super::*;

const TREE: &str = "mkdir -p docs/deep ~/outside; echo a > docs/a; echo b > docs/deep/b; \
    echo note > note; ln -s note link; chmod 700 docs/deep; echo theirs > ~/outside/a";

#[test]
fn odd_names_modes_and_empty_directories_come_back() {
    let world = world(
        r#"mkdir -p d/empty d/sub; cd d; touch nothing; echo x > sub/run; ln -s $'no \xff where' dangling
           chmod 710 empty; chmod 400 nothing; chmod 750 sub sub/run
           for name in -rf 'a b' $'new\nline' $'caf\xe9' 100%41 '*' é $(printf %0255d 0); do
             echo "$name" > "./$name"
           done"#,
    );
    let before = snapshot(&world.project);
    agent(&world, "rm -rf d");
    assert!(restore(&world, &[]).stdout.contains(r"d/caf\xe9"));
    assert_eq!(snapshot(&world.project), before);
}

#[rstest]
#[case::file_to_link("ln -s ~/outside/a note")]
#[case::file_to_dangling_link("ln -s ~/outside/new note")]
#[case::file_to_hard_link("ln ~/outside/a note")]
#[case::file_to_directory("mkdir -p note/in/empty; echo x > note/in/x; ln -s ~/outside note/out")]
#[case::link_to_file("echo x > link")]
#[case::directory_to_file("echo x > docs")]
#[case::directory_to_link("ln -s ~/outside docs")]
#[case::deeper_link("mkdir docs; ln -s ~/outside docs/deep")]
#[case::link_at_the_staged_name("ln -s ~/outside/a .undo.weave-tmp")]
fn what_has_appeared_is_replaced_and_not_followed(#[case] since: &str) {
    let world = world(TREE);
    let (before, outside) = (snapshot(&world.project), snapshot(&world.home.join("outside")));
    agent(&world, "rm -r docs note link");
    sh(&world, since);
    let mut replaced = snapshot(&world.project);
    replaced.remove(Path::new(".undo.weave-tmp"));
    let report = restore(&world, &["--json"]).json();
    assert_eq!(snapshot(&world.project), before);
    assert_eq!(snapshot(&world.home.join("outside")), outside);

    if let Some(id) = report["undo_id"].as_str() {
        restore(&world, &[id]);
    }
    let now = snapshot(&world.project);
    assert!(replaced.iter().all(|(name, was)| now.get(name) == Some(was)), "{now:?}");
}

#[test]
fn a_link_that_appears_while_the_user_ponders_is_not_followed() {
    let world = world(TREE);
    agent(&world, "rm docs/a");
    let mut command = world.command(crate::world::WEAVE);
    let piped = command.arg("undo").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.stderr(Stdio::null()).spawn().unwrap();
    let mut shown = BufReader::new(child.stdout.take().unwrap());
    shown.read_until(b'?', &mut Vec::new()).unwrap();
    sh(&world, "rm -r docs; ln -s ~/outside docs");
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_eq!(world.read("outside/a"), "theirs\n");
}

#[test]
fn a_link_outside_the_project_is_left_in_place() {
    let world = world(TREE);
    agent(&world, "rm ~/outside/a");
    sh(&world, "mv ~/outside ~/moved; ln -s moved ~/outside");
    let run = undo(&world, &[]);
    assert!(run.code == 2 && run.stderr.contains("no longer a directory"), "{run:?}");
    assert!(world.home.join("outside").is_symlink() && !world.home.join("moved/a").exists());
}

#[rstest]
#[case::pipe("mkfifo note")]
#[case::pipe_in_a_directory("mkdir note; echo x > note/x; mkfifo note/pipe")]
#[case::repository("mkdir -p note/.git; echo x > note/x")]
fn what_cannot_be_saved_stays_and_the_rest_comes_back(#[case] since: &str) {
    let world = world(TREE);
    agent(&world, "rm note docs/a");
    sh(&world, since);
    let expected = snapshot(&world.project);
    let run = undo(&world, &[]);
    assert!(run.code == 2 && run.stderr.contains("note cannot be restored"), "{run:?}");
    let mut now = snapshot(&world.project);
    assert_eq!(now.remove(Path::new("docs/a")).unwrap().1, b"a\n");
    assert_eq!(now, expected);
}

#[test]
fn two_hard_links_are_both_replaced() {
    let world = world("echo a > a; echo b > b");
    let before = snapshot(&world.project);
    agent(&world, "rm a b");
    sh(&world, "echo x > a; ln a b");
    restore(&world, &[]);
    assert_eq!(snapshot(&world.project), before);
}
