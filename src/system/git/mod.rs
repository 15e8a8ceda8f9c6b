//! The one place that runs git. It changes nothing, and runs nothing that a repository names.

mod branches;
mod changes;
mod checkout;
mod committed;
mod fileset;
mod journal;
mod loss;
mod orphans;
mod refs;
mod repository;
mod selection;
mod stash;
mod status;
mod step;
mod worktrees;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use self::branches::{
    Advance, BranchAct, BranchLog, BranchStep, Landing, Occasion, Push, PushScope, RefName,
    Workplace,
};
pub(crate) use self::checkout::{Checkout, Committed};
pub(crate) use self::fileset::{Children, FileSet, Query};
pub(crate) use self::journal::{Act, Journal, Risk, Scope};
pub(crate) use self::loss::{Loss, listed};
pub(crate) use self::repository::Repository;
pub(crate) use self::status::{Listed, Status, committed_since, unpushed_commits};
pub(crate) use self::step::{FileStep, Named, Paths, Reach, RefStep, Stashes, Step, Takes};
pub(crate) use self::worktrees::Worktrees;
use super::host::Host;
use super::limits::walk::{GIT_BYTES, GIT_RUNS};
use super::{files, lookup, platform};
use crate::system::path;

/// Settings on the command line beat those of any file.
const OPTIONS: &str = "--no-pager -c core.fsmonitor= -c core.hooksPath=/dev/null \
    -c core.quotePath=false -c gpg.program=/dev/null -c gpg.ssh.program=/dev/null \
    -c gpg.x509.program=/dev/null";
const VARIABLES: [(&str, &str); 4] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // An older git does not know the last one, but cannot fetch without a protocol.
    ("GIT_ALLOW_PROTOCOL", ""),
    ("LC_ALL", "C"),
];
/// As weave calls them, these start no filter.
const UNFILTERED: &str = "branch clean config diff-index diff-tree for-each-ref fsck hash-object \
    log ls-files ls-tree merge-base rev-list rev-parse worktree";

/// Git for the length of one decision. An answer of `None` means that git is missing, failed or
/// was too slow, and the caller has to assume the worst.
#[derive(Debug)]
pub(crate) struct Git {
    /// Without one, git is never run.
    host: Option<Host>,
    deadline: Instant,
    answers: RefCell<BTreeMap<GitCall, Option<Rc<[u8]>>>>,
    /// What `HEAD` holds below each of these directories.
    committed: RefCell<BTreeMap<PathBuf, committed::Listing>>,
}

/// A directory and git's arguments.
type GitCall = (PathBuf, Vec<String>);

impl Git {
    pub(crate) fn new(host: Option<&Host>, deadline: Instant) -> Self {
        // The rest is for stopping git and deciding without it, before the process has to end.
        let now = Instant::now();
        let deadline = now + deadline.saturating_duration_since(now) * 7 / 8;
        Self {
            host: host.cloned(),
            deadline,
            answers: RefCell::default(),
            committed: RefCell::default(),
        }
    }

    /// What a subcommand prints in the directory `dir`, which holds no link.
    pub(crate) fn ask(&self, dir: &Path, words: &[&str]) -> Option<Rc<[u8]>> {
        let question = (dir.to_owned(), words.iter().map(|word| word.to_string()).collect());
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        if self.answers.borrow().len() >= GIT_RUNS || Instant::now() >= self.deadline {
            return None;
        }
        let answer = self.run(dir, words).map(Rc::from);
        self.answers.borrow_mut().insert(question, answer.clone());
        answer
    }

    /// An answer of one line of text.
    pub(crate) fn line(&self, dir: &Path, words: &[&str]) -> Option<String> {
        Some(str::from_utf8(&self.ask(dir, words)?).ok()?.trim_end_matches('\n').to_owned())
    }

    /// The git directory of the working tree at `top`.
    pub(crate) fn own_dir(&self, top: &Path) -> Option<PathBuf> {
        self.directory(top, "--git-dir")
    }

    /// The git directory that all the worktrees of a repository share.
    pub(crate) fn shared_dir(&self, top: &Path) -> Option<PathBuf> {
        self.directory(top, "--git-common-dir")
    }

    fn directory(&self, top: &Path, option: &str) -> Option<PathBuf> {
        if top.join(".git").is_dir() {
            return Some(path::resolve(&top.join(".git")));
        }
        let answer = self.ask(top, &["rev-parse", option])?;
        Some(path::resolve(&top.join(platform::path_from(answer.strip_suffix(b"\n")?))))
    }

