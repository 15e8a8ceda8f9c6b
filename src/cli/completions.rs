//! `weave completions`: the script that teaches a shell weave's commands and options.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::output::{Outcome, Status, say};

#[derive(clap::Args)]
#[command(after_help = "\
To install:
  bash        echo 'source <(weave completions bash)' >> ~/.bashrc
  zsh         echo 'source <(weave completions zsh)' >> ~/.zshrc    (after compinit)
  fish        weave completions fish > ~/.config/fish/completions/weave.fish
  powershell  Add-Content $PROFILE 'weave completions powershell | Out-String | Invoke-Expression'")]
pub(super) struct Args {
    /// The shell to write a script for
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Outcome {
    // Into memory first, because the generator panics when its reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "weave", &mut script);
    say!("{}", String::from_utf8(script)?.trim_end());
    Ok(Status::Success)
}
