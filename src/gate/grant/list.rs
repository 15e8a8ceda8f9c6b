//! The entries of `autoApprove` that count, and the commands that they stand for.

use std::path::{Path, PathBuf};

use crate::gate::Gate;
use crate::model::{Citation, Command, Conduct, Doubt, Origin, Part, Proof, Sketch, Variables};
use crate::policyset::command::{assignment, words_of};
use crate::policyset::vocabulary::SHELL_READONLY;
use crate::policyset::{CommandPattern, Glob, Invocation, Layer};
use crate::system::{Host, bounds, path};

const ADDITIONS: &str = include_str!("additions.txt");
/// After one of these, an operand of a package manager is code to fetch.
const INSTALLING: &str = "install i add get require";

pub(super) struct List<'a> {
    host: &'a Host,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    layer: &'a Layer,
    text: &'a str,
    line: u32,
    words: Vec<Sketch>,
    pattern: CommandPattern,
}

impl<'a> List<'a> {
    pub(super) fn of(gate: &'a Gate) -> Result<Self, Doubt> {
        // A project may set variables for the harness, and so move the user's directories.
        let counts = |layer: &&Layer| {
            layer.is_standing()
                && !bounds::holds(gate.project(), layer.root().parent().unwrap_or(layer.root()))
        };
        let mut entries = Vec::new();
        for layer in gate.layers().iter().filter(counts) {
            let listed = layer.policy.auto_approve.iter();
            entries.extend(listed.map(|it| Entry {
                layer,
                text: &it.value,
                line: it.at.line,
                words: words_of(&it.value),
                pattern: CommandPattern::new(&it.value, &layer.anchor),
            }));
        }
        if entries.is_empty() {
            return Err(Doubt::new("`autoApprove` counts only in a user or system policy"));
        }
        Ok(Self { host: gate.host(), entries })
    }

    /// If each part has an entry: that of the first part which does more than read, or else any.
    pub(super) fn covering(&self, proof: &Proof) -> Result<Citation, Doubt> {
        let readers = self.entries.iter().find(|entry| entry.is_for_readers());
        let mut cited = None;
        for part in &proof.parts {
            if readers.is_none() || part.conduct == Conduct::Unknown {
                let entry = self.entry_for(part)?;
                cited.get_or_insert(entry);
            }
        }
        let Entry { layer, text, line, .. } =
            cited.or(readers).ok_or_else(|| Doubt::new("it runs nothing that is listed"))?;
        Ok(layer.cite(format!("autoApprove: {text}"), *line))
    }

    fn entry_for(&self, part: &Part) -> Result<&Entry<'a>, Doubt> {
        let mut fault = match part.conduct {
            Conduct::Unknown => "is not listed, and not known to only read".to_owned(),
            _ => "is not listed".to_owned(),
        };
        for entry in self.admitting(&part.command, &part.origin) {
            match (entry.addition(part, self.host), &part.doubt) {
                (Some(word), _) => fault = format!("adds {word} to the entry `{}`", entry.text),
                (None, Some(doubt)) => return Err(doubt.clone()),
                (None, None) => return Ok(entry),
            }
        }
        Err(Doubt(format!("`{}` {fault}", part.origin.command().unwrap_or("it"))))
    }

    fn admitting(&self, command: &Command, origin: &Origin) -> Vec<&Entry<'a>> {
        let call = Invocation::new(command, origin, self.host);
        let admits = |entry: &&Entry| !entry.is_for_readers() && entry.pattern.admits(&call);
        self.entries.iter().filter(admits).collect()
    }

    /// Whether an entry speaks for a command that a listed one starts, as `uv run pytest` does.
    pub(super) fn names(&self, command: &Command, origin: &Origin) -> bool {
        let program = command.program();
        !self.admitting(command, origin).is_empty()
            || self.entries.iter().any(|entry| entry.words.iter().skip(1).any(|it| *it == program))
    }

    /// Whether an entry has each word of a command, so that nothing about it is a guess.
    pub(super) fn spells_out(&self, part: &Part) -> bool {
        let entries = self.admitting(&part.command, &part.origin);
        let is_file = |word: &&Sketch| !word.starts_with('-');
        let files = || part.command.words.iter().skip(1).filter(is_file);
        entries.iter().any(|entry| files().all(|word| entry.has(word)))
    }
}

