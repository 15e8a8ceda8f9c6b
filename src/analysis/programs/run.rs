//! One run of a program: the things that a table entry or handler can say it does.

use super::prelude::*;
use super::{databases, remote};
use crate::analysis::shell::{Held, Made, Shell, ShellState};
use crate::model::{Certainty, Destination, Effect, Kind};
use crate::system::Cap;

pub(super) struct Run<'a, 's> {
    pub(super) shell: &'a mut Shell<'s>,
    /// Its own directory and environment, which the commands that it runs inherit.
    pub(super) state: ShellState,
    /// The base name that it was started by.
    pub(super) name: &'a str,
    /// The innermost subcommand.
    pub(super) verb: String,
    pub(super) subcommand: Option<Text>,
    pub(super) role: Role,
    pub(super) dry_run: bool,
    /// What it prints. If that is not said, it is unknown text made from what it took in.
    pub(super) output: Option<Stream>,
    /// The content of the files that it has read.
    pub(super) taken: Option<Stream>,
    /// No text, but the secrets that its output holds besides: arguments, variables.
    pub(super) echoed: Stream,
    /// It writes its files back, and prints nothing of them.
    pub(super) edits_in_place: bool,
    /// It prints the value of its code, as `node -p` does.
    pub(super) prints_result: bool,
    /// The files that it writes its results to.
    results: Vec<FilePlace>,
}

/// The filters of a walk, to be given a root later.
pub(super) fn walk(links: Links) -> Tree {
    Tree::new("".into(), links)
}

/// The same for a program that takes only the root, unless it `descends`.
pub(super) fn walk_if(descends: bool, links: Links) -> Tree {
    Tree { max_depth: if descends { None } else { Some(0) }, ..walk(links) }
}

