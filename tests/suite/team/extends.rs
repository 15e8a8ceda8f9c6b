use rstest::rstest;
use serde_json::{Value, json};
use weave_ward::{Call, Decision, Gate, Host, Policy};

use super::{assert_verdicts, commit_all, sh, told_after, tried};
use crate::world::{World, deny, ward};

fn extending(entries: &str) -> String {
    ward(&format!("## X-Weave\n```yaml\nextends: [{entries}]\n```\n"))
}

/// A project that extends `base/rules.md`, which denies writes to `./config`.
fn with_base(own_sections: &str) -> World {
    let world = World::new().with_policy(extending("../base/rules.md") + own_sections);
    world.write("base/rules.md", deny(&["write: ./config/**"]));
    world
}

fn start(world: &World) -> String {
    let payload =
        json!({ "session_id": "a", "cwd": world.project, "hook_event_name": "SessionStart" });
    world.weave_with_input(&["hook", "session-start"], payload.to_string()).stdout
}

#[test]
fn patterns_start_from_the_extending_policy_and_reasons_cite_the_base() {
    let world = with_base("");
    assert_verdicts(&world, "project", "deny touch config/a\nallow touch ../base/config/a");
    let rule = &tried(&world, "project", "touch config/a")["rule"];
    assert_eq!(rule["file"], json!(world.home.join("base/rules.md")));
    assert_eq!(rule["line"], 8);
    assert_eq!(world.weave(&["check", "fs", "write", "config/a"]).code, 1);
}

#[rstest]
#[case::one_value("extends: preset:coding")]
#[case::list("extends:\n  - preset:coding")]
#[case::spaced("Extends:\n  - Preset: Coding")]
#[case::quoted("extends: ['preset:coding', \"preset:coding\"]")]
#[case::home("extends: ~/base/a b.md")]
#[case::variable("extends: [$HOME/base/a b.md]")]
#[case::absolute("extends: [/home/dev/base/a b.md]")]
#[case::chain("extends: [../base/chain.md]")]
#[case::link_to_a_chain("extends: [./link.md]")]
#[case::diamond("extends: [../base/chain.md, ../base/a b.md, link.md]")]
fn an_entry_is_followed(#[case] key: &str) {
    let world = World::new();
    world.write("project/WARD.md", ward(&world.localise(&format!("## X-Weave\n{key}"))));
    world.write("base/a b.md", deny(&["write: ~/.bashrc"]));
    world.write("base/chain.md", extending("./a b.md"));
    sh(&world, "ln -s ../base/chain.md link.md");
    assert_eq!(world.weave(&["validate"]).code, 0);
    assert_eq!(world.bash("echo >> ~/.bashrc"), "deny");
}

#[rstest]
#[case::missing("./absent.md", "there is no ~/project/absent.md")]
#[case::itself("./WARD.md", "a cycle")]
#[case::cycle("./loop.md", "a cycle")]
#[case::cycle_through_a_link("./link.md", "a cycle")]
#[case::url("https://a.example/WARD.md", "no connection")]
#[case::preset("preset:codng", "did you mean `coding`")]
#[case::directory("..", "is a directory")]
#[case::pipe("./pipe", "not a regular file")]
#[case::no_policy("./.env", "it is not a policy")]
#[case::broken("./broken.md", "unknown operation `raed`")]
fn a_bad_entry_is_an_error_and_the_rest_holds(#[case] entry: &str, #[case] words: &str) {
    let world = World::new().with_policy(extending(&format!("{entry}, preset:coding")));
    world.write("project/loop.md", extending("WARD.md"));
    world.write("project/broken.md", deny(&["raed: a"]));
    world.write("project/.env", "PASSWORD=hunter2\n");
    sh(&world, "ln -s WARD.md link.md; mkfifo pipe");
    let run = world.weave(&["validate"]);
    assert!(
        run.code == 1 && run.stdout.contains(words) && !run.stdout.contains("hunter2"),
        "{run:?}"
    );
    assert_eq!([world.bash("ls"), world.bash("echo >> ~/.bashrc")], ["allow", "deny"]);
    let payload = world.payload("Bash", json!({ "command": "ls" })).to_string();
    assert_eq!(world.weave_with_input(&["hook", "--fail-closed"], payload).decision(), "deny");
}

