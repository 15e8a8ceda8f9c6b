//! The items under `allow`, `requireApproval`, `deny`, `redact` and `onViolation`.

use self::ItemKey::{Access, Detail, Except, Methods, Reason, Subject, When};
use super::PolicyReader;
use super::settings::lower;
use crate::model::{Decision, Op, Severity};
use crate::policy::diagnostic::quote;
use crate::policy::syntax::{Form, Pair, Yaml};
use crate::policy::words::{Keyword, Lexicon};
use crate::policy::{
    Condition, FileRule, Located, Position, Redaction, Response, Rule, SectionKind, UrlRule, words,
};

#[derive(Clone, Copy, PartialEq)]
enum ItemKey {
    /// `OP: GLOB`.
    Access(Option<Op>),
    Op,
    /// The path, URL, name, command, data class or response.
    Subject,
    Methods,
    Severity,
    Except,
    When,
    Reason,
    /// A redaction's `replacement`, or a response's `target`.
    Detail,
}

const EXCEPT: (&str, ItemKey) = ("except", Except);
const REASON: (&str, ItemKey) = ("reason", Reason);
const TYPE: (&str, ItemKey) = ("type", Subject);

/// The keys of an item in a section, and its shortest form.
fn item_keys(kind: SectionKind) -> (&'static Lexicon<ItemKey>, &'static str) {
    use ItemKey::Severity;
    const FILE: &Lexicon<ItemKey> = &[
        ("read", Access(Some(Op::Read))),
        ("write", Access(Some(Op::Write))),
        ("execute", Access(Some(Op::Execute))),
        ("delete", Access(Some(Op::Delete))),
        ("list", Access(Some(Op::List))),
        ("all", Access(None)),
        ("op", ItemKey::Op),
        ("path", Subject),
        EXCEPT,
        ("when", When),
        REASON,
    ];
    const URL: &Lexicon<ItemKey> = &[("url", Subject), ("methods", Methods), EXCEPT, REASON];
    const RESPONSE: &Lexicon<ItemKey> = &[TYPE, ("minSeverity", Severity), ("target", Detail)];
    const NAME: &Lexicon<ItemKey> =
        &[("name", Subject), ("capability", Subject), ("tool", Subject), EXCEPT, REASON];
    match kind {
        SectionKind::Filesystem => (FILE, "read: GLOB"),
        SectionKind::Network => (URL, "url: GLOB"),
        SectionKind::Commands => (&[("command", Subject), EXCEPT, REASON], "command: WORDS"),
        SectionKind::Data => (&[TYPE, ("replacement", Detail)], "type: CLASS"),
        SectionKind::Incidents => (RESPONSE, "type: NAME"),
        _ => (NAME, "name: NAME"),
    }
}

const METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE QUERY PROPFIND PROPPATCH MKCOL COPY MOVE LOCK";

/// One list item, which may name several subjects and operations.
#[derive(Default)]
struct Draft {
    files: Vec<Located<FileRule>>,
    ops: Vec<Option<Op>>,
    subjects: Vec<Located<String>>,
    methods: Vec<String>,
    severity: Option<Severity>,
    except: Vec<String>,
    when: Option<Located<Condition>>,
    /// The reason, or the detail.
    text: Option<String>,
}

impl Draft {
    fn rule<T>(&self, decision: Decision, at: Position, subject: T) -> Rule<T> {
        let (except, reason) = (self.except.clone(), self.text.clone());
        Rule { at, decision, subject, except, when: None, reason }
    }
}

impl<'a> PolicyReader<'a> {
    /// Adds the items of a list.
    pub(super) fn list(&mut self, kind: SectionKind, list: Decision, doubt: bool, node: &Yaml<'a>) {
        for item in node.items() {
            let errors = self.report.errors;
            let draft = self.draft(kind, item);
            // A mistake may be in what was meant to narrow the rule.
            let is_sound = !doubt && self.report.errors == errors && !has_unreadable(item);
            if is_sound || list != Decision::Allow {
                self.add(kind, list, draft);
            }
        }
    }

