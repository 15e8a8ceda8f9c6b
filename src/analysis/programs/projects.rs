//! Tools that start a project or change its dependencies, when that project is another one.
//!
//! In the repository that the call starts in, this is a tool's own bookkeeping and no effect, unless
//! it first empties the folder.

use super::prelude::*;
use super::uses;
use crate::system::path;

/// `PROGRAMS | VERBS | FILE | CHANGED`: where there is that file, the verbs write the other.
const CHANGES: &str = "\
npm pnpm yarn bun | install i add remove rm uninstall update up upgrade link version | package.json | package.json
npm | ci | package.json | node_modules
cargo | add remove rm | Cargo.toml | Cargo.toml
cargo | update | Cargo.toml | Cargo.lock
cargo | fmt fix | Cargo.toml | src
go | get mod | go.mod | go.mod
uv poetry pdm | add remove | pyproject.toml | pyproject.toml
bundle | add remove update | Gemfile | Gemfile.lock
composer | require remove update | composer.json | composer.lock";
/// With one of these, the project stays as it is.
const SPARING: &str = "g global dry-run check help h";
const OPTIONS: &str = "C,prefix,dir,cwd,directory= template= name= edition= vcs= python= database=";

/// The folder that a new project is made in: `cargo new DIR`, `npm create vite DIR`.
fn new_folder<'a>(program: &str, args: &'a Args) -> Option<&'a Text> {
    let position = match (program, args.operand(0)) {
        ("cargo" | "uv" | "poetry" | "rails" | "mix", "new" | "init") => 1,
        ("npm" | "pnpm" | "yarn" | "bun", "create") => 2,
        _ if program.starts_with("create-") => 0,
        _ => return None,
    };
    args.operands.get(position)
}

/// Whether this is Vite's scaffolder, told to delete all but `.git` in its folder.
fn empties_folder(program: &str, args: &Args) -> bool {
    let is_vite = |name: &str| name.split('@').next() == Some("vite");
    let scaffolder = program.strip_prefix("create-").unwrap_or(args.operand(1));
    // npm passes on what follows `--`.
    let is_told = args.has("overwrite") || args.operands.iter().any(|word| word == "--overwrite");
    is_vite(scaffolder) && is_told
}

fn is_in_other_project(run: &Run, word: &Text) -> bool {
    let FilePlace::Known(file) = run.place(word) else { return false };
    let (file, start) = (path::normalize(&file), run.shell.start);
    !file.starts_with(start)
        && !files::repository_root(start).is_some_and(|root| file.starts_with(root))
}

pub(super) fn consult(run: &mut Run, words: &[Text]) {
    let name = run.name;
    let rows: Vec<&str> = uses::rows(CHANGES, name).collect();
    if rows.is_empty() && !among("rails mix", name) && !name.starts_with("create-") {
        return;
    }
    let args = Args::parse(OPTIONS, OptionStyle::Gnu, words);
    if args.has(SPARING) {
        return;
    }
    if let Some(folder) = new_folder(name, &args) {
        if empties_folder(name, &args) && run.is_directory(folder) {
            let is_git = |entry: &Entry| entry.depth == 1 && entry.path.ends_with(".git");
            let content = narrowed(&excluding(&walk(Links::Keep), is_git), |it| it.depth > 0);
            run.descend(Op::Delete, folder, &content, None);
        }
        if is_in_other_project(run, folder) {
            run.make_directory(folder);
        }
    }
    // `go mod graph` and its kin only read.
    if name == "go" && among("graph why verify download", args.operand(1)) {
        return;
    }
    for row in rows {
        let fields: Vec<&str> = row.split(" | ").collect();
        if let [verbs, file, changed] = fields[..]
            && among(verbs, args.operand(0))
            && is_in_other_project(run, &file.into())
            && run.exists(&file.into())
        {
            run.act(Op::Write, &changed.into());
        }
    }
}
