//! Hands source in another language to its analysis, and takes the steps that come back.

use std::rc::Rc;

use super::interpreters::{GivenCode, first_file};
use super::run::{Run, walk};
use super::{copy, powershell, processes, reveals};
use crate::analysis::code::rerun::Rerun;
use crate::analysis::code::{Deed, Script};
use crate::analysis::shell::{Mode, Provenance, Shell, ShellState, Site, Stream, Text};
use crate::model::{Damage, Data, Effect, Hazard, Kind, Language, Op, Sketch, Target};
use crate::system::{Links, Tree};

pub(in crate::analysis) fn run_code(
    shell: &mut Shell,
    language: Language,
    source: &str,
    state: ShellState,
) {
    let code = GivenCode { text: source.into(), file: None };
    let mut run = Run::new(shell, state, "");
    // A notebook shows the value of a cell.
    run.prints_result = true;
    match language {
        Language::PowerShell => powershell::run_source(&mut run, &code.text),
        _ => interpret(&mut run, language, &code, &[]),
    }
    run.finish();
}

/// Follows code that a client or console runs.
pub(super) fn interpret_inline(run: &mut Run, language: Language, text: Text) {
    if text.source.download {
        run.shell.hazard(Hazard::RemoteCodeExec);
    }
    interpret(run, language, &GivenCode { text, file: None }, &[]);
}

pub(super) fn interpret(run: &mut Run, language: Language, code: &GivenCode, arguments: &[Text]) {
    let known = |word: &Text| if word.secret { None } else { word.known().map(str::to_owned) };
    // The code is shown the variables that the command has set; one that is not known is empty.
    let mut host = run.shell.host.clone();
    for name in run.state.variables.keys().filter(|name| code.text.contains(name.as_str())) {
        let value = run.variable(name).unwrap_or_default();
        let value = first_file(run, &value, &[""]).map_or(value, |file| run.state.cwd.child(&file));
        host = host.with_var(name, known(&value).unwrap_or_default());
    }
    let script = Rc::new(Script {
        language,
        text: run.shell.overlay.blur(&code.text).text,
        file: code.file.as_ref().and_then(|file| Some(run.place(file).known()?.to_owned())),
        args: arguments.iter().map(known).collect(),
        cwd: run.shell.overlay.blur(&run.state.cwd).text,
        fed_download: run.shell.input().is_some_and(|input| input.source.download),
        host,
        prints_result: run.prints_result,
        budget: run.shell.overlay.budget.renewed(),
    });

    // What a script does with names that are not known is left out of its steps.
    run.shell.recorder.passed_over = true;
    let outer = run.shell.mode;
    run.shell.mode = Mode { in_file: true, ..outer };
    let mut has_fetched = false;
    for step in script.steps() {
        // What inline code writes just after a request is taken to be the answer.
        if let (Deed::File(Op::Write, path), None, true) = (&step, &code.file, has_fetched) {
            let place = run.place(&path.clone().into());
            run.shell.store(&place, Stream::unknown(Provenance::download()), false);
        }
        has_fetched = matches!(step, Deed::Request(..));
        let first = run.shell.recorder.effects.len();
        let is_guess = matches!(step, Deed::Guess(..));
        take_step(run, step, &script, code.text.secret);
        if is_guess {
            run.doubt(first);
        }
    }
    run.shell.mode = outer;
    if code.file.is_none() {
        processes::note_fork_bomb(run, &code.text);
    }
    run.output = None;
    // A value that the shell has put into the code is not followed through it.
    if ["print", "log(", "stdout"].iter().any(|call| code.text.contains(*call)) {
        run.echoed.append(&Stream::from(code.text.blank()).traced());
    }
    // What a script does with an argument is often out of sight, behind an option parser.
    if code.file.is_some() {
        super::unknown(run, arguments);
    }
}

fn take_step(run: &mut Run, step: Deed, script: &Rc<Script>, secret: bool) {
    let text = |text: Sketch| Text { secret, ..text.into() };
    let into = |run: &Run, from: &Text, to: Text| {
        let is_inside = run.is_directory(&to) && !run.is_directory(from);
        if is_inside { to.child(&from.base_name()) } else { to }
    };
    let below = |op| walk(if op == Op::Delete { Links::Keep } else { Links::Open });
    match step {
        Deed::File(Op::Read, path) => {
            run.read(&text(path));
            // The code says what it lets out.
            run.use_up();
        }
        Deed::Loads(path) => run.load(&text(path)),
        Deed::Reveal(secret, outlet) => {
            // Only a stored script may name variables that are set elsewhere.
            let in_file = std::mem::replace(&mut run.shell.mode.in_file, script.file.is_some());
            let content = reveals::content(run, secret);
            run.shell.mode.in_file = in_file;
            reveals::reveal(run, content, outlet);
        }
        Deed::File(op, path) | Deed::Guess(op, path) => {
            let follows = op != Op::Delete;
            run.shell.act(op, run.shell.place(&text(path), follows, &run.state), follows);
        }
        Deed::Stray => run.shell.emit(Effect::certain(Kind::Stray)),
        Deed::Amends(path) => amend(run, &text(path)),
        Deed::Tree(op, path) => drop(run.descend(op, &text(path), &below(op), None)),
        Deed::Among(op, directory) => {
            // With its last slash, a link to the directory is followed.
            let root = Text::from(directory.join("").as_path());
            let rerun = Rerun::new(Rc::clone(script), op, directory);
            run.descend(op, &root, &Tree { selector: Some(Rc::new(rerun)), ..below(op) }, None);
        }
        Deed::Copy(from, to) => {
            let from = text(from);
            copy::copy(run, &from, &into(run, &from, text(to)), Some(&walk(Links::Follow)));
        }
        Deed::Move(from, to) => {
            let from = text(from);
            copy::rename(run, &from, &into(run, &from, text(to)));
        }
        Deed::Request(method, url) => run.download(method.as_deref(), &text(url)),
        Deed::SendText(data, to) => run.shell.send(&data.into(), Data::Text, to.map(text).as_ref()),
        Deed::SendFile(path, to) => {
            let content = run.read(&text(path)).spent();
            run.use_up();
            run.shell.send_stream(&content, to.map(text).as_ref());
        }
        Deed::Shell(line) => {
            let cwd = run.state.cwd.as_path().map(Into::into);
            let outer = std::mem::replace(&mut run.shell.recorder.script_cwd, cwd);
            run.leniently(|run| run.script(&text(line)));
            run.shell.recorder.script_cwd = outer;
        }
        Deed::ServerShell(line) => run.remotely(Site::Server, |run| run.script(&text(line))),
        Deed::Hazard(hazard, what) => run.shell.hazard_of(hazard, what),
        Deed::RunsDownload => run.shell.hazard(Hazard::RemoteCodeExec),
        Deed::Unreadable(exceeded) => run.shell.passed_limit(exceeded),
    }
}

/// The latest write of this file leaves most of what it holds.
fn amend(run: &mut Run, file: &Text) {
    let place = run.place(file);
    let is_write = |kind: &Kind| match kind {
        Kind::File { op: Op::Write, target: Target::Path(path) } => Some(&**path) == place.known(),
        _ => false,
    };
    if let Some(write) = run.shell.recorder.effects.iter_mut().rfind(|it| is_write(&it.kind)) {
        write.damage = Damage::Slight;
    }
}
