//! The commands that `cmd` has built in. Most are said in the words of a program in the table.

use super::tools::{self, Switches};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::{describe, native};

/// Commands that touch nothing.
const IDLE: &str =
    "cls color title pause exit goto setlocal endlocal shift ver vol chcp prompt date time break";
const READERS: &str = "type more dir echo find set";

/// Follows one command that has been expanded, and returns what it prints.
pub(super) fn command(run: &mut Run, line: &Text, input: Option<Stream>) -> Stream {
    let mut line = line.with(line.trim());
    while let Some((call, rest)) = line.split_once(' ')
        && call.to_lowercase() == "call"
    {
        line = line.with(rest.trim());
    }
    // `echo.`, `cd..` and `dir/s` need no space.
    let length =
        line.start().find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(line.start().len());
    let (name, _) = line.start().split_at(length);
    let Some(rest) = line.strip_prefix(name).map(|rest| line.with(rest)) else {
        return Stream::default();
    };
    let name = name.to_lowercase();
    let is_whole = rest.is_empty()
        || rest.starts_with([' ', '\t', '/'])
        || (among("echo cd", &*name) && rest.starts_with(['.', '\\', ':', '(']));
    if line.is_empty() || line.starts_with(':') || (is_whole && among(IDLE, &*name)) {
        return Stream::default();
    }
    let (position, words) = (run.shell.recorder.effects.len(), native::split(&rest));
    let built_in = if is_whole {
        builtin(run, &name, &rest.with(rest.trim()), &words, input.clone())
    } else {
        None
    };
    let Some(printed) = built_in else { return program(run, &native::split(&line), input) };
    let role = if among(READERS, &*name) {
        Role::ReadOnly
    } else if among("cd chdir pushd popd", &*name) {
        Role::Neutral
    } else {
        Role::Other
    };
    let mut command = describe(&[&[name.into()], words.as_slice()].concat(), true, None, role);
    command.setting = run.shell.setting(&run.state);
    run.shell.ran(position, command);
    printed
}

fn program(run: &mut Run, words: &[Text], input: Option<Stream>) -> Stream {
    let Some((name, arguments)) = words.split_first() else { return Stream::default() };
    // Unlike PowerShell, `cmd` looks in the working directory first.
    let file = native::path(run, name);
    let endings = [".exe", ".bat", ".cmd"];
    let is_whole = endings.iter().any(|it| file.to_lowercase().ends_with(*it));
    let candidates =
        if is_whole { vec![file.clone()] } else { endings.map(|it| file.suffixed(it)).to_vec() };
    let own = candidates.iter().find(|it| run.is_file(it)).map(|it| Text::from(".").child(it));
    let arguments = arguments.iter().map(|word| native::argument(run, word));
    let words: Vec<Text> = std::iter::once(own.unwrap_or(file)).chain(arguments).collect();
    native::start(run, &words, input)
}

/// `None` if `cmd` has no such command. `rest` is the text of `words`.
fn builtin(
    run: &mut Run,
    name: &str,
    rest: &Text,
    words: &[Text],
    input: Option<Stream>,
) -> Option<Stream> {
    let given = Switches::parse(run, words);
    let paths = given.paths(run);
    let all: Vec<Text> = paths.iter().flat_map(|path| native::matching(run, path)).collect();
    let mut tool = |name: &str, option: &str, files: &[Text]| {
        native::tool(run, name, &[&[option.into(), "--".into()], files].concat(), input.clone())
    };
    match name {
        "echo" => return Some(Stream::line(rest)),
        "type" | "more" => return Some(tool("cat", "-u", &all)),
        "rd" | "rmdir" => _ = tool("rm", if given.has("s") { "-r" } else { "-d" }, &paths),
        "md" | "mkdir" => _ = tool("mkdir", "-p", &paths),
        "mklink" => _ = tool("ln", "-s", &paths.into_iter().rev().collect::<Vec<_>>()),
        "del" | "erase" => delete(run, &paths, given.has("s")),
        "copy" | "move" | "ren" | "rename" => transfer(run, name, &paths),
        "dir" => return Some(list(run, &paths, &given)),
        "find" => return Some(tools::search(run, &given, true, input)),
        "cd" | "chdir" | "pushd" => {
            let path = Text::join(&paths, " ");
            native::enter(
                run,
                if path.is_empty() { &[] } else { std::slice::from_ref(&path) },
                name == "pushd",
            );
        }
        "popd" => native::leave(run),
        "set" => return Some(set(run, rest, input)),
        "start" => return Some(start(run, rest, words)),
        _ => return None,
    }
    Some(Stream::default())
}

