//! `ForEach-Object`, `Where-Object` and `Select-Object`.

use std::cell::Cell;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::binding::Call;
use super::operators::{Operator, Patterns, interpolated, kept};
use super::syntax::{Access, Block, Expr, Stage, Statement};
use super::{Session, Value, members, strings, variables};
use crate::analysis::programs::prelude::*;

/// Tries a condition on each name of a listing as the engine walks it, so a long one stays a tree.
struct Trial {
    variables: Rc<BTreeMap<String, Value>>,
    patterns: Rc<Patterns>,
    /// The condition does more than look at its object, so it must be followed as well.
    has_effects: Cell<bool>,
}

impl Trial {
    fn unknown(&self) -> Value {
        self.has_effects.set(true);
        Value::plain()
    }

    fn statements(&self, body: &[Statement], object: &Value) -> Value {
        let [Statement::Pipeline(pipeline)] = body else { return self.unknown() };
        match pipeline.stages.as_slice() {
            [Stage { head, command: None, redirects }] if redirects.is_empty() => {
                self.value(head, object)
            }
            _ => self.unknown(),
        }
    }

    fn each(&self, expressions: &[Expr], object: &Value) -> Vec<Value> {
        expressions.iter().map(|it| self.value(it, object)).collect()
    }

    /// The parser has bounded the depth.
    fn value(&self, expression: &Expr, object: &Value) -> Value {
        match expression {
            Expr::Text(text) => Text::clone(text).into(),
            Expr::Number(number) => Value::Number(*number),
            Expr::Variable(name) => match variables::key(name) {
                Some(key) if key == "_" => object.clone(),
                Some(key) => variables::constant(&key)
                    .or(self.variables.get(&key).cloned())
                    .unwrap_or_else(Value::plain),
                None => self.unknown(),
            },
            Expr::Joined(parts) => interpolated(&self.each(parts, object), &self.patterns),
            Expr::List(items) => Value::list(self.each(items, object)),
            Expr::Group(inner) => self.statements(std::slice::from_ref(inner), object),
            Expr::Array(body) | Expr::Output(body) => self.statements(body, object),
            Expr::Not(inner) => self.value(inner, object).truth().map(|truth| !truth).into(),
            Expr::Chain(first, rest) => {
                rest.iter().fold(self.value(first, object), |left, (operator, right)| {
                    operator.apply(&left, &self.value(right, object), &self.patterns)
                })
            }
            Expr::Access(owner, accesses) => accesses
                .iter()
                .fold(self.value(owner, object), |owner, it| self.access(&owner, it, object)),
            _ => self.unknown(),
        }
    }

    fn access(&self, owner: &Value, access: &Access, object: &Value) -> Value {
        let name = |name| self.value(name, object).text().keyword().to_lowercase();
        match (access, owner) {
            (Access::Member(member), _) => members::property(owner, &name(member)),
            (Access::Method(method, arguments), Value::Text(text)) => {
                let result = strings::call(text, &name(method), &self.each(arguments, object));
                result.unwrap_or_else(|| self.unknown())
            }
            _ => self.unknown(),
        }
    }
}

/// The items of a listing for which `test` may hold.
fn narrowed_items(items: &Stream, test: impl Fn(&Value) -> Option<bool> + 'static) -> Value {
    let may_pass = move |path: &str| test(&Value::Item(Rc::new(path.into()))) != Some(false);
    Value::Items(Rc::new(items.clone().keep_lines(Rc::new(may_pass))))
}

/// What `-First`, `-Last` or `-Skip` leaves of a list, if one of them is given and that is known.
fn counted(objects: &Value, call: &Call) -> Option<Value> {
    let is_count = |name: &str| among("first last skip skiplast index", name);
    let (name, count) = call.named.iter().filter(|(name, _)| is_count(name)).exactly_one().ok()?;
    let all = objects.elements();
    let count = usize::try_from(count.number()?).ok()?.min(all.len());
    let part = match name.as_str() {
        _ if !objects.is_exact() => return None,
        "first" => all.split_at(count).0,
        "skip" => all.split_at(count).1,
        "last" => all.split_at(all.len() - count).1,
        _ => return None,
    };
    Some(Value::list(part.to_vec()))
}

