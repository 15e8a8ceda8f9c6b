//! What no program starts without. No default keeps a command from these; a rule still does.

use std::env;
use std::path::{Path, PathBuf};

use crate::model::Op;
use crate::policyset::PolicySet;
use crate::system::{path, platform};

/// Programs, libraries and what the system tells of itself.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /nix/store /gnu/store /snap \
    /proc /sys /var/cache/fontconfig /var/cache/ldconfig";
/// Settings, as far as every user may read them.
const SETTINGS: &str = "/etc /run/systemd/resolve /run/NetworkManager /run/resolvconf";
/// Beside a `bin` on `PATH`.
const BESIDE_PROGRAMS: [&str; 3] = ["lib", "lib64", "libexec"];
/// Below the home directory. Git stops if it cannot read them.
const GIT_SETTINGS: &str =
    ".gitconfig .config/git/config .config/git/ignore .config/git/attributes";
const DEVICES: &str = "/dev/ptmx /dev/pts /dev/full";

pub(super) struct Essentials {
    /// By their real paths: those that the user's environment names.
    own: Vec<PathBuf>,
    /// A project or a home may lie below `/opt` or `/usr/src`, and is no part of the system.
    apart: Vec<PathBuf>,
}

impl Essentials {
    pub(super) fn new(policies: &PolicySet) -> Self {
        let (host, home) = (&policies.host, path::resolve(policies.host.home()));
        let mut own = Vec::from_iter(GIT_SETTINGS.split(' ').map(|file| home.join(file)));
        for dir in host.var("PATH").into_iter().flat_map(env::split_paths) {
            if dir.ends_with("bin") {
                own.extend(BESIDE_PROGRAMS.map(|name| dir.with_file_name(name)));
            }
            own.push(dir);
        }
        own.retain(|place| place.is_absolute());
        let mut own = Vec::from_iter(own.iter().map(|place| path::resolve(place)));
        own.retain(|place| !home.starts_with(place) && !policies.top.starts_with(place));
        let apart = [home, policies.top.clone()].into_iter().filter(|dir| dir.parent().is_some());
        Self { own, apart: apart.collect() }
    }

    pub(super) fn include(&self, op: Op, file: &Path) -> bool {
        let lies_in = |list: &str| list.split(' ').any(|dir| file.starts_with(dir));
        let is_for_all = || {
            let mode = file.metadata().ok().and_then(|metadata| platform::permissions(&metadata));
            mode.is_some_and(|mode| mode & 0o004 != 0)
        };
        match op {
            Op::Delete => false,
            _ if lies_in(DEVICES) => true,
            Op::Write => is_of_a_process(file),
            _ if self.own.iter().any(|place| file.starts_with(place)) => true,
            _ if self.apart.iter().any(|dir| file.starts_with(dir)) => false,
            _ => lies_in(SYSTEM) || file.parent().is_none() || (lies_in(SETTINGS) && is_for_all()),
        }
    }
}

fn is_of_a_process(file: &Path) -> bool {
    let first = file.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next());
    first.is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}
