//! The commands that the shell runs itself, because they change or show its own state.

use std::path::Path;
use std::rc::Rc;

use super::interpreter::{Shell, States};
use super::programs::{Args, Syntax};
use super::record::Place;
use super::state::{Flow, State};
use super::stream::Stream;
use super::syntax::is_name;
use super::text::{MAX_WORDS, Text};
use super::{conditions, escapes, programs};
use crate::effect::{Role, UNKNOWN};
use crate::files;

type Builtin = fn(&mut Shell, &str, &[Text], State) -> States;

/// Beyond this many lines, `read` gives one value that covers the rest.
const MAX_LINES: usize = 900;

fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        ":" | "true" | "false" => {
            |_, name, _, state| vec![state.with_status(Some(name != "false"))]
        }
        "test" | "[" | "[[" => test,
        "echo" => echo,
        "printf" => printf,
        "pwd" => pwd,
        "cd" | "chdir" => cd,
        "pushd" | "popd" => directory_stack,
        "declare" | "export" | "local" | "readonly" | "typeset" => declare,
        "unset" => unset,
        "set" | "shopt" | "setopt" => set,
        "shift" => shift,
        "let" => calculate,
        "read" => read,
        "mapfile" | "readarray" => mapfile,
        "getopts" => getopts,
        "break" | "continue" | "return" | "exit" => leave,
        "eval" => eval,
        "source" | "." => source,
        "command" | "builtin" | "exec" | "noglob" => command,
        "trap" => trap,
        "alias" => alias,
        "wait" | "jobs" | "type" | "hash" | "umask" | "ulimit" | "dirs" | "times" | "unalias"
        | "disown" | "help" | "caller" | "compgen" | "complete" => |shell, _, _, state| {
            shell.print(&Stream::line(&Text::unknown()));
            vec![state.with_status(None)]
        },
        _ => return None,
    })
}

impl Shell<'_> {
    /// Runs a builtin, or hands the state back if there is none of that name.
    pub(super) fn builtin(&mut self, words: &[Text], state: State) -> Result<States, State> {
        let Some((name, arguments)) = words.split_first() else { return Ok(vec![state]) };
        let Some(builtin) = find(name) else { return Err(state) };
        // `hash -p` makes a name stand for another program.
        let rebinds = &**name == "hash" && arguments.iter().any(|word| &**word == "-p");
        let role = if rebinds { Role::Other } else { Role::Neutral };
        self.ran(self.record.effects.len(), programs::describe(words, true, None, role));
        Ok(builtin(self, name, arguments, state.with_status(Some(true))))
    }
}

fn parse(options: &'static str, words: &[Text]) -> Args {
    Args::parse(options, Syntax::Ordered, words)
}

fn test(_: &mut Shell, name: &str, words: &[Text], state: State) -> States {
    let inside = if name == "test" { words } else { words.split_last().map_or(words, |it| it.1) };
    vec![state.with_status(conditions::outcome(inside, name == "[["))]
}

fn echo(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let is_option = |word: &&Text| {
        word.strip_prefix('-')
            .is_some_and(|it| !it.is_empty() && it.chars().all(|c| "neE".contains(c)))
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let text = Text::join(words, " ");
    let text = if has('e') { text.with(escapes::decode(&text)) } else { text };
    shell.print(&text.suffixed(if has('n') { "" } else { "\n" }).into());
    vec![state]
}

fn printf(shell: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let (variable, words) = match words {
        [flag, name, rest @ ..] if &**flag == "-v" => (Some(name), rest),
        [flag, rest @ ..] if &**flag == "--" => (None, rest),
        _ => (None, words),
    };
    let text =
        words.split_first().map(|(format, rest)| escapes::format(format, rest)).unwrap_or_default();
    shell.spend(text.len());
    match variable {
        Some(name) => state.set(name, text),
        None => shell.print(&text.into()),
    }
    vec![state]
}

fn pwd(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let physical = words.iter().any(|word| &**word == "-P") && state.cwd.is_known();
    let real = physical.then(|| files::resolve(Path::new(&state.cwd.text)).as_path().into());
    shell.print(&Stream::line(real.as_ref().unwrap_or(&state.cwd)));
    vec![state]
}

fn cd(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let args = parse("", words);
    let variable = |name| state.value(name, shell.host).unwrap_or_else(Text::unknown);
    let target = match args.operands.first() {
        None => variable("HOME"),
        Some(target) if &**target == "-" => variable("OLDPWD"),
        Some(target) => target.clone(),
    };
    enter(shell, &target, args.has("P"), state)
}

/// A directory that is not there yet may be made by a program, so then both outcomes count.
fn enter(shell: &Shell, target: &Text, physical: bool, state: State) -> States {
    let (cwd, exists) = shell.directory(target, physical, &state);
    let mut inside = state.clone();
    inside.restore("PWD", None);
    inside.set("OLDPWD", Text::clone(&state.cwd));
    inside.cwd = Rc::new(cwd);
    if exists { vec![inside] } else { vec![inside, state.with_status(Some(false))] }
}

impl Shell<'_> {
    /// The working directory after changing to `target`, and whether that is sure to succeed.
    pub(super) fn directory(&self, target: &Text, physical: bool, state: &State) -> (Text, bool) {
        match self.place(target, false, state) {
            Place::Known(path) => {
                let logical = files::normalize(&path);
                let usable = !physical && (self.disk.is_directory(&logical) || !path.is_dir());
                let path = if usable { logical } else { files::resolve(&path) };
                (path.as_path().into(), self.disk.is_directory(&path))
            }
            Place::Listed(tree) => (Text::from(tree.root.as_path()).child(&Text::unknown()), true),
            Place::Partial { prefix, .. } | Place::Withheld(prefix) => {
                (Text::join([&prefix.into(), &Text::unknown()], ""), false)
            }
            Place::Nowhere => (Text::clone(&state.cwd), true),
        }
    }
}

