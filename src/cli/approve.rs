//! `weave approve`: the user's answer to an ask that the harness could not put to them.

use std::io::{self, IsTerminal};
use std::time::Duration;

use super::output::{self, BOLD, DIM, GOOD, Outcome, Status, WARN, say, short};
use crate::classify;
use crate::conversation;
use crate::state::tickets::ID_LENGTH;
use crate::state::{self, Shelf, Ticket};
use crate::system::{Host, escape, escape_lines};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The id that the refusal named; without one, list the calls that are waiting
    id: Option<String>,
    /// Let the call pass every time until its conversation ends, not just once
    #[arg(long, requires = "id")]
    conversation: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let Some(id) = args.id.map(|id| id.to_ascii_lowercase()) else { return list(host) };
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err("approval needs a terminal: run this command yourself, without pipes".into());
    }
    let well_formed = id.len() == ID_LENGTH && id.bytes().all(|b| b.is_ascii_hexdigit());
    let found = if well_formed { Shelf::<Ticket>::new(host, false).get(&id)? } else { None };
    let Some(ticket) = found else {
        let advice = "`weave approve` lists those that are waiting";
        return Err(format!("no call has the id `{}`; {advice}", escape(&id)).into());
    };
    if args.conversation && ticket.conversation.is_none() {
        let harness = escape(&ticket.harness);
        return Err(format!("{harness} named no conversation; leave out --conversation").into());
    }
    show(&ticket, host);
    let scope = if args.conversation {
        "for the rest of its conversation"
    } else {
        "once, within 15 minutes"
    };
    if output::confirm(&format!("Let this call pass {scope}?"))? != Some(true) {
        say!("Not approved.");
        return Ok(Status::Failure);
    }
    conversation::approve(host, &id, &ticket, args.conversation)?;
    say!("{GOOD}Approved.{GOOD:#} Tell the agent to try again.");
    Ok(Status::Success)
}

fn show(ticket: &Ticket, host: &Host) {
    let (harness, tool) = (escape(&ticket.harness), escape(&ticket.tool));
    let (cwd, age) = (short(&ticket.cwd, host), age(ticket));
    say!("{DIM}{}{DIM:#}\n", escape_lines(&ticket.reason));
    say!("{age} ago, {harness} asked to use {BOLD}{tool}{BOLD:#} in {cwd}:\n");
    // The bar keeps a line of the call from passing for one of ours.
    for line in ticket.subject.split('\n') {
        say!("  | {}", escape(line));
    }
    if ticket.cut {
        say!("\n{WARN}The call is longer than this, and the rest cannot be shown.{WARN:#}");
    }
    say!();
}

fn age(ticket: &Ticket) -> humantime::FormattedDuration {
    let seconds = (state::now() - ticket.asked) as u64;
    let rounded = if seconds < 60 { seconds } else { seconds / 60 * 60 };
    humantime::format_duration(Duration::from_secs(rounded))
}

fn list(host: &Host) -> Outcome {
    const DAY: f64 = 24.0 * 3600.0;
    let (shelf, mut waiting) = (Shelf::<Ticket>::new(host, false), Vec::new());
    for id in shelf.keys()? {
        match shelf.get(&id) {
            Ok(Some(ticket)) if !ticket.answered && state::now() - ticket.asked < DAY => {
                waiting.push((ticket, id));
            }
            Ok(_) => {}
            Err(damage) => output::warning(escape(&damage.to_string())),
        }
    }
    waiting.sort_by(|(a, _), (b, _)| a.asked.total_cmp(&b.asked));
    if waiting.is_empty() {
        say!("No call is waiting for approval.");
    }
    for (ticket, id) in &waiting {
        let call = format!("{}  {}  {}", ticket.harness, ticket.tool, ticket.subject);
        let call = super::log::clip(&classify::mask(&call));
        say!("{BOLD}{}{BOLD:#}  {call}  {DIM}{} ago{DIM:#}", escape(id), age(ticket));
    }
    Ok(Status::Success)
}
