//! A binary that a package manager has put somewhere: which path the hook gets, and the copy.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rstest::rstest;
use serde_json::json;

use super::{SETTINGS, settings, tree};
use crate::world::{Run, WEAVE, World, deny, ward};

const COPY: &str = ".local/share/weave/bin/weave";
const NPX: &str = ".npm/_npx/1f2e/node_modules/weave-ward-linux-x64/bin/weave";

struct Packaged {
    world: World,
    binary: PathBuf,
}

impl Packaged {
    /// `place` is named from the home directory.
    fn at(place: &str) -> Self {
        let world = World::new().with_policy(deny(&["read: .env"]));
        let binary = world.home.join(place);
        fs::create_dir_all(binary.parent().unwrap()).unwrap();
        // Were it written from here, another test's child could hold it open as it is started.
        assert!(world.command("cp").arg(WEAVE).arg(&binary).status().unwrap().success());
        Self { world, binary }
    }

    fn with_path(self, folder: &str) -> Self {
        let path = format!("{}:/usr/bin:/bin", self.world.home.join(folder).display());
        Self { world: self.world.with_var("PATH", path), ..self }
    }

    fn link(&self, name: &str, target: &Path) {
        let link = self.world.home.join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }

    fn run(&self, line: &str) -> Run {
        Run::of(self.world.command(self.binary.to_str().unwrap()).args(line.split(' ')), "")
    }

    fn shell(&self, line: &str, input: &str) -> Run {
        Run::of(self.world.command("sh").args(["-c", line]), input)
    }

