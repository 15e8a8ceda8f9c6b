//! Shells and language interpreters: finds their code, and follows it.

use std::io::Read;

use super::prelude::*;
use super::scanning::until;
use super::steps::interpret;
use super::{foreign, one_liners, sed, table, unknown};
use crate::analysis::shell::Shell;
use crate::analysis::shell::syntax::ShellKind;
use crate::model::Language;

/// Code, and the path of the script that it is from.
pub(super) struct GivenCode {
    pub(super) text: Text,
    pub(super) file: Option<Text>,
}

/// The script that is taken off `operands` and its path, or else standard input.
fn script_or_input(run: &mut Run, operands: &mut &[Text]) -> Option<(Stream, Option<Text>)> {
    if let Some(script) = operands.split_off_first().filter(|script| *script != "-") {
        return Some((run.shell.script(script, &run.state)?, Some(script.clone())));
    }
    if run.shell.input().is_none() {
        run.shell.opaque("it starts an interactive session");
    }
    Some((run.shell.input()?, None))
}

/// To a command rule, `bash < x.sh` and `cat x.sh | bash` are `bash x.sh` too.
fn note_fed_script(run: &mut Run, content: &Stream, arguments: &[Text]) {
    let ([Target::Path(file)], true) = (content.source.files(), content.is_verbatim()) else {
        return;
    };
    let words = [&[run.name.into(), Text::from(&**file)], arguments].concat();
    let mut command = super::describe(&words, true, None, Role::Neutral);
    command.setting = run.shell.setting(&run.state);
    run.shell.ran(run.shell.recorder.effects.len(), command);
}

/// The code of such a script, if there is any to follow.
fn stored_code(run: &mut Run, operands: &mut &[Text]) -> Option<GivenCode> {
    let (content, file) = script_or_input(run, operands)?;
    if file.is_none() {
        note_fed_script(run, &content, operands);
    }
    let mut text = content.text(&run.shell.overlay, &limits::SOURCE);
    text.secret &= !content.is_verbatim();
    Some(GivenCode { text, file })
}

/// Follows code that is given in words.
fn inline(run: &mut Run, language: Language, text: Text, arguments: &[Text]) {
    if run.shell.is_readable(&text) {
        interpret(run, language, &GivenCode { text, file: None }, arguments);
    }
}

/// Follows the script that `operands` start with, or else standard input.
fn stored(run: &mut Run, language: Language, mut operands: &[Text]) {
    let Some(code) = stored_code(run, &mut operands) else { return };
    let outer = run.shell.recorder.origin.clone();
    if run.shell.is_readable(&code.text) {
        if let Some(file) = &code.file {
            run.shell.recorder.origin = outer.then(file.as_script());
        }
        interpret(run, language, &code, operands);
    }
    run.shell.recorder.origin = outer;
}

/// Follows the code in the options `names`, or else that of a script.
fn follow(run: &mut Run, language: Language, args: &Args, names: &str) {
    match args.value(names) {
        Some(_) => inline(run, language, Text::join(args.values(names), "\n"), &args.operands),
        None => stored(run, language, &args.operands),
    }
}

pub(super) fn shell(run: &mut Run, raw: &Args) {
    let kind = if run.name.starts_with("zsh") { ShellKind::Zsh } else { ShellKind::Bash };
    let outer = std::mem::replace(&mut run.shell.mode.shell, kind);
    start_shell(run, raw);
    run.shell.mode.shell = outer;
}

