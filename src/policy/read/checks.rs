//! The items under `afterEdit`, `atTurnEnd` and `notes`.

use super::PolicyReader;
use super::rules::has_unreadable;
use crate::policy::diagnostic::quote;
use crate::policy::syntax::{Form, Pair, Yaml};
use crate::policy::words::{CHECK_KEYS, Field, Lexicon, NOTE_KEYS};
use crate::policy::{Check, Located, Moment, Note, check_line, words};

impl<'a> PolicyReader<'a> {
    /// A check with a mistake is left out, since that may be in what was meant to narrow it.
    pub(super) fn checks(&mut self, moment: Moment, doubtful: bool, node: &Yaml<'a>) {
        for item in node.items() {
            let errors = self.report.errors;
            let (mut run, mut paths, mut timeout) = (None, Vec::new(), None);
            for (field, Pair { at, node, .. }) in self.fields(CHECK_KEYS, item, "run: COMMAND") {
                match field {
                    Field::Run if run.is_some() => {
                        let fix = "start each check with `- `";
                        self.report.error(*at, "`run` is given twice in one check", fix);
                    }
                    Field::Run => run = self.shell_line(node),
                    Field::Timeout => timeout = self.seconds(node),
                    _ => paths.extend(self.listed(node)),
                }
            }
            if self.report.errors > errors || has_unreadable(item) {
                continue;
            }
            let Some(run) = run else {
                let fix = "write `- run: COMMAND`, and line its other keys up below that";
                self.report.error(item.at, "this check has no `run`", fix);
                continue;
            };
            // In braces, a comma or a `#` may have cut the command short.
            if !doubtful && !self.report.has_just_failed_on(run.at.line) {
                self.policy.checks.push(Check { moment, run, paths, timeout });
            }
        }
    }

    pub(super) fn notes(&mut self, node: &Yaml<'a>) {
        for item in node.items() {
            let errors = self.report.errors;
            let mut note = Note { at: item.at, ..Note::default() };
            for (field, Pair { at, node, .. }) in self.fields(NOTE_KEYS, item, "paths: [GLOB]") {
                match field {
                    Field::Text if !note.text.is_empty() => {
                        let fix = "start each note with `- `";
                        self.report.error(*at, "`text` is given twice in one note", fix);
                    }
                    Field::Text => note.text.extend(self.remark(node)),
                    Field::Commands => note.commands.extend(self.listed(node)),
                    Field::Prompts => note.prompts.extend(self.names(node)),
                    Field::ReadFirst => note.read_first.extend(self.listed(node)),
                    _ => note.paths.extend(self.listed(node)),
                }
            }
            let lack = if note.paths.len() + note.commands.len() + note.prompts.len() == 0 {
                "this note has no `paths`, `commands` or `prompts`"
            } else if note.text.is_empty() && note.read_first.is_empty() {
                "this note has no `text`"
            } else {
                self.policy.notes.push(note);
                continue;
            };
            if self.report.errors == errors && !has_unreadable(item) {
                let fix = "only a note's first key has a `- `; line the others up below it";
                self.report.error(item.at, lack, fix);
            }
        }
    }

    /// The known keys of an item. All else is reported.
    fn fields<'n>(
        &mut self,
        keys: &Lexicon<Field>,
        item: &'n Yaml<'a>,
        example: &str,
    ) -> Vec<(Field, &'n Pair<'a>)> {
        let Form::Map(pairs) = &item.value else {
            let fix = format!("write `- {example}`, and start a remark with `#`");
            self.report.error(item.at, "expected keys here", fix);
            return Vec::new();
        };
        let mut fields = Vec::new();
        for pair in pairs {
            match self.key(keys, pair) {
                Some(field) => fields.push((field, pair)),
                None => {
                    let what = format!("unknown key {} is ignored", quote(pair.key));
                    self.report.warn(pair.at, what, words::suggestion(keys, pair.key));
                }
            }
        }
        fields
    }

    /// A list that has to hold something, since an empty one would stand for every file.
    fn listed(&mut self, node: &Yaml<'a>) -> Vec<Located<String>> {
        if node.items().is_empty() && !has_unreadable(node) {
            self.report.error(node.at, "a value is missing", "add one, or remove the key");
        }
        self.strings(node)
    }

    fn shell_line(&mut self, node: &Yaml<'a>) -> Option<Located<String>> {
        let run = self.string(node)?;
        if let Err(place) = check_line::script(&run.value) {
            let fix = "make it an argument of its own, as in `lint {files}`";
            self.report.error(run.at, format!("`{{files}}` {place}"), fix);
        }
        Some(run)
    }

    fn seconds(&mut self, node: &Yaml<'a>) -> Option<Located<f64>> {
        let seconds = self.number(node, f64::MAX)?;
        if seconds.value == 0.0 {
            let fix = "use a number above 0, or leave the key out";
            self.report.error(seconds.at, "no check can finish in 0 seconds", fix);
        }
        Some(seconds)
    }
}
