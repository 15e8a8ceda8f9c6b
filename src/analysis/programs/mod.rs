//! What each program does with its words. [`table`] has one entry a program; the other modules
//! hold the code for those that an entry cannot describe.

mod answers;
mod archives;
mod args;
mod awk;
mod catalogue;
mod cmd;
mod consoles;
mod copy;
mod damage;
mod databases;
mod descent;
mod downloads;
mod elsewhere;
mod entry;
mod everyday;
mod filters;
mod find;
mod foreign;
mod formatters;
mod git;
mod grep;
mod hits;
mod http;
mod interpreters;
mod lazy_regex;
mod lookarounds;
mod macos;
mod matching;
mod members;
mod native;
mod one_liners;
mod parts;
mod patch;
mod powershell;
mod prelude;
mod printers;
mod processes;
mod projects;
mod relays;
mod remote;
mod reveals;
mod run;
mod scanning;
mod secrets;
mod sed;
mod services;
mod settings;
mod sieves;
mod steps;
mod sync;
mod system;
mod table;
mod tasks;
mod terminals;
mod uses;
mod wrappers;

pub(super) use args::{Args, OptionStyle};
pub(crate) use catalogue::{Coverage, checks, coverage};
pub(super) use elsewhere::run_at;
pub(super) use git::removed_hooks;
pub(super) use steps::run_code;

use self::entry::Program;
use self::prelude::*;
use crate::analysis::shell::{Shell, ShellState};
use crate::model::{Command, Destination, Kind, Link, Setting};
use crate::system::path;
pub(super) use matching::found_by;

const SYSTEM_DIRECTORIES: &str =
    "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin /run/current-system/sw/bin";
/// Scripts that projects check in to start a tool. They are that tool, not something to follow.
const LAUNCHERS: &str = "gradlew mvnw configure";
const BASIC_TOOLS: &str = "rm rmdir unlink cp mv ln install mkdir touch chmod chown chgrp shred \
    truncate dd tee rsync find bash zsh";

/// A command as rules and reasons may see it: without its secrets. A `known` name is none.
pub(super) fn describe(words: &[Text], known: bool, verb: Option<&Text>, role: Role) -> Command {
    let shown = |word: &Text| if word.secret { Sketch::unknown() } else { word.text.clone() };
    let name = words.first().map(|name| if known { name.text.clone() } else { shown(name) });
    let words = name.into_iter().chain(words.iter().skip(1).map(shown)).collect();
    Command { words, subcommand: verb.map(shown), role, setting: Setting::default() }
}

/// Follows one program, and returns its role.
pub(super) fn run(shell: &mut Shell, words: &[Text], state: &ShellState) -> Role {
    let Some(name) = words.first() else { return Role::Neutral };
    let base = name.base_name();
    let program = table::find(base.keyword());
    let program = program.as_ref();
    // A name that is no program is repeated in the error.
    if program.is_none() && !name.contains('/') {
        shell.deliver_word(name, Destination::Model);
    }
    if shell.mode.in_file && program.is_some() {
        let link = Link::Program(base.keyword().into());
        return shell.through(link, |shell| follow_used(shell, words, program, state));
    }
    follow_used(shell, words, program, state)
}

/// Follows a program, with the words and input that it only uses marked as that.
fn follow_used(
    shell: &mut Shell,
    words: &[Text],
    entry: Option<&Program>,
    state: &ShellState,
) -> Role {
    let Some((name, arguments)) = words.split_first() else { return Role::Neutral };
    let base = table::without_prefix(name.base_name());
    let is_quiet = uses::is_quiet(base.keyword(), arguments);
    let only_reads = entry.is_some_and(|program| program.role == Role::ReadOnly);
    let words = if is_quiet {
        uses::all_marked(words).into()
    } else {
        uses::marked(base.keyword(), words, only_reads)
    };
    match shell.inputs.get(&0).map(|input| &input.stream) {
        Some(input)
            if !input.source.held.is_empty()
                && (is_quiet || uses::takes_input(base.keyword(), arguments)) =>
        {
            shell.fed(input.clone().spent(), |shell| follow(shell, &words, entry, state))
        }
        _ => follow(shell, &words, entry, state),
    }
}

