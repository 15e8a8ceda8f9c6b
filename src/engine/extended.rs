//! Self-protection for a file that only the policy of a monorepo's package extends. A call that
//! changes such a file need not reach that package, so its policy may not have been read.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use super::file::FileJudge;
use super::tree::holds_dependencies;
use crate::policyset::PolicySet;
use crate::policyset::discovery::has_policy_name;
use crate::system::{
    Budget, Entry, Exceeded, FileNames, Links, Tree, Visitor, encoding, files, path,
};

/// How far into a file its `ward` key is looked for.
const HEAD_BYTES: u64 = 4096;

/// Reads every nested policy of the project, but not those of its dependencies.
pub(crate) fn reach_all(policies: &PolicySet, budget: &Budget) -> Result<(), Exceeded> {
    if !policies.nests {
        return Ok(());
    }
    Tree::new(policies.project.clone(), Links::Keep).walk(budget, &mut PolicySearch(policies))
}

struct PolicySearch<'a>(&'a PolicySet);

impl Visitor for PolicySearch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        !holds_dependencies(directory.relative) && !directory.path.ends_with(".git")
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        if let (true, Some(dir)) = (has_policy_name(entry.path), entry.path.parent()) {
            self.0.nested_above(dir);
        }
        ControlFlow::Continue(())
    }
}

pub(super) fn is_markdown(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// Whether it is a Markdown file whose front matter has the key `ward`.
fn starts_like_a_policy(file: &FileNames) -> bool {
    if file.is_partial() || !is_markdown(&file.real) {
        return false;
    }
    let mut head = Vec::new();
    let read = files::open(&file.real).and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head));
    let head = encoding::decode(&head).to_lowercase();
    let states_version = head.lines().any(|line| line.starts_with("ward:"));
    read.is_ok() && head.trim_start().starts_with("---") && states_version
}

impl FileJudge<'_> {
    pub(super) fn is_extended_by_a_package(&self, file: &FileNames) -> bool {
        let policies = self.judge.policies;
        if !policies.nests || !starts_like_a_policy(file) {
            return false;
        }
        let search = || reach_all(policies, &self.judge.budget.renewed()).is_ok();
        // If not all packages are found in time, one of them may extend it.
        !self.judge.guard.knows_packages.get_or_init(search)
            || policies.extended_files().iter().any(|it| path::resolve(it) == file.real)
    }
}