    fn add(&mut self, kind: SectionKind, list: Decision, mut draft: Draft) {
        let suits = |when: &Located<Condition>, file: &FileRule| when.value.suits(list, file.op);
        if let Some(when) = draft.when
            && !draft.files.iter().all(|file| suits(&when, &file.value))
        {
            let word = when.value.word();
            let what = format!("`when: {word}` is ignored here, so the rule always holds");
            self.report.warn(when.at, what, when.value.scope());
        }
        for Located { value, at } in std::mem::take(&mut draft.files) {
            let when = match draft.when {
                Some(when) if suits(&when, &value) => Some(when.value),
                _ => None,
            };
            self.files.push(Rule { when, ..draft.rule(list, at, value) });
        }
        for subject in std::mem::take(&mut draft.subjects) {
            let (at, text) = (subject.at, draft.text.clone());
            match kind {
                SectionKind::Network => {
                    let url = UrlRule { url: subject.value, methods: draft.methods.clone() };
                    self.urls.push(draft.rule(list, at, url));
                }
                SectionKind::Data => {
                    let redaction = Redaction { class: lower(subject), replacement: text };
                    self.policy.data.redact.push(redaction);
                }
                SectionKind::Incidents => {
                    let Some(value) = self.known_word(&subject.value, at) else { continue };
                    let (kind, min_severity) = (Located { value, at }, draft.severity);
                    self.policy.on_violation.push(Response { kind, min_severity, target: text });
                }
                SectionKind::Commands => self.commands.push(draft.rule(list, at, subject.value)),
                _ => self.capabilities.push(draft.rule(list, at, subject.value)),
            }
        }
    }

    fn draft(&mut self, kind: SectionKind, item: &Yaml<'a>) -> Draft {
        let (fields, example) = item_keys(kind);
        let errors = self.report.errors;
        let mut draft = Draft::default();
        let mut unknown = Vec::new();
        if let Form::Map(entries) = &item.value {
            for entry in entries {
                let Some(field) = self.field(kind, entry) else {
                    unknown.push(entry);
                    continue;
                };
                // Two types with their own details have run together.
                if words::same(entry.key, "type") && !draft.subjects.is_empty() {
                    let fix = "start each item with `- `";
                    self.report.error(entry.at, "`type` is given twice in one item", fix);
                    break;
                }
                self.note_extension(field, entry);
                self.fill(&mut draft, kind, field, &entry.node);
            }
        } else {
            self.lone(&mut draft, kind, item);
        }
        if kind == SectionKind::Filesystem {
            self.pair_up(&mut draft, item.at);
        }
        let is_empty = draft.files.is_empty() && draft.subjects.is_empty();
        for Pair { at, key, .. } in unknown {
            if !is_empty {
                let what = format!("unknown key {} is ignored", quote(key));
                self.report.warn(*at, what, words::suggestion(fields, key));
            } else if kind == SectionKind::Filesystem {
                self.operation(key, *at);
            } else {
                let fix = format!("write `{example}`, and start a remark with `#`");
                self.report.error(*at, format!("unknown key {}", quote(key)), fix);
            }
        }
        if is_empty && self.report.errors == errors && !has_unreadable(item) {
            let fix = format!("write `- {example}`, and line its other keys up below that");
            self.report.error(item.at, "this rule names nothing", fix);
        }
        // Each subject gets its own copy of the rest.
        let shared = draft.except.iter().chain(&draft.methods).chain(&draft.text);
        let bytes: usize = shared.map(|text| size_of::<String>() + text.len()).sum();
        let copies = (draft.files.len() + draft.subjects.len()).saturating_sub(1);
        if let Err(limit) = self.anchors.repeat(copies.saturating_mul(bytes)) {
            self.report.error(item.at, limit.to_string(), "shorten this item's lists");
            return Draft::default();
        }
        draft
    }

    fn field(&mut self, kind: SectionKind, pair: &Pair<'a>) -> Option<ItemKey> {
        let (fields, _) = item_keys(kind);
        if let Some(field) = words::exact(fields, pair.key) {
            return Some(field);
        }
        let is_like_operation = || words::nearest(<Option<Op>>::WORDS, pair.key).is_some();
        if kind == SectionKind::Filesystem && is_like_operation() {
            return Some(Access(self.operation(pair.key, pair.at)));
        }
        self.key(fields, pair)
    }

