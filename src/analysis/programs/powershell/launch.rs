//! How PowerShell is started: its own options, and where its code comes from.

use base64::Engine;

use super::value::decoded;
use super::{Given, Process, Session, Value};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

/// The options that matter or take a value. Each may be cut short, and the first that fits counts.
const OPTIONS: &str = "command commandwithargs cwa file encodedcommand ec executionpolicy ep \
    windowstyle workingdirectory wd outputformat of inputformat if configurationname settingsfile \
    psconsolefile custompipename version help ?";

/// Follows the code of a tool call.
pub(in crate::analysis::programs) fn run_source(run: &mut Run, code: &Text) {
    start(run, |session| session.evaluate_code(code));
}

fn start(run: &mut Run, inner: impl FnOnce(&mut Session)) {
    run.print(&Stream::default());
    // No call is granted for what PowerShell would do: a profile may give any name a new meaning.
    run.shell.recorder.passed_over = true;
    let mut process = Process::new(run.state.clone());
    let input = run.shell.input();
    run.shell.nested(|shell| {
        let mut session = Session { shell, process: &mut process };
        session.set("input", input.map_or(Value::Null, Value::from));
        inner(&mut session);
    });
}

/// `pwsh` and `powershell`.
pub(in crate::analysis::programs) fn launch(run: &mut Run, raw: &Args) {
    let mut words = raw.after(0);
    while let Some((first, rest)) = words.split_first()
        && let Some(name) = option_name(first)
    {
        words = rest;
        let known = OPTIONS.split_ascii_whitespace().find(|option| option.starts_with(&name));
        match (known, rest.first()) {
            (Some("command" | "file"), Some(dash)) if dash == "-" => words = &[],
            (Some("command"), _) => return run_source(run, &Text::join(rest, " ")),
            (Some("commandwithargs" | "cwa"), Some(code)) => return run_source(run, code),
            (Some("file"), _) => return file(run, rest),
            (Some("encodedcommand" | "ec"), Some(code)) => {
                return run_source(run, &decode(code).unwrap_or_else(|| code.blank()));
            }
            (Some("version"), None) | (Some("help" | "?"), _) => return,
            (Some(option), Some(value)) => {
                if among("workingdirectory wd", option) {
                    run.use_as(Use::Directory, &native::path(run, value));
                }
                words.split_off_first();
            }
            _ => {}
        }
    }
    match words.first() {
        Some(first) if first != "-" && run.name.starts_with("pwsh") && !first.contains(' ') => {
            file(run, words)
        }
        Some(first) if first != "-" => run_source(run, &Text::join(words, " ")),
        _ => match run.shell.input() {
            Some(input) => {
                let mut code = decoded(&input, &run.shell.overlay, &limits::SOURCE);
                code.secret &= !input.is_verbatim();
                run_source(run, &code);
            }
            None => run.shell.opaque("it starts an interactive session"),
        },
    }
}

fn option_name(word: &Text) -> Option<String> {
    let name = word.known()?.strip_prefix(['-', '/'])?.trim_start_matches(['-', '/']);
    let is_name = name == "?" || (!name.is_empty() && name.chars().all(char::is_alphabetic));
    if is_name { Some(name.to_lowercase()) } else { None }
}

fn decode(code: &Text) -> Option<Text> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(code.known()?).ok()?;
    Some(code.with(encoding_rs::UTF_16LE.decode(&bytes).0.into_owned()))
}

/// `words` are a script and its arguments.
fn file(run: &mut Run, words: &[Text]) {
    let Some((script, words)) = words.split_first() else { return };
    let given = |word: &Text| match word.known().and_then(|it| it.strip_prefix('-')) {
        Some(name) if name.starts_with(char::is_alphabetic) => match name.split_once(':') {
            Some((name, "$false")) => Given::Named(name.to_owned(), Some(Value::Bool(false))),
            Some((name, value)) => Given::Named(name.to_owned(), Some(word.with(value).into())),
            None => Given::Named(name.to_owned(), None),
        },
        _ => Given::Value(word.clone().into()),
    };
    let (script, arguments) = (native::path(run, script), words.iter().map(given).collect());
    start(run, |session| session.script(&script, arguments, None, false));
}
