//! `tar`, `zip`, `unzip` and `7z`.

use std::path::Path;

use super::args::{Args, Syntax};
use super::entry::Use;
use super::run::{Run, walk};
use super::search::EXCLUDE;
use crate::effect::{Effect, Kind, Op, Target};
use crate::shell::listing::{excluding, narrowed, printed};
use crate::shell::pattern::Pattern;
use crate::shell::stream::Stream;
use crate::shell::text::{Text, among};
use crate::walk::{Links, Tree};

const TAR_OPTIONS: &str = "c,create x,extract,get t,list r,append u,update f,file= C,directory= T,files-from= \
    X,exclude-from= exclude= I,use-compress-program= to-command= strip-components= transform,xform= \
    b,blocking-factor= H,format= owner= group= mode= mtime= N,newer= g,listed-incremental= \
    checkpoint-action= h,dereference O,to-stdout remove-files";

/// Files whose names are not known arrive in `directory`.
pub(super) fn unpack_into(run: &mut Run, directory: &Text) {
    // They can only do harm by taking the place of what is there.
    if run.is_occupied(directory) {
        run.touch(&directory.child(&Text::unknown()));
    } else {
        run.make_directory(directory);
    }
}

/// Extracts the named members, or all. An archive that this command made has known members.
fn extract(run: &mut Run, archive: &Stream, members: &[Text], directory: &Text) {
    let base = archive.source.packed_from.as_deref().filter(|_| members.is_empty());
    let onto = run.place(directory);
    let packed = archive.source.files().iter();
    let moved = |path: &Path| Some(onto.known()?.join(path.strip_prefix(base?).ok()?));
    let targets: Option<Vec<Target>> = packed
        .map(|target| match target {
            Target::Tree(tree) => {
                Some(Target::Tree(Tree { onto: Some(moved(&tree.root)?), ..tree.clone() }))
            }
            Target::Path(path) | Target::Entry(path) => moved(path).map(Target::Path),
            Target::Partial { .. } => None,
        })
        .collect();
    match targets.filter(|targets| !targets.is_empty()) {
        Some(targets) => targets.into_iter().for_each(|target| {
            run.shell.emit(Effect::certain(Kind::File { op: Op::Write, target }))
        }),
        None if members.is_empty() || members.iter().any(|it| it.contains('*')) => {
            unpack_into(run, directory)
        }
        None => {
            for member in members.iter().map(|member| directory.child(member)) {
                if run.is_directory(&member) {
                    unpack_into(run, &member)
                } else {
                    run.touch(&member)
                }
            }
        }
    }
}

/// Reads a member and what is below it, unless a pattern matches its name or a tail of that.
fn pack(run: &mut Run, member: &Text, how: &Tree, excluded: &[Pattern], removes: bool) {
    let excluded = excluded.to_vec();
    let is_excluded = move |name: &str| {
        let tails = name.match_indices('/').filter_map(|(at, _)| name.get(at + 1..));
        std::iter::once(name).chain(tails).any(|tail| excluded.iter().any(|it| it.matches(tail)))
    };
    if is_excluded(member) {
        return;
    }
    let root = member.text.clone();
    let how = excluding(how, move |entry| is_excluded(&printed(&root, entry)));
    run.read_tree(
        member,
        &how,
        Some(if run.name == "zip" { "Add `-x '{path}'`." } else { EXCLUDE }),
    );
    if removes {
        run.descend(Op::Delete, member, &Tree { links: Links::Keep, ..how }, None);
    }
}

/// An archive of what has been read.
fn packed(run: &Run) -> Stream {
    let mut archive = run.derived();
    archive.source.packed_from = Some(run.state.cwd.text.as_str().into());
    archive
}

/// In `tar czf a.tgz`, each letter that takes a value takes the next word.
fn modernised(words: &[Text]) -> Vec<Text> {
    let Some((letters, rest)) = words.split_first().filter(|it| !it.0.starts_with('-')) else {
        return words.to_vec();
    };
    let mut rest = rest.iter().cloned();
    let mut modern = Vec::new();
    for letter in letters.chars().take(32) {
        modern.push(format!("-{letter}").into());
        modern.extend("fCTXIbHNg".contains(letter).then(|| rest.next()).flatten());
    }
    modern.into_iter().chain(rest).collect()
}

