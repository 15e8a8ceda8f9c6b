//! The many ways in which Windows lets one path be spelled, brought down to one.
//!
//! Where tests apply these rules on Unix, its root stands for `C:\`, and `/D:` for `D:\`.

use std::path::{Path, PathBuf};

use super::slashed;
use crate::system::Host;

/// What Git Bash has at its root besides the drives.
const MOUNTS: &str = "bin dev etc proc tmp usr var";

/// What a policy's variables stand for if a harness has left them out of the hook's environment.
const USUAL_VALUES: &str = "USERPROFILE=~ HOME=~ APPDATA=~/AppData/Roaming \
    LOCALAPPDATA=~/AppData/Local TEMP=~/AppData/Local/Temp TMP=~/AppData/Local/Temp \
    ProgramData=C:/ProgramData SystemRoot=C:/Windows windir=C:/Windows SystemDrive=C:";

/// The absolute path that Windows opens for `text` from `cwd`.
pub(crate) fn locate(cwd: &Path, text: &str) -> PathBuf {
    let text = text.replace('\\', "/");
    let (root, rest) = split_root(&text, cwd);
    let mut path = super::normalize(root.as_deref().map_or(cwd, Path::new));
    for name in rest.split('/') {
        match (name.trim_end_matches(' '), stored_name(name)) {
            // It is taken out of the text, whatever link comes before it.
            ("..", _) => drop(path.pop()),
            (_, "") => {}
            (_, name) => path.push(name),
        }
    }
    match super::text_name(&path).to_ascii_uppercase().as_str() {
        "NUL" => "/dev/null".into(),
        "CON" => "/dev/tty".into(),
        _ => path,
    }
}

/// `text`, which has `/` between its names, with its root in the one form. All else stays.
pub(crate) fn with_plain_root(text: &str, cwd: &Path) -> String {
    let (root, rest) = split_root(text, cwd);
    format!("{}{rest}", root.as_deref().unwrap_or(""))
}

/// A policy's pattern with its `%VARIABLES%` filled in, `/` between its names, and a plain root.
pub(crate) fn pattern(text: &str, host: &Host) -> String {
    let text = expand(text, host).replace('\\', "/");
    // `/**` is for every drive.
    if text.starts_with("/*") { text } else { with_plain_root(&text, host.home()) }
}

/// A name without the stream that follows a colon, and without dots and spaces at its end.
fn stored_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(file, _)| file).trim_end_matches(['.', ' '])
}

/// A variable that has no value stays as it is written, as in `cmd`.
fn expand(text: &str, host: &Host) -> String {
    let usual = |name: &str| {
        let mut pairs = USUAL_VALUES.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('%') {
        let known = after.split_once('%');
        let known = known.and_then(|(name, after)| Some((host.var(name).or(usual(name))?, after)));
        let (value, after) = known.unwrap_or(("%", after));
        done.extend([before, value]);
        rest = after;
    }
    done + rest
}

/// The root, which ends with `/`, and the rest. There is none if `text` starts from `cwd`.
fn split_root<'a>(text: &'a str, cwd: &Path) -> (Option<String>, &'a str) {
    let prefixed = ["//?/", "//./", "/??/"].into_iter().find_map(|it| text.strip_prefix(it));
    let (root, rest) = if let Some(rest) = prefixed {
        after_device_prefix(rest)
    } else if let Some(rest) = text.strip_prefix("//") {
        share(rest.trim_start_matches('/'))
    } else if let Some(rest) = text.strip_prefix('/') {
        from_top(rest, cwd)
    } else if let Some((drive, rest)) = text.split_at_checked(2)
        && let Some(root) = drive_root(drive, ":")
    {
        // `C:name` starts from the directory that is current on that drive.
        if !rest.starts_with('/') && root == root_of(cwd) {
            return (None, rest);
        }
        (root, rest)
    } else {
        return (None, text);
    };
    (Some(root), rest.trim_start_matches('/'))
}

fn after_device_prefix(text: &str) -> (String, &str) {
    let (first, rest) = first_name(text);
    let lower = first.to_ascii_lowercase();
    if let Some(root) = drive_root(first, ":") {
        (root, rest)
    } else if lower == "unc" {
        share(rest)
    } else if lower.starts_with("volume{") || lower == "globalroot" {
        // Only the system knows which drive this is.
        (format!("//./{first}/"), rest)
    } else {
        ("/dev/".to_owned(), text)
    }
}

fn share(text: &str) -> (String, &str) {
    let (server, rest) = first_name(text);
    let (share, rest) = first_name(rest);
    let is_here = server.eq_ignore_ascii_case("localhost") || server == "127.0.0.1";
    match drive_root(share, "$") {
        Some(root) if is_here => (root, rest),
        _ => (format!("//{server}/{share}/"), rest),
    }
}

/// What follows a single `/`: a drive as Git Bash, Cygwin or a URL has it, one of Git Bash's own
/// directories, or else a path on the current drive.
fn from_top<'a>(text: &'a str, cwd: &Path) -> (String, &'a str) {
    let (first, rest) = first_name(text.strip_prefix("cygdrive/").unwrap_or(text));
    if let Some(root) = drive_root(first, "").or_else(|| drive_root(first, ":")) {
        return (root, rest);
    }
    let root = root_of(cwd);
    // People do keep their projects in `C:\dev`.
    let is_on_drive = || {
        let second = first_name(rest).0;
        !second.is_empty() && Path::new(&root).join(first).join(second).exists()
    };
    let is_mounted = MOUNTS.split(' ').any(|mount| mount == first) && !text.contains("..");
    if is_mounted && !is_on_drive() { ("/".to_owned(), text) } else { (root, text) }
}

fn first_name(text: &str) -> (&str, &str) {
    text.split_once('/').unwrap_or((text, ""))
}

/// The root of a drive, if `name` is its letter and then `mark`.
fn drive_root(name: &str, mark: &str) -> Option<String> {
    let &[letter] = name.strip_suffix(mark)?.as_bytes() else { return None };
    match char::from(letter.to_ascii_uppercase()) {
        letter @ 'A'..='Z' if cfg!(windows) => Some(format!("{letter}:/")),
        'C' => Some("/".to_owned()),
        letter @ 'A'..='Z' => Some(format!("/{letter}:/")),
        _ => None,
    }
}

fn root_of(dir: &Path) -> String {
    let root = dir.ancestors().last().filter(|root| root.has_root());
    root.map_or("/".to_owned(), |root| slashed(root).into_owned())
}
