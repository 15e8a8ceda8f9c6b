//! The mechanism: every way to a file meets the rules, and all else behaves as it does unbound. The
//! probes that make the system calls are in `tests/data/exec/`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixDatagram, UnixListener};

use rstest::rstest;

use super::users::User;
use super::{OPAQUE, SECRET};
use crate::world::{Run, WEAVE, World, deny, ward};

fn with_probes(policy: String) -> World {
    let world = World::new().with_policy(policy).with_var("PYTHONDONTWRITEBYTECODE", "1");
    world.write("probe.py", include_str!("../../data/exec/probe.py"));
    world.write("refused.py", include_str!("../../data/exec/refused.py"));
    world.write("faithful.py", include_str!("../../data/exec/faithful.py"));
    world.write("network.py", include_str!("../../data/exec/network.py"));
    world
}

fn guarded() -> World {
    let world = with_probes(deny(&["read: ./secret*", "execute: ./secret*", "write: ./locked/**"]));
    world.write("project/secret", SECRET);
    world.write("project/locked/file", "as it was");
    let program = world.write("project/secret-program", fs::read("/bin/true").unwrap());
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    UnixListener::bind(world.project.join("locked/stream")).unwrap();
    UnixDatagram::bind(world.project.join("locked/datagrams")).unwrap();
    world
}

#[rstest]
fn no_way_leads_round_a_rule(
    #[values(
        "other_names",
        "changes",
        "names",
        "socket_files",
        "programs",
        "swapped_text",
        "swapped_link",
        "swapped_directory",
        "swapped_program",
        "ways_round",
        "unbound_processes"
    )]
    probe: &str,
    #[values(User::Current, User::Ordinary)] user: User,
) {
    let world = guarded();
    let locked = || {
        let file = world.project.join("locked/file");
        let metadata = file.metadata().unwrap();
        (fs::read(file).unwrap(), metadata.mode(), metadata.mtime_nsec(), metadata.nlink())
    };
    let before = locked();
    let run = user.hidden(&world, &format!("exec python3 ~/refused.py {probe}"));
    assert_eq!(run.stdout, "done\n", "{}", run.stderr);
    assert_eq!(locked(), before);
}

#[test]
fn with_its_supervisor_a_command_loses_all_access() {
    let world = guarded();
    let run = User::Current.hidden(&world, "exec python3 ~/refused.py dead_supervisor");
    assert!(run.code == 125 && run.stderr.contains("the supervisor died"), "{run:?}");
    super::wait_until(|| !world.read("project/outcome").is_empty());
    assert_eq!(world.read("project/outcome"), "done\n");
}

#[rstest]
fn what_is_allowed_is_done_as_the_kernel_would(
    #[values(
        "opening",
        "opening_within_limits",
        "naming",
        "changing",
        "descriptors",
        "fresh_programs",
        "blocked_opens",
        "interrupted_opens",
        "nothing_happens_twice",
        "terminals",
        "unix_sockets",
        "dropped_privileges",
        "another_root",
        "another_user_namespace"
    )]
    probe: &str,
    #[values(User::Current, User::Ordinary)] user: User,
) {
    let world = with_probes(deny(&["read: ./secret*"]));
    let line = |place| format!("mkdir {place}; cd {place}; exec python3 ~/faithful.py {probe}");
    let unbound = Run::of(user.command(&world, "bash").args(["-c", &line("unbound")]), "");
    assert!(unbound.stdout.ends_with("done\n"), "{unbound:?}");
    let bound = user.hidden(&world, &line("bound"));
    assert_eq!((bound.stdout, bound.stderr), (unbound.stdout, unbound.stderr));
}

#[test]
fn a_directory_beyond_the_longest_path_is_closed() {
    let deep = "n=$(printf %0200d 0); for _ in {1..21}; do mkdir $n && cd $n || exit; done";
    let run = User::Current.hidden(&guarded(), deep);
    assert!(run.code == 1 && run.stderr.contains("mkdir:"), "{run:?}");
}

#[rstest]
fn only_allowed_hosts_are_reached(
    #[values("addresses", "datagrams", "names", "other_resolvers")] probe: &str,
) {
    let hosts = "allow:\n  - http://127.0.0.2:8000/**\n  - http://*.good.test:8000/**";
    let world = with_probes(ward(&format!("## Network\n\n{hosts}\ndefault: deny")));
    world.write("resolv.conf", "nameserver 127.0.0.53\n");
    let apart = |line: &str| {
        let set_up =
            "PATH=$PATH:/sbin; ip link set lo up; mount --bind ~/resolv.conf /etc/resolv.conf";
        let mut command = world.command("unshare");
        command.args(["-rnm", "sh", "-ec", &format!("{set_up}; {line}"), WEAVE, OPAQUE]);
        Run::of(&mut command, format!("python3 ~/network.py {probe}"))
    };
    if apart("true").code != 0 {
        return eprintln!("skipped: it needs user namespaces and `ip`");
    }
    let run = apart(r#"python3 ~/network.py serve "$0" exec -c "$1""#);
    assert_eq!(run.stdout, "done\n", "{}", run.stderr);
}

#[rstest]
#[case::landlock(444, "Linux 5.19")]
#[case::seccomp(if cfg!(target_arch = "x86_64") { 317 } else { 277 }, "seccomp")]
#[case::container(438, "SYS_PTRACE")]
fn on_a_kernel_that_lacks_something_nothing_runs(#[case] call: u32, #[case] cause: &str) {
    let world = guarded();
    let without = world.write("without.py", include_str!("../../data/exec/without.py"));
    let mut command = world.command("python3");
    command.arg(without).args([&call.to_string(), WEAVE, "exec", "-c", "touch ran"]);
    let run = Run::of(&mut command, "");
    assert!(run.code == 125 && run.stderr.contains(cause), "{run:?}");
    assert!(!world.project.join("ran").exists());
}