    fn note_extension(&mut self, field: ItemKey, Pair { at, key, node }: &Pair<'a>) {
        let what = match (field, &node.value) {
            (Except, _) => "`except`",
            (When, _) => "`when`",
            (Reason, _) => "`reason`",
            (Access(None), _) => "the operation `all`",
            (ItemKey::Op, Form::Text(op)) if words::same(op, "all") => "the operation `all`",
            _ if words::same(key, "type") => return,
            (Access(_) | ItemKey::Op | Subject, Form::List(_)) => "a list inside a rule",
            _ => return,
        };
        self.extension(what, *at);
    }

    fn fill(&mut self, draft: &mut Draft, kind: SectionKind, field: ItemKey, node: &Yaml<'a>) {
        match field {
            Access(op) => {
                for Located { value: path, at } in self.strings(node) {
                    draft.files.push(Located { value: FileRule { op, path }, at });
                }
            }
            ItemKey::Op => {
                for word in self.names(node) {
                    let op = self.operation(&word.value, word.at);
                    if !draft.ops.contains(&op) {
                        draft.ops.push(op);
                    }
                }
            }
            Subject if kind == SectionKind::Capabilities => {
                for name in self.names(node) {
                    draft.subjects.push(self.one_word(name, "a capability name"));
                }
            }
            Subject if kind == SectionKind::Network => {
                for mut url in self.strings(node) {
                    // Markdown's way to write a bare link.
                    if url.value.starts_with('<') && url.value.ends_with('>') {
                        url.value = url.value.trim_matches(['<', '>']).to_owned();
                    }
                    draft.subjects.push(self.one_word(url, "a URL pattern"));
                }
            }
            Subject if matches!(kind, SectionKind::Data | SectionKind::Incidents) => {
                draft.subjects.extend(self.names(node))
            }
            ItemKey::Severity => draft.severity = self.keyword(node).map(|word| word.value),
            Subject => draft.subjects.extend(self.strings(node)),
            Methods => self.methods(draft, node),
            Except => draft.except.extend(self.strings(node).into_iter().map(|s| s.value)),
            When => draft.when = self.condition(node),
            Reason | Detail => draft.text = self.remark(node),
        }
    }

    /// One that is not known is no error: it may be a later weave's, and the rule holds without it.
    fn condition(&mut self, node: &Yaml<'a>) -> Option<Located<Condition>> {
        let word = match &node.value {
            Form::Text(word) => word.trim(),
            _ => "",
        };
        let Some(value) = words::exact(Condition::WORDS, word) else {
            let what = format!("unknown condition {}, so the rule always holds", quote(word));
            self.report.warn(node.at, what, words::suggestion(Condition::WORDS, word));
            return None;
        };
        Some(Located { value, at: node.at })
    }

    /// A rule that is one string: a subject, or a `key: value` that YAML did not see as a map.
    fn lone(&mut self, draft: &mut Draft, kind: SectionKind, item: &Yaml<'a>) {
        let Some(text) = self.text(item) else { return };
        let split = text.split_once(':').or_else(|| text.split_once([' ', '=']));
        let Some((head, mut tail)) = split else {
            return self.fill(draft, kind, Subject, item);
        };
        // `**read:** GLOB` closes its bold after the colon.
        if head.starts_with("**") && !head.ends_with("**") {
            tail = tail.strip_prefix("** ").unwrap_or(tail);
        }
        let unquoted = tail.trim().trim_matches(['"', '\'', '`']).to_owned();
        let value = Yaml { at: item.at, value: Form::Text(unquoted.into()) };
        let is_key = !head.contains(['/', '.', '~']) && text.contains(':');
        if is_key && let Some(field) = words::exact(item_keys(kind).0, head) {
            return self.fill(draft, kind, field, &value);
        }
        let mut ops = operations(head);
        if kind != SectionKind::Filesystem || ops.is_empty() {
            return self.fill(draft, kind, Subject, item);
        }
        // Each gets a copy of the path, and any more than there are would be repeats.
        ops.truncate(<Option<Op>>::WORDS.len());
        let spell = |op: &Option<Op>| quote(&format!("- {}: {}", op.word(), tail.trim()));
        let fix = format!("write {}", ops.iter().map(spell).collect::<Vec<_>>().join(" and "));
        self.report.error(item.at, format!("{} is not `OPERATION: GLOB`", quote(text)), fix);
        for op in ops {
            self.fill(draft, kind, Access(op), &value);
        }
    }

