//! Processes that end together, at the latest when weave does.

pub(crate) use imp::ProcessGroup;

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};

    /// Waits for the end of its input, which comes even if weave is killed, then kills its group.
    const WARDEN: &str = "trap '' HUP INT QUIT TERM TTIN TTOU; read -r line; kill -s KILL 0";

    /// Dropping it kills all that was started in it.
    pub(crate) struct ProcessGroup {
        /// It leads the group, whose id no other can get until it has been waited for.
        warden: Child,
    }

    impl ProcessGroup {
        pub(crate) fn new() -> io::Result<Self> {
            let mut warden = crate::system::platform::posix_shell(WARDEN);
            warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(Self { warden: warden.current_dir("/").process_group(0).spawn()? })
        }

        /// It takes the command, so that this process keeps no end of the pipes that it was given.
        pub(crate) fn spawn(&self, mut command: Command) -> io::Result<Child> {
            command.process_group(self.warden.id() as i32).spawn()
        }

        /// Gives its processes the chance to clean up.
        pub(crate) fn ask_to_end(&self) {
            self.signal(Signal::TERM);
        }

        fn signal(&self, signal: Signal) {
            // It fails only if none is left.
            let _ = kill_process_group(Pid::from_child(&self.warden), signal);
        }
    }

    impl Drop for ProcessGroup {
        fn drop(&mut self) {
            self.signal(Signal::KILL);
            // This closes its input first.
            let _ = self.warden.wait();
        }
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has no job objects")]
mod imp {
    use std::io;
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
    use std::process::{Child, Command};
    use std::ptr;

    use windows_sys::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
        SetInformationJobObject, TerminateJobObject,
    };

    /// A job, whose processes the system kills when this, its only handle, is closed.
    pub(crate) struct ProcessGroup(OwnedHandle);

    impl ProcessGroup {
        pub(crate) fn new() -> io::Result<Self> {
            // SAFETY: both pointers may be null, and the new handle belongs to nobody else.
            let job = unsafe {
                HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null()))
            };
            let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
            let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
            limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            // SAFETY: the handle is open, and the pointer is to `size` bytes of that class.
            let done = unsafe {
                SetInformationJobObject(
                    job.as_raw_handle(),
                    class,
                    (&raw const limits).cast(),
                    size,
                )
            };
            if done == 0 { Err(io::Error::last_os_error()) } else { Ok(Self(job)) }
        }

        /// It takes the command, so that this process keeps no end of the pipes that it was given.
        pub(crate) fn spawn(&self, mut command: Command) -> io::Result<Child> {
            let child = command.spawn()?;
            // SAFETY: both handles are open. It fails for a child that has ended already.
            unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
            Ok(child)
        }

        /// Windows has no gentler way for processes without a window.
        pub(crate) fn ask_to_end(&self) {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        }
    }
}
