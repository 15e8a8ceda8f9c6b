//! `weave schema`: the contract of `weave hook --agent generic`.

use super::output::{self, Outcome, Status};
use crate::harness;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print only this schema; without it, both are printed under their names
    #[arg(value_parser = ["input", "output"])]
    which: Option<String>,
    /// Print JSON, as this command always does
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Outcome {
    let schemas = harness::schemas();
    output::json(args.which.and_then(|name| schemas.get(name)).unwrap_or(&schemas))?;
    Ok(Status::Success)
}