#[rstest]
#[case::deepest(64, true, None)]
#[case::too_deep(65, true, Some("deeper than the limit of 64"))]
#[case::most(256, false, None)]
#[case::too_many(257, false, Some("more than the limit of 256"))]
fn the_limits_are_named(#[case] count: usize, #[case] chained: bool, #[case] error: Option<&str>) {
    let world = World::new();
    let names = Vec::from_iter((1..=count).map(|number| format!("{number}.md")));
    for (index, name) in names.iter().enumerate() {
        let next = if chained { names.get(index + 1) } else { None };
        world.write(
            &format!("project/{name}"),
            next.map_or(deny(&["write: a"]), |it| extending(it)),
        );
    }
    world.write("project/WARD.md", extending(&names[..if chained { 1 } else { count }].join(", ")));
    let gate = Gate::discover(&Host::new(&world.home), &world.project, None);
    match error {
        Some(words) => assert!(gate.errors()[0].contains(words), "{:?}", gate.errors()),
        None => assert_eq!((gate.errors(), world.bash("touch a")), (vec![], "deny".to_owned())),
    }
}

#[rstest]
#[case::only_adds("deny:\n  - write: ./lock", "deny touch lock\nallow touch a\nask touch ~/a")]
#[case::cannot_loosen(
    "allow:\n  - all: '**'\ndefault: allow",
    "ask touch ~/a\ndeny touch ~/.zshrc"
)]
#[case::own_default("deny:\n  - write: ./lock\ndefault: deny", "deny touch a")]
#[case::own_list("allow:\n  - all: ./src/**", "allow touch src/a\ndeny touch a")]
fn a_section_beside_a_preset_can_only_restrict(#[case] rules: &str, #[case] table: &str) {
    let policy = extending("preset:coding") + "## Filesystem\n" + rules;
    assert_verdicts(&World::new().with_policy(policy), "project", table);
}

#[test]
fn a_section_that_the_base_lacks_needs_its_own_default() {
    let world = with_base("## Network\ndeny: [https://a.example/**]");
    assert_eq!(world.bash("curl https://b.example/"), "deny");
    assert!(world.weave(&["validate"]).stdout.contains("so it denies all else"));
}

#[rstest]
#[case::tightens("deny", "deny")]
#[case::does_not_loosen("allow", "ask")]
fn unresolved_holds_for_the_rules_of_a_base(#[case] stated: &str, #[case] expected: &str) {
    let world = with_base(&format!("## X-Weave\nunresolved: {stated}"));
    assert_eq!(world.bash("eval \"$X\""), expected);
}

#[test]
fn an_extended_file_is_protected_also_before_it_exists() {
    let world = with_base("## X-Weave\nextends: [./later.txt]");
    let table = "
        ask   echo >> ../base/rules.md
        ask   rm -r ../base
        ask   mv ../base ../other
        ask   touch later.txt
        allow touch ../base/other.md
        allow cat ../base/rules.md";
    assert_verdicts(&world, "project", table);
}

#[rstest]
#[case::rules("echo 'default: ask' >> ../base/rules.md", true)]
#[case::no_policy_any_more("echo gone > ../base/rules.md", true)]
#[case::removed("rm ../base/rules.md", true)]
#[case::layout("echo >> ../base/rules.md", false)]
fn a_change_out_of_sight_is_reported(#[case] deed: &str, #[case] is_news: bool) {
    let told = told_after(&with_base("## X-Weave\nextends: [preset:coding]"), deed);
    assert_eq!(
        (told.contains("base/rules.md"), told.contains("preset")),
        (is_news, false),
        "{told}"
    );
}

