//! What the store would say to a save, for a decision that must change nothing.

use std::path::{Path, PathBuf};

use crate::engine::Keeper;
use crate::system::limits::saves::{FILE_BYTES, SAVE_BYTES, SAVE_FILES};
use crate::system::survey::LeftToGit;
use crate::system::{Host, files, platform};

/// It knows no checkpoint, so it answers as at the start of a turn.
pub(crate) struct Forecast<'a>(pub(crate) &'a Host);

impl Keeper for Forecast<'_> {
    fn save(&self, paths: &[PathBuf], _: Option<LeftToGit>) -> Vec<(PathBuf, String)> {
        let state_dir = self.0.state_dir();
        let nearest = state_dir.ancestors().find(|dir| dir.exists());
        let has_store = nearest.is_some_and(platform::is_writable_dir);
        let (mut count, mut bytes) = (0, 0);
        let mut obstacle = |path: &Path| {
            let metadata = path.symlink_metadata().ok()?;
            let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
            let limits = || {
                FILE_BYTES.check(size)?;
                SAVE_FILES.check(count + 1)?;
                SAVE_BYTES.check(bytes + size)
            };
            if let Err(limit) = limits() {
                return Some(limit.to_string());
            }
            if !has_store {
                return Some(format!("{} cannot be written", self.0.shorten(&state_dir)));
            }
            if metadata.is_file()
                && let Err(error) = files::open(path)
            {
                return Some(format!("it cannot be read ({})", error.kind()));
            }
            (count, bytes) = (count + 1, bytes + size);
            None
        };
        paths.iter().filter_map(|path| Some((path.clone(), obstacle(path)?))).collect()
    }
}
