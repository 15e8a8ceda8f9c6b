//! Word expansion: tildes, substitutions, field splitting and globs.

use std::path::{Path, PathBuf};

use super::syntax::{Node, Piece, ShellParser, Sign, Word, is_name};
use super::{
    Made, Options, Provenance, Shell, ShellState, Stream, Text, Wildcard, braces, wildcard, zsh,
};
use crate::model::{Gap, Sketch};
use crate::system::limits::shell as limits;
use crate::system::path::windows;

/// Bash counts the descriptors of process substitutions down from here.
const FIRST_PIPE: usize = 63;
/// Without these, a bare word stands for itself.
const EXPANDING: [char; 6] = ['~', '{', '*', '?', '[', '('];
const EXPANDING_IN_ZSH: [char; 4] = ['<', '^', '#', '='];

type Escape = fn(&str) -> String;

/// A stretch of an expanded word.
#[derive(Clone)]
pub(crate) enum Segment {
    Quoted(Text),
    /// Written without quotes: it may be a glob.
    Bare(Text),
    /// The unquoted result of an expansion: it is split, and may be a glob.
    Expanded(Text),
    /// The boundary between two elements of an array.
    Break,
}

impl Segment {
    pub(crate) fn result(text: Text, quoted: bool) -> Self {
        if quoted { Self::Quoted(text) } else { Self::Expanded(text) }
    }

    fn text(&self) -> Option<&Text> {
        match self {
            Self::Quoted(text) | Self::Bare(text) | Self::Expanded(text) => Some(text),
            Self::Break => None,
        }
    }
}

/// A word while it is put together.
#[derive(Default)]
struct Field {
    text: Text,
    /// What is known of it, with its quoted parts escaped.
    glob: String,
    has_wildcard: bool,
    started: bool,
}

impl Field {
    /// A part that is no glob comes with the way to `escape` it.
    fn add(&mut self, part: &Sketch, origin: &Text, escape: Option<Escape>) {
        if self.text.is_empty() {
            self.text.source.starts_with_name = origin.source.starts_with_name;
        }
        self.text.text.append(part);
        self.text.absorb(origin);
        for run in part.runs() {
            self.glob.push_str(&escape.map_or_else(|| run.to_owned(), |escape| escape(run)));
            self.has_wildcard |= escape.is_none() && wildcard::has_wildcard(run);
        }
        self.started |= !part.is_empty();
    }
}

fn unknown_word() -> Vec<Segment> {
    vec![Segment::Quoted(Text::unknown())]
}

pub(crate) fn joined(segments: &[Segment]) -> Text {
    let space = Text::from(" ");
    Text::join(segments.iter().map(|segment| segment.text().unwrap_or(&space)), "")
}

/// Makes each list go on in each of these ways.
pub(super) fn multiply<T: Clone>(lists: &mut Vec<Vec<T>>, endings: &[Vec<T>]) {
    if let [only] = endings {
        for list in lists {
            list.extend_from_slice(only);
        }
        return;
    }
    let pairs = lists.iter().flat_map(|list| endings.iter().map(move |ending| [&**list, ending]));
    *lists = pairs.map(|pair| pair.concat()).collect();
}

/// Each way to read segments of which some stand for one of several lines.
fn variants(segments: Vec<Segment>) -> Vec<Vec<Segment>> {
    let size: usize = segments.iter().filter_map(Segment::text).map(|text| text.len()).sum();
    let mut variants = vec![Vec::new()];
    for segment in segments {
        let Some(text) = segment.text().filter(|text| text.loose) else {
            multiply(&mut variants, &[vec![segment]]);
            continue;
        };
        let mut lines: Vec<Text> = text.each_line().collect();
        let count = lines.len() * variants.len();
        let copied = if count > 1 { count * size } else { 0 };
        let room = limits::VARIANTS.check(count).and(limits::VARIANT_TEXT.check(copied));
        if let Err(exceeded) = room {
            lines = vec![Text::covering(&lines).beyond(exceeded)];
        } else if lines.is_empty() {
            lines.push(Text::default());
        }
        let quoted = matches!(segment, Segment::Quoted(_));
        let endings = lines.into_iter().map(|line| vec![Segment::result(line, quoted)]);
        multiply(&mut variants, &endings.collect::<Vec<_>>());
    }
    variants
}

