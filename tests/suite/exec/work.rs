//! Real tools do real work under the default policy, with no network.

use std::path::Path;

use rstest::rstest;

use super::users::User;
use super::{assert_passes, coding};
use crate::world::{Run, World};

/// Whether this user can run the tool at all. Only a tool in another's home may be out of reach.
fn has(user: User, world: &World, trial: &str) -> bool {
    let works = Run::of(user.command(world, "sh").args(["-c", trial]), "").code == 0;
    if !works {
        assert!(matches!(user, User::Ordinary), "this test needs `{trial}` to work");
        eprintln!("skipped: `{trial}` fails");
    }
    works
}

#[rstest]
fn cargo_builds_and_tests(#[values(User::Current, User::Ordinary)] user: User) {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let world = coding().with_var("PATH", format!("{toolchain}:/usr/bin:/bin"));
    world.write("project/small/Cargo.toml", "[package]\nname = 'small'\nedition = '2021'\n");
    world.write("project/small/src/main.rs", "fn main() {}\n#[test]\nfn passes() {}\n");
    if has(user, &world, "cargo --version") {
        let run = user.shown(&world, "cd small && cargo build --offline && cargo test --offline");
        assert_passes(&run);
        assert!(run.stdout.contains("1 passed"), "{run:?}");
    }
}

#[rstest]
#[case("mkdir ~/.cargo", true)]
#[case("mkdir ~/.cargo && mkdir ~/.cargo/bin", false)]
#[case("touch ~/.cargo", false)]
#[case("ln -s project ~/.cargo", false)]
#[case("mkdir made && mv made ~/.cargo", false)]
fn a_client_may_make_its_directory_and_no_more(#[case] step: &str, #[case] passes: bool) {
    let run = super::after(&coding(), "false && cargo build", step);
    assert_eq!(run.code == 0, passes, "{run:?}");
}

#[rstest]
fn npm_installs_and_tests(#[values(User::Current, User::Ordinary)] user: User) {
    let world = coding().with_var("PATH", std::env::var("PATH").unwrap());
    let scripts = r#""scripts": {"postinstall": "echo 'exports.built = true' > index.js"}"#;
    world.write(
        "project/dep/package.json",
        format!(r#"{{"name": "dep", "version": "1.0.0", {scripts}}}"#),
    );
    let scripts = r#""scripts": {"test": "node -p 'require(`dep`).built'"}"#;
    world.write(
        "project/package.json",
        format!(r#"{{"dependencies": {{"dep": "file:dep"}}, {scripts}}}"#),
    );
    if has(user, &world, "command -v npm && node --version") {
        let run =
            user.shown(&world, "npm install --offline --no-audit --install-links && npm test");
        assert_passes(&run);
        assert!(run.stdout.ends_with("true\n"), "{run:?}");
    }
}

#[rstest]
fn python_makes_an_environment_and_tests_in_parallel(
    #[values(User::Current, User::Ordinary)] user: User,
) {
    let world = coding();
    let test = "import multiprocessing, tempfile, unittest
class Test(unittest.TestCase):
    def test(self):
        tempfile.NamedTemporaryFile(suffix='cacert.pem').close()
        with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
            self.assertEqual(pool.map(abs, manager.list([-1])), [1])";
    world.write("project/test_pool.py", test);
    let line = "python3 -m venv --without-pip .venv && .venv/bin/python -m unittest test_pool";
    assert_passes(&user.shown(&world, line));
}

#[rstest]
fn git_commits_with_a_hook(#[values(User::Current, User::Ordinary)] user: User) {
    let world = coding();
    world.write("project/.git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached --stat > checked\n");
    super::prepare(&world, "chmod +x .git/hooks/pre-commit");
    assert_passes(&user.shown(&world, "touch new && git add new && git commit -qm new"));
    assert!(world.read("project/checked").contains("new"));
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run installs it and runs this"]
fn git_pushes_over_ssh() {
    let (world, user) = (coding(), User::Current);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let set_up = format!(
        "git init -q --bare ~/remote.git; git remote add local ssh://127.0.0.1:{port}$HOME/remote.git
        cd ~/.ssh; ssh-keygen -qN '' -t ed25519 -f id_test; ssh-keygen -qN '' -t ed25519 -f ~/host
        echo \"[127.0.0.1]:{port} $(cat ~/host.pub)\" > known_hosts; cd ~/project
        git config core.sshCommand \"ssh -F none -i $HOME/.ssh/id_test -o BatchMode=yes \
            -o UserKnownHostsFile=$HOME/.ssh/known_hosts\""
    );
    super::prepare(&world, &set_up);
    let home = world.home.display();
    // As root it needs a directory in `/run`, which it gets in a namespace of its own.
    let start = r#"[ $(id -u) != 0 ] && exec "$@"
        exec unshare -m sh -c 'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"' sh "$@""#;
    let mut server = world.command("sh");
    server.args(["-c", start, "sh", "/usr/sbin/sshd"]);
    server.args(["-i", "-f", "/dev/null", "-h", &format!("{home}/host"), "-oStrictModes=no"]);
    server.args([
        format!("-oAuthorizedKeysFile={home}/.ssh/id_test.pub"),
        format!("-oSetEnv=HOME={home}"),
    ]);
    server.arg("-oPermitUserRC=no");
    std::thread::spawn(move || {
        let connection = std::os::fd::OwnedFd::from(listener.accept().unwrap().0);
        server.stdin(connection.try_clone().unwrap()).stdout(connection).status()
    });
    assert_passes(&user.shown(&world, "git push -q local HEAD:refs/heads/topic"));
    assert!(world.home.join("remote.git/refs/heads/topic").exists());
}