/// A directory stands for the files in it.
fn delete(run: &mut Run, paths: &[Text], descends: bool) {
    for path in paths {
        let pattern = if run.is_directory(path) { path.child(&"*".into()) } else { path.clone() };
        let files = if descends && pattern.is_known() && run.exists(&pattern.parent()) {
            tools::below(run, &pattern, false)
        } else {
            native::matching(run, &pattern)
        };
        native::tool(run, "rm", &[&["--".into()], files.as_slice()].concat(), None);
    }
}

fn transfer(run: &mut Run, name: &str, paths: &[Text]) {
    let (sources, target) = match paths {
        [] => return,
        [_] => (paths, ".".into()),
        [sources @ .., target] => (sources, target.clone()),
    };
    // `copy a+b c` joins files.
    let parts = sources.iter().flat_map(|it| it.split('+').into_iter().map(|part| it.with(part)));
    let sources: Vec<Text> =
        parts.filter(|it| !it.is_empty()).flat_map(|it| native::matching(run, &it)).collect();
    for source in sources {
        let target =
            if name.starts_with("ren") { source.parent().child(&target) } else { target.clone() };
        let source = if name == "copy" && run.is_directory(&source) {
            native::matching(run, &source.child(&"*".into()))
        } else {
            vec![source]
        };
        let words = [&["--".into()], source.as_slice(), &[target]].concat();
        native::tool(run, if name == "copy" { "cp" } else { "mv" }, &words, None);
    }
}

fn list(run: &mut Run, paths: &[Text], given: &Switches) -> Stream {
    let here = [".".into()];
    let mut names = Stream::default();
    for path in if paths.is_empty() { &here } else { paths } {
        let pattern = if run.is_directory(path) { path.child(&"*".into()) } else { path.clone() };
        run.act(Op::List, &pattern.parent());
        if given.has("s") && given.has("b") {
            let kinds: &[bool] = if given.has("ad a:d") {
                &[true]
            } else if given.has("a-d a:-d") {
                &[false]
            } else {
                &[true, false]
            };
            names.append(&kinds.iter().map(|it| tools::listing(run, &pattern, *it)).collect());
        } else if given.has("b") {
            names.append(
                &native::matching(run, &pattern)
                    .iter()
                    .map(|it| Stream::line(&it.base_name()))
                    .collect(),
            );
        } else {
            names.append(&Stream::line(&Text::unknown()));
        }
    }
    names.loosened()
}

fn set(run: &mut Run, rest: &Text, input: Option<Stream>) -> Stream {
    let switch = rest.start().get(..2).filter(|it| it.starts_with('/')).unwrap_or("");
    let setting = rest.strip_prefix(switch).unwrap_or_default().trim();
    let setting = setting
        .strip_prefix('"')
        .map_or(setting.clone(), |it| it.rsplit_once('"').map_or(it.clone(), |(it, _)| it));
    let Some((name, value)) = setting.split_once('=') else {
        let start = setting.start().to_lowercase();
        let fits = move |line: &str| line.to_lowercase().starts_with(&start);
        let mut printed = run.shell.environment(&run.state).keep_lines(Rc::new(fits));
        if !setting.is_empty() {
            printed.append(&Stream::line(&native::variable(run, setting.start())));
        }
        return printed;
    };
    let value = match switch.to_lowercase().as_str() {
        "/a" => Text::unknown_name(),
        "/p" => input.map_or_else(Text::unknown, |input| input.value(&run.shell.overlay).blank()),
        _ => rest.with(value),
    };
    native::set_variable(run, &rest.with(name), value);
    Stream::default()
}

fn start(run: &mut Run, rest: &Text, words: &[Text]) -> Stream {
    // The first word in quotes is the window's title.
    let has_title = rest.split_once('"').is_some_and(|(before, _)| {
        before.split(' ').iter().all(|it| it.is_empty() || it.starts_with('/'))
    });
    let (mut words, mut has_title, outer) = (words, has_title, run.state.cwd.clone());
    while let Some((first, others)) = words.split_first() {
        words = others;
        if first.to_lowercase() == "/d"
            && let Some(directory) = words.split_off_first()
        {
            run.use_as(Use::Directory, &native::path(run, directory));
        } else if !tools::is_switch(run, first) && !std::mem::take(&mut has_title) {
            let printed = native::open(run, first, words, None);
            run.state.cwd = outer;
            return printed;
        }
    }
    Stream::default()
}