impl Shell<'_> {
    /// The argument lists that `words` may give. There is one unless a value is one of several.
    pub(crate) fn commands(&mut self, words: &[Word], state: &mut ShellState) -> Vec<Vec<Text>> {
        let mut lists = vec![Vec::with_capacity(words.len())];
        for word in words {
            if let Some(text) = word.bare().filter(|text| !text.contains(EXPANDING))
                && !(self.is_zsh() && text.contains(EXPANDING_IN_ZSH))
            {
                multiply(&mut lists, &[vec![self.literal(text)]]);
                continue;
            }
            let expanded = braces::expand(word);
            for word in expanded.as_deref().unwrap_or(std::slice::from_ref(word)) {
                if !self.proceeds() {
                    return Vec::new();
                }
                let mut choices = self.choices(word, state);
                if let Err(exceeded) = limits::VARIANTS.check(choices.len() * lists.len()) {
                    // Each value is still judged, but no longer in the place that it has.
                    let mut all = choices.concat();
                    all.push(Text::covering(&all).beyond(exceeded));
                    choices = vec![all];
                }
                multiply(&mut lists, &choices);
                let size = choices.iter().flatten().map(|field| field.len() + size_of::<Text>());
                self.spend(size.sum::<usize>() * lists.len() / choices.len().max(1));
            }
        }
        lists
    }

    /// Every field that one word may give.
    pub(super) fn fields_of(&mut self, word: &Word, state: &mut ShellState) -> Vec<Text> {
        self.commands(std::slice::from_ref(word), state).concat()
    }

    fn choices(&mut self, word: &Word, state: &mut ShellState) -> Vec<Vec<Text>> {
        let mut segments = self.segments(word, state);
        // As a word of its own, a choice of lines is covered by all of them.
        if let [Segment::Expanded(text)] = segments.as_mut_slice() {
            *text = std::mem::take(text).settled();
        }
        variants(segments).iter().map(|segments| self.fields(segments, state)).collect()
    }

    /// The value of a word that is neither split nor globbed, as in an assignment.
    pub(crate) fn text(&mut self, word: &Word, state: &mut ShellState) -> Text {
        let variants = variants(self.segments(word, state));
        let texts: Vec<Text> = variants.iter().map(|segments| joined(segments)).collect();
        Text { loose: texts.len() > 1, ..Text::join(&texts, "\n") }
    }

    /// A word whose quoted parts have gone through `escape`, for use as a pattern.
    pub(crate) fn escaped(&mut self, word: &Word, escape: Escape, state: &mut ShellState) -> Text {
        let mut segments = self.segments(word, state);
        for segment in &mut segments {
            if let Segment::Quoted(text) = segment {
                text.text = text.map_runs(escape);
            }
        }
        joined(&segments)
    }

    /// Expands a value once more, as Bash does with a prompt or a subscript.
    pub(crate) fn expand_again(&mut self, value: &Text, state: &mut ShellState) -> Text {
        let spelling = value.spelling();
        let word = ShellParser::new(&spelling, self.mode.shell).document(&spelling);
        let expand = |shell: &mut Self| shell.nested(|shell| shell.text(&word, state));
        self.in_mode(self.mode.reading(value), expand).unwrap_or_else(Text::unknown)
    }

    fn literal(&self, text: impl Into<Text>) -> Text {
        let mut text = Text { secret: self.mode.secret, ..text.into() };
        if !self.evaluating.is_empty() {
            text.source.held = self.held_in_code(&text);
        }
        text
    }

    pub(crate) fn segments(&mut self, word: &Word, state: &mut ShellState) -> Vec<Segment> {
        let mut segments = Vec::new();
        for (index, piece) in word.pieces.iter().enumerate() {
            let added = match piece {
                Piece::Bare(text) if index == 0 => {
                    self.leading(text, word.pieces.len() == 1, state)
                }
                // Where this fails, a limit was recorded.
                _ => self.piece(piece, state).unwrap_or_else(unknown_word),
            };
            if !self.spend(added.iter().filter_map(Segment::text).map(|text| text.len()).sum()) {
                return unknown_word();
            }
            segments.extend(added);
        }
        segments
    }

    fn piece(&mut self, piece: &Piece, state: &mut ShellState) -> Option<Vec<Segment>> {
        Some(vec![match piece {
            Piece::Bare(text) => Segment::Bare(self.literal(text.as_str())),
            Piece::Quoted(text) => Segment::Quoted(self.literal(text.as_str())),
            Piece::Gap(gap) => Segment::Quoted(self.literal(*gap)),
            Piece::Beyond(exceeded) => Segment::Quoted(Text::unknown().beyond(*exceeded)),
            Piece::Parameter(parameter) => {
                return self.framed(|shell| shell.parameter(parameter, state));
            }
            Piece::Command { body, quoted } => {
                let text = self.output_of(body, state).value(&self.overlay);
                Segment::result(text.with(text.trim_end_matches('\n')), *quoted)
            }
            Piece::Arithmetic(expression) => {
                let text = self.framed(|shell| shell.text(expression, state))?;
                Segment::Quoted(self.calculated(&text, state))
            }
            Piece::Process { body, reads } => Segment::Quoted(self.pipe(body, *reads, state)),
            Piece::Array(words) => {
                let elements = self.framed(|shell| shell.commands(words, state))?.concat();
                Segment::Quoted(Text::join(&elements, " "))
            }
            Piece::Document(text) => {
                return text
                    .get()
                    .map_or(Some(Vec::new()), |it| self.framed(|shell| shell.segments(it, state)));
            }
        }])
    }

    /// The start of a word, where a tilde is special. It also is after `name=`.
    fn leading(&mut self, text: &str, is_whole: bool, state: &ShellState) -> Vec<Segment> {
        if self.is_zsh()
            && is_whole
            && let Some(name) =
                text.strip_prefix('=').filter(|it| it.starts_with(char::is_alphabetic))
        {
            return vec![Segment::Quoted(state.program_path(&name.into(), self.host))];
        }
        let assigned = text.split_once("=~").filter(|(name, _)| is_name(name));
        let (before, rest) = text.split_at(assigned.map_or(0, |(name, _)| name.len() + 1));
        let (prefix, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if prefix.strip_prefix('~').is_some_and(|name| state.own(name).is_some()) {
            self.note(Sign::Spelling);
        }
        let bare = |text| Segment::Bare(self.literal(text));
        if (is_whole || !after.is_empty())
            && let Some(user) = prefix.strip_prefix('~')
            && let Some(directory) = self.home_of(user, state)
        {
            return vec![bare(before), Segment::Quoted(directory), bare(after)];
        }
        vec![bare(text)]
    }

    fn home_of(&self, user: &str, state: &ShellState) -> Option<Text> {
        let variable = |name| state.value_or_unknown(name, self.host);
        let home = self.host.home();
        Some(match user {
            "" if variable("HOME").is_empty() => home.into(),
            "" => variable("HOME"),
            "+" => variable("PWD"),
            "-" => variable("OLDPWD"),
            _ if user.starts_with(|c: char| c.is_ascii_digit() || c == '+') => {
                state.directories().into_iter().nth(user.parse().ok()?)?
            }
            _ if home.ends_with(user) || self.host.var("USER") == Some(user) => home.into(),
            "root" => "/root".into(),
            // zsh also takes a variable, or a directory that has been given this name.
            _ if self.is_zsh() && is_name(user) && state.own(user).is_some() => variable(user),
            _ => {
                let parents = [home.parent()?, Path::new("/home"), Path::new("/Users")];
                let homes = parents.map(|parent| parent.join(user));
                match homes.iter().find(|home| home.is_dir()) {
                    Some(home) => home.as_path().into(),
                    None if self.is_zsh() && is_name(user) => Text::unknown(),
                    None => return None,
                }
            }
        })
    }

    /// A process substitution, as the name of a file that holds what it prints.
    fn pipe(&mut self, body: &Node, reads: bool, state: &ShellState) -> Text {
        let printed = if reads {
            // What is written to it is not known yet, but most often is this command's input.
            let piped = self.input().map_or_else(Provenance::default, |input| input.source);
            self.fed(Stream::unknown(piped), |shell| shell.output_of(body, state))
        } else {
            self.output_of(body, state)
        };
        self.serial += 1;
        let path = PathBuf::from(format!("/dev/fd/{}", FIRST_PIPE + self.serial));
        self.overlay.make(&path, Made::File(printed));
        path.as_path().into()
    }

    pub(crate) fn globbed(&mut self, glob: &Text, state: &ShellState) -> Vec<Text> {
        self.fields(&[Segment::Bare(glob.clone())], state)
    }

    fn fields(&mut self, segments: &[Segment], state: &ShellState) -> Vec<Text> {
        let mut fields = Vec::new();
        let mut field = Field::default();
        let escape: Escape = if self.is_zsh() { zsh::escape } else { wildcard::escape };
        // zsh does not glob what a command has printed.
        let for_results =
            if self.is_zsh() && !state.options.splits_words { Some(escape) } else { None };
        let mut finish =
            |field: &mut Field| fields.extend(self.matched(std::mem::take(field), state));
        for segment in segments {
            match segment {
                Segment::Quoted(text) => {
                    field.add(text, text, Some(escape));
                    field.started = true;
                }
                Segment::Bare(text) => field.add(text, text, None),
                Segment::Break => finish(&mut field),
                Segment::Expanded(text) => {
                    let separators = state.separators();
                    for (index, part) in text.split(|c| separators.contains(c)).iter().enumerate() {
                        if index > 0 {
                            finish(&mut field);
                        }
                        field.add(part, text, for_results);
                    }
                }
            }
        }
        finish(&mut field);
        Text::at_most(fields, &limits::WORDS)
    }

    /// The words that a field gives once it is globbed.
    fn matched(&mut self, field: Field, state: &ShellState) -> Vec<Text> {
        let Field { text, glob, has_wildcard, started } = field;
        if started && self.is_zsh() {
            return self.zsh_globbed(text, &glob, state);
        }
        let is_off = state.options.noglob || self.mode.remote;
        if !has_wildcard || is_off || Wildcard::new(&glob).literal().is_some() {
            return if started { vec![text] } else { Vec::new() };
        }
        if !state.options.globstar && glob.contains("**/") {
            self.note(Sign::Spelling);
        }
        let found = self.paths(&text, glob, state.options, state);
        if found.is_empty() && !state.options.nullglob { vec![text] } else { found }
    }

    /// The paths that the word `text` matches as `glob`, or one word that covers them.
    pub(super) fn paths(
        &self,
        text: &Text,
        glob: String,
        options: Options,
        state: &ShellState,
    ) -> Vec<Text> {
        let base = if text.starts_with('/') { &"/".into() } else { &*state.cwd };
        let (true, Some(cwd)) = (text.is_known(), base.as_path()) else {
            let text = self.overlay.blur(text).beyond(base.exceeded());
            let wildcards = |c| "*?[]()".contains(c) || (self.is_zsh() && "<>^~#".contains(c));
            let start = Sketch::from(text.start()).before_first(wildcards);
            let end = Sketch::from(text.end()).after_last(wildcards);
            return vec![text.with(start.and(Gap::Any).and(end))];
        };
        // In a glob, a backslash that is meant as such has been doubled.
        let glob = if self.is_on_windows() {
            windows::with_plain_root(&glob.replace(r"\\", "/"), cwd)
        } else {
            glob
        };
        let found = self.overlay.glob(&glob, cwd, options);
        found.iter().map(|path| text.with(path).beyond(path.source.exceeded)).collect()
    }
}
