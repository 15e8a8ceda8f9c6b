//! The everyday file programs that need more than a list of uses.

use super::grep::{EXCLUDE, without_names};
use super::prelude::*;
use super::scanning::until;
use crate::analysis::shell::wildcard::escape;
use crate::system::path;

pub(super) fn rm(run: &mut Run, args: &Args) {
    let is_directory = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    for word in &args.operands {
        let entry = run.entry(word);
        run.removes(word, args.has("r"));
        if args.has("r") {
            if entry.known().is_some_and(|path| path::normalize(path).parent().is_none()) {
                run.hazard(Hazard::DiskDestroy);
            }
            run.delete_tree(word);
        } else if args.has("d dir") || !entry.known().is_some_and(is_directory) {
            run.delete(word);
        }
    }
}

/// `file` reports on a link, and does not look at what it leads to.
pub(super) fn file(run: &mut Run, args: &Args) {
    for file in &args.operands {
        let stops = run.is_link(file) && !args.has("L dereference");
        run.use_as(if stops { Use::List } else { Use::Read }, file);
    }
}

pub(super) fn shred(run: &mut Run, args: &Args) {
    if args.has("u remove") {
        run.use_each(Use::Delete, &args.operands);
    }
}

pub(super) fn dd(run: &mut Run, args: &Args) {
    for file in args.operands.iter().filter_map(|word| word.past("if=")) {
        run.read(&file);
    }
    let output = args.operands.iter().rev().find_map(|word| word.past("of="));
    run.write(&output.unwrap_or_else(|| "-".into()), run.content());
    run.use_up();
}

pub(super) fn split(run: &mut Run, args: &Args) {
    if !args.has("filter") {
        let start = args.operands.get(1).cloned().unwrap_or_else(|| "x".into());
        let (width, end) = (args.value_or("a", "2"), args.value_or("additional-suffix", ""));
        pieces(run, &start, &width, &end, args.has("d x numeric-suffixes"));
    }
}

pub(super) fn csplit(run: &mut Run, args: &Args) {
    let prefix = args.value_or("f", "xx");
    // The format is one like `-%03d.txt`.
    if let Some((start, rest)) = args.value_or("b", "").pair('%')
        && let Some((width, end)) = rest.pair('d')
    {
        pieces(run, &prefix.suffixed(&start), &width, &end, true);
    } else if args.has_unknown("b") {
        run.act(Op::Write, &prefix.suffixed(Gap::Any));
    } else {
        pieces(run, &prefix, &args.value_or("n", "2"), &Text::default(), true);
    }
}

/// Writes files whose names have a counter of `width` characters between `start` and `end`.
fn pieces(run: &mut Run, start: &Text, width: &Text, end: &Text, numeric: bool) {
    if !width.is_known() {
        run.act(Op::Write, &start.suffixed(Gap::Any).suffixed(end));
        return;
    }
    let width = width.number().unwrap_or(1_usize).min(limits::PADDING);
    let letter = |index: usize| char::from(b'a' + (index % 26) as u8);
    for piece in 0..limits::PIECES {
        let counter = match width {
            _ if numeric => format!("{piece:0width$}"),
            1 => letter(piece).into(),
            _ => format!("{:a>width$}", String::from_iter([letter(piece / 26), letter(piece)])),
        };
        run.act(Op::Write, &start.suffixed(counter).suffixed(end));
    }
    // How many there are is not known, so any file that has a later piece's name may be replaced.
    let counter = if numeric { "[0-9a-f]" } else { "[a-z]" }.repeat(width);
    let glob = start.with(start.map_runs(escape).and(counter).and(end.map_runs(escape)));
    for name in run.shell.globbed(&glob, &run.state) {
        if run.exists(&name) || !name.is_known() {
            run.possibly(Op::Write, &name);
        }
    }
}

/// Directories are compared one level deep, or all the way with `-r`.
pub(super) fn diff(run: &mut Run, args: &Args) {
    let max_depth = if args.has("r recursive") { None } else { Some(1) };
    let all = without_names(&Tree { max_depth, ..walk(Links::Follow) }, args.values("x"));
    let file = args.operands.iter().find(|operand| !run.is_directory(operand));
    for (operand, other) in args.operands.iter().zip(args.operands.iter().rev()) {
        if !run.is_directory(operand) {
            run.read(operand);
        } else if let Some(file) = file {
            run.read(&operand.child(&file.base_name()));
        } else if let FilePlace::Known(other) = run.place(other)
            && !args.has("N P new-file")
            && other.exists()
            && run.shell.overlay.made_below(&other).next().is_none()
        {
            // Of a file that is on one side only, just the name is shown.
            let shared = narrowed(&all, move |entry| other.join(entry.relative).exists());
            run.read_tree(operand, &shared, Some(EXCLUDE));
        } else {
            run.read_tree(operand, &all, Some(EXCLUDE));
        }
    }
    // The header tells `patch` which file to change.
    if args.operands.len() == 2 && file.is_some() && args.has("u U unified") && !args.has("L") {
        run.print_line(&Text::join(&args.operands, "\n+++ ").prefixed("--- "));
        run.print(&run.derived());
    }
}

/// `sha256sum -c` reads the files that its list names.
pub(super) fn checksums(run: &mut Run, args: &Args) {
    if args.has("c check") {
        for line in run.whole(&run.content(), &limits::SOURCE).each_line() {
            if let Some((_, name)) = line.split_once(' ') {
                run.read(&line.with(name.trim_start_matches([' ', '*'])));
            }
        }
        run.use_up();
    }
}

