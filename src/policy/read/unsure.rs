//! List items that read like remarks, such as `- git add .` after a blank line.
//!
//! Nothing tells a command from a sentence, so each is a rule if that can only restrict, and gets
//! a warning otherwise. An error would lift the section's default.

use super::PolicyReader;
use super::keys::KeyUse;
use crate::model::Decision;
use crate::policy::SectionKind;
use crate::policy::diagnostic::quote;
use crate::policy::syntax::Line;
use crate::policy::words::Key;

impl<'a> PolicyReader<'a> {
    /// Runs once every section's default is known.
    pub(super) fn unsure_items(&mut self) {
        if self.unsure.is_empty() {
            return;
        }
        for (list, line) in std::mem::take(&mut self.unsure) {
            let mut trial = Self::default();
            trial.one_line_item(list, line);
            if trial.report.errors > 0 {
                self.not_enforced(line, "write it as a rule, or start a remark with `#`");
            } else if self.may_loosen(list) {
                self.not_enforced(line, "put a rule in quotes, or start a remark with `#`");
            } else {
                self.one_line_item(list, line);
            }
        }
        self.commands.sort_by_key(|rule| rule.at);
    }

    pub(super) fn not_enforced(&mut self, line: Line<'a>, fix: &str) {
        let what = format!("{} is read as prose, so it is not enforced", quote(line.text));
        self.report.warn(line.at, what, fix);
    }

    fn one_line_item(&mut self, list: KeyUse, line: Line<'a>) {
        let node = self.yaml(&mut [].as_slice()).element(line);
        self.set(list, &node);
    }

    /// Whether one more item in this list could let through what is stopped without it.
    fn may_loosen(&self, list: KeyUse) -> bool {
        let default = list.section.and_then(|kind| self.frames.get(&kind)?.default);
        match (list.key, default) {
            (Key::Rules(Decision::Allow) | Key::Downstream | Key::AutoApprove, _) => true,
            (Key::Rules(Decision::Ask), Some(default)) => default.value == Decision::Deny,
            (Key::Rules(Decision::Ask), None) => list.section != Some(SectionKind::Commands),
            _ => false,
        }
    }
}
