//! GNU make: reads the makefiles, and follows the recipes that the goals would run.

mod expand;
mod functions;
mod goals;
mod read;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use super::super::prelude::*;
use super::{inside, manifest, spliced, started_in, unless_circular};
use crate::analysis::shell::{Shell, ShellState};

/// A reference to a value that is only known at run time.
const UNKNOWN: &str = "$(.SHELLSTATUS)";
/// Holds the names of the command line's variables, which also bind a make that a recipe starts.
const OVERRIDES: &str = "MAKEOVERRIDES";

#[derive(Default)]
struct Make {
    directory: PathBuf,
    /// The environment of its recipes.
    state: ShellState,
    variables: BTreeMap<String, Variable>,
    /// The variables whose values are being expanded, innermost last.
    expanding: Vec<String>,
    exported: BTreeSet<String>,
    exports_all: bool,
    /// Something was not read, or make would have stopped, so an unset variable may not be empty.
    is_incomplete: bool,
    rules: BTreeMap<String, Rule>,
    /// The rules whose target holds a `%`.
    patterns: Vec<(String, Rule)>,
    recipes: Vec<Vec<String>>,
    first_target: Option<String>,
    /// The targets that were considered, each with its age afterwards.
    considered: BTreeMap<String, Age>,
    /// The recipes that have made an object file.
    compiling: BTreeSet<Vec<usize>>,
    always_makes: bool,
    is_dry_run: bool,
}

/// Ordered from old to new.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Age {
    Modified(SystemTime),
    /// It is made anew, or is no file.
    Fresh,
}

#[derive(Clone)]
struct Variable {
    value: Value,
    /// It is from the command line or an `override`, so a plain assignment leaves it alone.
    is_fixed: bool,
}

#[derive(Clone)]
enum Value {
    /// Expanded each time that it is used.
    Deferred(Rc<String>),
    Settled(Sketch),
}

#[derive(Clone, Default)]
struct Rule {
    prerequisites: Vec<String>,
    /// Those after a `|`, which never make the target out of date.
    order_only: Vec<String>,
    has_unknown_prerequisites: bool,
    /// Indices of [`Make::recipes`].
    recipes: Vec<usize>,
    /// What `%` stands for.
    stem: String,
    /// They hold for this target and its prerequisites.
    assignments: Vec<String>,
}

pub(in super::super) fn make(run: &mut Run, args: &Args) {
    let Some(directory) = run.task_directory([]) else { return };
    let mut files: Vec<PathBuf> =
        args.values("f").filter_map(Text::as_path).map(Into::into).collect();
    // Where both names find one file, a command has most likely written it as `Makefile`.
    let os = run.shell.host.os();
    let names = if os.is_windows() || os.is_macos() {
        "GNUmakefile Makefile makefile"
    } else {
        "GNUmakefile makefile Makefile"
    };
    if !args.has("f")
        && let Some(usual) = manifest::first_in(run.shell, &directory, names)
    {
        run.read(&usual.as_path().into());
        files.extend(usual.file_name().map(PathBuf::from));
    }
    let Some(first) = files.first() else { return };
    if args.has("q question t touch h help v version") {
        return;
    }
    let mut make = Make {
        state: started_in(&directory, &run.state),
        directory: directory.clone(),
        always_makes: args.has("B always-make"),
        is_dry_run: args.has("n dry-run just-print recon"),
        ..Make::default()
    };
    let goals = make.take_operands(run.shell, args);
    let identity = Text::join(&args.operands, " ").shown();
    unless_circular(run.shell, &directory.join(first), &identity, |shell| {
        inside(shell, "the makefile".to_owned(), |shell| {
            for file in &files {
                make.read_file(shell, file);
            }
            make.export(shell);
        });
        let default = if goals.is_empty() { make.default_goal(shell) } else { None };
        for goal in goals.iter().map(Text::keyword).chain(default.as_deref()) {
            make.update(shell, goal);
        }
    });
}

impl Make {
    /// Sets the variables of the command line, and returns the goals.
    fn take_operands(&mut self, shell: &Shell, args: &Args) -> Vec<Text> {
        let mut overrides = self.state.value(OVERRIDES, shell.host).unwrap_or_default();
        let mut goals = Vec::new();
        for word in &args.operands {
            if let Some((name, value)) = word.pair('=') {
                let name = name.keyword().trim_end_matches([':', '?', '+']);
                overrides = overrides.suffixed(" ").suffixed(name);
                self.state.set(name, value);
            } else if word.number::<usize>().is_none() || !args.has("j l") {
                goals.push(word.clone());
            }
        }
        for name in overrides.start().split_whitespace() {
            let Some(value) = self.state.value(name, shell.host) else { continue };
            let value = Value::Settled(spliced(&value, &mut self.state));
            self.variables.insert(name.to_owned(), Variable { value, is_fixed: true });
        }
        self.state.set(OVERRIDES, overrides);
        let named = spliced(&Text::join(&goals, " "), &mut self.state);
        self.variables.insert("MAKECMDGOALS".to_owned(), Variable::settled(named));
        goals
    }

    /// Puts the exported variables into the environment of the recipes.
    fn export(&mut self, shell: &mut Shell) {
        let mut names = self.exported.clone();
        if self.exports_all || self.rules.contains_key(".EXPORT_ALL_VARIABLES") {
            names.extend(self.variables.keys().cloned());
        }
        for name in names {
            self.export_one(shell, &name);
        }
    }

    fn export_one(&mut self, shell: &mut Shell, name: &str) {
        if name != "SHELL" && self.variables.get(name).is_some_and(|it| !it.is_fixed) {
            let value = self.value(shell, name);
            // What a spliced variable holds would be lost in plain text.
            let value = if value.contains("${") { Sketch::unknown() } else { value };
            self.state.set(name, value.into());
        }
    }

    fn default_goal(&mut self, shell: &mut Shell) -> Option<String> {
        if !self.variables.contains_key(".DEFAULT_GOAL") {
            return self.first_target.clone();
        }
        self.value(shell, ".DEFAULT_GOAL").trim().known().map(str::to_owned)
    }
}

impl Rule {
    /// Adds what another rule says of the same target.
    fn absorb(&mut self, other: Self) {
        self.prerequisites.extend(other.prerequisites);
        self.order_only.extend(other.order_only);
        self.has_unknown_prerequisites |= other.has_unknown_prerequisites;
        self.recipes.extend(other.recipes);
        self.assignments.extend(other.assignments);
        if self.stem.is_empty() {
            self.stem = other.stem;
        }
    }
}

impl Variable {
    fn settled(value: Sketch) -> Self {
        Self { value: Value::Settled(value), is_fixed: false }
    }
}

/// The words of a value.
fn words(text: &Sketch) -> Vec<Sketch> {
    let mut words = text.split(char::is_whitespace);
    words.retain(|word| !word.is_empty());
    words
}

/// The text before the first of `separators` that is in no brackets, and the rest from there on.
fn split_outside<'t>(text: &'t str, separators: &[char]) -> Option<(&'t str, &'t str)> {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match c {
            ':' if text.split_at(at).0.ends_with('\\') => {}
            _ if depth == 0 && separators.contains(&c) => return Some(text.split_at(at)),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// What `%` stands for, if `word` matches `pattern`.
fn stem_of(pattern: &str, word: &Sketch) -> Option<Sketch> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None if *word == pattern => Some(Sketch::default()),
        None => None,
    }
}