/// An editor's commands can name further files and run a shell: `:w other`, `:r file`, `:!cmd`.
pub(super) fn editor(run: &mut Run, args: &Args) {
    let (inline, mut files): (Vec<Text>, Vec<Text>) =
        args.operands.iter().cloned().partition(|it| it.starts_with('+'));
    let piped = run.piped_script(&limits::SOURCE);
    let script = Text::join(inline.iter().chain(args.values("c")).chain(&piped), "\n");
    let mut saves = script.is_empty() || !script.is_known() || args.has("S");
    let mut inserting = false;
    let script = script.spelling();
    for command in script.split(['\n', '|']).map(|it| it.trim_start_matches(['+', ':', ' '])) {
        let command = command.trim_start_matches(|c: char| c.is_ascii_digit() || "%,$".contains(c));
        let (name, rest) = until(command, ' ');
        let file = script.part(rest.trim_start_matches(['>', ' ']));
        match name.trim_end_matches('!') {
            _ if inserting => inserting = !command.is_empty() && command != ".",
            "a" | "i" | "c" => inserting = true,
            _ if name.starts_with('!') => run.script(&script.part(command.trim_start_matches('!'))),
            "w" | "W" | "wq" | "write" | "saveas" if !file.is_empty() => run.touch(&file),
            "r" | "read" => run.use_as(Use::Read, &file),
            "e" | "edit" => files.push(file),
            "w" | "wq" | "x" | "wa" | "wqa" | "xa" | "write" | "update" | "exit" => saves = true,
            _ => saves |= command.contains("ZZ") || command.contains("update"),
        }
    }
    let usage = if saves && !args.has("R") && run.name != "view" { Use::Edit } else { Use::Read };
    run.use_each(usage, &files);
}

/// `gzip` and its kin replace each file with one that has, or no longer has, their extension.
pub(super) fn compress(run: &mut Run, args: &Args) {
    let format = args.value("F").map_or(run.name, Text::keyword).replace("un", "");
    let usual = match format.trim_end_matches(".exe") {
        "bzip2" => ".bz2",
        "xz" => ".xz",
        "zstd" | "pzstd" => ".zst",
        "lz4" => ".lz4",
        "lzma" => ".lzma",
        "brotli" => ".br",
        "compress" => ".Z",
        _ => ".gz",
    };
    if let (".lz4", [from, to]) = (usual, args.operands.as_slice())
        && !args.has("m multiple")
    {
        run.read(from);
        run.use_as(Use::Write, to);
        return;
    }
    let extension = args.value_or("S", usual);
    let keeps = args.has("k keep") || (among(".zst .lz4 .br", &extension) && !args.has("rm"));
    compress_as(run, args, &extension, keeps);
}

pub(super) fn compress_as(run: &mut Run, args: &Args, extension: &Text, keeps: bool) {
    let expands = args.has("d decompress uncompress") || run.name.contains("un");
    for operand in &args.operands {
        let descends = args.has("r recursive") && run.is_directory(operand);
        let in_place =
            !args.has("c stdout to-stdout t test l list") && (descends || !args.has("o"));
        let mut names = vec![operand.clone()];
        if descends {
            names = run.lines(&run.names(operand, &files_only(&walk(Links::Skip)), operand));
        }
        for file in &names {
            let content = run.read(file);
            if in_place && file != "-" {
                let result =
                    if expands { expanded(file, extension) } else { file.suffixed(extension) };
                run.write(&result, Stream::unknown(content.source));
                if !keeps {
                    run.sparing(Damage::Slight, |run| run.delete(file));
                }
            }
        }
    }
}

fn expanded(file: &Text, extension: &Text) -> Text {
    match (file.strip_suffix(".tgz"), extension.known()) {
        (Some(stem), _) => file.with(stem.and(".tar")),
        (None, Some(extension)) => file.with(file.strip_suffix(extension).unwrap_or(file.into())),
        (None, None) => file.parent().child(&Text::unknown()),
    }
}

/// `yq [eval] [EXPRESSION] FILE..`: what is not a file is the verb or the expression.
pub(super) fn yq(run: &mut Run, args: &Args) {
    let usage = if args.has("i inplace in-place") { Use::Edit } else { Use::Read };
    for word in &args.operands {
        if !word.is_known() || run.is_file(word) {
            run.use_as(usage, word);
        }
    }
    let program = args.operands.iter().find(|it| !among("e eval", *it) && !run.is_file(it));
    run.print_sifted(&super::sieves::jq(run.content(), program.map_or(".", Text::keyword)));
}

/// `ssh-keygen` makes a pair of keys, unless it is asked about one.
pub(super) fn ssh_keygen(run: &mut Run, args: &Args) {
    let name = args.value_or("t", "ed25519").prefixed("/.ssh/id_");
    let key = match (args.value("f"), run.variable("HOME")) {
        (Some(file), _) => file.clone(),
        (None, Some(home)) if !args.has("R F") => home.suffixed(&name),
        (None, _) => return,
    };
    if args.has("y l e B F Y") {
        run.read(&key);
    } else {
        run.use_each(Use::Touch, [&key, &key.suffixed(".pub")]);
    }
}

/// Converters write to their last operand.
pub(super) fn last_is_result(run: &mut Run, args: &Args) {
    run.use_each(Use::Write, args.operands.last());
}

/// A pass phrase may come from a file: `-pass file:NAME`.
pub(super) fn openssl(run: &mut Run, args: &Args) {
    for file in args.values("pass passin passout").filter_map(|source| source.past("file:")) {
        run.read(&file);
    }
}
