//! What flows through a pipe or into a file. It is only worked out if a value depends on it.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Held, Listing, Overlay, Provenance, Text};
use crate::model::Sketch;
use crate::system::limits::shell as limits;
use crate::system::{Cap, Exceeded, files};

pub(super) type Filter = Rc<dyn Fn(&Text) -> Text>;
/// What a search prints of the file at a path, or `None` if that is not known. It chooses lines by
/// the first text, and takes them from the second.
pub(crate) type Finder = Rc<dyn Fn(&Path, &str, &str) -> Option<String>>;
pub(crate) type LineTest = Rc<dyn Fn(&str) -> bool>;

#[derive(Clone, Default)]
pub(crate) struct Stream {
    pub(super) parts: Rc<Vec<Part>>,
    weight: usize,
    /// The weight of what its traced parts stand for.
    pub(super) traced: usize,
    /// The true content is only some of these lines.
    pub(crate) loose: bool,
    pub(crate) source: Provenance,
}

#[derive(Clone)]
pub(super) enum Part {
    Text(Rc<Text>),
    /// A file as it is before the command starts.
    File(PathBuf),
    Listing(Rc<Listing>),
    Filtered(Stream, Filter),
    /// No text. The text beside it is made from this stream, and holds no more of it than the
    /// filter lets through.
    Traced(Stream, Option<Filter>),
    /// No text. The text beside it is what a search finds in these files and trees.
    Found(Held, Finder),
}

impl From<Text> for Stream {
    fn from(text: Text) -> Self {
        Self::of(text.source.clone(), Part::Text(text.into()))
    }
}

impl From<Listing> for Stream {
    fn from(listing: Listing) -> Self {
        Self::of(Provenance::default(), Part::Listing(listing.into()))
    }
}

impl FromIterator<Stream> for Stream {
    fn from_iter<I: IntoIterator<Item = Stream>>(streams: I) -> Self {
        let mut all = Self::default();
        for stream in streams {
            all.append(&stream);
        }
        all
    }
}

impl Stream {
    fn of(source: Provenance, part: Part) -> Self {
        Self { parts: vec![part].into(), weight: 1, traced: 0, loose: false, source }
    }

    pub(crate) fn unknown(source: Provenance) -> Self {
        let mut line = Text::unknown().suffixed("\n");
        line.source.held = source.held.clone();
        Self::of(source, Part::Text(line.into()))
    }

    /// The same text, for a place where it gives nothing away.
    pub(crate) fn spent(mut self) -> Self {
        self.source.held = Held::default();
        self
    }

    /// The same text, which no trial takes for that of its files.
    pub(crate) fn untraced(self) -> Self {
        self.spent().filter(Text::clone)
    }

    /// No text, but all that this stream gives away.
    pub(crate) fn traced(self) -> Self {
        self.trace(None)
    }

    /// No text, but what this stream gives away through `filter`.
    pub(crate) fn traced_through(self, filter: impl Fn(&Text) -> Text + 'static) -> Self {
        self.trace(Some(Rc::new(filter)))
    }

    fn trace(self, filter: Option<Filter>) -> Self {
        let source = Provenance::holding(self.source.held.clone());
        let traced = self.weight + self.traced + limits::FILTER_PARTS;
        if source.held.is_empty() {
            Self::default()
        } else if traced > limits::STREAM_PARTS.most() {
            // Too deep to be tried, so it gives everything away.
            Self { source, traced, ..Self::default() }
        } else {
            Self { traced, ..Self::of(source, Part::Traced(self, filter)) }
        }
    }

    /// No text, but what `finder` gives away of each file that is `held`.
    pub(crate) fn found(held: Held, finder: Finder) -> Self {
        Self::of(Provenance::holding(held.clone()), Part::Found(held, finder))
    }

    /// Content that a limit keeps from being known.
    pub(crate) fn beyond(mut source: Provenance, exceeded: Exceeded) -> Self {
        source.exceeded = Some(exceeded);
        Self::unknown(source)
    }

    pub(crate) fn file(path: PathBuf, source: Provenance) -> Self {
        Self::of(source, Part::File(path))
    }

    pub(crate) fn line(text: &Text) -> Self {
        text.suffixed("\n").into()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.source.held.is_empty()
    }

    /// Whether files appear in it as they are, and nothing was computed from their content.
    pub(crate) fn is_verbatim(&self) -> bool {
        self.parts.iter().all(|part| match part {
            Part::Text(text) => !text.secret,
            Part::File(_) | Part::Listing(_) | Part::Traced(..) | Part::Found(..) => true,
            Part::Filtered(..) => false,
        })
    }

    pub(crate) fn loosened(self) -> Self {
        Self { loose: true, ..self }
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.source.merge(&other.source);
        self.loose |= other.loose;
        self.weight += other.weight;
        self.traced = (self.traced + other.traced).min(limits::STREAM_PARTS.most() + 1);
        if let Err(exceeded) = limits::STREAM_PARTS.check(self.weight) {
            *self = Self::beyond(self.source.clone(), exceeded);
        } else {
            Rc::make_mut(&mut self.parts).extend(other.parts.iter().cloned());
        }
    }

