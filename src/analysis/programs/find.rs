//! `find`: its expression becomes one selection of files for each of its actions.

use super::lazy_regex::{Flavor, LazyRegex};
use super::prelude::*;
use super::wrappers::substituted;
use crate::analysis::shell::wildcard;
use crate::system::platform;

const ALWAYS_TRUE: &str = "-a -and -true -depth -d -xdev -mount -noleaf -follow -daystart -quit \
    -nowarn -ignore_readdir_race";

type FindTest = Box<dyn Fn(&Entry, &str) -> Option<bool>>;

enum Predicate {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    /// Looks at an entry below a root that is spelled so. `None` if the outcome is not known.
    Test(FindTest),
    Prune,
    /// An action by its number, and whether it succeeds.
    Action(usize, Option<bool>),
    Always(bool),
    Undecided,
}

enum FindAction {
    Print,
    Format(String),
    /// Prints in a way that is not followed, perhaps to a file.
    Describe(Option<Text>),
    Delete,
    Run(Vec<Text>),
    RunInDirectory(Vec<Text>),
}

#[derive(Default)]
struct FindParser<'a> {
    words: &'a [Text],
    actions: Vec<FindAction>,
    min_depth: usize,
    max_depth: Option<usize>,
    flavor: Flavor,
    nesting: usize,
    too_deep: bool,
}

impl<'a> FindParser<'a> {
    fn next(&mut self) -> Option<&'a Text> {
        self.words.split_off_first()
    }

    fn eat(&mut self, choices: &str) -> bool {
        self.words.first().is_some_and(|word| among(choices, word)) && self.next().is_some()
    }

    /// Goes one level deeper, and tells whether there was room for it.
    fn deepen(&mut self) -> bool {
        self.nesting += 1;
        self.too_deep |= limits::NESTING.check(self.nesting).is_err();
        !self.too_deep
    }

    fn any(&mut self) -> Predicate {
        let mut choices = vec![self.all()];
        loop {
            if self.eat(",") && self.deepen() {
                let first = Predicate::Any(choices);
                choices = vec![Predicate::All(vec![first, Predicate::Always(false)])];
            } else if !self.eat("-o -or") {
                return Predicate::Any(choices);
            }
            choices.push(self.all());
        }
    }

    fn all(&mut self) -> Predicate {
        let mut tests = Vec::new();
        while self.words.first().is_some_and(|word| !among("-o -or , )", word)) {
            let mut negated = false;
            while self.eat("! -not") {
                negated = !negated;
            }
            let test = self.primary();
            tests.push(if negated { Predicate::Not(test.into()) } else { test });
        }
        Predicate::All(tests)
    }

    fn action(&mut self, action: FindAction) -> Predicate {
        let may_fail = matches!(action, FindAction::Run(_) | FindAction::RunInDirectory(_));
        self.actions.push(action);
        Predicate::Action(self.actions.len() - 1, if may_fail { None } else { Some(true) })
    }

    /// The words of `-exec`, up to its `;` or `{} +`.
    fn command(&mut self) -> Vec<Text> {
        let mut words: Vec<Text> = Vec::new();
        while let Some(word) = self.next() {
            if word == ";" || (word == "+" && words.last().is_some_and(|it| it == "{}")) {
                break;
            }
            words.push(word.clone());
        }
        words
    }

    fn primary(&mut self) -> Predicate {
        let name = self.next().map_or("", Text::keyword);
        let action = match name {
            "-print" | "-print0" => FindAction::Print,
            "-printf" if self.eat(r"%p\n %p\0") => FindAction::Print,
            "-printf" => FindAction::Format(self.next().map_or("", Text::keyword).to_owned()),
            "-ls" => FindAction::Describe(None),
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => {
                FindAction::Describe(self.next().cloned())
            }
            "-delete" => FindAction::Delete,
            "-exec" | "-ok" => FindAction::Run(self.command()),
            "-execdir" | "-okdir" => FindAction::RunInDirectory(self.command()),
            _ => return self.test(name),
        };
        if name == "-fprintf" {
            self.next();
        }
        self.action(action)
    }

    fn test(&mut self, name: &str) -> Predicate {
        match name {
            "(" if self.deepen() => {
                let inner = self.any();
                self.nesting -= 1;
                self.eat(")");
                inner
            }
            "-prune" => Predicate::Prune,
            "-empty" => Predicate::Test(Box::new(|entry, _| is_empty(entry))),
            "-executable" => {
                Predicate::Test(Box::new(|it, _| has_mode("/111", it.path.metadata())))
            }
            "-false" => Predicate::Always(false),
            "-readable" | "-writable" | "-nouser" | "-nogroup" => Predicate::Undecided,
            // BSD's `-depth` tests the depth if a number follows it.
            "-depth" if self.words.first().is_some_and(|it| it.number::<i64>().is_some()) => {
                let wanted = self.next().map_or("", Text::keyword).to_owned();
                Predicate::Test(Box::new(move |entry, _| compares(entry.depth as u64, &wanted)))
            }
            "-acl" | "-xattr" | "-sparse" => Predicate::Undecided,
            _ if among(ALWAYS_TRUE, name) => Predicate::Always(true),
            _ if !name.starts_with('-') => Predicate::Undecided,
            _ => self.next().map_or(Predicate::Undecided, |value| self.with_value(name, value)),
        }
    }

    fn with_value(&mut self, name: &str, value: &Text) -> Predicate {
        let is_extended = ["extended", "egrep", "awk"].iter().any(|it| value.contains(*it));
        match (name, value.known()) {
            // A depth that is not known leaves nothing out.
            ("-maxdepth", _) => self.max_depth = value.number(),
            ("-mindepth", _) => self.min_depth = value.number().unwrap_or(0),
            ("-regextype", _) if value.contains("emacs") => {}
            ("-regextype", _) if is_extended => self.flavor = Flavor::Extended,
            ("-regextype", _) => self.flavor = Flavor::Basic,
            (_, Some(value)) if wildcard::is_followed(value) => {
                return self.comparison(name, value);
            }
            _ => return Predicate::Undecided,
        }
        Predicate::Always(true)
    }

    fn comparison(&self, name: &str, value: &str) -> Predicate {
        let (folds, value) = (name.starts_with("-i"), value.to_owned());
        let glob = Wildcard::folding(&value, folds);
        let regex = LazyRegex::new(&value, self.flavor, if folds { "(?i)^{}$" } else { "^{}$" });
        Predicate::Test(match name {
            "-name" | "-iname" => Box::new(move |entry, root| match entry.depth {
                0 => Some(glob.matches(Text::from(root).base_name().keyword())),
                _ => Some(glob.matches(&name_of(entry.path))),
            }),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                Box::new(move |entry, root| Some(glob.matches(&printed(root, entry))))
            }
            "-lname" | "-ilname" => Box::new(move |entry, _| {
                Some(entry.path.read_link().is_ok_and(|it| glob.matches(&it.to_string_lossy())))
            }),
            "-regex" | "-iregex" => Box::new(move |it, root| regex.matches(&printed(root, it))),
            "-perm" => Box::new(move |entry, _| has_mode(&value, entry.path.symlink_metadata())),
            "-type" => Box::new(move |entry, _| Some(value.contains(letter(entry.kind)))),
            // Only a link that leads nowhere is still a link.
            "-xtype" => Box::new(move |entry, _| {
                let kind = match entry.path.metadata() {
                    Ok(found) if found.is_dir() => EntryKind::Directory,
                    Ok(found) if found.is_file() => EntryKind::File,
                    _ => entry.kind,
                };
                Some(value.contains(letter(kind)))
            }),
            "-size" => Box::new(move |entry, _| has_size(&value, entry.path)),
            _ => return Predicate::Undecided,
        })
    }
}

