//! The cmdlets that read and change files. Most are said in the words of a program in the table.

use super::binding::Call;
use super::cmdlets::Action;
use super::items::{self, files_of, given_paths, in_environment, spelled_paths, targets};
use super::value::decoded;
use super::{Value, members};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

/// `None` if the action is of another kind.
pub(super) fn perform(run: &mut Run, action: Action, call: &Call) -> Option<Value> {
    match action {
        Action::Read | Action::Load | Action::Digest => return Some(read(run, action, call)),
        Action::Open => return Some(open(run, call)),
        Action::Write | Action::Append => {
            write(run, call, action == Action::Append || call.has("append"))
        }
        Action::Create | Action::MakeDirectory => return Some(create(run, action, call)),
        Action::SetItem => set_variables(run, &given_paths(call), &call.subject("value")),
        Action::Touch => _ = on_targets(run, call, "touch", &[]),
        Action::Delete => {
            set_variables(
                run,
                &call.get("path literalpath").cloned().unwrap_or_default(),
                &Value::Null,
            );
            on_targets(run, call, "rm", &[if call.has("recurse") { "-r" } else { "-d" }.into()]);
        }
        Action::Exists => return Some(exists(run, call)),
        Action::Pack | Action::Unpack => archive(run, action, call),
        _ => return on_paths(run, action, call),
    }
    Some(Value::Null)
}

fn on_targets(run: &mut Run, call: &Call, program: &str, options: &[Text]) -> Stream {
    let words = [options, &["--".into()], &targets(run, call)].concat();
    native::tool(run, program, &words, None)
}

/// What the files of a value hold.
pub(super) fn content(run: &mut Run, paths: &Value) -> Stream {
    files_of(run, paths).iter().map(|path| run.shell.read(path, &run.state)).collect()
}

fn read(run: &mut Run, action: Action, call: &Call) -> Value {
    let variables = items::named_variables(run, call);
    if !variables.is_empty() {
        return members::property(&Value::of(variables), "value");
    }
    let content: Stream =
        targets(run, call).iter().map(|path| run.shell.read(path, &run.state)).collect();
    match action {
        Action::Digest => Value::plain(),
        Action::Load => Value::made_from([&content.into()]),
        _ if call.has("raw") => decoded(&content, &run.shell.overlay, &limits::VALUE).into(),
        _ if call.get("totalcount tail").is_some() => content.loosened().into(),
        _ => content.into(),
    }
}

/// `[IO.File]::Open`, which may write unless it is told only to read.
fn open(run: &mut Run, call: &Call) -> Value {
    let content = content(run, &given_paths(call));
    if !call.text("access").is_some_and(|access| access.to_lowercase().ends_with("read")) {
        run.use_each(Use::Touch, &files_of(run, &given_paths(call)));
    }
    Value::made_from([&content.into()])
}

/// Sets the variables among `paths`, which are those on `Env:`.
fn set_variables(run: &mut Run, paths: &Value, value: &Value) {
    for name in spelled_paths(run, paths).iter().filter_map(in_environment) {
        native::set_variable(run, &name, value.spelled(&run.shell.overlay).text());
    }
}

/// Writes to what a redirection names. `$null` names nothing.
pub(super) fn store(run: &mut Run, paths: &Value, content: Stream, appends: bool) {
    for path in files_of(run, paths) {
        native::store(run, &path, content.clone(), appends);
    }
}

fn write(run: &mut Run, call: &Call, appends: bool) {
    // With a path of its own, what is piped in is the content.
    let value = if call.get("path literalpath").is_some() {
        call.subject("value")
    } else {
        call.get("value").cloned().unwrap_or_default()
    };
    set_variables(run, &given_paths(call), &value);
    let content = match value.elements() {
        [Value::Text(text)] if call.has("nonewline") => Text::clone(text).into(),
        _ => value.stream(),
    };
    for path in targets(run, call) {
        native::store(run, &path, content.clone(), appends);
    }
}

fn create(run: &mut Run, action: Action, call: &Call) -> Value {
    let value = call.subject("value");
    let given = call.get("path literalpath").cloned().unwrap_or_else(|| ".".into());
    let named = |path: &Value| match call.text("name") {
        Some(name) => Text::join([&path.text(), &name], "/").into(),
        None => path.clone(),
    };
    let given = given.spelled(&run.shell.overlay).map(&mut |path| named(path));
    set_variables(run, &given, &value);
    let kind = call.text("itemtype").unwrap_or_default().to_lowercase();
    let paths = files_of(run, &given);
    for path in &paths {
        if action == Action::MakeDirectory || kind.starts_with('d') {
            run.make_directory(path);
        } else if kind.starts_with(['s', 'j', 'h']) {
            let style = if kind.starts_with('h') { "-f" } else { "-sfn" };
            let words = [style.into(), "--".into(), native::path(run, &value.text()), path.clone()];
            native::tool(run, "ln", &words, None);
        } else if call.has("force") || !run.exists(path) {
            native::store(run, path, value.stream(), false);
        } else {
            run.sparing(Damage::None, |run| run.touch(path));
        }
    }
    Value::of(paths.iter().map(|path| Value::Item(Rc::new(native::absolute(run, path)))).collect())
}

