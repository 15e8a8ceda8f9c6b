use rstest::rstest;

use super::{commit_all, sh};
use crate::world::World;

#[rstest]
fn each_repository_of_the_company_passes_its_cases(#[values("billing", "website")] name: &str) {
    let world = World::new();
    let company = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/company");
    sh(&world, &format!("cp -R '{company}/policies' ..; cp -R '{company}/{name}/.' ."));
    commit_all(&world);
    let report = world.weave(&["validate"]).stdout;
    assert!(
        report.lines().count() == 2 && report.lines().all(|it| it.ends_with(": valid")),
        "{report}"
    );
    assert_eq!(world.weave(&["test", "--cases", "ward.cases.yaml"]).stdout, "7 passed, 0 failed\n");
}
