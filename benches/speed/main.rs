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

/// Has the binary read from the disk anew, as an installed one is. The linker leaves it in the
/// cache in small pages, which take longer to map.
#[cfg(target_os = "linux")]
fn forget_binary() {
    let binary = std::fs::File::open(world::WEAVE).unwrap();
    binary.sync_all().unwrap();
    rustix::fs::fadvise(&binary, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &chosen {
        let known = PARTS.map(|(name, _)| name);
        assert!(known.contains(&name.as_str()), "{name} is not one of {known:?}");
    }
    if cfg!(debug_assertions) {
        println!("This build is not optimised, so its figures say little.\n");
    }
    #[cfg(target_os = "linux")]
    forget_binary();
    for (name, report) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            report();
            println!();
        }
    }
}