impl<'a, 's> Run<'a, 's> {
    pub(super) fn new(shell: &'a mut Shell<'s>, state: ShellState, name: &'a str) -> Self {
        Self {
            shell,
            state,
            name,
            verb: String::new(),
            subcommand: None,
            role: Role::Other,
            dry_run: false,
            output: None,
            taken: None,
            echoed: Stream::default(),
            edits_in_place: false,
            prints_result: false,
            results: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> (Role, Option<Text>) {
        let output = self.output.take();
        let mut made = output.clone().filter(|it| !it.is_empty()).unwrap_or_else(|| self.derived());
        made.append(&self.echoed);
        for place in &self.results {
            self.shell.store(place, made.clone(), false);
        }
        let printed = match output {
            Some(nothing) if nothing.is_empty() => self.echoed,
            _ => made,
        };
        let is_diverted = self.edits_in_place || !self.results.is_empty();
        self.shell.print(&if is_diverted { printed.spent() } else { printed });
        (self.role, self.subcommand)
    }

    /// Unknown content that is made from all that the program took in.
    pub(super) fn derived(&self) -> Stream {
        let mut derived = self.unrelated();
        // Input that a loop is reading is the loop's.
        let input = self.shell.inputs.get(&0).filter(|input| !input.is_begun());
        for stream in input.map(|input| &input.stream).into_iter().chain(&self.taken) {
            derived.append(&stream.clone().traced());
        }
        derived
    }

    /// The same, where it gives nothing of that away.
    pub(super) fn unrelated(&self) -> Stream {
        let mut source = Provenance::default();
        for stream in self.shell.input().iter().chain(&self.taken) {
            source.merge(&stream.source);
        }
        source.held = Held::default();
        Stream::unknown(source)
    }

    /// What a filter works on: the files that it read, or else its standard input.
    pub(super) fn content(&self) -> Stream {
        self.taken.clone().or(self.shell.input()).unwrap_or_else(|| Stream::line(&Text::unknown()))
    }

    pub(super) fn print(&mut self, stream: &Stream) {
        self.output.get_or_insert_default().append(stream);
    }

    pub(super) fn print_line(&mut self, line: &Text) {
        self.print(&Stream::line(line));
    }

    /// Counts `content` among the program's input.
    pub(super) fn take(&mut self, content: &Stream) {
        self.taken.get_or_insert_default().append(content);
    }

    /// The lines of a stream, as names or items.
    pub(super) fn lines(&self, stream: &Stream) -> Vec<Text> {
        stream.value(&self.shell.overlay).each_line().collect()
    }

    /// Content that tells the program what to do, so that none of it may be passed over.
    pub(super) fn whole(&mut self, stream: &Stream, limit: &'static Cap) -> Text {
        let text = stream.text(&self.shell.overlay, limit);
        self.note_limit(&text);
        text
    }

    /// Says so if a limit hides some of what the program is told to do.
    pub(super) fn note_limit(&mut self, instructions: &Text) {
        if let Some(exceeded) = instructions.exceeded() {
            self.shell.passed_limit(exceeded);
        }
    }

    /// The commands that the program is given on standard input.
    pub(super) fn piped_script(&mut self, limit: &'static Cap) -> Option<Text> {
        let input = self.shell.input()?;
        Some(self.whole(&input, limit))
    }

    pub(super) fn variable(&self, name: &str) -> Option<Text> {
        self.state.value(name, self.shell.host)
    }

    pub(super) fn place(&self, word: &Text) -> FilePlace {
        self.shell.place(word, true, &self.state)
    }

    /// Like [`Self::place`], but a link is not followed.
    pub(super) fn entry(&self, word: &Text) -> FilePlace {
        self.shell.place(word, false, &self.state)
    }

    pub(super) fn exists(&self, word: &Text) -> bool {
        self.place(word).known().is_some_and(|path| self.shell.overlay.exists(path))
    }

    pub(super) fn is_directory(&self, word: &Text) -> bool {
        self.place(word).known().is_some_and(|path| self.shell.overlay.is_directory(path))
    }

    pub(super) fn is_file(&self, word: &Text) -> bool {
        self.exists(word) && !self.is_directory(word)
    }

    pub(super) fn is_link(&self, word: &Text) -> bool {
        self.entry(word).known().is_some_and(|path| self.shell.overlay.link_target(path).is_some())
    }

    pub(super) fn hazard(&mut self, hazard: Hazard) {
        if !self.dry_run {
            self.shell.hazard(hazard);
        }
    }

    pub(super) fn use_each<'w>(&mut self, usage: Use, words: impl IntoIterator<Item = &'w Text>) {
        for word in words {
            self.use_as(usage, word);
        }
    }

    pub(super) fn use_as(&mut self, usage: Use, word: &Text) {
        match usage {
            Use::Skip => {}
            Use::Fetch if word.has_scheme() => self.download(None, word),
            Use::Read | Use::Fetch => _ = self.read(word),
            Use::Write if word == "-" => {}
            Use::Write => {
                self.touch(word);
                self.results.push(self.place(word));
            }
            Use::Edit => {
                self.read(word);
                self.sparing(Damage::Edit, |run| run.touch(word));
            }
            Use::Touch => self.touch(word),
            Use::Delete => self.delete(word),
            Use::DeleteAll => self.delete_tree(word),
            Use::List => self.act(Op::List, word),
            Use::MakeDirectory => self.make_directory(word),
            Use::Maybe => self.possibly(Op::Read, word),
            Use::ReadAll => self.read_tree(word, &walk(Links::Skip), None),
            Use::ReadListed => {
                let listed = self.listed_in([word]);
                self.use_each(Use::Read, &listed);
            }
            Use::Directory => {
                let (directory, _) = self.shell.directory(word, true, &self.state);
                self.state.cwd = Rc::new(directory);
            }
            Use::Host => _ = remote::connect(self, "tcp", word, None),
            Use::Shell => self.script(word),
            Use::Send => self.shell.send(word, Data::Text, None),
            Use::Upload => self.upload(word, None),
            Use::Sql => databases::statements(self, word),
            Use::SqlFile => databases::statements_in(self, word),
        }
    }

    /// Acts on what `word` leads to, and notes nothing of its content.
    pub(super) fn act(&mut self, op: Op, word: &Text) {
        self.shell.act(op, self.place(word), true);
    }

    /// Reads a file, or standard input for `-`.
    pub(super) fn read(&mut self, word: &Text) -> Stream {
        let content = match word.known() {
            Some("-") => self.shell.input().unwrap_or_else(|| Stream::line(&Text::unknown())),
            _ => self.shell.read(word, &self.state),
        };
        self.take(&content);
        content
    }

    /// Reads a file that is not among the program's input: a list of patterns, a script.
    pub(super) fn consult(&mut self, word: &Text) -> Text {
        let content = self.read_aside(word);
        self.whole(&content, &limits::SOURCE)
    }

    /// The lines of such files.
    pub(super) fn listed_in<'w>(&mut self, lists: impl IntoIterator<Item = &'w Text>) -> Vec<Text> {
        lists.into_iter().flat_map(|list| self.consult(list).each_line()).collect()
    }

    /// Reads such a file where what it holds makes no difference here.
    pub(super) fn read_aside(&mut self, word: &Text) -> Stream {
        let taken = self.taken.take();
        let content = self.read(word);
        self.taken = taken;
        // What the program makes of it is not followed.
        self.shell.deliver(&content, Destination::Model);
        content
    }

    /// Writes to a file without saying what it then holds.
    pub(super) fn touch(&mut self, word: &Text) {
        let place = self.place(word);
        if place.known().is_some_and(|path| !self.shell.overlay.exists(path)) {
            self.shell.store(&place, Stream::default(), false);
        }
        self.shell.act(Op::Write, place, true);
    }