fn directory_stack(shell: &mut Shell, name: &str, words: &[Text], mut state: State) -> States {
    let here = Text::clone(&state.cwd);
    let operand = words.iter().find(|word| !word.starts_with('-')).filter(|_| name == "pushd");
    let target = match operand {
        Some(operand) if operand.starts_with('+') => Some(Text::unknown()),
        Some(operand) => Some(operand.clone()),
        None => state.elements("DIRSTACK").pop().map(|(_, directory)| directory),
    };
    let Some(target) = target else { return vec![state.with_status(Some(false))] };
    let mut states = enter(shell, &target, false, state);
    if let Some(inside) = states.first_mut().filter(|_| name == "pushd") {
        inside.elements("DIRSTACK").push((String::new(), here));
    }
    states
}

/// Only assignments that came out of an expansion are left: `export $(cat .env)`.
fn declare(_: &mut Shell, name: &str, words: &[Text], mut state: State) -> States {
    for word in words {
        match word.split_once('=') {
            Some((variable, value)) if is_name(variable) => state.set(variable, word.with(value)),
            None if is_name(word)
                && (name == "local" || state.own(word).is_none() && name == "declare") =>
            {
                state.elements(word).clear();
            }
            _ => {}
        }
    }
    vec![state]
}

fn unset(_: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let args = parse("", words);
    for name in &args.operands {
        if args.has("f") || state.own(name).is_none() {
            Rc::make_mut(&mut state.functions).remove(&name.text);
        }
        if !args.has("f") {
            state.restore(name, Some(Rc::default()));
        }
    }
    vec![state]
}

fn set(_: &mut Shell, name: &str, words: &[Text], mut state: State) -> States {
    let mut on = true;
    let mut rest = words;
    let mut names_option = name != "set";
    while let Some((word, tail)) = rest.split_first() {
        let options = &mut state.options;
        match &**word {
            "--" => {
                state.set_positional(tail);
                break;
            }
            flags if flags.starts_with(['-', '+']) => {
                on = if name == "set" { flags.starts_with('-') } else { !flags.contains('u') };
                names_option = name != "set" || flags.ends_with('o');
                options.noglob = if flags.contains('f') { on } else { options.noglob };
            }
            _ if !names_option => {
                state.set_positional(rest);
                break;
            }
            option => {
                names_option = name != "set";
                state.options.switch(option, on);
            }
        }
        rest = tail;
    }
    vec![state]
}

fn shift(_: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let arguments = state.arguments.clone();
    match words.first().map_or(Ok(1), |count| count.parse::<usize>()) {
        // How many words an unknown one stands for is not known either.
        Ok(_) if matches!(state.positional(), [only] if !only.is_known()) => {}
        Ok(count) => {
            state.set_positional(arguments.get(count.saturating_add(1)..).unwrap_or_default())
        }
        Err(_) => state
            .set_positional(&[Text { loose: true, ..Text::join(arguments.iter().skip(1), "\n") }]),
    }
    vec![state]
}

fn calculate(shell: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let last = words.iter().fold(None, |_, word| shell.calculate(word, &mut state));
    vec![state.with_status(last.map(|value| value != 0))]
}

fn descriptor(args: &Args) -> i32 {
    args.value("u").and_then(|number| number.parse().ok()).unwrap_or(0)
}

