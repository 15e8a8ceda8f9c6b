//! `weave init`: registers the hook.

use serde::Serialize;
use serde_json::json;

use super::agent::Selection;
use super::output::{self, BOLD, DIM, GOOD, Outcome, Status, say};
use crate::doctor::Diagnosis;
use crate::gate::Gate;
use crate::harness::{Format, Harness, Layout, Scope};
use crate::install::{EntryState, InstallError, InstallResult, Installed, Installer, Plan, Site};
use crate::policyset::Tier;
use crate::sandbox;
use crate::system::{Host, escape, own_binary};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Harnesses to install into: ids split by commas, `all` or `detected`
    #[arg(long, value_name = "ID,..", default_value = "claude-code", value_parser = Selection::parse)]
    agent: Selection,
    /// Whose settings get the hook [default: user]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
    /// Check only the tools that this pattern matches, in the harness's own syntax
    #[arg(long, value_name = "PATTERN")]
    matcher: Option<String>,
    /// Deny when the policy is missing or broken, or the hook cannot run
    #[arg(long)]
    fail_closed: bool,
    /// Also send every shell call through `weave exec` (Linux; Claude Code and Pi)
    #[arg(long)]
    confine: bool,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace an entry that was edited, or a file that is in the way
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn scope_in(&self, harness: &Harness) -> Scope {
        let first = harness.places.first().map(|place| place.scope);
        self.scope.or(first).unwrap_or_default()
    }
}

/// What became of the lasting copy of the binary.
#[derive(Serialize)]
struct CopyChange {
    result: &'static str,
    path: String,
}

/// What became of one harness's hook.
#[derive(Serialize)]
pub(super) struct HookChange {
    agent: &'static str,
    scope: Scope,
    result: &'static str,
    path: Option<String>,
    backup: Option<String>,
    /// The file in which the user's trust was carried over to the refreshed hook.
    trust_renewed_in: Option<String>,
    /// The file in which this run has sent shell calls through `weave exec`.
    confined_in: Option<String>,
    error: Option<String>,
    /// What the user must still do.
    steps: Vec<String>,
    #[serde(skip)]
    status: Status,
}

impl HookChange {
    fn new(harness: &Harness, scope: Scope, result: &'static str) -> Self {
        let (agent, status) = (harness.id, Status::Success);
        Self {
            agent,
            scope,
            result,
            path: None,
            backup: None,
            trust_renewed_in: None,
            confined_in: None,
            error: None,
            steps: vec![],
            status,
        }
    }

    pub(super) fn at(site: &Site, result: &'static str) -> Self {
        let path = Some(site.path.display().to_string());
        Self { path, ..Self::new(site.harness, site.place.scope, result) }
    }

    /// Reports the error on standard error. `verb` is what `--force` would do.
    pub(super) fn failed(of: &Harness, scope: Scope, error: &InstallError, verb: &str) -> Self {
        let forcing = format!(". It was left alone; --force would {verb}.");
        let (result, status, advice) = match error {
            InstallError::InTheWay { .. } => ("left_alone", Status::Failure, forcing.as_str()),
            InstallError::File { .. } => ("failed", Status::Usage, ". It was not changed."),
            InstallError::Unsupported(_) => ("failed", Status::Usage, ""),
        };
        output::error(escape(&format!("{error}{advice}")));
        Self { error: Some(error.to_string()), status, ..Self::new(of, scope, result) }
    }

    pub(super) fn show(&self, host: &Host) {
        let Some(path) = &self.path else { return };
        let path = host.shorten(path.as_ref());
        let Self { result, agent, scope, .. } = self;
        say!("{GOOD}{result:<10}{GOOD:#} {BOLD}{agent}{BOLD:#} ({scope}) {}", escape(&path));
        if let Some(backup) = &self.backup {
            let backup = host.shorten(backup.as_ref());
            say!("{:<10} {DIM}the original is kept as {}{DIM:#}", "", escape(&backup));
        }
        if let Some(file) = &self.confined_in {
            let file = output::short(file, host);
            say!("{:<10} shell calls go through `weave exec`, by a setting in {file}", "");
        }
        if let Some(other) = &self.trust_renewed_in {
            let other = host.shorten(other.as_ref());
            say!(
                "{:<10} {DIM}your trust in the hook is carried over in {}{DIM:#}",
                "",
                escape(&other)
            );
        }
    }
}

