//! Signals, job control and background jobs are the command's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use rstest::rstest;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};

use super::{SECRET, hidden, wait_until};
use crate::world::{Run, WEAVE, World, deny};

fn guarded() -> World {
    let world = World::new().with_policy(deny(&["read: ./secret"]));
    world.write("project/secret", SECRET);
    world
}

/// A command in a process group of its own, as a shell starts it.
struct Job {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Job {
    fn start(world: &World, line: &str) -> Self {
        // A test run in the background starts with some signals ignored.
        let mut command = world.command("env");
        command.args(["--default-signal", WEAVE, "exec", "-c", line]).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }
}

fn has_ended(pid: &str) -> bool {
    let stat = std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
    stat.map_or(true, |stat| stat.contains(") Z "))
}

#[rstest]
fn the_signal_that_ends_the_command_ends_weave(#[values(2, 9, 13, 15, 40)] signal: i32) {
    let world = guarded();
    let mut job = Job::start(&world, &format!("kill -{signal} $$"));
    assert_eq!(job.child.wait().unwrap().signal(), Some(signal));
}

/// Real-time signals queue, so one that came twice would show. The second is the last to be handled.
#[rstest]
fn a_signal_arrives_once(#[values("", "-")] group: &str) {
    let world = guarded();
    let count = "import signal
signal.pthread_sigmask(signal.SIG_BLOCK, {40, 41})
print(flush=True)
while signal.sigwait({40, 41}) == 40:
    print('one')";
    world.write("project/count.py", count);
    let mut job = Job::start(&world, "exec python3 count.py");
    job.line();
    let pid = job.child.id();
    super::prepare(&world, &format!("kill -40 -- {group}{pid}; kill -41 {pid}"));
    assert_eq!([job.line(), job.line()], ["one", ""]);
    assert!(job.child.wait().unwrap().success());
}

#[rstest]
fn it_stops_and_goes_on_with_the_command(
    #[values(kill_process, kill_process_group)] send: fn(Pid, Signal) -> rustix::io::Result<()>,
) {
    let world = guarded();
    let mut job = Job::start(&world, "echo; read -r");
    job.line();
    send(job.pid(), Signal::TSTP).unwrap();
    let stat = format!("/proc/{}/stat", job.child.id());
    wait_until(|| std::fs::read_to_string(&stat).unwrap().contains(") T "));
    let (_, status) = waitpid(Some(job.pid()), WaitOptions::UNTRACED).unwrap().unwrap();
    assert_eq!(status.stopping_signal(), Some(Signal::TSTP.as_raw()));
    send(job.pid(), Signal::CONT).unwrap();
    job.child.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(job.child.wait().unwrap().success());
}

#[test]
fn killing_weave_kills_the_command_and_leaves_no_supervisor() {
    let world = guarded();
    let mut job = Job::start(&world, "echo $$; echo $PPID; exec sleep 600");
    let (command, supervisor) = (job.line(), job.line());
    job.child.kill().unwrap();
    job.child.wait().unwrap();
    wait_until(|| has_ended(&command) && has_ended(&supervisor));
}

#[test]
fn a_background_job_stays_bound_and_keeps_no_pipe_open() {
    let world = guarded();
    world.write("project/job", r#"read -r name < go; cat "$name" > seen; touch over"#);
    let line = "mkfifo go; setsid bash job < /dev/null &> /dev/null 7>&- & echo $PPID";
    let mut command = world.command("bash");
    let run = Run::of(command.args(["-c", r#"exec "$0" exec -c "$1" 7>&1"#, WEAVE, line]), "");
    let supervisor = run.stdout.trim();
    assert!(!has_ended(supervisor), "{run:?}");

    world.write("project/go", "secret\n");
    wait_until(|| has_ended(supervisor));
    assert!(world.project.join("over").exists());
    assert_eq!(world.read("project/seen"), "");
}

/// The command itself ends at once, and so may never have needed a second thread.
#[test]
fn a_job_that_waits_in_a_call_keeps_no_other_waiting() {
    let world = guarded();
    super::prepare(&world, "mkfifo pipe");
    let run = world.weave(&["exec", "--", "sh", "-c", "cat < pipe & echo through > pipe &"]);
    assert_eq!((run.code, run.stdout.as_str()), (0, "through\n"), "{run:?}");
}

/// With no `#!`, libc copies all arguments to the small stack on which the command starts.
#[test]
fn a_bare_script_takes_many_arguments() {
    let world = guarded();
    world.write("project/count", "echo $#");
    super::prepare(&world, "chmod +x count");
    let run = world.weave(&[&["exec", "--", "./count"], &["a"; 12_000][..]].concat());
    assert_eq!(run.stdout, "12000\n", "{}", run.stderr);
}

#[test]
fn closed_streams_and_ignored_signals_are_inherited() {
    let world = guarded();
    let show = "[ -e /dev/fd/0 ] || echo closed; grep -E 'Sig(Ign|Blk)' /proc/self/status";
    let start = |with: &str| {
        let line = format!(r#"trap '' HUP TTOU; exec {with} -c "$1" <&-"#);
        Run::of(world.command("bash").args(["-c", &line, WEAVE, show]), "").stdout
    };
    assert_eq!(start(r#""$0" exec"#), start("bash"));
}

#[test]
fn within_another_it_runs_under_the_outer_bounds() {
    let world = guarded();
    world.write("free/WARD.md", deny(&["read: ./nothing"]));
    let inner = format!("cd ~/free; {WEAVE} exec -c 'cat ../project/secret; exit 7'");
    let run = hidden(&world, &inner);
    assert!(run.code == 7 && !run.stdout.contains(SECRET), "{run:?}");
}

#[test]
fn a_stream_ends_when_the_command_closes_it() {
    let world = guarded();
    let mut job = Job::start(&world, "echo one; exec >&-; read -rt 60");
    let mut all = String::new();
    job.output.read_to_string(&mut all).unwrap();
    assert_eq!((all.as_str(), job.child.try_wait().unwrap()), ("one\n", None));
    job.child.wait().unwrap();
}

/// weave is held back, so it meets the signal and the end of the command at once.
#[test]
fn the_status_counts_and_not_a_signal_that_the_command_handled() {
    let world = guarded();
    let mut job = Job::start(&world, "trap 'exit 3' INT; echo $PPID; while :; do sleep 0.1; done");
    let supervisor = job.line();
    kill_process(job.pid(), Signal::STOP).unwrap();
    waitpid(Some(job.pid()), WaitOptions::UNTRACED).unwrap();
    kill_process_group(job.pid(), Signal::INT).unwrap();
    wait_until(|| has_ended(&supervisor));
    kill_process(job.pid(), Signal::CONT).unwrap();
    assert_eq!(job.child.wait().unwrap().code(), Some(3));
}

/// Starts a command whose verdict waits for a git that says its parent's id and then waits in turn.
fn being_judged(signals: &str) -> (World, Child, String) {
    let world = super::coding();
    let git = "#!/bin/sh
[ -e ~/asked ] && exit 1
exec 3<> ~/go
echo $PPID > ~/asked
read -r _ <&3
exit 1";
    world.write("bin/git", git);
    super::prepare(&world, "chmod +x ~/bin/git; mkfifo ~/go");
    let path = format!("PATH={}:/usr/bin:/bin", world.home.join("bin").display());
    let mut command = world.command("env");
    command.args([signals, &path, WEAVE, "exec", "-c", "touch ran; git stash drop; exit 7"]);
    let child = command.stdin(Stdio::null()).process_group(0).spawn().unwrap();
    wait_until(|| world.home.join("asked").exists() && world.read("asked").ends_with('\n'));
    let supervisor = world.read("asked").trim().to_owned();
    (world, child, supervisor)
}

#[rstest]
fn a_signal_before_the_verdict_runs_nothing(
    #[values(kill_process, kill_process_group)] send: fn(Pid, Signal) -> rustix::io::Result<()>,
    #[values(Signal::INT, Signal::TERM)] signal: Signal,
) {
    let (world, mut child, supervisor) = being_judged("--default-signal");
    send(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
    // Opened for both, it does not wait for a reader that the signal has ended.
    super::prepare(&world, "echo 1<> ~/go");
    wait_until(|| has_ended(&supervisor));
    assert!(!world.project.join("ran").exists());
}

#[rstest]
fn an_ignored_signal_before_the_verdict_changes_nothing(
    #[values(Signal::HUP, Signal::WINCH)] signal: Signal,
) {
    let (world, mut child, _) = being_judged("--ignore-signal=HUP");
    kill_process(Pid::from_child(&child), signal).unwrap();
    super::prepare(&world, "echo 1<> ~/go");
    assert_eq!(child.wait().unwrap().code(), Some(7));
    assert!(world.project.join("ran").exists());
}