    /// The user's ignore file as ripgrep finds it, which reads no include and no repository's
    /// settings, and takes no path with a space.
    pub(crate) fn global_ignore_file(&self) -> Option<PathBuf> {
        let host = self.host.as_ref()?;
        let config = host.dir("XDG_CONFIG_HOME", ".config").join("git");
        let own = host.var("GIT_CONFIG_GLOBAL").map(PathBuf::from);
        let system = host.var("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig").into();
        let usual = [host.home().join(".gitconfig"), config.join("config"), system];
        // Most users set none, and their searches need not wait for git.
        let mentions_one = |file: &PathBuf| {
            let Ok(bytes) = files::read(file, GIT_BYTES as u64) else { return false };
            memchr::memmem::find(&bytes.to_ascii_lowercase(), b"excludesfile").is_some()
        };
        for file in own.into_iter().chain(usual).filter(mentions_one) {
            let words =
                ["config", "--path", "--default=", "-f", file.to_str()?, "core.excludesFile"];
            match self.line(Path::new("/"), &words)? {
                path if path.contains(' ') => return None,
                path if path.is_empty() => {}
                path => return Some(path.into()),
            }
        }
        Some(config.join("ignore"))
    }

    fn run(&self, dir: &Path, words: &[&str]) -> Option<Vec<u8>> {
        self.output(self.prepare(dir, words)?.args(words))
    }

    /// Git with all that has to come before `words`.
    fn prepare(&self, dir: &Path, words: &[&str]) -> Option<Command> {
        let mut command = command(self.host.as_ref()?, dir)?;
        // Before the subcommand, `--git-dir` and `--work-tree` may name the repository.
        let (places, rest) = words.split_at(words.iter().position(|it| !it.starts_with("--"))?);
        let verb = rest.first()?;
        if !UNFILTERED.split(' ').any(|known| known == *verb) {
            let top = if places.is_empty() { files::repository_root(dir)? } else { dir };
            let keys = self.ask(top, &[places, &["config", "-lz", "--name-only"]].concat())?;
            for key in keys.split(|byte| *byte == 0).filter(|key| key.starts_with(b"filter.")) {
                // A filter whose name cannot be given to `-c` would stay on.
                let key = str::from_utf8(key).ok().filter(|key| !key.contains('='))?;
                command.args(["-c", &format!("{key}=")]);
            }
        }
        Some(command)
    }

    fn output(&self, command: &mut Command) -> Option<Vec<u8>> {
        let mut child = command.spawn().ok()?;
        let output = output_by(&mut child, self.deadline);
        if output.is_none() && child.kill().is_ok() {
            // Only to reap it.
            let _ = child.wait();
        }
        output
    }
}

fn command(host: &Host, dir: &Path) -> Option<Command> {
    let program = match host.var("PATH") {
        Some(_) => lookup::installed(host, "git")?,
        // As a shell does without one.
        None => lookup::find("/usr/local/bin:/usr/bin:/bin", "git", dir)?,
    };
    let mut command = Command::new(program);
    command.env_clear().current_dir(dir).args(OPTIONS.split(' '));
    // Git's other variables name another repository, a trace file or a program.
    let is_kept = |name: &&str| !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG_");
    command.envs(host.var_names().filter(is_kept).filter_map(|name| Some((name, host.var(name)?))));
    command.envs(VARIABLES).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // Names have to start from this top, also if its `.git` is damaged or points elsewhere.
    if let Some(top) = files::repository_root(dir) {
        command.env("GIT_WORK_TREE", top);
        command.env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top));
    }
    Some(command)
}

/// All that `child` prints, if it succeeds in time.
fn output_by(child: &mut Child, deadline: Instant) -> Option<Vec<u8>> {
    let mut pipe = child.stdout.take()?.take(GIT_BYTES as u64 + 1);
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        let mut bytes = Vec::new();
        sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes))
    };
    thread::Builder::new().spawn(read).ok()?;
    let time_left = deadline.saturating_duration_since(Instant::now());
    let bytes = receiver.recv_timeout(time_left).ok()?.ok()?;
    while bytes.len() <= GIT_BYTES && Instant::now() < deadline {
        match child.try_wait().ok()? {
            Some(status) if status.success() => return Some(bytes),
            Some(_) => return None,
            None => thread::sleep(Duration::from_micros(50)),
        }
    }
    None
}
