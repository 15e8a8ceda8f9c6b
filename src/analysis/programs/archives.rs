//! `tar`, `zip`, `cpio` and their kin.

use super::grep::{EXCLUDE, any_matches, exclusions};
use super::prelude::*;

const TAR_OPTIONS: &str = "c,create x,extract,get t,list r,append u,update f,file= C,directory= T,files-from= \
    X,exclude-from= exclude= I,use-compress-program= to-command= strip-components,strip= transform,xform= \
    b,blocking-factor= H,format= owner= group= mode= mtime= N,newer= g,listed-incremental= \
    checkpoint-action= V,label= sort= warning= newer-mtime= after-date= pax-option= record-size= suffix= \
    exclude-tag= exclude-tag-all= index-file= k,keep-old-files,skip-old-files h,dereference O,to-stdout remove-files";

/// Files whose names are not known arrive in `directory`.
pub(super) fn unpack_into(run: &mut Run, directory: &Text) {
    // They can only do harm by taking the place of what is there.
    if run.is_occupied(directory) {
        run.touch(&directory.child(&Text::unknown()));
    } else {
        run.make_directory(directory);
    }
}

/// Puts every member of an archive into `directory`.
pub(super) fn extract(run: &mut Run, archive: &Text, directory: &Text) {
    let content = run.read(archive);
    Extraction::default().unpack(run, &content, directory);
}

/// Which members are extracted, and under what names.
#[derive(Default)]
struct Extraction<'a> {
    /// Names or globs. With none, all are wanted.
    wanted: &'a [Text],
    excluded: Vec<Wildcard>,
    /// How many leading directories a name loses.
    strip: usize,
    drops_directories: bool,
    keeps_existing: bool,
    /// Names are rewritten in a way that is not followed.
    renames: bool,
}

/// Whether a glob matches this name or a tail of it.
fn matches_tail(globs: &[Wildcard], name: &str) -> bool {
    let mut tails = name.match_indices('/').filter_map(|(at, _)| name.get(at + 1..));
    any_matches(globs, name) || tails.any(|tail| any_matches(globs, tail))
}

