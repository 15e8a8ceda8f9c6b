//! `tmux`, `screen` and `expect`, which start commands in a terminal or type them into one.

use super::interpreters;
use super::prelude::*;

const TMUX_STARTS: &str = "new new-session new-window neww split-window splitw respawn-pane \
    respawnp respawn-window respawnw run-shell run display-popup popup pipe-pane pipep";
const TMUX_OPTIONS: &str = "s= n= t= c= x= y= e= l= F= w= h=attached T=";

pub(super) fn tmux(run: &mut Run, args: &Args) {
    for command in args.operands.split(|word| word == ";") {
        let Some((verb, words)) = command.split_first() else { continue };
        if among("send-keys send", verb) {
            typed(run, &keys(&Args::parse("t= N= c=", OptionStyle::Ordered, words)));
        } else if among(TMUX_STARTS, verb) {
            start(run, &Args::parse(TMUX_OPTIONS, OptionStyle::Ordered, words));
        } else if among("if-shell if", verb) {
            let args = Args::parse("t=", OptionStyle::Ordered, words);
            run.use_each(Use::Shell, args.operands.first());
        }
    }
}

/// A shell in a new window gets no input but what a later call types, which is judged then.
fn in_window(run: &mut Run, inner: impl FnOnce(&mut Run)) {
    let (state, name) = (run.state.clone(), run.name);
    run.shell.fed(Stream::default(), |shell| inner(&mut Run::new(shell, state, name)));
}

/// One word is a line for the shell, and several are a program with its arguments.
fn start(run: &mut Run, args: &Args) {
    let outer = run.state.cwd.clone();
    run.use_each(Use::Directory, args.value("c"));
    match args.operands.as_slice() {
        [line] => in_window(run, |run| run.script(line)),
        words => in_window(run, |run| _ = run.exec(words)),
    }
    run.state.cwd = outer;
}

/// What `send-keys` types. A key that is named and writes no text starts a new line.
fn keys(args: &Args) -> Text {
    let key = |word: &Text| match word.keyword() {
        _ if args.has("l") => word.clone(),
        "Space" => " ".into(),
        "Enter" | "KPEnter" | "Escape" => "\n".into(),
        name if name.starts_with("C-") || name.starts_with("M-") => "\n".into(),
        _ => word.clone(),
    };
    Text::join(&args.operands.iter().map(key).collect::<Vec<_>>(), "")
}

/// The window may hold another program than a shell, so text with an open quote is no command.
fn typed(run: &mut Run, text: &Text) {
    if text.known().is_none_or(|text| shellwords::split(text).is_ok()) {
        run.script(text);
    }
}

/// Of a Tcl script, only what it plainly spawns is followed.
pub(super) fn expect(run: &mut Run, args: &Args) {
    let mut scripts: Vec<Text> = args.values("c").cloned().collect();
    match args.operands.first() {
        Some(file) if file != "-" => scripts.push(run.consult(file)),
        _ => scripts.extend(run.piped_script(&limits::SOURCE)),
    }
    if !args.has("c") || !args.operands.is_empty() {
        interpreters::other(run, args);
    }
    let commands = scripts.iter().filter_map(|it| it.known()).flat_map(|it| it.split([';', '\n']));
    for line in commands.filter_map(|command| command.trim().strip_prefix("spawn ")) {
        let line = Text::from(line.trim_start().trim_start_matches("-noecho"));
        run.leniently(|run| in_window(run, |run| typed(run, &line)));
    }
}

pub(super) fn screen(run: &mut Run, args: &Args) {
    match args.operands.as_slice() {
        [verb, text, ..] if args.has("X") && verb == "stuff" => {
            typed(run, &text.with(escapes::decode(text).replace("^M", "\n")));
        }
        [verb, command @ ..] if args.has("X") && among("exec screen", verb) => {
            _ = run.exec(command)
        }
        // These take the name of a session. `-ls` reads as `-l -s`.
        _ if args.has("X Q r R x l w") || (args.has("d D") && !args.has("m")) => {}
        command => in_window(run, |run| _ = run.exec(command)),
    }
}
