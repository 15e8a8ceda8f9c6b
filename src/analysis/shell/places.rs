//! Where a word points among the files, and what reading or writing there does.

use std::path::{Path, PathBuf};

use super::{Made, Provenance, Shell, ShellState, Stream, Text, among, listing};
use crate::model::{Damage, Destination, Effect, Hazard, Kind, Op, Sketch, Target};
use crate::system::path::windows;
use crate::system::{Exceeded, Links, PartialPath, Tree};

const DISKS: [&str; 13] = [
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "ada",
    "loop",
];

/// Where a word points.
#[derive(Clone)]
pub(crate) enum FilePlace {
    Known(PathBuf),
    /// Each name of a long listing.
    Listed(Tree),
    Partial {
        prefix: String,
        suffix: String,
        /// The limit that keeps the rest from being known.
        exceeded: Option<Exceeded>,
    },
    /// A secret that names no file. At most, one is made whose path starts like this.
    Withheld(String),
    Nowhere,
}

impl FilePlace {
    pub(crate) fn known(&self) -> Option<&Path> {
        if let Self::Known(path) = self { Some(path) } else { None }
    }

    pub(crate) fn exceeded(&self) -> Option<Exceeded> {
        if let Self::Partial { exceeded, .. } = self { *exceeded } else { None }
    }

    /// `follows` tells whether a link is followed or is itself acted on.
    pub(crate) fn target(self, op: Op, follows: bool) -> Option<Target> {
        Some(match self {
            Self::Known(path) if follows => Target::Path(path.into()),
            Self::Known(path) => Target::Entry(path.into()),
            Self::Listed(tree) if follows && tree.links == Links::Keep => {
                Target::Tree(listing::files_only(&Tree { links: Links::Open, ..tree }))
            }
            Self::Listed(tree) => Target::Tree(tree),
            Self::Partial { prefix, suffix, .. } => {
                Target::Partial(PartialPath::new(&prefix, &suffix))
            }
            Self::Withheld(prefix) if op == Op::Write => {
                Target::Partial(PartialPath::new(&prefix, ""))
            }
            Self::Withheld(_) | Self::Nowhere => return None,
        })
    }
}

/// `/proc/self/cwd/name` is `name`.
fn from_own_process(word: Text) -> Text {
    let parts = word.strip_prefix("/proc/").and_then(|rest| rest.split_once("/cwd/"));
    match parts {
        Some((process, rest)) if among("self thread-self", &process) || word.source.sampled => {
            word.with(rest)
        }
        _ => word,
    }
}

