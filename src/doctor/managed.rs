//! A managed hook binds every user only if each can run its binary, and none can replace it.

use std::path::Path;

use super::Diagnosis;
use crate::install::Installed;
use crate::system::{path, platform};

const FIX: &str = "Copy weave to a place that only root can change, such as /usr/local/bin, and \
                   run `weave init --scope managed` from there.";

pub(super) fn exposure(hook: &Installed) -> Option<Diagnosis> {
    if !hook.site.is_managed() {
        return None;
    }
    let program = Path::new(hook.program.as_deref()?);
    let real = path::resolve(program);
    // A missing file is reported as such.
    let ways = program.ancestors().chain(real.ancestors());
    let ways: Vec<_> =
        ways.filter_map(|path| Some((path.display(), path.metadata().ok()?))).collect();
    if let Some((path, _)) = ways.iter().find(|(_, it)| !platform::is_open_to_all(it)) {
        let message =
            format!("other users cannot run weave through {path}, so their every call is denied");
        return Some(Diagnosis::warning(message, FIX));
    }
    let (path, _) = ways.iter().find(|(_, it)| !platform::only_root_can_change(it))?;
    Some(Diagnosis::warning(format!("a user can replace weave, since they can change {path}"), FIX))
}
