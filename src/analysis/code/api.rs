//! The vocabulary in which each language's table says what its library does.

use super::reader::Phrase;
use super::syntax::Expr;
use crate::analysis::shell::among;
use crate::model::Op;

pub(super) struct Runtime {
    pub(super) grammar: fn() -> tree_sitter::Language,
    /// A second reading of source that has a syntax error.
    pub(super) repair: fn(&str) -> Option<String>,
    pub(super) read: fn(Phrase) -> Expr,
    /// Lists of other names, and the module they mean; an empty one is the global namespace.
    pub(super) aliases: &'static [(&'static str, &'static str)],
    pub(super) calls: &'static [Signature],
}

/// Modules, the functions in each, the keywords of their first parameters, and what they do. Each
/// string is a list with spaces between, and `|` joins keywords for one parameter.
///
/// The module `.` is the global namespace, and `*` is an object of unknown class. `#name` is the
/// label of an [`ObjectKind`]; such an object is the first argument of its own methods.
pub(super) type Signature = (&'static str, &'static str, &'static str, Behaviour);

impl Runtime {
    pub(super) fn row(&self, module: &str, name: &str) -> Option<&'static Signature> {
        let name = name.strip_suffix("Sync").unwrap_or(name);
        self.calls.iter().find(|(modules, names, ..)| among(modules, module) && among(names, name))
    }

    pub(super) fn canonical<'a>(&self, name: &'a str) -> &'a str {
        let name = name.strip_prefix("node:").or(name.strip_prefix("npm:")).unwrap_or(name);
        self.aliases.iter().find(|(all, _)| among(all, name)).map_or(name, |(_, real)| real)
    }
}

/// The classes of library object that are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ObjectKind {
    Path,
    Entry,
    /// `os.walk`, which a loop unfolds one directory at a time.
    Walk,
    File,
    Archive,
    Database,
    /// A database that is in no file.
    Memory,
    Config,
    Regex,
    Url,
    /// Makes requests, and holds their base URL.
    Client,
    Socket,
    /// A request or connection that is under way.
    Stream,
}

impl ObjectKind {
    pub(super) fn label(self) -> String {
        format!("#{self:?}")
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Behaviour {
    Disk(FileCall),
    List(ListCall),
    Net(NetCall),
    Run(RunCall),
    Path(PathPart),
    Compute(Compute),
    /// Not a function but a value.
    Is(Property),
}

pub(super) const READ: Behaviour = Behaviour::Disk(FileCall::Uses(&[(0, Op::Read)]));
pub(super) const WRITE: Behaviour = Behaviour::Disk(FileCall::Uses(&[(0, Op::Write)]));
pub(super) const DELETE: Behaviour = Behaviour::Disk(FileCall::Uses(&[(0, Op::Delete)]));
pub(super) const DELETE_ALL: Behaviour = Behaviour::Disk(FileCall::Tree(0, Op::Delete));

#[derive(Debug, Clone, Copy)]
pub(super) enum FileCall {
    /// The positions of paths, and what is done to each.
    Uses(&'static [(usize, Op)]),
    /// The same for one path and all below it.
    Tree(usize, Op),
    /// Like `Uses`, for a call that also writes the members of an archive.
    Unpack(&'static [(usize, Op)]),
    /// Adds to one file, or changes its mode or times.
    Amend,
    /// A path and a mode or flags.
    Open,
    /// The same, giving an object of this class.
    OpenAs(ObjectKind),
    /// Reads a path or fetches a URL.
    Load,
    /// Reads its files, and rewrites them if told `inplace`.
    Filter,
    /// Deletes a file, or a tree if told `recursive`.
    Remove,
    MakeDirectory,
    Copy,
    Move,
    /// The positions of the existing file, which is named from beside the link, and of the link.
    Symlink(usize, usize),
    /// `shutil.make_archive`.
    Pack,
    /// Reads an environment file, by default `.env`.
    Dotenv,
    /// A database and a statement to run in it.
    Query,
    ChangeDirectory,
    /// `require`.
    Import,
    IsDirectory(bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ListCall {
    Names,
    Paths,
    /// Objects that have a name and a path.
    Entries,
    /// A pattern as the shell reads it.
    Glob,
    /// A directory and a pattern, which applies at any depth if this is set.
    Below(bool),
    Walk,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum NetCall {
    /// A URL, then a body. The method is the function's name.
    Verb,
    /// A URL or options, with the scheme for options that name only a host.
    Fetch(&'static str),
    /// A method, then a URL, then a body.
    Method,
    /// A URL and a body, which makes it a POST.
    Open,
    /// A URL and the file to save it in.
    Save,
    /// An object whose requests start from a base URL.
    Client,
    /// The same, from a host and port.
    Connection(&'static str),
    /// Reaches a host and port at once, under this scheme.
    Connect(&'static str),
    /// A request that is under way, and more of its body.
    Send,
    /// Gives the response to one.
    Receive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RunCall {
    /// A command line or an argument vector.
    Command,
    /// A program, then its arguments as a list or one by one.
    Program,
    /// The same, but the arguments begin with the program's own name.
    Exec,
    /// Source in this same language.
    Code,
    /// The path of such source.
    Script,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum PathPart {
    /// A path object from its segments.
    New,
    /// Segments, of which an absolute one starts afresh.
    Join,
    /// Segments, all of which count.
    Append,
    Absolute,
    ExpandUser,
    ExpandVariables,
    Home,
    HomeObject,
    CurrentObject,
    Parent,
    Name,
    Stem,
    Suffix,
    SplitSuffix,
    WithName,
    WithSuffix,
    /// A URL, perhaps relative to a second one; a `file:` URL is a path.
    Url,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Compute {
    /// Gives its first argument, as far as matters here.
    Same,
    /// Gives the text of its first argument.
    Text,
    /// Gives the items of its first argument.
    Items,
    /// Gives nothing that is worth following, not even where its arguments came from.
    Nothing,
    Length,
    /// Whether some item is true, or whether all are.
    Quantify(bool),
    Enumerate,
    Zip,
    /// Calls the method of this name on the argument at this position.
    Method(&'static str, usize),
    Attribute,
    Table,
    /// Gives `require`.
    Require,
    /// Gives text that holds everything in its first argument.
    Serialize,
    Variable,
    Base64,
    /// `Buffer.from`.
    Bytes,
    Quote,
    Words,
    Pattern,
    /// A regular expression and a text, which it must match from the start if this is set.
    Search(bool),
    /// A name and a glob.
    Fnmatch,
    /// An object of this class around its first argument.
    Object(ObjectKind),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Property {
    Text(&'static str),
    /// The whole command line, or only the script's own arguments.
    Arguments(bool),
    /// Where modules are looked for.
    SearchPath,
    StandardInput,
    Script,
    ScriptDirectory,
    /// Of a path object.
    Part(PathPart),
    Parents,
    Parts,
}