fn read(shell: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let args = parse("a= d= i= n= N= p= t= u=", words);
    // With no NUL in it, `read -d ''` takes a whole here-document at once.
    let is_plain = |stream: &Stream| matches!(stream.written(), text if !text.is_empty() && !text.contains('\0'));
    let (line, status) = match shell.inputs.get(&descriptor(&args)).cloned() {
        None => (Text::unknown(), None),
        Some(input) => match input.remaining(&shell.disk) {
            [] => (Text::default(), Some(false)),
            lines if lines.len() > MAX_LINES => (Text::covering(lines), None),
            lines
                if args.value("d").is_some_and(|end| end.is_empty()) && is_plain(&input.stream) =>
            {
                (Text::join(lines, "\n"), Some(false))
            }
            [line, ..] => {
                input.advance();
                shell.serial += 1;
                (line.clone(), Some(true))
            }
        },
    };
    let separators = shell.separators(&state);
    let is_blank = |c: char| c.is_whitespace() && separators.contains(c);
    if let Some(name) = args.value("a") {
        let fields = line.split(|c| separators.contains(c)).filter(|field| !field.is_empty());
        state.set_array(name, fields.map(|field| line.with(field)));
    } else if args.operands.is_empty() {
        state.set("REPLY", line.clone());
    }
    let mut rest = line.trim_matches(is_blank);
    for (index, name) in args.operands.iter().enumerate() {
        let is_last = index + 1 == args.operands.len();
        let parts = rest.split_once(|c| !is_last && separators.contains(c));
        let (field, after) =
            parts.unwrap_or((rest, if rest.ends_with(super::text::is_gap) { rest } else { "" }));
        state.set(name, line.with(field));
        rest = after.trim_start_matches(is_blank);
    }
    vec![state.with_status(status)]
}

fn mapfile(shell: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let args = parse("d= n= O= s= u= C= c=", words);
    let input = shell.inputs.get(&descriptor(&args));
    let lines = match input.map(|input| input.remaining(&shell.disk)) {
        Some(lines) if lines.len() <= MAX_WORDS => lines.to_vec(),
        lines => vec![Text::covering(lines.unwrap_or_default())],
    };
    state.set_array(args.operands.first().map_or("MAPFILE", |name| name), lines);
    vec![state]
}

/// Takes one option off the parameters. Clusters of options are left unknown.
fn getopts(shell: &mut Shell, _: &str, words: &[Text], mut state: State) -> States {
    let [letters, name, ..] = words else { return vec![state] };
    let index = state.own("OPTIND").and_then(|_| state.value("OPTIND", shell.host)?.parse().ok());
    let mut index: usize = index.unwrap_or(1);
    let arguments = state.arguments.clone();
    let option = arguments.get(index).and_then(|word| word.strip_prefix('-'));
    let option = option.filter(|option| !matches!(*option, "" | "-"));
    if let Some(option) = option {
        let single = option.len() == 1;
        index += 1;
        state.set(name, if single { option.into() } else { Text::unknown() });
        let value =
            arguments.get(index).filter(|_| single && letters.contains(&format!("{option}:")));
        state.set("OPTARG", value.cloned().unwrap_or_else(Text::unknown));
        index += usize::from(value.is_some());
    }
    state.set("OPTIND", index.to_string().into());
    vec![state.with_status(Some(option.is_some()))]
}

fn leave(_: &mut Shell, name: &str, words: &[Text], state: State) -> States {
    let number = words.first().and_then(|word| word.parse::<usize>().ok());
    let flow = match name {
        "break" => Flow::Break(number.unwrap_or(1)),
        "continue" => Flow::Continue(number.unwrap_or(1)),
        "return" => Flow::Return,
        _ => Flow::Exit,
    };
    vec![State { flow, status: number.map(|code| code == 0), ..state }]
}

fn eval(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let code = Text::join(words.iter().skip_while(|word| &***word == "--"), " ");
    if code.contains(UNKNOWN) {
        shell.opaque("the code that it runs is only known at run time");
    }
    shell.evaluate(&code, state)
}

fn source(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let Some((path, arguments)) = words.split_first() else { return vec![state] };
    let Some(content) = shell.script(path, &state) else { return vec![state.with_status(None)] };
    let mut inner = state.clone();
    inner.set("BASH_SOURCE", path.clone());
    if !arguments.is_empty() {
        inner.set_positional(arguments);
    }
    // Code that the command itself supplies is held to the same standard as the command.
    let made =
        shell.place(path, true, &state).known().is_none_or(|it| shell.disk.made(it).is_some());
    let mut states = shell.evaluate_file(&content, !made && !path.starts_with("/dev/"), inner);
    for after in &mut states {
        after.restore("BASH_SOURCE", state.own("BASH_SOURCE").cloned());
        after.flow = if after.flow == Flow::Exit { Flow::Exit } else { Flow::Onward };
        after.status = None;
        if !arguments.is_empty() {
            after.arguments = state.arguments.clone();
        }
    }
    states
}

fn command(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    let args = parse("a=", words);
    if args.has("v V") {
        args.operands.iter().for_each(|name| shell.print(&Stream::line(name)));
        return vec![state.with_status(None)];
    }
    shell
        .nested(|shell| shell.execute(&args.operands, state.clone()))
        .unwrap_or_else(|| vec![state])
}

/// The action runs when the shell ends, with the variables that it has then.
fn trap(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    if let [action, _, ..] = parse("", words).operands.as_slice()
        && !matches!(&**action, "" | "-")
        && !shell.traps.contains(action)
    {
        shell.traps.push(action.clone());
    }
    vec![state]
}

fn alias(shell: &mut Shell, _: &str, words: &[Text], state: State) -> States {
    for (word, (name, value)) in words.iter().filter_map(|word| Some((word, word.split_once('=')?)))
    {
        shell.aliases.insert(name.to_owned(), word.with(value));
    }
    vec![state]
}