#[test]
fn the_model_hears_of_the_base_and_the_user_of_its_changes() {
    let world = with_base("## X-Weave\nextends: [preset:coding]");
    assert!(start(&world).contains("Never write: ./config/**"));
    assert!(!start(&world).contains("systemMessage"));
    world.write("base/rules.md", deny(&["write: ./other/**"]));
    assert!(start(&world).contains("~/base/rules.md has changed"));
}

#[test]
fn the_policy_of_a_package_extends_from_its_own_directory() {
    let world = World::new().with_policy(deny(&["write: ./lock"]));
    world.write("project/company/rules.md", deny(&["write: ./config/**"]));
    world.write("project/company/draft.md", deny(&["write: ./config/**"]));
    world.write("project/packages/a/WARD.md", extending("../../company/rules.md"));
    world.write("project/packages/a/config/b", "");
    commit_all(&world);
    let table = "
        deny  touch packages/a/config/c
        deny  find . -name b -delete
        allow touch config/c
        ask   echo >> company/rules.md
        ask   rm -r company
        ask   mv company common
        ask   find company -name 'r*' -delete
        allow find company -name 'd*' -delete
        allow echo >> company/draft.md";
    assert_verdicts(&world, "project", table);
}

#[test]
fn reports_list_what_is_extended() {
    let world = with_base("## X-Weave\nextends: [preset:strict]");
    let listed = |command: &str, list: &str, key: &str| {
        let report = world.weave(&[command, "--json"]).json();
        Value::from_iter(report[list].as_array().unwrap().iter().map(|it| it[key].clone()))
    };
    let (own, base) = (world.project.join("WARD.md"), world.home.join("base/rules.md"));
    assert_eq!(listed("validate", "files", "file"), json!(["WARD.md", base]));
    assert_eq!(listed("explain", "policies", "file"), json!(["WARD.md", base, "preset:strict"]));
    assert_eq!(listed("status", "policies", "extended_by"), json!([null, own, own]));
    let parsed = world.weave(&["parse"]).json();
    assert_eq!(parsed["xWeave"]["extends"], json!(["../base/rules.md", "preset:strict"]));
}

#[rstest]
fn a_hidden_policy_finds_its_base(
    #[values("../../base/rules.md", "../base/rules.md")] entry: &str,
) {
    let world = World::new();
    world.write("project/.weave/WARD.md", extending(entry));
    world.write("base/rules.md", deny(&["write: ./config/**"]));
    assert_verdicts(&world, "project", "deny touch config/a\nask rm ../base/rules.md");
}

#[test]
fn a_named_policy_finds_its_base_beside_itself() {
    let world = with_base("");
    world.write("project/WARD.md", deny(&["write: ./lock"]));
    let named = world.write("base/named.md", extending("rules.md"));
    let run = world.weave(&["test", "--policy", named.to_str().unwrap(), "--", "touch config/a"]);
    assert_eq!(run.code, 1, "{run:?}");
}

#[test]
fn a_named_policy_from_a_dotenv_file_gains_nothing_by_extending_others() {
    let world = World::new().with_policy(deny(&["write: ./lock"]));
    let named = world.write("named.md", extending("other.md"));
    world.write("other.md", deny(&["write: ./other"]));
    world.write("project/.env", format!("WEAVE_WARD_PATH={}\n", named.display()));
    let world = world.with_var("WEAVE_WARD_PATH", named);
    let mut payload = world.payload("run_shell_command", json!({ "command": "touch lock" }));
    payload["hook_event_name"] = json!("BeforeTool");
    let run = world.weave_with_input(&["hook", "--agent", "gemini"], payload.to_string());
    assert_eq!(run.json()["decision"], "deny", "{run:?}");
}

#[test]
fn a_policy_that_the_library_is_given_extends_from_the_project() {
    let world = with_base("");
    let policy = Policy::parse(extending("../base/rules.md, absent.md"));
    let gate = Gate::new(&Host::new(&world.home), &world.project, policy);
    let verdict = gate.decide(&Call::shell("touch config/a", &world.project));
    assert_eq!((verdict.decision(), gate.errors().len()), (Decision::Deny, 1));
}
