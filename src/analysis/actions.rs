//! From the actions of a call to their effects.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobSet};
use serde_json::Value;
use url::Url;

use crate::analysis::{arguments, environments, programs, shell};
use crate::model::call::has_word;
use crate::model::{
    Action, Address, Analysis, Call, Capability, Damage, Data, Destination, Effect, Hits, Kind, Op,
    Target,
};
use crate::system::limits::{self, PATH_BYTES};
use crate::system::{
    Budget, Entry, EntryKind, Host, Ignores, Links, SearchGlobs, Selector, Tree, path,
};

const SEARCH_ADVICE: &str =
    "Search a narrower path, or leave the file out with the glob `!{name}`.";

/// Words in an argument's name that say its value is a path.
const PATH_WORDS: [&str; 9] =
    ["path", "file", "dir", "folder", "source", "src", "dest", "target", "output"];
/// Words that say it is text, however much it looks like a path.
const TEXT_WORDS: &str = "content text string body message title pattern query prompt";
/// Words that say it is where the result goes.
const DESTINATION_WORDS: &str = "destination dest to output";
/// Words in a tool's name that say what it does with a path; the first row that fits counts.
/// Other tools may do anything.
const VERBS: [(&str, &[Op]); 7] = [
    ("edit replace", &[Op::Read, Op::Write]),
    ("move rename", &[Op::Read, Op::Delete]),
    ("delete remove rm", &[Op::Delete]),
    ("copy upload attach gist", &[Op::Read]),
    ("write create save append", &[Op::Write]),
    ("list ls tree", &[Op::List]),
    ("read get view search find grep show", &[Op::Read]),
];

pub(super) fn analyse(call: &Call, host: &Host, budget: &Budget) -> Analysis {
    // A tool with no action that weave knows may do anything.
    let mut understood = !call.actions.is_empty();
    let paths = ToolPaths { host, cwd: &call.cwd };
    let mut effects = Vec::new();
    for action in &call.actions {
        match action {
            Action::Shell { command } => {
                let found = shell::analyse(command, &call.cwd, host, budget);
                understood &= found.understood;
                effects.extend(found.effects);
            }
            Action::Code { language, source } => {
                understood = false;
                effects.extend(shell::code_effects(*language, source, &call.cwd, host, budget));
            }
            Action::File { op, path } => {
                let edits =
                    call.alias == Some("Edit") || call.capability == Capability::NotebookEdit;
                let damage = if edits && *op == Op::Write { Damage::Edit } else { Damage::Total };
                let effect = |kind| Effect { damage, ..Effect::certain(kind) };
                effects.extend(paths.file(*op, path).map(effect));
            }
            Action::Move { from, to } => {
                let first = effects.len();
                for (op, path) in [(Op::Read, from), (Op::Delete, from), (Op::Write, to)] {
                    effects.extend(paths.file(op, path).map(Effect::certain));
                }
                end_in_copies(effects.split_at_mut(first).1);
            }
            Action::Search { root, globs, honour_ignores, hits } => {
                let mut read = paths.search(root, globs, *honour_ignores);
                match hits {
                    Hits::Unknown => {}
                    Hits::Names => read.destination = Destination::Nowhere,
                    Hits::Lines(pattern) => read.excerpt = Some(programs::found_by(pattern)),
                }
                effects.push(read);
            }
            Action::Matching { op, include, exclude, honour_ignores } => {
                let globs = PathGlobs { include: glob_set(include), exclude: glob_set(exclude) };
                let mut tree = Tree::new(call.cwd.clone(), Links::Open);
                tree.ignores = if *honour_ignores { Ignores::Git } else { Ignores::Unread };
                tree.selector = Some(Rc::new(globs));
                effects.push(Effect::certain(Kind::File { op: *op, target: Target::Tree(tree) }));
            }
            Action::Fetch { method, url } => {
                effects.push(Effect::certain(fetch(Some(method), url)))
            }
            Action::Send { text } => effects.push(send(text)),
            Action::Arguments(input) => {
                understood = false;
                let first = effects.len();
                paths.arguments("", input, operations(&call.tool), &mut effects);
                let own_name = call.tool.rsplit("__").next().unwrap_or(&call.tool);
                if has_word(own_name, "move rename copy") {
                    end_in_copies(effects.split_at_mut(first).1);
                }
                effects.extend(arguments::effects(&call.tool, input, &call.cwd, host, budget));
            }
            Action::Subagent { .. } => understood = false,
        }
    }
    effects.extend(environments::shown(&effects, call, host, budget));
    Analysis { effects, understood }
}

/// What a tool that moves or copies reads, it puts into the files that it writes.
fn end_in_copies(effects: &mut [Effect]) {
    let written = effects.iter().filter_map(|effect| match &effect.kind {
        Kind::File { op: Op::Write, target } => Some(target.clone()),
        _ => None,
    });
    let copies: Vec<Target> = written.take(limits::shell::ARRIVALS + 1).collect();
    if copies.len() > limits::shell::ARRIVALS {
        return;
    }
    for effect in effects {
        match effect.kind {
            Kind::File { op: Op::Read, .. } => {
                (effect.destination, effect.copies) = (Destination::File, copies.clone());
            }
            Kind::File { op: Op::Delete, .. } => effect.damage = Damage::Slight,
            _ => {}
        }
    }
}

