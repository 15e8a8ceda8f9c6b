//! What a value or a stream would give away.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::rc::Rc;

use super::{Text, secrecy};
use crate::model::{Origin, Target};
use crate::system::files;
use crate::system::limits::shell as limits;

/// One command's read of a file, or of the tree with this root.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reading {
    /// Of the command's start and the path, which makes most comparisons quick. Two commands that
    /// start alike only share their destinations.
    hash: u64,
    pub(super) path: Rc<Path>,
}

impl Reading {
    pub(crate) fn of(target: &Target, origin: &Origin) -> Self {
        const HASHED_BYTES: usize = 256;
        let (mut hasher, command) = (DefaultHasher::new(), origin.command().unwrap_or(""));
        command.as_bytes().chunks(HASHED_BYTES).next().hash(&mut hasher);
        let path: Rc<Path> = match target {
            Target::Path(path) | Target::Entry(path) => Rc::from(&**path),
            Target::Tree(tree) => tree.root.as_path().into(),
            Target::Partial(path) => Path::new(&format!("{}\0{}", path.start, path.end)).into(),
        };
        path.as_os_str().hash(&mut hasher);
        Self { hash: hasher.finish(), path }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    File(Reading),
    /// A variable that is named or shaped like a secret.
    Variable {
        /// For a person: "the variable API_KEY".
        what: Rc<str>,
        /// The part of its value that is secret, if that is known.
        secret: Option<Rc<str>>,
        /// The file that the command has read it from.
        file: Option<Rc<Path>>,
    },
    /// What a program prints, in words for a person.
    Secret(Rc<str>),
}

impl Owner {
    pub(super) fn variable(name: &str, secret: Option<&str>, file: Option<Rc<Path>>) -> Self {
        let what = format!("the variable {name}").into();
        Self::Variable { what, secret: secret.map(Rc::from), file }
    }

    /// Whether it is cheap enough to try filters on before a verdict is known to depend on that.
    pub(super) fn is_small(&self) -> bool {
        let Self::File(reading) = self else { return true };
        !reading.path.metadata().is_ok_and(|file| file.len() > limits::SETTINGS_BYTES as u64)
    }

    /// `text` as it would be if this secret were another.
    pub(super) fn disguise(&self, text: &str) -> String {
        match self {
            Self::Variable { secret: Some(secret), .. } if text.contains(&**secret) => {
                secrecy::disguised(text, secret)
            }
            Self::File(reading) if are_settings_of(&reading.path, text) => {
                secrecy::with_other_secrets(text)
            }
            _ => secrecy::scrambled(text),
        }
    }
}

/// Whether `text` is whole lines of a file of settings, and not a value that looks like one.
fn are_settings_of(file: &Path, text: &str) -> bool {
    let is_setting = |line| secrecy::setting(line).is_some() || secrecy::is_remark(line);
    let is_json = text.starts_with('{');
    (is_json || text.lines().all(is_setting))
        && files::text(file, limits::SETTINGS_BYTES as u64)
            .is_some_and(|content| content.contains(text.trim()))
}

/// Unlike the files that a value was made from, this is empty for a count or a checksum.
#[derive(Debug, Clone, Default)]
pub(crate) struct Held(Option<Rc<BTreeSet<Owner>>>);

impl FromIterator<Owner> for Held {
    fn from_iter<I: IntoIterator<Item = Owner>>(owners: I) -> Self {
        let owners = BTreeSet::from_iter(owners);
        Self(if owners.is_empty() { None } else { Some(Rc::new(owners)) })
    }
}

impl Held {
    pub(crate) fn of(owner: Owner) -> Self {
        Self::from_iter([owner])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.0.iter().flat_map(|owners| owners.iter())
    }

    /// Whether it is nothing but reads of files and trees whose paths pass `test`.
    pub(crate) fn is_of_files(&self, test: impl Fn(&Path) -> bool) -> bool {
        self.owners().all(|owner| matches!(owner, Owner::File(reading) if test(&reading.path)))
    }

    pub(super) fn has(&self, owner: &Owner) -> bool {
        self.0.as_ref().is_some_and(|owners| owners.contains(owner))
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (None, _) => self.0.clone_from(&other.0),
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) && !theirs.is_subset(ours) => {
                Rc::make_mut(ours).extend(theirs.iter().cloned());
            }
            (Some(_), _) => {}
        }
    }

    /// Those that `is_shown`. A mix of many is not worth telling apart, so it stays whole.
    pub(crate) fn only(&self, is_shown: impl Fn(&Owner) -> bool) -> Self {
        let count = self.0.as_ref().map_or(0, |owners| owners.len());
        if count > limits::SIFTED_SECRETS {
            return self.clone();
        }
        self.owners().filter(|owner| is_shown(owner)).cloned().collect()
    }

    /// What is left in the value of `name=value`, where a file that this holds says so.
    pub(super) fn in_setting(&self, name: &str, value: &str) -> Self {
        let narrowed = |owner: &Owner| match owner {
            Owner::File(Reading { path, .. }) if sets(path, name) => {
                let secret = secrecy::stored_secret(name, value)?;
                Some(Owner::variable(name, Some(secret), Some(path.clone())))
            }
            other => Some(other.clone()),
        };
        self.owners().filter_map(narrowed).collect()
    }
}

fn sets(file: &Path, name: &str) -> bool {
    let Some(content) = files::text(file, limits::SETTINGS_BYTES as u64) else { return false };
    content.lines().filter_map(secrecy::setting).any(|(found, _)| found == name)
}

impl Text {
    /// The same text, for a place where it gives nothing away.
    pub(crate) fn spent(mut self) -> Self {
        self.source.held = Held::default();
        self
    }

    /// The same text as the value of `name`, which a file's line `name=value` has become.
    pub(crate) fn set_to(mut self, name: &str) -> Self {
        if let Some(value) = self.text.known() {
            self.source.held = self.source.held.in_setting(name, value);
        }
        self
    }

    /// This URL as what it gives away. A password before its host only serves to log in, and one
    /// that is itself the secret, as a webhook's is, goes to its owner.
    pub(crate) fn as_address(&self) -> Self {
        let authority = self.split_once("://").map(|(_, rest)| rest.before_first(['/', '?']));
        let has_login = authority.is_some_and(|it| it.contains('@'));
        let rest = if has_login { self.after_last('@') } else { self.text.clone() };
        let mut url = self.clone();
        url.source.held = self.source.held.only(|owner| match owner {
            Owner::Variable { secret: Some(secret), .. } if self.contains(&**secret) => {
                rest.contains(&**secret) && !self.starts_with(&**secret)
            }
            _ => !has_login || !rest.is_known() || rest.contains('?'),
        });
        url
    }

    /// What `change` leaves of the secrets in this text: those that make a difference to it.
    pub(crate) fn left_by<T: PartialEq>(&self, change: impl Fn(&str) -> Option<T>) -> Held {
        let held = &self.source.held;
        if held.is_empty() {
            return Held::default();
        }
        let (Some(text), Some(result)) = (self.known(), self.known().and_then(&change)) else {
            return held.clone();
        };
        held.only(|owner| change(&owner.disguise(text)).as_ref() != Some(&result))
    }
}
