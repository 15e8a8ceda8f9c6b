//! Real faults, put into the binary's system calls by strace.

use rstest::rstest;

use super::*;
use crate::world::WEAVE;

/// Those that change the disk. A `?` lets strace pass over one that the machine lacks.
const CHANGES: &str = "write fdatasync fsync fchmod ?mkdir mkdirat ?rename ?renameat renameat2 \
    ?unlink unlinkat ?rmdir symlinkat";
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

/// Runs weave, and returns the calls that were traced too.
fn traced(world: &World, options: &[&str], args: &[&str], stdin: &str) -> (Run, String) {
    let log = world.home.with_file_name("trace");
    world.command("strace").arg("-V").output().expect("these tests need strace");
    let mut strace = world.command("strace");
    let run = Run::of(strace.arg("-yo").arg(&log).args(options).arg(WEAVE).args(args), stdin);
    assert!(!run.stderr.contains("strace:") && !run.stderr.contains("panicked"), "{run:?}");
    (run, fs::read_to_string(log).unwrap())
}

/// Runs weave once for each change that it makes to the disk, with `fault` at that one, and each
/// time from the same state.
fn at_every_change(world: &World, fault: &str, args: &[&str], stdin: &str, check: impl Fn(&Run)) {
    sh(world, "cp -a ~ ~/../start");
    let reset = || sh(world, "cd ~/..; rm -rf home; cp -a start home");
    let all = format!("trace={}", Vec::from_iter(CHANGES.split_whitespace()).join(","));
    reset();
    let (_, trace) = traced(world, &["-e", &all], args, stdin);
    let mut points = 0;
    for call in CHANGES.split_whitespace().map(|call| call.trim_start_matches('?')) {
        let made = trace.lines().filter(|line| line.starts_with(&format!("{call}(")));
        for (index, _) in made.enumerate().filter(|(_, line)| !line.contains("<pipe:")) {
            reset();
            let inject = format!("inject={call}:{fault}:when={}", index + 1);
            let (run, trace) = traced(world, &["-e", &all, "-e", &inject], args, stdin);
            points +=
                usize::from(trace.contains("INJECTED") || trace.contains("killed by SIGKILL"));
            println!("{inject}");
            check(&run);
        }
    }
    assert!(points >= 10, "only {points} faults were injected");
}

#[rstest]
fn a_fault_in_a_save_leaves_earlier_saves_whole(#[values(KILL, FULL_DISK)] fault: &str) {
    let world = world(
        "mkdir d; echo early | tee early d/same; for n in $(seq 9); do echo $n > d/$n; done
         head -c 1100000 /dev/zero > d/large",
    );
    let before = snapshot(&world.project);
    agent(&world, "rm early");
    at_every_change(&world, fault, &["hook"], &shell_payload(&world, "rm -r d"), |run| {
        // What the hook lets pass is saved. After any other end, the next hook saves it.
        if run.code != 0 || run.decision() != "allow" {
            assert_eq!(world.bash("rm -r d"), "allow");
        }
        fs::remove_dir_all(world.project.join("d")).unwrap();
        restore(&world, &[]);
        restore(&world, &[]);
        assert_eq!(snapshot(&world.project), before);
    });
}

#[rstest]
fn a_fault_in_a_restore_loses_neither_version(#[values(KILL, FULL_DISK)] fault: &str) {
    let world = world("mkdir d; echo old | tee d/a b c; ln -s b link");
    let before = snapshot(&world.project);
    agent(&world, "rm -r d b c link");
    sh(&world, "echo newer-b > b; mkdir c; echo newer-c > c/x");
    let id = ids(&world).remove(0);
    at_every_change(&world, fault, &["undo", "--yes"], "", |_| {
        for (name, newer) in [("b", "newer-b\n"), ("c/x", "newer-c\n")] {
            if fs::read_to_string(world.project.join(name)).is_ok_and(|now| now == newer) {
                continue;
            }
            let listed = world.weave(&["undo", "--list", "--json", "--", name]).stdout;
            let is_stored = stored(&world, "objects")
                .iter()
                .any(|it| fs::read(it).unwrap() == newer.as_bytes());
            assert!(listed.contains("\"kind\": \"undo\"") && is_stored, "{name}: {listed}");
        }
        assert_ne!(undo(&world, &[&id]).code, 2);
        assert_eq!(snapshot(&world.project), before);
    });
}