/// A directory may become empty on the way, but then its files were selected too.
fn is_empty(entry: &Entry) -> Option<bool> {
    match entry.kind {
        EntryKind::Directory => Some(entry.path.read_dir().ok()?.next().is_none()),
        _ => has_size("0c", entry.path),
    }
}

/// Whether it is an empty directory that git makes again when it needs it. Without `refs`, which
/// may go once its `heads` has, git no longer knows the repository.
fn is_spare_in_git(entry: &Entry) -> bool {
    entry.kind == EntryKind::Directory
        && entry.path.ancestors().skip(1).any(|dir| dir.ends_with(".git"))
        && !entry.path.ends_with(".git/refs/heads")
        && is_empty(entry) == Some(true)
}

pub(super) fn letter(kind: EntryKind) -> char {
    match kind {
        EntryKind::File => 'f',
        EntryKind::Directory => 'd',
        EntryKind::Link => 'l',
    }
}

/// The bits of `644`, or of one clause such as `u+x`.
fn permissions(mode: &str) -> Option<u32> {
    let Some((who, what)) = mode.split_once(['+', '=']) else {
        return u32::from_str_radix(mode, 8).ok();
    };
    let add = |sum: u32, letter: char| match letter {
        'u' => Some(sum | 0o700),
        'g' => Some(sum | 0o070),
        'o' => Some(sum | 0o007),
        'a' => Some(sum | 0o777),
        'r' => Some(sum | 0o444),
        'w' => Some(sum | 0o222),
        'x' => Some(sum | 0o111),
        _ => None,
    };
    let who = if who.is_empty() { "a" } else { who };
    Some(who.chars().try_fold(0, add)? & what.chars().try_fold(0, add)?)
}