impl<'a> Extraction<'a> {
    fn of(wanted: &'a [Text]) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// The names in the archive, or else those that are asked for one by one.
    fn members(&self, run: &Run, archive: &Stream, directory: &Text) -> Option<Vec<Sketch>> {
        let is_plain = |it: &Text| !it.contains('*') && !run.is_directory(&directory.child(it));
        match super::members::names(&archive.source, &run.shell.overlay) {
            _ if self.renames => None,
            None if !self.wanted.is_empty() && self.wanted.iter().all(is_plain) => {
                Some(self.wanted.iter().map(Sketch::from).collect())
            }
            names => names,
        }
    }

    fn unpack(&self, run: &mut Run, archive: &Stream, directory: &Text) {
        let Some(names) = self.members(run, archive, directory) else {
            unpack_into(run, directory);
            if let (FilePlace::Known(path), true) = (run.place(directory), archive.source.download)
            {
                run.shell.overlay.unpack_download(&path);
            }
            return;
        };
        let plain = |name: &str| name.trim_start_matches("./").trim_matches('/').to_owned();
        let glob = |name: &Text| Wildcard::new(&plain(name.keyword()));
        let wanted: Vec<Wildcard> = self.wanted.iter().map(glob).collect();
        let all = wanted.is_empty() || self.wanted.iter().any(|it| !it.is_known() || it == ".");
        let source =
            if archive.source.download { Provenance::download() } else { Provenance::default() };
        for name in names {
            let path = plain(&name.shown());
            let parents = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
            let mut lineage = parents.chain([&*path]);
            let is_wanted = (all || lineage.clone().any(|it| any_matches(&wanted, it)))
                && !lineage.any(|it| matches_tail(&self.excluded, it));
            let mut parts = name.split('/');
            parts.retain(|part| !part.is_empty());
            let directories = parts.len().saturating_sub(1);
            let strip = if self.drops_directories { directories } else { self.strip };
            let kept = Text::from(Sketch::joined(parts.iter().skip(strip), "/"));
            let file = directory.child(&kept);
            if is_wanted && !kept.is_empty() && !(self.keeps_existing && run.exists(&file)) {
                run.write(&file, Stream::unknown(source.clone()));
            }
        }
    }
}

/// Reads each member and what is below it, unless a glob matches its name or a tail of that.
fn pack(run: &mut Run, members: &[Text], how: &Tree, excluded: &[Wildcard], removes: bool) {
    let advice = if run.name == "zip" { "Add `-x '{path}'`." } else { EXCLUDE };
    for member in members.iter().filter(|member| !matches_tail(excluded, &member.shown())) {
        let (root, excluded) = (member.shown(), excluded.to_vec());
        let how = excluding(how, move |entry| matches_tail(&excluded, &printed(&root, entry)));
        run.read_tree(member, &how, Some(advice));
        if removes {
            run.descend(Op::Delete, member, &Tree { links: Links::Keep, ..how }, None);
        }
    }
}

/// An archive of what has been read.
fn packed(run: &Run) -> Stream {
    let mut archive = run.derived();
    archive.source.packed_from = run.state.cwd.as_path().map(Into::into);
    archive
}

/// In `tar czf a.tgz`, each letter that takes a value takes the next word.
fn modernised(mut words: &[Text]) -> Vec<Text> {
    let mut modern = Vec::new();
    if let Some((letters, rest)) = words.split_first().filter(|(it, _)| !it.starts_with('-')) {
        words = rest;
        for letter in letters.start().chars() {
            modern.push(format!("-{letter}").into());
            if "fCTXIbHNg".contains(letter) {
                modern.extend(words.split_off_first().cloned());
            }
        }
    }
    [&modern, words].concat()
}

pub(super) fn tar(run: &mut Run, raw: &Args) {
    let args = Args::parse(TAR_OPTIONS, OptionStyle::Gnu, &modernised(&raw.operands));
    run.use_each(Use::Shell, args.values("I to-command"));
    for line in args.values("checkpoint-action").filter_map(|action| action.past("exec=")) {
        run.script(&line);
    }
    run.output = None;
    let mut excluded = exclusions(args.values("exclude").chain(&run.listed_in(args.values("X"))));
    if args.has("exclude-vcs") {
        excluded.extend([".git", ".gitignore"].map(Wildcard::new));
    }
    let archive = args.value_or("f", "-");
    if args.has("c r u") {
        let start = run.state.cwd.clone();
        let packed = tar_members(run, &args, &excluded);
        run.state.cwd = start;
        run.use_as(if args.has("c") { Use::Skip } else { Use::Read }, &archive);
        run.write(&archive, packed);
        return;
    }
    let content = run.read(&archive);
    if args.has("x") && !args.has("O to-command") {
        let extraction = Extraction {
            excluded,
            strip: args.number("strip-components").unwrap_or(0),
            keeps_existing: args.has("k"),
            renames: args.has("transform P absolute-names one-top-level")
                || args.has_unknown("strip-components"),
            ..Extraction::of(&args.operands)
        };
        let directory = args.values("C").fold(Text::from("."), |outer, inner| outer.child(inner));
        let keeps_names = extraction.strip == 0 && !extraction.renames;
        if archive == *"-" && keeps_names && !extraction.keeps_existing {
            super::git::unpacked_archive(run, &directory);
        }
        extraction.unpack(run, &content, &directory);
    } else if args.has("delete A concatenate") {
        run.touch(&archive);
    } else if args.has("t") {
        run.role = Role::ReadOnly;
    }
}

fn tar_members(run: &mut Run, args: &Args, excluded: &[Wildcard]) -> Stream {
    let listed = run.listed_in(args.values("T"));
    let links = if args.has("h") { Links::Follow } else { Links::Keep };
    let (how, removes) = (walk_if(!args.has("no-recursion"), links), args.has("remove-files"));
    // Each `-C` holds for the members that follow it.
    let mut done = 0;
    for change in args.given("C") {
        let members = args.operands.get(done..change.position).unwrap_or(&[]);
        pack(run, members, &how, excluded, removes);
        run.use_each(Use::Directory, &change.value);
        done = change.position;
    }
    pack(run, &[args.after(done), &listed].concat(), &how, excluded, removes);
    packed(run)
}

/// The words after `-x` up to the next option, and all the others.
fn split_list(words: &[Text], flags: &str) -> (Vec<Text>, Vec<Text>) {
    let (mut listed, mut others, mut inside) = (Vec::new(), Vec::new(), false);
    for word in words {
        inside = if word.starts_with('-') { among(flags, word) } else { inside };
        match word.pair('=') {
            Some((flag, glob)) if among(flags, &flag) => listed.push(glob),
            _ if !inside => others.push(word.clone()),
            _ if !word.starts_with('-') => listed.push(word.clone()),
            _ => {}
        }
    }
    (listed, others)
}

pub(super) fn zip(run: &mut Run, raw: &Args) {
    let (excluded, words) = split_list(&raw.operands, "-x --exclude");
    let excluded: Vec<_> = excluded.iter().map(|glob| Wildcard::exclusion(glob)).collect();
    let (included, words) = split_list(&words, "-i --include");
    let included: Vec<_> = included.iter().map(|glob| Wildcard::new(&glob.as_glob())).collect();
    let args = Args::parse("P,password= b= t= n= Z= s= O,out=", OptionStyle::Gnu, &words);
    let Some((name, members)) = args.operands.split_first() else { return };
    let is_whole = name.base_name().contains('.') || name == "-";
    let archive = name.suffixed(if is_whole { "" } else { ".zip" });
    let mut members = if args.has("d delete") { Vec::new() } else { members.to_vec() };
    if args.has("@") {
        members.extend(run.lines(&run.content()));
    }
    let links = if args.has("y symlinks") { Links::Keep } else { Links::Follow };
    let how = narrowed(&walk_if(args.has("r R recurse-paths"), links), move |entry| {
        let is_included = |path: &Path| any_matches(&included, &path.to_string_lossy());
        included.is_empty() || is_included(entry.relative) || is_included(entry.path)
    });
    pack(run, &members, &how, &excluded, args.has("m move"));
    let mut packed = packed(run);
    if args.has("j junk-paths") {
        packed.source.packed_from = Some(Path::new("").into());
    }
    if run.exists(&archive) {
        run.read(&archive);
    }
    run.write(&archive, packed);
}

pub(super) fn unzip(run: &mut Run, raw: &Args) {
    let (excluded, words) = split_list(&raw.operands, "-x");
    let args = Args::parse("d= P=", OptionStyle::Gnu, &words);
    let Some((name, members)) = args.operands.split_first() else { return };
    let is_whole = run.exists(name) || name.contains('.');
    let content = run.read(&name.suffixed(if is_whole { "" } else { ".zip" }));
    if args.has("l t p c v z Z") {
        run.role = Role::ReadOnly;
        return;
    }
    let extraction = Extraction {
        excluded: excluded.iter().map(|glob| Wildcard::exclusion(glob)).collect(),
        drops_directories: args.has("j"),
        keeps_existing: args.has("n"),
        ..Extraction::of(members)
    };
    extraction.unpack(run, &content, &args.value_or("d", "."));
}

/// `7z`, `ar` and `unrar` take a verb, an archive and members.
pub(super) fn seven_zip(run: &mut Run, args: &Args) {
    let [verb, archive, members @ ..] = args.operands.as_slice() else { return };
    let content = run.read(archive);
    if verb.contains(['x', 'e']) {
        let drops_directories = verb.contains('e');
        let extraction = Extraction { drops_directories, ..Extraction::of(members) };
        extraction.unpack(run, &content, &args.value_or("o", "."));
    } else if verb.contains(['a', 'u', 'c', 'r', 'q', 'd']) {
        run.taken = None;
        pack(run, members, &walk(Links::Follow), &[], false);
        run.write(archive, packed(run));
    }
}

/// `python -m zipfile` and `python -m tarfile`.
pub(super) fn python(run: &mut Run, args: &Args) {
    if let Some(archive) = args.value("c") {
        pack(run, &args.operands, &walk(Links::Follow), &[], false);
        run.write(archive, packed(run));
    } else if let Some(archive) = args.value("e") {
        extract(run, archive, args.operands.first().unwrap_or(&".".into()));
    }
}

/// `cpio` takes the names to pack or copy on standard input.
pub(super) fn cpio(run: &mut Run, args: &Args) {
    let archive = args.value_or("F", "-");
    if !args.has("o create p pass-through") {
        let content = run.read(&archive);
        if !args.has("t list to-stdout") {
            Extraction::of(&args.operands).unpack(run, &content, &".".into());
        }
        return;
    }
    for name in run.lines(&run.content()) {
        match args.operands.first() {
            Some(directory) => super::copy::copy(run, &name, &directory.child(&name), None),
            None => run.use_as(Use::Read, &name),
        }
    }
    run.write(&archive, packed(run));
}
