//! Whether a read reveals a file, which is when a rule with `when: revealed` binds.

use std::path::Path;

use super::Judge;
use super::file::FileJudge;
use crate::classify::genre::Genre;
use crate::model::{Certainty, Destination, Effect, Excerpt, Flow, Sifting, Target};
use crate::policy::Condition;
use crate::policyset::{Layer, PathRule};
use crate::system::{FileNames, PathKey, files};

/// What becomes of the content that an effect reads.
#[derive(Clone, Copy)]
pub(super) struct Exposure<'a> {
    pub(super) destination: Destination,
    copies: &'a [Target],
    pub(super) excerpt: Option<&'a Excerpt>,
    /// It is known to get out, and not just handed to a program that weave does not know.
    pub(super) is_followed: bool,
    sifting: Option<&'a Sifting>,
    /// The call's author did not write this read, so every rule on it waits for a leak.
    in_task: bool,
}

impl<'a> Exposure<'a> {
    /// For an operation to which every rule applies.
    pub(super) const FULL: Self = Self {
        destination: Destination::Model,
        copies: &[],
        excerpt: None,
        sifting: None,
        is_followed: false,
        in_task: false,
    };

    pub(super) fn of_read(effect: &'a Effect) -> Self {
        let Effect { destination, copies, excerpt, origin, .. } = effect;
        // A tool that acts by itself answers with what it reads.
        let is_sure = effect.certainty == Certainty::Certain || origin.links().next().is_none();
        let is_followed = match destination {
            Destination::Nowhere => false,
            Destination::File | Destination::Model => is_sure,
            Destination::Network => true,
        };
        let (excerpt, sifting) = (excerpt.as_ref(), effect.sifting.as_ref());
        let in_task = origin.is_in_task();
        Self { destination: *destination, copies, excerpt, sifting, is_followed, in_task }
    }

    /// Where `file` goes, less the places that filters keep its secrets from. This reads it.
    pub(super) fn flow_of(self, file: &FileNames) -> Flow {
        match self.sifting {
            Some(sifting) => sifting.flow_of(&file.spelled),
            None => Flow { destination: self.destination, copies: self.copies.to_vec() },
        }
    }
}

impl FileJudge<'_> {
    /// Whether `rule` binds only if the content is revealed.
    pub(super) fn is_conditional(&self, rule: &PathRule) -> bool {
        rule.when == Some(Condition::Revealed) || (self.exposure.in_task && rule.restricts())
    }

    /// Whether `rule` binds this effect for some file.
    pub(super) fn may_bind(&self, rule: &PathRule) -> bool {
        self.exposure.destination != Destination::Nowhere || !self.is_conditional(rule)
    }

    /// Whether `rule`, which is one of `layer`, binds this effect on `file`.
    pub(super) fn binds(&self, layer: &Layer, rule: &PathRule, file: &FileNames) -> bool {
        self.may_bind(rule)
            && rule.meets(file)
            && !self.spares_as_new(rule, file)
            && (!self.is_conditional(rule)
                || (self.reveals(layer, rule, file) && !self.is_harmless(file)))
    }

    fn reveals(&self, layer: &Layer, rule: &PathRule, file: &FileNames) -> bool {
        let Flow { destination, copies } = self.exposure.flow_of(file);
        match destination {
            Destination::Nowhere => false,
            Destination::File if copies.is_empty() => true,
            Destination::File => copies.iter().any(|copy| {
                let copy = self.names_of_copy(copy, file);
                self.brings_in(rule, file, &copy) || !self.is_covered(layer, file, &copy)
            }),
            Destination::Model | Destination::Network => true,
        }
    }

    /// Whether a file that `rule` keeps in its place outside the project would land in it, where
    /// any commit or build may take it along.
    fn brings_in(&self, rule: &PathRule, file: &FileNames, copy: &FileNames) -> bool {
        let top = &self.judge.policies.top;
        !rule.pattern.floats && !file.real.starts_with(top) && copy.real.starts_with(top)
    }

    /// Whether a rule of `layer` will guard the `copy` of `file` in turn.
    fn is_covered(&self, layer: &Layer, file: &FileNames, copy: &FileNames) -> bool {
        // Behind a link, the content lands under the real name alone.
        let is_guarded = |key: &PathKey| {
            let mut rules = layer.restricting(self.op).iter();
            rules.any(|rule| rule.holds(|pattern| pattern.matches_key(key)))
        };
        let is_code = |names: &FileNames| Genre::at(&names.real) == Genre::Code;
        // Under the name of source code, settings would pass for harmless.
        (is_code(file) || !is_code(copy))
            && (is_guarded(&copy.real_key) || self.twin_of(copy).is_some_and(|it| is_guarded(&it)))
    }

    /// For a file in another worktree, which has the same policy: its place in this one.
    fn twin_of(&self, file: &FileNames) -> Option<PathKey> {
        let Judge { policies, volume, .. } = self.judge;
        let top = match file.real_key.new_worktree() {
            Some(top) => top,
            None => {
                let top = files::repository_root(&file.real)?;
                if policies.worktrees.has_top(top) != Some(true) {
                    return None;
                }
                volume.key(top)
            }
        };
        let below = file.real_key.after(&top)?.trim_start_matches('/');
        if file.is_partial() { None } else { Some(volume.key(&policies.top.join(below))) }
    }

    /// Where `file` lands, which may be one of many in a tree.
    pub(super) fn names_of_copy(&self, copy: &Target, file: &FileNames) -> FileNames {
        let volume = self.judge.volume;
        match copy {
            Target::Path(path) => volume.opening(path),
            Target::Entry(path) => volume.entry(path),
            Target::Partial(path) => volume.partial(path),
            Target::Tree(tree) => {
                let root = volume.entry(&tree.root).spelled;
                let onto = tree.onto.as_ref().unwrap_or(&tree.root);
                match file.spelled.strip_prefix(root) {
                    Ok(rest) if rest == Path::new("") => volume.opening(onto),
                    Ok(rest) => volume.opening(&onto.join(rest)),
                    Err(_) => volume.opening(onto),
                }
            }
        }
    }
}