fn exists(run: &mut Run, call: &Call) -> Value {
    let paths = targets(run, call);
    run.use_each(Use::List, &paths);
    match paths.as_slice() {
        [path] if !run.shell.recorder.has_acted && call.named.len() == 1 && run.exists(path) => {
            Value::Bool(true)
        }
        _ => Value::plain(),
    }
}

fn archive(run: &mut Run, action: Action, call: &Call) {
    let sources = targets(run, call);
    let destination = call.get("destinationpath").cloned().unwrap_or_else(|| ".".into());
    for destination in files_of(run, &destination) {
        if action == Action::Pack {
            native::tool(
                run,
                "zip",
                &[&["-r".into(), destination], sources.as_slice()].concat(),
                None,
            );
            continue;
        }
        for source in &sources {
            let overwrites = if call.has("force") { "-o" } else { "-n" };
            native::tool(
                run,
                "unzip",
                &[overwrites.into(), source.clone(), "-d".into(), destination.clone()],
                None,
            );
        }
    }
}

pub(super) fn transfer(
    run: &mut Run,
    action: Action,
    source: &Text,
    target: &Text,
    descends: bool,
) {
    let mut target = native::path(run, target);
    if action == Action::Rename && !target.contains('/') {
        target = members::of_item(source, "directoryname").text().child(&target);
    }
    let (program, options): (_, &[&str]) = match action {
        Action::Copy if descends => ("cp", &["-r", "--"]),
        Action::Copy => ("cp", &["--"]),
        _ => ("mv", &["--"]),
    };
    let words = options.iter().map(|it| Text::from(*it)).chain([source.clone(), target]);
    native::tool(run, program, &words.collect::<Vec<_>>(), None);
}

fn on_paths(run: &mut Run, action: Action, call: &Call) -> Option<Value> {
    let given = given_paths(call);
    let spelled = |run: &Run| given.spelled(&run.shell.overlay);
    Some(match action {
        Action::JoinPath => {
            let children = call
                .get("childpath")
                .into_iter()
                .chain(call.get("additionalchildpath"))
                .chain(&call.rest);
            let joined = children.fold(spelled(run), |parents, child| {
                let child = child.spelled(&run.shell.overlay);
                parents.map(&mut |parent| {
                    child.map(&mut |child| joined(&parent.text(), &child.text()))
                })
            });
            Value::of(joined.elements().to_vec())
        }
        Action::SplitPath => {
            let parts = [
                ("leaf", "name"),
                ("leafbase", "basename"),
                ("extension", "extension"),
                ("qualifier noqualifier isabsolute", ""),
            ];
            let part = parts
                .iter()
                .find(|(switch, _)| call.has(switch))
                .map_or("directoryname", |(_, part)| part);
            let parts =
                spelled(run).map(&mut |it| members::of_item(&native::path(run, &it.text()), part));
            Value::of(parts.elements().to_vec())
        }
        Action::TemporaryFile => {
            let path =
                native::variable(run, "TEMP").suffixed(format!("/tmp{}.tmp", run.shell.serial));
            run.shell.serial += 1;
            let path = native::path(run, &path);
            run.touch(&path);
            Value::Item(Rc::new(path))
        }
        Action::Folder => native::folder(run, &call.text("name")?).into(),
        Action::Location => Value::Item(run.state.cwd.clone()),
        Action::Pop => {
            native::leave(run);
            Value::Null
        }
        Action::Enter | Action::Push => {
            let paths = if matches!(given, Value::Null) && action == Action::Enter {
                vec![native::variable(run, "HOME")]
            } else {
                files_of(run, &given)
            };
            native::enter(run, &paths, action == Action::Push);
            Value::Null
        }
        _ => return None,
    })
}

fn joined(parent: &Text, child: &Text) -> Value {
    let parent = parent.with(parent.trim_end_matches(['/', '\\']));
    Text::join([&parent, &child.with(child.trim_start_matches(['/', '\\']))], "/").into()
}