fn start_shell(run: &mut Run, raw: &Args) {
    // `+x` turns an option off, which makes no difference here.
    let dashed = |word: &Text| match word.keyword().strip_prefix('+') {
        Some(letters) if letters.chars().all(|c| c.is_ascii_alphabetic()) => {
            word.with(format!("-{letters}"))
        }
        _ => word.clone(),
    };
    let words: Vec<Text> = raw.operands.iter().map(dashed).collect();
    let args = Args::parse("o= O= rcfile= init-file=", OptionStyle::Ordered, &words);
    let mut state = run.state.clone();
    (state.options, state.hidden) = Default::default();
    for file in args.values("rcfile init-file") {
        run.note_run_of(file);
    }
    for option in args.values("O") {
        state.options.switch(option.keyword(), true);
    }
    if run.shell.mode.shell == ShellKind::Zsh {
        // It takes any option as `-o NAME` or as `--NAME`.
        for option in &args.options {
            let name = option.value.as_ref().map_or(&*option.name, Text::keyword);
            state.options.switch(&name.replace('-', ""), true);
        }
    }
    let traces = args.has("x") || args.values("o").any(|option| option == "xtrace");
    state.options.xtrace = traces && !raw.operands.iter().any(|word| among("+x +o", word));
    if args.has("c command") {
        if args.has("n") {
            run.role = Role::ReadOnly;
        } else if let Some((line, arguments)) = args.operands.split_first() {
            let arguments = if arguments.is_empty() { &[run.name.into()] } else { arguments };
            state.arguments = Rc::new(arguments.to_vec());
            run.state = state;
            run.script(line);
        }
        return;
    }
    let from_input = [&["-".into()], args.after(0)].concat();
    let mut arguments = if args.has("s") { &from_input } else { args.after(0) };
    let Some((content, file)) = script_or_input(run, &mut arguments) else { return };
    if args.has("n") {
        run.role = Role::ReadOnly;
        return;
    }
    let name = file.clone().unwrap_or_else(|| run.name.into());
    state.set("BASH_SOURCE", name.clone());
    state.arguments = Rc::new([&[name], arguments].concat());
    run.print(&Stream::default());
    let evaluate = |shell: &mut Shell| shell.evaluate_file(file.as_ref(), &content, false, state);
    if file.is_some() {
        run.role = Role::Other;
        run.shell.process(evaluate);
    } else {
        note_fed_script(run, &content, arguments);
        run.shell.fed(Stream::default(), |shell| shell.process(evaluate));
    }
}

/// As much of a file as the kernel looks at to learn how it is run.
fn head(path: &Path) -> Text {
    let mut start = Vec::new();
    // A file that cannot be read is taken for a shell script, whose code is then unresolved.
    _ = files::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    String::from_utf8_lossy(&start).into_owned().into()
}

/// The same for a file that the command may have made.
fn first_text(run: &mut Run, path: &Path) -> Text {
    let overlay = &run.shell.overlay;
    if overlay.made(path).is_none() {
        return head(&overlay.original(path));
    }
    let text = overlay.content(path).text(overlay, &limits::SOURCE);
    // A copy of a compiled program is often too long to read, and hides no script.
    let is_binary = |it: &Target| matches!(it, Target::Path(path) if head(path).contains('\0'));
    if !text.source.files().first().is_some_and(is_binary) {
        run.note_limit(&text);
    }
    text
}

/// Follows a file that is run by its path, and tells whether it is a script.
pub(super) fn by_shebang(run: &mut Run, path: &Text, arguments: &[Text]) -> bool {
    let (FilePlace::Known(real), true) = (run.place(path), run.exists(path)) else { return false };
    let start = first_text(run, &real);
    let is_text = start.is_known() || start.source.download || start.starts_with("#!");
    if !is_text || start.contains('\0') {
        return false;
    }
    let usual = match path.to_lowercase().after_last('.').known() {
        Some("bat" | "cmd") => "cmd /c",
        Some("zsh") => "zsh",
        _ => "sh",
    };
    let line = start.start().strip_prefix("#!").map_or(usual, |rest| until(rest, '\n').0);
    let is_env = |word: &&str| word.ends_with("/env") || *word == "-S";
    let mut words = line.split_whitespace().skip_while(is_env).map(Text::from);
    let Some(name) = words.next().map(|path| path.base_name()) else { return false };
    let Some(program) = table::find(name.keyword()) else { return false };
    let words: Vec<Text> = words.chain([path.clone()]).chain(arguments.iter().cloned()).collect();
    run.shell.nested(|shell| {
        let mut inner = Run::new(shell, run.state.clone(), name.keyword());
        inner.apply(&program, &words);
        inner.finish()
    });
    run.print(&Stream::default());
    true
}

pub(super) fn python(run: &mut Run, raw: &Args) {
    // `-c` and `-m` end the interpreter's own options.
    let is_cluster = |it: &Text| it.starts_with('-') && !it.starts_with("--") && it.len() < 6;
    let end = raw.operands.iter().position(|word| is_cluster(word) && word.ends_with(['c', 'm']));
    let count = raw.operands.len();
    let (own, rest) = raw.operands.split_at(end.map_or(count, |at| count.min(at + 2)));
    let mut args = Args::parse("c= m= W= X=", OptionStyle::Ordered, own);
    args.operands.extend_from_slice(rest);
    if let Some(module) = args.value("m") {
        run.subcommand = Some(module.clone());
        match (table::module(module.keyword()), module_file(run, module)) {
            (_, Some(file)) => stored(run, Language::Python, &[&[file], args.after(0)].concat()),
            (Some(program), None) => run.apply(&program, &args.operands),
            (None, None) => unknown(run, &args.operands),
        }
        run.role = Role::Other;
    } else if !args.has("V h") {
        follow(run, Language::Python, &args, "c");
    }
}

