//! Calls that act on files.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::api::{FileCall, PathPart, Property};
use super::eval::{DIRECTORY, Machine, PROCESS};
use super::secrets::{Outlet, Share};
use super::{Datum, Deed, Given, datum};
use crate::analysis::shell::among;
use crate::model::{Gap, Op, Sketch};
use crate::system::limits::PATH_BYTES;
use crate::system::path;

impl Machine<'_> {
    pub(super) fn directory(&self) -> Datum {
        self.heap.get(PROCESS, DIRECTORY).unwrap_or(Datum::Unknown)
    }

    /// `path` as seen from the directory that the program was started in.
    pub(super) fn located(&self, path: &Datum) -> Datum {
        datum::combine(&[self.directory(), path.clone()], |parts| match parts {
            [directory, path] if !starts_unknown(path) => Datum::text(datum::join(directory, path)),
            _ => Datum::Unknown,
        })
    }

    pub(super) fn on_disk(&self, path: &Datum) -> Option<PathBuf> {
        let spelled = self.script.on_disk(self.located(path).sketch()?)?;
        Some(self.listings.real_names.get(&spelled).cloned().unwrap_or(spelled))
    }

    /// The alternatives of `value` that can name a file. One whose start is not known is ignored.
    fn paths(&mut self, value: &Datum) -> Vec<Sketch> {
        let is_name = |text: &Sketch| (1..PATH_BYTES).contains(&text.len()) && !text.contains('\0');
        let names = value.texts().filter(|text| is_name(text)).map(Datum::text);
        let located = self.located(&Datum::any(names));
        self.rely_on(&Datum::any(value.origins().chain(located.origins())));
        located.texts().filter(|path| !starts_unknown(path)).cloned().collect()
    }

    /// The same, for the paths that `op` is done to. A stored script mostly writes its own output.
    fn targets(&mut self, op: Op, value: &Datum) -> Vec<Sketch> {
        let paths = self.paths(value);
        let destroys = op == Op::Delete || (op == Op::Write && self.script.file.is_none());
        if destroys && paths.is_empty() {
            self.emit(Deed::Stray);
        }
        paths
    }

    /// Whether a path is known well enough to be judged like one in the shell. Scripts join nearly
    /// every name to the folder that they run or lie in, so that start says nothing.
    fn is_bounded(&self, path: &Sketch) -> bool {
        if path.is_known() {
            return true;
        }
        let Some(start) = self.script.on_disk(&path.start().into()) else { return false };
        let start = path::normalize(&start);
        let holds = |inner: Sketch| path::normalize(Path::new(inner.start())).starts_with(&start);
        let is_own = holds(self.script.cwd.clone()) || holds(self.script.directory());
        let climbs = path.runs().skip(1).any(|run| run.contains("/.."));
        !climbs && (!is_own || start == self.script.host.home())
    }

    /// Records `op` on one path, as `step` if that is bounded, and gives what a read would.
    fn act(&mut self, step: fn(Op, Sketch) -> Deed, op: Op, path: Sketch) -> Datum {
        if let Some(directory) = self.deferred_around(&path) {
            self.emit(Deed::Among(op, directory));
            return Datum::Deferred;
        }
        self.rely_on(&Datum::text(&path));
        if !self.is_bounded(&path) {
            self.emit(Deed::Guess(op, path));
            return Datum::Unknown;
        }
        self.emit(step(op, path.clone()));
        Datum::Content(path.into(), Share::Whole)
    }

    /// Records `op` on each path, and gives the content of those that are read.
    pub(super) fn touch(&mut self, op: Op, value: &Datum) -> Datum {
        let paths = self.targets(op, value).into_iter();
        let content = Datum::any(paths.map(|path| self.act(Deed::File, op, path)));
        if op == Op::Read { content } else { Datum::Unknown }
    }

    /// Records a write that does not start by emptying the file.
    fn amend(&mut self, value: &Datum) -> Datum {
        self.touch(Op::Write, value);
        for path in self.paths(value) {
            self.emit(Deed::Amends(path));
        }
        Datum::Unknown
    }

    fn touch_tree(&mut self, op: Op, value: &Datum) -> Datum {
        for path in self.targets(op, value) {
            self.act(Deed::Tree, op, path);
        }
        Datum::Unknown
    }

    /// The same for an argument that may be a list of paths.
    fn touch_each(&mut self, op: Op, value: &Datum) -> Datum {
        let Datum::List(_) = value else { return self.touch(op, value) };
        Datum::any(self.heap.items(value).0.iter().map(|item| self.touch(op, item)))
    }

    pub(super) fn disk(&mut self, action: FileCall, args: &Given) -> Datum {
        let (first, second) = (args.at(0), args.at(1));
        match action {
            FileCall::Uses([(0, Op::Read)]) if first == Datum::Number(0) => {
                self.property(Property::StandardInput, &first)
            }
            FileCall::Uses(uses) => {
                Datum::any(uses.iter().map(|(at, op)| self.touch_each(*op, &args.at(*at))))
            }
            FileCall::Tree(at, op) => self.touch_tree(op, &args.at(at)),
            FileCall::Unpack(uses) => {
                self.emit(Deed::Stray);
                self.disk(FileCall::Uses(uses), args)
            }
            FileCall::Amend => self.amend(&first),
            FileCall::Open => self.open(&first, args),
            FileCall::OpenAs(_) if first.mentions(":memory:") => {
                Datum::object(super::api::ObjectKind::Memory, "")
            }
            FileCall::OpenAs(kind) => {
                let name = datum::map(&first, |name| match name.strip_prefix("file:") {
                    Some(uri) => Datum::text(uri.before_first('?')),
                    None => Datum::text(name),
                });
                // What is then taken out of it is not followed.
                let content = self.open(&name, args);
                self.reveal(&[content], &Outlet::Output);
                datum::map(&name, |name| Datum::object(kind, name))
            }
            FileCall::Load if first.mentions("://") => self.request(Some("GET"), &first, &[]),
            FileCall::Load => self.touch(Op::Read, &first),
            FileCall::Filter => {
                let content = self.touch_each(Op::Read, &first);
                if second.truth() == Some(true) {
                    self.touch_each(Op::Write, &first);
                }
                content
            }
            FileCall::Remove if self.option(args, "recursive").truth() == Some(false) => {
                self.touch(Op::Delete, &first)
            }
            FileCall::Remove => self.touch_tree(Op::Delete, &first),
            FileCall::MakeDirectory if self.is_directory(&first) == Some(true) => Datum::Unknown,
            FileCall::MakeDirectory => self.touch(Op::Write, &first),
            FileCall::Copy => self.transfer(false, &first, &second),
            FileCall::Move => self.transfer(true, &first, &second),
            FileCall::Symlink(existing, new) => {
                let beside = self.path_part(PathPart::Parent, &[args.at(new)]);
                let target = self.path_part(PathPart::Join, &[beside, args.at(existing)]);
                let content = self.touch(Op::Read, &target);
                self.reveal(&[content], &Outlet::Output);
                self.touch(Op::Write, &args.at(new))
            }
            FileCall::Pack => {
                let suffix = match second.literal() {
                    Some("gztar") => Datum::text("tar.gz"),
                    Some("bztar") => Datum::text("tar.bz2"),
                    Some("xztar") => Datum::text("tar.xz"),
                    _ => second,
                };
                let parts = [2, 3].map(|position| args.at(position).or(Datum::text(".")));
                let root = self.path_part(PathPart::Join, &parts);
                self.touch_tree(Op::Read, &root);
                self.touch(Op::Write, &datum::concat(&[first, Datum::text("."), suffix]))
            }
            FileCall::Dotenv => {
                // An application that loads its own settings names no file; inline code means to.
                let usual = if self.script.file.is_none() { ".env" } else { "" };
                let named =
                    if let Datum::Table(_) = first { self.option(args, "path") } else { first };
                let found = self.located(&named).texts().next().cloned();
                self.emit(Deed::Loads(found.unwrap_or_else(|| ".env".into())));
                self.touch_each(Op::Read, &named.or(Datum::text(usual)))
            }
            FileCall::Query if second.texts().any(is_change) => self.amend(&first),
            FileCall::Query => Datum::Unknown,
            FileCall::ChangeDirectory => {
                self.heap.set(PROCESS, &DIRECTORY.into(), self.located(&first));
                Datum::Unknown
            }
            FileCall::Import => {
                self.rely_on(&first);
                Datum::any(first.texts().filter_map(Sketch::known).map(|name| self.import(name)))
            }
            FileCall::IsDirectory(is) => self.is_directory(&first).map(|it| it == is).into(),
        }
    }

    /// `None` for what does not exist, since an earlier command may make it.
    pub(super) fn is_directory(&self, path: &Datum) -> Option<bool> {
        Some(self.on_disk(path)?.metadata().ok()?.is_dir())
    }

    fn open(&mut self, path: &Datum, args: &Given) -> Datum {
        let (reads, writes) = match args.at(1) {
            Datum::Table(_) => {
                let writes = self.is_set(args, "write|append|create|truncate");
                (self.is_set(args, "read") || !writes, writes)
            }
            mode => access(&mode),
        };
        let content = if reads { self.touch(Op::Read, path) } else { Datum::Unknown };
        let mode = args.at(1);
        if writes && mode.literal().is_some_and(|mode| !mode.starts_with(['w', 'n'])) {
            self.amend(path);
        } else if writes {
            self.touch(Op::Write, path);
        }
        content
    }

    fn transfer(&mut self, moves: bool, source: &Datum, destination: &Datum) -> Datum {
        self.rely_on(source);
        self.rely_on(destination);
        let [sources, targets] = [source, destination].map(|side| {
            self.paths(side).into_iter().filter(|path| self.is_bounded(path)).collect::<Vec<_>>()
        });
        if targets.is_empty() {
            self.touch_tree(Op::Read, source);
            if moves {
                self.touch_tree(Op::Delete, source);
            }
        } else if sources.is_empty() && self.is_directory(destination) != Some(true) {
            self.touch(Op::Write, destination);
        }
        let step = if moves { Deed::Move } else { Deed::Copy };
        for (from, to) in sources.into_iter().cartesian_product(targets) {
            self.emit(step(from, to));
        }
        destination.clone()
    }

    /// A module. One of the project's own is read, but its code is not followed.
    pub(super) fn import(&mut self, module: &str) -> Datum {
        let library = Datum::Library(self.script.runtime().canonical(module).into());
        if self.is_python() {
            let search = self.property(Property::SearchPath, &Datum::Nothing);
            let roots = self.heap.items(&search).0;
            self.read_module(&roots, &module.replace('.', "/"), &[".py", "/__init__.py"]);
        } else if module.starts_with(['.', '/']) {
            let (roots, endings) =
                ([Datum::text(self.script.directory())], ["", ".js", ".json", ".ts", "/index.js"]);
            return self.read_module(&roots, module, &endings).unwrap_or(library);
        } else if module == "dotenv/config" {
            self.disk(FileCall::Dotenv, &Given::default());
        }
        library
    }

    fn read_module(&mut self, roots: &[Datum], name: &str, endings: &[&str]) -> Option<Datum> {
        for (root, ending) in roots.iter().flat_map(Datum::texts).cartesian_product(endings) {
            let path = datum::join(root, &format!("{name}{ending}").into());
            if !name.is_empty() && self.script.on_disk(&path).is_some_and(|it| it.is_file()) {
                return Some(self.touch(Op::Read, &Datum::text(path)));
            }
        }
        None
    }
}

