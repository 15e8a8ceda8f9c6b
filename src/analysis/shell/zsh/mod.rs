//! What zsh does in its own way. `docs/zsh.md` says when a command is read so.

mod builtins;
mod flags;
mod globs;
mod modifiers;
mod parameters;
mod patterns;
mod qualifiers;
mod readings;
mod zmv;

pub(super) use self::builtins::{builtin, is_builtin, set_options, show_variables};
pub(super) use self::patterns::escape;
pub(super) use self::readings::analyse;
use super::syntax::{ShellKind, Sign};
use super::{Shell, Text, among};

const START_UP: &str = ".zshrc .zshenv .zprofile .zlogin .zlogout";

/// Whether a file's name says that it is written for zsh.
pub(super) fn owns(file: &Text) -> bool {
    file.ends_with(".zsh") || file.ends_with(".zsh-theme") || among(START_UP, &file.base_name())
}

impl Shell<'_> {
    pub(super) fn is_zsh(&self) -> bool {
        self.mode.shell == ShellKind::Zsh
    }

    /// Notes that zsh would not do as Bash does here, if it may be the shell. A sourced file that
    /// serves both has its own branch for each.
    pub(super) fn note(&mut self, sign: Sign) {
        if self.mode.shell == ShellKind::Unknown && !self.mode.sourced {
            self.sign = self.sign.max(sign);
        }
    }

    /// Notes a syntax error, unless it lies in what only Bash would read.
    pub(super) fn note_refusal(&mut self) {
        if self.mode.shell != ShellKind::Bash {
            self.sign = Sign::Refusal;
        }
    }
}
