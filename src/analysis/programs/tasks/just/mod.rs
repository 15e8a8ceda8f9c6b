//! The recipes of a justfile.

mod syntax;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use self::syntax::{Expression, Item, Parser, Recipe};
use self::values::Scope;
use super::super::prelude::*;
use super::super::unknown;
use super::{inside, load_variables, manifest, run_line, run_script, started_in, unless_circular};
use crate::analysis::shell::{Shell, ShellState};
use crate::system::path;

pub(in super::super) const OPTIONS: &str = "f,justfile=maybe d,working-directory= set=pair: \
    shell= shell-arg= color= command-color= dotenv-filename= E,dotenv-path= chooser= tempdir= \
    timestamp-format= ceiling= s,show= completions=";
/// With one of these, no recipe runs.
const SHOWING: &str = "n dry-run l list summary s dump json evaluate variables groups usage fmt \
    init e edit choose man changelog completions h help";
const NAMES: &str = "justfile Justfile .justfile JUSTFILE";
const SYSTEMS: &str = "linux macos unix windows freebsd openbsd netbsd";

#[derive(Default)]
struct Justfile {
    file: PathBuf,
    settings: BTreeMap<String, String>,
    aliases: BTreeMap<String, String>,
    /// Each with whether it is exported.
    variables: BTreeMap<String, (Expression, bool)>,
    modules: BTreeMap<String, PathBuf>,
    recipes: BTreeMap<String, Recipe>,
    default: Option<String>,
}

/// One run of `just`.
struct Session {
    /// The environment that it starts with.
    state: ShellState,
    runs_dependencies: bool,
    /// A recipe runs once for the same arguments.
    done: BTreeSet<(PathBuf, String, Sketch)>,
}

pub(in super::super) fn just(run: &mut Run, args: &Args) {
    unknown(run, &args.operands);
    if args.has("c command") {
        run.exec(&args.operands);
        return;
    }
    let mut values = BTreeMap::new();
    let mut words = args.operands.clone();
    while let Some((name, value)) = words.first().and_then(|word| word.pair('=')) {
        values.insert(name.shown(), value);
        words.remove(0);
    }
    // `just DIRECTORY/RECIPE` looks there.
    let mut elsewhere = None;
    if let Some(first) = words.first_mut()
        && let Some((directory, name)) = first.rsplit_once('/')
    {
        (elsewhere, *first) = (Some(first.with(directory)), first.with(name));
    }
    let Some(directory) = run.task_directory(&elsewhere) else { return };
    let file = match args.value("f") {
        _ if args.has(SHOWING) => None,
        Some(file) => file.as_path().map(|file| path::normalize(&directory.join(file))),
        None => manifest::nearest(run.shell, &directory, NAMES),
    };
    let Some(file) = file else { return };
    let justfile = Justfile::load(run.shell, file);
    let state = started_in(&directory, &run.state);
    let mut session =
        Session { state, runs_dependencies: !args.has("no-deps"), done: BTreeSet::new() };
    let working = if args.has("d") { run.task_directory(args.values("d")) } else { None };
    let mut scope = session.scope(run.shell, &justfile, values, working);
    let mut words = words.as_slice();
    loop {
        words = session.invoke(run.shell, &mut scope, words);
        if words.is_empty() || !run.shell.proceeds() {
            return;
        }
    }
}

impl Justfile {
    fn load(shell: &mut Shell, file: PathBuf) -> Self {
        let mut justfile = Self { file: file.clone(), ..Self::default() };
        let (mut pending, mut read) = (vec![file], BTreeSet::new());
        while let Some(file) = pending.pop() {
            if read.insert(path::resolve(&file)) && shell.proceeds() {
                pending.extend(justfile.read(shell, &file));
            }
        }
        justfile
    }

