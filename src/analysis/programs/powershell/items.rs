//! What a cmdlet's paths name: files, the entries of `Env:`, and what lies below a directory.

use std::collections::BTreeSet;

use super::binding::Call;
use super::operators::Patterns;
use super::value::MATCHED_LINE;
use super::{Value, members};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::{Loaded, wildcard};

/// What follows `Env:`, if the path is on that drive.
pub(super) fn in_environment(path: &Text) -> Option<Text> {
    let (drive, name) = path.split_once(':')?;
    if drive.to_lowercase() == "env" {
        Some(path.with(name.trim_start_matches(['\\', '/'])))
    } else {
        None
    }
}

/// `HKLM:` and `Cert:` hold no files, but `C:` does.
fn is_file_path(path: &Text) -> bool {
    const DRIVES: &str = "env hkcu hklm hkcr hku registry cert alias function variable wsman iis";
    !path.is_empty()
        && path
            .start()
            .split_once(':')
            .is_none_or(|(drive, _)| !among(DRIVES, &*drive.to_lowercase()))
}

/// The paths that a value holds, as they are spelled.
pub(super) fn spelled_paths(run: &Run, value: &Value) -> Vec<Text> {
    let overlay = &run.shell.overlay;
    let path_of = |object: &Value| match ["fullname", "path", "pspath"]
        .into_iter()
        .find_map(|it| object.field(it))
    {
        Some(path) => path.spelled(overlay).texts(),
        None => vec![object.text()],
    };
    value.spelled(overlay).leaves().into_iter().flat_map(path_of).collect()
}

pub(super) fn files_of(run: &Run, value: &Value) -> Vec<Text> {
    let paths = spelled_paths(run, value).into_iter().filter(is_file_path);
    paths.map(|path| native::path(run, &path)).collect()
}

pub(super) fn given_paths(call: &Call) -> Value {
    call.subject("path literalpath filepath")
}

/// What `-Filter`, `-Include` and `-Exclude` let through, by an entry's name.
fn name_test(call: &Call, leaf: Option<&Text>) -> impl Fn(&str) -> bool + use<> {
    let globs = |texts: Vec<Text>| -> Vec<Wildcard> {
        let glob = |text: &Text| if text == "*.*" { "*".to_owned() } else { text.as_glob() };
        texts.iter().map(|text| Wildcard::folding(&glob(text), true)).collect()
    };
    let needed = [call.texts("filter"), call.texts("include"), leaf.into_iter().cloned().collect()]
        .map(globs);
    let excluded = globs(call.texts("exclude").into_iter().filter(|it| it.is_known()).collect());
    move |name| {
        let matches = |globs: &[Wildcard]| globs.iter().any(|glob| glob.matches(name));
        needed.iter().all(|globs| globs.is_empty() || matches(globs)) && !matches(&excluded)
    }
}

/// The files and directories that a cmdlet acts on, with wildcards and filters applied.
pub(super) fn targets(run: &mut Run, call: &Call) -> Vec<Text> {
    if call.has("recurse") && call.get("include filter").is_some() && call.input.is_none() {
        let found = children(run, call);
        return files_of(run, &found);
    }
    let mut paths = files_of(run, &given_paths(call));
    if call.get("path").is_some() {
        paths = paths.iter().flat_map(|path| native::matching(run, path)).collect();
    }
    let admits = name_test(call, None);
    paths.retain(|path| path.base_name().known().is_none_or(&admits));
    paths
}

/// The entries of `Env:` that the paths of a call name.
pub(super) fn named_variables(run: &mut Run, call: &Call) -> Vec<Value> {
    let names: Vec<Text> =
        call.texts("path literalpath").iter().filter_map(in_environment).collect();
    names.iter().flat_map(|name| environment(run, name).elements().to_vec()).collect()
}

/// The value of a variable of the environment. With its name unknown, it may be any of them.
pub(super) fn variable(run: &mut Run, name: &Text) -> Value {
    match name.known() {
        Some(name) => native::variable(run, name).into(),
        None => Value::made_from([&environment(run, &"*".into())]),
    }
}

/// A name and a value for each variable that `pattern` matches.
pub(super) fn environment(run: &mut Run, pattern: &Text) -> Value {
    if let Some(name) = pattern.known().filter(|it| !it.is_empty() && !wildcard::has_wildcard(it)) {
        return members::pair(pattern, &native::variable(run, name).into()).maybe();
    }
    let glob = Wildcard::folding(
        &if pattern.is_empty() { "*".to_owned() } else { pattern.as_glob() },
        true,
    );
    let own = run.state.variables.keys().map(String::as_str);
    let names: BTreeSet<&str> =
        own.chain(run.shell.host.var_names()).filter(|it| glob.matches(it)).collect();
    let pair = |name: &str| members::pair(&name.into(), &native::variable(run, name).into());
    let mut pairs: Vec<Value> = names.into_iter().map(pair).collect();
    let unseen = if run.state.loaded.contains(&Loaded::Unseen) { "API_KEY" } else { "OTHER" };
    pairs.push(members::pair(&Text::unknown_name(), &native::variable(run, unseen).into()).maybe());
    Value::list(pairs)
}

/// `Get-Item` and `Resolve-Path`.
pub(super) fn get(run: &mut Run, call: &Call) -> Value {
    let mut found = named_variables(run, call);
    for path in targets(run, call) {
        run.act(Op::List, &path);
        found.push(Value::Item(Rc::new(native::absolute(run, &path))));
    }
    if found.is_empty() { Value::unknown() } else { Value::of(found) }
}

