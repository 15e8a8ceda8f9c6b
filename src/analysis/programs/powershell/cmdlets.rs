//! The table of cmdlets and .NET calls, and what each kind of them does.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::binding::{self, Call};
use super::{Given, Session, Value, files, items, web};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::{catalogue, describe, native, settings, table, unknown};

/// One string, since every pointer in static data is paid for at each start.
static TABLE: &str = include_str!("cmdlets.txt");
/// The section of the catalogue that holds the hazards of cmdlets.
const CATALOGUE_SECTION: &str = "PowerShell";
/// The verbs by which a name that is not listed is known to be a cmdlet's.
const VERBS: &str = "add backup clear close connect convert convertfrom convertto copy disable \
    disconnect dismount drop enable enter exit expand export find format get grant import initialize \
    install invoke lock mount move new open optimize out publish read receive register remove rename \
    repair reset resize resolve restart restore resume revoke save search select send set show start \
    stop suspend sync test unblock uninstall unlock unpublish unregister update use wait write";

#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    // On objects.
    ForEach, Where, Select, Sort, Count, Mix, Random, Output, Show, Nothing, Text, Json, Search,
    // On files.
    Read, Load, Digest, Open, Write, Append, Tee, Create, MakeDirectory, SetItem, Touch, Delete,
    Copy, Move, Rename, List, Get, Exists, Pack, Unpack,
    // On paths and variables.
    JoinPath, SplitPath, TemporaryFile, Folder, Location, Enter, Push, Pop, SetVariable,
    GetVariable, Alias, GetEnvironment, SetEnvironment, Expand,
    // On code, programs and the network.
    Evaluate, Compile, Invoke, Import, Start, Line, New, Command, Processes, Stop, Sql, Request, Mail,
    /// Tells something of the machine that is no secret and no path.
    Report,
    /// Nothing is known of it but its hazards.
    Other,
}

impl Action {
    fn role(self) -> Role {
        use Action::*;
        match self {
            ForEach | Where | Select | Sort | Count | Mix | Random | Output | Show | Nothing
            | Text | Json | JoinPath | SplitPath | Folder | Location | Enter | Push | Pop
            | SetVariable | Compile => Role::Neutral,
            Search | Read | Load | Digest | List | Get | Exists | GetVariable | GetEnvironment
            | Expand | Command | Processes | Report => Role::ReadOnly,
            _ => Role::Other,
        }
    }
}

pub(super) struct Cmdlet {
    /// Empty for one that is not listed.
    name: &'static str,
    action: Action,
    pub(super) positions: &'static str,
    pub(super) options: &'static str,
    pub(super) switches: &'static str,
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('|'))
}

/// `name` is in lower case.
pub(super) fn find(name: &str) -> Option<Cmdlet> {
    rows().find_map(|(names, rest)| {
        let mut own = "";
        // An alias stands for the last name with a dash before it.
        names.split_ascii_whitespace().find(|listed| {
            if own.is_empty() || listed.contains(['-', '.', '[']) {
                own = listed;
            }
            listed.eq_ignore_ascii_case(name)
        })?;
        let mut columns = rest.split('|').map(str::trim);
        let action = Action::deserialize(StrDeserializer::<Error>::new(columns.next()?)).ok()?;
        let (positions, options, switches) = (columns.next()?, columns.next()?, columns.next()?);
        Some(Cmdlet { name: own, action, positions, options, switches })
    })
}

/// The cmdlet that a command's name stands for. `None` for a program.
pub(super) fn named(name: &str) -> Option<Cmdlet> {
    if name.contains(['.', '/', '\\']) {
        return None;
    }
    find(name).or_else(|| {
        let (verb, noun) = name.split_once('-')?;
        let is_cmdlet = among(VERBS, verb) && noun.chars().all(char::is_alphanumeric);
        if !is_cmdlet || table::find(name).is_some() || catalogue::lists(name) {
            return None;
        }
        Some(Cmdlet { name: "", action: Action::Other, positions: "", options: "", switches: "" })
    })
}

impl Cmdlet {
    /// `rm -rf` and `curl -s` are not the aliases of those names, but the programs.
    pub(super) fn is_meant_as_program(&self, alias: &str, arguments: &[Given]) -> bool {
        if !among("rm rmdir cp mv ls cat mkdir tee sort diff curl wget ps kill", alias) {
            return false;
        }
        let is_client = self.action == Action::Request;
        let is_foreign = |argument: &Given| match argument {
            Given::Named(name, _) => {
                binding::parameters(self, &name.to_lowercase()).len() != 1
                    || (is_client && name.len() < 3)
            }
            Given::Bare(word) | Given::Value(word) => word.text().starts_with('-'),
        };
        arguments.iter().any(is_foreign)
            || (alias == "diff" && arguments.iter().all(|it| matches!(it, Given::Bare(_))))
    }
}

