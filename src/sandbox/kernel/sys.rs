//! The system calls that no crate wraps safely. This is all the `unsafe` code of the sandbox.

#![expect(unsafe_code, reason = "seccomp, fork, signal masks and raw socket addresses need libc")]

use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::ptr::{null, null_mut};

use rustix::io::{Errno, Result};
use rustix::process::Pid;

/// No operation of `seccomp`. The filter answers it with `EALREADY`, and a kernel with `EINVAL`.
pub(super) const ASK_IF_BOUND: u32 = u32::from_be_bytes(*b"WARD");

/// Once the supervisor has a call, only a fatal signal ends the wait, so no call is made twice.
const FILTER_FLAGS: libc::c_ulong =
    libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

fn checked(result: impl TryInto<usize>) -> Result<usize> {
    let last = || Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO);
    result.try_into().map_err(|_| last())
}

/// `None` in the child. The process must have one thread.
pub(super) fn fork() -> Result<Option<Pid>> {
    // SAFETY: with no other thread, the child inherits no lock that is held and no half-made state.
    checked(unsafe { libc::fork() }).map(|pid| Pid::from_raw(pid as i32))
}

/// Runs `start` in a child that borrows this thread's place in memory, which spares copying it. This
/// thread waits until the child has called `execve` or has ended, and then gets what `start`
/// returned, if it did. Descriptors that `start` opens or closes are the child's alone.
pub(super) fn vfork<T>(
    stack_bytes: usize,
    mut start: impl FnMut() -> T,
) -> Result<(Pid, Option<T>)> {
    extern "C" fn enter(work: *mut c_void) -> c_int {
        // SAFETY: it is the reference that is passed below, whose owner is waiting.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() };
        exit(127)
    }
    let mut returned = None;
    let mut work: &mut dyn FnMut() = &mut || returned = Some(start());
    let mut stack = Vec::<u128>::with_capacity(stack_bytes / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child has a stack of its own, and to other threads it is this one making a call.
    let pid = checked(unsafe { libc::clone(enter, top, flags, (&raw mut work).cast()) })?;
    Ok((Pid::from_raw(pid as i32).ok_or(Errno::SRCH)?, returned))
}

/// Ends a forked process without flushing the buffers that its parent still owns.
pub(super) fn exit(code: c_int) -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(code) }
}

/// Takes over a descriptor if this process was started with it. No number may be passed twice.
pub(super) fn adopt_if_inherited(fd: RawFd) -> Option<OwnedFd> {
    // SAFETY: Rust opens everything with `CLOEXEC`, so no value owns a descriptor without it.
    unsafe {
        if libc::fcntl(fd, libc::F_GETFD) == 0 { Some(OwnedFd::from_raw_fd(fd)) } else { None }
    }
}

fn seccomp(operation: u32, program: Option<&libc::sock_fprog>) -> Result<usize> {
    let program = program.map_or(null(), std::ptr::from_ref);
    // SAFETY: the kernel only reads the program, and checks its pointers.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, operation, FILTER_FLAGS, program) })
}

/// Whether this process is part of a bound command.
pub(crate) fn is_bound() -> bool {
    seccomp(ASK_IF_BOUND, None) == Err(Errno::ALREADY)
}

