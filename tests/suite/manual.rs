//! The README's commands and the manual's sample policies do what the text says.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::world::{Run, WEAVE, World};

const README: &str = include_str!("../../README.md");

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([root.join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let events: Vec<Event> = Parser::new(page).collect();
    let opens = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if **info == *language);
    let text = |event: &Event| match event {
        Event::Text(text) => Some(text.to_string()),
        _ => None,
    };
    events.split(opens).skip(1).map(|rest| rest.iter().map_while(text).collect()).collect()
}

/// Runs one line of the README, which may only start weave.
fn type_in(world: &World, line: &str) -> Run {
    let words = shellwords::split(line.split(" #").next().unwrap()).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (["weave", args @ ..] | ["cargo", "run", "-q", "--", args @ ..]) = words.as_slice() else {
        panic!("{line} does not run weave");
    };
    Run::of(world.command(WEAVE).args(args), "")
}

#[test]
fn the_first_example_prints_what_is_shown() {
    let block = &blocks(README, "console")[0];
    let (command, shown) = block.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    assert_eq!(type_in(&World::new(), command).stdout, shown);
}

#[test]
fn the_loss_is_undone_as_shown() {
    let world = World::furnished();
    world.weave(&["policy", "init"]);
    for name in ["ideas", "todo"] {
        world.write(&format!("project/notes/{name}.md"), name);
    }
    assert_eq!(world.bash("rm -rf notes"), "allow");
    fs::remove_dir_all(world.project.join("notes")).unwrap();

    let blocks = blocks(README, "console");
    let block = blocks.iter().find(|block| block.starts_with("$ weave undo")).unwrap();
    let (command, shown) = block.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    // Less the id, the age and the date.
    let lasting = |text: &str| {
        let (call, rest) = text.split_once("before ").unwrap().1.split_once('(').unwrap();
        format!("{call}{}", rest.split_once("UTC").unwrap().1)
    };
    assert_eq!(lasting(&type_in(&world, command).stdout), lasting(shown));
    assert_eq!(world.read("project/notes/todo.md"), "todo");
}

#[test]
fn the_steps_to_guard_a_project_work_from_an_empty_home() {
    let world = World::new();
    let codes: Vec<i32> =
        blocks(README, "sh")[0].lines().map(|line| type_in(&world, line).code).collect();
    assert_eq!(codes, [0, 0, 0, 1, 0, 0]);
    assert!(!world.home.join(".claude").exists());
}

#[test]
fn the_table_of_verdicts_is_true() {
    let world = World::furnished();
    world.weave(&["policy", "init"]);
    let rows: Vec<_> =
        README.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(rows.len() > 5);
    for (command, rest) in rows {
        assert_eq!(
            world.bash(&command.replace("\\|", "|")),
            rest.split(' ').next().unwrap(),
            "{command}"
        );
    }
}

#[test]
fn sample_policies_validate_without_a_warning() {
    let samples: Vec<String> =
        pages().iter().flat_map(|(_, page)| blocks(page, "markdown")).collect();
    assert!(samples.len() >= 3);
    for sample in samples {
        let run = World::new().with_policy(&sample).weave(&["validate"]);
        assert_eq!(
            (run.code, (run.stdout + &run.stderr).as_str()),
            (0, "WARD.md: valid\n"),
            "{sample}"
        );
    }
}

#[test]
fn the_sample_cases_hold_under_the_default_preset() {
    let world = World::new();
    world.write("project/cases.yaml", &blocks(include_str!("../../docs/cli.md"), "yaml")[0]);
    let run = world.weave(&["test", "--preset", "coding", "--cases", "cases.yaml"]);
    assert_eq!(run.stdout, "4 passed, 0 failed\n");
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.contains("://") || target.exists(), "{dest_url} in {path:?}");
            let heading = format!("# {}\n", anchor.replace('-', " "));
            let found = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .to_lowercase()
                    .replace(['\'', ','], "")
                    .replace('-', " ")
                    .contains(&heading)
            };
            assert!(anchor.is_empty() || file.contains("://") || found(), "{dest_url} in {path:?}");
        }
    }
}
