//! `weave hook`: what a harness runs.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Instant;
use std::{panic, process, thread};

use super::agent;
use crate::event::EventKind;
use crate::harness::{Harness, Reply};
use crate::hook::Hook;
use crate::host::Host;

const WATCHDOG_STACK: usize = 256 << 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The event that the payload on standard input describes
    #[arg(value_enum, default_value_t)]
    event: EventKind,
    /// The harness that is calling
    #[arg(long, value_name = "ID", default_value = "claude-code", value_parser = agent::parse)]
    agent: &'static Harness,
    /// Deny when the policy is missing or broken, or the call cannot be checked
    #[arg(long)]
    fail_closed: bool,
    /// Answer as usual, but log and count nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(args: Args, host: Host) -> ! {
    let hook = Hook::new(host, args.agent, args.event, args.fail_closed, args.dry_run);
    // It lives until the process ends, and freeing it would only cost time.
    let hook: &'static Hook = Box::leak(Box::new(hook));
    // A file system call can block for good, so the deadline needs a thread of its own. If none
    // can be had, the work still minds the clock itself.
    let _ = thread::Builder::new().stack_size(WATCHDOG_STACK).spawn(|| {
        thread::sleep(hook.deadline.saturating_duration_since(Instant::now()));
        finish(&hook.overdue())
    });
    // Some harnesses take any text on standard error as a deny.
    panic::set_hook(Box::new(|_| ()));
    let dir = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let reply = panic::catch_unwind(panic::AssertUnwindSafe(|| hook.run(io::stdin().lock(), &dir)));
    finish(&reply.unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        hook.crashed(
            text.or_else(|| cause.downcast_ref::<&str>().copied()).unwrap_or("unknown cause"),
        )
    }))
}

fn finish(reply: &Reply) -> ! {
    static ONLY_ONE_REPLY: Mutex<()> = Mutex::new(());
    let _held = ONLY_ONE_REPLY.lock();
    // If the harness has stopped listening, there is nobody left to tell.
    let _ = io::stdout().write_all(reply.stdout.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    process::exit(reply.code.into())
}
