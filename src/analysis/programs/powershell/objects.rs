//! The cmdlets that work on objects, variables and code.

use super::binding::Call;
use super::cmdlets::Action;
use super::syntax::type_name;
use super::{Given, Process, Session, Value, files, items, members};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::{databases, native};
use crate::analysis::shell::Site;
use crate::model::Destination;

/// What `Get-Process` gives if nothing narrows it.
const EVERY_PROCESS: &str = "diagnostics.process[]";

impl Session<'_, '_> {
    pub(super) fn on_objects(&mut self, action: Action, call: &Call) -> Value {
        let input = call.subject("inputobject");
        match action {
            Action::Sort => {
                self.run_blocks(call);
                if input.elements().len() > 1 {
                    input.map(&mut |it| it.clone().maybe())
                } else {
                    input
                }
            }
            Action::Mix => {
                self.run_blocks(call);
                let made = Value::made_from(call.values().chain([&input]));
                if made.text().source.held.is_empty() && call.input.is_none() {
                    Value::plain()
                } else {
                    made
                }
            }
            Action::Random if matches!(input, Value::Null) => Value::random(),
            Action::Random => Value::either(self.spelled(&input).elements().iter().cloned()),
            Action::Output => Value::of([input.elements(), &call.rest].concat()),
            Action::Show => {
                let shown = Value::list([call.subject("object").elements(), &call.rest].concat());
                self.shell.deliver(&shown.stream(), Destination::Model);
                Value::Null
            }
            Action::Text if call.has("stream") => input.stream().into(),
            Action::Text => self.whole(&input).into(),
            Action::Json => Value::of(self.spelled(&input).elements().to_vec()).json().into(),
            Action::Tee => {
                let input = call.subject("value");
                match call.text("variable") {
                    Some(name) => self.set(name.keyword(), input.clone()),
                    None => _ = self.acting(|run| files::perform(run, Action::Write, call)),
                }
                input
            }
            Action::Count | Action::Report => Value::plain(),
            Action::Command => {
                let name = Value::from(call.text("name").unwrap_or_else(Text::unknown));
                // As a string, it is its name.
                let keys = ["source", "path", super::value::MATCHED_LINE];
                Value::table(keys.map(|key| (key.into(), name.clone()))).maybe()
            }
            Action::New => {
                if let Some(class) = call.text("comobject") {
                    return Value::Type(class.keyword().to_lowercase().into());
                }
                let name = type_name(call.text("typename").unwrap_or_default().keyword());
                let arguments = call.get("argumentlist").map_or(&[][..], Value::elements).to_vec();
                call.get("property")
                    .cloned()
                    .unwrap_or_else(|| self.static_method(&name, "new", arguments))
            }
            Action::Line => {
                let line = self.whole(&call.subject("command"));
                self.acting(|run| native::tool(run, "cmd", &["/c".into(), line], None)).into()
            }
            Action::Start => self.start_process(call),
            Action::Processes
                if call.texts("name id").iter().all(|name| name == "*")
                    && call.get("id").is_none() =>
            {
                Value::Type(EVERY_PROCESS.into())
            }
            Action::Processes => Value::plain(),
            Action::Stop => {
                let is_piped_all =
                    matches!(input.elements(), [Value::Type(kind)] if **kind == *EVERY_PROCESS);
                if is_piped_all || call.texts("name").iter().any(|name| name == "*") {
                    self.shell
                        .hazard_of(Hazard::SystemDisrupt, "stopping every process".to_owned());
                }
                Value::Null
            }
            Action::Sql => self.acting(|run| {
                call.texts("query").iter().for_each(|query| databases::statements(run, query));
                for file in call.texts("inputfile") {
                    databases::statements_in(run, &native::path(run, &file));
                }
                Value::unknown()
            }),
            _ => self.on_variables(action, call),
        }
    }

    /// All the lines of a value as one string.
    fn whole(&self, value: &Value) -> Text {
        match value.elements() {
            [Value::Text(text)] => Text::clone(text),
            _ => value.stream().value(&self.shell.overlay),
        }
    }

    fn on_variables(&mut self, action: Action, call: &Call) -> Value {
        let (name, value) = (call.text("name"), self.spelled(&call.subject("value")));
        match (action, name) {
            (Action::SetVariable, Some(name)) if name.is_known() => {
                self.change(name.keyword(), value)
            }
            (Action::GetVariable, Some(name)) if name.is_known() && !name.contains('*') => {
                let value = self.variable(name.keyword());
                return if call.has("valueonly") { value } else { members::pair(&name, &value) };
            }
            (Action::GetVariable, _) => {
                return Value::made_from(self.process.scope.variables.values());
            }
            (Action::Alias, Some(name)) => {
                let aliases = Rc::make_mut(&mut self.process.scope.aliases);
                aliases.insert(name.keyword().to_lowercase(), value.text());
            }
            (Action::GetEnvironment, Some(name)) => {
                return self.acting(|run| items::variable(run, &name));
            }
            (Action::GetEnvironment, None) => {
                return self.acting(|run| items::environment(run, &"*".into()));
            }
            (Action::SetEnvironment, Some(name)) => {
                self.acting(|run| native::set_variable(run, &name, value.text()))
            }
            (Action::Expand, Some(text)) => {
                return self.acting(|run| native::expanded(run, &text)).into();
            }
            _ => {}
        }
        Value::Null
    }