#[rstest]
fn a_fault_in_an_eviction_leaves_the_other_saves_whole(#[values(KILL, FULL_DISK)] fault: &str) {
    let world = world("mkdir d; for n in $(seq 70); do echo $n > d/$n; done; echo gone > gone");
    agent(&world, "rm gone");
    prompt(&world);
    sh(&world, "rm d/1");
    prompt(&world);
    let before = snapshot(&world.project);
    sh(&world, "rm -r d");
    age(&world, 2);
    at_every_change(&world, fault, &["undo", "--prune"], "", |_| {
        assert!(saves(&world).iter().all(|save| save["damaged"] == false));
        restore(&world, &["--prune"]);
        restore(&world, &["--turn"]);
        assert_eq!(snapshot(&world.project), before);
    });
}

#[rstest]
fn a_failed_read_makes_eviction_stop_and_not_guess(#[values("saves", "packs")] area: &str) {
    let world = world("mkdir d; for n in $(seq 70); do echo $n > d/$n; done");
    let before = snapshot(&world.project);
    agent(&world, "rm -r d");
    let file = stored(&world, area).remove(0);
    let options = ["-P", file.to_str().unwrap(), "-e", "inject=read:error=EIO"];
    assert_eq!(traced(&world, &options, &["undo", "--prune"], "").0.code, 2);
    restore(&world, &[]);
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn a_record_gets_its_name_after_all_that_it_needs_is_synced() {
    let world = world("echo a > a; echo b > b");
    agent(&world, "rm a");
    let options = ["-e", "trace=/sync|rename"];
    let (_, trace) = traced(&world, &options, &["hook"], &shell_payload(&world, "rm b"));
    let step = |line: &str| {
        let area = line.rsplit_once("undo/v1/")?.1.split(['/', '>']).next()?;
        Some(format!("{} {area}", if line.starts_with("rename") { "name" } else { "sync" }))
    };
    assert_eq!(
        Vec::from_iter(trace.lines().filter_map(step)).join(", "),
        "sync tmp, name objects, sync objects, sync packs, sync tmp, name saves, sync saves"
    );
}

#[rstest]
#[case::once("1", "allow")]
#[case::every_time("1+", "ask")]
fn a_file_that_shrinks_while_it_is_read_is_read_again(#[case] when: &str, #[case] expected: &str) {
    let world = world("head -c 300000 /dev/urandom > draft");
    let (before, draft) = (snapshot(&world.project), world.project.join("draft"));
    let inject = format!("inject=read:retval=0:when={when}");
    let options = ["-P", draft.to_str().unwrap(), "-e", &inject];
    let (run, _) = traced(&world, &options, &["hook"], &shell_payload(&world, "rm draft"));
    assert_eq!(run.decision(), expected);
    fs::remove_file(draft).unwrap();
    undo(&world, &[]);
    assert_eq!(snapshot(&world.project) == before, expected == "allow");
}

#[test]
fn an_unchanged_file_is_not_read_again() {
    let world = world("echo a > kept; echo b > edited; sleep 0.05");
    prompt(&world);
    sh(&world, "echo c > edited");
    let payload = json!({
        "session_id": "conversation", "cwd": world.project,
        "hook_event_name": "UserPromptSubmit", "prompt": "Go on",
    });
    let args = ["hook", "prompt-submit"];
    let (_, trace) = traced(&world, &["-e", "trace=read"], &args, &payload.to_string());
    assert!(trace.contains("project/edited>") && !trace.contains("project/kept>"), "{trace}");
}

#[test]
fn past_the_limit_on_file_size_a_save_asks_and_a_restore_replaces_nothing() {
    let world = world("head -c 200000 /dev/urandom > a; echo small > b");
    let limited = |args: &str, stdin: &str| {
        Run::of(
            world.command("sh").args(["-c", &format!("ulimit -f 100; exec {WEAVE} {args}")]),
            stdin,
        )
    };
    assert_eq!(limited("hook", &shell_payload(&world, "rm a")).decision(), "ask");
    agent(&world, "rm b; echo new > a");
    assert_eq!(limited("undo --yes", "").code, 2);
    assert_eq!(world.read("project/a") + &world.read("project/b"), "new\nsmall\n");
}
