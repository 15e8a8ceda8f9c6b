//! `weave explain --hazard`

use serde_json::json;

use super::output::{self, BOLD, DIM, Outcome, Status, say};
use crate::analysis::{self, Coverage};
use crate::model::Hazard;

const NOTATION: &str = "`a|b` is either, `*` any text, `..` any words, `$` no further word, and \
    `!` excludes. Options may stand anywhere. A dry run or a request for help is never a hazard.";

/// For clap, which then answers a wrong name with this list.
pub(super) fn parse(name: &str) -> Result<Hazard, String> {
    Hazard::named(&name.replace('-', "_")).ok_or_else(|| {
        let line = |it: Hazard| format!("\n  {:22}{}", it.name(), it.wording().action);
        format!("the hazards are:{}", Hazard::ALL.map(line).concat())
    })
}

/// What is recognised by code, and so stands in no line of the catalogue.
#[rustfmt::skip]
fn beyond_catalogue(hazard: Hazard) -> Option<&'static str> {
    Some(match hazard {
        Hazard::WorkLoss => "A git command that would lose changes or commits in the repository as it stands: a discard over real changes, a forced clean, dropping a stash, deleting the only ref to a commit, expiring the reflog, rewriting all history, forcing a dirty worktree away. Also any call that would destroy an uncommitted file which `undo` does not save, or delete a repository with commits that no remote has.",
        Hazard::GitDiscard => "By spelling alone: git reset --hard, clean -f, checkout or restore of paths, checkout -f, stash drop, worktree remove -f.",
        Hazard::GitForcePush => "git push with -f, --force-with-lease, --mirror or a +refspec.",
        Hazard::GitProtectedBranch => "A git push that updates or deletes a branch under `protectedBranches`, named or implied, and a commit, merge, cherry-pick, revert, am or rebase on one. Bringing it up to date with its remote passes.",
        Hazard::ChecksBypass => "git with --no-verify, another core.hooksPath, or a variable such as HUSKY=0.",
        Hazard::SecretPrint => "Printing a variable that is named or shaped like a secret, or the whole environment while it holds one. Output counts only if it reaches the model, a plain file or the network.",
        Hazard::DbDestroy => "DROP, TRUNCATE, a DELETE or UPDATE with no WHERE, and their kin in Redis and MongoDB: given to a client, in a SQL file, sent by Python or JavaScript, posted to a database service, or in an MCP argument.",
        Hazard::RemoteDelete => "A git push that deletes a branch or tag, an HTTP DELETE or a deleting GraphQL mutation to another machine, and rsync --delete onto one.",
        Hazard::AutorunInstall => "Writing a git hook, a shell start-up file, or a cron or service entry.",
        Hazard::SystemDisrupt => "Killing every process, and a recursive chmod or chown of the home or root directory.",
        Hazard::DiskDestroy => "Any write to a disk device, and rm -r of the root directory.",
        Hazard::RemoteCodeExec => "A download that reaches an interpreter through a pipe, a substitution or a file.",
        Hazard::InfraDestroy => "Deleting a bucket, machine or cluster through an SDK in Python or JavaScript, or by an MCP tool that is named so.",
        Hazard::VolumeDestroy | Hazard::InfraDeploy | Hazard::PackagePublish => return None,
    })
}

pub(super) fn run(hazard: Hazard, as_json: bool) -> Outcome {
    let (wording, catalogue) = (hazard.wording(), analysis::coverage(hazard));
    let lines = || catalogue.iter().flat_map(|it| it.forms.iter().chain(&it.except));
    let checks = analysis::checks().filter(|(name, _)| lines().any(|line| line.contains(name)));
    if as_json {
        output::json(&json!({
            "hazard": wording.name,
            "action": wording.action,
            "advice": wording.advice,
            "beyond_catalogue": beyond_catalogue(hazard),
            "catalogue": catalogue,
            "checks": checks.collect::<std::collections::BTreeMap<_, _>>(),
        }))?;
        return Ok(Status::Success);
    }
    say!("{BOLD}{}{BOLD:#}: a call that would {}.", wording.name, wording.action);
    if let Some(sentence) = beyond_catalogue(hazard) {
        say!("\n{sentence}");
    }
    if !catalogue.is_empty() {
        say!();
        catalogue.iter().for_each(show);
        say!("\n{DIM}{NOTATION}{DIM:#}");
    }
    for (name, meaning) in checks {
        say!("{DIM}{name}: {meaning}.{DIM:#}");
    }
    Ok(Status::Success)
}

fn show(coverage: &Coverage) {
    say!("{BOLD}{}{BOLD:#}", coverage.programs.join(", "));
    for form in &coverage.forms {
        say!("  {}", if form.is_empty() { "(always)" } else { form });
    }
    for form in &coverage.except {
        say!("  {DIM}but not: {form}{DIM:#}");
    }
}
