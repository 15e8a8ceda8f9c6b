//! How fast weave is: `cargo bench`, or `cargo bench -- PART` for one part.

#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing)]

mod exec;
mod growth;
mod library;
mod process;
mod samples;
mod scale;
mod timer;
#[allow(dead_code)]
#[path = "../../tests/suite/world.rs"]
mod world;

const PARTS: [(&str, fn()); 5] = [
    ("library", library::report),
    ("process", process::report),
    ("growth", growth::report),
    ("scale", scale::report),
    ("exec", exec::report),
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &chosen {
        let known = PARTS.map(|(name, _)| name);
        assert!(known.contains(&name.as_str()), "{name} is not one of {known:?}");
    }
    if cfg!(debug_assertions) {
        println!("This build is not optimised, so its figures say little.\n");
    }
    for (name, report) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            report();
            println!();
        }
    }
}
