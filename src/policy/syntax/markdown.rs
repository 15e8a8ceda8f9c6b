//! The Markdown around the rules: fences, HTML comments and headings.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::{Fencing, Line};
use crate::policy::diagnostic::{Grade, Report};
use crate::policy::words::Keyword;
use crate::policy::{Position, SectionKind, words};

/// The languages of a fence that holds policy.
const POLICY_LANGUAGES: [&str; 8] = ["", "yaml", "yml", "ward", "json", "text", "txt", "plaintext"];

/// A text with its comments blanked out and its fences found.
pub(crate) struct Document<'a> {
    text: Cow<'a, str>,
    fences: Vec<(Range<usize>, Fencing)>,
    /// The line of a comment that never ends. What follows may or may not be meant.
    pub(crate) doubtful_from: Option<u32>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(text: &'a str, report: &mut Report) -> Self {
        let mut document = Self { text: text.into(), fences: Vec::new(), doubtful_from: None };
        // Most policies have neither, and then a hook need not load the Markdown parser.
        let holds = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
        if holds("```") || holds("~~~") {
            document.find_fences(text, report);
        }
        if holds("<!--") {
            document.blank_comments(text, report);
        }
        document
    }

    fn find_fences(&mut self, text: &str, report: &mut Report) {
        let locate = locator(text);
        let mut hid_a_section = false;
        for (event, range) in Parser::new(text).into_offset_iter() {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
            let mut lines = text.get(range.clone()).unwrap_or_default().lines().map(str::trim);
            let opener = lines.next().unwrap_or_default();
            let marks = opener.trim_end_matches(|c| !opener.starts_with(c));
            hid_a_section |= lines.clone().any(|line| section_of(line).is_some());
            // A second opener inside means that this fence took the next one's end for its own.
            let ends = |line: &&str| line.trim_start_matches(['>', ' ']).starts_with(marks);
            if lines.find(ends).is_some() && lines.next().is_none() {
                let language = info.split([' ', ',', '{']).next().unwrap_or_default();
                let is_policy = POLICY_LANGUAGES.iter().any(|l| l.eq_ignore_ascii_case(language));
                let fencing = if is_policy { Fencing::Fence } else { Fencing::Example };
                self.fences.push((range, fencing));
            } else {
                let level = if hid_a_section { Grade::Error } else { Grade::Warning };
                let fix = format!("end each block with a line that holds only {marks}");
                report.add(level, locate(range.start), "this fence is not closed".into(), fix);
            }
        }
    }

    fn blank_comments(&mut self, text: &str, report: &mut Report) {
        let mut blanked = text.as_bytes().to_vec();
        let locate = locator(text);
        let mut done = 0;
        for (start, _) in text.match_indices("<!--") {
            if start < done || !opens_comment(text.get(..start).unwrap_or_default()) {
                continue;
            }
            let next = self.fences.partition_point(|(fence, _)| fence.end <= start);
            let fence = self.fences.get(next).filter(|(fence, _)| fence.contains(&start));
            let limit = fence.map_or(text.len(), |(fence, _)| fence.end);
            let rest = text.get(start + 2..limit).unwrap_or_default();
            let Some((comment, _)) = rest.split_once("-->") else {
                done = limit;
                if fence.is_none() {
                    let at = locate(start);
                    report.error(at, "this comment is not closed", "end it with `-->`");
                    self.doubtful_from = Some(at.line);
                }
                continue;
            };
            if comment.split_once("<!--").is_some_and(|(hidden, _)| hidden.contains('\n')) {
                let what = "this comment runs on into the next one, and hides what lies between";
                report.warn(locate(start), what, "end it with `-->`");
            }
            done = start + comment.len() + 5;
            for byte in blanked.get_mut(start..done).unwrap_or_default() {
                *byte = if *byte == b'\n' { b'\n' } else { b' ' };
            }
        }
        self.text = String::from_utf8_lossy(&blanked).into_owned().into();
    }

    /// Every line that is neither blank nor the edge of a fence.
    pub(crate) fn lines(&self) -> Vec<Line<'_>> {
        let bytes = self.text.as_bytes();
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', bytes).count() + 1);
        let mut fences = self.fences.iter().peekable();
        let (mut start, mut apart) = (0, true);
        for (end, line) in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).zip(1..) {
            let whole = self.text.get(start..end).unwrap_or_default().trim_ascii_end();
            while fences.next_if(|(fence, _)| fence.end <= start).is_some() {}
            start = end + 1;
            let text = whole.trim_ascii_start();
            if text.is_empty() || text.starts_with("```") || text.starts_with("~~~") {
                apart = true;
                continue;
            }
            let margin = whole.bytes().take(whole.len() - text.len());
            let at = Position { line, column: margin.len() as u32 + 1 };
            let indent =
                margin.fold(0, |at, byte| if byte == b'\t' { at / 4 * 4 + 4 } else { at + 1 });
            let fence = fences.peek().filter(|(fence, _)| fence.start < end);
            let place = fence.map_or(Fencing::Open, |(_, place)| *place);
            lines.push(Line { text, at, indent, place, apart });
            apart = false;
        }
        lines
    }
}

/// Whether a `<!--` after `before` starts a comment, and is not in quotes, code or a YAML comment.
fn opens_comment(before: &str) -> bool {
    // A quote is looked for nearby only, so that one long line takes linear time.
    let line: Vec<u8> = before.bytes().rev().take(400).take_while(|byte| *byte != b'\n').collect();
    let open = |mark: u8| line.iter().filter(|byte| **byte == mark).count() % 2 == 1;
    let in_yaml_comment = line.windows(3).any(|three| three == b" # ");
    !(open(b'"') || open(b'`') || line.first() == Some(&b'\'') || in_yaml_comment)
}

/// The level and title of a `#` heading, with or without the space.
pub(crate) fn heading(line: &str) -> Option<(usize, Cow<'_, str>)> {
    let title = line.strip_prefix('#')?.trim_start_matches('#');
    let level = line.len() - title.len();
    Some((level, plain(title.trim_matches([' ', '\t', '#']))))
}

/// The known section that this line is the proper heading of.
pub(crate) fn section_of(line: &str) -> Option<SectionKind> {
    let (_, title) = heading(line).filter(|(level, _)| *level == 2)?;
    words::exact(SectionKind::WORDS, &title)
}

/// A title as it is displayed, without link targets, tags and attributes.
fn plain(title: &str) -> Cow<'_, str> {
    if !title.contains(['[', '<', '{', '&']) {
        return title.into();
    }
    let heading = format!("# {title}");
    let shown = Parser::new_ext(&heading, Options::ENABLE_HEADING_ATTRIBUTES).filter_map(|event| {
        let (Event::Text(text) | Event::Code(text)) = event else { return None };
        Some(text.into_string())
    });
    shown.collect::<String>().into()
}

/// Turns an offset in `text` into a position.
fn locator(text: &str) -> impl Fn(usize) -> Position {
    let breaks: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    move |offset| {
        let above = breaks.partition_point(|&at| at < offset);
        let start = breaks.iter().take(above).next_back().map_or(0, |at| at + 1);
        Position { line: above as u32 + 1, column: 1 }.after(text.get(start..offset).unwrap_or(""))
    }
}