impl Entry<'_> {
    fn is_for_readers(&self) -> bool {
        self.text.eq_ignore_ascii_case(SHELL_READONLY)
    }

    /// Whether one of its words is `word`, or a glob for it. A lone `*` is one for any word.
    fn has(&self, word: &Sketch) -> bool {
        let fits =
            |own: &str| own == "*" || word.known().is_some_and(|it| Glob::new(own).matches(it));
        self.words.iter().filter_map(Sketch::known).any(fits)
    }

    /// What a command has beyond this entry that could make it run something else.
    fn addition(&self, part: &Part, host: &Host) -> Option<String> {
        let Command { words, setting, .. } = &part.command;
        let variables = self.words.iter().map_while(assignment).map(|(name, _)| name);
        let variables: Vec<&str> = variables.collect();
        if let Variables::Set(set) = &setting.variables
            && let Some((name, _)) = set.iter().find(|(name, _)| !variables.contains(&&**name))
        {
            return Some(format!("the variable {name}"));
        }
        let own = self.words.get(variables.len()..).unwrap_or(&[]);
        let (program, arguments) = words.split_first()?;
        let own_file = own.first().and_then(|it| file(it, self.layer.dir(), host));
        let is_same = |cwd| file(program, cwd, host) == own_file;
        if part.conduct == Conduct::Unknown && !setting.directory.as_deref().is_some_and(is_same) {
            return Some("another path".to_owned());
        }
        // Options before a subcommand, as in `git -c` and `cargo +nightly`, set up the program.
        let harmless = additions(part.command.program().start());
        let has_verb = own.get(1).is_some_and(|verb| *verb != *"*") && !harmless.contains(&"tasks");
        let sets_up =
            |word: &&Sketch| has_verb && word.starts_with(['-', '+']) && !own.contains(word);
        let installs = harmless.contains(&"packages")
            && own.iter().any(|word| INSTALLING.split(' ').any(|verb| *word == *verb));
        let is_fine = |word: &Sketch| {
            let is_package = installs && !word.starts_with('-');
            let may_be_added = !is_package && is_harmless(word, &harmless);
            part.conduct != Conduct::Unknown || self.has(word) || may_be_added
        };
        let added = arguments.first().filter(sets_up).or(arguments.iter().find(|it| !is_fine(it)));
        added.map(|word| format!("`{}`", word.shown()))
    }
}

/// The file that a program's name leads to, if it is a path.
fn file(program: &Sketch, dir: &Path, host: &Host) -> Option<PathBuf> {
    let spelled = program.known().filter(|name| name.contains('/'))?;
    Some(path::resolve_parent(&host.absolute(dir, spelled)))
}

/// The words of the lines of the table that are about `program`.
fn additions(program: &str) -> Vec<&'static str> {
    let lines = ADDITIONS.lines().filter(|line| !line.starts_with('#'));
    let is_about = |names: &str| names == "*" || names.split(' ').any(|name| name == program);
    let lines = lines.filter_map(|line| line.split_once(": ")).filter(|(names, _)| is_about(names));
    lines.flat_map(|(_, words)| words.split(' ')).collect()
}

fn is_harmless(word: &Sketch, harmless: &[&str]) -> bool {
    let Some(letters) = word.start().strip_prefix('-') else {
        let is_address = word.contains("://") || word.starts_with("ext::") || word.starts_with('@');
        // `tool@latest`, and git's `host:repository`
        let is_remote = word.contains('@') || (harmless.contains(&"hosts") && word.contains(':'));
        let leads_away = is_address || (is_remote && !word.contains(' '));
        return !leads_away && !harmless.contains(&"tasks");
    };
    let name = word.start().split('=').next().unwrap_or(letters);
    let is_flag = |letter: char| harmless.contains(&format!("-{letter}").as_str());
    let letters = letters.trim_end_matches(|c: char| c.is_ascii_digit());
    harmless.contains(&name) || (!letters.starts_with('-') && letters.chars().all(is_flag))
}
