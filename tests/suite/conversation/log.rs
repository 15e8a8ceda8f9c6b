use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rstest::rstest;
use serde_json::{Value, json};

use super::{ENV_DENIED, TOKEN, in_parallel, with, world};
use crate::world::{Run, WEAVE, World, ward};

fn subjects(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["subject"].as_str().unwrap()).collect()
}

fn append(world: &World, bytes: impl AsRef<[u8]>) {
    let mut log = fs::File::options().append(true).open(world.state("log.jsonl")).unwrap();
    log.write_all(bytes.as_ref()).unwrap();
}

/// Takes the log past the size at which it is rotated.
fn fill(world: &World) {
    append(world, format!("{}\n", "x".repeat(1 << 16)).repeat(65));
}

#[test]
fn a_decision_is_one_line_with_its_rule() {
    let world = world(ENV_DENIED);
    world.before(&world.read_call(".env"));
    let [record] = &world.logged(&[])[..] else { panic!("not one record") };
    let fields = ["decision", "harness", "tool", "subject"].map(|key| record[key].clone());
    assert_eq!(fields, ["deny", "claude-code", "Read", ".env"]);
    assert_eq!(
        (&record["rule"]["text"], &record["rule"]["line"]),
        (&json!("deny read: .env"), &json!(7))
    );
    let table = world.weave(&["log"]).stdout;
    assert!(table.contains("deny read: .env (~/project/WARD.md:7)"), "{table}");
}

#[test]
fn plain_rules_write_only_a_private_log() {
    let world = world(ENV_DENIED);
    fs::create_dir_all(world.home.join(".local/state/weave")).unwrap();
    let call = world.read_call("notes.md");
    world.prompt(json!({}));
    world.before(&call);
    world.after(&call, json!("text"));
    let mode = |name| fs::metadata(world.state(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(".."), mode("."), mode("log.jsonl")], [0o700, 0o700, 0o600]);
    assert_eq!(fs::read_dir(world.state("")).unwrap().count(), 1);
}

#[test]
fn no_policy_or_a_dry_run_writes_nothing() {
    let world = World::new();
    world.before(&world.read_call("notes.md"));
    let world = world.with_policy(ward("## Limits\nmaxToolCalls: 0"));
    let args = ["hook", "--dry-run", "--agent", "codex"];
    assert_eq!(
        world.weave_with_input(&args, world.shell_call("ls").to_string()).decision(),
        "deny"
    );
    assert!(!world.home.join(".local").exists());
}

#[test]
fn another_format_is_left_alone() {
    let world = world(ENV_DENIED);
    world.write(".local/state/weave/v2/log.jsonl", "newer\n");
    world.reads(1);
    world.weave(&["reset", "--all"]);
    assert_eq!(world.logged(&[]).len(), 1);
    assert_eq!(world.read(".local/state/weave/v2/log.jsonl"), "newer\n");
}

#[rstest]
#[case::token(&format!("GH={TOKEN} gh api user"), "GH=[masked] gh api user")]
#[case::variable("PGPASSWORD=hunter2 psql", "PGPASSWORD=[masked] psql")]
#[case::quoted("DB_PASS='two words' make", "DB_PASS='[masked]' make")]
#[case::key("export STRIPE_KEY=abc", "export STRIPE_KEY=[masked]")]
#[case::option("tool --api-key abc --x", "tool --api-key [masked] --x")]
#[case::header("x -H 'Authorization: Bearer abc'", "x -H 'Authorization: Bearer [masked]'")]
#[case::key_header("x -H 'X-Api-Key: abc'", "x -H 'X-Api-Key: [masked]'")]
#[case::json(r#"x -d '{"password":"abc"}'"#, r#"x -d '{"password":"[masked]"}'"#)]
#[case::url(
    "x https://me:abc@a.example/?token=abc",
    "x https://me:[masked]@a.example/?token=[masked]"
)]
#[case::user("x -u me:abc", "x -u me:[masked]")]
#[case::mysql("mysql -u root -pabc db", "mysql -u root -p[masked] db")]
#[case::reference("TOKEN=$TOKEN make", "TOKEN=$TOKEN make")]
#[case::ids("docker run -u 1000:1000 -p 80:80 x", "docker run -u 1000:1000 -p 80:80 x")]
#[case::prose("echo 'fix token: parser'", "echo 'fix token: parser'")]
#[case::search("grep -r password= src", "grep -r password= src")]
fn secrets_are_masked(#[case] command: &str, #[case] logged: &str) {
    let world = world(ENV_DENIED);
    world.before(&world.shell_call(command));
    let records = world.logged(&[]);
    assert_eq!(subjects(&records), [logged]);
    assert_eq!(records[0]["replay"].is_object(), command == logged);
}

