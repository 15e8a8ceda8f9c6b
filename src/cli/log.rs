//! `weave log`: the decisions that were made, as a table, a summary or a replay.

mod outcomes;
mod replay;
mod stats;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::output::{self, DIM, Outcome, Status, painted, say, short};
use crate::model::Decision;
use crate::state::{LogReader, LogRecord, log};
use crate::system::{Host, escape, escape_json, path};

const TABLE_ROWS: usize = 50;
const CALL_WIDTH: usize = 100;
const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only calls with these verdicts: allow, ask, deny
    #[arg(long, visible_alias = "verdict", value_name = "VERDICT,..")]
    #[arg(value_delimiter = ',', value_parser = decision)]
    decision: Vec<Decision>,
    /// Only calls from this harness
    #[arg(long, visible_alias = "harness", value_name = "ID")]
    agent: Option<String>,
    /// Only calls in this project or one below it
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Only calls from this time on: 90m, 2d, 2026-12-25 or "2026-12-25 14:30:00" (UTC)
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<SystemTime>,
    /// Only calls before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<SystemTime>,
    /// Only the last N calls [default: 50 in the table, otherwise all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Go on printing calls as they are decided
    #[arg(short, long, group = "mode")]
    follow: bool,
    /// Count the calls, and name the rules that fire most
    #[arg(long, group = "mode")]
    stats: bool,
    /// Show the calls that today's policy would decide differently
    #[arg(long, group = "mode")]
    replay: bool,
    /// Replay against this file, not each project's own policy
    #[arg(long, value_name = "FILE", requires = "replay")]
    policy: Option<PathBuf>,
    /// Print JSON: one line a call, or one object for --stats and --replay
    #[arg(long)]
    json: bool,
}

fn decision(text: &str) -> Result<Decision, &'static str> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|_| "expected allow, ask or deny")
}

fn time(text: &str) -> Result<SystemTime, &'static str> {
    if let Ok(span) = humantime::parse_duration(text)
        && let Some(time) = SystemTime::now().checked_sub(span)
    {
        return Ok(time);
    }
    let completed = |end| humantime::parse_rfc3339_weak(&[text, end].concat()).ok();
    let date = ["", ":00", " 00:00:00"].into_iter().find_map(completed);
    date.ok_or("expected a span such as 90m or 2d, or a date such as 2026-12-25")
}

pub(super) fn run(mut args: Args, host: &Host) -> Outcome {
    args.project = args.project.map(std::path::absolute).transpose()?;
    if let Some(id) = args.agent.as_deref().filter(|id| *id != "exec")
        && let Err(cause) = super::agent::parse(id)
    {
        output::warning(format!("`{}`: {cause}, or exec", escape(id)));
    }
    let mut reader = LogReader::new(host)?;
    let mut records = args.select(&mut reader)?;
    let matching = records.len();
    let table = !(args.json || args.stats || args.replay);
    let limit = args.limit.unwrap_or(if table { TABLE_ROWS } else { usize::MAX });
    records.drain(..matching.saturating_sub(limit));
    if args.stats {
        return stats::run(&records, host, args.json);
    }
    if args.replay {
        return replay::run(&records, &args, host);
    }
    if table && matching == 0 && !args.follow {
        say!("No calls to show from {}.", short(log::path(host), host));
        return Ok(Status::Success);
    }
    if table {
        if records.len() < matching {
            say!("{DIM}The last {} of {matching} calls; -n shows more.{DIM:#}", records.len());
        }
        say!("{DIM}TIME (UTC)           VERDICT  HARNESS        TOOL        CALL{DIM:#}");
    }
    while output::check_written(args.print(&records, host)) && args.follow {
        std::thread::sleep(POLL);
        records = args.select(&mut reader)?;
    }
    Ok(Status::Success)
}

impl Args {
    /// The wanted ones among the records that have not been read yet.
    fn select(&self, reader: &mut LogReader) -> io::Result<Vec<LogRecord>> {
        let (records, damaged) = reader.read()?;
        let mut records = outcomes::settle(records);
        if damaged > 0 {
            output::warning(format!("damaged lines of the log, which are left out: {damaged}"));
        }
        let projects = self.project.as_ref().map(|dir| [path::normalize(dir), path::resolve(dir)]);
        records.retain(|record| {
            let below = |dir: &PathBuf| Path::new(&record.project).starts_with(dir);
            (self.decision.is_empty() || self.decision.contains(&record.decision))
                && self.agent.as_ref().is_none_or(|agent| *agent == record.harness)
                && projects.as_ref().is_none_or(|spellings| spellings.iter().any(below))
                && self.since.is_none_or(|since| record.time >= since)
                && self.until.is_none_or(|until| record.time < until)
        });
        Ok(records)
    }

    fn print(&self, records: &[LogRecord], host: &Host) -> io::Result<()> {
        let mut out = anstream::stdout().lock();
        for record in records {
            let text = if self.json { json_line(record)? } else { row(record, host, !self.follow) };
            writeln!(out, "{text}")?;
        }
        Ok(())
    }
}

fn json_line(value: &impl serde::Serialize) -> serde_json::Result<String> {
    Ok(escape_json(&serde_json::to_string(value)?).into_owned())
}

fn row(record: &LogRecord, host: &Host, shows_waiting: bool) -> String {
    let time = humantime::format_rfc3339_seconds(record.time).to_string().replace(['T', 'Z'], " ");
    let (harness, tool) = (escape(&record.harness), escape(&record.tool));
    let verdict = painted(record.decision, 7);
    let row = format!("{time} {verdict}  {harness:13}  {tool:10}  {}", call(record, host));
    let mut notes: Vec<String> = record.rule.iter().map(|rule| rule.describe(host)).collect();
    notes.extend(record.approval.iter().map(|id| match record.decision {
        Decision::Allow => format!("approved as {id}"),
        _ => format!("weave approve {id}"),
    }));
    if record.granted {
        notes.push("granted".to_owned());
    }
    match record.ran {
        Some(true) => notes.push("then ran".to_owned()),
        Some(false) if shows_waiting => notes.push("not seen to run".to_owned()),
        _ => {}
    }
    if !record.incident.is_empty() {
        notes.push(format!("incident: {}", record.incident.join(", ")));
    }
    if notes.is_empty() {
        return row;
    }
    format!("{row}\n{:21}{DIM}{}{DIM:#}", "", escape(&notes.join("; ")))
}

/// The command or target in brief, with a path in the project told from there.
fn call(record: &LogRecord, host: &Host) -> String {
    let path = Path::new(&record.subject);
    match path.strip_prefix(&record.cwd) {
        Ok(inside) if inside != Path::new("") => clip(&inside.to_string_lossy()),
        _ if path.starts_with(host.home()) => clip(&host.shorten(path)),
        _ => clip(&record.subject),
    }
}

/// One line that is safe to show, from the start of `text`.
pub(super) fn clip(text: &str) -> String {
    let head: String = text.chars().take(CALL_WIDTH).collect();
    format!("{}{}", escape(&head), if head.len() < text.len() { "…" } else { "" })
}