    /// Writes to a file, or prints for `-`.
    pub(super) fn write(&mut self, word: &Text, content: Stream) {
        if word == "-" {
            self.print(&content);
        } else {
            self.act(Op::Write, word);
            self.shell.store(&self.place(word), content, false);
        }
    }

    /// Puts a new file in the place of an entry, so a link is replaced and not followed.
    pub(super) fn replace(&mut self, word: &Text) {
        self.shell.act(Op::Write, self.entry(word), false);
    }

    pub(super) fn make_directory(&mut self, word: &Text) {
        let place = self.entry(word);
        if let Some(path) = place.known() {
            let overlay = &mut self.shell.overlay;
            if overlay.exists(path) {
                return;
            }
            for directory in path.ancestors() {
                if directory == path || matches!(overlay.made(directory), Some(Made::Removed)) {
                    overlay.make(directory, Made::Directory);
                }
            }
        }
        self.shell.act(Op::Write, place, false);
    }

    pub(super) fn delete(&mut self, word: &Text) {
        let entry = self.entry(word);
        // `rmdir` fails on a directory that nothing has emptied, and `rm -r` often follows.
        let is_untouched = |dir| self.shell.overlay.made_below(dir).next().is_none();
        let stays = entry.known().is_some_and(is_untouched)
            && self.is_occupied(word)
            && !self.is_link(word);
        self.shell.act(Op::Delete, entry, false);
        if !stays {
            self.forget(word);
        }
    }

    pub(super) fn delete_tree(&mut self, word: &Text) {
        self.descend(Op::Delete, word, &walk(Links::Keep), None);
        self.forget(word);
    }

    pub(super) fn forget(&mut self, word: &Text) {
        let (FilePlace::Known(path), false) = (self.entry(word), self.shell.mode.remote) else {
            return;
        };
        if !self.shell.mode.untaken {
            self.shell.recorder.destinations.remove(&path);
        }
        if !self.shell.mode.uncertain {
            self.shell.overlay.make(&path, Made::Removed);
        }
    }

    /// An operation that may happen to an existing file, or a request that may be made.
    pub(super) fn possibly(&mut self, op: Op, word: &Text) {
        if word.has_scheme() {
            self.shell.request(None, word, Certainty::Possible);
            return;
        }
        let place = self.place(word);
        // A limit may hide any name, so this is then unresolved.
        if place.exceeded().is_some() {
            self.act(op, word);
        }
        let fits = place.known().is_some() && word.len() < PATH_BYTES;
        let is_file = fits && (op == Op::Write || self.exists(word));
        let is_listed = matches!(place, FilePlace::Listed(_));
        let shows = op == Op::Read && !word.source.is_used;
        if shows
            && let Some(Made::File(content)) =
                place.known().and_then(|it| self.shell.overlay.made(it)).cloned()
        {
            self.take(&content.traced());
        }
        if (is_file || is_listed)
            && let Some(target) = place.target(op, op != Op::Delete)
        {
            let destination = if shows { Destination::Model } else { Destination::Nowhere };
            self.shell.emit(Effect { destination, ..Effect::possible(Kind::File { op, target }) });
        }
    }

    /// The effects from the one numbered `first` on are only guesses.
    pub(super) fn doubt(&mut self, first: usize) {
        for effect in self.shell.recorder.effects.iter_mut().skip(first) {
            effect.certainty = Certainty::Possible;
        }
    }

    pub(super) fn upload(&mut self, file: &Text, to: Option<&Text>) {
        let content = self.read(file);
        self.shell.send_stream(&content, to);
    }

    pub(super) fn send_input(&mut self, to: Option<&Text>) {
        if let Some(input) = self.shell.input() {
            self.shell.send_stream(&input, to);
        }
    }

    pub(super) fn download(&mut self, method: Option<&str>, url: &Text) {
        self.shell.request(method, url, Certainty::Certain);
        self.take(&Stream::unknown(Provenance::download()));
    }

    /// Runs another program, which prints in this one's place, and returns its role.
    pub(super) fn exec(&mut self, words: &[Text]) -> Role {
        let state = &self.state;
        self.output.get_or_insert_default();
        self.shell.burn();
        self.shell.nested(|shell| super::run(shell, words, state)).unwrap_or(Role::Other)
    }

    /// Runs a command line in a new shell.
    pub(super) fn script(&mut self, line: &Text) {
        let state = self.state.clone();
        self.output.get_or_insert_default();
        self.shell.process(|shell| shell.evaluate(line, state));
    }

    /// Follows what `inner` runs, and ignores the targets that are not known.
    pub(super) fn leniently(&mut self, inner: impl FnOnce(&mut Self)) {
        let outer = self.shell.mode;
        self.shell.mode.lenient = true;
        inner(self);
        self.shell.mode = outer;
    }

    /// With no names to run it on, a command is still one that rules may forbid.
    pub(super) fn imagine(&mut self, words: &[Text]) {
        self.leniently(|run| _ = run.exec(words));
    }
}
