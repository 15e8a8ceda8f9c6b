//! Windows's own programs.

use super::super::cmd::{self, tools};
use super::*;

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Entry] = &[
    ("cmd CMD Cmd", || program("", &[]).style(Raw).then(cmd::launch)),
    ("findstr", || reader("", &[]).style(Raw).then(tools::findstr)),
    ("xcopy", || program("", &[]).style(Raw).then(tools::xcopy)),
    ("robocopy", || program("", &[]).style(Raw).then(tools::robocopy)),
    ("certutil", || program("", &[]).style(Raw).then(tools::certutil)),
    ("msiexec mshta", || program("", &[]).style(Raw).then(tools::msiexec)),
    ("wsl", || program("d,distribution= u,user= cd=cd e,exec unregister= export= import= t,terminate=", &[]).style(Ordered).then(tools::wsl)),
    ("where tasklist systeminfo", || reader("", &[]).style(Raw)),
    ("icacls takeown", || program("", &[]).style(Raw).then(tools::permissions)),
    ("setx reg net netsh", || program("", &[]).style(Raw).then(settings::change)),
    // These are given a file for its attributes, or to show it to the user.
    ("attrib explorer notepad", || program("", &[]).style(Raw)),
];
