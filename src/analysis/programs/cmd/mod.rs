//! `cmd /c` and batch files. Every branch counts, and `goto` skips nothing.

mod builtins;
mod expansion;
mod syntax;
pub(super) mod tools;

pub(super) use self::expansion::expanded;
use self::syntax::{Fault, For, Node, Parser, Redirect};
use super::native;
use super::prelude::*;
use crate::analysis::shell::{Mode, Spelling, widened};
use crate::model::Link;

/// What `%1` and the variables of `for` stand for.
type Parameters = [(char, Text)];

pub(super) fn launch(run: &mut Run, raw: &Args) {
    // Git Bash turns `//c` into `/c`.
    let words: Vec<Text> = raw.operands.iter().map(tools::from_git_bash).collect();
    let starts_line = |word: &Text| among("/c /k /r", &word.to_lowercase());
    let line = match words.iter().position(starts_line).map(|at| words.split_at(at + 1).1) {
        Some([line]) => line.clone(),
        Some(words) => {
            let quoted = |it: &Text| {
                if it.contains(' ') && !it.contains('"') {
                    it.prefixed("\"").suffixed("\"")
                } else {
                    it.clone()
                }
            };
            Text::join(&words.iter().map(quoted).collect::<Vec<_>>(), " ")
        }
        None => match run.piped_script(&limits::SOURCE) {
            Some(script) => script,
            None => return run.shell.opaque("it starts an interactive session"),
        },
    };
    // The quotes around a whole line are dropped.
    let inner = line.strip_prefix("\"\"").and_then(|it| it.strip_suffix('"'));
    source(run, &inner.map_or(line.clone(), |it| line.with(it).prefixed("\"")), &[]);
}

/// Follows a batch file.
pub(super) fn script(run: &mut Run, file: &Text, arguments: &[Text]) {
    run.act(Op::Execute, file);
    let Some(content) = run.shell.script(file, &run.state) else { return };
    let mut code = content.text(&run.shell.overlay, &limits::SOURCE);
    if content.is_verbatim() && code.is_known() {
        code = code.trim_start_matches('\u{feff}').into();
    }
    let given = std::iter::once(native::absolute(run, file)).chain(arguments.iter().cloned());
    let mut parameters: Vec<_> = ('0'..='9').zip(given).collect();
    parameters.push(('*', Text::join(arguments, " ")));
    let (outer, mode) = (run.shell.recorder.origin.clone(), run.shell.mode);
    run.shell.recorder.origin = outer.then(file.as_script());
    // Which lines a `goto` leads past is not worked out, so what is not known there is ignored.
    let jumps = code.to_lowercase().contains("goto ");
    run.shell.mode = Mode {
        in_file: true,
        lenient: mode.lenient || jumps,
        uncertain: mode.uncertain || jumps,
        ..mode
    };
    source(run, &code, &parameters);
    (run.shell.recorder.origin, run.shell.mode) = (outer, mode);
}

fn source(run: &mut Run, code: &Text, parameters: &Parameters) {
    run.print(&Stream::default());
    run.shell.recorder.passed_over = true;
    if !run.shell.is_readable(code) || !run.shell.may_repeat() {
        return;
    }
    if let Err(exceeded) = limits::SOURCE.check(code.len()) {
        return run.shell.passed_limit(exceeded);
    }
    let (spelling, outer) = (code.spelling(), run.state.clone());
    let mut session = Session { run, spelling: &spelling, parameters: &mut parameters.to_vec() };
    let mut parser = Parser::new(&spelling);
    while session.run.shell.proceeds()
        && let Some(line) = parser.line()
    {
        match line {
            Ok(node) => {
                let printed = session.follow(&node, None);
                session.run.shell.print(&printed);
                continue;
            }
            Err(Fault::Syntax) => session.run.shell.unreadable("it is not valid for cmd"),
            Err(Fault::Limit(exceeded)) => session.run.shell.passed_limit(exceeded),
        }
        break;
    }
    run.state = outer;
}

struct Session<'r, 'a, 's> {
    run: &'r mut Run<'a, 's>,
    spelling: &'r Spelling<'r>,
    parameters: &'r mut Vec<(char, Text)>,
}

