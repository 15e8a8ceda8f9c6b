//! From a shell command to its effects, without running any of it.

use std::path::Path;

use crate::budget::Budget;
use crate::effect::{Effect, Kind};
use crate::host::Host;

/// Everything that `command` could do when started in `cwd`.
pub(crate) fn effects(_command: &str, _cwd: &Path, _host: &Host, _budget: &Budget) -> Vec<Effect> {
    vec![Effect::certain(Kind::Opaque("shell commands are not interpreted".to_owned()))]
}
