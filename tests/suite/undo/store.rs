//! What the store keeps, and for how long.

use std::thread;

use rstest::rstest;

use super::*;

fn bytes_in(world: &World) -> usize {
    snapshot(&store(world)).values().map(|(_, bytes)| bytes.len()).sum()
}

fn holds(world: &World, text: &str) -> bool {
    snapshot(&store(world)).values().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
}

#[rstest]
#[case::large(1, 2 << 20)]
#[case::small(1, 100_000)]
#[case::packed(20, 10_000)]
fn content_is_stored_once_and_privately(#[case] files: usize, #[case] size: usize) {
    let make =
        format!("mkdir a; for n in $(seq {files}); do head -c {size} /dev/urandom > a/$n; done");
    let world = world(&format!("{make}; cp -r a b; chmod 666 a/1"));
    prompt(&world);
    agent(&world, "rm -r a b");
    assert!((files * size..files * size * 3 / 2).contains(&bytes_in(&world)));
    let state = snapshot(&world.home.join(".local/state"));
    assert!(state.values().all(|(mode, _)| mode & 0o77 == 0));
}

#[test]
fn checkpoints_share_their_lists() {
    let world = world("mkdir many; cd many; touch $(seq 2000)");
    // Until the files' times are settled, each list is another.
    sh(&world, "sleep 0.05");
    prompt(&world);
    let first = bytes_in(&world);
    prompt(&world);
    assert!(bytes_in(&world) < first * 5 / 4);
}

#[test]
fn a_change_that_keeps_size_and_time_is_seen() {
    let world = world("echo 1 > a; touch -d yesterday ~/time; touch -r ~/time a");
    prompt(&world);
    sh(&world, "echo 2 > a; touch -r ~/time a");
    prompt(&world);
    sh(&world, "rm a");
    restore(&world, &["--turn"]);
    assert_eq!(world.read("project/a"), "2\n");
}

#[test]
fn sixteen_hooks_and_evictions_at_once_lose_nothing() {
    let world =
        world("for n in $(seq 16); do mkdir $n; echo $n > $n/own; echo all > $n/same; done");
    let before = snapshot(&world.project);
    prompt(&world);
    age(&world, 1);
    thread::scope(|scope| {
        let world = &world;
        scope.spawn(move || (0..4).for_each(|_| drop(restore(world, &["--prune"]))));
        for number in 1..=16 {
            // On a busy machine a hook may run out of time, and then has to ask.
            let is_saved = move || world.bash(&format!("rm -r {number}")) == "allow";
            scope.spawn(move || assert!((0..5).any(|_| is_saved())));
        }
    });
    sh(&world, "rm -r $(seq 16)");
    for _ in 0..16 {
        restore(&world, &[]);
    }
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn an_old_save_goes_with_all_that_only_it_holds() {
    let world = world("mkdir d; for n in $(seq 100); do echo content-$n. > d/$n; done");
    prompt(&world);
    sh(&world, "rm d/7");
    prompt(&world);
    let before = snapshot(&world.project);
    age(&world, 1);
    assert!(holds(&world, "content-7."));
    agent(&world, "rm d/1");
    assert!(saves(&world).len() == 2 && !holds(&world, "content-7."));
    sh(&world, "rm -r d");
    restore(&world, &["--turn"]);
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn past_its_size_the_oldest_saves_go_but_never_the_newest() {
    let world = world("for n in 1 2 3 4 12; do head -c ${n}00000 /dev/urandom > $n; done");
    world.write(".config/weave/undo.json", "\u{feff}{\"maxMiB\": 1}\r\n");
    let calls = || Vec::from_iter(saves(&world).iter().map(|save| save["call"].clone()));
    for name in [4, 3, 2] {
        agent(&world, &format!("rm {name}"));
    }
    assert_eq!(calls(), ["rm 4", "rm 3", "rm 2"]);
    sh(&world, "head -c 200000 /dev/urandom > 1");
    agent(&world, "rm 1");
    restore(&world, &["--prune"]);
    assert_eq!(calls(), ["rm 3", "rm 2", "rm 1"]);
    agent(&world, "rm 12");
    restore(&world, &["--prune"]);
    assert_eq!(calls(), ["rm 12"]);
    restore(&world, &[]);
}

#[rstest]
#[case::longer(r#"{"maxDays": 60}"#, 0)]
#[case::misspelt(r#"{"days": 60}"#, 2)]
#[case::zero(r#"{"maxDays": 0}"#, 2)]
#[case::no_json("60 days", 2)]
#[case::too_large(&format!("{{}}{}", " ".repeat(64 << 10)), 2)]
fn settings_that_keep_more_or_are_broken_evict_nothing(#[case] text: &str, #[case] code: i32) {
    let world = world("echo a > a; echo b > b");
    agent(&world, "rm a");
    world.write(".config/weave/undo.json", text);
    age(&world, 1);
    agent(&world, "rm b");
    assert_eq!((undo(&world, &["--prune"]).code, saves(&world).len()), (code, 2));
    assert_eq!(world.weave(&["status"]).stdout.contains("undo.json"), code != 0);
}

#[test]
fn a_store_that_cannot_be_evicted_stops_growing() {
    let world = world("echo a > a; echo b > b");
    agent(&world, "rm a");
    world.write(".config/weave/undo.json", "broken");
    fs::write(store(&world).join("tally"), format!("bytes {}\n", (4_u64 << 30) + 1)).unwrap();
    assert_eq!(world.bash("rm b"), "ask");
}
