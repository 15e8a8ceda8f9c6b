//! The commands that the shell runs itself, because they change or show its own state.

use std::rc::Rc;

use super::state::{Course, Trap};
use super::syntax::{ShellKind, Sign};
use super::{
    Mode, Shell, ShellState, States, Stream, Text, among, directories, escapes, lines, variables,
    zsh,
};
use crate::analysis::programs::{self, Args, OptionStyle};
use crate::model::{Command, Gap, Role, Setting};

/// These change nothing that is followed, and print what is not known.
const INERT: &str = "wait jobs hash umask ulimit times unalias disown help caller complete";

impl Shell<'_> {
    /// Runs a builtin or a program, never a function.
    pub(crate) fn execute(&mut self, words: &[Text], mut state: ShellState) -> States {
        let [name, arguments @ ..] = words else { return vec![state] };
        let (name, position) = (name.keyword(), self.recorder.effects.len());
        self.recorder.follows_failure = state.status == Some(false);
        let is_negated = std::mem::take(&mut self.recorder.is_negated);
        self.recorder.follows_success = self.mode.uncertain && state.status == Some(!is_negated);
        if let Some((log, _)) = &self.recorder.branches {
            log.next_command(state.status);
        }
        state.status = Some(true);
        // Of the builtins, only these run a file that a rule may name.
        let setting =
            if matches!(name, "source" | ".") { self.setting(&state) } else { Setting::default() };
        let states = match name {
            "cd" | "chdir" => directories::cd(self, arguments, state),
            "pushd" | "popd" | "dirs" => directories::stack(self, name, arguments, state),
            "eval" => eval(self, arguments, state),
            "source" | "." => source(self, arguments, state),
            "command" | "builtin" | "exec" | "noglob" => command(self, arguments, state),
            _ if self.mode.shell != ShellKind::Bash && zsh::is_builtin(name) => {
                zsh::builtin(self, name, arguments, state)
            }
            _ if run_in_place(self, name, arguments, &mut state) => vec![state],
            _ => {
                self.program(words, &state);
                let status = if name == "which" { finds(self, arguments, &state) } else { None };
                return vec![state.with_status(status)];
            }
        };
        // `hash -p` makes a name stand for another program.
        let rebinds = name == "hash" && arguments.iter().any(|word| word == "-p");
        let role = if rebinds { Role::Other } else { Role::Neutral };
        self.ran(position, Command { setting, ..programs::describe(words, true, None, role) });
        states
    }
}

/// Runs a builtin that cannot branch, and tells whether `name` is one.
fn run_in_place(shell: &mut Shell, name: &str, words: &[Text], state: &mut ShellState) -> bool {
    match (name, words) {
        (":" | "true", _) => {}
        ("false", _) => state.status = Some(false),
        ("[" | "[[", [inside @ .., _]) | ("test" | "[" | "[[", inside) => {
            state.status = shell.test(inside, name == "[[", state);
        }
        ("echo", _) => echo(shell, words),
        ("printf", _) => printf(shell, words, state),
        ("pwd", _) => directories::pwd(shell, words, state),
        _ if among(variables::DECLARATIONS, name) => variables::declare(shell, name, words, state),
        ("unset", _) => variables::unset(shell, words, state),
        ("set", []) => shell.print_variables(&[], state),
        ("set" | "shopt", _) => variables::set(shell, name, words, state),
        ("setopt", _) => {
            shell.note(Sign::Spelling);
            zsh::set_options(words, true, &mut state.options);
        }
        ("shift", _) => variables::shift(words, state),
        ("getopts", _) => variables::getopts(words, state),
        ("let", _) => calculate(shell, words, state),
        ("read", _) => lines::read(shell, words, state),
        ("mapfile" | "readarray", _) => lines::mapfile(shell, words, state),
        ("break" | "continue" | "return" | "exit", _) => leave(name, words, state),
        ("trap", _) => trap(shell, words, state),
        ("alias", _) => alias(shell, words),
        ("type", _) => locate(shell, words, state),
        ("compgen", _) => compgen(shell, words, state),
        _ if among(INERT, name) => {
            // In zsh, `hash -d NAME=PATH` gives a directory the name `~NAME`.
            if name == "hash" && words.iter().any(|word| word.contains('=')) {
                shell.note(Sign::Spelling);
            }
            shell.print_line(&Text::unknown());
            state.status = None;
        }
        _ => return false,
    }
    true
}

pub(super) fn parse(options: &'static str, words: &[Text]) -> Args {
    Args::parse(options, OptionStyle::Ordered, words)
}

