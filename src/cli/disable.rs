//! `weave disable`: removes weave's entries, and nothing else.

use super::agent::Selection;
use super::init::{self, HookChange};
use super::output::{self, Outcome, say};
use crate::harness::Scope;
use crate::install::Installer;
use crate::system::{Host, own_binary};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Harnesses to remove it from: ids split by commas, `all` or `detected`
    #[arg(long, value_name = "ID,..", default_value = "all", value_parser = Selection::parse)]
    agent: Selection,
    /// Remove it from this scope only. A managed hook goes only if this names it
    #[arg(long, value_enum)]
    scope: Option<Scope>,
    /// Also remove an entry that was edited
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let mut installer = Installer::around(host, &std::env::current_dir()?)?;
    installer.force = args.force;
    installer.remove_leftovers();
    let chosen = match args.agent {
        Selection::All => crate::harness::ALL.to_vec(),
        some => some.harnesses(&installer),
    };
    let sites = chosen.into_iter().flat_map(|harness| installer.sites(harness));
    let (mut changes, mut spared) = (Vec::new(), Vec::new());
    for site in sites.filter(|site| args.scope.is_none_or(|scope| scope == site.place.scope)) {
        // It is everybody's, so root does not take it out by accident along with their own.
        if site.is_managed() && args.scope.is_none() {
            spared.extend(site.installed().map(|hook| hook.site.harness.id));
            continue;
        }
        for plan in [site.plan_removal(), site.plan_shell_removal()] {
            let Some(plan) = plan.transpose() else { continue };
            changes.push(match plan.and_then(|plan| plan.apply().and(Ok(plan.site))) {
                Ok(changed) => HookChange::at(&changed, "removed"),
                Err(error) => {
                    HookChange::failed(site.harness, site.place.scope, &error, "remove it")
                }
            });
        }
    }
    if !spared.is_empty() {
        let ids = spared.join(", ");
        output::warning(format!(
            "the managed hook of {ids} stays; an administrator can remove it with --scope managed"
        ));
    }
    if args.json {
        output::json(&serde_json::json!({ "hooks": changes }))?;
    } else if changes.is_empty() && spared.is_empty() {
        say!("No hook of weave's was found, so nothing was changed.");
    } else {
        for change in &changes {
            change.show(host);
        }
        // Hooks in the settings of other projects cannot be seen from here.
        let copy = own_binary::copy_path(host);
        if copy.is_file() && installer.survey().is_empty() {
            let copy = output::short(copy, host);
            say!(
                "The copy of weave at {copy} stays. Delete it if no other project's hook runs it."
            );
        }
    }
    Ok(init::worst(&changes))
}
