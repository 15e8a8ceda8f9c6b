//! The shell's state on one path through a command's branches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use super::held::Owner;
use super::syntax::Node;
use super::{Held, Loaded, Mode, Text, among, secrecy};
use crate::model::Sketch;
use crate::system::limits::shell as limits;
use crate::system::{Exceeded, Host, lookup};

/// The elements by key. A scalar has the key `0`, and an unset variable has none.
pub(crate) type Variable = Rc<Vec<(Sketch, Text)>>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct ShellState {
    pub(crate) cwd: Rc<Text>,
    /// What `pushd` has put aside, the latest first.
    pub(crate) stack: Rc<Vec<Text>>,
    /// `$0`, then the positional parameters.
    pub(crate) arguments: Rc<Vec<Text>>,
    pub(crate) variables: Rc<BTreeMap<String, Variable>>,
    pub(crate) attributes: Rc<BTreeMap<String, Attribute>>,
    /// What the running function's local variables hide.
    pub(crate) hidden: Vec<(String, Option<Variable>)>,
    pub(crate) functions: Rc<BTreeMap<String, Routine>>,
    pub(crate) traps: Rc<Vec<Trap>>,
    pub(crate) options: Options,
    pub(crate) loaded: Rc<Vec<Loaded>>,
    /// A variable was set that can make a harmless program run another.
    pub(crate) steered: bool,
    /// Whether the last command succeeded, if that is known.
    pub(crate) status: Option<bool>,
    pub(crate) flow: Course,
    /// It has left the script in a branch that its own values chose, as for `--help`.
    pub(crate) chose_to_exit: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Trap {
    /// That of the process that set it.
    pub(crate) level: usize,
    pub(crate) signal: String,
    pub(crate) action: Text,
}

/// What `declare` has said of a variable.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Attribute {
    /// It is another name for this variable.
    Reference(String),
    /// In zsh, a subscript of any other variable picks characters.
    Array,
    Associative,
    Integer,
    Lowercase,
    Uppercase,
}

#[derive(Clone)]
pub(crate) struct Routine {
    pub(crate) body: Rc<Node>,
    /// That of the source that defined it.
    pub(crate) mode: Mode,
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) dotglob: bool,
    pub(crate) extendedglob: bool,
    pub(crate) globstar: bool,
    pub(crate) ksharrays: bool,
    pub(crate) lastpipe: bool,
    pub(crate) nocaseglob: bool,
    pub(crate) nocasematch: bool,
    pub(crate) noglob: bool,
    pub(crate) nullglob: bool,
    pub(crate) physical: bool,
    /// zsh splits and globs the value of a parameter, as Bash does.
    pub(crate) splits_words: bool,
    pub(crate) xtrace: bool,
}

