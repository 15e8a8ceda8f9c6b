//! Windows's own programs for files, whose options start with a slash.

use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

/// Git Bash hands `//s` on as `/s`.
pub(super) fn from_git_bash(word: &Text) -> Text {
    match word.strip_prefix("//") {
        Some(name) if !name.before_first(':').contains('/') => word.with(name).prefixed("/"),
        _ => word.clone(),
    }
}

/// `/s`, `/s/q` and `/xd`, but not a path from the root.
pub(super) fn is_switch(run: &Run, word: &Text) -> bool {
    let Some(names) = word.strip_prefix('/').map(|it| it.before_first(':').split('/')) else {
        return false;
    };
    word.start().len() > 1
        && (names.iter().all(|name| name.len() == 1) || (names.len() == 1 && !run.exists(word)))
}

pub(super) struct Switches {
    /// Each without its slash, with the operands that follow it.
    switches: Vec<(Text, Vec<Text>)>,
    operands: Vec<Text>,
}

impl Switches {
    pub(super) fn parse(run: &Run, words: &[Text]) -> Self {
        let mut parsed = Self { switches: Vec::new(), operands: Vec::new() };
        for word in words.iter().map(from_git_bash) {
            match parsed.switches.last_mut() {
                _ if is_switch(run, &word) => {
                    let names = if word.contains(':') {
                        vec![word.trim_start_matches('/')]
                    } else {
                        word.split('/')
                    };
                    parsed
                        .switches
                        .extend(names.into_iter().map(|name| (word.with(name), Vec::new())));
                }
                Some((name, values)) if among("xd xf", &name.to_lowercase()) => values.push(word),
                _ => parsed.operands.push(word),
            }
        }
        parsed
    }

    pub(super) fn has(&self, names: &str) -> bool {
        self.switches.iter().any(|(name, _)| among(names, &name.to_lowercase()))
    }

    /// What follows the colon in each `/name:value`.
    fn values(&self, name: &str) -> Vec<Text> {
        let pairs = self.switches.iter().filter_map(|(switch, _)| switch.pair(':'));
        pairs.filter(|(key, _)| key.to_lowercase() == name).map(|(_, value)| value).collect()
    }

    pub(super) fn paths(&self, run: &Run) -> Vec<Text> {
        self.operands.iter().map(|word| native::path(run, word)).collect()
    }
}

/// The files, or the directories, that have the last name of `pattern`, at any depth.
pub(super) fn listing(run: &Run, pattern: &Text, directories: bool) -> Stream {
    let name = pattern.base_name();
    let glob =
        Wildcard::folding(&if name == *"*.*" { "*".to_owned() } else { name.as_glob() }, true);
    let visible = excluding(&walk(Links::Open), |entry| entry.path.ends_with(".git"));
    let how = narrowed(&visible, move |entry| {
        entry.depth > 0
            && (entry.kind == EntryKind::Directory) == directories
            && glob.matches(&name_of(entry.path))
    });
    let root = native::absolute(run, &pattern.parent());
    run.names(&root, &how, &root)
}

pub(super) fn below(run: &Run, pattern: &Text, directories: bool) -> Vec<Text> {
    run.lines(&listing(run, pattern, directories))
}

pub(in crate::analysis::programs) fn findstr(run: &mut Run, raw: &Args) {
    let printed = search(run, &Switches::parse(run, &raw.operands), false, run.shell.input());
    run.print(&printed);
}

/// `findstr`, whose words are alternatives, and `find`, whose text `is_literal`.
pub(super) fn search(
    run: &mut Run,
    given: &Switches,
    is_literal: bool,
    input: Option<Stream>,
) -> Stream {
    let (mut patterns, mut files) = (given.values("c"), given.paths(run));
    let is_fixed = is_literal || given.has("l") || (!patterns.is_empty() && !given.has("r"));
    if !given.values("g").is_empty() {
        patterns.push(Text::unknown());
    } else if let (true, Some(first)) = (patterns.is_empty(), given.operands.first()) {
        patterns = if is_literal { vec![first.clone()] } else { native::split(first) };
        files.remove(0);
    }
    let switches = [("i", "-i"), ("v", "-v"), ("m", "-l"), ("c", "-c")];
    let mut words: Vec<Text> =
        switches.iter().filter(|(it, _)| given.has(it)).map(|(_, it)| (*it).into()).collect();
    words.push(if is_fixed { "-F" } else { "-G" }.into());
    words.extend(patterns.into_iter().flat_map(|pattern| ["-e".into(), pattern]));
    let found = |file: &Text| {
        if given.has("s") { below(run, file, false) } else { native::matching(run, file) }
    };
    let named: Vec<Text> = files.iter().flat_map(found).collect();
    if named.is_empty() && !files.is_empty() {
        return Stream::default();
    }
    native::tool(run, "grep", &[words, vec!["--".into()], named].concat(), input)
}

