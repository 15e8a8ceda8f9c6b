//! `weave hook`: what a harness runs.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Instant;
use std::{panic, process, thread};

use clap::ValueEnum;

use super::agent;
use crate::harness::{self, Harness, Reply};
use crate::hook::{Hook, HookProgress};
use crate::model::EventKind;
use crate::system::Host;
use crate::system::limits::DEADLINE;

const WATCHDOG_STACK: usize = 256 << 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The event that the payload on standard input describes
    #[arg(value_enum, default_value_t)]
    event: EventKind,
    /// The harness that is calling
    #[arg(long, value_name = "ID", default_value = agent::DEFAULT, value_parser = agent::parse)]
    agent: &'static Harness,
    /// Deny when the policy is missing or broken, or the call cannot be checked
    #[arg(long)]
    fail_closed: bool,
    /// Answer as usual, but write nothing and run no check
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    /// Reads the command line if it has the form that `weave init` installs. Building the whole
    /// parser would take a third of the hook's time, so that is left for help and errors.
    pub(super) fn from_installed_line() -> Option<Self> {
        let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        if words.next()? != "hook" {
            return None;
        }
        let (mut event, mut agent, mut fail_closed) = (None, None, false);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--fail-closed" => fail_closed = true,
                // `cmd` has no comments, and passes the line's marker on.
                "#" => break,
                "--agent" if agent.is_none() => agent = Some(words.next()?),
                _ if event.is_none() => event = Some(EventKind::from_str(&word, false).ok()?),
                _ => return None,
            }
        }
        let agent = harness::find(agent.as_deref().unwrap_or(agent::DEFAULT))?;
        Some(Self { event: event.unwrap_or_default(), agent, fail_closed, dry_run: false })
    }
}

pub(super) fn run(args: Args, host: Host) -> ! {
    let Args { event, agent: harness, fail_closed, dry_run } = args;
    let (deadline, reached) = (Instant::now() + DEADLINE, HookProgress::default());
    let hook = Hook { host, harness, event, fail_closed, dry_run, deadline, reached };
    // It lives until the process ends, and freeing it would only cost time.
    let hook: &'static Hook = Box::leak(Box::new(hook));
    // A file system call can block for good, so the deadline needs a thread of its own. If none
    // can be had, the work still minds the clock itself.
    let _ = thread::Builder::new().stack_size(WATCHDOG_STACK).spawn(|| {
        // Checks move the deadline out, and in again when they are done.
        while let Some(left) = hook.time_left() {
            thread::sleep(left.min(DEADLINE));
        }
        finish(&hook.overdue())
    });
    // This replies in place of the usual message, which some harnesses would take for a deny.
    panic::set_hook(Box::new(|panic| {
        finish(&hook.crashed(panic.payload_as_str().unwrap_or("unknown cause")))
    }));
    // The directory may have been deleted, and most payloads name the project anyway.
    let dir = std::env::current_dir().unwrap_or_else(|_| "/".into());
    finish(&hook.run(io::stdin().lock(), &dir))
}

fn finish(reply: &Reply) -> ! {
    static ONLY_ONE_REPLY: Mutex<()> = Mutex::new(());
    let _held = ONLY_ONE_REPLY.lock();
    // If the harness has stopped listening, there is nobody left to tell.
    let _ = io::stdout().write_all(reply.stdout.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    process::exit(reply.code.into())
}
