//! `sed`: its script can read, write and run things of its own.

use super::lazy_regex::{Flavor, LazyRegex};
use super::prelude::*;
use super::scanning::{character, delimited, delimited_regex, until};
use super::sieves;

/// The pattern and replacement after an `s` or `y`, and what follows them.
pub(super) fn halves(text: &str) -> Option<(&str, &str, &str)> {
    let (delimiter, rest) = character(text).filter(|(c, _)| !c.is_alphanumeric())?;
    let (pattern, rest) = delimited_regex(rest, delimiter);
    let (replacement, rest) = delimited(rest, delimiter);
    Some((pattern, replacement, rest))
}

pub(super) struct Substitution {
    pattern: LazyRegex,
    replacement: String,
    everywhere: bool,
}

impl Substitution {
    /// A script that is one `s` command and nothing else.
    pub(super) fn parse(script: &str, flavor: Flavor) -> Option<Self> {
        let (pattern, new, flags @ ("" | "g")) = halves(script.trim().strip_prefix('s')?)? else {
            return None;
        };
        Self::new(pattern, new, flags, flavor)
    }

    pub(super) fn new(pattern: &str, new: &str, flags: &str, flavor: Flavor) -> Option<Self> {
        let mut replacement = String::new();
        let mut chars = new.chars();
        while let Some(c) = chars.next() {
            match (c, if c == '\\' || c == '$' { chars.next() } else { None }) {
                (_, Some(digit @ '0'..='9')) => replacement.extend(['$', '{', digit, '}']),
                ('\\', Some('n')) => replacement.push('\n'),
                ('\\', Some(c)) if !c.is_alphabetic() && c != '$' => replacement.push(c),
                ('&', _) => replacement.push_str("${0}"),
                ('\\' | '$', _) => return None,
                (c, _) => replacement.push(c),
            }
        }
        let around = if flags.contains(['i', 'I']) { "(?i){}" } else { "{}" };
        let pattern = LazyRegex::new(pattern, flavor, around);
        Some(Self { pattern, replacement, everywhere: flags.contains('g') })
    }

    pub(super) fn matches(&self, line: &str) -> Option<bool> {
        self.pattern.matches(line)
    }

    pub(super) fn apply(&self, line: &Text) -> Text {
        let (Some(known), Some(regex)) = (line.known(), self.pattern.regex()) else {
            return line.blank();
        };
        match limits::SUBSTITUTED.check(known.len() * self.replacement.len()) {
            Ok(()) if self.everywhere => line.with(&*regex.replace_all(known, &self.replacement)),
            Ok(()) => line.with(&*regex.replace(known, &self.replacement)),
            Err(exceeded) => line.blank().beyond(exceeded),
        }
    }
}

/// Records what the commands of a script do, and tells whether they only select lines.
fn follow(run: &mut Run, script: &Text) -> bool {
    let script = script.spelling();
    let (mut rest, mut selects) = (&*script, true);
    while let Some((command, tail)) = character(rest) {
        selects &= !command.is_alphabetic() || "pdq".contains(command);
        rest = match command {
            '/' => delimited_regex(tail, '/').1.trim_start_matches(['I', 'M']),
            '\\' => character(tail).map_or("", |(end, inside)| delimited_regex(inside, end).1),
            // Flags are read as commands: `w` and `e` mean much the same there.
            's' | 'y' => {
                let flags = halves(tail).map_or("", |(_, _, flags)| flags);
                flags.trim_start_matches(['g', 'p', 'i', 'I', 'm', 'M'])
            }
            'a' | 'i' | 'c' => delimited(tail, '\n').1,
            ':' | 'b' | 't' | 'T' => tail.trim_start_matches(|c| c != ';' && c != '\n'),
            'r' | 'R' | 'w' | 'W' | 'e' | '#' => {
                let (argument, after) = until(tail, '\n');
                line_command(run, command, &script.part(argument.trim()));
                after
            }
            _ => tail,
        };
    }
    selects
}

