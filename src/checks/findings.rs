//! What the model and the user are told of checks that failed.

use std::time::Duration;

use itertools::Itertools;

use super::Attendant;
use super::jobs::{Failure, Job};
use super::process::{Ending, Output};
use crate::classify;
use crate::system::limits::checks::{MESSAGE_CHARS, OUTPUT_CHARS};
use crate::system::{display, encoding, escape, escape_lines};

const NAMED_FILES: usize = 5;
const COMMAND_CHARS: usize = 300;
const LAST_LINE_CHARS: usize = 200;
const ADVICE: &str =
    "Mend what this shows. If your work is not the cause, leave it and tell the user.";

impl Attendant<'_> {
    /// The model gets each failure with its output. Failing that, the user gets a line for each.
    pub(super) fn report(&self, failures: &[Failure], to_model: bool) {
        let share = OUTPUT_CHARS.min(MESSAGE_CHARS / failures.len().max(1));
        for failure in failures {
            if to_model {
                let (headline, output) = (self.headline(failure), &failure.output);
                self.tell_model(with_output(&headline, &text_of(output), output.is_cut, share));
            } else {
                self.tell_user(&self.in_one_line(failure));
            }
        }
        if to_model && !failures.is_empty() {
            self.tell_model(ADVICE.to_owned());
        }
    }

    pub(super) fn in_one_line(&self, failure: &Failure) -> String {
        let line = format!("{}, {}.", failure.job.check.moment.wording(), self.headline(failure));
        match text_of(&failure.output).lines().next_back() {
            Some(last) => format!("{line} Its last line: {}", end_of(last.trim(), LAST_LINE_CHARS)),
            None => line,
        }
    }

    fn headline(&self, Failure { job, time, ending, .. }: &Failure) -> String {
        let Job { layer, check, dir, files } = job;
        let command = classify::mask(&check.run.value);
        let start = display::head(&command, COMMAND_CHARS);
        let command = format!("{}{}", escape(start), if start == command { "" } else { "..." });
        let (policy, line) = (self.gate.shown(&layer.path), check.run.at.line);
        let mut text = format!("the check `{command}` ({policy}:{line})");
        if dir != self.gate.project() {
            text += &format!(", run in {},", self.gate.shown(dir));
        }
        text += &match ending {
            Ending::Exited(status) => {
                format!(" failed with {}", status.to_string().replace(':', ""))
            }
            Ending::Overdue => {
                let time = Duration::from_millis(time.as_millis() as u64);
                format!(" timed out after {}", humantime::format_duration(time))
            }
            Ending::NotStarted(cause) => return format!("{text} could not be run: {cause}"),
        };
        if check.takes_files() {
            let mut names = files.iter().take(NAMED_FILES).map(|file| self.gate.shown(file));
            text += &format!(" for {}", classify::mask(&names.join(", ")));
            if files.len() > NAMED_FILES {
                text += &format!(" and {} more", files.len() - NAMED_FILES);
            }
        }
        text
    }
}

fn with_output(headline: &str, output: &str, is_cut: bool, most: usize) -> String {
    match end_of(output, most) {
        "" if !is_cut => format!("WARD: {headline}, and printed nothing."),
        end if is_cut || end.len() < output.len() => {
            format!("WARD: {headline}. The end of its output:\n{end}")
        }
        all => format!("WARD: {headline}:\n{all}"),
    }
}

/// Plain text without secrets. Colours go first, since one may split a token.
fn text_of(Output { bytes, is_cut }: &Output) -> String {
    let bytes = Vec::from_iter(bytes.iter().copied());
    let decoded = encoding::decode(&bytes);
    let plain = anstream::adapter::strip_str(&decoded).to_string();
    // Half a token no longer looks like one.
    let whole_words =
        if *is_cut { plain.trim_start_matches(|c: char| c.is_ascii_graphic()) } else { &plain };
    let masked = classify::mask(if whole_words.trim().is_empty() { &plain } else { whole_words });
    let lines = masked.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ");
    escape_lines(lines.trim_end().trim_start_matches('\n'))
}

fn end_of(text: &str, characters: usize) -> &str {
    let start = text.char_indices().rev().take(characters).last().map_or(text.len(), |(at, _)| at);
    text.split_at(start).1
}
