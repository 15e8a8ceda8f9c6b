//! Directory trees and git.

use std::time::Duration;

use super::Cap;

pub(crate) const ENTRIES: Cap = Cap::count(200_000, "it reaches more than {} files");
pub(crate) const IGNORE_FILE: Cap = Cap::bytes(1 << 20, "an ignore file is larger than {}");
/// A directory whose path is too long for the system, or that cannot be read for an error.
pub(crate) const UNLISTED: Cap = Cap::count(0, "a directory in it cannot be listed");
/// Git is missing, fails, is too slow, or passes one of the next two bounds.
pub(crate) const UNANSWERED: Cap = Cap::count(0, "git did not say which files it takes");
/// How often one decision runs git. Past it, a question is [`UNANSWERED`].
pub(crate) const GIT_RUNS: usize = 32;
/// The size of one answer. Past it, the question is [`UNANSWERED`].
pub(crate) const GIT_BYTES: usize = 64 << 20;
/// How many files one question names. The others are taken to differ from what a commit holds.
pub(crate) const GIT_OPERANDS: usize = 200;
/// How many other branches a call may have stayed on. Past it, it may be on any, and a commit asks.
pub(crate) const POSSIBLE_BRANCHES: usize = 16;
/// For how many directories git lists what is committed. Past it, it lists the whole repository.
pub(crate) const LISTED_FOLDERS: usize = 3;
/// How many commits are compared to find a squash or a rebase. Past it, commits count as lost.
pub(crate) const COMPARED_COMMITS: usize = 200;
/// How long git may take where no decision's deadline applies. Past it, a changed file is
/// reported as not git's doing, and a worktree counts as one of this repository.
pub(crate) const GIT_ASIDE: Duration = Duration::from_millis(500);

/// What one survey of uncommitted files lists. A directory that does not fit is left out whole.
pub(crate) const SURVEYED: Cap = Cap::count(20_000, "there are more than {} files to save");
pub(crate) const REPOSITORIES: Cap = Cap::count(32, "there are more than {} repositories");
/// A home directory, or one above it, is not surveyed.
pub(crate) const HOME: Cap = Cap::count(0, "a home directory is not a project");
/// What the survey at a prompt may take. What it has not reached by then is left out.
pub(crate) const SURVEY_TIME: Duration = Duration::from_millis(1200);
/// A larger file, or a fuller directory, that is named like a tool's output is taken to be that.
pub(crate) const DOUBTFUL_BYTES: u64 = 256 << 10;
pub(crate) const DOUBTFUL_FILES: usize = 200;
