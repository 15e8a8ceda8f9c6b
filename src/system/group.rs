//! Processes that end together, at the latest when weave does.

use std::io;
use std::process::{Child, Command, Stdio};

use super::platform;

/// Waits for the end of its input, which comes even if weave is killed, and then kills its group.
const WARDEN: &str = "trap '' HUP INT QUIT TERM TTIN TTOU; read -r line; kill -s KILL 0";

/// Dropping it kills all that was started in it. Outside Unix it holds nothing together.
pub(crate) struct ProcessGroup {
    /// It leads the group, whose id no other can get until it has been waited for.
    warden: Child,
}

impl ProcessGroup {
    pub(crate) fn new() -> io::Result<Self> {
        let mut warden = platform::posix_shell(if cfg!(unix) { WARDEN } else { "read -r line" });
        warden.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut warden, 0);
        Ok(Self { warden: warden.spawn()? })
    }

    /// It takes the command, so that this process keeps no end of the pipes that it was given.
    pub(crate) fn spawn(&self, mut command: Command) -> io::Result<Child> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, self.warden.id() as i32);
        command.spawn()
    }

    /// Gives its processes the chance to clean up.
    pub(crate) fn ask_to_end(&self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::TERM);
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) {
        use rustix::process::{Pid, kill_process_group};
        // It fails only if none is left.
        let _ = kill_process_group(Pid::from_child(&self.warden), signal);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::KILL);
        // This closes its input first.
        let _ = self.warden.wait();
    }
}
