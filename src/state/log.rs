//! The log of decisions: one JSON line each, appended without a lock.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::model::{Action, Capability, Citation, Decision, Severity};
use crate::system::limits::state::LOG_FILE_BYTES;
use crate::system::{Access, Cap, Durability, Host, Staged, atomic, files, platform};

/// Newest first.
const FILES: [&str; 4] = ["log.jsonl", "log.1.jsonl", "log.2.jsonl", "log.3.jsonl"];
/// How every record starts, which finds one that follows a torn line.
const OPENING: &[u8] = b"{\"time\":\"";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogRecord {
    /// Stays first: see [`OPENING`].
    #[serde(with = "rfc3339")]
    pub(crate) time: SystemTime,
    pub(crate) decision: Decision,
    pub(crate) harness: String,
    pub(crate) tool: String,
    /// The command or target, masked and cut.
    pub(crate) subject: String,
    pub(crate) project: String,
    pub(crate) cwd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) call_id: Option<String>,
    /// The nested policies that the call reached, and for a shell call all the others too, so that
    /// their removal can be noticed after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) policies: Vec<String>,
    /// Of a shell call that was not wholly followed: a hash of the rules as they were before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) meaning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<Citation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) severity: Option<Severity>,
    /// The id that `weave approve` takes. On an allow, the approval that let the call pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approval: Option<String>,
    /// The harness was told to skip its own prompt, on the strength of `rule`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) granted: bool,
    /// Of an ask: whether the call was then seen to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ran: Option<bool>,
    /// Lines are never changed, so an ask that has run is logged again, with its first time here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) asked: Option<String>,
    /// The incident responses that a deny set off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) incident: Vec<String>,
    /// Absent if the subject was cut or masked, or content was left out of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) replay: Option<Replay>,
}

/// What it takes to put a call to a policy again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Replay {
    /// What the rules alone said, before limits, approvals and incidents.
    pub(crate) rules: Decision,
    pub(crate) capability: Capability,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) alias: Option<String>,
    pub(crate) actions: Vec<Action>,
}

mod rfc3339 {
    use std::time::{SystemTime, UNIX_EPOCH};

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&humantime::format_rfc3339_micros(UNIX_EPOCH.max(*time)))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<SystemTime, D::Error> {
        humantime::parse_rfc3339(<&str>::deserialize(from)?).map_err(de::Error::custom)
    }
}

/// The file that is being written.
pub(crate) fn path(host: &Host) -> PathBuf {
    super::root(host).join(FILES[0])
}

/// One write in append mode, which the system keeps whole among parallel writers.
pub(crate) fn append(host: &Host, record: &LogRecord) -> io::Result<()> {
    let mut line = Vec::with_capacity(1024);
    serde_json::to_writer(&mut line, record)?;
    line.push(b'\n');
    let (mut file, length) = open_to_append(host)?;
    file.write_all(&line)?;
    if length == 0 {
        // Someone else may have made the directory, and made it readable.
        platform::make_private(&host.state_dir())?;
    } else if length > LOG_FILE_BYTES {
        rotate(host, &file)?;
    }
    Ok(())
}

fn open_to_append(host: &Host) -> io::Result<(File, u64)> {
    let file = super::create(&path(host), OpenOptions::new().append(true))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("the log is not a regular file"));
    }
    Ok((file, metadata.len()))
}

/// Fails as [`append`] would on a full disk or a file that cannot be opened, but adds nothing.
pub(crate) fn check_writable(host: &Host) -> io::Result<()> {
    open_to_append(host)?;
    try_writing(&super::root(host))
}

/// Writes a file in `dir` and removes it.
pub(crate) fn try_writing(dir: &Path) -> io::Result<()> {
    Staged::new(&dir.join(FILES[0]), b"\n", Access::Private, Durability::Cached).map(drop)
}

