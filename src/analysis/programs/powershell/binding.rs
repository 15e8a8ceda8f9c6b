//! From a command's arguments to the parameters of a cmdlet.

use std::iter::Peekable;

use super::Value;
use super::cmdlets::Cmdlet;
use crate::analysis::programs::prelude::*;

/// Every cmdlet has these. They are written as in `cmdlets.txt`.
const COMMON: &str = "erroraction,ea warningaction,wa informationaction,infa progressaction \
    errorvariable,ev warningvariable,wv informationvariable,iv outvariable,ov outbuffer,ob \
    pipelinevariable,pv";
const COMMON_SWITCHES: &str = "whatif,wi confirm,cf verbose,vb debug,db";
/// Each cmdlet with a `path` has these too.
const OF_PATHS: &str = "literalpath,lp,pspath filter include exclude credential";

/// One argument, with its value.
#[derive(Clone)]
pub(super) enum Given {
    /// `-Name`, or `-Name:value`.
    Named(String, Option<Value>),
    /// A word without quotes, whose wildcards a program may expand.
    Bare(Value),
    Value(Value),
}

impl Given {
    /// The value that follows a parameter's name.
    pub(super) fn take_value(rest: &mut Peekable<impl Iterator<Item = Self>>) -> Option<Value> {
        match rest.next_if(|next| !matches!(next, Self::Named(..)))? {
            Self::Bare(value) | Self::Value(value) => Some(value),
            Self::Named(..) => None,
        }
    }
}

/// A cmdlet's arguments, by the full names of their parameters in lower case.
#[derive(Default)]
pub(super) struct Call {
    pub(super) named: Vec<(String, Value)>,
    /// The values that no parameter takes.
    pub(super) rest: Vec<Value>,
    /// The list of what is piped in.
    pub(super) input: Option<Value>,
}

impl Call {
    pub(super) fn bind(cmdlet: &Cmdlet, arguments: Vec<Given>, input: Option<Value>) -> Self {
        let mut call = Self { input, ..Self::default() };
        let mut arguments = arguments.into_iter().peekable();
        while let Some(argument) = arguments.next() {
            let (name, attached) = match argument {
                Given::Named(name, attached) => (name.to_lowercase(), attached),
                Given::Bare(value) | Given::Value(value) => {
                    call.rest.push(value);
                    continue;
                }
            };
            // A parameter that is not listed takes no value, so that it can hide no path.
            let (name, takes_value) =
                parameters(cmdlet, &name).first().copied().unwrap_or((&name, false));
            let value = if takes_value && attached.is_none() {
                Given::take_value(&mut arguments)
            } else {
                attached
            };
            call.named.push((name.to_owned(), value.unwrap_or(Value::Bool(true))));
        }
        let mut free = std::mem::take(&mut call.rest).into_iter();
        for position in cmdlet.positions.split_ascii_whitespace().map(own_name) {
            let is_taken = call.get(position).is_some()
                || (position == "path" && call.get("literalpath").is_some());
            if !is_taken && let Some(value) = free.next() {
                call.named.push((position.to_owned(), value));
            }
        }
        call.rest = free.collect();
        call
    }

    /// The arguments of a .NET method. Its switches are always on.
    pub(super) fn by_position(cmdlet: &Cmdlet, arguments: Vec<Value>) -> Self {
        let mut call = Self::bind(cmdlet, arguments.into_iter().map(Given::Value).collect(), None);
        for switch in cmdlet.switches.split_ascii_whitespace() {
            let (name, value) = switch.split_once('=').unwrap_or((switch, "on"));
            call.named.push((name.to_owned(), value.into()));
        }
        call
    }

    pub(super) fn get(&self, names: &str) -> Option<&Value> {
        self.named.iter().find(|(name, _)| among(names, name.as_str())).map(|(_, value)| value)
    }

    /// Whether a switch may be on.
    pub(super) fn has(&self, names: &str) -> bool {
        self.named
            .iter()
            .any(|(name, value)| among(names, name.as_str()) && value.truth() != Some(false))
    }

    pub(super) fn text(&self, names: &str) -> Option<Text> {
        self.get(names).map(Value::text)
    }

    pub(super) fn texts(&self, names: &str) -> Vec<Text> {
        self.get(names).map_or(Vec::new(), Value::texts)
    }

    /// The value of a parameter that may also be piped in.
    pub(super) fn subject(&self, names: &str) -> Value {
        self.get(names).or(self.input.as_ref()).cloned().unwrap_or_default()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &Value> {
        self.named.iter().map(|(_, value)| value).chain(&self.rest)
    }
}

/// The first of a parameter's names.
fn own_name(names: &str) -> &str {
    names.split(',').next().unwrap_or(names)
}

/// The parameters that `spelled` may stand for, each with whether it takes a value. A whole name
/// comes before one that is cut short, and a cmdlet's own before the common ones.
pub(super) fn parameters(cmdlet: &Cmdlet, spelled: &str) -> Vec<(&'static str, bool)> {
    let of_paths = if among(cmdlet.positions, "path") { OF_PATHS } else { "" };
    let own = [
        (cmdlet.switches, false),
        (cmdlet.positions, true),
        (cmdlet.options, true),
        (of_paths, true),
    ];
    let common = [(COMMON, true), (COMMON_SWITCHES, false)];
    for is_whole in [true, false] {
        let fits = |name: &str| if is_whole { name == spelled } else { name.starts_with(spelled) };
        for lists in [&own[..], &common] {
            let mut found = Vec::new();
            for (list, takes_value) in lists {
                let fitting = list.split_ascii_whitespace().filter(|it| it.split(',').any(fits));
                found.extend(fitting.map(|names| (own_name(names), *takes_value)));
            }
            if !found.is_empty() {
                return found;
            }
        }
    }
    Vec::new()
}
