//! Formatters, linters and compilers, which take their kind of files from a directory.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::grep::{any_matches, without_names};
use super::prelude::*;
use super::scanning::until;
use crate::system::path;

const PRETTIER: &str = "js jsx mjs cjs ts tsx vue css scss html json yaml yml md";
const PRETTIER_ADVICE: &str = "List `{path}` in `.prettierignore`, or name a narrower directory.";

fn with_extensions(extensions: &'static str) -> Tree {
    let all = Tree { ignores: Ignores::Git, skip_hidden: true, ..walk(Links::Skip) };
    narrowed(&all, move |entry| {
        entry.path.extension().is_some_and(|it| among(extensions, &it.to_string_lossy()))
    })
}

/// These tools expand a quoted glob themselves. Returns the directory and the walk that it means.
fn expanded(glob: &Text, how: &Tree) -> (Text, Tree) {
    let start = glob.before_first('*').rsplit_once('/');
    let directory = glob.with(start.map_or_else(Sketch::default, |(directory, _)| directory));
    let (spelled, glob) = (directory.shown(), glob.as_glob());
    let (path, choices) = until(&glob, '{');
    let rest = if glob.contains('{') { "*" } else { "" };
    let path = Wildcard::new(&(path.replace("**/", "") + rest));
    let choices = choices.split(['{', ',', '}']).filter(|choice| !choice.is_empty());
    let choices: Vec<_> = choices.map(|choice| Wildcard::new(&format!("*{choice}*"))).collect();
    let how = narrowed(how, move |entry| {
        let name = printed(&spelled, entry);
        path.matches(&name) && (choices.is_empty() || any_matches(&choices, &name))
    });
    (Text::from(".").child(&directory), how)
}

fn visit(run: &mut Run, usage: Use, roots: Vec<Text>, all: &Tree, advice: Option<&'static str>) {
    for root in roots {
        let (root, how) =
            if root.contains('*') { expanded(&root, all) } else { (root, all.clone()) };
        if run.is_directory(&root) {
            run.descend(Op::Read, &root, &how, advice);
            if usage == Use::Edit {
                run.sparing(Damage::Edit, |run| run.descend(Op::Write, &root, &how, advice));
            }
        } else if run.exists(&root) || !root.is_known() {
            run.use_as(usage, &root);
        }
    }
}

pub(super) fn sources(run: &mut Run, usage: Use, args: &Args, extensions: &'static str) {
    let how = without_names(&with_extensions(extensions), args.values("exclude"));
    visit(run, usage, args.roots(0), &how, None);
}

pub(super) fn prettier(run: &mut Run, args: &Args) {
    let list = args.value_or("ignore-path", ".prettierignore");
    let mut builder = GitignoreBuilder::new(run.state.cwd.keyword());
    if run.exists(&list) {
        // A line that is not known or not understood spares no file.
        for line in run.listed_in([&list]) {
            _ = builder.add_line(None, line.keyword());
        }
    }
    let ignored = builder.build().unwrap_or_else(|_| Gitignore::empty());
    let is_ignored = move |path: &Path, is_directory| {
        ignored.matched(path::normalize(path), is_directory).is_ignore()
    };
    let usage = if args.has("w write") { Use::Edit } else { Use::Read };
    let mut roots = args.operands.clone();
    roots.retain(|root| !run.place(root).known().is_some_and(|path| is_ignored(path, false)));
    let how = excluding(&with_extensions(PRETTIER), move |entry| {
        is_ignored(entry.path, entry.kind == EntryKind::Directory)
    });
    visit(run, usage, roots, &how, Some(PRETTIER_ADVICE));
}

/// Python names a compiled file after its own version.
pub(super) fn bytecode(run: &mut Run, args: &Args) {
    for root in args.roots(0) {
        let start = match root.base_name().strip_suffix("py") {
            Some(stem) => root.parent().suffixed("/__pycache__/").suffixed(stem),
            None => root.suffixed("/"),
        };
        run.touch(&start.suffixed(Gap::Any).suffixed(".pyc"));
    }
}

/// With no `-o`, a C compiler names its results itself.
pub(super) fn compiler(run: &mut Run, args: &Args) {
    if args.has("o E M") || args.values("f").any(|it| it == "syntax-only") {
        return;
    }
    for stem in args.operands.iter().map(|source| source.base_name().stem()) {
        let result = stem.suffixed(if args.has("S") { ".s" } else { ".o" });
        run.touch(&if args.has("S c") { result } else { "a.out".into() });
    }
}