#[test]
fn a_long_call_is_cut_after_it_is_masked() {
    let world = world(ENV_DENIED);
    world.before(&world.shell_call(&format!(
        "echo {} {TOKEN} {}",
        "é".repeat(1980),
        "y ".repeat(4500)
    )));
    assert_eq!(subjects(&world.logged(&[]))[0].chars().count(), 2000);
    let stored = fs::read_to_string(world.state("log.jsonl")).unwrap();
    assert!(!stored.contains(&TOKEN[..8]) && stored.len() < 5000, "{stored}");
}

#[rstest]
fn no_escape_reaches_the_screen(
    #[values(&["log"][..], &["log", "--json"], &["log", "--stats"], &["approve"])] args: &[&str],
) {
    let world = world("## Capabilities\ndefault: ask").with_var("CLICOLOR_FORCE", "1");
    let hostile = "a\u{1b}]0;title\u{7}\u{9b}2J\r\u{202e}b";
    world.before_in("codex", &world.new_call(hostile, json!({ "text": hostile })));
    let shown = world.weave(args).stdout;
    assert!(shown.contains("codex"), "{shown}");
    assert!(!shown.contains("\u{1b}]") && !shown.contains(['\u{7}', '\u{9b}', '\r', '\u{202e}']));
}

#[test]
fn parallel_hooks_lose_no_line_across_a_rotation() {
    let world = world(ENV_DENIED);
    world.before(&world.read_call("first"));
    fill(&world);
    in_parallel(48, |n| world.before(&world.read_call(&n.to_string())));
    let records = world.logged(&[]);
    assert_eq!((records.len(), BTreeSet::from_iter(subjects(&records)).len()), (49, 49));
    assert!(world.state("log.1.jsonl").exists() && !world.state("log.2.jsonl").exists());
}

#[test]
fn only_the_oldest_file_is_dropped() {
    let world = world(ENV_DENIED);
    for n in 0..5 {
        world.before(&world.read_call(&format!("{n}a")));
        fill(&world);
        world.before(&world.read_call(&format!("{n}b")));
    }
    assert_eq!(subjects(&world.logged(&[])), ["2a", "2b", "3a", "3b", "4a", "4b"]);
}

#[test]
fn a_torn_line_costs_no_other() {
    let world = world(ENV_DENIED);
    world.before(&world.read_call("before"));
    append(&world, &fs::read(world.state("log.jsonl")).unwrap()[..70]);
    assert_eq!(subjects(&world.logged(&[])), ["before"]);
    world.before(&world.read_call("after"));
    assert_eq!(subjects(&world.logged(&[])), ["before", "after"]);
}

#[test]
fn a_full_disk_changes_no_verdict_and_loses_nothing() {
    let world = world(&format!("{ENV_DENIED}## Limits\nmaxToolCalls: 2"));
    world.reads(1);
    // Every write to a file now fails, as it does on a full disk.
    let full = |path| {
        let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook";
        Run::of(world.command("sh").args(["-c", script, WEAVE]), world.read_call(path).to_string())
    };
    assert_eq!(full(".env").decision(), "deny");
    let harmless = full("notes.md");
    assert_eq!(harmless.decision(), "allow");
    assert!(harmless.for_user().contains("not being kept"), "{harmless:?}");
    assert_eq!(world.logged(&[]).len(), 1);
    assert_eq!(world.reads(2), ["allow", "ask"]);
}

#[test]
fn a_fifo_in_place_of_the_log_holds_nothing_up() {
    let world = world(ENV_DENIED);
    fs::create_dir_all(world.state("")).unwrap();
    assert_eq!(Run::of(world.command("mkfifo").arg(world.state("log.jsonl")), "").code, 0);
    assert_eq!(world.before(&world.read_call(".env")).decision(), "deny");
    let run = world.weave(&["log"]);
    assert!(run.code == 2 && run.stderr.contains("log.jsonl: not a regular file"), "{run:?}");
}

