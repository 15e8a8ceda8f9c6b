//! Which changes were git's doing.

use std::path::Path;
use std::time::{Instant, SystemTime};

use crate::gate::Gate;
use crate::model::{Command, Effect, Kind, Sketch};
use crate::system::Git;
use crate::system::files::changed_at;
use crate::system::limits::walk::GIT_ASIDE;

/// Git's commands that rewrite the working tree from history.
const GIT_UPDATES: &str = "am bisect checkout cherry-pick clone merge pull rebase reset restore \
                           revert sparse-checkout stash submodule switch worktree";

/// Whether this is git's own bookkeeping, which any build or editor that runs git changes.
/// Hooks are not, and the configuration is only if the command itself ran git.
pub(super) fn keeps(path: &Path, effects: &[Effect]) -> bool {
    let mut names = path.iter().skip_while(|name| *name != ".git");
    let is_git = |effect: &Effect| matches!(&effect.kind, Kind::Run(c) if c.program() == "git");
    if names.next().is_none() {
        return false;
    }
    match names.next().and_then(|name| name.to_str()) {
        Some("hooks") => false,
        Some("config") => effects.iter().any(is_git),
        _ => true,
    }
}

/// When git finished rewriting the working tree during the call, if it did. It writes its index
/// after the files, so whatever changed later is not its doing.
pub(super) fn update(gate: &Gate, effects: &[Effect], since: SystemTime) -> Option<SystemTime> {
    let git = Git::new(Some(gate.host()), Instant::now() + GIT_ASIDE);
    let top = &gate.policies().top;
    let git_dir = git.own_dir(top)?;
    let updates = |command: &Command| {
        let listed = |name: &Sketch| GIT_UPDATES.split_whitespace().any(|known| name == known);
        command.program() == "git" && command.subcommand.as_ref().is_some_and(listed)
    };
    let ran = effects.iter().any(|effect| matches!(&effect.kind, Kind::Run(c) if updates(c)));
    // A script may run git too, which shows as a move of HEAD that is not a commit.
    let is_new = |log: &&str| changed_at(&git_dir.join(log)).is_some_and(|time| time > since);
    let head_moved = || {
        let last_move =
            ["log", "-g", "-1", "-s", "--no-show-signature", "--format=%gs", "HEAD", "--"];
        ["logs/HEAD", "reftable"].iter().any(is_new)
            && git.line(top, &last_move).is_some_and(|how| !how.starts_with("commit"))
    };
    if ran || head_moved() { changed_at(&git_dir.join("index")) } else { None }
}