fn echo(shell: &mut Shell, words: &[Text]) {
    let is_option = |word: &&Text| {
        let letters = word.keyword().strip_prefix('-').unwrap_or("");
        !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let text = Text::join(words, " ");
    // That of zsh decodes escapes unless it is told not to.
    let decodes = has('e') || (shell.is_zsh() && !has('E'));
    if shell.output.is_some() && !decodes && text.contains('\\') {
        shell.note(Sign::Meaning);
    }
    let text = if decodes { text.with(escapes::decode(&text)) } else { text };
    shell.print(&text.suffixed(if has('n') { "" } else { "\n" }).into());
}

fn printf(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let (variable, words) = match words {
        [flag, name, rest @ ..] if flag == "-v" => (Some(name), rest),
        [flag, rest @ ..] if flag == "--" => (None, rest),
        _ => (None, words),
    };
    let text = escapes::format(words);
    shell.spend(text.len());
    match variable {
        Some(name) => shell.assign_named(name, text, state),
        None => shell.print(&text.into()),
    }
}

fn calculate(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    state.status = None;
    for word in words {
        state.status = shell.calculate(word, state).map(|value| value != 0);
    }
}

fn leave(name: &str, words: &[Text], state: &mut ShellState) {
    let number = words.first().and_then(|word| word.number::<usize>());
    state.flow = match name {
        "break" => Course::Break(number.unwrap_or(1)),
        "continue" => Course::Continue(number.unwrap_or(1)),
        "return" => Course::Return,
        _ => Course::Exit,
    };
    state.status = number.map(|code| code == 0);
}

fn eval(shell: &mut Shell, words: &[Text], state: ShellState) -> States {
    let code = Text::join(words.iter().skip_while(|word| *word == "--"), " ");
    if code.gaps().any(|gap| gap == Gap::Any) {
        shell.opaque("the code that it runs is only known at run time");
    }
    shell.evaluate(&code, state)
}

/// Scripts that only set up a toolchain, wherever that is installed.
const ACTIVATING: &str = "activate nvm.sh conda.sh mamba.sh asdf.sh chruby.sh sdkman-init.sh";

fn source(shell: &mut Shell, words: &[Text], state: ShellState) -> States {
    let operands = parse("", words).operands;
    let Some((path, arguments)) = operands.split_first() else { return vec![state] };
    let Some(content) = shell.script(path, &state) else { return vec![state.with_status(None)] };
    if !path.is_known() && !path.source.download && among(ACTIVATING, &path.base_name()) {
        return vec![state.with_status(None)];
    }
    let mut inner = state.clone();
    inner.set("BASH_SOURCE", path.clone());
    if !arguments.is_empty() {
        inner.set_positional(arguments);
    }
    // Code that the command itself supplies is held to the same standard as the command.
    let place = shell.place(path, true, &state);
    let is_given = place.known().is_some_and(|path| shell.overlay.made(path).is_none());
    let sourced = is_given && !path.starts_with("/dev/");
    let outer = std::mem::replace(&mut shell.sourcing, content.source.held.clone());
    let kind = if zsh::owns(path) { ShellKind::Zsh } else { shell.mode.shell };
    let follow = |shell: &mut Shell| shell.evaluate_file(Some(path), &content, sourced, inner);
    let mut states = shell.in_mode(Mode { shell: kind, ..shell.mode }, follow);
    shell.sourcing = outer;
    for after in &mut states {
        after.restore("BASH_SOURCE", state.own("BASH_SOURCE").cloned());
        after.resume();
        after.status = None;
        if !arguments.is_empty() {
            after.arguments = state.arguments.clone();
        }
    }
    states
}

/// The status of a search for programs. One that is missing here may be on the agent's `PATH`.
fn finds(shell: &Shell, names: &[Text], state: &ShellState) -> Option<bool> {
    let [name] = names else { return None };
    if shell.mode.remote || !name.is_known() {
        return None;
    }
    let path = state.program_path(name, shell.host);
    if path.as_path().is_some_and(|path| shell.overlay.exists(path)) { Some(true) } else { None }
}

pub(super) fn command(shell: &mut Shell, words: &[Text], state: ShellState) -> States {
    let args = parse("a=", words);
    if args.has("v V") {
        for name in &args.operands {
            shell.print_line(&state.program_path(name, shell.host));
        }
        let status = finds(shell, &args.operands, &state);
        return vec![state.with_status(status)];
    }
    let followed = shell.nested(|shell| shell.execute(&args.operands, state.clone()));
    followed.unwrap_or_else(|| vec![state])
}

fn locate(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("", words);
    match args.operands.first() {
        Some(name) if args.has("p P") => shell.print_line(&state.program_path(name, shell.host)),
        _ => shell.print_line(&Text::unknown()),
    }
    state.status = None;
}

fn compgen(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("A= C= F= G= P= S= W= X= o=", words);
    if let Some(list) = args.value("W") {
        shell.expand_again(list, state);
    }
    if let Some(line) = args.value("C") {
        shell.process(|shell| shell.evaluate(line, state.clone()));
    }
    let names = args.value("G").map_or(vec![Text::unknown()], |glob| shell.globbed(glob, state));
    shell.print(&names.iter().map(Stream::line).collect());
    state.status = None;
}

/// The action is followed when the shell ends, with the variables that it has then. Any other
/// signal may also come at once.
fn trap(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let operands = parse("", words).operands;
    let Some((action, signals)) = operands.split_first() else { return };
    for signal in signals {
        let signal = signal.keyword();
        let is_final = among("EXIT 0 RETURN", &signal.to_uppercase());
        let traps = Rc::make_mut(&mut state.traps);
        traps.retain(|trap| !is_final || trap.level != shell.level || trap.signal != signal);
        let trap = Trap { level: shell.level, signal: signal.to_owned(), action: action.clone() };
        if !matches!(action.known(), Some("" | "-")) && !traps.contains(&trap) {
            traps.push(trap);
            if !is_final || shell.mode.untaken {
                let mode = Mode { lenient: true, uncertain: true, ..shell.mode };
                let follow = |shell: &mut Shell| shell.evaluate(action, state.clone());
                shell.capture(|shell| shell.in_mode(mode, follow));
            }
        }
    }
}

fn alias(shell: &mut Shell, words: &[Text]) {
    for word in words {
        if let Some((name, value)) = word.split_once('=')
            && let Some(name) = name.known()
        {
            shell.aliases.insert(name.to_owned(), word.with(value));
        }
    }
}
