//! Measures how often the classifier flags real source trees. See `docs/conversations.md`.

use std::collections::BTreeMap;
use std::{env, fs};

use super::{encoded, scan};

#[test]
#[ignore = "needs directories to read, in WEAVE_SURVEY"]
fn survey() {
    let roots = env::var_os("WEAVE_SURVEY").expect("WEAVE_SURVEY lists the directories");
    let (mut files, mut flagged, mut bytes, mut kinds) = (0, 0, 0, BTreeMap::new());
    let walk = |root| ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    for entry in env::split_paths(&roots).flat_map(walk) {
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        let Some(content) = is_file.then(|| fs::read(entry.path()).unwrap()) else { continue };
        let mut hits: BTreeMap<_, Vec<String>> = BTreeMap::new();
        encoded::readings(&content, &mut |text| {
            for found in scan(text).into_iter().filter(|found| found.class.is_some()) {
                let start = found.range.start.saturating_sub(30);
                let around = text.iter().take(found.range.end + 5).skip(start).take(90);
                let sample = around.flat_map(|byte| byte.escape_ascii()).map(char::from).collect();
                hits.entry(found.what).or_default().push(sample);
            }
        });
        (files, bytes) = (files + 1, bytes + content.len());
        flagged += usize::from(!hits.is_empty());
        for (what, mut samples) in hits {
            *kinds.entry(what).or_insert(0) += 1;
            samples.sort();
            samples.dedup();
            samples.iter().for_each(|text| println!("{what}\t{}\t{text}", entry.path().display()));
        }
    }
    println!("{flagged} of {files} files flagged, in {} MB: {kinds:?}", bytes / 1_000_000);
    assert!(files > 0, "no files in {roots:?}");
    assert!(flagged * 100 < files, "more than one file in a hundred is flagged");
}
