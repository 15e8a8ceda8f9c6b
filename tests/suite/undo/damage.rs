//! A damaged store says so, and gives back what is whole.

use rstest::rstest;

use super::*;

/// Changes a letter wherever the store holds `text`.
fn spoil(world: &World, text: &str) {
    let mut found = false;
    for path in stored(world, "") {
        let mut bytes = fs::read(&path).unwrap();
        if let Some(at) = bytes.windows(text.len()).position(|part| part == text.as_bytes()) {
            bytes[at + 1] ^= 1;
            fs::write(path, bytes).unwrap();
            found = true;
        }
    }
    assert!(found, "{text}");
}

fn numbered(files: usize) -> World {
    world(&format!("mkdir d; for n in $(seq {files}); do echo content-$n. > d/$n; done"))
}

#[rstest]
#[case::object(3, "content-2.")]
#[case::pack(20, "content-2.")]
#[case::line(3, "/d/2 ")]
fn one_spoilt_file_is_reported_and_the_others_come_back(#[case] files: usize, #[case] text: &str) {
    let world = numbered(files);
    let mut expected = snapshot(&world.project);
    expected.remove(Path::new("d/2"));
    agent(&world, "rm -r d");
    spoil(&world, text);
    let run = undo(&world, &[]);
    assert!(run.code == 2 && run.stderr.contains("damaged"), "{run:?}");
    assert_eq!(snapshot(&world.project), expected);
}

#[rstest]
fn any_file_of_the_store_may_be_emptied_cut_or_gone(
    #[values("truncate -s 0", "truncate -s 50", "rm")] harm: &str,
    #[values("saves", "packs")] area: &str,
) {
    let world = numbered(100);
    agent(&world, "echo new > d/1; rm d/[2-9]*");
    let harmed = snapshot(&world.project);
    sh(&world, &format!("{harm} {}", stored(&world, area)[0].display()));
    let run = undo(&world, &[]);
    assert_eq!(run.code, if (harm, area) == ("rm", "saves") { 1 } else { 2 }, "{run:?}");
    assert_eq!(snapshot(&world.project), harmed);
    assert_eq!((undo(&world, &["--list"]).code, undo(&world, &["--prune"]).code), (0, 0));
}

#[rstest]
#[case::object(1, 0)]
#[case::large_object(1, 2 << 20)]
#[case::pack(20, 0)]
fn a_save_does_not_rely_on_a_spoilt_copy(#[case] files: usize, #[case] padding: usize) {
    let world = numbered(files);
    sh(&world, &format!("head -c {padding} /dev/zero >> d/1; sleep 0.05"));
    let before = snapshot(&world.project);
    prompt(&world);
    spoil(&world, "content-1.");
    agent(&world, "rm -r d");
    restore(&world, &[]);
    assert_eq!(snapshot(&world.project), before);
}

#[test]
fn a_checkpoint_with_a_lost_line_overwrites_no_work() {
    let world = repository("echo committed > work");
    sh(&world, "echo mine > work");
    prompt(&world);
    spoil(&world, "/work ");
    assert_eq!(undo(&world, &["--turn"]).code, 2);
    assert_eq!(world.read("project/work"), "mine\n");
    assert_eq!(saves(&world)[0]["damaged"], true);
}

#[rstest]
#[case("project/.git/hooks/pre-commit")]
#[case("project/.GIT/config")]
#[case("project/d/../../planted")]
fn a_forged_record_writes_neither_in_git_nor_upwards(#[case] name: &str) {
    let world = numbered(1);
    agent(&world, "rm d/1");
    let record = stored(&world, "saves").remove(0);
    let forge = |line: &str| {
        let line = line[9..].replace("project/d/1 ", &format!("{name} "));
        format!("{} {line}\n", &blake3::hash(line.as_bytes()).to_hex()[..8])
    };
    let forged: String = fs::read_to_string(&record).unwrap().lines().map(forge).collect();
    fs::write(record, forged).unwrap();
    let run = undo(&world, &[]);
    assert!(run.stderr.contains("weave restores nothing there"), "{run:?}");
    assert!(!world.home.join(name).exists());
}
