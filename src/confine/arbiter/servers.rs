//! The servers on loopback that bound commands have started.

use std::sync::Mutex;
use std::{fs, io};

use crate::state::servers::{self, ServerList};
use crate::system::{Host, locked};

/// The state of a socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// Those of this command.
#[derive(Default)]
pub(super) struct Servers(Mutex<Option<ServerList>>);

impl Servers {
    pub(super) fn add(&self, inode: u64, host: &Host) -> io::Result<()> {
        match &mut *locked(&self.0) {
            Some(list) => list.add(inode),
            none => none.insert(ServerList::create(host)?).add(inode),
        }
    }

    pub(super) fn forget(&self) {
        locked(&self.0).take();
    }
}

/// Whether something listens on `port`, and all that does is bound by some `weave exec`.
pub(super) fn are_bound_on(port: u16, host: &Host) -> bool {
    let bound = servers::listed(host);
    if bound.is_empty() {
        return false;
    }
    let sockets = listening_on(port);
    !sockets.is_empty() && sockets.iter().all(|socket| bound.contains(socket))
}

/// By inode number. A table that cannot be read shows none.
fn listening_on(port: u16) -> Vec<u64> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(fs::read_to_string);
    let ending = format!(":{port:04X}");
    let socket = |row: &str| match Vec::from_iter(row.split_whitespace()).as_slice() {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..] if local.ends_with(&ending) => {
            inode.parse().ok()
        }
        _ => None,
    };
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(socket).collect()
}
