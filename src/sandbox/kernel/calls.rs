//! The system calls that the supervisor serves, and what their arguments mean.

#![expect(non_upper_case_globals, reason = "libc spells system calls as the kernel does")]

use std::os::fd::RawFd;

use libc::*;

/// libc lacks these for some targets.
const SYS_fchmodat2: c_long = 452;
const SYS_renameat: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// An address in the caller's memory.
pub(super) type Pointer = u64;

#[derive(Debug, Clone, Copy)]
pub(super) struct Buffer {
    pub(super) start: Pointer,
    pub(super) length: usize,
}

/// A path, and the descriptor of the directory from which it starts.
#[derive(Debug, Clone, Copy)]
pub(super) struct At(pub(super) RawFd, pub(super) Pointer);

/// A file that must exist.
#[derive(Debug, Clone, Copy)]
pub(super) enum Subject {
    /// With `AT_SYMLINK_NOFOLLOW` and `AT_EMPTY_PATH`.
    Path(At, c_int),
    Descriptor(RawFd),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    Length(i64),
    Mode(u32),
    Owner(u32, u32),
    Times(Pointer, Precision),
    SetAttribute { name: Pointer, value: Buffer, flags: u32 },
    RemoveAttribute { name: Pointer },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Precision {
    #[cfg(target_arch = "x86_64")]
    Seconds,
    #[cfg(target_arch = "x86_64")]
    Microseconds,
    Nanoseconds,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Call {
    Open {
        at: At,
        flags: u32,
        mode: u32,
    },
    OpenHow {
        at: At,
        how: Buffer,
    },
    Run(Subject),
    MakeDirectory {
        at: At,
        mode: u32,
    },
    MakeNode {
        at: At,
        mode: u32,
    },
    Symlink {
        text: Pointer,
        at: At,
    },
    Link {
        from: At,
        to: At,
        flags: c_int,
    },
    Rename {
        from: At,
        to: At,
        flags: u32,
    },
    Remove {
        at: At,
        flags: u32,
    },
    Change(Subject, Change),
    SetFlags {
        file: RawFd,
        request: u32,
        value: Pointer,
    },

    Socket {
        family: c_int,
        kind: c_int,
        protocol: c_int,
    },
    SetOption {
        level: c_int,
        option: c_int,
    },
    Bind {
        socket: RawFd,
        address: Buffer,
    },
    Connect {
        socket: RawFd,
        address: Buffer,
    },
    Send {
        socket: RawFd,
        messages: Outgoing,
        flags: c_int,
    },
    Receive {
        socket: RawFd,
        message: Incoming,
        flags: c_int,
    },

    /// The ids to take, with `u32::MAX` for those that stay.
    SetUser([u32; 3]),
    SetGroup([u32; 3]),
    /// Anything else after which a process may have other rights, or another root.
    ChangeRights,
    Clone {
        flags: c_int,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Outgoing {
    Plain { data: Buffer, address: Buffer },
    Header(Pointer),
    Headers { first: Pointer, count: u32 },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Incoming {
    Plain { data: Buffer, address: Pointer, address_length: Pointer },
    Header(Pointer),
}

pub(super) fn decode(call: c_long, arguments: [u64; 6]) -> Option<Call> {
    let [a, b, c, d, e, f] = arguments;
    let at = |directory: u64, path| At(directory as RawFd, path);
    let here = |path| At(AT_FDCWD, path);
    let file = |path| Subject::Path(here(path), 0);
    let link = |path| Subject::Path(here(path), AT_SYMLINK_NOFOLLOW);
    let buffer = |start, length: u64| Buffer { start, length: length as usize };
    let address = |start, length: u64| Buffer { start, length: length as u32 as usize };
    let (fd, open) = (a as RawFd, Subject::Descriptor(a as RawFd));
    let set_attribute = Change::SetAttribute { name: b, value: buffer(c, d), flags: e as u32 };
    // The calls that set times take a null path for the descriptor itself.
    let timed = |flags| if b == 0 { open } else { Subject::Path(at(a, b), flags) };
    let send = |messages, flags: u64| Call::Send { socket: fd, messages, flags: flags as c_int };

    Some(match call {
        SYS_openat => Call::Open { at: at(a, b), flags: c as u32, mode: d as u32 },
        SYS_openat2 => Call::OpenHow { at: at(a, b), how: buffer(c, d) },
        SYS_execve => Call::Run(file(a)),
        SYS_execveat => Call::Run(Subject::Path(at(a, b), e as c_int)),
        SYS_mkdirat => Call::MakeDirectory { at: at(a, b), mode: c as u32 },
        SYS_mknodat => Call::MakeNode { at: at(a, b), mode: c as u32 },
        SYS_symlinkat => Call::Symlink { text: a, at: at(b, c) },
        SYS_linkat => Call::Link { from: at(a, b), to: at(c, d), flags: e as c_int },
        SYS_renameat => Call::Rename { from: at(a, b), to: at(c, d), flags: 0 },
        SYS_renameat2 => Call::Rename { from: at(a, b), to: at(c, d), flags: e as u32 },
        SYS_unlinkat => Call::Remove { at: at(a, b), flags: c as u32 },

        SYS_truncate => Call::Change(file(a), Change::Length(b as i64)),
        SYS_fchmod => Call::Change(open, Change::Mode(b as u32)),
        SYS_fchmodat => Call::Change(Subject::Path(at(a, b), 0), Change::Mode(c as u32)),
        SYS_fchmodat2 => Call::Change(Subject::Path(at(a, b), d as c_int), Change::Mode(c as u32)),
        SYS_fchown => Call::Change(open, Change::Owner(b as u32, c as u32)),
        SYS_fchownat => {
            Call::Change(Subject::Path(at(a, b), e as c_int), Change::Owner(c as u32, d as u32))
        }
        SYS_utimensat => Call::Change(timed(d as c_int), Change::Times(c, Precision::Nanoseconds)),
        SYS_setxattr => Call::Change(file(a), set_attribute),
        SYS_lsetxattr => Call::Change(link(a), set_attribute),
        SYS_fsetxattr => Call::Change(open, set_attribute),
        SYS_removexattr => Call::Change(file(a), Change::RemoveAttribute { name: b }),
        SYS_lremovexattr => Call::Change(link(a), Change::RemoveAttribute { name: b }),
        SYS_fremovexattr => Call::Change(open, Change::RemoveAttribute { name: b }),
        SYS_ioctl => Call::SetFlags { file: fd, request: b as u32, value: c },

        SYS_socket => Call::Socket { family: a as c_int, kind: b as c_int, protocol: c as c_int },
        SYS_setsockopt => Call::SetOption { level: b as c_int, option: c as c_int },
        SYS_bind => Call::Bind { socket: fd, address: address(b, c) },
        SYS_connect => Call::Connect { socket: fd, address: address(b, c) },
        SYS_sendto => send(Outgoing::Plain { data: buffer(b, c), address: address(e, f) }, d),
        SYS_sendmsg => send(Outgoing::Header(b), c),
        SYS_sendmmsg => send(Outgoing::Headers { first: b, count: c as u32 }, d),
        SYS_recvfrom => {
            let message = Incoming::Plain { data: buffer(b, c), address: e, address_length: f };
            Call::Receive { socket: fd, message, flags: d as c_int }
        }
        SYS_recvmsg => {
            Call::Receive { socket: fd, message: Incoming::Header(b), flags: c as c_int }
        }

        SYS_setuid | SYS_setfsuid => Call::SetUser([a as u32; 3]),
        SYS_setreuid => Call::SetUser([a as u32, b as u32, u32::MAX]),
        SYS_setresuid => Call::SetUser([a as u32, b as u32, c as u32]),
        SYS_setgid | SYS_setfsgid => Call::SetGroup([a as u32; 3]),
        SYS_setregid => Call::SetGroup([a as u32, b as u32, u32::MAX]),
        SYS_setresgid => Call::SetGroup([a as u32, b as u32, c as u32]),
        SYS_setgroups | SYS_capset | SYS_prctl | SYS_chroot | SYS_unshare => Call::ChangeRights,
        SYS_clone => Call::Clone { flags: a as c_int },

        // Newer architectures have only the calls above.
        #[cfg(target_arch = "x86_64")]
        _ => match call {
            SYS_open => Call::Open { at: here(a), flags: b as u32, mode: c as u32 },
            SYS_creat => {
                let flags = (O_CREAT | O_WRONLY | O_TRUNC) as u32;
                Call::Open { at: here(a), flags, mode: b as u32 }
            }
            SYS_mkdir => Call::MakeDirectory { at: here(a), mode: b as u32 },
            SYS_mknod => Call::MakeNode { at: here(a), mode: b as u32 },
            SYS_symlink => Call::Symlink { text: a, at: here(b) },
            SYS_link => Call::Link { from: here(a), to: here(b), flags: 0 },
            SYS_rename => Call::Rename { from: here(a), to: here(b), flags: 0 },
            SYS_unlink => Call::Remove { at: here(a), flags: 0 },
            SYS_rmdir => Call::Remove { at: here(a), flags: AT_REMOVEDIR as u32 },
            SYS_chmod => Call::Change(file(a), Change::Mode(b as u32)),
            SYS_chown => Call::Change(file(a), Change::Owner(b as u32, c as u32)),
            SYS_lchown => Call::Change(link(a), Change::Owner(b as u32, c as u32)),
            SYS_utime => Call::Change(file(a), Change::Times(b, Precision::Seconds)),
            SYS_utimes => Call::Change(file(a), Change::Times(b, Precision::Microseconds)),
            SYS_futimesat => Call::Change(timed(0), Change::Times(c, Precision::Microseconds)),
            _ => return None,
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return None,
    })
}