    fn hook_line(&self, file: &str) -> String {
        let hooks = &settings(&self.world, file)["hooks"];
        hooks["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
    }

    /// Runs the line that is installed in `file` on a shell call.
    fn call(&self, file: &str, command: &str) -> Run {
        let payload = self.world.payload("Bash", json!({ "command": command }));
        self.shell(&self.hook_line(file), &payload.to_string())
    }

    fn assert_hook_would_run(&self, place: &str) {
        let (shown, path) = (self.run("init --dry-run").stdout, self.world.home.join(place));
        assert!(shown.contains(&format!("\"{} hook pre-tool-use", path.display())), "{shown}");
        assert_eq!(shown.contains("would copy"), place == COPY, "{shown}");
    }
}

#[rstest]
#[case::uvx(".cache/uv/archive-v0/Ab3/bin/weave", "")]
#[case::uvx_with_its_cache_moved("fast/archive-v0/Ab3/bin/weave", "")]
#[case::pipx_run("runs/9c1/bin/weave", "runs/9c1/pyvenv.cfg")]
#[case::a_project_s_modules("project/node_modules/weave-ward-linux-x64/bin/weave", "")]
#[case::a_project_called_lib("lib/node_modules/weave-ward-linux-x64/bin/weave", "lib/package.json")]
#[case::pnpm("pnpm/global/5/.pnpm/x@0.1.0/node_modules/weave-ward-linux-x64/bin/weave", "")]
#[case::nvm(".nvm/versions/node/v22.1.0/lib/node_modules/weave-ward-linux-x64/bin/weave", "")]
#[case::mise("mise/installs/python/latest/bin/weave", "")]
#[case::conda("conda/envs/app/bin/weave", "conda/envs/app/conda-meta/history")]
fn a_path_that_will_not_last_is_not_recorded(#[case] place: &str, #[case] beside: &str) {
    // As a runner or an activated environment has it.
    let packaged = Packaged::at(place).with_path(place.trim_end_matches("/weave"));
    if !beside.is_empty() {
        packaged.world.write(beside, "");
    }
    packaged.assert_hook_would_run(COPY);
    assert!(!packaged.world.home.join(".local/share").exists());
}

#[rstest]
#[case::npm("usr/lib/node_modules/weave-ward/node_modules/weave-ward-linux-x64/bin/weave")]
#[case::bun(".bun/install/global/node_modules/weave-ward-linux-x64/bin/weave")]
#[case::pip(".local/bin/weave")]
#[case::uv_tool("tools/weave-ward/bin/weave")]
#[case::a_build(".cache/weave-0.1.0/debug/weave")]
fn a_path_that_an_upgrade_keeps_is_recorded(#[case] place: &str) {
    let packaged = Packaged::at(place);
    packaged.world.write("tools/weave-ward/pyvenv.cfg", "");
    packaged.assert_hook_would_run(place);
}

#[test]
fn homebrew_s_links_stand_in_for_the_cellar() {
    let packaged = Packaged::at("brew/Cellar/weave-ward/0.1.0/bin/weave").with_path("brew/bin");
    packaged.link("brew/opt/weave-ward", "../Cellar/weave-ward/0.1.0".as_ref());
    packaged.assert_hook_would_run("brew/opt/weave-ward/bin/weave");
    packaged.link("brew/bin/weave", &packaged.binary);
    packaged.assert_hook_would_run("brew/bin/weave");
}

#[test]
fn the_hook_and_the_next_step_outlast_the_cache() {
    let packaged = Packaged::at(NPX).with_path(".npm/_npx/1f2e/node_modules/.bin");
    packaged.link(".npm/_npx/1f2e/node_modules/.bin/weave", &packaged.binary);
    let init = packaged.run("init");
    assert!(init.stdout.starts_with(&format!("copied     weave to ~/{COPY}\n")), "{init:?}");
    assert_eq!(packaged.run("init --json").json()["copy"]["result"], "unchanged");

    fs::remove_dir_all(packaged.world.home.join(".npm")).unwrap();
    assert_eq!(packaged.call(SETTINGS, "cat .env").decision(), "deny");
    assert_eq!(packaged.call(SETTINGS, "rm -r ~/.local/share").decision(), "ask");
    let next = init.stdout.split_once("Next: `").unwrap().1.split('`').next().unwrap();
    let doctor = packaged.shell(next, "");
    assert!(doctor.code == 0 && doctor.stdout.contains("current"), "{doctor:?}");

    let disable = packaged.shell(&format!("~/{COPY} disable"), "");
    assert!(disable.stdout.contains(&format!("The copy of weave at ~/{COPY} stays")));
    assert!(!packaged.world.home.join(".claude").exists());
}

#[test]
fn after_an_upgrade_the_copy_is_stale_until_init_renews_it() {
    let packaged = Packaged::at(NPX);
    packaged.run("init");
    let (line, copy) = (packaged.hook_line(SETTINGS), packaged.world.home.join(COPY));
    fs::File::options().append(true).open(&copy).unwrap().write_all(b"older").unwrap();
    let hook = &packaged.run("status --json").json()["hooks"][0];
    assert!(hook["detail"].as_str().unwrap().ends_with("not a copy of this weave"), "{hook}");

    assert_eq!(packaged.run("init --json").json()["copy"]["result"], "copied");
    assert_eq!(packaged.run("status --json").json()["hooks"][0]["state"], "current");
    assert_eq!(packaged.hook_line(SETTINGS), line);
    assert_eq!(fs::read_dir(copy.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn no_hook_is_installed_if_the_copy_cannot_be_made() {
    let packaged = Packaged::at(NPX);
    packaged.world.write(".local/share/weave", "in the way");
    let run = packaged.run("init");
    assert!(run.code == 2 && run.stderr.contains("weave cannot be copied to"), "{run:?}");
    assert!(!packaged.world.home.join(".claude").exists());
}

#[test]
fn advice_needs_no_copy() {
    let packaged = Packaged::at(NPX);
    assert_eq!(packaged.run("init --agent agents --json").json()["copy"], json!(null));
    assert_eq!(tree(&packaged.world.project).len(), 2);
    assert!(!packaged.world.home.join(COPY).exists());
}

#[test]
fn messages_say_how_weave_is_run_until_it_is_on_path() {
    let Packaged { world, binary } = Packaged::at(NPX);
    let data = world.home.join("my data");
    let policy = ward("## Capabilities\nrequireApproval: [shell_exec]\ndefault: allow");
    let packaged =
        Packaged { world: world.with_policy(policy).with_var("XDG_DATA_HOME", data), binary };
    assert!(packaged.run("status").stderr.ends_with(&format!("run it as ~/{NPX}\n")));

    packaged.run("init --agent codex");
    let (copy, hooks) = ("~/'my data/weave/bin/weave'", ".codex/hooks.json");
    let refusal = packaged.call(hooks, "make").stdout;
    assert!(refusal.contains(&format!("`{copy} approve ")), "{refusal}");
    assert_eq!(packaged.shell(&format!("{copy} approve"), "").code, 0);
    let refusal = packaged.call(hooks, "weave reset").stdout;
    assert!(refusal.contains(&format!("run it as {copy}")), "{refusal}");

    let packaged = packaged.with_path("my data/weave/bin");
    assert!(packaged.call(hooks, "make").stdout.contains("`weave approve "));
    assert_eq!(packaged.run("log").stderr, "");
}

#[test]
fn a_committed_hook_needs_the_binary_itself_on_path() {
    let packaged = Packaged::at(NPX).with_path(NPX.trim_end_matches("/weave"));
    let folder = packaged.world.home.join(".local/share/weave/bin");
    let init = packaged.run("init --scope project").stdout;
    assert!(init.contains(&format!("Add {} to PATH.", folder.display())), "{init}");

    let launcher = packaged.world.write("bin/weave", "#!/usr/bin/env node\n");
    fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let packaged = packaged.with_path("bin");
    assert!(packaged.run("status").stdout.contains("~/bin/weave is a script"));

    let doctor = packaged.with_path(".local/share/weave/bin").run("doctor");
    assert!(doctor.code == 0 && !doctor.stdout.contains("PATH"), "{doctor:?}");
}