impl Session<'_, '_> {
    pub(super) fn cmdlet(
        &mut self,
        cmdlet: &Cmdlet,
        spelled: &Text,
        arguments: Vec<Given>,
        input: Option<Value>,
    ) {
        let name = if cmdlet.name.is_empty() { spelled.clone() } else { cmdlet.name.into() };
        let words = words_of(&name, &arguments);
        let call = Call::bind(cmdlet, arguments, input);
        let changes = cmdlet.action.role() == Role::Other;
        let rehearses = match call.get("whatif") {
            Some(switch) => switch.truth(),
            None if among(
                "Remove-Item Move-Item Copy-Item Rename-Item Set-Content",
                cmdlet.name,
            ) =>
            {
                self.variable("whatifpreference").truth()
            }
            None => None,
        };
        let position = self.shell.recorder.effects.len();
        if !(changes && rehearses == Some(true)) {
            let mut result = self.perform(cmdlet, &call);
            if changes && let Some(secret) = self.acting(|run| hazards(run, &words)) {
                result = secret.into();
            }
            if let Some(name) = call.text("outvariable") {
                self.set(name.keyword(), result.clone());
            }
            self.emit(&result);
        }
        self.note_run(position, &words, cmdlet.action.role());
    }

    pub(super) fn dotnet(&mut self, method: &Cmdlet, arguments: Vec<Value>) -> Value {
        let call = Call::by_position(method, arguments);
        let start = self.process.start.clone();
        let location = std::mem::replace(&mut self.process.scope.state.cwd, start);
        let position = self.shell.recorder.effects.len();
        let result = self.perform(method, &call);
        if let Some(target) = call.text("target") {
            self.acting(|run| settings::consult(run, method.name, &[target]));
        }
        self.process.scope.state.cwd = location;
        self.note_run(position, &[method.name.into()], method.action.role());
        result
    }

    fn note_run(&mut self, position: usize, words: &[Text], role: Role) {
        let mut command = describe(words, true, None, role);
        command.setting = self.shell.setting(&self.process.scope.state);
        self.shell.ran(position, command);
    }

    fn perform(&mut self, cmdlet: &Cmdlet, call: &Call) -> Value {
        match cmdlet.action {
            Action::ForEach => self.for_each_object(call),
            Action::Where => self.where_object(call),
            Action::Select => self.select_object(call),
            Action::Evaluate | Action::Compile | Action::Invoke | Action::Import => {
                self.run_code(cmdlet.action, call)
            }
            Action::Rename | Action::Move | Action::Copy => self.transfer(cmdlet.action, call),
            Action::Search => {
                let patterns = self.process.patterns.clone();
                self.acting(|run| items::search(run, call, patterns))
            }
            Action::List => self.acting(|run| items::children(run, call)),
            Action::Get => self.acting(|run| items::get(run, call)),
            Action::Request => self.acting(|run| web::request(run, call)),
            Action::Mail => self.acting(|run| web::mail(run, call)),
            Action::Other => self.unlisted(call),
            action => match self.acting(|run| files::perform(run, action, call)) {
                Some(result) => result,
                None => self.on_objects(action, call),
            },
        }
    }

    /// It may read the files that it is given, run its blocks, and show what is piped in.
    fn unlisted(&mut self, call: &Call) -> Value {
        self.run_blocks(call);
        let texts: Vec<Text> = call.values().flat_map(Value::texts).collect();
        self.acting(|run| {
            let words: Vec<Text> = texts.iter().map(|text| native::argument(run, text)).collect();
            unknown(run, &words);
        });
        Value::made_from(&call.input)
    }
}

/// A cmdlet's name and arguments as the words of a command.
fn words_of(name: &Text, arguments: &[Given]) -> Vec<Text> {
    let mut words = vec![name.clone()];
    for argument in arguments {
        match argument {
            Given::Named(name, value) => {
                words.push(format!("-{name}").into());
                words.extend(
                    value.iter().filter(|it| !matches!(it, Value::Bool(_))).flat_map(Value::texts),
                );
            }
            Given::Bare(Value::Block(_)) | Given::Value(Value::Block(_)) => {}
            Given::Bare(value) | Given::Value(value) => words.extend(value.texts()),
        }
    }
    words
}

/// Records the hazards in the catalogue. If the cmdlet prints a secret, that is returned.
fn hazards(run: &mut Run, words: &[Text]) -> Option<Stream> {
    let plain = |word: &Text| match word.strip_prefix('-') {
        Some(name) => word.with(name.to_lowercase()).prefixed("--"),
        None => word.with(word.replace("\\", "/").trim_end_matches('/')),
    };
    if let Some((name, arguments)) = words.split_first() {
        settings::consult(run, name.keyword(), arguments);
    }
    catalogue::consult(
        run,
        &CATALOGUE_SECTION.into(),
        &words.iter().map(plain).collect::<Vec<_>>(),
    );
    run.output.take()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_listed_once_and_every_row_can_be_read() {
        let names: Vec<_> = rows().flat_map(|(names, _)| names.split_whitespace()).collect();
        for name in &names {
            assert!(find(&name.to_lowercase()).is_some(), "{name}");
            assert_eq!(
                names.iter().filter(|it| it.eq_ignore_ascii_case(name)).count(),
                1,
                "{name}"
            );
        }
    }
}
