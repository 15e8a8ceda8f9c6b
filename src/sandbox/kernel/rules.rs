//! What the filter does with each system call: leave it to the kernel, refuse it, or hand it over.

#![expect(non_upper_case_globals, reason = "libc spells system calls as the kernel does")]

use libc::*;
use rustix::thread::CapabilitySet;

use super::attributes::{SET_EXTENDED_FLAGS, SET_FLAGS};
use super::calls::{self, Call};
use super::filter::Action::{self, Allow, Fail, Notify};
use super::filter::{Case, Rule};
use super::identity::Identity;
use super::sys::ASK_IF_BOUND;
use crate::sandbox::Interests;

/// libc lacks this one for musl on aarch64.
const SYS_kexec_file_load: c_long = if cfg!(target_arch = "x86_64") { 320 } else { 294 };

/// Requests, by type and number, that act through a terminal or a descriptor opened for reading.
const REFUSED_IOCTLS: [u32; 13] = [
    0x5412, // TIOCSTI types into the terminal, for the shell that reads it next.
    0x541c, // TIOCLINUX pastes into a console.
    0x7602, // FS_IOC_SETVERSION
    0x6604, // EXT4_IOC_SETVERSION
    0x6613, // FS_IOC_SET_ENCRYPTION_POLICY
    0x6685, // FS_IOC_ENABLE_VERITY makes a file read-only for good.
    0x7211, // FAT_IOCTL_SET_ATTRIBUTES
    0x9401, // Btrfs makes a snapshot, in which each file has a second name,
    0x9417, 0x940e, // or makes a subvolume,
    0x9418, 0x940f, // or destroys one.
    0x943f,
];

pub(super) fn rule(call: c_long, interests: Interests, own: &Identity) -> Rule {
    let rule = |cases, otherwise| Rule { cases, otherwise };
    match call {
        #[cfg(target_arch = "x86_64")]
        SYS_open => opening(1, interests),
        SYS_openat => opening(2, interests),
        SYS_ioctl => {
            let refused = |value| Case { argument: 1, mask: 0xffff, value, action: Fail(EPERM) };
            let mut cases = vec![is(1, SET_FLAGS, Notify), is(1, SET_EXTENDED_FLAGS, Notify)];
            cases.extend(REFUSED_IOCTLS.map(refused));
            rule(cases, Allow)
        }
        SYS_prctl => process_control(own),
        SYS_clone => {
            let (mask, value) = ((CLONE_FILES | CLONE_THREAD) as u32, CLONE_FILES as u32);
            let shares_descriptors = Case { argument: 0, mask, value, action: Notify };
            let new = |namespace| has(0, namespace, Notify);
            rule(vec![shares_descriptors, new(CLONE_NEWUSER), new(CLONE_NEWNET)], Allow)
        }
        // If the supervisor died, a new listener could answer in its place.
        SYS_seccomp => {
            let listens = has(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as c_int, Fail(EBUSY));
            rule(vec![is(0, ASK_IF_BOUND, Fail(EALREADY)), listens], Allow)
        }

        // Without an address, it goes where `connect` was allowed to.
        SYS_sendto => rule(vec![is(5, 0, Allow)], Notify),
        SYS_socket | SYS_setsockopt | SYS_recvfrom | SYS_recvmsg if !interests.network => {
            Allow.into()
        }
        SYS_setsockopt => {
            let level = |level| is(1, level as u32, Notify);
            rule(vec![level(IPPROTO_IP), level(IPPROTO_IPV6)], Allow)
        }
        SYS_recvfrom => rule(vec![is(4, 0, Allow)], Notify),

        // Programs do without these on an older kernel. The flags of `clone3` are out of a filter's
        // sight, and a ring makes calls that no filter sees.
        SYS_clone3 | SYS_io_uring_setup | SYS_io_uring_enter | SYS_io_uring_register => {
            Fail(ENOSYS).into()
        }
        // What the supervisor opens would not be held to the caller's own domain.
        SYS_landlock_create_ruleset | SYS_landlock_restrict_self => Fail(EOPNOTSUPP).into(),
        _ if goes_round(call) => Fail(EPERM).into(),

        _ => match calls::decode(call, [0; 6]) {
            Some(Call::SetUser(_) | Call::SetGroup(_)) if !own.has_privileges() => Allow.into(),
            Some(_) => Notify.into(),
            None => Allow.into(),
        },
    }
}

fn goes_round(call: c_long) -> bool {
    match call {
        // These give files other paths,
        SYS_mount | SYS_umount2 | SYS_pivot_root | SYS_open_tree | SYS_move_mount | SYS_fsopen
        | SYS_fsconfig | SYS_fsmount | SYS_fspick | SYS_mount_setattr | SYS_setns => true,
        // or have the kernel open them,
        SYS_open_by_handle_at | SYS_fanotify_init | SYS_acct | SYS_swapon | SYS_quotactl => true,
        // or reach into the kernel and other processes.
        SYS_init_module | SYS_finit_module | SYS_delete_module | SYS_kexec_load
        | SYS_kexec_file_load | SYS_bpf | SYS_perf_event_open => true,
        #[cfg(target_arch = "x86_64")]
        SYS_iopl | SYS_ioperm | SYS_uselib => true,
        _ => false,
    }
}

fn is(argument: usize, value: u32, action: Action) -> Case {
    Case { argument, mask: u32::MAX, value, action }
}

fn has(argument: usize, flag: c_int, action: Action) -> Case {
    Case { argument, mask: flag as u32, value: flag as u32, action }
}

fn opening(flags: usize, interests: Interests) -> Rule {
    // Such a descriptor gives no access, and whatever is done through it is judged.
    let mut cases = vec![has(flags, O_PATH, Allow)];
    if !interests.listings {
        let (mask, value) = ((O_TMPFILE | O_CREAT) as u32, O_DIRECTORY as u32);
        cases.push(Case { argument: flags, mask, value, action: Allow });
    }
    Rule { cases, otherwise: Notify }
}

fn process_control(own: &Identity) -> Rule {
    let option = |option: c_int, action| is(0, option as u32, action);
    // With this a process could pass for another program.
    let mut cases = vec![option(PR_SET_MM, Fail(EPERM))];
    if own.has_privileges() {
        cases.extend(
            [PR_CAPBSET_DROP, PR_SET_SECUREBITS, PR_CAP_AMBIENT].map(|o| option(o, Notify)),
        );
    }
    // A process that cannot be dumped, as `ssh-agent` asks to be, could open nothing any more.
    if !own.capabilities.contains(CapabilitySet::SYS_PTRACE) {
        cases.push(option(PR_SET_DUMPABLE, Fail(0)));
    }
    Rule { cases, otherwise: Allow }
}
