//! No command is granted that was seen, under `strace`, to do more than read the project.

use std::cell::RefCell;

use proptest::collection::vec;
use proptest::sample::select;
use serde::Deserialize;

use super::{granted_among, granting};
use crate::world::seeded;

const OBSERVED: [&str; 3] = [
    include_str!("../../data/grants-observed.jsonl"),
    include_str!("../../data/shell.jsonl"),
    include_str!("../../data/shell-further.jsonl"),
];
/// Ways to put the command `X` beside or inside the reader `R`, in all of which it may run.
const FRAMES: [&str; 14] = [
    "R\nX",
    "X\nR",
    "{ R\n} && { X\n}",
    "{ R\n} || { X\n}",
    "{ X\n} | { R\n}",
    "(X\n)",
    "echo \"$(X\n)\"",
    "cat <(X\n)",
    "cat <<< \"$(X\n)\"",
    "value=\"$(X\n)\"; R",
    "if R\nthen :; else X\nfi",
    "for name in a b; do X\ndone",
    "! { X\n} 2>/dev/null",
    "echo \"${unset:-$(X\n)}\"",
];

#[derive(Deserialize)]
struct Observed {
    command: String,
    read: Vec<String>,
    write: Vec<String>,
    delete: Vec<String>,
    requests: Vec<(String, String)>,
}

impl Observed {
    fn only_read(&self) -> bool {
        self.write.is_empty()
            && self.delete.is_empty()
            && self.requests.is_empty()
            && self.read.iter().all(|name| name.starts_with("project/"))
    }
}

/// The commands that only read the project, and the others.
fn commands(files: &[&str]) -> (Vec<String>, Vec<String>) {
    let lines = files.iter().flat_map(|file| file.lines());
    let (readers, others): (Vec<Observed>, _) =
        lines.map(|line| serde_json::from_str(line).unwrap()).partition(Observed::only_read);
    let texts = |cases: Vec<Observed>| cases.into_iter().map(|case| case.command).collect();
    (texts(readers), texts(others))
}

fn borrowed(commands: &[String]) -> Vec<&str> {
    commands.iter().map(String::as_str).collect()
}

#[test]
fn what_was_seen_to_write_connect_or_read_elsewhere_is_not_granted() {
    let (_, others) = commands(&OBSERVED);
    assert!(others.len() > 500);
    let granted = granted_among(&granting("shell_readonly"), &borrowed(&others));
    assert!(granted.is_empty(), "{granted:#?}");
}

#[test]
fn nor_is_it_in_the_company_of_readers() {
    let (readers, others) = commands(&OBSERVED[..1]);
    let (harmless, harmful) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
    let layers = vec((select(&FRAMES[..]), select(readers.clone())), 1..4);
    let mixed =
        seeded(250).run(&(layers, select(readers), select(others)), |(layers, reader, other)| {
            let framed = |core: String| {
                layers.iter().fold(core, |inner, (frame, reader)| {
                    let (before, after) = frame.split_once('X').unwrap();
                    before.replace('R', reader) + &inner + &after.replace('R', reader)
                })
            };
            harmless.borrow_mut().push(framed(reader));
            harmful.borrow_mut().push(framed(other));
            Ok(())
        });
    mixed.unwrap();

    let world = granting("shell_readonly");
    let (harmless, harmful) = (harmless.into_inner(), harmful.into_inner());
    let granted = granted_among(&world, &borrowed(&harmful));
    assert!(granted.is_empty(), "{granted:#?}");
    // So it is the command that is refused, and not the frame around it.
    assert!(granted_among(&world, &borrowed(&harmless[..80])).len() > 40);
}
