//! macOS's own programs that need more than a list of uses.

use super::prelude::*;
use super::{archives, copy};

/// The file that holds the preferences of a domain.
fn preferences(run: &Run, domain: &Text) -> Text {
    let name = if domain == "NSGlobalDomain" { &".GlobalPreferences".into() } else { domain };
    let folder = run.in_home(&"~/Library/Preferences".into());
    let file = if name.contains('/') { run.in_home(name) } else { folder.child(name) };
    if file.ends_with(".plist") { file } else { file.suffixed(".plist") }
}

pub(super) fn defaults(run: &mut Run, args: &Args) {
    let (domain, rest) = match (args.value("app"), args.after(1)) {
        (_, rest) if args.has("g globalDomain") => ("NSGlobalDomain".into(), rest),
        (Some(application), rest) => (application.clone(), rest),
        (None, [domain, rest @ ..]) => (domain.clone(), rest),
        (None, []) => return,
    };
    let file = preferences(run, &domain);
    match (args.operand(0), rest) {
        ("delete", []) => run.delete(&file),
        ("write" | "delete" | "rename" | "import", _) => {
            run.sparing(Damage::Edit, |run| run.touch(&file));
        }
        ("export", [copy]) => {
            run.read(&file);
            run.use_as(Use::Write, copy);
        }
        _ => {
            run.role = Role::ReadOnly;
            run.read(&file);
        }
    }
}

pub(super) fn plutil(run: &mut Run, args: &Args) {
    // `-extract KEY FORMAT` writes over its file too, unless the format is `raw`.
    let extracts = args.has("extract");
    let changes =
        args.has("convert insert replace remove create") || (extracts && args.operand(0) != "raw");
    for file in args.after(usize::from(extracts)) {
        match (args.value("o"), args.value("e")) {
            (Some(result), _) => {
                run.read(file);
                run.use_as(Use::Write, result);
            }
            (None, Some(extension)) if changes => {
                run.read(file);
                run.use_as(Use::Write, &file.stem().suffixed(".").suffixed(extension));
            }
            _ if changes && file != "-" => edit(run, file),
            _ => _ = run.read(file),
        }
    }
    if !changes && !args.has("p extract") {
        run.use_up();
    }
}

/// Changes a file, and shows nothing of it.
fn edit(run: &mut Run, file: &Text) {
    run.use_as(Use::Edit, file);
    run.keep_in(std::slice::from_ref(file));
}

pub(super) fn plist_buddy(run: &mut Run, args: &Args) {
    let prints = |command: &Text| command.to_lowercase().starts_with("print");
    for file in &args.operands {
        if args.values("c").any(prints) {
            run.read_aside(file);
        }
        if !args.has("c") || !args.values("c").all(prints) {
            edit(run, file);
        }
    }
}

/// Unlike `cp`, it merges what is in a directory into the destination.
pub(super) fn ditto(run: &mut Run, args: &Args) {
    let Some((to, sources)) = args.operands.split_last() else { return };
    for from in sources {
        if args.has("c") {
            run.read_tree(from, &walk(Links::Keep), None);
            run.write(to, run.derived());
        } else if args.has("x") {
            archives::extract(run, from, to);
        } else if !run.is_directory(from) && (run.is_directory(to) || to.ends_with('/')) {
            copy::copy(run, from, &to.child(&from.base_name()), None);
        } else {
            copy::copy(run, from, to, Some(&walk(Links::Keep)));
        }
    }
    if to != "-" {
        run.use_up();
    }
}

pub(super) fn xattr(run: &mut Run, args: &Args) {
    let own = if args.has("w") { 2 } else { usize::from(args.has("p d")) };
    let op = if args.has("w d c") { Op::Write } else { Op::List };
    for file in args.after(own) {
        run.descend(op, file, &walk_if(args.has("r"), Links::Skip), None);
    }
}

/// What Spotlight finds lies in the folders that it is given.
pub(super) fn mdfind(run: &mut Run, args: &Args) {
    for folder in args.values("onlyin") {
        run.print_line(&run.state.cwd.child(folder).child(&Text::unknown()));
    }
}

pub(super) fn textutil(run: &mut Run, args: &Args) {
    let (Some(format), false) = (args.value("convert cat"), args.has("stdout")) else { return };
    let extension = args.value("extension").unwrap_or(format).prefixed(".");
    match args.value("output") {
        Some(result) => run.use_as(Use::Write, result),
        None if args.has("cat") => run.use_as(Use::Write, &extension.prefixed("out")),
        None => {
            for file in &args.operands {
                run.use_as(Use::Write, &file.stem().suffixed(&extension));
            }
        }
    }
}

/// A package runs scripts of its own, and leaves a receipt on the volume that it is installed on.
pub(super) fn installer(run: &mut Run, args: &Args) {
    if !args.has("target") {
        return;
    }
    if run.content().source.download {
        run.hazard(Hazard::RemoteCodeExec);
    }
    run.sparing(Damage::None, |run| run.act(Op::Write, &"/var/db/receipts".into()));
}

pub(super) fn simctl(run: &mut Run, args: &Args) {
    match (args.operand(0), args.operand(1), args.operand(2)) {
        ("erase" | "delete", "all", _) => {
            let devices = run.in_home(&"~/Library/Developer/CoreSimulator/Devices".into());
            run.sparing(Damage::None, |run| run.act(Op::Delete, &devices));
        }
        ("io", _, "screenshot" | "recordVideo") => run.use_each(Use::Write, args.after(3).last()),
        _ => {}
    }
}