/// A command that takes the rest of its line.
fn line_command(run: &mut Run, command: char, argument: &Text) {
    let is_flag = argument.is_empty() || argument.starts_with([';', 'g', '}']);
    match command {
        'r' | 'R' => _ = run.read_aside(argument),
        'w' | 'W' => run.touch(argument),
        'e' if is_flag => run.shell.opaque("it runs its input as commands"),
        'e' => run.script(argument),
        _ => {}
    }
}

/// Writes a new file in the place of `file`, which is kept under a suffix if there is one.
pub(super) fn rewrite(run: &mut Run, file: &Text, backup: Option<&Text>) {
    if run.is_directory(file) {
        return;
    }
    run.sparing(Damage::Edit, |run| run.replace(file));
    let kept = match backup {
        Some(pattern) if pattern.contains('*') => {
            Some(file.parent().child(&file.with(pattern.replace_with("*", &file.base_name()))))
        }
        Some(suffix) if !suffix.is_empty() => Some(file.suffixed(suffix)),
        _ => None,
    };
    run.use_each(Use::Touch, &kept);
    run.keep_in(&Vec::from_iter(kept.into_iter().chain([file.clone()])));
}

/// The script of `sed` or `awk`: that of `-e` and `-f`, or else the first of `operands`, which
/// is then taken off.
pub(super) fn script(run: &mut Run, args: &Args, operands: &mut &[Text]) -> Text {
    let inline = if args.has("e f") { None } else { operands.split_off_first() };
    let stored: Vec<Text> = args.values("f").map(|file| run.consult(file)).collect();
    if stored.iter().any(|script| script.source.download) {
        run.hazard(Hazard::RemoteCodeExec);
    }
    let script = Text::join(args.values("e").chain(inline).chain(&stored), "\n");
    run.note_limit(&script);
    if !script.is_known() {
        run.role = Role::Other;
    }
    script
}

pub(super) fn sed(run: &mut Run, args: &Args) {
    let (mut files, mut backup) = (args.operands.as_slice(), args.value("i"));
    // BSD takes the suffix of `-i` as a word of its own: `-i ''`, `-i .bak`.
    let needed = if args.has("e f") { 1 } else { 2 };
    let is_named = |it: &Text| it.starts_with('.') || among("bak orig backup ~", it);
    let is_suffix = |it: &Text| {
        it.is_empty()
            || (is_named(it) && files.len() > needed && !it.contains('/') && !run.exists(it))
    };
    if args.has("i") && backup.is_none() && files.first().is_some_and(is_suffix) {
        backup = files.split_off_first();
    }
    let script = script(run, args, &mut files);
    let selects = follow(run, &script);
    for file in files {
        run.read(file);
        if args.has("i") && args.has("follow-symlinks") {
            run.touch(file);
            run.keep_in(std::slice::from_ref(file));
        } else if args.has("i") {
            rewrite(run, file, backup);
        }
    }
    let flavor = if args.has("E r regexp-extended") { Flavor::Extended } else { Flavor::Basic };
    if !args.has("n quiet silent z")
        && let Some(substitution) = Substitution::parse(script.keyword(), flavor)
    {
        run.print(&run.content().filter(move |text| {
            let lines = text.each_line().map(|line| substitution.apply(&line).suffixed("\n"));
            Text { loose: text.loose, ..Text::join(&lines.collect::<Vec<_>>(), "") }
        }));
        return;
    }
    let is_traced = script.is_known() && !args.has("z") && !run.content().source.held.is_empty();
    let sifted = if is_traced {
        sieves::sed(run.content(), script.keyword(), flavor, args.has("n quiet silent"))
    } else {
        None
    };
    match (sifted, selects) {
        (Some(sifted), true) => {
            run.print(&run.content().loosened().untraced());
            run.print(&sifted);
        }
        (Some(sifted), false) => run.print_sifted(&sifted),
        (None, true) => run.print(&run.content().loosened()),
        (None, false) => {}
    }
}
