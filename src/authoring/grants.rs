//! `autoApprove` for a policy's writer: its mistakes, and how far it holds in a harness.

use super::command_flaws::syntax_flaw;
use super::enforcement::{Holding, KeyStatus, Strength, full, none};
use super::lint::flawed;
use crate::model::{Abilities, Granting, Sketch};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::{Diagnostic, Located, Policy};
use crate::policyset::command::words_of;
use crate::policyset::vocabulary::{self, SHELL_READONLY};

const KEY: &str = "autoApprove";
const ONLY_STANDING: &str = "it counts only in a user or system policy";
/// With nothing more said, each of these runs whatever it is given.
const OPEN_ENDED: &str = "*,**,bash,sh,zsh,sudo,env,xargs,find,awk,sed,python,python3,node,deno,\
    bun,ruby,perl,php,npx,bunx,uvx,npm,pnpm,yarn,git,docker,ssh,uv,uv run,poetry run,npm exec,\
    docker run,docker exec,bash -c,sh -c,python -c,python3 -c,node -e";

/// `is_standing` says whether this is a user or system policy, or one that such a policy extends.
pub(crate) fn diagnostics(policy: &Policy, is_standing: bool) -> Vec<Diagnostic> {
    let mut report = Report::default();
    if let (Some(first), false) = (policy.auto_approve.first(), is_standing) {
        let what = format!("`{KEY}` grants nothing here: {ONLY_STANDING}");
        report.warn(first.at, what, "move it to the policy that `weave policy init --user` writes");
    }
    for Located { value, at } in &policy.auto_approve {
        let name = value.to_lowercase();
        let words = words_of(value.trim_end_matches(" *"));
        let is_capability = vocabulary::known().any(|known| known == name);
        if name == SHELL_READONLY {
            continue;
        } else if is_capability || name.starts_with("shell_") || name.starts_with("mcp__") {
            let what = format!("{} is taken for a program's name", quote(value));
            report.warn(*at, what, format!("`{KEY}` lists `{SHELL_READONLY}` and commands"));
        } else if OPEN_ENDED.split(',').any(|open| Sketch::joined(&words, " ") == *open) {
            let what = format!("{} lets the agent run any code with no prompt", quote(value));
            report.warn(*at, what, "name the subcommand or the script too");
        } else {
            flawed(&mut report, *at, value, syntax_flaw(value));
        }
    }
    report.finish()
}

pub(super) fn holding(harness: &Abilities) -> Holding {
    match harness.grant {
        Granting::BeforeCall | Granting::OnRequest => {
            full("a shell call that is wholly understood skips the harness's prompt")
        }
        Granting::Never(why) => none(&format!("nothing is granted in this harness: {why}")),
    }
}

/// Corrects the report on a policy that cannot grant, wherever it is used.
pub(crate) fn discount(entries: &mut [KeyStatus]) {
    for entry in entries.iter_mut().filter(|entry| entry.key == KEY) {
        (entry.status, entry.reason) = (Strength::NotEnforced, ONLY_STANDING.to_owned());
    }
}
