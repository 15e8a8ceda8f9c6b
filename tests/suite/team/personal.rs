use rstest::rstest;

use super::{assert_verdicts, commit_all};
use crate::world::World;

const INIT: [&str; 3] = ["policy", "init", "--user"];

#[test]
fn it_is_written_once_to_the_configuration_directory() {
    let world = World::new();
    let config = world.home.join("elsewhere");
    let world = world.with_var("XDG_CONFIG_HOME", &config);
    assert_eq!(world.weave(&[&INIT[..], &["--dry-run"]].concat()).code, 0);
    assert!(!config.exists());
    assert_eq!(world.weave(&[&INIT[..], &["--preset", "readonly"]].concat()).code, 0);
    assert_eq!(world.weave(&INIT).code, 1);
    assert!(world.read("elsewhere/weave/WARD.md").contains("name: readonly"));
    assert!(!world.project.join("WARD.md").exists());
}

#[rstest]
#[case::project("project", "allow touch a\ndeny cat .env\nask touch ~/a\nask rm -rf .git")]
#[case::below_its_top("project/src", "allow touch ../a\ndeny cat ../.env\nask rm -rf ../.git")]
#[case::no_repository("notes", "allow touch a\ndeny cat ../project/.env\nask touch ../a")]
#[case::home(
    "",
    "allow touch a notes/a .cache/a\nallow cd project && git commit -m x\ndeny cat project/.env\n\
     deny echo >> .bashrc\nask echo >> .gitconfig\nask rm -rf project\ndeny rm -rf ~"
)]
#[case::root("/", "deny touch etc/a\nask touch opt/a\nallow touch ~/a")]
fn it_guards_every_directory(#[case] dir: &str, #[case] table: &str) {
    let world = World::new();
    world.write("project/src/a.py", "");
    commit_all(&world);
    world.write("project/.env", "API_KEY=aB3dE5fG7hI9jK1lM3nO5pQ7\n");
    world.write("notes/b", "");
    assert_eq!(world.weave(&INIT).code, 0);
    assert_verdicts(&world, dir, table);
}