    pub(crate) fn filter(self, filter: impl Fn(&Text) -> Text + 'static) -> Self {
        let (weight, source) = (self.weight + limits::FILTER_PARTS, self.source.clone());
        if let Err(exceeded) = limits::STREAM_PARTS.check(weight) {
            return Self::beyond(source, exceeded);
        }
        Self {
            weight,
            traced: self.traced,
            ..Self::of(source, Part::Filtered(self, Rc::new(filter)))
        }
    }

    /// Rewrites each line. One that is not known, or that `map` gives up on, becomes unknown.
    pub(crate) fn map_lines(self, map: impl Fn(&str) -> Option<String> + 'static) -> Self {
        self.filter(move |text| {
            let lines = text.each_line().map(|line| line.known().and_then(&map));
            let lines = lines.map(|line| line.map_or_else(Sketch::unknown, Sketch::from).and("\n"));
            text.with(lines.collect::<Sketch>())
        })
    }

    /// Keeps the lines that pass `test` and those that are not known.
    pub(crate) fn keep_lines(mut self, test: LineTest) -> Self {
        if self.parts.iter().all(|part| matches!(part, Part::Listing(_))) {
            for part in Rc::make_mut(&mut self.parts) {
                if let Part::Listing(listing) = part {
                    Rc::make_mut(listing).tests.push(test.clone());
                }
            }
            return self;
        }
        self.filter(move |text| {
            let kept = text.each_line().filter(|line| line.known().is_none_or(&*test));
            text.with(kept.map(|line| line.text.and("\n")).collect::<Sketch>())
        })
    }

    /// The text that the command itself put into the stream. No file is read for it.
    pub(crate) fn written(&self) -> Text {
        let mut text = Text::default();
        for part in self.parts.iter() {
            match part {
                Part::Text(known) => text.push(known),
                Part::Filtered(stream, _) => text.push(&stream.written()),
                Part::File(_) | Part::Listing(_) | Part::Traced(..) | Part::Found(..) => {}
            }
            if let Err(exceeded) = limits::EXPANSIONS.check(text.len()) {
                text = text.suffixed(Sketch::unknown()).beyond(exceeded);
                break;
            }
        }
        self.sourced(text)
    }

    /// `text`, as coming from where this stream does.
    fn sourced(&self, text: Text) -> Text {
        let mut source = self.source.clone();
        source.exceeded = source.exceeded.or(text.source.exceeded);
        source.starts_with_name = text.source.starts_with_name;
        Text { source, ..text }
    }

    pub(crate) fn value(&self, overlay: &Overlay) -> Text {
        let mut text = self.text(overlay, &limits::VALUE);
        if self.is_sifted() {
            text.source.held =
                text.source.held.only(|owner| !owner.is_small() || self.reveals(owner));
        }
        text
    }

    /// The content, which is unknown past `limit`.
    pub(crate) fn text(&self, overlay: &Overlay, limit: &'static Cap) -> Text {
        let mut text = Text { loose: self.loose, ..Text::default() };
        for part in self.parts.iter() {
            match part {
                Part::Text(known) => text.push(known),
                Part::File(path) => text.push(&content(path, limit)),
                Part::Listing(listing) => text.push(&listing.lines(overlay)),
                Part::Filtered(stream, filter) => text.push(&filter(&stream.text(overlay, limit))),
                Part::Traced(..) | Part::Found(..) => {}
            }
            if let Err(exceeded) = limit.check(text.len()).and(overlay.budget.check_time()) {
                return self.sourced(Text::unknown().beyond(exceeded));
            }
        }
        self.sourced(text)
    }
}

fn content(path: &Path, limit: &'static Cap) -> Text {
    // These describe the process that reads them, and some block.
    if path.starts_with("/proc") || path.starts_with("/sys") {
        return Text::unknown();
    }
    match files::read(path, limit.most() as u64) {
        Ok(bytes) => Text { secret: true, ..Sketch::from_bytes(&bytes).into() },
        Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
            Text::unknown().beyond(limit.exceeded())
        }
        // A program may yet make it.
        Err(_) => Text::unknown(),
    }
}

/// An open descriptor that `read` takes lines from.
pub(crate) struct Input {
    pub(crate) stream: Stream,
    lines: OnceCell<Vec<Text>>,
    taken: Cell<usize>,
}

impl Input {
    pub(crate) fn new(stream: Stream) -> Rc<Self> {
        Rc::new(Self { stream, lines: OnceCell::new(), taken: Cell::new(0) })
    }

    /// The lines that have not been taken. The first reader decides what ends one.
    pub(crate) fn remaining(&self, overlay: &Overlay, end: Option<char>) -> &[Text] {
        let lines = self.lines.get_or_init(|| {
            let text = self.stream.value(overlay);
            // A listing is in lines even if NULs were asked for, but a here-document is one record.
            let is_document = || !text.contains('\0') && !self.stream.written().is_empty();
            match end {
                Some(end) if text.exact().is_some() && (end != '\0' || is_document()) => {
                    text.records(end)
                }
                _ => text.each_line().collect(),
            }
        });
        lines.get(self.taken.get()..).unwrap_or(&[])
    }

    /// Whether `read` has taken a line, as the loop around a program does.
    pub(crate) fn is_begun(&self) -> bool {
        self.taken.get() > 0
    }

    pub(crate) fn advance(&self) {
        self.taken.set(self.taken.get() + 1);
    }
}