    /// Adds what `file` defines, and returns the files that it imports. What is there already wins.
    fn read(&mut self, shell: &mut Shell, file: &Path) -> Vec<PathBuf> {
        let Some(text) = manifest::text(shell, file, manifest::UNKNOWN_IN_SHELL) else {
            return Vec::new();
        };
        let (directory, mut imports) = (manifest::directory_of(file), Vec::new());
        let mut parser = Parser::new(&text);
        for item in parser.items() {
            match item {
                Item::Setting(name, value) => _ = self.settings.insert(name, value),
                Item::Alias(name, recipe) => _ = self.aliases.insert(name, recipe),
                Item::Assignment { name, value, is_exported } => {
                    self.variables.entry(name).or_insert((value, is_exported));
                }
                Item::Import(name) => imports.push(path::normalize(&directory.join(name))),
                Item::Module(name, given) => {
                    let found = module_file(shell, directory, &name, given.as_deref());
                    self.modules.extend(found.map(|file| (name, file)));
                }
                Item::Recipe(recipe) if is_for_this_system(&recipe) => {
                    if self.default.is_none() || recipe.attributes.contains_key("default") {
                        self.default = Some(recipe.name.clone());
                    }
                    self.recipes.entry(recipe.name.clone()).or_insert(recipe);
                }
                Item::Recipe(_) => {}
            }
        }
        if let Some(exceeded) = parser.exceeded {
            shell.passed_limit(exceeded);
        }
        imports
    }

    fn enables(&self, setting: &str) -> bool {
        self.settings.get(setting).is_some_and(|value| value != "false")
    }
}

fn module_file(shell: &Shell, base: &Path, name: &str, given: Option<&str>) -> Option<PathBuf> {
    let place = path::normalize(&base.join(given.unwrap_or(name)));
    if shell.overlay.kind(&place) == Some(EntryKind::File) && given.is_some() {
        return Some(place);
    }
    let beside = manifest::first_in(shell, base, &format!("{name}.just"));
    beside.or_else(|| manifest::first_in(shell, &place, &format!("mod.just {NAMES}")))
}

fn is_for_this_system(recipe: &Recipe) -> bool {
    let mut systems = recipe.attributes.keys().filter(|it| among(SYSTEMS, it.as_str())).peekable();
    systems.peek().is_none()
        || systems
            .any(|system| system == std::env::consts::OS || system == std::env::consts::FAMILY)
}

impl Session {
    /// Evaluates the variables of `justfile`, but for those in `values`.
    fn scope<'j>(
        &self,
        shell: &mut Shell,
        justfile: &'j Justfile,
        values: BTreeMap<String, Text>,
        working: Option<PathBuf>,
    ) -> Scope<'j> {
        let mut directory = working.unwrap_or(manifest::directory_of(&justfile.file).to_owned());
        directory.extend(justfile.settings.get("working-directory"));
        let directory = path::normalize(&directory);
        let state = started_in(&directory, &self.state);
        let mut scope = Scope { justfile, state, values, invoked_in: Text::clone(&self.state.cwd) };
        inside(shell, "the justfile".to_owned(), |shell| {
            let named =
                justfile.settings.get("dotenv-path").or(justfile.settings.get("dotenv-filename"));
            if (named.is_some() || justfile.enables("dotenv-load"))
                && let Some(file) =
                    manifest::nearest(shell, &directory, named.map_or(".env", |it| it))
            {
                load_variables(shell, &file, &mut scope.state);
            }
            for (name, (_, is_exported)) in &justfile.variables {
                let value = scope.variable(shell, name);
                if *is_exported || justfile.enables("export") {
                    scope.state.set(name, value);
                }
            }
        });
        scope
    }

    /// Follows the recipe that `words` start with, and returns the words that it leaves.
    fn invoke<'w>(
        &mut self,
        shell: &mut Shell,
        scope: &mut Scope,
        words: &'w [Text],
    ) -> &'w [Text] {
        match words.split_first() {
            Some((name, rest)) if name.is_known() => self.named(shell, scope, name.keyword(), rest),
            Some(_) => &[],
            None => self.named(shell, scope, "", &[]),
        }
    }

    /// The same for a name that may start with a module's. An empty one means the default.
    fn named<'w>(
        &mut self,
        shell: &mut Shell,
        scope: &mut Scope,
        name: &str,
        words: &'w [Text],
    ) -> &'w [Text] {
        let justfile = scope.justfile;
        let meant =
            if name.is_empty() { justfile.default.as_ref() } else { justfile.aliases.get(name) };
        let name = meant.map_or(name, String::as_str);
        if let Some(recipe) = justfile.recipes.get(name) {
            let is_variadic = recipe.parameters.iter().any(|parameter| parameter.is_variadic);
            let taken = if is_variadic { words.len() } else { recipe.parameters.len() };
            let (arguments, rest) = words.split_at(taken.min(words.len()));
            self.recipe(shell, scope, recipe, arguments);
            return rest;
        }
        let (module, inner) = name.split_once("::").unwrap_or((name, ""));
        let above = || {
            let directory = manifest::directory_of(&justfile.file).parent()?;
            manifest::nearest(shell, directory, NAMES)
        };
        let (file, inner) = match justfile.modules.get(module) {
            Some(file) => (Some(file.clone()), inner),
            None if justfile.enables("fallback") => (above(), name),
            None => (None, name),
        };
        let Some(file) = file else { return &[] };
        let mut rest: &[Text] = &[];
        unless_circular(shell, &file.clone(), "", |shell| {
            let other = Justfile::load(shell, file);
            let mut scope = self.scope(shell, &other, BTreeMap::new(), None);
            rest = match inner {
                "" => self.invoke(shell, &mut scope, words),
                _ => self.named(shell, &mut scope, inner, words),
            };
        });
        rest
    }

    fn recipe(
        &mut self,
        shell: &mut Shell,
        outer: &mut Scope,
        recipe: &Recipe,
        arguments: &[Text],
    ) {
        let (file, name) = (&outer.justfile.file, &recipe.name);
        if !self.done.insert((file.clone(), name.clone(), Text::join(arguments, "\0").text)) {
            return;
        }
        unless_circular(shell, file, name, |shell| {
            inside(shell, format!("the recipe `{name}`"), |shell| {
                let mut scope = outer.clone();
                bind_parameters(shell, &mut scope, recipe, arguments);
                self.dependencies(shell, outer, &mut scope, &recipe.before);
                run_body(shell, scope.clone(), recipe);
                self.dependencies(shell, outer, &mut scope, &recipe.after);
            });
        });
    }

    /// Their arguments are evaluated in `caller`.
    fn dependencies(
        &mut self,
        shell: &mut Shell,
        outer: &mut Scope,
        caller: &mut Scope,
        dependencies: &[(String, Vec<Expression>)],
    ) {
        if !self.runs_dependencies {
            return;
        }
        for (name, arguments) in dependencies {
            let arguments = caller.each(shell, arguments);
            self.named(shell, outer, name, &arguments);
        }
    }
}