/// Whether some of the wanted bits are set, or all of them, or they and no others.
fn has_mode(wanted: &str, file: std::io::Result<std::fs::Metadata>) -> Option<bool> {
    let found = platform::permissions(&file.ok()?)?;
    let bits = permissions(wanted.trim_start_matches(['-', '/']))?;
    Some(match wanted.chars().next() {
        Some('/') => found & bits != 0 || bits == 0,
        Some('-') => found & bits == bits,
        _ => found == bits,
    })
}

fn has_size(wanted: &str, file: &Path) -> Option<bool> {
    let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let unit = units.into_iter().find(|(letter, _)| wanted.ends_with(*letter));
    let found = file.symlink_metadata().ok()?.len().div_ceil(unit.map_or(512, |(_, bytes)| bytes));
    compares(found, wanted)
}

/// Whether `found` is more than `+N`, less than `-N`, or else `N`.
fn compares(found: u64, wanted: &str) -> Option<bool> {
    let digits = wanted.trim_start_matches(['+', '-']).trim_end_matches(char::is_alphabetic);
    let number: u64 = digits.parse().ok()?;
    Some(match wanted.chars().next() {
        Some('+') => found > number,
        Some('-') => found < number,
        _ => found == number,
    })
}

/// What `-printf` makes of a name. A size or time is only sorted by, so it gets a stand-in.
fn formatted(format: &str, root: &str, name: &str) -> Option<String> {
    let (directory, file) = name.rsplit_once('/').unwrap_or((".", name));
    let below = name.strip_prefix(root)?.trim_start_matches('/');
    let names = [("p", name), ("P", below), ("f", file), ("h", directory)];
    let fields = [&names[..], &[("s", "0"), ("T@", "0"), ("T+", "0")]].concat();
    let format = format.strip_suffix(r"\n").or(format.strip_suffix(r"\0"))?.replace(r"\t", "\t");
    let mut parts = format.split('%');
    let mut line = parts.next()?.to_owned();
    for part in parts {
        let (key, value) = fields.iter().find(|(key, _)| part.starts_with(key))?;
        line += &part.replacen(key, value, 1);
    }
    Some(line)
}

/// One entry's way through the expression.
struct Passage<'a> {
    entry: &'a Entry<'a>,
    root: &'a str,
    wanted: usize,
    /// The wanted action may be reached.
    reached: bool,
    /// `-prune` is sure to be.
    pruned: bool,
}

impl Passage<'_> {
    /// `None` if the outcome is not known. `surely` tells whether the test is sure to be reached.
    fn test(&mut self, test: &Predicate, surely: bool) -> Option<bool> {
        Some(match test {
            Predicate::All(tests) => self.sequence(tests, true, surely)?,
            Predicate::Any(tests) => self.sequence(tests, false, surely)?,
            Predicate::Not(test) => !self.test(test, surely)?,
            Predicate::Test(test) => test(self.entry, self.root)?,
            Predicate::Prune => {
                self.pruned |= surely;
                true
            }
            Predicate::Action(number, outcome) => {
                self.reached |= *number == self.wanted;
                (*outcome)?
            }
            Predicate::Always(outcome) => *outcome,
            Predicate::Undecided => return None,
        })
    }

    /// Tries each test for as long as the outcome may be `goes_on`.
    fn sequence(&mut self, tests: &[Predicate], goes_on: bool, surely: bool) -> Option<bool> {
        let mut known = true;
        for test in tests {
            match self.test(test, surely && known) {
                Some(outcome) if outcome != goes_on => return Some(outcome),
                outcome => known &= outcome.is_some(),
            }
        }
        if known { Some(goes_on) } else { None }
    }
}

/// The entries below `root` for which the action numbered `wanted` may run.
fn selection(base: &Tree, test: Rc<Predicate>, root: String, min: usize, wanted: usize) -> Tree {
    let pass = move |entry: &Entry| {
        let mut passage = Passage { entry, root: &root, wanted, reached: false, pruned: false };
        if entry.depth >= min {
            passage.test(&test, true);
        }
        (passage.reached, passage.pruned)
    };
    let descent = pass.clone();
    let takes = move |entry: &Entry| matches!(pass(entry), (true, _));
    selecting(base, takes, move |entry| matches!(descent(entry), (_, false)))
}

