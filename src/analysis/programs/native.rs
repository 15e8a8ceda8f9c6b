//! What PowerShell and `cmd` share: how Windows spells paths, variables and the words of a program.

use super::prelude::*;
use super::{LAUNCHERS, catalogue, cmd, table};
use crate::analysis::shell::{Loaded, Options, wildcard};
use crate::system::path as paths;

/// Where Windows keeps things, for a variable that the hook's own environment lacks.
const USUAL_VARIABLES: &str = "USERPROFILE=~ HOMEDRIVE= HOMEPATH=~ APPDATA=~/AppData/Roaming \
    LOCALAPPDATA=~/AppData/Local ONEDRIVE=~/OneDrive SYSTEMDRIVE=C: SYSTEMROOT=C:/Windows \
    WINDIR=C:/Windows COMSPEC=cmd PROGRAMDATA=C:/ProgramData PUBLIC=C:/Users/Public";
const STARTUP_FOLDER: &str = "/Microsoft/Windows/Start Menu/Programs/Startup";
const PROGRAM_ENDINGS: &str = "exe com cmd bat ps1";

/// The name under which a variable is set, in whatever letter case.
fn variable_name<'a>(run: &'a Run, name: &str) -> Option<&'a str> {
    let own = run.state.variables.keys().map(String::as_str);
    own.chain(run.shell.host.var_names()).find(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn variable(run: &Run, name: &str) -> Text {
    let shown = |name: &str| run.shell.shown_variable(name, &run.state);
    if let Some(known) = variable_name(run, name) {
        return shown(known);
    }
    let name = name.to_uppercase();
    let mut usual = USUAL_VARIABLES.split_ascii_whitespace().filter_map(|it| it.split_once('='));
    match (usual.find(|(known, _)| *known == name), name.as_str()) {
        (Some((_, value)), _) => {
            value.strip_prefix('~').map_or(value.into(), |it| shown("HOME").suffixed(it))
        }
        (None, "TEMP" | "TMP") => shown("TMPDIR"),
        (None, "USERNAME") => shown("USER"),
        (None, "CD") => shown("PWD"),
        (None, "PROGRAMFILES") => "C:/Program Files".into(),
        (None, "PROGRAMFILES(X86)") => "C:/Program Files (x86)".into(),
        (None, "DATE" | "TIME" | "ERRORLEVEL" | "COMPUTERNAME") => Text::unknown_name(),
        (None, _) => shown(&name),
    }
}

pub(super) fn set_variable(run: &mut Run, name: &Text, value: Text) {
    match name.known() {
        Some(name) => {
            let name = variable_name(run, name).unwrap_or(name).to_owned();
            run.state.set(&name, value.set_to(&name));
        }
        None if value.source.held.is_empty() => {}
        None => run.state.load(Loaded::Unseen),
    }
}

/// `text` with the value of each `%NAME%`.
pub(super) fn expanded(run: &Run, text: &Text) -> Text {
    cmd::expanded(run, text, &[])
}

/// One of the special folders that .NET knows by name.
pub(super) fn folder(run: &Run, name: &Text) -> Text {
    let below = |name, path| variable(run, name).suffixed(path);
    match name.keyword().to_lowercase().as_str() {
        "temp" => below("TEMP", "/"),
        "userprofile" => below("USERPROFILE", ""),
        "desktop" | "desktopdirectory" => below("USERPROFILE", "/Desktop"),
        "mydocuments" | "personal" => below("USERPROFILE", "/Documents"),
        "applicationdata" => below("APPDATA", ""),
        "localapplicationdata" => below("LOCALAPPDATA", ""),
        "startup" => below("APPDATA", STARTUP_FOLDER),
        _ => Text::unknown(),
    }
}

/// A path as the rest of the analysis spells it. Every path of PowerShell and `cmd` passes here.
pub(super) fn path(run: &Run, word: &Text) -> Text {
    let path = word.with(word.replace("\\", "/"));
    let home = Text::from(run.shell.host.home());
    if path.to_lowercase() == "nul" {
        return "/dev/null".into();
    }
    if let Some(rest) = path.strip_prefix('~').filter(|it| it.is_empty() || it.starts_with('/')) {
        return path.with(home.text.and(rest));
    }
    let drive = path.start().split_once(':').map(|(drive, _)| drive.to_lowercase());
    let (Some(drive), Some((_, rest))) = (drive, path.split_once(':')) else { return path };
    let is_drive = drive.len() == 1 && (rest.is_empty() || rest.starts_with('/'));
    if !is_drive || run.shell.host.os().is_windows() {
        return path;
    }
    // This is not Windows, so the drives lie where WSL has them, and the profile is the home.
    let profile = format!("/users/{}", home.base_name().keyword()).to_lowercase();
    let start = rest.start().get(..profile.len()).filter(|it| it.eq_ignore_ascii_case(&profile));
    match start.and_then(|start| rest.strip_prefix(start)) {
        Some(below) if below.is_empty() || below.starts_with('/') => {
            path.with(home.text.and(below))
        }
        _ => path.with(Sketch::from(format!("/mnt/{drive}")).and(rest)),
    }
}

/// The whole path of a file, as an item has it.
pub(super) fn absolute(run: &Run, path: &Text) -> Text {
    if path.start().is_empty() && !path.source.starts_with_name {
        return path.clone();
    }
    let whole = run.state.cwd.child(path);
    whole
        .as_path()
        .map_or(whole.clone(), |it| whole.with(Text::from(paths::normalize(it).as_path()).text))
}

/// The files that a path with wildcards names, or else the path itself.
pub(super) fn matching(run: &Run, path: &Text) -> Vec<Text> {
    let glob = path.known().filter(|it| it.contains(['*', '?', '[']) && wildcard::is_followed(it));
    let (Some(glob), Some(cwd)) = (glob, run.state.cwd.as_path()) else {
        return vec![path.clone()];
    };
    let options = Options { dotglob: true, nocaseglob: true, ..Options::default() };
    let glob = glob.strip_suffix("*.*").map_or(glob.to_owned(), |start| format!("{start}*"));
    let is_windows = run.shell.host.os().is_windows();
    let glob = if is_windows { paths::windows::with_plain_root(&glob, cwd) } else { glob };
    let mut found = run.shell.overlay.glob(&glob, cwd, options);
    // Git hides its directory on Windows.
    found.retain(|it| it.base_name().text != ".git" || glob.contains(".git"));
    if found.is_empty() { vec![path.clone()] } else { found }
}

/// A word for a program. Its backslashes are only turned if it is a path, and not a pattern or code.
pub(super) fn argument(run: &Run, word: &Text) -> Text {
    if !word.contains('\\') && !word.starts_with('~') {
        return word.clone();
    }
    if word.len() >= PATH_BYTES || word.contains(['\n', '"', '\'', '|', ';', '^', '$', '&']) {
        return word.clone();
    }
    let lead = match word.start().split_once(['=', '@']) {
        Some((name, _)) if !name.contains(['\\', '/']) => word.start().split_at(name.len() + 1).0,
        _ => "",
    };
    let lead = if word.strip_prefix(lead).is_some_and(|it| it.starts_with('@')) {
        &format!("{lead}@")
    } else {
        lead
    };
    let Some(rest) = word.strip_prefix(lead) else { return word.clone() };
    let turned = path(run, &word.with(&rest));
    let first = word.with(turned.before_first('/'));
    let is_rooted = !rest.starts_with('\\') && (first.is_empty() || first.ends_with(':'));
    let is_plain = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let is_file_name = turned
        .known()
        .is_some_and(|it| it.chars().all(is_plain) && it.contains('.') && !it.contains("/."));
    let is_below =
        !first.is_empty() && (run.is_directory(&first) || is_file_name || !first.is_known());
    if is_rooted || is_below { turned.prefixed(lead) } else { word.clone() }
}

/// The words of a command line, as a Windows program takes them apart.
pub(super) fn split(line: &Text) -> Vec<Text> {
    let spelling = line.spelling();
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut characters = spelling.chars().peekable();
    while let Some(c) = characters.next() {
        let is_inner_quote = |rest: &std::iter::Peekable<std::str::Chars>| {
            let mut rest = rest.clone();
            rest.next() == Some('"') && rest.next().is_some_and(|after| !after.is_whitespace())
        };
        match c {
            '\\' if is_inner_quote(&characters) => {
                word.get_or_insert_default().extend(characters.next())
            }
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            _ if c.is_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.iter().chain(&word).map(|word| spelling.part(word)).collect()
}

/// Changes into one of `paths`. With `pushes`, the old directory is put aside.
pub(super) fn enter(run: &mut Run, paths: &[Text], pushes: bool) {
    if pushes {
        let old = Text::clone(&run.state.cwd);
        Rc::make_mut(&mut run.state.stack).push(old);
    }
    match paths {
        [] => {}
        [path] if path == "-" => run.state.cwd = Rc::new(Text::unknown()),
        [path] => run.use_as(Use::Directory, path),
        several => run.use_as(Use::Directory, &Text::covering(several)),
    }
}

/// Goes back to the directory that was last put aside.
pub(super) fn leave(run: &mut Run) {
    if let Some(old) = Rc::make_mut(&mut run.state.stack).pop() {
        run.state.cwd = Rc::new(old);
    }
}

pub(super) fn store(run: &mut Run, path: &Text, content: Stream, appends: bool) {
    let damage = if appends { Damage::None } else { Damage::Total };
    run.sparing(damage, |run| run.act(Op::Write, path));
    run.shell.store(&run.place(path), content, appends);
}

/// What `inner` prints when it is given `input`.
pub(super) fn piped(
    run: &mut Run,
    name: &str,
    input: Option<Stream>,
    inner: impl FnOnce(&mut Run),
) -> Stream {
    let state = run.state.clone();
    let follow = |shell: &mut crate::analysis::shell::Shell| {
        let mut run = Run::new(shell, state, name);
        inner(&mut run);
        run.finish();
    };
    let (_, printed) = run.shell.capture(|shell| match input {
        Some(input) => shell.fed(input, follow),
        None => follow(shell),
    });
    printed
}

/// Does what a program of the table does with these words, and returns what it prints. No command
/// is recorded, since that program does not run.
pub(super) fn tool(run: &mut Run, name: &str, words: &[Text], input: Option<Stream>) -> Stream {
    piped(run, name, input, |run| {
        if let Some(program) = table::find(name) {
            run.sparing(super::damage::at_most(name), |run| run.apply(&program, words));
        }
    })
}

/// The directory with its last slash, and the stem and ending in lower case.
fn name_parts(path: &Text) -> (Text, String, String) {
    let directory =
        path.rsplit_once('/').map_or(Text::default(), |(it, _)| path.with(it).suffixed("/"));
    let name = path.base_name().keyword().to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, ending)) if ending.starts_with(char::is_alphabetic) => {
            (directory, stem.to_owned(), ending.to_owned())
        }
        _ => (directory, name, String::new()),
    }
}

