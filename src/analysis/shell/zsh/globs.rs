//! The names that a glob of zsh gives.

use super::parameters::between;
use super::patterns::{Pattern, operators};
use super::qualifiers::{self, Qualifiers};
use crate::analysis::shell::{Options, Shell, ShellState, Text, Wildcard};
use crate::system::limits::shell as limits;

/// Whether `glob` has one of these characters, not escaped.
fn has_any(glob: &str, wanted: &str) -> bool {
    operators(glob).any(|(_, c, _)| wanted.contains(c))
}

impl Shell<'_> {
    /// The words for the field `text`, which reads `glob` with its quoted parts escaped.
    ///
    /// Where nothing matches, zsh does not run the command. An earlier program may yet make a
    /// match, so the pattern then stands for itself, as in Bash.
    pub(in crate::analysis::shell) fn zsh_globbed(
        &mut self,
        text: Text,
        glob: &str,
        state: &ShellState,
    ) -> Vec<Text> {
        let wildcards = if state.options.extendedglob { "*?[(<^~#" } else { "*?[(<" };
        if state.options.noglob || self.mode.remote || !has_any(glob, wildcards) {
            return vec![text];
        }
        if let Err(exceeded) = limits::ZSH_PATTERN.check(glob.len()) {
            self.passed_limit(exceeded);
            return vec![text];
        }
        let Some((glob, list)) = qualifiers::split(glob) else {
            return self.qualified(text, glob, None, state);
        };
        match (text.strip_suffix(list.as_str()), Qualifiers::parse(&list)) {
            (Some(rest), Some(parsed)) => {
                self.qualified(text.with(rest), glob, Some(parsed), state)
            }
            // zsh refuses it.
            (Some(_), None) => vec![text],
            (None, _) => {
                if list.contains(['e', '+']) {
                    self.opaque("the code that a glob runs is only known at run time");
                }
                let mut any = Qualifiers::default();
                (any.takes_hidden, any.is_unordered) = (list.contains('D'), true);
                self.qualified(text.with(text.before_first('(')), glob, Some(any), state)
            }
        }
    }

    fn qualified(
        &mut self,
        text: Text,
        glob: &str,
        given: Option<Qualifiers>,
        state: &ShellState,
    ) -> Vec<Text> {
        let is_qualified = given.is_some();
        let qualifiers = given.unwrap_or_default();
        let options = Options {
            globstar: true,
            dotglob: state.options.dotglob || qualifiers.takes_hidden,
            ..state.options
        };
        let mut names = self.names(&text, glob, options, is_qualified, state);
        // Whoever writes `^*.c` counts on the option, which a start-up file may well have set.
        let looks_extended = has_any(glob, "*") && has_any(glob, "^~#");
        if !options.extendedglob && (glob.contains("(#") || (names.is_empty() && looks_extended)) {
            let extended = Options { extendedglob: true, ..options };
            names = self.names(&text, glob, extended, is_qualified, state);
        }
        let mut names = self.selected(names, &qualifiers, state);
        if names.is_empty() && !qualifiers.may_be_empty && !options.nullglob {
            names.push(text);
        }
        for code in &qualifiers.code {
            names = names.iter().flat_map(|name| self.replies(code, name, state)).collect();
        }
        let mut words = Vec::new();
        for mut name in names {
            if !qualifiers.modifiers.is_empty() && self.proceeds() {
                let mut inner = state.clone();
                inner.set("REPLY", name);
                let modified = format!("${{REPLY{}}}", qualifiers.modifiers);
                name = self.expand_again(&modified.into(), &mut inner);
            }
            if !self.spend(qualifiers.prefixes.iter().map(|it| it.len() + size_of::<Text>()).sum())
            {
                break;
            }
            words.extend(qualifiers.prefixes.iter().map(|prefix| Text::from(prefix.as_str())));
            words.push(name);
        }
        words
    }

    /// What the pattern matches. Unless it `must_exist`, one with no wildcard is its own match.
    pub(super) fn names(
        &self,
        text: &Text,
        glob: &str,
        mut options: Options,
        must_exist: bool,
        state: &ShellState,
    ) -> Vec<Text> {
        let Some(pattern) = Pattern::of_paths(glob, options.extendedglob) else {
            return vec![text.blank()];
        };
        let is_literal = Wildcard::new(&pattern.glob).literal().is_some();
        if is_literal && !must_exist && !pattern.folds_case && pattern.excluded.is_empty() {
            return vec![text.clone()];
        }
        options.nocaseglob |= pattern.folds_case;
        // A name with no wildcard would only be looked for as it is spelled.
        let glob = match pattern.glob.rsplit_once('/') {
            _ if !is_literal || !pattern.folds_case => pattern.glob,
            Some((directory, name)) => format!("{directory}/@({name})"),
            None => format!("@({})", pattern.glob),
        };
        let mut names = self.paths(text, glob, options, state);
        names.retain(|name| {
            name.known().is_none_or(|name| !pattern.excluded.iter().any(|it| it.matches(name)))
        });
        names
    }

    /// Those that the qualifiers keep. Where the order is not known, any of them may be kept.
    fn selected(&self, names: Vec<Text>, qualifiers: &Qualifiers, state: &ShellState) -> Vec<Text> {
        let (mut kept, mut is_exact) = (Vec::new(), !qualifiers.is_unordered);
        for name in names {
            let place = self.place(&name, false, state);
            let admitted = place.known().and_then(|path| qualifiers.admit(path, &self.overlay));
            is_exact &= admitted.is_some();
            if admitted != Some(false) {
                kept.push(name);
            }
        }
        if qualifiers.is_reversed {
            kept.reverse();
        }
        match &qualifiers.positions {
            Some(positions) if is_exact => {
                between(&kept, *positions.start(), *positions.end()).to_vec()
            }
            _ => {
                for name in &mut kept {
                    name.source.unordered |= !is_exact;
                }
                kept
            }
        }
    }

    /// Runs the code of a qualifier for one name, and returns the names that it puts in its place.
    fn replies(&mut self, code: &str, name: &Text, state: &ShellState) -> Vec<Text> {
        let mut inner = state.clone();
        inner.set("REPLY", name.clone());
        inner.restore("reply", None);
        let code = Text { secret: self.mode.secret, ..code.into() };
        let mut replies = Vec::new();
        for after in self.evaluate(&code, inner) {
            let elements = after.own("reply").or(after.own("REPLY"));
            replies.extend(elements.into_iter().flat_map(|it| it.iter()).map(|(_, it)| it.clone()));
        }
        replies.dedup();
        replies
    }
}
