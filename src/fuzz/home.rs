//! A throwaway home with the default policy and grants, for the targets that need files of their own.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use super::{PATIENCE, decide};
use crate::gate::Gate;
use crate::model::Call;
use crate::policyset::Preset;
use crate::system::Host;

const USER_POLICY: &str =
    "---\nward: \"1.0\"\n---\n## X-Weave\nautoApprove: [shell_readonly, make]\n";

pub(super) struct Home {
    project: PathBuf,
    gate: Gate,
}

impl Home {
    pub(super) fn new() -> io::Result<Self> {
        let home = tempfile::Builder::new().prefix("weave-fuzz-").tempdir()?.keep();
        let host = Host::new(&home);
        let project = home.join("project");
        fs::create_dir_all(project.join("src"))?;
        fs::create_dir_all(host.config_dir())?;
        fs::write(host.config_dir().join("WARD.md"), USER_POLICY)?;
        fs::write(project.join("WARD.md"), Preset::Coding.text())?;
        fs::write(project.join(".env"), "API_TOKEN=f3Kq9zLw27XbT1vR8mYd\nPORT=3000\n")?;
        fs::write(project.join("src/a.txt"), "src/a.txt\n.env\n")?;
        let gate = Gate::discover(&host, &project, None);
        assert!(gate.layers().len() >= 2 && gate.errors().is_empty());
        Ok(Self { project, gate })
    }

    pub(super) fn judge(&self, command: &str) {
        let call = Call::shell(command, &self.project);
        let verdict = decide(&self.gate, &call);
        self.gate.grant(&call, &verdict, Instant::now() + PATIENCE);
    }

    /// Judges the commands while the project has this file.
    pub(super) fn judge_with(
        &self,
        name: &str,
        content: &[u8],
        commands: &[&str],
    ) -> io::Result<()> {
        let path = self.project.join(name);
        fs::write(&path, content)?;
        for command in commands {
            self.judge(command);
        }
        fs::remove_file(path)
    }
}
