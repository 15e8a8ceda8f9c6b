//! Divides a document into front matter and sections, and accounts for rules outside them.

use std::borrow::Cow;
use std::collections::btree_map::Entry;

use super::PolicyReader;
use super::prose::{self, is_rule};
use crate::policy::diagnostic::quote;
use crate::policy::syntax::{Fencing, Line, markdown};
use crate::policy::words::{Key, Keyword};
use crate::policy::{Grade, Located, Policy, Position, Section, SectionKind, words};

struct Heading<'a> {
    title: Cow<'a, str>,
    at: Position,
    kind: Option<SectionKind>,
    /// Of the second level, as a section's heading has to be.
    proper: bool,
    /// One line, or two if it is underlined.
    height: usize,
    /// The section whose list item stands on the line before.
    after_item_of: Option<SectionKind>,
}

impl<'a> PolicyReader<'a> {
    pub(super) fn document(&mut self, source: &str, lines: &mut [Line<'a>]) {
        mark_examples(lines);
        let errors = self.report.errors;
        let rest = self.front_matter(lines);
        let Policy { version, agent, name, .. } = &self.policy;
        let is_declared = version.is_some() || agent.is_some() || name.is_some();
        let has_front_matter = is_declared || self.report.errors > errors;
        let mut source = source.lines().zip(1..);
        let (mut body, mut next) = until_heading(rest, None);
        self.preamble(body);
        while let Some((heading, after)) = next {
            (body, next) = until_heading(after, heading.kind);
            if !self.headed(&heading, body) {
                let start = heading.at.line + heading.height as u32;
                let end = next.as_ref().map_or(u32::MAX, |(next, _)| next.at.line);
                let own = source.by_ref().skip_while(|(_, line)| *line < start);
                let own = own.take_while(|(_, line)| *line < end);
                let own: Vec<_> = own.map(|(text, _)| text).collect();
                let kept = self.policy.raw.entry(words::fold(&heading.title)).or_default();
                let gap = if kept.is_empty() { "" } else { "\n\n" };
                kept.extend([gap, own.join("\n").trim()]);
            }
        }
        // Any document may have a heading such as `## Tools`, and bullets under it.
        let has_stray_rule = self.report.errors > errors && lines.iter().any(|l| is_rule(*l));
        if !has_front_matter && self.policy.stated.is_empty() && !has_stray_rule {
            let raw = std::mem::take(&mut self.policy.raw);
            *self = Self::default();
            self.policy = Policy { raw, foreign: true, ..Policy::default() };
            let what = "not a policy, so it is ignored: no WARD front matter and no known key";
            let fix = "a policy has keys such as `deny:`, in sections such as `## Filesystem`";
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
            let fix = "end it with a `---` line";
            self.report.error(open.at, "the front matter is not closed", fix);
        }
        rest
    }

    fn preamble(&mut self, body: &[Line<'a>]) {
        self.stray_items(body);
        let Some(rule) = body.iter().find(|line| is_rule(**line)) else { return };
        let what = format!("{} is outside any section, so it is not enforced", quote(rule.code()));
        let fix = "put it under a heading such as `## Filesystem`";
        let level = if rule.place == Fencing::Open { Grade::Error } else { Grade::Warning };
        self.report.add(level, rule.at, what, fix.to_owned());
    }

    /// Warns of checks or notes outside their section, such as under `## Notes`.
    fn stray_items(&mut self, body: &[Line<'a>]) {
        for (line, next) in body.iter().zip(body.iter().skip(1)) {
            if line.place != Fencing::Example
                && let Some(home) = prose::lists_items(*line, *next)
            {
                let what =
                    format!("{} is outside its section, so it is ignored", quote(line.code()));
                self.report.warn(line.at, what, format!("put it under `## {}`", home.word()));
            }
        }
    }

    /// Reads what lies under a heading. False if that is an unknown section.
    fn headed(&mut self, heading: &Heading<'_>, body: &[Line<'a>]) -> bool {
        let Heading { title, at, kind: known, proper, .. } = heading;
        if *proper && let Some(kind) = *known {
            self.section(kind, *at, body);
            return true;
        }
        let mut lines = body.iter().filter(|line| line.place != Fencing::Example);
        let holds_rules = |kind: &SectionKind| {
            lines.clone().any(|line| is_rule(*line) || prose::sets_key(*line, kind.keys()))
        };
        if let Some(kind) = known.or_else(|| meant_section(title)).filter(holds_rules) {
            let what = if *proper {
                format!("unknown section {}", quote(title))
            } else {
                format!("{} is not a second-level heading", quote(title))
            };
            self.report.error(*at, what, format!("did you mean `## {}`?", kind.word()));
            let before = self.doubtful_from.replace(at.line);
            self.section(kind, *at, body);
            self.doubtful_from = before;
            return true;
        }
        if !is_namespaced(title) {
            self.stray_items(body);
        }
        // A `##` that was meant as a comment or subheading cuts a list in two.
        let cut_off = match (heading.after_item_of, body.first()) {
            (Some(kind), Some(first)) if prose::may_be_rule(*first, kind) => Some(first),
            _ => lines.find(|line| is_rule(**line)),
        };
        if !is_namespaced(title)
            && let Some(rule) = cut_off
        {
            let what = format!("rules in the unknown section {} are not enforced", quote(title));
            let fix = "move them to a known section; a heading inside a section starts with `###`";
            self.report.warn(rule.at, what, fix);
        }
        !proper
    }

    fn section(&mut self, kind: SectionKind, at: Position, body: &[Line<'a>]) {
        if let Entry::Vacant(frame) = self.frames.entry(kind) {
            let rules = Vec::new();
            frame.insert(Section { at, rules, default: None, broken: false, defers: false });
            self.policy.sections.push(Located { value: kind, at });
        }
        if matches!(
            kind,
            SectionKind::Commands | SectionKind::Checks | SectionKind::Notes | SectionKind::Weave
        ) {
            self.extension("this section", at);
        }
        let errors = self.report.errors;
        self.keys(Some(kind), body);
        let end = body.last().map_or(at, |line| line.at);
        if self.report.errors == errors && !self.is_doubtful(end) {
            self.rules_in_prose(kind, body);
        } else if let Some(frame) = self.frames.get_mut(&kind) {
            frame.broken = true;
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
        if let Some(line) = body.iter().filter(|line| line.place == Fencing::Open).find(poses) {
            self.not_enforced(*line, "write rules as YAML; a key, then its value or `- ` list");
        }
    }
}

/// A fence that shows a section's heading quotes a policy from there on.
fn mark_examples(lines: &mut [Line<'_>]) {
    let (mut section, mut quoting) = (None, false);
    for line in lines {
        let named = markdown::section_of(line.text);
        if line.place == Fencing::Open {
            quoting = false;
            section = if line.text.starts_with("## ") { named } else { section };
        } else if quoting || named.is_some() && named != section {
            quoting = true;
            line.place = Fencing::Example;
        }
    }
}

/// The lines of the section `within`, then the heading that ends it and what follows that.
fn until_heading<'a, 'l>(
    lines: &'l [Line<'a>],
    within: Option<SectionKind>,
) -> (&'l [Line<'a>], Option<(Heading<'a>, &'l [Line<'a>])>) {
    for at in 0..lines.len() {
        let (body, rest) = lines.split_at(at);
        if let Some(mut heading) = heading_of(rest, within) {
            heading.after_item_of = body.last().and_then(|line| line.item()).and(within);
            let after = rest.get(heading.height..).unwrap_or_default();
            return (body, Some((heading, after)));
        }
    }
    (lines, None)
}

/// The heading that `lines` start with, if it ends the section `within`.
fn heading_of<'a>(lines: &[Line<'a>], within: Option<SectionKind>) -> Option<Heading<'a>> {
    let (line, rest) = lines.split_first().filter(|(line, _)| line.place == Fencing::Open)?;
    let (level, title, height) = match markdown::heading(line.text) {
        Some((level, title)) => (level, title, 1),
        None if !line.apart => return None,
        None => {
            let under = rest.first().filter(|next| !next.apart && next.text.len() > 1)?;
            let is_drawn_with = |mark| under.text.bytes().all(|byte| byte == mark);
            let level = [b'=', b'-'].into_iter().position(is_drawn_with)? + 1;
            if line.item().is_some() || line.text.contains([':', '.']) {
                return None;
            }
            (level, line.text.into(), 2)
        }
    };
    let (kind, proper) = (words::exact(SectionKind::WORDS, &title), level == 2);
    // Inside a section, `# Network` is a comment and `### Network` a subheading. So is an
    // indented or unspaced `##`, unless it names a section.
    let is_plain = height == 2 || line.indent == 0 && line.text.starts_with("## ");
    let starts = match within {
        Some(_) => proper && (is_plain || kind.is_some()),
        None => proper || kind.is_some(),
    };
    let heading =
        Heading { title, at: line.at, kind, proper: level == 2, height, after_item_of: None };
    if starts { Some(heading) } else { None }
}

/// Another tool's own section.
fn is_namespaced(title: &str) -> bool {
    title.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("x-"))
        && !words::fold(title).starts_with("xweave")
}

/// The section that a title misspells, or names among other words.
fn meant_section(title: &str) -> Option<SectionKind> {
    let folded = words::fold(title);
    let is_named = |name| !is_namespaced(title) && folded.contains(&words::fold(name));
    let named = SectionKind::WORDS.iter().copied().find(|(name, _)| is_named(name));
    words::nearest(SectionKind::WORDS, title).or(named).map(|(_, kind)| kind)
}