fn rotate(host: &Host, full: &File) -> io::Result<()> {
    // Whoever holds the lock is rotating this file, or has done so by the time we get it.
    if !atomic::hold(full, &path(host)) {
        return Ok(());
    }
    let root = super::root(host);
    for (newer, older) in FILES.iter().zip(FILES.iter().skip(1)).rev() {
        match fs::rename(root.join(newer), root.join(older)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// The whole record in `line`, which may come after the remains of an interrupted write.
fn parse(line: &[u8]) -> Option<LogRecord> {
    let mut starts = memmem::find_iter(line, OPENING);
    starts.find_map(|start| serde_json::from_slice(line.get(start..)?).ok())
}

fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n')
}

/// Reads the log from its oldest record, and then whatever is added.
pub(crate) struct LogReader<'a> {
    host: &'a Host,
    /// Those still to be read, newest first.
    files: Vec<File>,
    unfinished: Vec<u8>,
}

impl<'a> LogReader<'a> {
    pub(crate) fn new(host: &'a Host) -> io::Result<Self> {
        let mut files = Vec::new();
        for name in FILES {
            files.extend(open(host, name)?);
        }
        Ok(Self { host, files, unfinished: Vec::new() })
    }

    /// The records that have not been returned yet, and the number of damaged lines among them.
    pub(crate) fn read(&mut self) -> io::Result<(Vec<LogRecord>, usize)> {
        if !self.files.first().is_some_and(|newest| atomic::is_at(newest, &path(self.host))) {
            self.files.splice(0..0, open(self.host, FILES[0])?);
        }
        let mut bytes = std::mem::take(&mut self.unfinished);
        for file in self.files.iter_mut().rev() {
            file.read_to_end(&mut bytes)?;
        }
        self.files.truncate(1);
        self.unfinished = bytes.split_off(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
        let records: Vec<LogRecord> = lines(&bytes).filter_map(parse).collect();
        let damaged = lines(&bytes).filter(|line| !line.is_empty()).count() - records.len();
        Ok((records, damaged))
    }
}

fn open(host: &Host, name: &str) -> io::Result<Option<File>> {
    let path = super::root(host).join(name);
    match files::open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some).map_err(|error| super::unreadable(&path, &error)),
    }
}

/// Offers the records that contain `needle` to `take`, newest first, until it returns something.
/// To read more bytes than `cap` allows is an error.
pub(crate) fn search_back<T>(
    host: &Host,
    needle: &str,
    cap: Option<&'static Cap>,
    mut take: impl FnMut(LogRecord) -> Option<T>,
) -> io::Result<Option<T>> {
    const STEP: u64 = 32 << 10;
    let finder = memmem::Finder::new(needle);
    let mut searched = 0;
    for name in FILES {
        let Some(mut file) = open(host, name)? else { continue };
        let mut end = file.metadata()?.len();
        // The end of the line that the last step began in.
        let mut carried = Vec::new();
        while end > 0 {
            let start = end.saturating_sub(STEP);
            let mut bytes = vec![0; (end - start) as usize];
            searched += bytes.len();
            if let Some(cap) = cap {
                cap.check(searched).map_err(io::Error::other)?;
            }
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)?;
            bytes.append(&mut carried);
            let first = memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len());
            let whole = bytes.split_off(if start == 0 { 0 } else { first });
            if finder.find(&whole).is_some() {
                let wanted = lines(&whole).rev().filter(|line| finder.find(line).is_some());
                if let Some(found) = wanted.filter_map(parse).find_map(&mut take) {
                    return Ok(Some(found));
                }
            }
            (carried, end) = (bytes, start);
        }
    }
    Ok(None)
}

/// When a real call from this harness was last decided, as far back as the log goes. A log that
/// cannot be read shows none; `weave log` gives the cause.
pub(crate) fn last_seen(host: &Host, harness: &str) -> Option<SystemTime> {
    let time = |record: LogRecord| if record.harness == harness { Some(record.time) } else { None };
    search_back(host, &format!("\"harness\":\"{harness}\""), None, time).ok()?
}