    /// Follows the script blocks among a cmdlet's arguments, which it may run on what is piped in.
    pub(super) fn run_blocks(&mut self, call: &Call) {
        let input = call.input.clone().unwrap_or_else(Value::unknown);
        for value in call.values().flat_map(Value::leaves) {
            if let Value::Block(block) = value {
                self.perhaps(None, |session| {
                    let printed = session.collect(|session| session.apply_to_each(block, &input));
                    if call.input.is_none() {
                        session.emit(&Value::list(printed));
                    }
                });
            }
        }
    }

    pub(super) fn run_code(&mut self, action: Action, call: &Call) -> Value {
        match action {
            Action::Evaluate => {
                let code = call.subject("command");
                let choices = code.choices().iter().filter(|it| !it.elements().is_empty());
                choices.for_each(|code| self.evaluate_code(&self.whole(code)));
            }
            Action::Compile => {
                let block = self.compile(&self.whole(&call.subject("command")));
                return block.map_or_else(Value::unknown, Value::Block);
            }
            Action::Import => {
                for name in call.texts("name") {
                    let path = self.acting(|run| native::path(run, &name));
                    if [".psm1", ".ps1"].iter().any(|ending| path.ends_with(*ending)) {
                        self.script(&path, Vec::new(), None, true);
                    }
                }
            }
            _ => self.invoke(call),
        }
        Value::Null
    }

    /// `Invoke-Command` and the jobs.
    fn invoke(&mut self, call: &Call) {
        let given = call.get("argumentlist").map_or(&[][..], Value::elements);
        let arguments: Vec<_> = given.iter().cloned().map(Given::Value).collect();
        for file in call.texts("filepath") {
            let path = self.acting(|run| native::path(run, &file));
            self.script(&path, arguments.clone(), None, false);
        }
        let blocks =
            call.values().filter_map(|it| if let Value::Block(it) = it { Some(it) } else { None });
        let Some(block) = blocks.last() else {
            if let Some(code) = call.text("scriptblock") {
                self.evaluate_code(&code);
            }
            return;
        };
        let scope = self.process.scope.clone();
        if call.get("computername").is_none() {
            self.call(block, arguments, call.input.clone(), true);
            // A job is a process of its own.
            self.process.scope.state = scope.state;
            return;
        }
        let printed = self.acting(|run| {
            run.remotely(Site::Server, |remote| {
                let mut process = Process::new(remote.state.clone());
                process.scope.variables = scope.variables;
                Session { shell: remote.shell, process: &mut process }
                    .call(block, arguments, None, true);
            });
            run.output.take()
        });
        self.emit(&printed.map_or(Value::Null, Value::from));
    }

    fn start_process(&mut self, call: &Call) -> Value {
        // A `ProcessStartInfo` has both the program and its arguments.
        let given = call.subject("filepath");
        let arguments = given.field("arguments").or(call.get("argumentlist"));
        let line = self.spelled(&arguments.cloned().unwrap_or_default()).joined(" ");
        let outer = self.process.scope.state.cwd.clone();
        let mut printed = Stream::default();
        for name in self.spelled(given.field("filename").unwrap_or(&given)).texts() {
            printed.append(&self.acting(|run| {
                let input = call.get("redirectstandardinput").map(|file| files::content(run, file));
                if let Some(directory) = call.text("workingdirectory") {
                    run.use_as(Use::Directory, &native::path(run, &directory));
                }
                let printed = native::open(run, &name, &native::split(&line), input);
                run.state.cwd = outer.clone();
                printed
            }));
        }
        self.acting(|run| {
            if let Some(file) = call.get("redirectstandarderror") {
                files::store(run, file, Stream::unknown(Provenance::default()), false);
            }
            match call.get("redirectstandardoutput") {
                Some(file) => files::store(run, file, printed, false),
                None => run.shell.deliver(&printed, Destination::Model),
            }
        });
        Value::plain()
    }

    /// Copies, moves or renames. A block may give each item its new name.
    pub(super) fn transfer(&mut self, action: Action, call: &Call) -> Value {
        let target = call.get("destination newname").cloned().unwrap_or_else(|| ".".into());
        for source in self.acting(|run| items::targets(run, call)) {
            let target = match &target {
                Value::Block(block) => self.applied(block, &Value::Item(Rc::new(source.clone()))),
                _ => self.spelled(&target),
            };
            for target in target.texts() {
                if self.shell.proceeds() {
                    self.acting(|run| {
                        files::transfer(run, action, &source, &target, call.has("recurse"))
                    });
                }
            }
        }
        Value::Null
    }
}