pub(super) fn first_file(run: &Run, stem: &Text, endings: &[&str]) -> Option<Text> {
    endings.iter().map(|ending| stem.suffixed(*ending)).find(|file| run.is_file(file))
}

/// The file of a module in the working directory, which comes before the library.
fn module_file(run: &Run, module: &Text) -> Option<Text> {
    first_file(run, &module.with(module.replace(".", "/")), &[".py", "/__main__.py"])
}

/// `python -m unittest` takes files, or dotted names that may go on to a class and a method.
pub(super) fn unittest(run: &mut Run, args: &Args) {
    for name in &args.operands {
        let dotted = name.keyword();
        let ends = dotted.match_indices('.').map(|(at, _)| at).chain([dotted.len()]);
        let mut modules =
            ends.rev().filter(|end| *end < PATH_BYTES).filter_map(|end| dotted.get(..end));
        let file = modules.find_map(|module| module_file(run, &name.with(module)));
        run.use_as(Use::Maybe, file.as_ref().unwrap_or(name));
    }
}

/// `python -m timeit`: its set-up and each operand are lines of code.
pub(super) fn timeit(run: &mut Run, args: &Args) {
    inline(run, Language::Python, Text::join(args.values("s").chain(&args.operands), "\n"), &[]);
}

pub(super) fn node(run: &mut Run, args: &Args) {
    for module in args.values("r import") {
        run.note_run_of(module);
    }
    match args.operands.first() {
        Some(url) if url.has_scheme() => {
            run.download(Some("GET"), url);
            run.shell.hazard(Hazard::RemoteCodeExec);
        }
        _ if args.has("v h test c check") => unknown(run, &args.operands),
        // In `-pe CODE`, the `e` is not the value of `-p`.
        Some(code) if args.value("p").is_some_and(|value| among("e -e", value)) => {
            inline(run, Language::JavaScript, code.clone(), args.after(1));
        }
        Some(name) if !args.has("e p") => {
            let file = first_file(run, name, &["", ".js", ".ts", "/index.js"]);
            let script = [file.unwrap_or_else(|| name.clone())];
            stored(run, Language::JavaScript, &[&script, args.after(1)].concat());
        }
        _ => follow(run, Language::JavaScript, args, "e p"),
    }
}

/// `deno eval CODE`.
pub(super) fn javascript(run: &mut Run, args: &Args) {
    if let Some((code, arguments)) = args.operands.split_first() {
        inline(run, Language::JavaScript, code.clone(), arguments);
    }
}

/// Perl, Ruby, PHP and the like. With `-n`, `-p` or `-i` the arguments are files to work on.
pub(super) fn other(run: &mut Run, args: &Args) {
    let mut arguments = args.after(0);
    if run.name == "ruby" && args.has("c") {
        return run.use_each(Use::Maybe, arguments);
    }
    let code = match args.value("e") {
        Some(_) => Some(GivenCode { text: Text::join(args.values("e"), "\n"), file: None }),
        None if args.has("v V") && arguments.is_empty() => None,
        None => stored_code(run, &mut arguments),
    };
    let Some(code) = code.filter(|code| run.shell.is_readable(&code.text)) else { return };
    let outer = run.shell.mode;
    run.shell.mode.in_file = true;
    foreign::scan(run, &code.text, arguments);
    run.shell.mode = outer;
    let mentions = |words: &str| words.split(' ').any(|word| code.text.contains(word));
    let takes = code.file.is_some() || mentions("ARGV arg shift");
    let loops = args.has("n p a i") || mentions("<> ARGF");
    for file in arguments {
        if loops {
            run.read(file);
        } else if takes {
            run.possibly(Op::Read, file);
        }
        if args.has("i") {
            sed::rewrite(run, file, args.value("i"));
        }
    }
    if run.name == "perl"
        && args.has("p n a F")
        && let Some(script) = code.text.known()
        && let Some(sifted) = one_liners::perl_filter(run.content(), args, script)
    {
        run.print_sifted(&sifted);
    }
}

pub(super) fn php(run: &mut Run, args: &Args) {
    match args.operands.first() {
        Some(script) if script.base_name().text == "artisan" => {}
        _ if args.has("S i m l") => unknown(run, &args.operands),
        _ => other(run, args),
    }
}
