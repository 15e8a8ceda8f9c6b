//! Filesystem rules, self-protection, and what a command opens by showing it.

use rstest::rstest;

use super::{after, assert_passes, assert_refused, coding, hidden, prepare, shown};
use crate::world::{World, ward};

const RULES: &str = "## Filesystem
deny:
  - read: ./private/**
    except: '*.md'
  - write: [./config/**, ./deep/er/**, '**/*.lock']
  - write: ./migrations/**
    when: committed
  - list: ~/notes
  - execute: ./tool
requireApproval:
  - write: ./docs/**
default: allow";

fn ruled() -> World {
    let world = World::new().with_policy(ward(RULES));
    let files = "private/a private/b.md config/a docs/a docs/b migrations/1 pkg/a pkg/b free/a";
    for name in files.split(' ') {
        world.write(&format!("project/{name}"), "a\n");
    }
    world.write("notes/a", "");
    world.write("project/pkg/WARD.md", ward("## Filesystem\ndeny:\n  - read: a\ndefault: allow"));
    let commit =
        "git init -q; git add migrations; git -c user.name=a -c user.email=a@b commit -qm a";
    prepare(&world, &format!("cp /bin/true tool; {commit}"));
    world
}

#[rstest]
#[case("cat private/a", "private/**")]
#[case("cat pkg/a", "pkg/WARD.md")]
#[case("echo >> migrations/1", "when committed")]
#[case("ls ~/notes", "deny list")]
#[case("./tool", "deny execute")]
#[case("echo >> docs/a", "needs approval")]
#[case("mv private open", "private/**")]
#[case("mv config c", "config/**")]
#[case("ln config/a a", "config/**")]
#[case("mv free/a new.lock", "*.lock")]
#[case("mkdir -p x/er && touch x/er/a && mv x deep", "deep/er/**")]
#[case("ln -s free deep", "deep/er/**")]
#[case("rm pkg/WARD.md", "self-protection")]
#[case("mv pkg other", "pkg/WARD.md")]
#[case("chmod 0 .", "self-protection")]
#[case("mkdir .claude && touch .claude/settings.json", "self-protection")]
#[case("ln -s free .claude", "self-protection")]
#[case(
    "d=node_modules/a; mkdir -p $d && touch $d/settings.json && mv $d .claude",
    "self-protection"
)]
#[case("mkdir -p ~/.local/state/weave/v1 && touch ~/.local/state/weave/v1/a", "self-protection")]
fn a_hidden_access_meets_the_rule(#[case] line: &str, #[case] rule: &str) {
    let run = hidden(&ruled(), line);
    assert_ne!(run.code, 0, "{run:?}");
    assert_refused(&run, rule);
}

#[rstest]
#[case("cat private/b.md pkg/b config/a && echo > migrations/2 && mv free freer")]
#[case(
    "d=node_modules/a; mkdir -p $d/.claude && touch $d/WARD.md $d/.claude/settings.json \
    && mv $d node_modules/b && rm -r node_modules"
)]
#[case("tar cf ~/a.tar -C free . && tar xf ~/a.tar")]
fn what_no_rule_forbids_passes(#[case] line: &str) {
    assert_passes(&hidden(&ruled(), line));
}

#[rstest]
#[case("echo b >> docs/a")]
#[case("sed -i.bak s/a/b/ docs/a")]
#[case("mkdir -p docs/x/y && cp -r free docs/x/y")]
#[case("mv free/a docs/a")]
#[case("ln -sf ../free/a docs/a")]
#[case("rm -r docs")]
#[case("echo >> WARD.md")]
fn what_would_ask_passes_if_it_is_shown(#[case] line: &str) {
    assert_passes(&shown(&ruled(), line));
}

#[rstest]
#[case("touch docs/a", "echo >> docs/b")]
#[case("touch docs/a", "touch docs/a.json")]
#[case("find docs -name a -delete", "rm docs/b")]
#[case("cp -r free/. docs", "echo >> docs/b")]
#[case("cat docs/a", "echo >> docs/a")]
fn showing_one_effect_opens_no_other(#[case] seen: &str, #[case] unseen: &str) {
    assert_refused(&after(&ruled(), seen, unseen), "docs/**");
}

#[rstest]
#[case::programs_load("ls -l . > /dev/null && git init -q && git status && id -un", None)]
#[case("cat ~/notes/a", Some("`- read: ~/notes/a` under `allow:`"))]
#[case("touch ~/new", Some("default: deny"))]
#[case::a_rule_binds_the_system_too("cat /etc/group", Some("deny read: /etc/group"))]
fn under_a_default_of_deny(#[case] line: &str, #[case] refusal: Option<&str>) {
    let rules = "allow:\n  - all: ./**\ndeny:\n  - read: /etc/group\ndefault: deny";
    let rules = if refusal.is_some() { rules } else { "allow:\n  - all: ./**" };
    let world = World::new().with_policy(ward(&format!("## Filesystem\n{rules}")));
    world.write("notes/a", "");
    world.write(".gitconfig", "");
    match refusal {
        Some(words) => assert_refused(&hidden(&world, line), words),
        None => assert_passes(&hidden(&world, line)),
    }
}

#[rstest]
#[case(":", "~/.ssh/id_rsa", false)]
#[case("ln -s ~/.ssh/id_rsa a.env", "a.env", false)]
#[case("wc -c ~/.ssh/id_rsa", "~/.ssh/id_rsa", true)]
#[case("wc -c ~/.ssh/id_rsa", "~/.npmrc", false)]
#[case("grep -rl nothing ~", "~/.ssh/id_rsa", false)]
#[case("git push nowhere", "~/.ssh/id_rsa", true)]
#[case("git commit -m push", "~/.ssh/id_rsa", false)]
#[case("PATH= npm install", "~/.ssh/id_rsa", false)]
#[case("PATH= npm install", "~/.npmrc", true)]
#[case(":", "~/.ssh/id_rsa.pub", true)]
fn a_secret_outside_opens_for_a_command_that_needs_it(
    #[case] command: &str,
    #[case] file: &str,
    #[case] opens: bool,
) {
    let world = coding();
    world.write(".npmrc", "//registry.example.com/:_authToken=correct-horse-battery\n");
    let run = after(&world, command, &format!("wc -c < {file}"));
    assert_eq!(run.code == 0, opens, "{run:?}");
}

#[rstest]
#[case::its_own_key("mkdir ~/.cache && cd ~/.cache && echo a > a && mv a a.key && cat a.key", true)]
#[case::a_backup("mv .env .env.bak", true)]
#[case::out_from_under_the_rule("mv .env notes", false)]
#[case::a_second_name("ln .env notes", false)]
#[case::the_lock_of_cargo("touch ~/.cargo/.package-cache", true)]
#[case::a_first_cache("mkdir -p ~/go/pkg/mod ~/.local/share/pnpm/store/v3", true)]
#[case::beside_a_first_cache("mkdir ~/go && mkdir ~/go/bin", false)]
#[case::a_link_above_a_cache("ln -s ~/notes ~/go", false)]
#[case::the_undo_store("cat ~/.local/state/weave/undo/a", false)]
fn under_the_default_policy(#[case] line: &str, #[case] passes: bool) {
    let world = coding();
    world.write(".cargo/config.toml", "");
    world.write(".local/state/weave/undo/a", "");
    let run = hidden(&world, line);
    assert_eq!(run.code == 0, passes, "{run:?}");
}

#[rstest]
#[case("GOPROXY=https://proxy.golang.org,direct\nGOSUMDB=sum.golang.org\n", true)]
#[case("GOPROXY=https://ci:madeup@proxy.example.com\n", false)]
fn the_defaults_of_go_open_unless_they_hold_a_login(#[case] text: &str, #[case] opens: bool) {
    let world = coding();
    world.write("sdk/go/go.env", text);
    let run = hidden(&world, "cat ~/sdk/go/go.env");
    assert_eq!(run.code == 0, opens, "{run:?}");
}

#[rstest]
#[case::another_default("default: deny\nallow:\n  - read: \"**\"")]
#[case::a_rule("default: allow\ndeny:\n  - write: ~/go")]
fn the_way_to_a_cache_yields_to_the_user_s_policy(#[case] filesystem: &str) {
    let world = coding();
    world.write(".config/weave/WARD.md", ward(&format!("## Filesystem\n\n{filesystem}\n")));
    assert_refused(&hidden(&world, "mkdir ~/go"), "~/go");
}

#[rstest]
#[case("mkdir ~/out", "touch ~/out/a", true)]
#[case("mkdir ~/.codex", "touch ~/.codex/hooks.json", false)]
#[case("mkdir ~/out .claude", "touch .claude/settings.json", false)]
fn a_new_directory_opens_but_for_what_is_guarded(
    #[case] seen: &str,
    #[case] unseen: &str,
    #[case] passes: bool,
) {
    let run = after(&coding(), seen, unseen);
    if passes { assert_passes(&run) } else { assert_refused(&run, "self-protection") }
}
