//! Source text that every shell splits into the commands that weave's parser sees.

use std::collections::BTreeMap;

use super::output::Output;
use super::{Proven, Prover, Scope};
use crate::analysis::shell::Text;
use crate::analysis::shell::syntax::{ShellKind, ShellParser, Sign, is_name};
use crate::model::Doubt;
use crate::system::limits::shell as limits;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Or zsh, in which some harnesses run the same commands.
    Bash,
    /// Whatever `sh` is.
    Posix,
}

/// Dash reads these in its own way: to it, `ls &>/dev/null rm a` is two commands.
const BASH_ONLY: &str = "&> $' $\" [[ <<< <( time";

impl Prover<'_> {
    /// Reads the source of a new shell, which starts in the directory of `outer`.
    pub(super) fn source(&mut self, source: &str, dialect: Dialect, outer: &Scope) -> Proven<()> {
        limits::SOURCE.check(source.len())?;
        check_spelling(source, dialect)?;
        let around = (self.dialect, self.has_document);
        (self.dialect, self.has_document) = (dialect, documents(source).next().is_some());
        let mut scope = Scope { cwd: outer.cwd.clone(), variables: BTreeMap::new() };
        let text = Text::from(source);
        let spelling = text.spelling();
        let mut parser = ShellParser::new(&spelling, ShellKind::Unknown);
        for node in &mut parser {
            self.node(&node, &Output::Unknown, &mut scope)?;
        }
        if parser.sign != Sign::None {
            return Err(Doubt::new("zsh would read it in another way"));
        }
        (self.dialect, self.has_document) = around;
        Ok(())
    }
}

fn check_spelling(source: &str, dialect: Dialect) -> Proven<()> {
    if source.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return Err(Doubt::new("it holds a control character"));
    }
    if source.matches("\\\n").count() != source.matches(" \\\n").count() {
        return Err(Doubt::new("it continues a line in the middle of a word"));
    }
    // The parser takes the first for a plain command, and the second for a plain pipe.
    if let Some(dropped) = ["coproc", "|&"].iter().find(|syntax| source.contains(**syntax)) {
        return Err(Doubt(format!("it may use `{dropped}`")));
    }
    if dialect == Dialect::Posix && BASH_ONLY.split(' ').any(|syntax| source.contains(syntax)) {
        return Err(Doubt::new("it gives `sh` syntax that only Bash has"));
    }
    if documents(source).any(has_odd_delimiter) {
        return Err(Doubt::new("it may have a here-document with an unusual delimiter"));
    }
    Ok(())
}

/// What follows each `<<` that could start a here-document.
fn documents(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices("<<").filter_map(|(at, _)| {
        let (before, after) = (source.get(..at)?, source.get(at + 2..)?);
        let is_longer = after.starts_with('<') || before.ends_with("<<");
        if is_longer && !before.ends_with('\\') { None } else { Some(after) }
    })
}

/// Shells differ on where a document ends whose delimiter is quoted in part, or holds a `$`.
fn has_odd_delimiter(after: &str) -> bool {
    let word = after.strip_prefix('-').unwrap_or(after).trim_start_matches([' ', '\t']);
    let word = word.split([' ', '\t', '\n', ';', '|', '&']).next().unwrap_or(word);
    let unquoted = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    !is_name(unquoted('\'').or_else(|| unquoted('"')).unwrap_or(word))
}