pub(super) fn find(run: &mut Run, args: &Args) {
    let is_flag = |word: &&Text| {
        let is_cluster =
            |letters: &str| !letters.is_empty() && letters.chars().all(|c| "HLPEXdfsx".contains(c));
        word.keyword().strip_prefix('-').is_some_and(is_cluster) || among("-O1 -O2 -O3", *word)
    };
    let is_root = |word: &&Text| !word.starts_with('-') && !among("( ! ,", *word);
    let words = args.after(args.operands.iter().take_while(is_flag).count());
    let (roots, words) = words.split_at(words.iter().take_while(is_root).count());
    let has = |flags: &str| args.operands.iter().any(|word| among(flags, word));
    let has_flag = |letter| args.operands.iter().take_while(is_flag).any(|it| it.contains(letter));
    let flavor = if has_flag('E') { Flavor::Extended } else { Flavor::Emacs };
    let mut parser = FindParser { words, flavor, ..FindParser::default() };
    let mut test = parser.any();
    if parser.too_deep {
        run.shell.passed_limit(limits::NESTING.exceeded());
    } else if !parser.words.is_empty() {
        run.shell.opaque("its expression cannot be read");
    }
    if parser.actions.is_empty() {
        test = Predicate::All(vec![test, parser.action(FindAction::Print)]);
    }
    let unfollowed = if has_flag('H') { Links::Open } else { Links::Keep };
    let links = if has_flag('L') || has("-follow") { Links::Follow } else { unfollowed };
    let (test, base) = (Rc::new(test), Tree { max_depth: parser.max_depth, ..walk(links) });
    let here = [".".into()];
    for root in if roots.is_empty() { &here } else { roots } {
        run.act(Op::List, root);
        for (number, action) in parser.actions.iter().enumerate() {
            if matches!(action, FindAction::Delete) {
                run.removes_found(root, words);
            }
            if let FindAction::Run(command) = action
                && command.first().is_some_and(|program| program == "rm")
                && let Some(globs) = run.found_elsewhere(root, words)
            {
                remove_elsewhere(run, command, &globs);
                continue;
            }
            if matches!(action, FindAction::Print)
                && let Some(globs) = run.found_elsewhere(root, words)
            {
                print_elsewhere(run, &globs);
                continue;
            }
            let how = selection(&base, test.clone(), root.shown(), parser.min_depth, number);
            let how = if has("-empty") { narrowed(&how, |it| !is_spare_in_git(it)) } else { how };
            act(run, action, root, &how);
        }
    }
}

fn act(run: &mut Run, action: &FindAction, root: &Text, how: &Tree) {
    let names = run.names(root, how, root);
    match action {
        FindAction::Print => run.print(&names.loosened()),
        FindAction::Format(format) => {
            let (format, root) = (format.clone(), root.shown());
            run.print(&names.map_lines(move |name| formatted(&format, &root, name)).loosened());
        }
        FindAction::Describe(None) => run.print_line(&Text::unknown()),
        FindAction::Describe(Some(file)) => run.write(file, names.loosened()),
        FindAction::Delete => _ = run.descend(Op::Delete, root, how, None),
        FindAction::Run(words) => execute(run, words, &names, false),
        FindAction::RunInDirectory(words) => execute(run, words, &names, true),
    }
}

fn execute(run: &mut Run, words: &[Text], names: &Stream, in_directory: bool) {
    let (names, outer) = (run.lines(names), run.state.cwd.clone());
    if names.is_empty() {
        run.imagine(&substituted(words, "{}", &Text::unknown()));
    }
    for mut name in names {
        if !run.shell.may_repeat() {
            break;
        }
        if in_directory && name.is_known() && name.contains('/') {
            run.use_as(Use::Directory, &name.parent());
            name = name.base_name().prefixed("./");
        }
        run.exec(&substituted(words, "{}", &name));
        run.state.cwd = outer.clone();
    }
}

/// The globs stand for the names, so that `| xargs rm` is judged as `-delete` is.
fn print_elsewhere(run: &mut Run, globs: &[Text]) {
    for name in globs.iter().chain([&Text::unknown()]) {
        run.print(&Stream::line(name).loosened());
    }
}

fn remove_elsewhere(run: &mut Run, command: &[Text], globs: &[Text]) {
    if globs.is_empty() {
        run.exec(&Vec::from_iter(command.iter().filter(|word| *word != "{}").cloned()));
    }
    for glob in globs {
        if run.shell.may_repeat() {
            run.exec(&substituted(command, "{}", glob));
        }
    }
}
