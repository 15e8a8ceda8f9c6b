//! Operators, indexing and the properties of library objects.

use super::Script;
use super::api::{Behaviour, ObjectKind, PathPart, Property};
use super::datum::{self, Datum, sketch_of};
use super::eval::{Machine, PROCESS};
use super::heap::List;
use super::path_calls::split_name;
use super::secrets::{self, Share};
use super::syntax::Expr;
use super::syntax::Operator::{self, Add, And, Divide, Equal, Format, Or, Order, Union, Within};
use crate::analysis::shell::secrecy;

/// Both languages' tables know the environment under one name.
fn is_environment(value: &Datum) -> bool {
    matches!(value, Datum::Library(module) if &**module == "environ")
}

impl Machine<'_> {
    pub(super) fn eval_chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Datum {
        let mut left = self.eval(first);
        for (operator, right) in rest {
            left = match (operator, left.truth()) {
                (And, Some(false)) | (Or, Some(true)) => left,
                (And | Or, Some(_)) => self.eval(right),
                (And | Or, None) => {
                    let right = self.perhaps(|machine| machine.eval(right));
                    let stops = *operator == Or;
                    let kept = left.alternatives().iter().filter(|one| one.truth() != Some(!stops));
                    // What is unknown and ends an `and` is still known to be false.
                    let kept = kept.map(|one| if stops { one.clone() } else { Datum::Bool(false) });
                    Datum::any(kept.chain([right]))
                }
                _ => {
                    let right = self.eval(right);
                    self.apply(*operator, &left, &right)
                }
            };
        }
        left
    }

    fn apply(&mut self, operator: Operator, left: &Datum, right: &Datum) -> Datum {
        let has_text = left.texts().chain(right.texts()).next().is_some();
        let both = [left.clone(), right.clone()];
        match (operator, left, right) {
            (Add, Datum::List(_), _) | (Add, _, Datum::List(_)) => self.chain_lists(&both),
            (Add, ..) if has_text => datum::concat(&both),
            (Divide, ..) if has_text => self.path_part(PathPart::New, &both),
            (Format, Datum::Text(template), _) => self.percent_format(template, right),
            (Union, Datum::Library(_) | Datum::Any(_), Datum::Library(_)) => Datum::any(both),
            (Equal(wanted), ..) => equal(left, right).map(|same| same == wanted).into(),
            (Within(wanted), ..) => self.contains(right, left).map(|found| found == wanted).into(),
            (Order(order, wanted), Datum::Number(a), Datum::Number(b)) => {
                Datum::Bool((a.cmp(b) == order) == wanted)
            }
            _ => Datum::any(both.iter().flat_map(Datum::origins)),
        }
    }

    pub(super) fn chain_lists(&mut self, lists: &[Datum]) -> Datum {
        let (mut items, mut exact) = (Vec::new(), true);
        for list in lists {
            let (more, all) = self.heap.items(list);
            items.extend(more);
            exact &= all;
        }
        self.heap.list(items, exact)
    }

    pub(super) fn contains(&self, whole: &Datum, part: &Datum) -> Option<bool> {
        if let Datum::Text(_) = whole {
            return Some(whole.literal()?.contains(part.literal()?));
        }
        self.quantify(whole, true, |item| equal(item, part))
    }

    /// Whether some item passes `test` or, if `some` is not set, whether all do.
    pub(super) fn quantify(
        &self,
        list: &Datum,
        some: bool,
        test: impl Fn(&Datum) -> Option<bool>,
    ) -> Option<bool> {
        let (items, exact) = self.heap.items(list);
        let answers: Vec<_> = items.iter().map(test).collect();
        let settled = answers.contains(&Some(some));
        if exact && (settled || !answers.contains(&None)) { Some(settled == some) } else { None }
    }

    pub(super) fn member(&mut self, object: &Datum, key: &Datum) -> Datum {
        if let Datum::Any(all) = object {
            return Datum::any(all.iter().map(|one| self.member(one, key)));
        }
        let value = match (object, key, key.literal()) {
            (_, _, Some(name)) if is_environment(object) => self.environment(name),
            (Datum::Library(module), _, Some(name)) if secrets::is_secret_setting(module, name) => {
                Datum::Environment(Share::Setting(name.into()))
            }
            (Datum::Library(module), _, Some(name)) => self.library(module, name),
            (Datum::Table(id), _, Some(name)) => match self.heap.get(*id, name) {
                Some(value) => value,
                None => self.unnamed(*id, key),
            },
            (Datum::Table(_), ..) if key.derived() == Datum::Deferred => Datum::Deferred,
            (Datum::List(_), _, Some("length")) => self.length(object),
            (Datum::List(id), Datum::Number(index), _) => self.element(*id, *index),
            (Datum::Object(kind, _), _, Some(name)) => match self.row(&kind.label(), name) {
                Some((.., Behaviour::Is(property))) => self.property(*property, object),
                _ => Datum::Unknown,
            },
            _ => object.derived().indexed(key),
        };
        self.reach(&value);
        value
    }

    fn element(&self, list: usize, index: i64) -> Datum {
        let List { items, exact } = &self.heap.lists[list];
        let start = if index < 0 { items.len() } else { 0 };
        match start.checked_add_signed(index as isize).and_then(|position| items.get(position)) {
            Some(item) if *exact => item.clone(),
            Some(item) => Datum::any([item.clone(), Datum::Unknown]),
            None if *exact => Datum::Nothing,
            None => Datum::Unknown,
        }
    }

    pub(super) fn length(&self, value: &Datum) -> Datum {
        let Datum::List(id) = value else { return Datum::Unknown };
        let List { items, exact } = &self.heap.lists[*id];
        if *exact { Datum::Number(items.len() as i64) } else { Datum::Unknown }
    }

    pub(super) fn slice(&mut self, whole: &Datum, from: &Datum, to: &Datum) -> Datum {
        let range = |length: usize| {
            let bound = |value: &Datum, default| match value {
                Datum::Nothing => Some(default),
                Datum::Number(n) => {
                    let distance = length.min(n.unsigned_abs() as usize);
                    Some(if *n < 0 { length - distance } else { distance })
                }
                _ => None,
            };
            let from = bound(from, 0)?;
            Some(from..bound(to, length)?.max(from))
        };
        if let Some(text) = whole.literal().filter(|text| text.is_ascii()) {
            return range(text.len()).and_then(|r| text.get(r)).map_or(Datum::Unknown, Datum::text);
        }
        let Datum::List(_) = whole else { return whole.derived() };
        let (items, exact) = self.heap.items(whole);
        match range(items.len()).and_then(|range| items.get(range)) {
            Some(part) => self.heap.list(part.to_vec(), exact),
            None => Datum::Unknown,
        }
    }

    pub(super) fn set_member(&mut self, object: &Datum, key: &Datum, value: Datum) {
        for one in object.alternatives() {
            let certain = object.alternatives().len() == 1;
            let value = if certain { value.clone() } else { Datum::Unknown };
            match (one, key, key.literal()) {
                (Datum::Table(id), _, Some(name)) => self.heap.set(*id, &name.into(), value),
                (_, _, Some(name)) if is_environment(one) => {
                    self.heap.set(PROCESS, &format!("${name}").into(), value);
                }
                (Datum::List(id), Datum::Number(index), _) => {
                    let items = &mut self.heap.lists[*id].items;
                    match usize::try_from(*index).ok().and_then(|at| items.get_mut(at)) {
                        Some(item) if self.doubts == 0 => *item = value,
                        Some(item) => *item = Datum::any([item.clone(), value]),
                        None => self.heap.blur(one),
                    }
                }
                _ => {
                    self.heap.blur(one);
                    self.store_unnamed(one, &value);
                }
            }
        }
    }

    /// Replaces the items of `list`.
    pub(super) fn refill(&mut self, list: &Datum, with: &Datum) {
        let (items, exact) = self.heap.items(with);
        if let Datum::List(id) = list {
            self.heap.lists[*id] = List { items, exact: exact && self.doubts == 0 };
        }
    }

    /// An environment variable. The command may have set it, so only `HOME` is sure. Of the rest,
    /// only paths are taken, which keeps secrets out of effects and reasons.
    pub(super) fn environment(&mut self, name: &str) -> Datum {
        if let Some(value) = self.heap.get(PROCESS, &format!("${name}")) {
            return value;
        }
        match (name, self.script.host.var(name)) {
            ("HOME" | "USERPROFILE", _) => Datum::text(sketch_of(self.script.host.home())),
            ("PWD", _) => Datum::text(&self.script.cwd),
            (_, Some(value)) if std::path::Path::new(value).has_root() || name == "USER" => {
                Datum::any([Datum::text(value), Datum::Unknown])
            }
            (_, Some(value)) if secrecy::secret_part(name, value).is_some() => {
                Datum::Environment(Share::Field(name.into()))
            }
            _ if secrets::may_be_secret(name) => Datum::Environment(Share::Field(name.into())),
            _ => Datum::Unknown,
        }
    }

    pub(super) fn property(&mut self, property: Property, object: &Datum) -> Datum {
        let Script { file, args, fed_download, .. } = self.script;
        let file = file.as_deref().map(|file| Datum::text(sketch_of(file)));
        let directory = self.script.directory();
        match property {
            Property::Text(text) => Datum::text(text),
            Property::Script => file.unwrap_or(Datum::text(directory.and("/[eval]"))),
            Property::ScriptDirectory => Datum::text(directory),
            Property::StandardInput if *fed_download => Datum::Download,
            Property::StandardInput => Datum::Unknown,
            Property::SearchPath => self.lasting("path", vec![Datum::text(directory)], false),
            Property::Arguments(whole) => {
                let mut words = Vec::new();
                if whole && self.is_python() {
                    words.push(file.unwrap_or(Datum::text("-c")));
                } else if whole {
                    words.push(Datum::text("node"));
                    words.extend(file);
                }
                words.extend(args.iter().map(|a| a.as_deref().map_or(Datum::Unknown, Datum::text)));
                self.lasting("argv", words, args.iter().all(Option::is_some))
            }
            Property::Part(part) => self.path_part(part, std::slice::from_ref(object)),
            Property::Parents | Property::Parts if object.is_listed() => Datum::Deferred,
            Property::Parents => {
                let (mut path, mut parents) = (object.spelled(), Vec::new());
                while path.contains('/') && path != "/" && !self.heap.overworked() {
                    self.heap.charge(path.len() / 32);
                    path = split_name(&path).0;
                    parents.push(Datum::object(ObjectKind::Path, &path));
                }
                if path.is_known() && path != "/" {
                    parents.push(Datum::object(ObjectKind::Path, "."));
                }
                self.heap.list(parents, path.is_known())
            }
            Property::Parts => {
                let parts = object.spelled().split('/').into_iter().filter(|part| *part != ".");
                self.heap.list(parts.map(Datum::text).collect(), true)
            }
        }
    }

    /// A list of the process's own, which is the same one each time so that changes to it last.
    fn lasting(&mut self, name: &str, items: Vec<Datum>, exact: bool) -> Datum {
        let list = self.heap.get(PROCESS, name).unwrap_or_else(|| self.heap.list(items, exact));
        self.heap.tables[PROCESS].entries.insert(name.into(), list.clone());
        list
    }
}

fn equal(left: &Datum, right: &Datum) -> Option<bool> {
    use Datum::{Bool, Nothing, Number, Object, Text};
    match (left, right) {
        (Text(_), Text(_)) => Some(left.literal()? == right.literal()?),
        (Number(_), Number(_)) | (Bool(_), Bool(_)) | (Nothing, Nothing) => Some(left == right),
        (Nothing, other @ (Text(_) | Object(..))) | (other @ (Text(_) | Object(..)), Nothing) => {
            other.literal().map(|_| false)
        }
        _ => None,
    }
}