pub(super) fn tar(run: &mut Run, raw: &Args) {
    let words = modernised(&raw.operands);
    let args = Args::parse(TAR_OPTIONS, Syntax::Gnu, &words);
    let (archive, start) =
        (args.value("f").cloned().unwrap_or_else(|| "-".into()), run.state.cwd.clone());
    let actions =
        args.values("checkpoint-action").filter_map(|it| Some(it.with(it.strip_prefix("exec=")?)));
    args.values("I to-command").cloned().chain(actions).for_each(|line| run.script(&line));
    run.output = None;
    if !args.has("c r u") {
        let content = run.read(&archive);
        let directory = args.values("C").fold(Text::from("."), |outer, inner| outer.child(inner));
        if args.has("x") && !args.has("O to-command") {
            extract(run, &content, &args.operands, &directory);
        } else if args.has("t") {
            run.role = crate::effect::Role::ReadOnly;
        }
        return;
    }
    let mut globs: Vec<Text> = args.values("exclude").cloned().collect();
    args.values("X").for_each(|file| globs.extend(run.consult(file).each_line()));
    globs.extend(
        args.has("exclude-vcs").then(|| [".git".into(), ".gitignore".into()]).into_iter().flatten(),
    );
    let excluded: Vec<Pattern> =
        globs.iter().map(|glob| Pattern::new(glob.trim_end_matches('/'))).collect();
    let listed: Vec<Text> = args
        .values("T")
        .flat_map(|file| run.consult(file).each_line().collect::<Vec<_>>())
        .collect();
    let mut how = walk(if args.has("h") { Links::Follow } else { Links::Keep });
    how.max_depth = args.has("no-recursion").then_some(0);
    // Each `-C` holds for the members that follow it.
    let changes = |word: &Text| word.starts_with("-C") || word.starts_with("--directory");
    for part in words.chunk_by(|_, next| !changes(next)) {
        let part = Args::parse(TAR_OPTIONS, Syntax::Gnu, part);
        part.values("C").for_each(|directory| run.use_as(Use::Directory, directory));
        part.operands
            .iter()
            .for_each(|member| pack(run, member, &how, &excluded, args.has("remove-files")));
    }
    listed.iter().for_each(|member| pack(run, member, &how, &excluded, args.has("remove-files")));
    let packed = packed(run);
    run.state.cwd = start;
    if !args.has("c") {
        run.read(&archive);
    }
    run.write(&archive, packed, false);
}

/// The words after `-x` up to the next option, and all the others.
fn split_list(words: &[Text], flags: &str) -> (Vec<Pattern>, Vec<Text>) {
    let (mut listed, mut others, mut inside) = (Vec::new(), Vec::new(), false);
    for word in words {
        let attached = word.split_once('=').filter(|it| among(flags, it.0));
        inside = if word.starts_with('-') { among(flags, word) } else { inside };
        match attached {
            Some((_, glob)) => listed.push(Pattern::new(glob)),
            None if !inside => others.push(word.clone()),
            None if !word.starts_with('-') => listed.push(Pattern::new(word)),
            None => {}
        }
    }
    (listed, others)
}

pub(super) fn zip(run: &mut Run, raw: &Args) {
    let (excluded, words) = split_list(&raw.operands, "-x --exclude");
    let (included, words) = split_list(&words, "-i --include");
    let args = Args::parse("P,password= b= t= n= Z= s= O,out=", Syntax::Gnu, &words);
    let Some((name, members)) = args.operands.split_first() else { return };
    let archive = if name.base_name().contains('.') || &**name == "-" {
        name.clone()
    } else {
        name.suffixed(".zip")
    };
    let mut members = if args.has("d delete") { Vec::new() } else { members.to_vec() };
    if args.has("@") {
        members.extend(run.value(&run.content()).each_line());
    }
    let mut how = walk(if args.has("y symlinks") { Links::Keep } else { Links::Follow });
    how.max_depth = (!args.has("r R recurse-paths")).then_some(0);
    if !included.is_empty() {
        how = narrowed(&how, move |entry| {
            included.iter().any(|it| {
                it.matches(&entry.relative.to_string_lossy())
                    || it.matches(&entry.path.to_string_lossy())
            })
        });
    }
    members.iter().for_each(|member| pack(run, member, &how, &excluded, args.has("m move")));
    let packed = packed(run);
    if run.exists(&archive) {
        run.read(&archive);
    }
    run.write(&archive, packed, false);
}

pub(super) fn unzip(run: &mut Run, raw: &Args) {
    let args = Args::parse("d= P=", Syntax::Gnu, &split_list(&raw.operands, "-x").1);
    let Some((archive, members)) = args.operands.split_first() else { return };
    let content = run.read(&if run.exists(archive) || archive.contains('.') {
        archive.clone()
    } else {
        archive.suffixed(".zip")
    });
    if args.has("l t p c v z Z") {
        run.role = crate::effect::Role::ReadOnly;
    } else {
        extract(run, &content, members, args.value("d").unwrap_or(&".".into()));
    }
}

/// `7z`, and `jar` and `ar` as far as they take a verb, an archive and members.
pub(super) fn seven_zip(run: &mut Run, args: &Args) {
    let [verb, archive, members @ ..] = args.operands.as_slice() else { return };
    if verb.contains(['a', 'u', 'c', 'r']) && !verb.contains('x') {
        members.iter().for_each(|member| pack(run, member, &walk(Links::Follow), &[], false));
        return run.write(archive, packed(run), false);
    }
    let content = run.read(archive);
    if verb.contains(['x', 'e']) {
        extract(run, &content, members, args.value("o").unwrap_or(&".".into()));
    }
}
