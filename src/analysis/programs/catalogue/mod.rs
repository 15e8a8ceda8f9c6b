//! The hazard catalogue: which words make a program a hazard. It is the text files of this
//! folder, whose format `docs/hazards.md` describes.

mod checks;
mod compose;
mod format;
mod index;
mod matcher;
mod stage;
#[cfg(test)]
mod tests;

use self::format::{Form, Section, Term};
use self::matcher::Invocation;
use super::prelude::*;

/// One string, since every pointer in static data is paid for at each start.
static TEXT: &str = concat!(
    include_str!("launchers.txt"),
    include_str!("packages.txt"),
    include_str!("databases.txt"),
    include_str!("containers.txt"),
    include_str!("infrastructure.txt"),
    include_str!("clouds.txt"),
    include_str!("hosting.txt"),
    include_str!("forges.txt"),
    include_str!("hooks.txt"),
    include_str!("secrets.txt"),
    include_str!("machine.txt"),
    include_str!("macos.txt"),
    include_str!("windows.txt"),
    include_str!("conventions.txt"),
);
/// The name of the section for programs that have none.
const ANY_PROGRAM: &str = "*";

/// Also finds `python3.12`, `mkfs.ext4` and `az.cmd`.
fn sections_of(name: &str) -> Vec<Section> {
    let bare = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending));
    let name = bare.unwrap_or(name);
    let mut found = index::find(name);
    if found.is_empty() && name.starts_with("mkfs.") {
        found = index::find("mkfs");
    } else if found.is_empty() {
        found = index::find(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    }
    found.into_iter().map(Section::read).collect()
}

pub(super) fn lists(name: &str) -> bool {
    !sections_of(name).is_empty()
}

/// Whether a word that names a directory is rather one of the program's own: `fly secrets list`.
pub(super) fn is_subcommand(run: &Run, word: &Text) -> bool {
    let spells =
        |term| matches!(term, Term::Word(choices) if choices.split('|').any(|it| word == it));
    let has_it = |section: &Section| section.forms.iter().flat_map(Form::terms).any(spells);
    !word.contains(['/', '.']) && run.is_directory(word) && sections_of(run.name).iter().any(has_it)
}

/// The base name. Where that is only `cli`, the package or scope that it belongs to:
/// `@railway/cli`, `node_modules/typeorm/cli.js`.
fn tool_name(path: &Text) -> &str {
    let mut parts = path.end().rsplit('/');
    let is_packaged = path.starts_with('@') || path.contains("node_modules/");
    let is_entry = |part: &&str| among("cli cli.js index.js bin dist build lib", *part);
    let name = if is_packaged { parts.find(|part| !is_entry(part)) } else { parts.next() };
    match name {
        Some(name) if path.is_known() || path.end().contains('/') => name.trim_start_matches('@'),
        _ => "",
    }
}

/// Records the hazards of `program`, given these words.
pub(super) fn consult(run: &mut Run, program: &Text, words: &[Text]) {
    let name = tool_name(program);
    for section in sections_of(name) {
        if !section.forwards {
            record(run, name, &section, words);
            continue;
        }
        let args = Args::parse(section.options, OptionStyle::Ordered, words);
        // `python -mtwine`
        let attached = args.value("m").map(|module| (module, args.after(0)));
        let Some((tool, words)) = attached.or(args.operands.split_first()) else { continue };
        for section in sections_of(tool_name(tool)) {
            record(run, tool_name(tool), &section, words);
        }
        if args.has("m") {
            guess(run, tool, words);
        }
    }
}

/// Records what the words of a program that is not listed suggest.
pub(super) fn guess(run: &mut Run, program: &Text, words: &[Text]) {
    let name = tool_name(program);
    if words.is_empty() || lists(name) {
        return;
    }
    let first = run.shell.recorder.effects.len();
    for section in sections_of(ANY_PROGRAM) {
        record(run, name, &section, words);
    }
    run.doubt(first);
}

fn record(run: &mut Run, name: &str, section: &Section, words: &[Text]) {
    let invocation = Invocation::new(name, section, words);
    for (hazard, what) in invocation.hazards(&*run) {
        match hazard {
            Hazard::SecretPrint => {
                let what = format!("the output of {what}");
                let is_compose =
                    name.ends_with("compose") || words.iter().any(|it| it == "compose");
                let lines = if is_compose && !run.dry_run {
                    compose::output(run, &invocation.args, &what)
                } else {
                    None
                };
                match lines {
                    Some(lines) => {
                        run.print_line(&Text::unknown());
                        run.print(&lines);
                    }
                    None => run.prints_secret(what),
                }
            }
            _ => run.shell.hazard_of(hazard, what),
        }
    }
}

/// What the catalogue holds on one program for one hazard, in its own notation.
#[derive(serde::Serialize)]
pub(crate) struct Coverage {
    pub(crate) programs: Vec<&'static str>,
    pub(crate) forms: Vec<&'static str>,
    /// Forms that pass although one of the others matches.
    pub(crate) except: Vec<&'static str>,
}

pub(crate) fn coverage(hazard: Hazard) -> Vec<Coverage> {
    let mut covered = Vec::new();
    for section in index::all().map(Section::read) {
        let is_wanted = |form: &Form| form.hazard == Some(hazard);
        let Some(last) = section.forms.iter().rposition(is_wanted) else { continue };
        let earlier = section.forms.iter().take(last);
        covered.push(Coverage {
            programs: section.names.split_whitespace().collect(),
            forms: section.forms.iter().filter(|it| is_wanted(it)).map(|it| it.text).collect(),
            except: earlier.filter(|it| it.hazard.is_none()).map(|it| it.text).collect(),
        });
    }
    covered
}

/// The name of each check that a form may hold, and what it asks.
pub(crate) fn checks() -> impl Iterator<Item = (&'static str, &'static str)> {
    checks::Check::ALL.into_iter().map(checks::Check::wording)
}