    /// Like a missing operation, an unknown one stands for all, which only a deny is kept with.
    fn operation(&mut self, word: &str, at: Position) -> Option<Op> {
        let meant = || words::nearest(<Option<Op>>::WORDS, word).map(|(_, op)| op);
        self.known_word(word, at).or_else(meant).flatten()
    }

    /// Joins each `path` with each `op`. A path that is denied with no operation is denied for all.
    fn pair_up(&mut self, draft: &mut Draft, at: Position) {
        if draft.subjects.is_empty() && !draft.ops.is_empty() {
            self.report.error(at, "this rule's `op` has no `path`", "add `path: GLOB`");
        }
        for Located { value: path, at } in std::mem::take(&mut draft.subjects) {
            if draft.ops.is_empty() {
                let what = format!("{} has no operation", quote(&path));
                let example = quote(&format!("read: {path}"));
                let fix = format!("write {example}, or name another operation or `all`");
                self.report.error(at, what, fix);
            }
            let ops = if draft.ops.is_empty() { &[None] } else { draft.ops.as_slice() };
            let rule = |&op| Located { value: FileRule { op, path: path.clone() }, at };
            draft.files.extend(ops.iter().map(rule));
        }
    }

    /// Names and URLs hold no space, so the word that looks like one is what was meant.
    fn one_word(&mut self, text: Located<String>, noun: &str) -> Located<String> {
        if !text.value.contains([' ', '\t']) {
            return text;
        }
        let fix = "give each rule its own line, methods in `methods:`, and a remark after `#`";
        self.report.error(text.at, format!("{} is not {noun}", quote(&text.value)), fix);
        let mut parts = text.value.split([' ', '\t']).map(|word| word.trim_end_matches(','));
        let word = parts.clone().find(|word| word.contains("://")).or(parts.next());
        Located { value: word.unwrap_or_default().to_owned(), at: text.at }
    }

    /// No methods means all of them, so a deny with a misspelt one still holds.
    fn methods(&mut self, draft: &mut Draft, node: &Yaml<'a>) {
        let known: Vec<_> = METHODS.split(' ').map(|method| (method, ())).collect();
        let mut every = false;
        for Located { value, at } in self.names(node) {
            let method = value.to_uppercase();
            if matches!(method.as_str(), "*" | "ALL" | "ANY") {
                every = true;
            } else if known.iter().any(|(name, _)| *name == method) {
                draft.methods.push(method);
            } else if let Some((meant, _)) = words::nearest(&known, &method) {
                let what = format!("unknown method {}", quote(&value));
                self.report.error(at, what, format!("did you mean `{meant}`?"));
                draft.methods.push(meant.to_owned());
            } else if method.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                let what = format!("{} is not a usual HTTP method", quote(&value));
                self.report.warn(at, what, "the rule matches only requests that use it");
                draft.methods.push(method);
            } else {
                let what = format!("unknown method {}", quote(&value));
                self.report.error(at, what, "write a list such as `[GET, HEAD]`");
                every = true;
            }
        }
        if every {
            draft.methods.clear();
        }
    }
}

/// The operations in `read/write` and the like, or none if it holds any other word.
fn operations(text: &str) -> Vec<Option<Op>> {
    let named = text.split([',', '/', '|', '+', '&', ' ']).filter(|word| !word.is_empty());
    let ops: Option<Vec<_>> = named.map(|word| words::exact(<Option<Op>>::WORDS, word)).collect();
    ops.unwrap_or_default()
}

pub(super) fn has_unreadable(node: &Yaml<'_>) -> bool {
    match &node.value {
        Form::Unreadable => true,
        Form::Map(entries) => entries.iter().any(|entry| has_unreadable(&entry.node)),
        Form::List(items) => items.iter().any(has_unreadable),
        Form::Empty | Form::Text(_) => false,
    }
}