impl Options {
    /// zsh takes a name in any case and with any underscores, and `no` before it turns it round.
    pub(crate) fn switch(&mut self, name: &str, on: bool) {
        let name = name.to_ascii_lowercase().replace('_', "");
        let (name, on) = name.strip_prefix("no").map_or((&*name, on), |name| (name, !on));
        match name {
            "dotglob" | "globdots" => self.dotglob = on,
            "globstar" => self.globstar = on,
            "extendedglob" => self.extendedglob = on,
            "ksharrays" => self.ksharrays = on,
            "shwordsplit" | "globsubst" => self.splits_words = on,
            "caseglob" => self.nocaseglob = !on,
            "casematch" => self.nocasematch = !on,
            "lastpipe" => self.lastpipe = on,
            "physical" | "chaselinks" => self.physical = on,
            "xtrace" => self.xtrace = on,
            "glob" => self.noglob = !on,
            "nullglob" | "cshnullglob" => self.nullglob = on,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Course {
    #[default]
    Onward,
    /// Leaves this many loops.
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

impl ShellState {
    pub(crate) fn new(cwd: &Path) -> Self {
        Self { cwd: Rc::new(cwd.into()), arguments: vec!["bash".into()].into(), ..Self::default() }
    }

    pub(crate) fn with_status(self, status: Option<bool>) -> Self {
        Self { status, ..self }
    }

    /// The state after a function or a sourced file, which only `exit` reaches past.
    pub(super) fn resume(&mut self) {
        if self.flow != Course::Exit {
            self.flow = Course::Onward;
        }
    }

    pub(crate) fn positional(&self) -> &[Text] {
        self.arguments.get(1..).unwrap_or_default()
    }

    pub(crate) fn set_positional(&mut self, values: &[Text]) {
        self.arguments = Rc::new(self.arguments.iter().take(1).chain(values).cloned().collect());
    }

    /// The working directory, then the stack.
    pub(crate) fn directories(&self) -> Vec<Text> {
        std::iter::once(&*self.cwd).chain(self.stack.iter()).cloned().collect()
    }

    /// The variable that `name` stands for.
    fn referent<'a>(&'a self, name: &'a str) -> &'a str {
        match self.attributes.get(name) {
            Some(Attribute::Reference(other)) => other,
            _ => name,
        }
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(self.referent(name))
    }

    pub(crate) fn declare(&mut self, name: &str, attribute: Attribute) {
        let attribute = match attribute {
            Attribute::Reference(other) => Attribute::Reference(self.referent(&other).to_owned()),
            attribute => attribute,
        };
        Rc::make_mut(&mut self.attributes).insert(name.to_owned(), attribute);
    }

    /// A variable that the command itself has set.
    pub(crate) fn own(&self, name: &str) -> Option<&Variable> {
        self.variables.get(self.referent(name))
    }

    /// `None` if neither the command nor the environment has it: the agent's shell still may.
    pub(crate) fn variable(&self, name: &str, host: &Host) -> Option<Variable> {
        if let Some(variable) = self.own(name) {
            return Some(variable.clone());
        }
        let name = self.referent(name);
        let value = match (name, host.var(name)) {
            ("PWD", _) => Text::clone(&self.cwd),
            ("OLDPWD" | "_", _) => return None,
            ("DIRSTACK", _) => return Some(Rc::new(numbered(self.directories()))),
            ("BASH", _) | ("SHELL", None) => "/bin/bash".into(),
            ("IFS", _) => " \t\n".into(),
            ("RANDOM" | "SRANDOM" | "BASHPID" | "PPID" | "EPOCHSECONDS", _) => sampled_number(),
            (_, Some(value)) => inherited(name, value),
            // A harness's sandbox may set it for the agent's shell alone.
            ("TMPDIR", None) => "/tmp".into(),
            ("HOME", None) => host.home().into(),
            ("USER" | "LOGNAME", None) => Text::from(host.home()).base_name(),
            _ => return None,
        };
        Some(scalar(value))
    }

    /// As in the shell, a variable that was unset is empty.
    pub(crate) fn value(&self, name: &str, host: &Host) -> Option<Text> {
        Some(element(&self.variable(name, host)?, "0").cloned().unwrap_or_default())
    }

    pub(super) fn value_or_unknown(&self, name: &str, host: &Host) -> Text {
        self.value(name, host).unwrap_or_else(Text::unknown)
    }

    /// The characters at which fields are split.
    pub(super) fn separators(&self) -> &str {
        self.own("IFS").and_then(|elements| elements.first()?.1.known()).unwrap_or(" \t\n")
    }

    /// Where a program is found on `PATH`, or else where it usually is.
    pub(crate) fn program_path(&self, name: &Text, host: &Host) -> Text {
        let search = self.value_or_unknown("PATH", host);
        let mut files = search.runs().flat_map(|run| lookup::candidates(run, name.keyword()));
        let found = files.find(|file| file.is_absolute() && file.is_file());
        found.as_deref().map_or_else(|| Text::from("/usr/bin").child(name), Text::from)
    }

    pub(crate) fn set(&mut self, name: &str, value: Text) {
        self.steered |=
            steers(self.referent(name)) && !matches!(value.known(), Some("" | "cat" | "0" | "1"));
        self.options.dotglob |= name == "GLOBIGNORE" && !value.is_empty();
        self.restore(name, Some(scalar(value)));
    }

    pub(crate) fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let name = self.referent(name).to_owned();
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name, variable),
            None => variables.remove(&name),
        };
    }

    /// The elements of a variable, to change them in place.
    pub(crate) fn elements(&mut self, name: &str) -> &mut Vec<(Sketch, Text)> {
        let name = self.referent(name).to_owned();
        self.steered |= steers(&name);
        Rc::make_mut(Rc::make_mut(&mut self.variables).entry(name).or_default())
    }

    pub(crate) fn set_array(&mut self, name: &str, values: impl IntoIterator<Item = Text>) {
        *self.elements(name) = numbered(values);
    }

    /// The state for a branch that is not taken. Most often an empty value is what keeps it from
    /// running, as with `[ -n "$dir" ] && rm -r "$dir"/*`, so there such values are unknown.
    pub(crate) fn imagined(&self) -> Self {
        let mut state = self.clone();
        for (name, variable) in self.variables.iter() {
            if name != "IFS" && variable.iter().all(|(_, value)| value.is_empty()) {
                state.restore(name, Some(scalar(Text::unknown())));
            }
        }
        if self.positional().is_empty() {
            state.set_positional(&[Text::unknown()]);
        }
        state
    }

    /// One state that covers this one and `other`. What differs may be owed to a limit.
    pub(super) fn widen(mut self, other: &Self, exceeded: Option<Exceeded>) -> Self {
        let unknown = Text::unknown().beyond(exceeded);
        if self.cwd != other.cwd {
            self.cwd = Text::covering([&*self.cwd, &*other.cwd]).beyond(exceeded).into();
        }
        if self.stack != other.stack {
            self.stack = vec![unknown.clone(); self.stack.len().max(other.stack.len())].into();
        }
        if self.arguments != other.arguments {
            self.set_positional(&[unknown]);
        }
        let names = self.variables.keys().chain(other.variables.keys());
        let changed = names.filter(|name| self.own(name) != other.own(name));
        for name in changed.cloned().collect::<BTreeSet<_>>() {
            let both = [self.own(&name), other.own(&name)];
            let elements = both.into_iter().flatten().flat_map(|variable| variable.iter());
            let cover = Text::covering(elements.map(|(_, value)| value)).beyond(exceeded);
            let cover = if both.contains(&None) { cover.blank() } else { cover };
            self.restore(&name, Some(scalar(cover)));
        }
        for (name, function) in other.functions.iter() {
            if !self.functions.contains_key(name) {
                Rc::make_mut(&mut self.functions).insert(name.clone(), function.clone());
            }
        }
        for trap in other.traps.iter() {
            if !self.traps.contains(trap) {
                Rc::make_mut(&mut self.traps).push(trap.clone());
            }
        }
        self.options.dotglob |= other.options.dotglob;
        self.options.extendedglob |= other.options.extendedglob;
        self.options.globstar |= other.options.globstar;
        self.options.noglob &= other.options.noglob;
        self.options.xtrace |= other.options.xtrace;
        self.steered |= other.steered;
        self.flow = self.flow.min(other.flow);
        self.with_status(None)
    }
}

/// Drops repeated states, and merges the rest if they are too many.
pub(crate) fn join(states: Vec<ShellState>) -> Vec<ShellState> {
    if states.len() < 2 {
        return states;
    }
    let mut distinct: Vec<ShellState> = Vec::new();
    for mut state in states {
        let status = state.status;
        // States that differ only in their status are one, whose status is not known.
        let same = distinct.iter_mut().find(|other| {
            state.status = other.status;
            **other == state
        });
        match same {
            Some(same) if same.status != status => same.status = None,
            Some(_) => {}
            None => distinct.push(state.with_status(status)),
        }
        if let Err(exceeded) = limits::BRANCHES.check(distinct.len()) {
            distinct.sort_by_key(|state| state.flow);
            let groups = distinct.chunk_by(|a, b| a.flow == b.flow);
            distinct = groups.filter_map(|group| widened(group.to_vec(), Some(exceeded))).collect();
        }
    }
    distinct
}

pub(crate) fn widened(states: Vec<ShellState>, exceeded: Option<Exceeded>) -> Option<ShellState> {
    states.into_iter().reduce(|cover, state| cover.widen(&state, exceeded))
}

fn numbered(values: impl IntoIterator<Item = Text>) -> Vec<(Sketch, Text)> {
    (0..).map(|key: usize| key.to_string().into()).zip(values).collect()
}

pub(crate) fn scalar(value: Text) -> Variable {
    Rc::new(vec![("0".into(), value)])
}

pub(crate) fn element<'a>(variable: &'a Variable, key: &str) -> Option<&'a Text> {
    variable.iter().find(|(found, _)| found == key).map(|(_, value)| value)
}

