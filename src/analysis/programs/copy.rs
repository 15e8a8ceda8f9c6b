//! Copying, moving and linking.

use super::lazy_regex::Flavor;
use super::prelude::*;
use super::sed::Substitution;
use crate::analysis::shell::Made;
use crate::model::{Destination, Effect, Kind};
use crate::system::path;

/// Each source with the name that it gets.
fn pairs(run: &Run, args: &Args) -> Vec<(Text, Text)> {
    let (target, sources) = match (args.value("t"), args.operands.split_last()) {
        (Some(directory), _) => (directory, args.operands.as_slice()),
        (None, Some((last, sources))) => (last, sources),
        (None, None) => return Vec::new(),
    };
    let keeps_link = run.name.ends_with("ln") && args.has("n h no-dereference");
    let is_name = args.has("T no-target-directory") || (keeps_link && run.is_link(target));
    let into = args.has("t") || sources.len() > 1 || (!is_name && run.is_directory(target));
    let name = |source: &Text| match source {
        _ if args.has("parents") => target.child(&source.with(source.trim_start_matches('/'))),
        // A directory that is not there yet gets the name itself, even with a slash.
        _ if into || (target.ends_with('/') && !run.is_directory(source)) => {
            target.child(&source.base_name())
        }
        _ => target.clone(),
    };
    sources.iter().map(|source| (source.clone(), name(source))).collect()
}

pub(super) fn back_up(run: &mut Run, args: &Args, file: &Text) {
    if args.has("b backup S") && run.exists(file) {
        let numbered = args.value("backup").is_some_and(|kind| among("t numbered", kind));
        let usual = if numbered { ".~1~" } else { "~" };
        let backup = file.suffixed(&args.value_or("S suffix", usual));
        run.read(file);
        run.touch(&backup);
        run.keep_in(&[backup]);
    }
}

/// Copies a file, or with `how` also a tree.
pub(super) fn copy(run: &mut Run, from: &Text, to: &Text, how: Option<&Tree>) {
    let source = run.entry(from);
    // With a slash, even a program that keeps links goes through one.
    let from = &from.with(from.strip_suffix("/.").map_or(from.text.clone(), |it| it.and("/")));
    let keeps_links = how.is_some_and(|how| how.links == Links::Keep) && !from.ends_with('/');
    let link = source.known().and_then(|path| run.shell.overlay.link_target(path));
    if keeps_links && let Some(target) = link {
        run.shell.act(Op::Read, source, false);
        make_link(run, &target, to);
    } else if !run.is_directory(from) {
        if let Some(how) = how
            && !from.is_known()
        {
            run.read_tree(from, how, None);
            run.keep_in(std::slice::from_ref(to));
        }
        let content = run.read(from);
        run.write(to, content);
        run.use_up();
    } else if let Some(how) = how {
        copy_tree(run, from, to, how);
    }
}

fn copy_tree(run: &mut Run, from: &Text, to: &Text, how: &Tree) {
    run.read_tree(from, how, None);
    let copied = run.content();
    run.use_up();
    let (Some(tree), FilePlace::Known(onto)) = (run.tree(from, how), run.place(to)) else {
        run.shell.deliver(&copied, Destination::Model);
        run.act(Op::Write, to);
        return;
    };
    let mut fresh = Vec::new();
    run.shell.overlay.visit_new(&tree, |it| {
        fresh.push((onto.join(it.relative), run.shell.overlay.content(it.path)))
    });
    for (path, content) in fresh {
        run.write(&path.as_path().into(), content);
    }
    let root = run.shell.overlay.original(&tree.root);
    run.shell.overlay.make(&onto, Made::Copy(root.clone()));
    let target = Target::Tree(Tree { root, onto: Some(onto), ..tree });
    run.shell.deliver_to(&copied, target.clone());
    run.shell.emit(Effect::certain(Kind::File { op: Op::Write, target }));
}

/// What the link led to is left alone.
fn replace_link(run: &mut Run, from: &Text, link: &Text) {
    let content = run.read(from);
    run.replace(link);
    run.shell.store(&run.entry(link), content, false);
    run.use_up();
}

pub(super) fn rename(run: &mut Run, from: &Text, to: &Text) {
    if run.is_link(to) {
        replace_link(run, from, to);
    } else {
        copy(run, from, to, Some(&walk(Links::Keep)));
    }
    run.sparing(Damage::Slight, |run| run.delete_tree(from));
}