pub(super) fn worst(changes: &[HookChange]) -> Status {
    let statuses = changes.iter().map(|change| change.status);
    statuses.max_by_key(|status| *status as u8).unwrap_or(Status::Success)
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let dir = std::env::current_dir()?;
    let mut installer = Installer::around(host, &dir)?.fail_closed(args.fail_closed);
    installer.matcher.clone_from(&args.matcher);
    (installer.force, installer.confine) = (args.force, args.confine);
    if args.confine {
        sandbox::check().map_err(|cause| format!("--confine cannot be done: {cause}"))?;
    }

    // Only a warning, since the harnesses' dialects differ from this one at the edges.
    if args.matcher.as_deref().is_some_and(|text| text != "*" && regex::Regex::new(text).is_err()) {
        let doubt = "the matcher does not look like a regular expression, so it may match no tool";
        output::warning(doubt);
    }

    let harnesses = args.agent.harnesses(&installer);
    let copy = copy_binary(&mut installer, &harnesses, &args)?;
    let is_named = matches!(args.agent, Selection::Named(_));
    let mut changes = Vec::new();
    for harness in harnesses {
        let scope = args.scope_in(harness);
        changes.push(match installer.site(harness, scope).and_then(|site| install(&site, &args)) {
            Ok(change) => change,
            Err(InstallError::Unsupported(why)) if !is_named => {
                output::warning(format_args!("skipped {}: {why}", harness.id));
                HookChange { error: Some(why), ..HookChange::new(harness, scope, "skipped") }
            }
            Err(error) => HookChange::failed(harness, scope, &error, "go ahead"),
        });
    }
    if changes.is_empty() {
        return Err("no harness was found here; name one with --agent".into());
    }

    let hooks = installer.survey();
    if !args.dry_run {
        warn_of_stale(&hooks);
    }
    let mut others: Vec<_> = installer.unguarded(&hooks).map(|harness| harness.id).collect();
    others.retain(|id| changes.iter().all(|change| change.agent != *id));
    if args.json {
        let dry_run = args.dry_run;
        output::json(
            &json!({ "dry_run": dry_run, "copy": copy, "hooks": changes, "detected": others }),
        )?;
    } else if args.dry_run {
        say!("This was a dry run: nothing was written.");
    } else if changes.iter().any(|change| change.path.is_some()) {
        next_steps(&changes, &others, &Gate::discover(host, &dir, None), &args);
    }
    Ok(worst(&changes))
}

/// `None` if no hook is to run a copy.
fn copy_binary(
    installer: &mut Installer,
    harnesses: &[&'static Harness],
    args: &Args,
) -> Outcome<Option<CopyChange>> {
    // A site that cannot be had is reported with its hook.
    let needs_copy = |harness: &&'static Harness| {
        installer.site(harness, args.scope_in(harness)).is_ok_and(|site| site.needs_copy())
    };
    if !harnesses.iter().any(needs_copy) {
        return Ok(None);
    }
    let path = installer.program.display().to_string();
    if !installer.lacks_copy() {
        return Ok(Some(CopyChange { result: "unchanged", path }));
    }
    if !args.dry_run {
        let failure = |error| format!("weave cannot be copied to {error}. No hook was installed.");
        installer.make_copy().map_err(|error| escape(&failure(error)).into_owned())?;
    }
    if !args.json {
        let verb = if args.dry_run { "would copy" } else { "copied" };
        say!("{GOOD}{verb:<10}{GOOD:#} weave to {}", output::short(&path, &installer.host));
        let why = "since its own path may not last; after an upgrade, `init` renews the copy";
        say!("{:<10} {DIM}{why}{DIM:#}", "");
    }
    Ok(Some(CopyChange { result: "copied", path }))
}