fn bind_parameters(shell: &mut Shell, scope: &mut Scope, recipe: &Recipe, arguments: &[Text]) {
    let mut positional = vec![Text::from(recipe.name.as_str())];
    for (index, parameter) in recipe.parameters.iter().enumerate() {
        let left = arguments.get(index..).unwrap_or(&[]);
        let values = match (left, &parameter.default) {
            ([], Some(default)) => vec![scope.evaluate(shell, default)],
            (all, _) if parameter.is_variadic => all.to_vec(),
            ([first, ..], _) => vec![first.clone()],
            // just would refuse the call.
            ([], None) => vec![Text::unknown()],
        };
        let value = Text::join(&values, " ");
        if parameter.is_exported || scope.justfile.enables("export") {
            scope.state.set(&parameter.name, value.clone());
        }
        scope.values.insert(parameter.name.clone(), value);
        positional.extend(values);
    }
    let setting = "positional-arguments";
    if scope.justfile.enables(setting) || recipe.attributes.contains_key(setting) {
        scope.state.arguments = Rc::new(positional);
    }
}

fn run_body(shell: &mut Shell, mut scope: Scope, recipe: &Recipe) {
    if let Some(directory) = recipe.attributes.get("working-directory") {
        scope.state.cwd =
            Rc::new(shell.directory(&directory.as_str().into(), true, &scope.state).0);
    } else if recipe.attributes.contains_key("no-cd") {
        scope.state.cwd = Rc::new(scope.invoked_in.clone());
    }
    let lines: Vec<Sketch> = recipe.body.iter().map(|it| scope.interpolate(shell, it)).collect();
    let shebang = recipe.body.first().and_then(|line| line.strip_prefix("#!"));
    if let Some(interpreter) = shebang.or(recipe.attributes.get("script").map(String::as_str)) {
        return run_script(shell, interpreter, Sketch::joined(&lines, "\n"), &scope.state);
    }
    let mut command = Sketch::default();
    for line in lines {
        if let Some(start) = line.strip_suffix('\\') {
            command.append(&start.trim_start_matches(char::is_whitespace));
            continue;
        }
        let whole = std::mem::take(&mut command).and(line.trim());
        run_line(shell, whole.trim_start_matches(['@', '-', '?']), &scope.state);
    }
}
