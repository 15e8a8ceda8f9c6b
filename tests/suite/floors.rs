//! The direction of imports: a module uses only those on the floors below its own.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// From the top down. `docs/architecture.md` says what each module is for.
const FLOORS: [&[&str]; 12] = [
    &["cli", "fuzz"],
    &["hook", "doctor"],
    &["install", "confine"],
    &["conversation", "undo", "checks", "sandbox"],
    &["harness", "state"],
    &["gate"],
    &["authoring"],
    &["engine", "analysis"],
    &["policyset"],
    &["policy", "classify"],
    &["model"],
    &["system"],
];

/// Lower modules that a module still may not use.
const APART: [(&str, &[&str]); 2] =
    [("analysis", &["policyset", "policy"]), ("hook", &["authoring", "install"])];

fn source_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn floor(module: &str) -> Option<usize> {
    FLOORS.iter().position(|floor| floor.contains(&module))
}

fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// What the file at `path` from `src` names outside its own module and may not use.
fn wrong_imports(path: &Path, source: &str) -> Vec<String> {
    let module = path.iter().next().unwrap().to_str().unwrap();
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    // A group or a name that the crate's root exports would hide its floor, so both are wrong.
    let from_root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{)")).unwrap();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let used = code.flat_map(|line| from_root.captures_iter(line)).map(|found| found[1].to_owned());
    let allowed = |other: &str| {
        let apart = APART.iter().any(|(name, others)| *name == module && others.contains(&other));
        other == module || (floor(other) > floor(module) && !apart)
    };
    used.filter(|other| !allowed(other)).collect()
}

#[test]
fn the_source_directory_holds_only_the_floors() {
    for entry in fs::read_dir(source_dir()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(floor(&name).is_some() || name == "lib.rs" || name == "main.rs", "src/{name}");
    }
}

#[test]
fn imports_only_lead_downwards() {
    let mut wrong = Vec::new();
    for module in FLOORS.concat() {
        for file in rust_files(&source_dir().join(module)) {
            let path = file.strip_prefix(source_dir()).unwrap();
            for other in wrong_imports(path, &fs::read_to_string(&file).unwrap()) {
                wrong.push(format!("{} uses {other}", path.display()));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[rstest::rstest]
#[case::upwards("engine/file.rs", "use crate::gate::Gate;", "gate")]
#[case::sideways("engine/mod.rs", "let all = crate::analysis::effects(call);", "analysis")]
#[case::through_super("engine/file.rs", "use super::super::harness;", "harness")]
#[case::through_the_root("model/call.rs", "use crate::Gate;", "Gate")]
#[case::in_a_group("model/call.rs", "use crate::{engine, system};", "{")]
#[case::kept_apart("analysis/mod.rs", "use crate::policy::Policy;", "policy")]
fn a_wrong_import_is_found(#[case] path: &str, #[case] source: &str, #[case] expected: &str) {
    assert_eq!(wrong_imports(Path::new(path), source), [expected]);
}