fn install(site: &Site, args: &Args) -> InstallResult<HookChange> {
    let Site { installer, harness: Harness { name, format, .. }, .. } = site;
    let confines = args.confine && can_confine(site, args)?;
    let (old, displaced) = (site.installed(), if confines { site.displaced() } else { None });
    let plans = site.plan_install()?;
    if !args.dry_run {
        installer.apply(&plans)?;
    }
    let result = match &old {
        _ if !plans.iter().any(Plan::changes) => "unchanged",
        Some(_) => "refreshed",
        None => "installed",
    };
    let mut change = HookChange::at(site, result);
    change.backup = plans.first().and_then(Plan::backup).map(|path| path.display().to_string());

    let path_of = |plan: &Plan| plan.site.path.display().to_string();
    let mut written = plans.iter().filter(|plan| !plan.removes);
    if confines {
        change.confined_in = written.next_back().map(path_of);
    } else if matches!(format, Format::Hooks(_)) {
        change.trust_renewed_in = written.skip(1).find(|plan| plan.changes()).map(path_of);
    }
    if let Some(other) = displaced {
        output::warning(escape(&format!("{other}; where weave's setting holds, that is not run")));
    }

    let has_matchers =
        matches!(format, Format::Hooks(it) if it.layout != Layout::Flat { matchers: false });
    if args.matcher.is_some() && !has_matchers {
        output::warning(format!("{name} has no matchers, so every tool is checked"));
    }
    if old.as_ref().is_some_and(|old| old.fail_closed && !site.is_fail_closed()) {
        output::warning(format!(
            "the {name} hook was fail-closed; add --fail-closed to keep it so"
        ));
    }
    if !args.dry_run
        && let Some(hook) = site.installed()
    {
        for Diagnosis { fix, message, .. } in hook.obstacles() {
            change.steps.extend(fix.map(|fix| format!("{fix} ({message})")));
        }
        change.steps.extend(hook.steps().map(|step| step.text.to_owned()));
    }
    if args.dry_run && !args.json {
        for plan in &plans {
            preview(plan, &installer.host);
        }
    } else if !args.json {
        change.show(&installer.host);
    }
    Ok(change)
}

/// Among all harnesses, one that cannot be confined still gets its hook.
fn can_confine(site: &Site, args: &Args) -> InstallResult<bool> {
    match site.check_confinable() {
        Ok(()) => Ok(true),
        Err(error) if matches!(args.agent, Selection::Named(_)) => Err(error),
        Err(error) => {
            output::warning(format!("{}: {error}", site.harness.id));
            Ok(false)
        }
    }
}

/// Shows the lines from the first that differs to the last.
fn preview(plan: &Plan, host: &Host) {
    let verb = if plan.changes() { "would change" } else { "would not change" };
    say!("{BOLD}{verb} {}{BOLD:#}", escape(&host.shorten(&plan.site.path)));
    let [old, new] = [&plan.before, &plan.after]
        .map(|text| Vec::from_iter(text.as_deref().unwrap_or_default().lines()));
    let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let from_end = old.iter().skip(same).rev().zip(new.iter().skip(same).rev());
    let tail = from_end.take_while(|(old, new)| old == new).count();
    for (sign, side) in [('-', &old), ('+', &new)] {
        for line in side.iter().take(side.len() - tail).skip(same) {
            say!("{sign} {}", escape(&crate::classify::mask(&line.replace('\t', "    "))));
        }
    }
}

/// After an upgrade, a plain `init` refreshes only Claude Code's own hook.
fn warn_of_stale(hooks: &[Installed]) {
    let stale = hooks.iter().filter(|hook| matches!(hook.state, EntryState::Stale(_)));
    let names = stale.map(|it| format!("{} ({})", it.site.harness.id, it.site.place.scope));
    let names = Vec::from_iter(names).join(", ");
    if !names.is_empty() {
        output::warning(format!("still stale: {names}. `weave doctor` gives the command for each"));
    }
}

fn next_steps(changes: &[HookChange], others: &[&str], gate: &Gate, args: &Args) {
    if changes.iter().any(|change| !change.steps.is_empty()) {
        say!("\n{BOLD}Still to do{BOLD:#}");
    }
    let mut told = std::collections::HashSet::new();
    for step in changes.iter().flat_map(|change| &change.steps).filter(|step| told.insert(*step)) {
        let sharing = changes.iter().filter(|change| change.steps.contains(step));
        let agents: Vec<_> = sharing.map(|change| change.agent).collect();
        say!("  {}: {}", agents.join(", "), escape(step));
    }
    if args.scope == Some(Scope::Managed) {
        if gate.layers().iter().all(|layer| layer.tier != Tier::System) {
            say!(
                "\nThe hook is fail-closed, so it denies every call in a project with no WARD.md."
            );
            say!("To give every project a policy, put one in /etc/weave/WARD.md.");
        }
        say!(
            "\nNext: `weave doctor`, run by an ordinary user, checks that the hook really denies."
        );
        return;
    }
    let weave = own_binary::command(gate.host());
    if !others.is_empty() {
        let (names, ids) = (others.join(", "), others.join(","));
        say!("\nAlso found: {names}. To guard them too: {weave} init --agent {ids}");
    }
    if gate.has_policy() {
        say!("\nNext: `{weave} doctor` checks that the hook really denies.");
    } else {
        let outcome = if args.fail_closed { "every call is denied" } else { "every call passes" };
        say!(
            "\nNo WARD.md applies here yet, so {outcome}. Next: `{weave} policy init` writes one."
        );
    }
}
