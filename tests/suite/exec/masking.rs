//! The values of a secret file stay out of the output, and all else comes through as it was.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use rstest::rstest;

use super::{OPAQUE, SECRET, assert_refused, coding, hidden, prepare};
use crate::world::{Run, WEAVE, World, ward};

const MASKED: &str = "[masked]*********";

/// Starts a hidden line, which can go on reading standard input.
fn start(world: &World, line: &str) -> Child {
    let mut command = world.command(WEAVE);
    command.args(["exec", "-c", OPAQUE]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    send(&mut child, &format!("{line}\0"));
    child
}

fn send(child: &mut Child, text: &str) {
    child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
}

fn receive(child: &mut Child, length: usize) -> String {
    let mut bytes = vec![0; length];
    child.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[rstest]
#[case(".env", "API_KEY=sk-test-abc123", "sk-test-abc123", true)]
#[case(".env", "export DB_PASS='two words: #1'", "two words: #1", true)]
#[case(".env", "\u{feff}UPSTREAM=kept-out-of-sight\r", "kept-out-of-sight", true)]
#[case(".env", "DATABASE_URL=postgres://app:hunter22@localhost/app", "hunter22", true)]
#[case(".env", "HOOK_URL=https://example.com/T0/x7Kq2mZ9pL4vB8nR3w", "x7Kq2mZ9pL4vB8nR3w", true)]
#[case("secrets/token", "bare-value-alone", "bare-value-alone", true)]
#[case("a.tfstate", r#"{"password": "orange-tree-77"}"#, "orange-tree-77", true)]
#[case(".env", "PORT=8000\nNODE_ENV=development", "PORT=8000\nNODE_ENV=development", false)]
#[case(".env", "APP_NAME=the-shop-front\nCDN=cdn.example.com", "the-shop-front", false)]
#[case(".env", "DB_PASSWORD=postgres", "postgres", false)]
fn which_values_are_masked(
    #[case] file: &str,
    #[case] content: &str,
    #[case] value: &str,
    #[case] is_masked: bool,
) {
    let world = coding();
    world.write(&format!("project/{file}"), format!("{content}\n"));
    let run = hidden(&world, &format!("cat {file}; cat {file} >&2"));
    assert_eq!((run.stdout.len(), &run.stdout), (content.len() + 1, &run.stderr));
    assert_eq!(!run.stdout.contains(value), is_masked, "{run:?}");
}

#[test]
fn a_prompt_is_shown_and_a_value_in_two_parts_is_not() {
    let line = ". ./.env; printf ok; read; printf ' %s' ${API_KEY::9}; read; echo ${API_KEY:9}";
    let world = coding();
    let mut child = start(&world, line);
    // Its last letter is the first of the value.
    assert_eq!(receive(&mut child, 2), "ok");
    send(&mut child, "\n");
    assert_eq!(receive(&mut child, 1), " ");
    send(&mut child, "\n");
    assert_eq!(receive(&mut child, MASKED.len()), MASKED);
    child.wait().unwrap();
}

#[test]
fn a_background_job_is_masked_after_the_command_has_ended() {
    let world = coding();
    let mut child = start(&world, "{ read; cut -d= -f2 .env | tail -1; } <&0 &");
    let mut input = child.stdin.take().unwrap();
    assert!(child.wait().unwrap().success());
    input.write_all(b"\n").unwrap();
    let rest = std::io::read_to_string(child.stdout.unwrap()).unwrap();
    assert_eq!(rest, format!("{MASKED}\n"));
}

#[test]
fn a_reader_that_leaves_ends_the_command() {
    let world = coding();
    let mut child = start(&world, "yes");
    assert_eq!(receive(&mut child, 2), "y\n");
    drop(child.stdout.take());
    assert!(!child.wait().unwrap().success());
}

#[test]
fn one_file_for_both_streams_keeps_their_order_and_an_archive_stays_whole() {
    let world = coding();
    world.write("job", "for n in $(seq 100); do echo $n >&$((n % 2 + 1)); done");
    world.write("pack", "head -c 200000 /dev/urandom > noise; tar cf - .env noise");
    let exec = format!("{WEAVE} exec -c \"$0\"");
    let line = format!(
        "{exec} < ~/job > ~/both 2>&1; seq 100 | cmp - ~/both; {exec} < ~/pack > ~/a.tar
         tar xOf ~/a.tar noise | cmp - noise; tar xOf ~/a.tar .env"
    );
    let run = Run::of(world.command("bash").args(["-ec", &line, OPAQUE]), "");
    assert_eq!(run.stdout, format!("PORT=8000\nAPI_KEY={MASKED}\n"), "{run:?}");
}

#[test]
fn a_terminal_is_the_command_s_own() {
    let world = coding();
    world.write("job", "test -t 1 && cat .env");
    let line = format!("{WEAVE} exec -c {} < ~/job", shellwords::escape(OPAQUE));
    let run = Run::of(world.command("script").args(["-qec", &line, "/dev/null"]), "");
    assert!(run.stdout.contains(SECRET), "{run:?}");
}

#[test]
fn a_package_s_own_policy_masks_too() {
    let world = World::new();
    let rule = "## Filesystem\ndeny:\n  - read: .env\n    when: revealed\ndefault: allow";
    world.write("project/pkg/WARD.md", ward(rule));
    world.write("project/pkg/.env", format!("KEY={SECRET}\n"));
    assert_eq!(hidden(&world, "cat pkg/.env").stdout, format!("KEY={MASKED}\n"));
}

#[test]
fn a_file_that_is_too_large_to_mask_does_not_open() {
    let world = coding();
    prepare(&world, &format!("truncate -s {} a.tfstate", (16 << 20) + 1));
    assert_refused(&hidden(&world, "cat a.tfstate"), "over 16 MiB");
}
