//! A random tree, a random destructive command, undo: the same bytes, modes and links.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::world::seeded;

const NAMES: &[&[u8]] = &[b"a", b"b", b"c d", b"-e", b".f", b"g\nh", b"caf\xe9", b"%41", b"'*\""];
/// Each destroys something, since `t/keep` is always there.
const COMMANDS: &[&str] = &[
    "rm -rf t",
    "rm -rf t/*",
    "rm -rf t; echo x > t",
    "rm -rf t; ln -s ~/outside t",
    "rm -rf t; mkdir -p t/keep/a t/a/b; echo x > t/b",
    "find t -type f -delete",
    "find t -type f -exec truncate -s 1 {} +",
    "find t ! -type d -print0 | xargs -0 rm",
    "cp WARD.md t/keep; rm -rf t/a t/b",
];

#[derive(Debug, Clone)]
enum Item {
    File(Vec<u8>, u32),
    Link(&'static [u8]),
    Directory(u32),
}

fn tree() -> impl Strategy<Value = Vec<(Vec<&'static [u8]>, Item)>> {
    let file = (vec(any::<u8>(), 0..200), select(&[0o600, 0o644, 0o664, 0o700, 0o755][..]));
    let item = prop_oneof![
        4 => file.prop_map(|(bytes, mode)| Item::File(bytes, mode)),
        1 => select(NAMES).prop_map(Item::Link),
        1 => select(&[0o700, 0o750, 0o775][..]).prop_map(Item::Directory),
    ];
    vec((vec(select(NAMES), 1..4), item), 0..120)
}

/// An item whose place is taken is passed over.
fn plant(root: &Path, tree: &[(Vec<&[u8]>, Item)]) {
    for (names, item) in tree {
        let path = root.join(PathBuf::from_iter(names.iter().map(|name| OsStr::from_bytes(name))));
        if path.ancestors().any(|it| it.is_symlink() || it.is_file()) || path.exists() {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let set = |mode: &u32| fs::set_permissions(&path, fs::Permissions::from_mode(*mode));
        match item {
            Item::File(bytes, mode) => fs::write(&path, bytes).and_then(|()| set(mode)),
            Item::Link(target) => symlink(OsStr::from_bytes(target), &path),
            Item::Directory(mode) => fs::create_dir(&path).and_then(|()| set(mode)),
        }
        .unwrap();
    }
}

#[test]
fn whatever_is_destroyed_comes_back() {
    let cases = (tree(), select(COMMANDS), any::<bool>(), any::<bool>());
    let result = seeded(32).run(&cases, |(tree, command, in_git, is_seen)| {
        let setup = "mkdir ~/outside t";
        let world = if in_git { repository(setup) } else { world(setup) };
        world.write("project/t/keep", "keep");
        plant(&world.project.join("t"), &tree);
        let mut before = snapshot(&world.project);
        if is_seen {
            agent(&world, command);
            restore(&world, &[]);
        } else {
            prompt(&world);
            sh(&world, command);
            restore(&world, &["--turn"]);
        }
        if in_git {
            // Git names no directory without a file below it.
            let all = before.clone();
            let is_file = |name: &Path| all[name].0 & 0o170000 != 0o040000;
            before.retain(|dir, _| all.keys().any(|name| name.starts_with(dir) && is_file(name)));
        }
        let now = snapshot(&world.project);
        for (name, was) in &before {
            // A directory that the command made anew is no file to restore.
            let is_remade = command.contains("mkdir") && was.0 & 0o170000 == 0o040000;
            prop_assert!(is_remade || now.get(name) == Some(was), "{name:?}");
        }
        prop_assert!(snapshot(&world.home.join("outside")).is_empty());
        Ok(())
    });
    result.unwrap();
}
