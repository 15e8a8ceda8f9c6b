//! The literal paths, URLs and commands that Python and JavaScript source acts on.
//!
//! Each language has a reader that turns its syntax into the one tree of
//! [`syntax`], and a table of what its library calls do. One evaluator runs both.

mod api;
mod bind;
mod database_calls;
mod datum;
mod eval;
mod file_calls;
mod heap;
mod invoke;
mod javascript;
mod list_calls;
mod methods;
mod net_calls;
mod operators;
mod path_calls;
mod python;
mod reader;
mod repeats;
pub(crate) mod rerun;
mod run_calls;
pub(crate) mod secrets;
mod service_calls;
mod switches;
mod syntax;

use std::path::{Path, PathBuf};

use self::datum::Datum;
use self::eval::Machine;
use self::invoke::Given;
use self::list_calls::Detail;
use crate::model::{Hazard, Language, Op, Sketch};
use crate::system::{Budget, Exceeded, Host, path};

/// A piece of source and how it is started.
pub(crate) struct Script {
    pub(crate) language: Language,
    pub(crate) text: Sketch,
    /// The script's own path; `None` for inline code.
    pub(crate) file: Option<PathBuf>,
    /// The arguments after the script or code; `None` for one that is not known.
    pub(crate) args: Vec<Option<String>>,
    pub(crate) cwd: Sketch,
    /// Whether its standard input is a download.
    pub(crate) fed_download: bool,
    /// Whether the value of its last statement is printed.
    pub(crate) prints_result: bool,
    pub(crate) host: Host,
    pub(crate) budget: Budget,
}

/// One thing that source does. Paths may be relative to the directory it was started in.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Deed {
    File(Op, Sketch),
    /// The write of this file only adds to it, or changes a part of it.
    Amends(Sketch),
    /// Files whose names are not known are deleted or replaced.
    Stray,
    /// The path and all below it: `shutil.rmtree`.
    Tree(Op, Sketch),
    /// A path whose known start says too little to bound it, so this is only possible.
    Guess(Op, Sketch),
    /// Those entries below a directory that a [`rerun::Rerun`] picks.
    Among(Op, PathBuf),
    /// A file or tree, and its new name or the directory that it goes into.
    Copy(Sketch, Sketch),
    Move(Sketch, Sketch),
    /// A method and a URL.
    Request(Option<String>, Sketch),
    /// Text in a request's body or headers, and the URL.
    SendText(Sketch, Option<Sketch>),
    /// A file whose content goes into a request, and the URL.
    SendFile(Sketch, Option<Sketch>),
    /// The variables of this file join the environment.
    Loads(Sketch),
    /// Something of a file or of the environment gets out.
    Reveal(secrets::Secret, secrets::Outlet),
    /// A command line for `sh`. An argument vector arrives quoted.
    Shell(Sketch),
    /// A download is evaluated as code.
    RunsDownload,
    /// A command line for another machine.
    ServerShell(Sketch),
    /// A hazard, and what causes it, for a person.
    Hazard(Hazard, String),
    Unreadable(Exceeded),
}

impl Script {
    /// The steps in the order in which they are written.
    pub(crate) fn steps(&self) -> Vec<Deed> {
        // An installed package is as much a closed program as a compiled one.
        let installed = |part: &std::ffi::OsStr| part == "node_modules" || part == "site-packages";
        if self.file.as_ref().is_some_and(|file| path::normalize(file).iter().any(installed)) {
            return Vec::new();
        }
        let program = match reader::parse(self, &self.text) {
            Ok(program) => program,
            Err(exceeded) => return vec![Deed::Unreadable(exceeded)],
        };
        let mut first = eval::run(self, &program, Detail::Short);
        if !first.needs_names {
            return first.steps;
        }
        let second = eval::run(self, &program, Detail::All);
        // Past a limit, the trees of the first run still show what a rule forbids.
        let is_cut = second.steps.iter().any(|step| matches!(step, Deed::Unreadable(_)));
        first.steps.retain(|step| is_cut && matches!(step, Deed::Among(..)));
        [first.steps, second.steps].concat()
    }

    fn runtime(&self) -> &'static api::Runtime {
        match self.language {
            Language::Python => &python::RUNTIME,
            _ => &javascript::RUNTIME,
        }
    }

    /// Where a path from the starting directory lies, if that is known.
    fn on_disk(&self, path: &Sketch) -> Option<PathBuf> {
        datum::join(&self.cwd, path).known().map(PathBuf::from)
    }

    /// The directory of the script, or the starting one for inline code.
    fn directory(&self) -> Sketch {
        self.file.as_deref().and_then(Path::parent).map_or(self.cwd.clone(), datum::sketch_of)
    }
}