fn make_link(run: &mut Run, target: &Path, name: &Text) {
    run.replace(name);
    if let FilePlace::Known(path) = run.entry(name) {
        let target = path.parent().unwrap_or(&path).join(target);
        run.shell.overlay.make(&path, Made::Link(target));
    }
}

pub(super) fn cp(run: &mut Run, args: &Args) {
    let follows = args.has("L dereference");
    let how = walk(if follows { Links::Follow } else { Links::Keep });
    // It may print names, but nothing of what it reads.
    run.print(&Stream::unknown(Provenance::default()));
    for (from, to) in pairs(run, args) {
        let keeps_link = !follows && args.has("P d no-dereference") && run.is_link(&from);
        let from = if args.has("H") && run.is_directory(&from) { from.suffixed("/") } else { from };
        back_up(run, args, &to);
        // BSD's `cp -R a/ b` copies what is in `a`, and not `a` itself.
        if run.shell.host.os().is_macos()
            && args.has("r a")
            && from.ends_with('/')
            && let Some(target) = args.operands.last().filter(|target| **target != to)
        {
            copy(run, &from, target, Some(&how));
        }
        if args.has("s symbolic-link")
            && let Some(target) = run.place(&from).known()
        {
            make_link(run, target, &to);
        } else if args.has("n no-clobber") && run.is_file(&to) {
            continue;
        } else if args.has("remove-destination") && run.is_link(&to) {
            replace_link(run, &from, &to);
        } else {
            copy(run, &from, &to, if args.has("r a") || keeps_link { Some(&how) } else { None });
        }
    }
}

pub(super) fn mv(run: &mut Run, args: &Args) {
    run.print(&Stream::unknown(Provenance::default()));
    for (from, to) in pairs(run, args) {
        if !(args.has("n no-clobber") && run.exists(&to)) {
            back_up(run, args, &to);
            rename(run, &from, &to);
        }
    }
}

pub(super) fn install(run: &mut Run, args: &Args) {
    if args.has("d directory") {
        run.use_each(Use::MakeDirectory, &args.operands);
        return;
    }
    for (from, to) in pairs(run, args) {
        back_up(run, args, &to);
        if run.is_link(&to) { replace_link(run, &from, &to) } else { copy(run, &from, &to, None) }
    }
}

pub(super) fn ln(run: &mut Run, args: &Args) {
    let links = match args.operands.as_slice() {
        [target] if !args.has("t") => vec![(target.clone(), target.base_name())],
        _ => pairs(run, args),
    };
    for (target, name) in links {
        back_up(run, args, &name);
        if args.has("f force b backup") && run.exists(&name) {
            run.shell.act(Op::Delete, run.entry(&name), false);
        }
        let symbolic = args.has("s symbolic");
        let reached =
            if symbolic && !args.has("r relative") { name.parent().child(&target) } else { target };
        let place = run.place(&reached);
        // Reads through a symbolic link are judged by their real path. But one that leads out of
        // the working directory hands that file to every tool that runs here.
        let stays = match (place.known(), run.state.cwd.as_path()) {
            (Some(path), Some(here)) => path::resolve(path).starts_with(path::resolve(here)),
            _ => false,
        };
        if !symbolic || !stays {
            let first = run.shell.recorder.effects.len();
            run.shell.act(Op::Read, place.clone(), true);
            let held = run.shell.follow_reads(
                &reached,
                place.clone().target(Op::Read, true).as_ref(),
                first,
            );
            if let Some(link) = run.entry(&name).target(Op::Write, false) {
                run.shell.deliver_to(&Stream::unknown(Provenance::holding(held)), link);
            }
        }
        match place.known() {
            Some(target) => make_link(run, target, &name),
            None => run.replace(&name),
        }
    }
}

/// `rename 's/a/b/' FILES` of Perl, and `rename a b FILES` of util-linux.
pub(super) fn rename_all(run: &mut Run, args: &Args) {
    let substitution = Substitution::parse(args.operand(0), Flavor::Extended);
    let own = if substitution.is_some() { 1 } else { 2 };
    let is_known = args.operands.iter().take(own).all(|word| word.is_known());
    for file in args.after(own) {
        let name = match (&substitution, file.known()) {
            (Some(substitution), _) => substitution.apply(file),
            (None, Some(name)) if is_known => {
                file.with(name.replacen(args.operand(0), args.operand(1), 1))
            }
            (None, _) => file.blank(),
        };
        if !name.is_known() {
            rename(run, file, &run.shell.overlay.blur(file).parent().child(&name));
        } else if name != *file && !run.dry_run {
            rename(run, file, &name);
        }
    }
}
