//! The `weave` command.

fn main() -> std::process::ExitCode {
    weave_ward::cli::main()
}
