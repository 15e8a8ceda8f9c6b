//! Divides a document into front matter and sections, and accounts for rules outside them.

use std::borrow::Cow;

use super::{Reader, prose};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::syntax::{Line, Place, markdown};
use crate::policy::words::{self, Key, Keyword};
use crate::policy::{Located, Position, SectionKind};

struct Heading<'a> {
    title: Cow<'a, str>,
    at: Position,
    /// Of the second level, as a section's heading has to be.
    proper: bool,
    /// One line, or two if it is underlined.
    height: usize,
    /// The line before is a list item.
    after_item: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn document(&mut self, source: &str, lines: &mut [Line<'a>]) {
        if source.contains('\0') {
            let line = lines.iter().find(|line| line.text.contains('\0'));
            let at = line.map_or(Position::START, |line| line.at);
            self.report.error(at, "this line holds NUL bytes", "save the whole file as UTF-8");
        }
        mark_examples(lines);
        let errors = self.report.errors;
        let mut rest = self.front_matter(lines);
        let mut source = source.lines().zip(1..).peekable();
        let mut heading: Option<Heading<'a>> = None;
        loop {
            let known = heading.as_ref().and_then(|h| words::exact(SectionKind::WORDS, &h.title));
            let mut starts = (0..rest.len()).map(|at| (at, rest.get(at..).unwrap_or_default()));
            let next = starts.find_map(|(at, lines)| Some((at, heading_of(lines, known)?)));
            let (body, after) = rest.split_at(next.as_ref().map_or(rest.len(), |(at, _)| *at));
            match heading {
                Some(heading) if self.headed(&heading, known, body) => {}
                Some(heading) => {
                    let first = heading.at.line + heading.height as u32;
                    let end = next.as_ref().map_or(u32::MAX, |(_, next)| next.at.line);
                    let lines = std::iter::from_fn(|| source.next_if(|(_, line)| *line < end));
                    let text: Vec<_> = lines.filter(|l| l.1 >= first).map(|l| l.0).collect();
                    let kept = self.policy.raw.entry(words::fold(&heading.title)).or_default();
                    kept.extend([
                        if kept.is_empty() { "" } else { "\n\n" },
                        text.join("\n").trim(),
                    ]);
                }
                None => self.preamble(body),
            }
            let Some((_, next)) = next else { break };
            rest = after.get(next.height..).unwrap_or_default();
            let after_item =
                known.is_some() && body.last().is_some_and(|line| line.item().is_some());
            heading = Some(Heading { after_item, ..next });
        }
        let policy = &self.policy;
        let declared = policy.version.is_some() || policy.agent.is_some() || policy.name.is_some();
        if !declared
            && policy.sections.is_empty()
            && self.report.errors == errors
            && !has_nul(lines)
        {
            self.policy.foreign = true;
            self.report = Report::default();
            let what = "not a policy, so it is ignored: no WARD front matter and no known section";
            let fix = "a policy has sections such as `## Filesystem`, outside any fence";
            self.report.warn(Position::START, what, fix);
        }
    }

    /// Reads the front matter and returns what follows it.
    fn front_matter<'l>(&mut self, lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
        let is_edge = |line: &Line<'_>| matches!(line.code(), "---" | "...") && line.indent < 2;
        let Some((open, rest)) = lines.split_first().filter(|(first, _)| is_edge(first)) else {
            return lines;
        };
        let end = rest.iter().position(|l| is_edge(l) || markdown::section_of(l.text).is_some());
        let (matter, rest) = rest.split_at(end.unwrap_or(rest.len()));
        self.keys(None, matter);
        if !rest.first().is_some_and(is_edge) && self.policy.version.is_some() {
            self.report.error(
                open.at,
                "the front matter is not closed",
                "end it with a `---` line",
            );
        }
        rest
    }

    fn preamble(&mut self, body: &[Line<'a>]) {
        let Some(rule) = body.iter().find(|line| prose::is_rule(**line)) else { return };
        let what = format!("{} is outside any section, so it is not enforced", quote(rule.code()));
        let fix = "put it under a heading such as `## Filesystem`";
        match rule.place {
            Place::Open => self.report.error(rule.at, what, fix),
            Place::Fence | Place::Example => self.report.warn(rule.at, what, fix),
        }
    }

    /// Reads what lies under a heading. False if that is an unknown section.
    fn headed(
        &mut self,
        heading: &Heading<'_>,
        known: Option<SectionKind>,
        body: &[Line<'a>],
    ) -> bool {
        let Heading { title, at, proper, .. } = heading;
        if let Some(kind) = known.filter(|_| *proper) {
            self.section(kind, *at, body);
            return true;
        }
        let mut lines = body.iter().filter(|line| line.place != Place::Example);
        let holds_rules = |kind: &SectionKind| {
            lines.clone().any(|line| prose::is_rule(*line) || prose::sets_key(*line, kind.keys()))
        };
        if let Some(kind) = known.or_else(|| meant_section(title)).filter(holds_rules) {
            let what = match proper {
                true => format!("unknown section {}", quote(title)),
                false => format!("{} is not a second-level heading", quote(title)),
            };
            self.report.error(*at, what, format!("did you mean `## {}`?", kind.word()));
            let before = self.doubtful_from.replace(at.line);
            self.section(kind, *at, body);
            self.doubtful_from = before;
            return true;
        }
        // A `##` that was meant as a comment or subheading cuts a list in two.
        let goes_on = |line: &&Line<'_>| {
            heading.after_item && line.item().is_some_and(|item| !prose::is_remark(item, None))
        };
        if !is_namespaced(title)
            && let Some(rule) =
                body.first().filter(goes_on).or_else(|| lines.find(|line| prose::is_rule(**line)))
        {
            let what = format!("rules in the unknown section {} are not enforced", quote(title));
            let fix = "move them to a known section; a heading inside a section starts with `###`";
            self.report.warn(rule.at, what, fix);
        }
        !proper
    }

    fn section(&mut self, kind: SectionKind, at: Position, body: &[Line<'a>]) {
        if self.policy.sections.iter().all(|section| section.value != kind) {
            self.policy.sections.push(Located { value: kind, at });
            self.policy.open(kind, at);
        }
        if matches!(kind, SectionKind::Commands | SectionKind::Weave) {
            self.extension("this section", at);
        }
        let errors = self.report.errors;
        self.keys(Some(kind), body);
        let end = body.last().map_or(at, |line| line.at);
        if self.report.errors > errors || self.is_doubtful(end) {
            self.policy.mark_broken(kind);
        } else {
            self.rules_in_prose(kind, body);
        }
    }

    /// Warns of a table of rules, and of bullets in plain words where there is no real list.
    fn rules_in_prose(&mut self, kind: SectionKind, body: &[Line<'a>]) {
        let lists = |&(section, key): &(SectionKind, Key)| section == kind && key.takes_list();
        let lacks_list = kind.keys().iter().any(|(_, key)| matches!(key, Key::Rules(_)))
            && !self.policy.stated.iter().any(|stated| lists(&stated.value));
        let poses = |line: &&Line<'_>| {
            prose::is_table_rule(**line, kind.keys()) || lacks_list && prose::is_order(**line)
        };
        if let Some(line) = body.iter().filter(|line| line.place == Place::Open).find(poses) {
            let what = format!("{} is read as prose, so it is not enforced", quote(line.text));
            self.report.warn(
                line.at,
                what,
                "write rules as YAML; a key, then its value or `- ` list",
            );
        }
    }
}

fn has_nul(lines: &[Line<'_>]) -> bool {
    lines.iter().any(|line| line.text.contains('\0'))
}

/// A fence that shows a section's heading quotes a policy from there on.
fn mark_examples(lines: &mut [Line<'_>]) {
    let (mut section, mut quoting) = (None, false);
    for line in lines {
        let named = markdown::section_of(line.text);
        if line.place == Place::Open {
            quoting = false;
            section = if line.text.starts_with("## ") { named } else { section };
        } else if quoting || named.is_some() && named != section {
            quoting = true;
            line.place = Place::Example;
        }
    }
}

/// The heading that `lines` start with, if it ends the section `within`.
fn heading_of<'a>(lines: &[Line<'a>], within: Option<SectionKind>) -> Option<Heading<'a>> {
    let (line, rest) = lines.split_first().filter(|(line, _)| line.place == Place::Open)?;
    let is_known = |title: &str| words::exact(SectionKind::WORDS, title).is_some();
    let (level, title, height) = match markdown::heading(line.text) {
        Some((level, title)) => {
            // An indented or unspaced `##` is more likely a YAML comment.
            let plain = line.indent == 0 && line.text.starts_with("## ");
            (if plain || within.is_none() || is_known(&title) { level } else { 0 }, title, 1)
        }
        None if !line.apart => return None,
        None => {
            let under = rest.first().filter(|next| !next.apart && next.text.len() > 1)?;
            let is_drawn_with = |mark| under.text.bytes().all(|byte| byte == mark);
            let level = [b'=', b'-'].into_iter().position(is_drawn_with)? + 1;
            let is_title = line.item().is_none() && !line.text.contains([':', '.']);
            (is_title.then_some(level)?, line.text.into(), 2)
        }
    };
    // Inside a section, `# Network` is a comment and `### Network` a subheading.
    let starts = level == 2 || within.is_none() && is_known(&title);
    starts.then_some(Heading { title, at: line.at, proper: level == 2, height, after_item: false })
}

/// Another tool's own section.
fn is_namespaced(title: &str) -> bool {
    title.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("x-"))
        && !words::fold(title).starts_with("xweave")
}

/// The section that a title misspells, or names among other words.
fn meant_section(title: &str) -> Option<SectionKind> {
    let folded = words::fold(title);
    let named = SectionKind::WORDS.iter().find(|(name, _)| folded.contains(&words::fold(name)));
    let named = named.copied().filter(|_| !is_namespaced(title));
    words::nearest(SectionKind::WORDS, title).or(named).map(|(_, kind)| kind)
}
