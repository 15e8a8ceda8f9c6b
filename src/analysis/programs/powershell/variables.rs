//! Variables, the automatic ones too, and assignments.

use super::syntax::{Access, Assignment, Expr};
use super::{Session, Value, files, members};
use crate::analysis::programs::native;
use crate::analysis::programs::prelude::*;

const SCOPES: &str = "script global local private using variable";
/// Automatic variables that hold no path.
const PLAIN: &str = "? lastexitcode psversiontable error host iswindows islinux ismacos \
    pscmdlet psstyle psculture psedition erroractionpreference outputencoding";

/// The scope or drive in lower case, and the name.
fn parts(spelled: &str) -> (String, &str) {
    let (drive, name) = spelled.split_once(':').unwrap_or(("local", spelled));
    (drive.to_lowercase(), name)
}

/// The key of a variable that is no entry of a drive.
pub(super) fn key(spelled: &str) -> Option<String> {
    let (drive, name) = parts(spelled);
    let name = name.to_lowercase();
    match (among(SCOPES, &*drive), name == "psitem") {
        (false, _) => None,
        (true, true) => Some("_".to_owned()),
        (true, false) => Some(name),
    }
}

pub(super) fn constant(key: &str) -> Option<Value> {
    match key {
        "null" => Some(Value::Null),
        "true" | "false" => Some(Value::Bool(key == "true")),
        _ => None,
    }
}

impl Session<'_, '_> {
    pub(super) fn variable(&mut self, spelled: &str) -> Value {
        let Some(key) = key(spelled) else {
            return match parts(spelled) {
                (drive, name) if drive == "env" => {
                    self.acting(|run| native::variable(run, name)).into()
                }
                // `${C:\a.txt}` is the content of that file.
                _ => self.acting(|run| files::content(run, &spelled.into())).into(),
            };
        };
        if let Some(value) =
            constant(&key).or_else(|| self.process.scope.variables.get(&key).cloned())
        {
            return value;
        }
        let home = Text::from(self.shell.host.home());
        match key.as_str() {
            "home" => home.into(),
            "pid" => Value::random(),
            "pwd" => Value::Item(self.process.scope.state.cwd.clone()),
            "profile" if !self.shell.host.os().is_windows() => {
                home.suffixed("/.config/powershell/Microsoft.PowerShell_profile.ps1").into()
            }
            "profile" => {
                home.suffixed("/Documents/PowerShell/Microsoft.PowerShell_profile.ps1").into()
            }
            "args" | "psscriptroot" | "whatifpreference" => Value::Null,
            _ if among(PLAIN, &*key) => Value::plain(),
            // The agent's own session may have set it.
            _ => Value::unknown(),
        }
    }

    pub(super) fn set(&mut self, spelled: &str, value: Value) {
        match (key(spelled), parts(spelled)) {
            (Some(key), (scope, _)) => {
                if among("script global", &*scope) {
                    self.share(&key);
                }
                Rc::make_mut(&mut self.process.scope.variables).insert(key, value);
            }
            (None, (drive, name)) if drive == "env" => {
                let value = self.spelled(&value).text();
                self.acting(|run| native::set_variable(run, &name.into(), value));
            }
            (None, _) => {
                self.acting(|run| files::store(run, &spelled.into(), value.stream(), false))
            }
        }
    }

    fn share(&mut self, key: &str) {
        if !self.process.scope.shared.contains(key) {
            Rc::make_mut(&mut self.process.scope.shared).insert(key.to_owned());
        }
    }

    /// Changes the object in a variable, which all who have it see.
    pub(super) fn change(&mut self, spelled: &str, value: Value) {
        if let Some(key) = key(spelled) {
            self.share(&key);
            self.set(spelled, value);
        }
    }

    pub(super) fn assignment(&mut self, assignment: &Assignment) -> Value {
        self.quoting(&assignment.written, |session| {
            let mut value = session.value_of(&assignment.value);
            if let Some(operator) = assignment.operator {
                let old = session.evaluate(&assignment.target);
                value = session.operate(&old, operator, &value);
            }
            session.assign(&assignment.target, value.clone());
            value
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) {
        match target {
            Expr::Variable(name) => self.set(name, value),
            Expr::Cast(_, inner) => self.assign(inner, value),
            Expr::List(targets) => {
                let value = self.spelled(&value);
                for (at, target) in targets.iter().enumerate() {
                    let part = if at + 1 == targets.len() && value.is_exact() {
                        Value::of(value.elements().iter().skip(at).cloned().collect())
                    } else if value.is_exact() {
                        value.elements().get(at).cloned().unwrap_or_default()
                    } else {
                        members::index(&value, &Value::Number(at as i64))
                    };
                    self.assign(target, part);
                }
            }
            Expr::Access(owner, accesses) => self.assign_member(owner, accesses, value),
            _ => _ = self.evaluate(target),
        }
    }

    fn assign_member(&mut self, owner: &Expr, accesses: &[Access], value: Value) {
        let Some((last, before)) = accesses.split_last() else { return };
        let old = self.accessed(owner, before);
        let (Access::Member(key) | Access::Index(key) | Access::Method(key, _)) = last;
        let key = self.evaluate(key).text();
        let Expr::Variable(name) = owner else { return };
        let new = match &old {
            Value::Table(_) if before.is_empty() => old.with_field(key, value),
            // Its times and attributes are not its path.
            Value::Item(_) => return,
            Value::List(_) if before.is_empty() => {
                let all = old.elements().iter().chain([&value]);
                Value::list(all.map(|it| it.clone().maybe()).collect())
            }
            _ => Value::made_from([&self.variable(name), &value]),
        };
        self.change(name, new);
    }
}
