//! Exit statuses, colours and printing that every command shares.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use clap::Subcommand;
use serde::Serialize;

use crate::model::Decision;
use crate::system::{Host, escape, escape_json, escape_lines, own_binary};

/// An error ends the command with [`Status::Usage`], after its message.
pub(super) type Outcome<T = Status> = Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Success = 0,
    /// A deny, an invalid policy, a fault or a mismatch.
    Failure = 1,
    /// A usage or I/O error.
    Usage = 2,
    Ask = 3,
}

impl From<Decision> for Status {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Allow => Self::Success,
            Decision::Ask => Self::Ask,
            Decision::Deny => Self::Failure,
        }
    }
}

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(super) fn style(decision: Decision) -> Style {
    match decision {
        Decision::Allow => GOOD,
        Decision::Ask => WARN,
        Decision::Deny => BAD,
    }
}

/// The decision's word in its colour, padded to `width`.
pub(super) fn painted(decision: Decision, width: usize) -> String {
    format!("{0}{decision:width$}{0:#}", style(decision))
}

/// `println!` with colour only on a terminal, and no panic when the reader has gone.
macro_rules! say {
    () => {
        $crate::cli::output::print_line("")
    };
    ($($arg:tt)*) => {
        $crate::cli::output::print_line(&format!($($arg)*))
    };
}
pub(super) use say;

/// Whether a line that was printed has named one of weave's commands.
static NAMED_A_COMMAND: AtomicBool = AtomicBool::new(false);

pub(super) fn print_line(line: &str) {
    watch_for_command(line);
    check_written(writeln!(anstream::stdout(), "{line}"));
}

fn watch_for_command(line: &str) {
    // After a `/`, the path has been spelled out.
    let mut named = line.match_indices("weave ").filter_map(|(at, name)| {
        let (before, rest) = line.split_at_checked(at)?;
        let verb = rest.strip_prefix(name)?.split([' ', '`', '\x1b']).next()?;
        if before.ends_with('/') { None } else { Some(verb) }
    });
    if named.any(super::Cli::has_subcommand) {
        NAMED_A_COMMAND.store(true, Ordering::Relaxed);
    }
}

/// Ends a report that has named a command which, after `npx` or `uvx`, the user may not have.
pub(super) fn tell_how_to_run(host: &Host) {
    if NAMED_A_COMMAND.load(Ordering::Relaxed)
        && let Some(advice) = own_binary::how_to_run(host)
    {
        complain(DIM, "note", &advice);
    }
}

/// False if the reader has gone, as `head` does. Any other failure ends the command.
pub(super) fn check_written(written: io::Result<()>) -> bool {
    let Err(cause) = written else { return true };
    if cause.kind() != io::ErrorKind::BrokenPipe {
        error(format!("the output cannot be written: {cause}"));
        std::process::exit(Status::Usage as i32);
    }
    false
}

/// Puts a question to the user. Anything but a yes is a no, and `None` is the end of the input.
pub(super) fn confirm(question: &str) -> io::Result<Option<bool>> {
    write!(anstream::stdout(), "{BOLD}{question}{BOLD:#} [y/N] ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        say!();
        return Ok(None);
    }
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}

/// "1 error", "2 errors"
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path from `~`, safe to print.
pub(super) fn short(path: impl AsRef<Path>, host: &Host) -> String {
    escape(&host.shorten(path.as_ref())).into_owned()
}

pub(super) fn json(value: &impl Serialize) -> serde_json::Result<()> {
    let text = serde_json::to_string_pretty(value)?;
    check_written(writeln!(anstream::stdout(), "{}", escape_json(&text)));
    Ok(())
}

pub(super) fn warning(message: impl Display) {
    complain(WARN, "warning", &message.to_string());
}

pub(super) fn error(message: impl Display) {
    complain(BAD, "error", &message.to_string());
}

/// Further lines are indented, so that none can pass for a message of its own.
fn complain(style: Style, word: &str, message: &str) {
    let message = escape_lines(message).replace('\n', "\n  ");
    watch_for_command(&message);
    // If this fails, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{word}{style:#}: {message}");
}