pub(in crate::analysis::programs) fn xcopy(run: &mut Run, raw: &Args) {
    let given = Switches::parse(run, &raw.operands);
    let paths = given.paths(run);
    let (Some(source), false) = (paths.first(), given.has("l")) else { return };
    let target = paths.get(1).cloned().unwrap_or_else(|| ".".into());
    if run.is_directory(source) {
        mirror(run, &given, source, &target, &[]);
    } else if source.contains(['*', '?']) {
        mirror(run, &given, &source.parent(), &target, &[source.base_name()]);
    } else {
        native::tool(run, "cp", &["--".into(), source.clone(), target], None);
    }
}

pub(in crate::analysis::programs) fn robocopy(run: &mut Run, raw: &Args) {
    let given = Switches::parse(run, &raw.operands);
    if let ([source, target, names @ ..], false) = (given.paths(run).as_slice(), given.has("l")) {
        mirror(run, &given, source, target, names);
    }
    for log in given.values("log") {
        run.touch(&native::path(run, &log));
    }
}

/// Copies what is in a directory, as `rsync` does.
fn mirror(run: &mut Run, given: &Switches, source: &Text, target: &Text, names: &[Text]) {
    let mut words: Vec<Text> = vec!["-r".into()];
    for (switches, option) in [("mir purge", "--delete"), ("mov move", "--remove-source-files")] {
        if given.has(switches) {
            words.push(option.into());
        }
    }
    let excluded = given.switches.iter().flat_map(|(_, names)| names);
    words.extend(excluded.map(|name| native::path(run, name).base_name().prefixed("--exclude=")));
    words.push(if given.has("s e mir") { "--include=*/" } else { "--exclude=*/" }.into());
    if !names.is_empty() && !names.iter().any(|name| name == "*.*") {
        words.extend(names.iter().map(|name| name.prefixed("--include=")));
        words.push("--exclude=*".into());
    }
    words.extend([source.with(source.trim_end_matches('/')).suffixed("/"), target.clone()]);
    native::tool(run, "rsync", &words, None);
}

/// `icacls` and `takeown` change who may use a file, as `chown` does.
pub(in crate::analysis::programs) fn permissions(run: &mut Run, raw: &Args) {
    let given = Switches::parse(run, &raw.operands);
    let is_change = |name: &Text| {
        among(
            "f grant deny remove reset setowner inheritance",
            &name.before_first(':').to_lowercase(),
        )
    };
    if let Some(path) = given.paths(run).first()
        && given.switches.iter().any(|(name, _)| is_change(name))
    {
        let depth = if given.has("t r") { "-R" } else { "-f" };
        native::tool(run, "chown", &[depth.into(), "owner".into(), path.clone()], None);
    }
}

/// `certutil` also downloads, encodes and sums files.
pub(in crate::analysis::programs) fn certutil(run: &mut Run, raw: &Args) {
    let has = |verbs: &str| {
        raw.operands
            .iter()
            .any(|it| among(verbs, &it.to_lowercase().trim_start_matches(['-', '/'])))
    };
    let is_operand = |word: &&Text| !word.starts_with('-') && !is_switch(run, word);
    let operands: Vec<Text> =
        raw.operands.iter().filter(is_operand).map(|it| native::argument(run, it)).collect();
    match operands.as_slice() {
        [file, ..] if has("hashfile") => _ = run.shell.read(file, &run.state),
        [from, to] if has("urlcache encode decode") => {
            run.use_as(Use::Fetch, from);
            run.use_as(Use::Write, to);
        }
        _ => run.use_each(Use::Maybe, &operands),
    }
}

/// `msiexec` and `mshta` run the file that they are given.
pub(in crate::analysis::programs) fn msiexec(run: &mut Run, raw: &Args) {
    for word in &raw.operands {
        if word.has_scheme() {
            run.download(Some("GET"), word);
            run.hazard(Hazard::RemoteCodeExec);
        } else {
            run.note_run_of(&native::path(run, word));
        }
    }
}

/// `wsl` runs a line of Bash, or with `-e` a program.
pub(in crate::analysis::programs) fn wsl(run: &mut Run, args: &Args) {
    match args.after(0) {
        [] => {}
        words if args.has("e") || words.iter().skip(1).any(|it| it.contains(' ')) => {
            _ = run.exec(words)
        }
        words => run.script(&Text::join(words, " ")),
    }
}
