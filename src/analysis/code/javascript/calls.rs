//! What Node, Deno, Bun and the best-known packages do. A name also stands for its `Sync` form.

use crate::analysis::code::api::Behaviour::{Compute, Disk, Is, List, Net, Path, Run};
use crate::analysis::code::api::{
    Compute as C, DELETE, DELETE_ALL, FileCall as D, ListCall as L, NetCall as N, ObjectKind as K,
    PathPart as P, Property as V, READ, RunCall as R, Signature, WRITE,
};
use crate::model::effect::Op::{Read, Write};

pub(super) const ALIASES: &[(&str, &str)] = &[
    ("globalThis global", ""),
    ("fs/promises fs.promises fs-extra graceful-fs", "fs"),
    ("path.posix path/posix", "path"),
    ("process.env Deno.env Bun.env", "environ"),
    ("bun", "Bun"),
    ("node-fetch cross-fetch undici.fetch", "fetch"),
    ("fast-glob globby", "glob"),
];

#[rustfmt::skip]
pub(super) const CALLS: &[Signature] = &[
    // Files.
    ("fs Deno", "readFile readTextFile createReadStream readJson readJSON", "", READ),
    ("fs Deno Bun", "writeFile writeTextFile createWriteStream writeJson writeJSON outputFile outputJson create truncate", "", WRITE),
    ("fs Deno Bun", "appendFile ensureFile chmod chown utimes utime", "", Disk(D::Amend)),
    ("Bun #File", "write writer", "", WRITE),
    ("fs Deno", "open", "", Disk(D::Open)),
    ("fs #File", "unlink delete", "", DELETE),
    ("fs", "rm rmdir", "", Disk(D::Remove)),
    ("Deno", "remove", "", Disk(D::Remove)),
    ("fs", "remove emptyDir", "", DELETE_ALL),
    (". rimraf", "rimraf", "", DELETE_ALL),
    ("rimraf", "sync", "", DELETE_ALL),
    ("fs Deno", "mkdir mkdirp ensureDir", "", Disk(D::MakeDirectory)),
    ("fs Deno", "copyFile cp copy", "", Disk(D::Copy)),
    ("fs Deno", "rename move", "", Disk(D::Move)),
    ("fs Deno", "link", "", Disk(D::Uses(&[(0, Read), (1, Write)]))),
    ("fs Deno", "symlink", "", Disk(D::Symlink(0, 1))),
    ("process Deno", "chdir", "", Disk(D::ChangeDirectory)),
    ("Bun", "file", "", Compute(C::Object(K::File))),
    ("#File", "text json bytes arrayBuffer stream", "", READ),
    ("dotenv", "config", "", Disk(D::Dotenv)),
    ("process", "loadEnvFile", "", Disk(D::Dotenv)),
    (". sqlite sqlite3 bun:sqlite", "better-sqlite3 bun:sqlite Database", "", Disk(D::OpenAs(K::Database))),
    ("#Database", "exec run prepare query", "", Disk(D::Query)),
    (".", "require import", "", Disk(D::Import)),
    ("module", "createRequire", "", Compute(C::Require)),

    // Paths.
    ("path", "join normalize", "", Path(P::Append)),
    ("path fs process Deno", "resolve realpath cwd", "", Path(P::Absolute)),
    ("path", "dirname", "", Path(P::Parent)),
    ("path", "basename", "", Path(P::Name)),
    ("path", "extname", "", Path(P::Suffix)),
    ("path", "sep", "", Is(V::Text("/"))),
    ("os", "homedir", "", Path(P::Home)),
    (". url", "URL", "", Path(P::Url)),
    ("url #Url", "fileURLToPath pathToFileURL toString", "", Compute(C::Text)),
    ("#Url", "href", "", Is(V::Part(P::Join))),

    // Listings.
    ("fs", "readdir", "", List(L::Names)),
    ("fs Deno", "opendir readDir", "", List(L::Entries)),
    (". fs glob", "glob", "", List(L::Glob)),
    ("glob", "sync", "", List(L::Glob)),
    ("fs", "stat lstat", "", Compute(C::Object(K::Entry))),
    ("#Entry", "isDirectory", "", Disk(D::IsDirectory(true))),
    ("#Entry", "isFile", "", Disk(D::IsDirectory(false))),
    ("#Entry", "name", "", Is(V::Part(P::Name))),
    ("#Entry", "parentPath", "", Is(V::Part(P::Parent))),

    // The network.
    (".", "fetch axios got ky Request WebSocket EventSource ws", "", Net(N::Fetch("https"))),
    ("https undici axios #Client", "request", "", Net(N::Fetch("https"))),
    ("https", "get", "", Net(N::Fetch("https"))),
    ("http", "get request", "", Net(N::Fetch("http"))),
    ("axios got ky superagent #Client", "get post put patch delete head options", "", Net(N::Verb)),
    ("axios got ky", "create extend", "", Net(N::Client)),
    ("net tls Deno", "connect createConnection", "", Net(N::Connect("tcp"))),
    ("#Stream", "write end", "", Net(N::Send)),

    // Programs and code.
    ("child_process shelljs", "exec", "", Run(R::Command)),
    (". Bun zx execa", "$ execaCommand", "", Run(R::Command)),
    ("Bun Deno", "spawn run", "", Run(R::Command)),
    ("child_process", "spawn execFile", "", Run(R::Program)),
    (". execa", "execa cross-spawn", "", Run(R::Program)),
    ("Deno", "Command", "", Run(R::Program)),
    ("child_process", "fork", "", Run(R::Script)),
    (". vm", "eval Function Script runInThisContext runInNewContext runInContext", "", Run(R::Code)),

    // The process itself.
    ("environ", "get", "", Compute(C::Variable)),
    ("process Bun", "argv", "", Is(V::Arguments(true))),
    ("Deno", "args", "", Is(V::Arguments(false))),
    ("process", "execPath", "", Is(V::Text("node"))),
    (".", "__filename", "", Is(V::Script)),
    ("import.meta", "url filename", "", Is(V::Script)),
    (".", "__dirname", "", Is(V::ScriptDirectory)),
    ("import.meta", "dirname dir", "", Is(V::ScriptDirectory)),

    // Computing.
    (". String", "String raw", "", Compute(C::Text)),
    ("util Object Promise", "promisify freeze resolve all", "", Compute(C::Same)),
    (". Array", "Set from", "", Compute(C::Items)),
    ("console", "log error warn info", "", Compute(C::Nothing)),
    ("Object", "keys", "", Compute(C::Method("keys", 0))),
    ("Object", "values", "", Compute(C::Method("values", 0))),
    ("Object", "entries", "", Compute(C::Method("entries", 0))),
    ("Object", "assign", "", Compute(C::Method("assign", 0))),
    ("JSON", "stringify", "", Compute(C::Serialize)),
    (".", "atob", "", Compute(C::Base64)),
    ("Buffer", "from", "", Compute(C::Bytes)),
    (".", "RegExp", "", Compute(C::Pattern)),
    ("#Regex", "test", "", Compute(C::Search(false))),
];
