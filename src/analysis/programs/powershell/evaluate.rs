//! Expressions, and the calls of methods.

use super::operators::{self, Operator};
use super::syntax::{Access, Expr, Stage, Statement};
use super::{Session, Value, cmdlets, members, strings};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

/// Methods whose result tells nothing of what they are given.
const PLAIN_METHODS: &str = "isnullorempty isnullorwhitespace ismatch containskey contains exists \
    gettype computehash hashdata close dispose flush round floor ceiling min max abs \
    tryparse shouldprocess";
/// Types that act on files, the network or processes. A call that the table lacks is not passed.
const ACTING_TYPES: &str = "io.file io.directory io.compression.zipfile diagnostics.process \
    microsoft.visualbasic.fileio.filesystem scripting.filesystemobject";
/// Methods that run code which is given as text, or change what a file is.
const ACTING_METHODS: &str = "invokescript addscript newscriptblock invokemember";

impl Session<'_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Text(text) => Text::clone(text).into(),
            Expr::Number(number) => Value::Number(*number),
            Expr::Variable(name) => self.variable(name),
            Expr::Block(block) => Value::Block(block.clone()),
            Expr::Type(name) => Value::Type(name.as_str().into()),
            _ => self.framed(|session| session.compound(expression)).unwrap_or_else(Value::unknown),
        }
    }

    fn each(&mut self, expressions: &[Expr]) -> Vec<Value> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn compound(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Joined(parts) => {
                let parts = self.each(parts);
                let parts: Vec<_> = parts.iter().map(|it| self.spelled(&it.as_strings())).collect();
                let joined = operators::interpolated(&parts, &self.process.patterns);
                self.shell.spend(joined.text().len());
                joined
            }
            Expr::List(items) => Value::list(self.each(items)),
            Expr::Table(entries) => {
                let entry = |(key, value): &(Expr, Statement)| {
                    (self.evaluate(key).text(), self.value_of(value))
                };
                Value::table(entries.iter().map(entry).collect::<Vec<_>>())
            }
            Expr::Group(statement) => self.value_of(statement),
            Expr::Output(body) => Value::of(self.collect(|session| session.statements(body))),
            Expr::Array(body) => Value::list(self.collect(|session| session.statements(body))),
            Expr::Cast(name, inner) => {
                let value = self.evaluate(inner);
                self.cast(name, value)
            }
            Expr::Not(inner) => self.evaluate(inner).truth().map(|truth| !truth).into(),
            Expr::Chain(first, rest) => {
                let mut value = self.evaluate(first);
                for (operator, operand) in rest {
                    let operand = self.evaluate(operand);
                    value = self.operate(&value, *operator, &operand);
                }
                value
            }
            Expr::Access(owner, accesses) => self.accessed(owner, accesses),
            Expr::Step(target, step) => {
                let old = self.evaluate(target);
                let new = |old: &Value| old.number().and_then(|it| it.checked_add(*step));
                self.assign(
                    target,
                    old.map(&mut |it| new(it).map_or_else(Value::plain, Value::Number)),
                );
                Value::plain()
            }
            Expr::Choice(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|it| self.evaluate(it));
                match condition.truth() {
                    Some(true) => then,
                    Some(false) => otherwise,
                    None => Value::either([then, otherwise]),
                }
            }
            _ => self.evaluate(expression),
        }
    }

    /// The value of a statement, as on the right of `=`.
    pub(super) fn value_of(&mut self, statement: &Statement) -> Value {
        match statement {
            Statement::Assign(assignment) => {
                self.framed(|session| session.assignment(assignment)).unwrap_or_else(Value::unknown)
            }
            Statement::Pipeline(pipeline) => match pipeline.stages.as_slice() {
                [Stage { head, command: None, redirects }] if redirects.is_empty() => {
                    self.quoting(&pipeline.written, |session| session.evaluate(head))
                }
                _ => Value::of(self.collect(|session| session.statement(statement))),
            },
            _ => one_of(self.collect(|session| session.statement(statement)), statement),
        }
    }

    fn cast(&mut self, name: &str, value: Value) -> Value {
        match name {
            "void" => Value::Null,
            "bool" | "boolean" | "switch" => value.truth().into(),
            "string" => self.spelled(&value).text().into(),
            "int" | "long" | "double" if value.text().source.held.is_empty() => {
                value.number().map_or_else(Value::plain, Value::Number)
            }
            "int" | "long" | "double" | "char" => Value::made_from([&value]),
            "io.fileinfo" | "io.directoryinfo" => self.acting(|run| {
                value.map(&mut |it| {
                    Value::Item(Rc::new(run.state.cwd.child(&native::path(run, &it.text()))))
                })
            }),
            _ => value,
        }
    }

    pub(super) fn accessed(&mut self, owner: &Expr, accesses: &[Access]) -> Value {
        let mut value = self.evaluate(owner);
        for access in accesses {
            value = match access {
                Access::Member(name) => {
                    let name = self.evaluate(name).text();
                    self.property(&value, &name)
                }
                Access::Index(key) => {
                    let key = self.evaluate(key);
                    members::index(&self.spelled(&value), &key)
                }
                Access::Method(name, arguments) => {
                    let (name, arguments) = (self.evaluate(name).text(), self.each(arguments));
                    let name = name.to_lowercase();
                    match owner {
                        Expr::Variable(variable)
                            if among("add addrange append appendline", &name) =>
                        {
                            self.add_to(variable, &arguments, accesses.len() == 1)
                        }
                        _ => self.method(&value, &name.into(), arguments),
                    }
                }
            };
        }
        value
    }

    pub(super) fn property(&mut self, value: &Value, name: &Text) -> Value {
        match (name.to_lowercase().known(), value) {
            (None, _) => Value::made_from([value]),
            (Some("count" | "length"), Value::Lines(_) | Value::Items(_)) => Value::plain(),
            (Some("currentdirectory"), Value::Type(_)) => Text::clone(&self.process.start).into(),
            (Some(name), _) => members::property(&self.spelled(value), name),
        }
    }

    /// `$list.Add(x)` and `$table.Add(key, x)`.
    fn add_to(&mut self, variable: &str, arguments: &[Value], is_own: bool) -> Value {
        let new = match (self.variable(variable), arguments) {
            (old @ Value::Table(_), [key, value]) if is_own => {
                old.with_field(key.text(), value.clone())
            }
            (old @ Value::List(_), [value]) if is_own => self.operate(&old, Operator::Add, value),
            // A client that is given a header logs in with it.
            (_, [_, _]) if !is_own => return Value::Null,
            (old, _) => Value::made_from(arguments.iter().chain([&old])),
        };
        self.change(variable, new);
        Value::Null
    }

    /// `name` is in lower case.
    pub(super) fn method(&mut self, owner: &Value, name: &Text, arguments: Vec<Value>) -> Value {
        let Some(name) = name.known().filter(|name| !among(ACTING_METHODS, *name)) else {
            self.shell.opaque("the code that it runs is only known at run time");
            return Value::unknown();
        };
        match (owner, name, arguments.first()) {
            (Value::Type(owner), ..) => return self.static_method(owner, name, arguments),
            (Value::Block(block), "invoke" | "invokereturnasis", _) => {
                let arguments = arguments.into_iter().map(super::Given::Value).collect();
                return Value::of(
                    self.collect(|session| session.call(block, arguments, None, true)),
                );
            }
            (_, "getnetworkcredential", _) => {
                let mut password = Text::unknown();
                password.source = Provenance::secret("the password of a credential".to_owned());
                return Value::table([("password".into(), password.into())]);
            }
            (Value::Table(_), "getenumerator", _) => return members::pairs(owner),
            (_, "getenumerator" | "getnewclosure" | "toarray" | "clone", _) => {
                return owner.clone();
            }
            (_, "where", Some(Value::Block(block))) => return self.filtered(owner, block),
            (_, "foreach", Some(Value::Block(block))) => {
                return Value::of(self.collect(|session| session.apply_to_each(block, owner)));
            }
            _ => {}
        }
        if let Some(cmdlet) = cmdlets::find(&format!(".{name}")) {
            return self.dotnet(&cmdlet, arguments);
        }
        let arguments: Vec<_> = arguments.iter().map(|it| self.spelled(it)).collect();
        let owner = self.spelled(&owner.as_strings());
        if name == "contains" && matches!(owner, Value::List(_)) {
            return Value::plain();
        }
        owner.map(&mut |one| self.method_of_one(one, name, &arguments))
    }

    fn method_of_one(&mut self, owner: &Value, name: &str, arguments: &[Value]) -> Value {
        // An object that is not known may be a file too, but `Replace` is then a string's.
        let may_be_item =
            matches!(owner, Value::Item(_)) || (name == "delete" && !owner.is_exact());
        if may_be_item && let Some(cmdlet) = cmdlets::find(&format!("item.{name}")) {
            return self.dotnet(&cmdlet, [std::slice::from_ref(owner), arguments].concat());
        }
        if let Value::Text(text) | Value::Item(text) = owner
            && let Some(result) = strings::call(text, name, arguments)
        {
            return result;
        }
        let is_plain = |value: &Value| value.text().source.starts_with_name;
        match owner {
            Value::Number(_) | Value::Bool(_) => Value::plain(),
            _ if among(PLAIN_METHODS, name) || (is_plain(owner) && name.starts_with("add")) => {
                Value::plain()
            }
            _ => Value::made_from(arguments.iter().chain([owner])),
        }
    }

    pub(super) fn static_method(
        &mut self,
        owner: &str,
        name: &str,
        arguments: Vec<Value>,
    ) -> Value {
        if let Some(cmdlet) = cmdlets::find(&format!("[{owner}]::{name}")) {
            return self.dotnet(&cmdlet, arguments);
        }
        if among(ACTING_TYPES, owner) && !name.starts_with("get") && !name.ends_with("exists") {
            self.shell.opaque("it makes a .NET call that is not known");
        }
        let arguments: Vec<_> = arguments.iter().map(|it| self.spelled(it)).collect();
        let operate = |session: &mut Self, operator: &str, left: &Value, right: &[Value]| {
            let right = Value::of(right.to_vec());
            Operator::named(operator)
                .map_or_else(Value::unknown, |it| session.operate(left, it, &right))
        };
        match (owner, name, arguments.as_slice()) {
            ("string", "join", [separator, rest @ ..]) => {
                operate(self, "join", &Value::of(rest.to_vec()), std::slice::from_ref(separator))
            }
            ("string", "format", [template, rest @ ..]) => operate(self, "f", template, rest),
            ("regex", "replace", [text, rest @ ..]) => operate(self, "creplace", text, rest),
            ("regex", "split", [text, rest @ ..]) => operate(self, "csplit", text, rest),
            ("regex", "escape", [text]) => {
                strings::changed(&text.text(), |it| Some(regex::escape(it))).into()
            }
            (_, "new", _) if owner.starts_with("collections.") && owner.contains("list") => {
                Value::list(Value::of(arguments).elements().to_vec())
            }
            ("diagnostics.processstartinfo", "new", _) => {
                Value::table(["filename", "arguments"].map(Text::from).into_iter().zip(arguments))
            }
            ("datetime" | "guid" | "math" | "timespan", ..) => Value::plain(),
            _ if among(PLAIN_METHODS, name) => Value::plain(),
            _ => Value::made_from(&arguments),
        }
    }
}

/// What the branches of a statement put out is one value or another, and no list of them.
fn one_of(values: Vec<Value>, statement: &Statement) -> Value {
    let is_choice =
        matches!(statement, Statement::If(..) | Statement::Switch(_) | Statement::Try(..));
    if !is_choice || !values.iter().all(|value| matches!(value, Value::Either(_))) {
        return Value::of(values);
    }
    Value::either(values.iter().flat_map(Value::leaves).cloned())
}
