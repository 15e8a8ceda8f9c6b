//! Pipelines and redirections, and what the name of a command stands for.

use super::syntax::{Argument, Command, Expr, Pipeline, Stage};
use super::{Given, Session, Value, cmdlets, files};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;
use crate::model::Link;

impl Session<'_, '_> {
    /// Follows `inner` as the doing of a command, unless that is in a file and must not be quoted.
    pub(super) fn quoting<T>(
        &mut self,
        written: &Rc<str>,
        inner: impl FnOnce(&mut Session) -> T,
    ) -> T {
        let process = &mut *self.process;
        self.shell.burn();
        self.shell.accounted(written, |shell| {
            if shell.mode.in_file {
                return inner(&mut Session { shell, process });
            }
            shell.through(Link::Command(written.clone()), |shell| {
                inner(&mut Session { shell, process })
            })
        })
    }

    /// Pipelines that `&&` and `||` join. Each but the first may not run.
    pub(super) fn chain(&mut self, pipelines: &[Pipeline]) {
        let Some((first, rest)) = pipelines.split_first() else { return };
        self.pipeline(first);
        self.uncertainly(|session| rest.iter().for_each(|pipeline| session.pipeline(pipeline)));
    }

    pub(super) fn pipeline(&mut self, pipeline: &Pipeline) {
        let Some((last, earlier)) = pipeline.stages.split_last() else { return };
        self.quoting(&pipeline.written, |session| {
            let mut input = None;
            for stage in earlier {
                input = Some(Value::list(session.collect(|session| session.stage(stage, input))));
            }
            session.stage(last, input);
        });
    }

    fn stage(&mut self, stage: &Stage, input: Option<Value>) {
        if !self.shell.proceeds() {
            return;
        }
        let run = |session: &mut Self| {
            let head = session.evaluate(&stage.head);
            match &stage.command {
                Some(command) => session.command(&head, command, input),
                None if matches!(stage.head, Expr::Step(..)) => {}
                None => session.emit(&head),
            }
        };
        let mut output = Stream::default();
        if stage.redirects.iter().any(|redirect| redirect.takes_output) {
            output = Value::list(self.collect(run)).stream();
        } else {
            run(self);
        }
        for redirect in &stage.redirects {
            let target = self.evaluate(&redirect.target);
            let errors = Stream::unknown(Provenance::default());
            let content = if redirect.takes_output { output.clone() } else { errors };
            self.acting(|run| files::store(run, &target, content, redirect.appends));
        }
    }

    fn command(&mut self, head: &Value, command: &Command, input: Option<Value>) {
        let mut arguments = Vec::new();
        for argument in &command.arguments {
            self.argument(argument, &mut arguments);
        }
        let head = self.spelled(head);
        for name in head.leaves() {
            let (arguments, input) = (arguments.clone(), input.clone());
            match name {
                Value::Block(block) => self.call(block, arguments, input, !command.is_sourced),
                _ => self.dispatch(&name.text(), arguments, input, command.is_sourced),
            }
        }
    }

    fn argument(&mut self, argument: &Argument, given: &mut Vec<Given>) {
        match argument {
            Argument::Parameter(name, value) => {
                let value = value.as_ref().map(|value| self.evaluate(value));
                given.push(Given::Named(name.clone(), value));
            }
            Argument::Bare(word) => given.push(Given::Bare(self.evaluate(word))),
            Argument::Value(value) => given.push(Given::Value(self.evaluate(value))),
            Argument::Splat(name) => match self.variable(name) {
                table @ Value::Table(_) => given.extend(table.entries().map(|(key, value)| {
                    Given::Named(key.keyword().to_owned(), Some(value.clone()))
                })),
                other => given.extend(other.elements().iter().cloned().map(Given::Value)),
            },
        }
    }

    pub(super) fn dispatch(
        &mut self,
        name: &Text,
        arguments: Vec<Given>,
        input: Option<Value>,
        is_sourced: bool,
    ) {
        let name =
            self.process.scope.aliases.get(&name.keyword().to_lowercase()).unwrap_or(name).clone();
        let lower = name.keyword().to_lowercase();
        if let Some(routine) = self.process.scope.functions.get(&lower).cloned() {
            return self.call_function(&routine, arguments, input, !is_sourced);
        }
        let unqualified =
            lower.strip_prefix("microsoft.powershell.").and_then(|it| it.split_once('\\'));
        let lower = unqualified.map_or(lower.as_str(), |(_, name)| name);
        if let Some(cmdlet) = cmdlets::named(lower)
            && !cmdlet.is_meant_as_program(lower, &arguments)
        {
            return self.cmdlet(&cmdlet, &name, arguments, input);
        }
        let path = self.acting(|run| native::path(run, &name));
        let script = path.suffixed(".ps1");
        if path.to_lowercase().ends_with(".ps1") && !self.acting(|run| native::is_tool(run, &path))
        {
            self.script(&path, arguments, input, is_sourced);
        } else if path.contains('/') && self.acting(|run| run.is_file(&script)) {
            self.script(&script, arguments, input, is_sourced);
        } else if is_sourced && !name.is_known() {
            self.script(&path, arguments, input, true);
        } else {
            self.program(&name, &arguments, input);
        }
    }

    /// Runs a program, once for each way that its words may be.
    fn program(&mut self, name: &Text, arguments: &[Given], input: Option<Value>) {
        let mut lines = vec![vec![name.clone()]];
        let mut follows_option = false;
        for argument in arguments {
            let mut ways = self.words_for(argument, follows_option);
            follows_option = matches!(argument, Given::Named(_, None));
            if let Err(exceeded) = limits::VARIANTS.check(lines.len() * ways.len()) {
                ways = vec![vec![Text::covering(&ways.concat()).beyond(exceeded)]];
            }
            self.shell.spend(lines.len() * ways.iter().flatten().map(|it| it.len()).sum::<usize>());
            if let [words] = ways.as_slice() {
                lines.iter_mut().for_each(|line| line.extend_from_slice(words));
            } else {
                let longer = itertools::iproduct!(&lines, &ways);
                lines = longer.map(|(line, words)| [line.as_slice(), words].concat()).collect();
            }
            if !self.shell.proceeds() {
                return;
            }
        }
        for words in lines {
            let input = input.as_ref().map(Value::stream);
            let printed = self.acting(|run| native::start(run, &words, input));
            self.emit(&printed.into());
        }
    }

    /// Each list of words that a program may get for an argument.
    fn words_for(&mut self, argument: &Given, follows_option: bool) -> Vec<Vec<Text>> {
        let (value, prefix) = match argument {
            Given::Named(name, None) => return vec![vec![format!("-{name}").into()]],
            Given::Named(name, Some(value)) => (value, format!("-{name}:")),
            Given::Bare(value) | Given::Value(value) => (value, String::new()),
        };
        let (value, is_bare) = (self.spelled(value), matches!(argument, Given::Bare(_)));
        self.acting(|run| {
            let words = |value: &Value| {
                let texts = if is_bare { vec![value.joined(",")] } else { value.texts() };
                let words = texts.iter().map(|text| native::argument(run, text));
                if is_bare && !follows_option {
                    return words.flat_map(|word| native::matching(run, &word)).collect();
                }
                words
                    .map(|word| if prefix.is_empty() { word } else { word.prefixed(&*prefix) })
                    .collect()
            };
            let is_some =
                |choice: &&Value| value.choices().len() == 1 || !matches!(choice, Value::Null);
            value.choices().iter().filter(is_some).map(words).collect()
        })
    }
}
