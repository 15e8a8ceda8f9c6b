//! What is known about a value without running the code.

use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;

use super::api::ObjectKind;
use super::secrets::Share;
use super::service_calls::is_secret_setting;
use crate::model::{Gap, Sketch};
use crate::system::Exceeded;
use crate::system::limits::code::{ALTERNATIVES, TEXT};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub(super) enum Datum {
    #[default]
    Unknown,
    /// `None`, `null`, `undefined`, or an argument that was left out.
    Nothing,
    Bool(bool),
    Number(i64),
    /// A [`Gap::Listed`] in it is any name below the deferred directory of that number.
    Text(Rc<Sketch>),
    /// A library object, and the path, URL or pattern that it holds.
    Object(ObjectKind, Rc<Sketch>),
    /// A module, or something in one, by its dotted name.
    Library(Rc<str>),
    /// These three are places in [`super::heap::Heap`].
    List(usize),
    Table(usize),
    Function(usize),
    /// An open file, or anything computed from its content.
    Content(Rc<Sketch>, Share),
    /// Anything computed from environment variables that may be secrets.
    Environment(Share),
    /// Anything computed from what a secret store or a framework's settings gave.
    Credential(Share),
    /// A response, or anything computed from one.
    Download,
    /// Anything computed from a name of a deferred listing, or from that file's content.
    Deferred,
    /// What was given up at a limit, or anything computed from that.
    Lost(Exceeded),
    /// One of several, none of which is itself a choice.
    Any(Rc<[Datum]>),
}

impl Datum {
    pub(super) fn text(text: impl Into<Sketch>) -> Self {
        Self::Text(Rc::new(text.into()))
    }

    pub(super) fn object(kind: ObjectKind, text: impl Into<Sketch>) -> Self {
        Self::Object(kind, Rc::new(text.into()))
    }

    pub(super) fn any(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for value in values {
            all.extend_from_slice(value.alternatives());
        }
        if all.len() > 1 {
            all = all.into_iter().unique().collect();
        }
        if let Err(exceeded) = ALTERNATIVES.check(all.len()) {
            all.truncate(ALTERNATIVES.most());
            all.push(Self::Lost(exceeded));
        }
        if all.len() > 1 { Self::Any(all.into()) } else { all.pop().unwrap_or(Self::Unknown) }
    }

    pub(super) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Any(all) => all,
            one => std::slice::from_ref(one),
        }
    }

    /// The text of a string or path, which may have unknown parts.
    pub(super) fn sketch(&self) -> Option<&Sketch> {
        match self {
            Self::Text(text) | Self::Object(_, text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn literal(&self) -> Option<&str> {
        self.sketch()?.known()
    }

    /// The text of each alternative that has one.
    pub(super) fn texts(&self) -> impl Iterator<Item = &Sketch> {
        self.alternatives().iter().filter_map(Self::sketch)
    }

    /// How one alternative reads inside a string.
    pub(super) fn spelled(&self) -> Sketch {
        match self {
            Self::Number(number) => number.to_string().into(),
            _ => self.sketch().cloned().unwrap_or_else(Sketch::unknown),
        }
    }

    pub(super) fn mentions(&self, part: &str) -> bool {
        self.texts().any(|text| text.contains(part))
    }

    /// The alternatives of which all that is computed is still that alternative.
    pub(super) fn origins(&self) -> impl Iterator<Item = Self> {
        use Datum::{Content, Credential, Deferred, Download, Environment, Library, Lost};
        self.alternatives().iter().filter_map(|one| match one {
            Content(..) | Credential(_) | Environment(_) | Download | Deferred | Lost(_) => {
                Some(one.clone())
            }
            Library(name) if &**name == "environ" => Some(Environment(Share::Mapping)),
            Library(name) if is_secret_setting(name) => Some(Credential(Share::Whole)),
            _ => None,
        })
    }

    /// All that is known of something computed from this in a way that is not followed.
    pub(super) fn derived(&self) -> Self {
        if self.is_listed() { Self::Deferred } else { Self::any(self.origins()) }
    }

    /// Whether its text holds a name of a deferred listing.
    pub(super) fn is_listed(&self) -> bool {
        self.texts().flat_map(Sketch::gaps).any(|gap| gap != Gap::Any)
    }

    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::Nothing => Some(false),
            Self::Bool(truth) => Some(*truth),
            Self::Number(number) => Some(*number != 0),
            Self::Text(text) if text.is_known() => Some(!text.is_empty()),
            Self::Object(..) | Self::Function(_) => Some(true),
            Self::Any(all) => all.iter().map(Self::truth).all_equal_value().ok()?,
            _ => None,
        }
    }

    pub(super) fn or(self, fallback: Self) -> Self {
        if self == Self::Nothing { fallback } else { self }
    }
}

impl From<Option<bool>> for Datum {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, Self::Bool)
    }
}

pub(super) fn sketch_of(path: &Path) -> Sketch {
    crate::system::path::slashed(path).into_owned().into()
}

/// The ways to pick one spelling of each value. Those that do not fit in one value become a gap,
/// and the limit is given too.
pub(super) fn spellings(values: &[Datum]) -> (Vec<Vec<Sketch>>, Option<Exceeded>) {
    let (mut columns, mut count, mut exceeded) = (Vec::new(), 1, None);
    for value in values {
        let spelled = value.alternatives().iter().map(Datum::spelled);
        let mut options = spelled.sorted_unstable().dedup().collect_vec();
        if let Err(limit) = ALTERNATIVES.check(count * options.len()) {
            (options, exceeded) = (vec![Sketch::unknown()], Some(limit));
        }
        count *= options.len();
        columns.push(options);
    }
    (columns.into_iter().multi_cartesian_product().collect(), exceeded)
}

/// Computes a value from the text of others, and remembers where they come from.
pub(super) fn combine(values: &[Datum], compute: impl Fn(&[Sketch]) -> Datum) -> Datum {
    let fits = TEXT.check(values.iter().filter_map(|v| v.texts().map(Sketch::len).max()).sum());
    let (rows, exceeded) = if fits.is_ok() { spellings(values) } else { (Vec::new(), fits.err()) };
    let origins = values.iter().flat_map(Datum::origins).chain(exceeded.map(Datum::Lost));
    Datum::any(rows.iter().map(|row| compute(row)).chain(origins))
}

/// [`combine`] for one value.
pub(super) fn map(value: &Datum, compute: impl Fn(&Sketch) -> Datum) -> Datum {
    let results = value.alternatives().iter().map(|one| compute(&one.spelled()));
    Datum::any(results.chain(value.origins()))
}

pub(super) fn concat(values: &[Datum]) -> Datum {
    combine(values, |parts| Datum::text(Sketch::joined(parts, "")))
}

/// Joins two paths as a working directory does: an absolute one starts afresh.
pub(super) fn join(base: &Sketch, path: &Sketch) -> Sketch {
    let is_here = base.is_empty() || *base == ".";
    if Path::new(path.start()).has_root() || (is_here && !path.is_empty()) {
        return path.clone();
    }
    match base.known().zip(path.known()) {
        Some((base, path)) => sketch_of(&Path::new(base).join(path)),
        None => base.trim_end_matches('/').and("/").and(path),
    }
}
