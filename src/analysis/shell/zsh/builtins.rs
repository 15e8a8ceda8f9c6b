//! The builtins and standard functions that only zsh has.

use super::zmv;
use crate::analysis::shell::builtins::{self, parse};
use crate::analysis::shell::syntax::Sign;
use crate::analysis::shell::{
    Options, Shell, ShellState, States, Stream, Text, Wildcard, among, escapes,
};

const FOLLOWED: &str = "print pushln unsetopt emulate whence nocorrect - zmv zcp zln zargs";
/// These change nothing that is followed.
const INERT: &str = "autoload zmodload zstyle bindkey zle compdef compinit bashcompinit rehash \
    unhash unfunction unlimit add-zsh-hook";
/// Bash takes these reserved words for programs, and runs nothing of their loop.
const LOOPS: &str = "repeat foreach";
/// The module `zsh/files` has these with `zf_` before their names.
const FILE_TOOLS: &str = "rm rmdir mv ln mkdir chmod chown chgrp";

fn file_tool(name: &str) -> Option<&str> {
    name.strip_prefix("zf_").filter(|tool| among(FILE_TOOLS, *tool))
}

pub(in crate::analysis::shell) fn is_builtin(name: &str) -> bool {
    [FOLLOWED, INERT, LOOPS].iter().any(|list| among(list, name)) || file_tool(name).is_some()
}

pub(in crate::analysis::shell) fn builtin(
    shell: &mut Shell,
    name: &str,
    words: &[Text],
    mut state: ShellState,
) -> States {
    shell.note(if among(LOOPS, name) { Sign::Refusal } else { Sign::Spelling });
    match name {
        "print" | "pushln" => {
            print(shell, words, &mut state);
            return vec![state];
        }
        "nocorrect" | "-" => return builtins::command(shell, words, state),
        "emulate" => return emulate(shell, words, state),
        "unsetopt" => set_options(words, false, &mut state.options),
        "whence" => {
            for name in &parse("x=", words).operands {
                shell.print_line(&state.program_path(name, shell.host));
            }
        }
        "zmv" | "zcp" | "zln" => zmv::zmv(shell, name, words, &state),
        "zargs" => zargs(shell, words, &state),
        _ => {
            if let Some(tool) = file_tool(name) {
                shell.program(&[&[tool.into()], words].concat(), &state);
            }
        }
    }
    vec![state.with_status(None)]
}

/// `setopt` and `unsetopt`.
pub(in crate::analysis::shell) fn set_options(words: &[Text], on: bool, options: &mut Options) {
    for word in words {
        options.switch(word.keyword(), on);
    }
}

/// Outside a function, `typeset NAME` and `typeset -m PATTERN` print variables that are set.
pub(in crate::analysis::shell) fn show_variables(
    shell: &mut Shell,
    words: &[Text],
    state: &ShellState,
) {
    let patterns = match words {
        [flag, patterns @ ..] if flag == "-m" => patterns,
        [flag, ..] if flag.starts_with(['-', '+']) => return,
        names => names,
    };
    for pattern in patterns {
        shell.note(Sign::Spelling);
        if shell.is_zsh() && shell.proceeds() {
            let pattern = Wildcard::new(&pattern.filled("*"));
            for name in variable_names(shell, state).iter().filter(|it| pattern.matches(it)) {
                shell.print_variables(&[name.as_str().into()], state);
            }
        }
    }
}

pub(super) fn variable_names(shell: &Shell, state: &ShellState) -> Vec<String> {
    state.variables.keys().cloned().chain(shell.host.var_names().map(str::to_owned)).collect()
}

fn print(shell: &mut Shell, words: &[Text], state: &mut ShellState) {
    let args = parse("f= u= v= C= x= X=", words);
    let operands = args.operands.as_slice();
    let operands = operands.split_first().filter(|(it, _)| *it == "-").map_or(operands, |it| it.1);
    let mut text = match args.value("f") {
        Some(format) => escapes::format(&[std::slice::from_ref(format), operands].concat()),
        None => {
            let separator = if args.has("l c C N") { "\n" } else { " " };
            let line = Text::join(operands, separator);
            let line = if args.has("r R") { line } else { line.with(escapes::decode(&line)) };
            line.suffixed(if args.has("n v") { "" } else { "\n" })
        }
    };
    // These sort the words or leave some out.
    text.loose |= args.has("o O m") && args.has("l");
    shell.spend(text.len());
    match args.value("v") {
        Some(name) => shell.assign_named(name, text, state),
        None if args.has("s S z") => {}
        None if args.value("u").is_some_and(|to| to != "1") => {
            shell.print_error(&Stream::from(text))
        }
        None => shell.print(&text.into()),
    }
}

fn emulate(shell: &mut Shell, words: &[Text], mut state: ShellState) -> States {
    let args = parse("", words);
    let Some((emulated, rest)) = args.operands.split_first() else { return vec![state] };
    let (before, is_posix) = (state.options, emulated != "zsh");
    (state.options.splits_words, state.options.ksharrays) = (is_posix, is_posix);
    let flags = parse("o= c=", rest);
    for option in flags.values("o") {
        state.options.switch(option.keyword(), true);
    }
    let Some(code) = flags.value("c") else { return vec![state] };
    let states = shell.evaluate(code, state);
    states.into_iter().map(|after| ShellState { options: before, ..after }).collect()
}

/// `zargs OPTION.. -- ITEM.. -- COMMAND..` is `xargs` with its items as words.
fn zargs(shell: &mut Shell, words: &[Text], state: &ShellState) {
    let parts: Vec<&[Text]> = words.splitn(3, |word| word == "--").collect();
    let (options, items, command): (&[Text], &[Text], &[Text]) = match parts[..] {
        [options, items, command] => (options, items, command),
        [options, items] if options.iter().all(|word| word.starts_with('-')) => {
            (options, items, &[])
        }
        [items, command] => (&[], items, command),
        _ => return,
    };
    let xargs = [&["xargs".into(), "-0".into()], options, command].concat();
    shell.fed(items.iter().map(Stream::line).collect(), |shell| shell.program(&xargs, state));
}