fn follow(shell: &mut Shell, words: &[Text], entry: Option<&Program>, state: &ShellState) -> Role {
    let Some((name, arguments)) = words.split_first() else { return Role::Neutral };
    let position = shell.recorder.effects.len();
    let base = table::without_prefix(name.base_name());
    let mut run = Run::new(shell, state.clone(), base.keyword());
    run.expect_secrets(arguments);
    let is_script = name.contains('/') && by_path(&mut run, name, entry.is_some(), arguments);
    if !base.is_known() {
        if name.source.download {
            run.shell.hazard(Hazard::RemoteCodeExec);
        }
        run.note_limit(name);
        run.shell.opaque("the program that it runs is only known at run time");
    } else if !is_script {
        match entry {
            Some(program) => {
                let most = damage::at_most(base.keyword());
                run.sparing(most, |run| run.apply(program, arguments));
            }
            None => {
                unknown(&mut run, arguments);
                catalogue::guess(&mut run, name, arguments);
            }
        }
    }
    catalogue::consult(&mut run, name, arguments);
    consoles::consult(&mut run, base.keyword(), arguments);
    relays::consult(&mut run, arguments);
    run.note_secrets(arguments);
    projects::consult(&mut run, arguments);
    answers::consult(&mut run, arguments);
    let steered = run.state.steered;
    let (role, subcommand) = run.finish();
    let trusted =
        name.rsplit_once('/').is_none_or(|(directory, _)| among(SYSTEM_DIRECTORIES, &directory));
    let mut effects = shell.recorder.effects.iter().skip(position);
    let acts = |kind: &Kind| match kind {
        // To print a secret changes nothing.
        Kind::Run(_) | Kind::Hazard { hazard: Hazard::SecretPrint, .. } => false,
        Kind::File { op, .. } => matches!(op, Op::Write | Op::Delete),
        _ => true,
    };
    let demoted =
        !trusted || steered || (role == Role::ReadOnly && effects.any(|it| acts(&it.kind)));
    let role = if demoted { Role::Other } else { role };
    let is_described = role != Role::Other || table::says_all_of(base.keyword());
    shell.recorder.passed_over |= !is_described || !trusted || steered;
    let mut command = describe(words, entry.is_some(), subcommand.as_ref(), role);
    // A file that is not a script at all may be run as one, and a lone word in it be a key.
    let is_odd = shell.mode.sourced || name.len() >= 12 || name.contains(char::is_numeric);
    let is_lone = entry.is_none() && arguments.is_empty() && !name.contains('/');
    if shell.mode.in_file && is_lone && is_odd {
        command.words = vec![Sketch::unknown()];
        if name.contains(|c: char| !c.is_ascii_lowercase() && c != '_') {
            shell.echo_sourced();
        }
    }
    command.setting = shell.setting(state);
    shell.ran(position, command);
    role
}

/// Records that a file is executed. Tells whether it was followed as a script.
fn by_path(run: &mut Run, name: &Text, is_known: bool, arguments: &[Text]) -> bool {
    let place = run.place(name);
    run.shell.act(Op::Execute, place.clone(), true);
    let Some(path) = place.known() else { return false };
    if run.shell.overlay.is_from_download(path) {
        run.shell.hazard(Hazard::RemoteCodeExec);
    }
    let directory = path::normalize(path.parent().unwrap_or(path));
    let in_bin = ["bin", "sbin", ".bin", "shims"].iter().any(|bin| directory.ends_with(bin));
    let installed = in_bin && directory.parent() != run.state.cwd.as_path();
    let is_tool =
        (installed && (is_known || catalogue::lists(run.name))) || among(LAUNCHERS, run.name);
    let is_system = among(SYSTEM_DIRECTORIES, &directory.to_string_lossy());
    let made = run.shell.overlay.made(path).is_some();
    (made || !(is_tool || is_system)) && interpreters::by_shebang(run, name, arguments)
}

/// A program that is not in the table may read the files and fetch the URLs that it is given.
fn unknown(run: &mut Run, words: &[Text]) {
    for word in words {
        if catalogue::is_subcommand(run, word) {
            continue;
        }
        run.possibly(Op::Read, &word.with(word.trim_start_matches('@')));
        if let Some((name, value)) = word.split_once('=')
            && !name.contains("://")
        {
            run.possibly(Op::Read, &word.with(value.trim_start_matches('@')));
        }
    }
}

