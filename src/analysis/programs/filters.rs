//! What the text filters print, so that a list of names stays known through a pipe.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::prelude::*;
use super::scanning::until;
use super::sieves;
use crate::analysis::shell::secrecy;

pub(super) fn cat(run: &mut Run, args: &Args) {
    if args.options.iter().all(|option| matches!(option.name.as_str(), "u" | "s")) {
        run.print(&run.content());
    }
}

/// The lines of the input, in an order and number that is not worked out.
pub(super) fn some_lines(run: &mut Run, args: &Args) {
    if !args.has("c count") {
        run.print(&run.content().loosened());
    }
}

/// `head` and `tail`.
pub(super) fn end(run: &mut Run, args: &Args) {
    if args.has("c") {
        let is_count = args.value("c").is_some_and(|count| !count.starts_with(['+', '-']));
        if is_count && args.number("c").is_some_and(|count| count <= secrecy::GLIMPSE) {
            run.print(&run.unrelated());
        }
        return;
    }
    // `-20` arrives as the option `2` with the value `0`.
    let digit = args.given("0 1 2 3 4 5 6 7 8 9").next();
    let short = digit.map(|it| it.name.clone() + it.value.as_ref().map_or("", Text::keyword));
    let count = args.value("n").map(|count| count.keyword().to_owned()).or(short);
    let (0 | 1, Some(count)) = (args.operands.len(), count) else {
        some_lines(run, args);
        return;
    };
    let from_end = run.name.ends_with("tail");
    run.print(&run.content().filter(move |text| {
        let number = count.trim_start_matches(['+', '-']).parse::<usize>();
        let (Some(known), Ok(number)) = (text.exact(), number) else {
            return Text { loose: true, ..text.clone() };
        };
        let lines: Vec<&str> = known.split_inclusive('\n').collect();
        let rest = lines.len().saturating_sub(number);
        let (skip, take) = match (from_end, count.chars().next()) {
            (true, Some('+')) => (number.saturating_sub(1), usize::MAX),
            (true, _) => (rest, number),
            (false, Some('-')) => (0, rest),
            (false, _) => (0, number),
        };
        text.with(lines.into_iter().skip(skip).take(take).collect::<String>())
    }));
}

pub(super) fn tee(run: &mut Run, args: &Args) {
    let content = run.content();
    let appends = args.has("a append");
    let damage = if appends { Damage::None } else { Damage::Total };
    for file in &args.operands {
        run.sparing(damage, |run| run.act(Op::Write, file));
        run.shell.store(&run.place(file), content.clone(), appends);
    }
    run.print(&content);
}

pub(super) fn rev(run: &mut Run, _: &Args) {
    run.print(&run.content().map_lines(|line| Some(line.chars().rev().collect())));
}

pub(super) fn cut(run: &mut Run, args: &Args) {
    let Some(list) = args.value("f c b").and_then(|list| list.known()) else { return };
    if args.has("complement") || args.has_unknown("d") {
        return;
    }
    let range = |item: &str| {
        let (from, to) = item.split_once('-').unwrap_or((item, item));
        from.parse().unwrap_or(1)..=to.parse().unwrap_or(usize::MAX)
    };
    let ranges: Vec<_> = list.split(',').map(range).collect();
    let (by_field, delimiter) = (args.has("f"), args.value_or("d", "\t").shown());
    run.print(&run.content().map_lines(move |line| {
        let (parts, joint): (Vec<&str>, &str) = match delimiter.as_str() {
            _ if !by_field => (line.split_inclusive(|_| true).collect(), ""),
            delimiter if line.contains(delimiter) => (line.split(delimiter).collect(), delimiter),
            _ => return Some(line.to_owned()),
        };
        let wanted = (1..).zip(parts).filter(|(at, _)| ranges.iter().any(|it| it.contains(at)));
        Some(wanted.map(|(_, part)| part).collect::<Vec<_>>().join(joint))
    }));
}

pub(super) fn tr(run: &mut Run, args: &Args) {
    let (Some(from), Some(to)) = (characters(args.operand(0)), characters(args.operand(1))) else {
        return;
    };
    let (deletes, known) = (args.has("d delete"), args.operands.iter().all(|set| set.is_known()));
    if !known || args.has("c C complement") || (to.is_empty() && !deletes) {
        return;
    }
    if let Err(exceeded) = limits::TRANSLATED.check(from.len()) {
        run.print(&Stream::beyond(run.derived().source, exceeded));
        return;
    }
    run.print(&run.content().filter(move |text| {
        let translate = |c: char| match from.iter().position(|known| *known == c) {
            Some(_) if deletes => None,
            Some(at) => to.get(at).or(to.last()).copied(),
            None => Some(c),
        };
        // Lines that are alternatives must stay apart.
        let kept = |c: char| if c == '\n' && text.loose { Some(c) } else { translate(c) };
        text.with(text.map_runs(|run| run.chars().filter_map(kept).collect()))
    }));
}