/// Whether a file only starts a program that the table or the catalogue has: `npm.cmd`.
pub(super) fn is_tool(run: &Run, path: &Text) -> bool {
    let (directory, stem, ending) = name_parts(path);
    let is_known = table::find(&stem).is_some() || catalogue::lists(&stem);
    let is_installed = ["/.bin/", "/venv/scripts/", ".venv/scripts/"]
        .iter()
        .any(|it| directory.to_lowercase().ends_with(*it));
    let is_own_script = among("cmd bat ps1", &*ending) && run.is_file(path) && !is_installed;
    (ending.is_empty() || among(PROGRAM_ENDINGS, &*ending))
        && (among(LAUNCHERS, &*stem) || (is_known && !is_own_script))
}

/// Runs the program that `words` start with, and returns what it prints.
pub(super) fn start(run: &mut Run, words: &[Text], input: Option<Stream>) -> Stream {
    let Some((name, arguments)) = words.split_first() else { return Stream::default() };
    piped(run, "", input, |run| {
        run.print(&Stream::default());
        let mut file = path(run, name);
        if let Some(found) = [".bat", ".cmd"]
            .iter()
            .map(|it| file.suffixed(*it))
            .find(|it| file.contains('/') && run.is_file(it))
        {
            file = found;
        }
        let (directory, stem, ending) = name_parts(&file);
        if is_tool(run, &file) {
            run.note_run_of(&file);
            let is_renamed = file.base_name().text != stem.as_str();
            if is_renamed && !directory.is_empty() {
                run.act(Op::Execute, &file);
            }
            let name = if is_renamed { directory.suffixed(stem) } else { file };
            run.exec(&[&[name], arguments].concat());
        } else if among("bat cmd", &*ending) && run.is_file(&file) {
            cmd::script(run, &file, arguments);
        } else {
            run.exec(&[&[file], arguments].concat());
        }
    })
}

/// `Start-Process` and `start`, which also take a URL or a document.
pub(super) fn open(run: &mut Run, name: &Text, words: &[Text], input: Option<Stream>) -> Stream {
    if name.has_scheme() {
        run.possibly(Op::Read, name);
        return Stream::default();
    }
    let mut file = path(run, name);
    let (_, _, ending) = name_parts(&file);
    if run.exists(&file) {
        if !among("exe com cmd bat msi", &*ending) {
            return Stream::default();
        }
        file = absolute(run, &file);
    }
    let words: Vec<Text> =
        std::iter::once(file).chain(words.iter().map(|it| argument(run, it))).collect();
    start(run, &words, input)
}