impl Session<'_, '_> {
    pub(super) fn for_each_object(&mut self, call: &Call) -> Value {
        let input = call.subject("inputobject");
        let given: Vec<&Value> = call.get("process").into_iter().chain(&call.rest).collect();
        let (begin, process, end) = match given.as_slice() {
            [begin @ Value::Block(_), process, end @ ..] => {
                (Some(*begin), *process, end.first().copied())
            }
            [process, ..] => (call.get("begin"), *process, call.get("end")),
            [] => return Value::Null,
        };
        let Value::Block(process) = process else {
            let name = process.text();
            let arguments =
                call.get("argumentlist").map_or(call.rest.clone(), |it| it.elements().to_vec());
            if arguments.is_empty()
                && !among("delete trim tostring tolower toupper", &name.to_lowercase())
            {
                return self.property(&input, &name);
            }
            return self.method(&input, &name.to_lowercase().into(), arguments);
        };
        if let Some(Value::Block(begin)) = begin {
            self.call(begin, Vec::new(), None, false);
        }
        self.apply_to_each(process, &input);
        if let Some(Value::Block(end)) = end {
            self.call(end, Vec::new(), None, false);
        }
        Value::Null
    }

    pub(super) fn where_object(&mut self, call: &Call) -> Value {
        let input = call.subject("inputobject");
        let name = match call.get("property") {
            Some(Value::Block(block)) => return self.filtered(&input, block),
            other => other.map_or_else(Text::unknown, Value::text).keyword().to_lowercase(),
        };
        let operator = call.named.iter().find_map(|(name, _)| Operator::named(name));
        let wanted = self.spelled(&call.get("value").cloned().unwrap_or_default());
        let (patterns, is_negated) = (self.process.patterns.clone(), call.has("not"));
        let test = Rc::new(move |object: &Value| {
            let found = members::property(object, &name);
            let outcome = operator.map_or(found.clone(), |it| it.apply(&found, &wanted, &patterns));
            outcome.truth().map(|truth| truth != is_negated)
        });
        input.map(&mut |element| match element {
            Value::Items(items) => {
                let test = test.clone();
                narrowed_items(items, move |item| test(item))
            }
            _ => self.spelled(element).map(&mut |object| kept(object, test(object))),
        })
    }

    pub(super) fn filtered(&mut self, input: &Value, condition: &Rc<Block>) -> Value {
        let (variables, patterns) =
            (self.process.scope.variables.clone(), self.process.patterns.clone());
        let trial = Rc::new(Trial { variables, patterns, has_effects: Cell::new(false) });
        trial.statements(&condition.end, &Value::Item(Rc::new(Text::unknown())));
        input.map(&mut |element| {
            let mut element = element.clone();
            if let Value::Items(items) = &element {
                let (inner, block) = (trial.clone(), condition.clone());
                element =
                    narrowed_items(items, move |item| inner.statements(&block.end, item).truth());
                if !trial.has_effects.get() {
                    return element;
                }
            }
            self.spelled(&element)
                .map(&mut |object| kept(object, self.applied(condition, object).truth()))
        })
    }

    pub(super) fn select_object(&mut self, call: &Call) -> Value {
        let mut objects = call.subject("inputobject");
        if let Some(part) = counted(&objects, call) {
            objects = part;
        } else if call.get("first last").and_then(Value::number) == Some(1) {
            objects = Value::either(self.spelled(&objects).leaves().into_iter().cloned());
        } else if call.get("first last skip skiplast index").is_some() {
            objects = objects.map(&mut |object| object.clone().maybe());
        }
        if let Some(name) = call.text("expandproperty") {
            return self.property(&objects, &name);
        }
        let wanted = call.get("property").map_or(Vec::new(), Value::leaves);
        if wanted.is_empty()
            || wanted.iter().any(|it| matches!(it, Value::Text(it) if it.contains('*')))
        {
            return objects;
        }
        self.spelled(&objects).map(&mut |object| {
            Value::table(wanted.iter().map(|it| self.column(object, it)).collect::<Vec<_>>())
        })
    }

    /// A property that is given by its name, by a block, or by a table of both.
    fn column(&mut self, object: &Value, wanted: &Value) -> (Text, Value) {
        let field = |names: [&str; 4]| names.into_iter().find_map(|name| wanted.field(name));
        let source = field(["expression", "e", "expr", "exp"]).unwrap_or(wanted);
        let name = field(["name", "n", "label", "l"]).unwrap_or(source).text();
        match source {
            Value::Block(block) => (name, self.applied(block, object)),
            _ => (name, self.property(object, &source.text())),
        }
    }
}