impl Run<'_, '_> {
    fn apply(&mut self, program: &Program, words: &[Text]) {
        let args = Args::parse(program.options, program.style, words);
        // `sort -V` is a filter, and `python -V` is not.
        let asks = |word: &Text| {
            among("--help --version -help -version", word)
                || args.has("version")
                || (word == "-V" && self.shell.input().is_none())
        };
        if matches!(words, [word] if asks(word)) {
            self.role = Role::ReadOnly;
            return;
        }
        if self.only_shows_help(program, &args, words) {
            return;
        }
        self.role = if args.has(program.role_unless) { Role::Other } else { program.role };
        self.dry_run |= args.enables(program.dry_run) || args.has("help");
        let mut options: Vec<_> = args.options.iter().collect();
        options.sort_by_key(|option| option.purpose != "cd");
        for option in options {
            if let (Some(value), Some(usage)) = (&option.value, Use::named(option.purpose)) {
                self.use_as(usage, value);
            }
        }
        if !program.subcommands.is_empty() {
            self.subcommand(program, &args);
            return;
        }
        self.operands(program, &args);
        if let Some(handler) = program.handler {
            handler(self, &args);
        } else if let Some(own) = program.wraps {
            self.exec(args.after(own));
        }
    }

    /// Whether `--help` keeps a wrapper or a basic tool from doing what its other words say.
    fn only_shows_help(&self, program: &Program, args: &Args, words: &[Text]) -> bool {
        if !among(BASIC_TOOLS, self.name) {
            return program.wraps.is_some() && args.has("help");
        }
        // To BSD's tools, an option after a file is one more file.
        let permutes = cfg!(target_os = "linux") && self.variable("POSIXLY_CORRECT").is_none();
        words.first().is_some_and(|first| among("--help --version", first))
            || (permutes && args.has("help version"))
    }

    fn subcommand(&mut self, program: &Program, args: &Args) {
        // The value of an option that is not declared may stand before the subcommand.
        let ends_bare = args.options.last().is_some_and(|option| option.value.is_none());
        let candidates = if ends_bare { 2 } else { 1 };
        let toolchains = args.operands.iter().take_while(|word| word.starts_with('+')).count();
        let mut words = args.operands.iter().enumerate().skip(toolchains).take(candidates);
        let found = words.find_map(|(at, word)| {
            Some((at, entry::described(program.subcommands, word.known()?)?))
        });
        if let Some(handler) = program.handler {
            handler(self, args);
        }
        let at = found.as_ref().map_or(toolchains, |(at, _)| *at);
        self.subcommand = self.subcommand.take().or(args.operands.get(at).cloned());
        match found {
            Some((at, entry)) => {
                self.verb = args.operand(at).to_owned();
                self.apply(&entry, args.after(at + 1));
            }
            None if program.handler.is_some() => {}
            None => unknown(self, args.after(at)),
        }
    }

    fn operands(&mut self, program: &Program, args: &Args) {
        let (switches, switched) = program.switch;
        let uses = if args.has(switches) { switched } else { program.operands };
        let Some(last) = uses.last() else { return };
        if self.dry_run && !program.dry_run.is_empty() {
            return;
        }
        if !program.extensions.is_empty() {
            formatters::sources(self, *last, args, program.extensions);
            return;
        }
        let spares_links = args.has(program.spares_links) && !args.has("H L");
        let (descends, below) = (args.has(program.recursion), walk(Links::Skip));
        for (index, operand) in args.operands.iter().enumerate() {
            match *uses.get(index).unwrap_or(last) {
                Use::Touch if spares_links && self.is_link(operand) => self.replace(operand),
                Use::Touch if descends => _ = self.descend(Op::Write, operand, &below, None),
                Use::List if descends => _ = self.descend(Op::List, operand, &below, None),
                Use::Read if descends => self.read_tree(operand, &below, None),
                usage => self.use_as(usage, operand),
            }
        }
        if *last == Use::List && args.operands.is_empty() {
            self.use_as(Use::List, &".".into());
        }
    }
}
