//! The starter policies, and the samples in the manual.

use rstest::rstest;

use crate::world::World;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[rstest]
fn a_preset_is_valid_and_passes_its_cases(#[values("coding", "readonly", "strict")] name: &str) {
    let cases = format!("{ROOT}/policies/{name}.cases.yaml");
    // The cases hold whether or not their files exist.
    for world in [World::new(), World::furnished()] {
        assert_eq!(world.weave(&["policy", "init", "--preset", name]).code, 0);
        assert_eq!(world.weave(&["validate"]).stdout, "WARD.md: valid\n");
        let run = world.weave(&["test", "--cases", &cases]);
        assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn the_manuals_policies_are_valid() {
    let manual = std::fs::read_to_string(format!("{ROOT}/docs/policy.md")).unwrap();
    let samples: Vec<_> = manual.split("```markdown\n").skip(1).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let world = World::new().with_policy(sample.split("```").next().unwrap());
        let run = world.weave(&["validate"]);
        assert!(run.stdout.ends_with("WARD.md: valid\n"), "{}", run.stdout);
    }
}

#[test]
fn worktrees_beside_the_project_can_be_allowed_as_the_preset_says() {
    let preset = include_str!("../../../policies/coding.md");
    let world = World::new()
        .with_policy(preset.replace("\nallow:\n", "\nallow:\n  - write: ../myapp-*/**\n"));
    assert_eq!(world.bash("git worktree add ../myapp-fix"), "allow");
    assert_eq!(world.bash("git worktree add ../other"), "deny");
}