impl Session<'_, '_, '_> {
    fn expand(&mut self, spelled: &str) -> Text {
        let text = expanded(self.run, &self.spelling.part(spelled), self.parameters);
        self.run.shell.spend(text.len());
        text
    }

    fn file(&mut self, spelled: &str) -> Text {
        let word = self.expand(spelled);
        native::path(self.run, &word.with(word.replace("\"", "")))
    }

    /// Returns what the node prints.
    fn follow(&mut self, node: &Node, input: Option<Stream>) -> Stream {
        if !self.run.shell.proceeds() {
            return Stream::default();
        }
        match node {
            Node::Simple(text) => self.simple(text, input),
            Node::List(nodes) => self.list(nodes, input),
            Node::Pipeline(stages) => stages
                .iter()
                .fold(input, |input, stage| Some(self.follow(stage, input)))
                .unwrap_or_default(),
            Node::Redirected(node, redirects) => self.redirected(node, redirects, input),
            Node::Either(branches) => branches.iter().map(|branch| self.perhaps(branch)).collect(),
            Node::For(repeated) => self.repeat(repeated),
        }
    }

    /// Whatever nests holds a list, so this is where the depth is bounded.
    fn list(&mut self, nodes: &[(bool, Node)], input: Option<Stream>) -> Stream {
        let (state, spelling, parameters) =
            (&mut self.run.state, self.spelling, &mut *self.parameters);
        let mut printed = Stream::default();
        self.run.shell.nested(|shell| {
            let mut run = Run::new(shell, std::mem::take(state), "cmd");
            let mut session = Session { run: &mut run, spelling, parameters };
            for (is_sure, node) in nodes {
                printed.append(&if *is_sure {
                    session.follow(node, input.clone())
                } else {
                    session.perhaps(node)
                });
            }
            *state = run.state;
        });
        printed
    }

    fn perhaps(&mut self, node: &Node) -> Stream {
        let (before, mode) = (self.run.state.clone(), self.run.shell.mode);
        self.run.shell.mode.uncertain = true;
        let printed = self.follow(node, None);
        self.run.shell.mode = mode;
        // `if not defined X set X=1` is how a default is given, so a new variable stands.
        let mut cover =
            widened(vec![before.clone(), self.run.state.clone()], None).unwrap_or_default();
        for (name, value) in
            self.run.state.variables.iter().filter(|(name, _)| before.own(name).is_none())
        {
            cover.restore(name, Some(value.clone()));
        }
        self.run.state = cover;
        printed.loosened()
    }

    fn simple(&mut self, spelled: &str, input: Option<Stream>) -> Stream {
        let (line, written) = (self.expand(spelled), self.spelling.part(spelled.trim()));
        let outer = self.run.shell.recorder.origin.clone();
        if !self.run.shell.mode.in_file && !written.secret {
            self.run.shell.recorder.origin = outer.then(Link::Command(written.shown().into()));
        }
        self.run.shell.burn();
        let printed = builtins::command(self.run, &line, input);
        self.run.shell.recorder.origin = outer;
        printed
    }

    fn redirected(
        &mut self,
        node: &Node,
        redirects: &[Redirect],
        mut input: Option<Stream>,
    ) -> Stream {
        for redirect in redirects {
            if let Redirect::Input(file) = redirect {
                let file = self.file(file);
                input = Some(self.run.shell.read(&file, &self.run.state));
            }
        }
        let mut printed = self.follow(node, input);
        for redirect in redirects {
            if let Redirect::Output { target, is_errors, appends } = redirect {
                let content = if *is_errors {
                    Stream::unknown(Provenance::default())
                } else {
                    std::mem::take(&mut printed)
                };
                let file = self.file(target);
                native::store(self.run, &file, content, *appends);
            }
        }
        printed
    }

    fn repeat(&mut self, repeated: &For) -> Stream {
        let (mut printed, outer) = (Stream::default(), self.parameters.len());
        for values in self.rounds(repeated) {
            if !self.run.shell.may_repeat() {
                break;
            }
            self.parameters.extend((repeated.variable..=char::MAX).zip(values));
            printed.append(&self.follow(&repeated.body, None));
            self.parameters.truncate(outer);
        }
        printed
    }

    /// The values of the variables in each round of `for`.
    fn rounds(&mut self, repeated: &For) -> Vec<Vec<Text>> {
        let has = |switch: &str| repeated.options.iter().any(|it| it.eq_ignore_ascii_case(switch));
        let other = repeated.options.iter().find(|it| !it.starts_with('/'));
        let set = self.expand(repeated.set.trim());
        if has("/l") {
            return vec![vec![Text::unknown_name()]];
        }
        if has("/f") {
            let content = self.lines_for(&set);
            let options = other.map_or("", |it| it.trim_matches('"'));
            return self
                .run
                .lines(&content)
                .iter()
                .filter_map(|it| expansion::tokens(it, options))
                .collect();
        }
        let root = other.map_or(".".into(), |it| self.file(it));
        let mut names = Vec::new();
        for word in native::split(&set.with(set.replace(",", " "))) {
            let word = native::argument(self.run, &word);
            if has("/r") {
                names.extend(tools::below(self.run, &root.child(&word), has("/d")));
            } else {
                let mut found = native::matching(self.run, &word);
                found.retain(|it| {
                    !word.contains('*') || !it.is_known() || self.run.is_directory(it) == has("/d")
                });
                names.extend(found);
            }
        }
        names.into_iter().map(|name| vec![name]).collect()
    }

    /// What `for /f` goes through: the output of a command, a string or files.
    fn lines_for(&mut self, set: &Text) -> Stream {
        if let Some(line) =
            set.strip_prefix(['\'', '`']).and_then(|it| it.strip_suffix(['\'', '`']))
        {
            return native::piped(self.run, "cmd", None, |run| source(run, &set.with(line), &[]));
        }
        let read = |word: &Text| {
            let file = native::path(self.run, word);
            if set.starts_with('"') && !self.run.exists(&file) {
                Stream::line(word)
            } else {
                self.run.shell.read(&file, &self.run.state)
            }
        };
        native::split(set).iter().map(read).collect()
    }
}
