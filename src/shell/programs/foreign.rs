//! A scan of Perl, Ruby, PHP, Lua and the like, which have no parser here.
//!
//! It looks for a call that is known to touch files or run commands, followed by a string.
//! That is a guess, so its effects on files are only possible ones.

use super::run::{Run, is_url};
use crate::effect::Op;
use crate::shell::text::{Text, among};

const OPENS: &str = "open fopen sysopen new";
const READS: &str = "read readlines binread foreach read_file slurp file file_get_contents readfile load_file \
    lines dofile readLines read.csv require include get URI getstore urlopen";
const WRITES: &str =
    "write binwrite write_file spew file_put_contents writeLines touch chmod truncate";
const DELETES: &str =
    "unlink delete remove rm rm_f rm_r rm_rf rmtree remove_tree remove_entry rmdir";
const COPIES: &str = "copy cp cp_r";
const MOVES: &str = "rename move mv";
const RUNS: &str = "system exec shell_exec passthru popen execute spawn";

/// A name, and the strings that follow it before another name or the end of the statement.
struct Call<'a> {
    name: &'a str,
    strings: Vec<&'a str>,
}

fn calls(code: &str) -> Vec<Call<'_>> {
    let lists = [OPENS, READS, WRITES, DELETES, COPIES, MOVES, RUNS];
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut calls, mut open, mut rest) = (Vec::<Call>::new(), false, code);
    while let Some(first) = rest.chars().next() {
        let tail = rest.get(first.len_utf8()..).unwrap_or_default();
        rest = match first {
            '"' | '\'' | '`' => {
                let (string, after) = tail.split_once(first).unwrap_or((tail, ""));
                match calls.last_mut() {
                    _ if first == '`' => calls.push(Call { name: "system", strings: vec![string] }),
                    Some(call) if open => call.strings.push(string),
                    _ => {}
                }
                open &= first != '`';
                after
            }
            _ if is_name(first) => {
                let (name, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
                if lists.iter().any(|list| among(list, name)) {
                    calls.push(Call { name, strings: Vec::new() });
                    open = true;
                } else if among("or and die print puts if unless do", name) {
                    open = false;
                }
                after
            }
            _ => {
                open &= !";)\n".contains(first);
                tail
            }
        };
    }
    calls
}

pub(super) fn scan(run: &mut Run, code: &Text) {
    let home = run.variable("HOME").unwrap_or_default();
    for Call { name, strings } in calls(code) {
        let paths = strings.iter().map(|string| {
            let path = string.trim_start_matches(['<', '>', '+', ' ']).replace("$ENV{HOME}", &home);
            code.with(
                path.strip_prefix("~/")
                    .map_or(path.clone(), |rest| format!("{}/{rest}", home.text)),
            )
        });
        let is_mode = |path: &Text| path.len() < 3 && path.chars().all(|c| "rwab+".contains(c));
        let paths: Vec<Text> =
            paths.filter(|path| !is_mode(path) && !path.starts_with(':')).collect();
        let writes =
            strings.iter().any(|it| it.starts_with(['>', '+']) || among("w a wb ab w+ a+ r+", it));
        let ops: &[&[Op]] = match name {
            _ if among(RUNS, name) => {
                run.leniently(|run| run.script(&code.with(strings.join(" "))));
                &[]
            }
            _ if among(DELETES, name) => {
                paths.iter().for_each(|path| run.possibly(Op::Delete, path));
                &[]
            }
            _ if among(WRITES, name) || (among(OPENS, name) && writes) => &[&[Op::Write]],
            _ if among(COPIES, name) => &[&[Op::Read], &[Op::Write]],
            _ if among(MOVES, name) => &[&[Op::Read, Op::Delete], &[Op::Write]],
            _ => &[&[Op::Read]],
        };
        for (path, ops) in paths.iter().zip(ops) {
            ops.iter()
                .filter(|op| **op == Op::Read || !is_url(path))
                .for_each(|op| run.possibly(*op, path));
        }
    }
    run.output = None;
}
