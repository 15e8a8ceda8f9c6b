//! The servers on loopback that bound commands have started.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::iter::successors;
use std::sync::Mutex;

use crate::system::locked;

/// In `/proc/net/tcp`.
const LISTENING: &str = "0A";

#[derive(Default)]
pub(super) struct Servers {
    /// The sockets that have been found in a bound process, as `/proc/PID/fd` names them.
    known: Mutex<HashSet<String>>,
}

impl Servers {
    /// Whether something listens on `port`, and all that does is bound by some `weave exec`.
    pub(super) fn are_bound_on(&self, port: u16) -> bool {
        let sockets = listening_on(port);
        let mut known = locked(&self.known);
        if !sockets.iter().all(|socket| known.contains(socket)) {
            let held = bound_processes().into_iter().flat_map(descriptors);
            known.extend(held.filter(|descriptor| sockets.contains(descriptor)));
        }
        !sockets.is_empty() && sockets.iter().all(|socket| known.contains(socket))
    }
}

/// A table that cannot be read shows none, and the connection is then refused.
fn listening_on(port: u16) -> Vec<String> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(fs::read_to_string);
    let ending = format!(":{port:04X}");
    let socket = |row: &str| match Vec::from_iter(row.split_whitespace()).as_slice() {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..] if local.ends_with(&ending) => {
            Some(format!("socket:[{inode}]"))
        }
        _ => None,
    };
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(socket).collect()
}

/// Those below a supervisor, which also adopts what the command leaves running.
fn bound_processes() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let all: HashMap<u32, _> = pids.filter_map(|pid| Some((pid, name_and_parent(pid)?))).collect();
    let Some((supervisor, _)) = all.get(&std::process::id()) else { return Vec::new() };
    let parent = |process: &&(String, u32)| all.get(&process.1);
    // The list is not taken at one moment, so it may hold a loop.
    let above = |process| successors(parent(&process), parent).take(all.len());
    let bound = all.iter().filter(|(_, process)| above(process).any(|it| it.0 == *supervisor));
    bound.map(|(pid, _)| *pid).collect()
}

fn name_and_parent(pid: u32) -> Option<(String, u32)> {
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = status.split_once('(')?.1.rsplit_once(')')?;
    Some((name.to_owned(), rest.split_whitespace().nth(1)?.parse().ok()?))
}

fn descriptors(pid: u32) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok()?.to_str().map(str::to_owned))
}