#[rstest]
#[case(&["--decision", "deny"], &[".env"])]
#[case(&["--decision", "allow,ask"], &["ls", "other"])]
#[case(&["--agent", "codex"], &["ls"])]
#[case(&["--project"], &[".env", "ls"])]
#[case(&["--project", "../other"], &["other"])]
#[case(&["--since", "1h", "-n", "1"], &["other"])]
#[case(&["--since", "2999-01-01"], &[])]
#[case(&["--until", "2001-01-01 10:30"], &[])]
fn filters(#[case] args: &[&str], #[case] wanted: &[&str]) {
    let world = world(ENV_DENIED);
    let other = world.write("other/WARD.md", ward(ENV_DENIED));
    world.before(&world.read_call(".env"));
    world.before_in("codex", &world.shell_call("ls"));
    world.before(&with(world.read_call("other"), "cwd", other.parent().unwrap().to_str()));
    assert_eq!(subjects(&world.logged(args)), wanted);
}

#[test]
fn stats_put_the_busiest_rule_first() {
    let world = world("## Filesystem\ndeny:\n  - read: a\n  - read: b\ndefault: allow");
    for path in ["a", "b", "b", "c"] {
        world.before(&world.read_call(path));
    }
    let stats = world.weave(&["log", "--stats", "--json"]).json();
    assert_eq!([&stats["calls"], &stats["deny"], &stats["rules"][0]["count"]], [4, 3, 2]);
    assert_eq!(stats["rules"][0]["rule"]["text"], "deny read: b");
}

#[test]
fn follow_goes_on_through_a_rotation() {
    let world = world(ENV_DENIED);
    world.before(&world.read_call("old"));
    // The time limit turns a missed line into a failure, where it would otherwise hang.
    let script = "exec perl -e 'alarm 60; exec @ARGV' \"$0\" log --follow --json";
    let mut command = world.command("sh");
    let mut child = command.args(["-c", script, WEAVE]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["subject"], "old");
    fill(&world);
    for name in ["last of its file", "first of the next"] {
        world.before(&world.read_call(name));
        assert_eq!(next()["subject"], name);
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn replay_shows_what_an_edit_would_change() {
    let world = world(&format!("{ENV_DENIED}## Limits\nmaxToolCalls: 1"));
    for path in [".env", "a.key", "notes.md", TOKEN] {
        world.before(&world.read_call(path));
    }
    let same = world.weave(&["log", "--replay", "--json"]).json();
    assert_eq!(same, json!({ "replayed": 3, "skipped": 1, "changed": [] }));

    world.write("project/next.md", ward(&ENV_DENIED.replace(".env", "'*.key'")));
    let shown = world.weave(&["log", "--replay", "--policy", "next.md"]).stdout;
    for part in ["deny  -> allow  Read  .env", "allow -> deny   Read  a.key", "2 of 3", "masked: 1"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert_eq!(world.weave(&["log", "--replay", "--policy", "missing.md"]).code, 2);
}

#[rstest]
#[case("redis-cli -a tulip ping")]
#[case("unzip -P tulip a.zip")]
#[case("echo tulip | sudo -S ls")]
#[case("echo tulip | docker login -u me --password-stdin")]
#[case("aws configure set aws_secret_access_key tulip")]
#[case("npm config set //a.example/:_authToken 'tulip'")]
#[case("gh secret set A --body \"tulip\"")]
#[case("curl 'https://a.example/?key=tulip&q=1'")]
#[case("curl -ume:tulip a.example")]
#[case("curl -H 'Cookie: tulip; id=tulip' a.example")]
#[case("git clone https://me:tulip@tulip@a.example/x")]
#[case("openssl enc -pass pass:tulip")]
#[case("psql -c \"ALTER USER a PASSWORD 'tulip'\"")]
#[case("mysql -e \"CREATE USER a IDENTIFIED BY 'tulip'\"")]
fn a_password_is_known_by_its_place(#[case] command: &str) {
    let world = world(ENV_DENIED);
    world.before(&world.shell_call(command));
    let record = world.logged(&[]).remove(0);
    assert!(record["subject"].as_str().unwrap().contains("[masked]"), "{record}");
    assert!(!record.to_string().contains("tulip"), "{record}");
}

#[rstest]
#[case("echo hello | sudo tee a")]
#[case("echo \"$TOKEN\" | docker login --password-stdin")]
#[case("npm config set fund false")]
#[case("ls -a src && grep -P a b && sort -u a")]
#[case("git clone ssh://git@a.example:22/x@v1")]
fn what_only_looks_like_one_stays(#[case] command: &str) {
    let world = world(ENV_DENIED);
    world.before(&world.shell_call(command));
    assert_eq!(world.logged(&[])[0]["subject"], command);
}