impl Shell<'_> {
    pub(crate) fn place(&self, word: &Text, follows: bool, state: &ShellState) -> FilePlace {
        if word.is_empty() {
            return FilePlace::Nowhere;
        }
        if word.len() == 1
            && let Some(listing) = word.gaps().find_map(|gap| self.overlay.listing(gap))
        {
            return FilePlace::Listed(listing.tree);
        }
        let word = self.respelled(from_own_process(self.overlay.blur(word)), state);
        let starts_unknown = word.start().is_empty() && !word.source.starts_with_name;
        let full = if starts_unknown { word } else { state.cwd.child(&word) };
        let Some(path) = full.as_path() else {
            let prefix = if full.runs().skip(1).any(|run| run.contains("/..")) {
                String::new()
            } else if full.secret {
                self.existing_part(Path::new(full.start()))
            } else {
                full.start().to_owned()
            };
            let suffix = if full.secret { "" } else { full.end() }.to_owned();
            return FilePlace::Partial { prefix, suffix, exceeded: full.exceeded() };
        };
        let path = match state.cwd.as_path() {
            Some(cwd) if self.is_on_windows() => windows::locate(cwd, full.keyword()),
            _ => path.to_owned(),
        };
        let path = self.overlay.through_links(path, follows);
        // Text that names a file is no secret.
        if full.secret && !self.overlay.exists(&path) {
            return FilePlace::Withheld(self.existing_part(&path));
        }
        FilePlace::Known(path)
    }

    /// What a command runs elsewhere, it is taken to run on Unix.
    pub(super) fn is_on_windows(&self) -> bool {
        self.host.os().is_windows() && !self.mode.remote
    }

    /// Whether `word` starts like `C:/`, whose colon then separates nothing.
    pub(crate) fn starts_at_drive(&self, word: &Sketch) -> bool {
        self.is_on_windows()
            && matches!(word.start().as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
    }

    /// On Windows, `word` with `/` between its names and its root in the one form.
    pub(super) fn respelled(&self, word: Text, state: &ShellState) -> Text {
        if !self.is_on_windows() {
            return word;
        }
        let text = word.replace("\\", "/");
        let Some(rest) = text.strip_prefix(text.start()) else { return word.with(text) };
        let start = windows::with_plain_root(text.start(), Path::new(state.cwd.start()));
        word.with(Sketch::from(start).and(rest))
    }

    /// The longest start of `path` that is a directory. Empty text stands for any path.
    fn existing_part(&self, path: &Path) -> String {
        let directory = path.ancestors().find(|directory| self.overlay.is_directory(directory));
        directory.map_or_else(String::new, |found| found.join("").to_string_lossy().into_owned())
    }

    pub(crate) fn act(&mut self, op: Op, place: FilePlace, mut follows: bool) {
        if let Some(path) = place.known() {
            let device = path.to_str().and_then(|path| path.strip_prefix("/dev/")).unwrap_or("");
            if op == Op::Write && DISKS.iter().any(|disk| device.starts_with(disk)) {
                self.hazard(Hazard::DiskDestroy);
            }
            if path.parent() == Some(Path::new("/dev/fd")) {
                return;
            }
            follows &= !self.overlay.is_unlinked(path);
        }
        let exceeded = place.exceeded();
        if let Some(target) = place.target(op, follows) {
            self.emit(Effect { exceeded, ..Effect::certain(Kind::File { op, target }) });
        }
    }

    /// The writes and deletions from the effect numbered `first` on do no more than `damage`.
    pub(crate) fn soften(&mut self, first: usize, damage: Damage) {
        for effect in self.recorder.effects.iter_mut().skip(first) {
            effect.damage = effect.damage.min(damage);
        }
    }

    /// What is on standard input, unless that is the terminal.
    pub(crate) fn input(&self) -> Option<Stream> {
        self.inputs.get(&0).map(|input| input.stream.clone())
    }

    pub(crate) fn read(&mut self, word: &Text, state: &ShellState) -> Stream {
        let name = if word == "/dev/stdin" { "/dev/fd/0" } else { word.keyword() };
        if let Some(number) = name.strip_prefix("/dev/fd/").or(name.strip_prefix("/proc/self/fd/"))
            && let Some(input) = number.parse().ok().and_then(|number| self.inputs.get(&number))
        {
            return input.stream.clone();
        }
        let place = self.place(word, true, state);
        let mut content = match place.known() {
            Some(path) if self.overlay.is_directory(path) => return Stream::default(),
            Some(path) => self.overlay.content(path),
            None => {
                let target = place.clone().target(Op::Read, true);
                // A word that names no file has no file to be traced to.
                Stream::unknown(target.map(Provenance::file).unwrap_or_default())
            }
        };
        let (first, target) = (self.recorder.effects.len(), place.clone().target(Op::Read, true));
        self.act(Op::Read, place, true);
        // A variable that is not known may well be empty: `.e${x}nv`.
        if !word.is_known()
            && let FilePlace::Known(path) = self.place(&word.with(word.filled("")), true, state)
            && !self.mode.lenient
            && path.is_file()
        {
            let target = Target::Path(path.into());
            self.emit(Effect::possible(Kind::File { op: Op::Read, target }));
        }
        if let Some(environment) = self.process_environment(word, state) {
            content.append(&environment);
        }
        // The stream carries this file wherever it goes, so its destination is learned later.
        content.source.held.merge(&self.follow_reads(word, target.as_ref(), first));
        if word.source.is_used { content.spent() } else { content }
    }

    /// Notes what a file will hold, for the commands that follow.
    pub(crate) fn store(&mut self, place: &FilePlace, content: Stream, appends: bool) {
        let is_device = |path: &Path| path.starts_with("/dev") && !path.starts_with("/dev/shm");
        match place.known() {
            Some(path) if path == "/dev/stdout" => self.print(&content),
            Some(path) if path == "/dev/null" => {}
            // It stays on that machine.
            path if self.mode.remote && !path.is_some_and(is_device) => {}
            Some(path) if !is_device(path) => {
                self.deliver_at(&content, place);
                let keeps = appends || self.mode.uncertain;
                let mut all =
                    if keeps { self.overlay.take_content(path) } else { Stream::default() };
                if !appends && !all.is_empty() {
                    all.append(&Stream::line(&Text::default()).loosened());
                }
                all.append(&content);
                self.overlay.make(path, Made::File(all));
            }
            _ => self.deliver(&content, Destination::Model),
        }
    }
}