fn characters(set: &str) -> Option<Vec<char>> {
    let set =
        set.replace("[:lower:]", "a-z").replace("[:upper:]", "A-Z").replace("[:space:]", " \t-\r");
    let set: Vec<char> = escapes::decode(&set.into()).known()?.chars().collect();
    let (mut rest, mut all) = (set.as_slice(), Vec::new());
    while let [first, tail @ ..] = rest {
        let last;
        (last, rest) = match tail {
            [':', ..] if *first == '[' => return None,
            ['-', last, tail @ ..] if last.is_ascii() => (last, tail),
            _ => (first, tail),
        };
        all.extend(*first..=*last);
    }
    Some(all)
}

fn decoded(run: &mut Run, decode: fn(&str) -> Option<Vec<u8>>) {
    run.print(&run.content().filter(move |text| {
        let digits = text.known().map(|known| known.replace(char::is_whitespace, ""));
        let bytes = digits.and_then(|digits| decode(&digits));
        bytes.map_or(text.blank(), |bytes| text.with(Sketch::from_bytes(&bytes)))
    }));
}

pub(super) fn base64(run: &mut Run, args: &Args) {
    if args.has("d D decode") {
        decoded(run, |text| STANDARD.decode(text).ok());
        return;
    }
    run.print(&run.content().filter(|text| match text.exact() {
        Some(plain) => text.with(STANDARD.encode(plain) + "\n"),
        None => text.blank(),
    }));
}

pub(super) fn xxd(run: &mut Run, args: &Args) {
    if args.has("r") && args.has("p") {
        decoded(run, |digits| {
            let pairs = digits.as_bytes().chunks(2);
            pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
        });
    }
}

pub(super) fn seq(run: &mut Run, args: &Args) {
    let numbers: Option<Vec<i32>> = args.operands.iter().map(Text::number).collect();
    let (first, step, last) = match numbers.as_deref() {
        _ if args.has("f s") => return,
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) if step > 0 => (first, step, last),
        _ => return,
    };
    let width = if args.has("w") { last.to_string().len() } else { 0 };
    let numbers = (first..=last).step_by(step as usize);
    let lines = numbers.map(|number| format!("{number:0width$}\n"));
    run.print(&match limits::WORDS.check(lines.size_hint().0) {
        Ok(()) => Text::from(lines.collect::<String>()).into(),
        Err(exceeded) => Stream::beyond(Provenance::default(), exceeded),
    });
}

pub(super) const BUILTINS: &str = "echo printf test [ true false pwd";

/// `echo` and `printf` as programs, which do what the builtins do.
pub(super) fn builtin(run: &mut Run, args: &Args) {
    let name = run.name.trim_end_matches(".exe");
    // The table also finds `test2`, which is a program of its own.
    if !among(BUILTINS, name) {
        run.role = Role::Other;
        return super::unknown(run, &args.operands);
    }
    run.print(&Stream::default());
    run.shell.execute(&[&[name.into()], args.after(0)].concat(), run.state.clone());
}

/// The first operand is a filter, or with `-f` its file. After `--args` the rest are strings.
pub(super) fn jq(run: &mut Run, args: &Args) {
    let end = args.given("args jsonargs").next().map_or(usize::MAX, |it| it.position.max(1));
    let start = if args.has("f") { 0 } else { 1 };
    run.use_each(Use::Read, args.operands.iter().take(end).skip(start));
    let path = args.operand(0).replace(" | ", "").replace("[]", ".[]");
    let is_path =
        path.starts_with('.') && path.chars().all(|c| c.is_alphanumeric() || "._[]".contains(c));
    if is_path && args.has("r raw-output") && !args.has("f s R n slurp raw-input") {
        run.print(&run.content().spent().filter(move |text| {
            let json = serde_json::from_str(text.keyword()).ok();
            let lines = json.and_then(|json| selected(&json, &path));
            lines.map_or_else(|| text.blank(), |lines| text.with(lines))
        }));
    } else {
        run.print(&run.unrelated());
    }
    if args.has("f R raw-input slurpfile rawfile") {
        run.print(&run.content().traced());
    } else {
        run.print(&sieves::jq(run.content(), args.operand(0)));
    }
}

/// The strings at a path such as `.files.[].name`, one a line.
fn selected(json: &serde_json::Value, path: &str) -> Option<String> {
    match until(path.trim_start_matches('.'), '.') {
        ("", _) => Some(format!("{}\n", json.as_str()?)),
        ("[]", rest) => json.as_array()?.iter().map(|item| selected(item, rest)).collect(),
        (key, rest) => selected(json.get(key)?, rest),
    }
}