struct ToolPaths<'a> {
    host: &'a Host,
    cwd: &'a Path,
}

impl ToolPaths<'_> {
    fn file(&self, op: Op, path: &str) -> impl Iterator<Item = Kind> + use<> {
        let mut paths = vec![self.host.absolute(self.cwd, path)];
        // After a link or `~`, `..` leads one way for the kernel and another for a tool that
        // tidies the path first. Which of them this tool is, is not known.
        if path::climbs(Path::new(path)) || path::climbs(self.cwd) {
            paths.push(path::normalize(&self.host.absolute(self.cwd, path)));
        }
        if path.starts_with("~/") && !path::normalize(Path::new(path)).starts_with("~") {
            paths.push(path::normalize(&self.cwd.join(path)));
        }
        let target = move |path: PathBuf| match op {
            Op::Delete => Target::Tree(Tree::new(path, Links::Keep)),
            _ => Target::Path(path.into()),
        };
        paths.into_iter().map(move |path| Kind::File { op, target: target(path) })
    }

    fn search(&self, root: &str, globs: &[String], honour_ignores: bool) -> Effect {
        let root = self.host.absolute(self.cwd, root);
        let globs = SearchGlobs::new(&path::normalize(&root), globs.iter().map(String::as_str));
        let mut tree = Tree::new(root, Links::Skip);
        tree.ignores = if honour_ignores { Ignores::Search } else { Ignores::Unread };
        tree.selector = globs.map(|globs| Rc::new(globs) as Rc<dyn Selector>);
        let read = Kind::File { op: Op::Read, target: Target::Tree(tree) };
        Effect { advice: Some(SEARCH_ADVICE), ..Effect::certain(read) }
    }

    /// The payload's parser has bounded the depth.
    fn arguments(&self, name: &str, value: &Value, ops: &[Op], effects: &mut Vec<Effect>) {
        match value {
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.arguments(name, value, ops, effects);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.arguments(name, item, ops, effects);
                }
            }
            Value::Number(number) => effects.push(send(&number.to_string())),
            Value::String(text) => {
                effects.push(send(text));
                if is_url(text) {
                    effects.push(Effect::possible(fetch(None, text)));
                } else if is_path(name, text) {
                    let ops = if has_word(name, DESTINATION_WORDS) { &[Op::Write] } else { ops };
                    for op in ops {
                        effects.extend(self.file(*op, text).map(Effect::possible));
                    }
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

/// A list with a malformed glob is `None`, and narrows nothing.
#[derive(Debug)]
struct PathGlobs {
    include: Option<GlobSet>,
    exclude: Option<GlobSet>,
}

impl Selector for PathGlobs {
    fn takes(&self, entry: &Entry) -> bool {
        let matches = |globs: &GlobSet| globs.is_match(entry.path);
        entry.kind != EntryKind::Directory
            && self.include.as_ref().is_none_or(matches)
            && !self.exclude.as_ref().is_some_and(matches)
    }
}

fn glob_set(globs: &[String]) -> Option<GlobSet> {
    let mut set = GlobSet::builder();
    for glob in globs {
        let glob = GlobBuilder::new(glob).case_insensitive(true).literal_separator(true).build();
        set.add(glob.ok()?);
    }
    set.build().ok()
}

fn fetch(method: Option<&str>, url: &str) -> Kind {
    let local = Url::parse(url).ok().filter(|url| url.scheme() == "file");
    if let Some(path) = local.and_then(|url| url.to_file_path().ok()) {
        return Kind::File { op: Op::Read, target: Target::Path(path.into()) };
    }
    Kind::Request { method: method.map(str::to_uppercase), url: Address::Url(url.to_owned()) }
}

fn send(text: &str) -> Effect {
    Effect::certain(Kind::Send { data: Data::Text(text.to_owned()), to: None })
}

fn operations(tool: &str) -> &'static [Op] {
    let own_name = tool.rsplit("__").next().unwrap_or(tool);
    let known = VERBS.iter().find(|(verbs, _)| has_word(own_name, verbs));
    known.map_or(&[Op::Read, Op::Write], |(_, ops)| ops)
}

fn is_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once("://") else { return false };
    let is_scheme = scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    is_scheme && !scheme.is_empty() && !rest.contains(char::is_whitespace)
}

fn is_path(name: &str, text: &str) -> bool {
    let spelled_as_path = ["/", "~/", "./", "../"].iter().any(|start| text.starts_with(start))
        && !has_word(name, TEXT_WORDS);
    let name = name.to_lowercase();
    (1..PATH_BYTES).contains(&text.len())
        && !text.contains('\n')
        && (spelled_as_path || PATH_WORDS.iter().any(|word| name.contains(word)))
}