pub(super) fn starts_unknown(path: &Sketch) -> bool {
    path.start().is_empty() && path.gaps().next() == Some(Gap::Any)
}

/// Whether a mode (`"r+b"`, `"w:gz"`) or flags (`O_WRONLY | O_CREAT`) read, and whether they write.
fn access(mode: &Datum) -> (bool, bool) {
    let (mut reads, mut writes) = (false, false);
    for one in mode.alternatives() {
        if let Some(mode) = one.literal() {
            let letters = mode.split([':', '|']).next().unwrap_or(mode);
            reads |= letters.contains(['r', 'c']) || letters.contains("a+");
            writes |= letters.contains(['w', 'a', 'x', '+', 'c', 'n']);
        } else if let Datum::Library(flag) = one {
            let flag = flag.rsplit('.').next().unwrap_or(flag);
            reads |= flag == "O_RDWR";
            writes |= among("O_WRONLY O_RDWR O_CREAT O_TRUNC O_APPEND", flag);
        }
    }
    (reads || !writes, writes)
}

fn is_change(sql: &Sketch) -> bool {
    let sql = sql.shown().to_lowercase();
    let mut verbs = sql.split(';').filter_map(|statement| statement.split_whitespace().next());
    verbs.any(|verb| among("insert update delete replace create drop alter vacuum", verb))
}