/// A kernel that knows the flags gets as far as missing the program.
pub(super) fn check_notification() -> Result<()> {
    match seccomp(libc::SECCOMP_SET_MODE_FILTER, None) {
        Ok(_) | Err(Errno::FAULT) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Binds this process, and gives the number of the listener, which stays open until `execve`.
pub(super) fn install_filter(code: &[libc::sock_filter]) -> Result<RawFd> {
    let len = code.len().try_into().map_err(|_| Errno::TOOBIG)?;
    let program = libc::sock_fprog { len, filter: code.as_ptr().cast_mut() };
    seccomp(libc::SECCOMP_SET_MODE_FILTER, Some(&program)).map(|fd| fd as RawFd)
}

/// Where the filter's notifications arrive.
pub(super) struct Listener(pub(super) OwnedFd);

impl Listener {
    fn request<T>(&self, request: libc::Ioctl, argument: *mut T) -> Result<usize> {
        // SAFETY: each caller below passes the type that its request is defined with.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, argument) })
    }

    /// Lets caller and supervisor take turns on one processor, from Linux 6.6.
    pub(super) fn wake_synchronously(&self) -> Result<usize> {
        let flag = std::ptr::without_provenance_mut::<c_void>(1);
        self.request(libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, flag)
    }

    pub(super) fn receive(&self) -> Result<libc::seccomp_notif> {
        // SAFETY: it holds only integers.
        let mut notification: libc::seccomp_notif = unsafe { zeroed() };
        self.request(libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notification)?;
        Ok(notification)
    }

    pub(super) fn is_waiting(&self, mut id: u64) -> bool {
        self.request(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw mut id).is_ok()
    }

    pub(super) fn respond(&self, mut response: libc::seccomp_notif_resp) -> Result<usize> {
        self.request(libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response)
    }

    pub(super) fn add_descriptor(&self, mut gift: libc::seccomp_notif_addfd) -> Result<usize> {
        self.request(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw mut gift)
    }
}

fn span(start: *const u8, length: usize) -> libc::iovec {
    libc::iovec { iov_base: start.cast_mut().cast(), iov_len: length }
}

pub(super) fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> Result<usize> {
    let here = span(buffer.as_mut_ptr(), buffer.len());
    let there = span(address as *const u8, buffer.len());
    // SAFETY: only `buffer` is written. The other address is not one of this process.
    checked(unsafe { libc::process_vm_readv(thread as i32, &here, 1, &there, 1, 0) })
}

pub(super) fn write_memory(thread: u32, address: u64, bytes: &[u8]) -> Result<usize> {
    let (here, there) = (span(bytes.as_ptr(), bytes.len()), span(address as _, bytes.len()));
    // SAFETY: nothing in this process is written.
    checked(unsafe { libc::process_vm_writev(thread as i32, &here, 1, &there, 1, 0) })
}

pub(super) fn connect(socket: BorrowedFd<'_>, address: &[u8]) -> Result<usize> {
    let (start, length) = (address.as_ptr().cast(), address.len() as _);
    // SAFETY: the kernel copies `length` bytes, however they are aligned.
    checked(unsafe { libc::connect(socket.as_raw_fd(), start, length) })
}

pub(super) fn bind(socket: BorrowedFd<'_>, address: &[u8]) -> Result<usize> {
    let (start, length) = (address.as_ptr().cast(), address.len() as _);
    // SAFETY: as for `connect`.
    checked(unsafe { libc::bind(socket.as_raw_fd(), start, length) })
}

pub(super) fn send(
    socket: BorrowedFd<'_>,
    address: &[u8],
    data: &[u8],
    control: &[u8],
    flags: c_int,
) -> Result<usize> {
    let mut data = span(data.as_ptr(), data.len());
    // SAFETY: zeros make an empty message, and the kernel only reads the slices put into it.
    unsafe {
        let mut message: libc::msghdr = zeroed();
        if !address.is_empty() {
            message.msg_name = address.as_ptr().cast_mut().cast();
            message.msg_namelen = address.len() as _;
        }
        (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
        message.msg_control = control.as_ptr().cast_mut().cast();
        message.msg_controllen = control.len() as _;
        checked(libc::sendmsg(socket.as_raw_fd(), &message, flags))
    }
}

/// An `ioctl` that only reads its argument, which must be as long as the request says.
pub(super) fn set_by_ioctl(file: BorrowedFd<'_>, request: u32, value: &[u8]) -> Result<usize> {
    let mut padded = value.to_vec();
    padded.resize((request >> 16) as usize & 0x3fff, 0);
    // SAFETY: the buffer has the size that is encoded in the request.
    checked(unsafe { libc::ioctl(file.as_raw_fd(), request as _, padded.as_mut_ptr()) })
}

#[derive(Clone, Copy)]
pub(super) struct Signals(libc::sigset_t);

impl Signals {
    pub(super) fn all() -> Self {
        let mut set = MaybeUninit::zeroed();
        // SAFETY: the set is filled before it is read.
        unsafe {
            libc::sigfillset(set.as_mut_ptr());
            Self(set.assume_init())
        }
    }

    pub(super) fn only(signal: c_int) -> Self {
        // SAFETY: zeros make the empty set, and a bad number leaves it so.
        unsafe {
            let mut set = zeroed();
            libc::sigaddset(&raw mut set, signal);
            Self(set)
        }
    }

    /// Makes these the signals that this thread blocks, and gives those that it did.
    pub(super) fn block_exactly(self) -> Self {
        self.mask(libc::SIG_SETMASK)
    }

    /// Gives the signals that this thread blocked before.
    pub(super) fn unblock(self) -> Self {
        self.mask(libc::SIG_UNBLOCK)
    }

    fn mask(self, how: c_int) -> Self {
        let mut before = self;
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(how, &self.0, &raw mut before.0) };
        before
    }

    /// Takes one of these blocked signals, if one is pending.
    pub(super) fn take_pending(self) -> bool {
        // SAFETY: zeros make a wait of no time, and no details are asked for.
        unsafe { libc::sigtimedwait(&self.0, null_mut(), &zeroed()) > 0 }
    }

    /// A descriptor from which these blocked signals are read.
    pub(super) fn queue(self) -> Result<SignalQueue> {
        let flags = libc::SFD_CLOEXEC | libc::SFD_NONBLOCK;
        // SAFETY: the set is valid, and nothing else owns the new descriptor.
        unsafe {
            let fd = checked(libc::signalfd(-1, &self.0, flags))?;
            Ok(SignalQueue(OwnedFd::from_raw_fd(fd as RawFd)))
        }
    }
}

pub(super) struct SignalQueue(OwnedFd);

impl SignalQueue {
    pub(super) fn take(&self) -> Option<libc::signalfd_siginfo> {
        // SAFETY: it holds only integers, and the kernel writes no more than its size.
        unsafe {
            let mut info: libc::signalfd_siginfo = zeroed();
            let read = libc::read(self.0.as_raw_fd(), (&raw mut info).cast(), size_of_val(&info));
            (read > 0).then_some(info)
        }
    }
}

impl AsFd for SignalQueue {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reaction {
    Default,
    Ignore,
    /// Ends the system call that the thread waits in, and does nothing else.
    Interrupt,
    /// Does nothing, but unlike `Ignore` it becomes `Default` in the next program.
    IgnoreUntilExec,
}

/// Says whether the signal was ignored before.
pub(super) fn react(signal: c_int, reaction: Reaction) -> bool {
    extern "C" fn nothing(_: c_int) {}
    // SAFETY: zeros mean no flags and no mask, and the handler touches nothing.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = (zeroed(), zeroed());
        action.sa_sigaction = match reaction {
            Reaction::Default => libc::SIG_DFL,
            Reaction::Ignore => libc::SIG_IGN,
            Reaction::Interrupt | Reaction::IgnoreUntilExec => nothing as *const () as usize,
        };
        if reaction == Reaction::IgnoreUntilExec {
            action.sa_flags = libc::SA_RESTART;
        }
        libc::sigaction(signal, &action, &raw mut before);
        before.sa_sigaction == libc::SIG_IGN
    }
}

/// Unlike `rustix`, this takes real-time signals too. A process that has gone needs none.
pub(super) fn signal_process(process: Pid, signal: c_int) {
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(process.as_raw_pid(), signal) };
}

pub(super) fn signal_thread(process: u32, thread: u32, signal: c_int) {
    // SAFETY: it takes no pointer.
    unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) };
}

/// Whether this is the first thread of its process, and one that may be sent signals.
pub(super) fn leads_its_process(thread: u32) -> bool {
    // SAFETY: it takes no pointer, and signal 0 is not sent.
    unsafe { libc::syscall(libc::SYS_tgkill, thread, thread, 0) == 0 }
}