/// `Get-ChildItem`. As on Windows, a name that starts with a dot is not hidden, but `.git` is.
pub(super) fn children(run: &mut Run, call: &Call) -> Value {
    let mut found = named_variables(run, call);
    let given = given_paths(call);
    let roots = if matches!(given, Value::Null) { vec![".".into()] } else { files_of(run, &given) };
    let is_deep = call.has("recurse depth")
        || call.text("searchoption").is_some_and(|it| !it.contains("Top"));
    let mut items = Stream::default();
    for root in roots {
        let has_wildcard =
            call.get("literalpath").is_none() && root.base_name().contains(['*', '?']);
        let is_missing = is_deep && root.is_known() && !run.exists(&root) && call.input.is_none();
        let (parents, leaf) = match root.rsplit_once('/') {
            _ if !has_wildcard && !is_missing => (root.clone(), None),
            Some((parent, leaf)) => (root.with(parent).suffixed("/"), Some(root.with(leaf))),
            None => (".".into(), Some(root.clone())),
        };
        for parent in native::matching(run, &parents) {
            let how = selection(call, leaf.as_ref(), is_deep);
            if is_deep {
                run.descend(Op::List, &parent, &how, None);
            } else {
                run.act(Op::List, &parent);
            }
            let full = native::absolute(run, &parent);
            items.append(&run.names(&full, &how, &full).loosened());
        }
    }
    let items = Value::Items(Rc::new(items));
    if call.has("name") {
        found.push(items);
        let found = Value::list(found).spelled(&run.shell.overlay);
        return members::property(&found, if is_deep { "fullname" } else { "name" });
    }
    if found.is_empty() { items } else { Value::list(found) }
}

fn selection(call: &Call, leaf: Option<&Text>, is_deep: bool) -> Tree {
    let depth = call.get("depth").and_then(Value::number).and_then(|it| usize::try_from(it).ok());
    let max_depth = if is_deep { depth.map(|depth| depth.saturating_add(1)) } else { Some(1) };
    let (admits, only_files, only_directories) =
        (name_test(call, leaf), call.has("file"), call.has("directory"));
    let shows_hidden = call.has("force hidden attributes");
    let all = Tree { max_depth, ..walk(Links::Open) };
    let visible = excluding(&all, move |entry| !shows_hidden && entry.path.ends_with(".git"));
    narrowed(&visible, move |entry| {
        let is_directory = entry.kind == EntryKind::Directory;
        let is_wanted =
            if is_directory { entry.depth > 0 && !only_files } else { !only_directories };
        is_wanted && admits(&name_of(entry.path))
    })
}

/// `Select-String`. One table stands for all its matches, and has their lines and their files.
pub(super) fn search(run: &mut Run, call: &Call, patterns: Rc<Patterns>) -> Value {
    let given = call.get("pattern").map_or(Vec::new(), |it| it.spelled(&run.shell.overlay).texts());
    let escaped = |it: &Text| {
        if call.has("simplematch") { it.with(it.map_runs(regex::escape)) } else { it.clone() }
    };
    let pattern = Text::join(&given.iter().map(escaped).collect::<Vec<_>>(), "|");
    let folds_case = !call.has("casesensitive");
    let switches = [("-i", folds_case), ("-v", call.has("notmatch")), ("-q", call.has("quiet"))];
    let mut words: Vec<Text> =
        switches.iter().filter(|(_, is_on)| *is_on).map(|(it, _)| (*it).into()).collect();
    if let Some(lines) = call.texts("context").iter().max_by_key(|it| it.number::<usize>()) {
        words.extend(["-C".into(), lines.clone()]);
    }
    words.extend(["-hP".into(), "-e".into(), pattern.clone(), "--".into()]);

    let input = call.subject("inputobject");
    let is_items = input.leaves().iter().any(|it| matches!(it, Value::Item(_) | Value::Items(_)));
    let (lines, paths) = if is_items || call.get("path literalpath").is_some() {
        let paths = targets(run, call);
        let lines = if paths.is_empty() {
            Stream::default()
        } else {
            native::tool(run, "grep", &[words, paths.clone()].concat(), None)
        };
        (lines, paths)
    } else {
        (native::tool(run, "grep", &words, Some(input.stream())), Vec::new())
    };
    if call.has("quiet") {
        return Value::plain();
    }
    let paths: Stream =
        paths.iter().map(|path| Stream::line(&native::absolute(run, path).spent())).collect();
    let (finder, wanted, is_inverted) = (patterns.clone(), pattern.clone(), call.has("notmatch"));
    let may_match = move |path: &str| match (
        finder.regex(&wanted.prefixed("(?m)"), folds_case),
        files::read(Path::new(path), limits::SEARCHED_BYTES),
    ) {
        (Some(regex), Ok(bytes)) => is_inverted || regex.is_match(&String::from_utf8_lossy(&bytes)),
        _ => true,
    };
    let paths = Value::Items(Rc::new(paths.keep_lines(Rc::new(may_match))));
    let matched = lines.clone().map_lines(move |line| {
        let regex = patterns.regex(&pattern, folds_case)?;
        Some(regex.find_iter(line).map(|found| found.as_str()).collect())
    });
    let fields = [
        (MATCHED_LINE, Value::Lines(Rc::new(lines))),
        ("matches", matched.into()),
        ("path", paths),
        ("filename", Value::plain()),
    ];
    Value::table(fields.map(|(key, value)| (key.into(), value))).maybe()
}