/// For a number that differs on each run.
fn sampled_number() -> Text {
    let mut sample = Text::from("12345");
    sample.source.sampled = true;
    sample
}

/// The value of a variable of the hook's own environment.
fn inherited(name: &str, value: &str) -> Text {
    let mut text = Text { secret: looks_secret(name, value), ..value.into() };
    if let Some(secret) = secrecy::secret_part(name, value) {
        text.secret = true;
        text.source.held = Held::of(Owner::variable(name, Some(secret), None));
    }
    text
}

/// Whether a reason had better not repeat the value. This errs far to the side of hiding it.
fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let telling = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "PRIVATE", "COOKIE"];
    telling.iter().any(|part| name.contains(part))
        || (!std::path::Path::new(value).has_root() && (value.len() >= 16 || value.contains('@')))
}

fn steers(name: &str) -> bool {
    let starts = ["LD_", "DYLD_", "GIT_", "LESS", "XDG_", "MAN"];
    let ends = ["PAGER", "EDITOR", "_OPTIONS", "_OPTS", "_CONFIG_PATH"];
    among("PATH HOME ENV BASH_ENV VISUAL BROWSER SHELL PS4 PROMPT_COMMAND AWKPATH", name)
        || starts.iter().any(|start| name.starts_with(start))
        || ends.iter().any(|end| name.ends_with(end))
}
