//! Who runs a command. Root and an ordinary user take different paths through the supervisor.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::OPAQUE;
use crate::world::{Run, WEAVE, World};

/// No account has it.
const ORDINARY_ID: &str = "54321";

#[derive(Debug, Clone, Copy)]
pub enum User {
    Current,
    /// The current user, unless that is root.
    Ordinary,
}

impl User {
    /// Gives the world to this user, and a program that they start in its project.
    pub fn command(self, world: &World, program: &str) -> Command {
        if matches!(self, Self::Current) || !rustix::process::geteuid().is_root() {
            return world.command(program);
        }
        let top = world.home.parent().unwrap();
        std::fs::set_permissions(top, PermissionsExt::from_mode(0o755)).unwrap();
        let owner = format!("{ORDINARY_ID}:{ORDINARY_ID}");
        assert!(world.command("chown").args(["-hR", &owner]).arg(top).status().unwrap().success());
        let mut command = world.command("setpriv");
        command.args(["--reuid", ORDINARY_ID, "--regid", ORDINARY_ID, "--clear-groups", program]);
        command
    }

    pub fn shown(self, world: &World, line: &str) -> Run {
        Run::of(self.command(world, WEAVE).args(["exec", "-c", line]), "")
    }

    pub fn hidden(self, world: &World, line: &str) -> Run {
        Run::of(self.command(world, WEAVE).args(["exec", "-c", OPAQUE]), line)
    }
}
