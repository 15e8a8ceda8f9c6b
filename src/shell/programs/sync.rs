//! `rsync` and `scp`.

use std::path::Path;

use super::args::Args;
use super::copy::copy;
use super::remote;
use super::run::{Run, walk};
use super::search::EXCLUDE;
use crate::effect::Op;
use crate::shell::listing::{excluding, name_of, narrowed};
use crate::shell::pattern::Pattern;
use crate::walk::{Entry, EntryKind, Links, Tree};

/// The `--include` and `--exclude` rules of `rsync`, of which the first to match decides.
fn rsync_filters(run: &mut Run, args: &Args) -> impl Fn(&Entry) -> bool + Clone + use<> {
    let mut rules = Vec::new();
    for option in &args.options {
        let Some(value) = &option.value else { continue };
        match option.name.as_str() {
            "include" | "exclude" => rules.push((option.name == "exclude", value.text.clone())),
            "exclude-from" => {
                rules.extend(run.consult(value).lines().map(|it| (true, it.to_owned())))
            }
            "f" => rules.extend(
                value
                    .split_once(' ')
                    .filter(|it| matches!(it.0, "+" | "-"))
                    .map(|it| (it.0 == "-", it.1.to_owned())),
            ),
            _ => {}
        }
    }
    move |entry: &Entry| {
        let matching = rules.iter().find(|(_, rule)| {
            let (glob, relative) =
                (rule.trim_end_matches("/***").trim_matches('/'), entry.relative.to_string_lossy());
            let named = match glob.contains('/') || rule.starts_with('/') {
                true => {
                    Pattern::new(glob).matches(&relative)
                        || (!rule.starts_with('/')
                            && Pattern::new(&format!("*/{glob}"))
                                .matches(&entry.path.to_string_lossy()))
                }
                false => Pattern::new(glob).matches(&name_of(entry.path)),
            };
            named && (!rule.ends_with('/') || entry.kind == EntryKind::Directory)
        });
        matching.is_some_and(|(excludes, _)| *excludes)
    }
}

/// Either side may be on another host.
pub(super) fn sync(run: &mut Run, args: &Args) {
    let Some((target, sources)) = args.operands.split_last() else { return };
    let is_rsync = run.name == "rsync";
    let excluded = rsync_filters(run, args);
    let links = if !is_rsync || args.has("L copy-links") { Links::Follow } else { Links::Keep };
    let how = excluding(&walk(links), excluded.clone());
    let recursive = args.has("r a recursive archive files-from");
    let destination = remote::location(run, target);
    for source in sources {
        let from_host = remote::location(run, source).is_some();
        let contents = is_rsync && source.ends_with('/');
        let into = sources.len() > 1
            || target.ends_with('/')
            || run.is_directory(target)
            || (is_rsync && run.is_directory(source));
        let name = source.with(source.rsplit(':').next().unwrap_or_default());
        let name = if args.has("R relative") {
            name.with(name.trim_start_matches('/'))
        } else {
            name.base_name()
        };
        let to = if into && !contents { target.child(&name) } else { target.clone() };
        let skipped = !run.is_directory(source)
            && excluded(&Entry {
                path: Path::new(&name.text),
                relative: Path::new(&name.text),
                depth: 1,
                kind: EntryKind::File,
            });
        match &destination {
            _ if run.dry_run || skipped => continue,
            Some(_) if from_host => {}
            Some(url) => {
                if recursive {
                    run.read_tree(source, &how, Some(EXCLUDE).filter(|_| is_rsync))
                } else {
                    drop(run.read(source))
                }
                run.shell.send_stream(&run.derived(), Some(url));
            }
            None if from_host && recursive => super::archives::unpack_into(run, &to),
            None if from_host => run.write(&to, run.derived(), false),
            None => copy(run, source, &to, recursive.then_some(&how)),
        }
        if args.has("remove-source-files") && !from_host {
            run.descend(Op::Delete, source, &crate::shell::listing::files_only(&how), None);
        }
        if destination.is_none()
            && args.options.iter().any(|it| it.name == "del" || it.name.starts_with("delete"))
        {
            let origin = run.place(source).known().filter(|_| !from_host).map(Path::to_owned);
            let spared = if args.has("delete-excluded") {
                walk(Links::Keep)
            } else {
                Tree { links: Links::Keep, ..how.clone() }
            };
            let extra = narrowed(&spared, move |entry| {
                entry.depth > 0
                    && origin
                        .as_ref()
                        .is_none_or(|it| it.join(entry.relative).symlink_metadata().is_err())
            });
            if run.is_directory(&to) {
                run.descend(Op::Delete, &to.suffixed("/"), &extra, None);
            }
        }
    }
}
