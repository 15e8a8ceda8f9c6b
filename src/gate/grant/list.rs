//! The entries of `autoApprove` that count, and the commands that they stand for.

use crate::gate::Gate;
use crate::model::{Citation, Command, Conduct, Doubt, Origin, Part, Proof, Sketch, Variables};
use crate::policyset::command::{assignment, words_of};
use crate::policyset::vocabulary::SHELL_READONLY;
use crate::policyset::{CommandPattern, Invocation, Layer};
use crate::system::Host;

/// In an option's name, these say that it gives a program something else to run or load.
const STEERING: &str = "config exec shell eval command cmd script require import loader plugin \
    runner wrapper linker compiler flags -pack rsh editor pager hook env program override";

pub(super) struct List<'a> {
    host: &'a Host,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    layer: &'a Layer,
    text: &'a str,
    line: u32,
}

impl<'a> List<'a> {
    pub(super) fn of(gate: &'a Gate) -> Result<Self, Doubt> {
        // A project may set variables for the harness, and so move the user's directories.
        let counts = |layer: &&Layer| {
            let home = layer.root().parent();
            layer.is_standing() && !home.is_some_and(|dir| dir.starts_with(gate.project()))
        };
        let mut entries = Vec::new();
        for layer in gate.layers().iter().filter(counts) {
            let listed = layer.policy.auto_approve.iter();
            entries.extend(listed.map(|it| Entry { layer, text: &it.value, line: it.at.line }));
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
            if readers.is_some() && part.conduct != Conduct::Unknown {
                continue;
            }
            let entry = self.entries.iter().find(|entry| entry.takes(part, self.host));
            let entry = entry.ok_or_else(|| self.unlisted(part))?;
            if let Some(doubt) = &part.doubt {
                return Err(doubt.clone());
            }
            cited.get_or_insert(entry);
        }
        let Entry { layer, text, line } =
            cited.or(readers).ok_or_else(|| Doubt::new("it runs nothing that is listed"))?;
        Ok(layer.cite(format!("autoApprove: {text}"), *line))
    }

    fn unlisted(&self, part: &Part) -> Doubt {
        let fault = if self.entries.iter().any(|entry| entry.admits(&part.command, self.host)) {
            "has a variable, a path or an option that its entry would have to spell out"
        } else if part.conduct == Conduct::Unknown {
            "is not listed, and not known to only read"
        } else {
            "is not listed"
        };
        Doubt(format!("`{}` {fault}", part.origin.command().unwrap_or("it")))
    }

    /// Whether an entry speaks for a command that a listed one starts, as `uv run pytest` does.
    pub(super) fn names(&self, command: &Command) -> bool {
        let program = command.program();
        let mut entries = self.entries.iter();
        entries.any(|entry| {
            entry.admits(command, self.host)
                || words_of(entry.text).iter().skip(1).any(|it| *it == program)
        })
    }
}

impl Entry<'_> {
    fn is_for_readers(&self) -> bool {
        self.text.eq_ignore_ascii_case(SHELL_READONLY)
    }

    fn admits(&self, command: &Command, host: &Host) -> bool {
        let origin = Origin::default();
        !self.is_for_readers()
            && CommandPattern::new(self.text, &self.layer.anchor)
                .admits(&Invocation::new(command, &origin, host))
    }

    /// As for an allow rule, but whatever could make it another command has to be spelled out.
    fn takes(&self, part: &Part, host: &Host) -> bool {
        let own = words_of(self.text);
        let sets =
            |name: &str| own.iter().any(|word| assignment(word).is_some_and(|it| it.0 == name));
        let has_own_variables = match &part.command.setting.variables {
            Variables::Untouched => true,
            Variables::Set(all) => all.iter().all(|(name, _)| sets(name)),
            Variables::TooMany => false,
        };
        let words = part.command.words.iter().enumerate();
        let has_verb = own.iter().filter(|word| assignment(word).is_none()).count() > 1;
        let mut added = words.filter(|(_, word)| !own.contains(word));
        has_own_variables
            && !added.any(|(place, word)| steers(word, place, has_verb))
            && self.admits(&part.command, host)
    }
}

/// Whether a word that the entry lacks may change what is run. `place` counts from the program.
fn steers(word: &Sketch, place: usize, has_verb: bool) -> bool {
    let word = word.start();
    let name = word.split('=').next().unwrap_or(word).to_lowercase();
    match place {
        0 => word.contains('/'),
        // `git -c ..` and `cargo +nightly` stand before the subcommand.
        1 if has_verb && word.starts_with(['-', '+']) => true,
        _ if word.starts_with('-') => {
            STEERING.split_ascii_whitespace().any(|part| name.contains(part))
        }
        _ => assignment(&word.into()).is_some(),
    }
}
