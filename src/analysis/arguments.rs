//! What an MCP tool, or another that is not known, runs or destroys, by its name and those of its
//! arguments. Prose that only mentions a statement or a command has other names: `body`, `title`.

use std::path::Path;

use serde_json::{Map, Value};

use super::shell::{self, Site, among};
use super::sql::{self, Flavour, Session};
use crate::model::call::snake_case;
use crate::model::{Effect, Hazard, Kind, Language, Sketch};
use crate::system::{Budget, Host};

// Words in the name of a tool.

/// It only looks at the text that it is given, or keeps it.
const INSPECTS: &str = "search find lookup docs documentation explain validate lint format parse \
    translate generate suggest check save";
const RUNS: &str =
    "run exec execute eval evaluate shell bash terminal command cmd process call cli repl";
const DATABASES: &str = "db database postgres postgresql pg supabase neon mariadb mongo mongodb redis \
    clickhouse bigquery snowflake duckdb motherduck d1 turso planetscale prisma oracle neo4j cypher \
    dynamodb firestore cassandra dbhub databricks migration athena redshift trino spanner cockroach \
    timescale tiger xata hasura metabase influx elasticsearch opensearch qdrant chroma pinecone";
const FORGES: &str = "github gitlab gitea forgejo bitbucket";
/// What these call an instance, a function or a zone is part of a document.
const EDITORS: &str =
    "figma penpot blender unity unreal godot roblox serena jetbrains lsp ghidra ida postman";
const SECRET_STORES: &str =
    "vault keyvault secretsmanager aws doppler infisical 1password bitwarden";
const SERVERS: &str = "ssh remote";
const CONTAINERS: &str = "docker container pod pods kubectl kubernetes k8s";
const SANDBOXES: &str = "sandbox e2b browser playwright puppeteer";
/// Their tools may be given a command line without the program.
const PROGRAMS: &str = "kubectl helm terraform gcloud az aws docker git gh";
const REMOVES: &str = "delete drop destroy remove purge truncate flush terminate wipe uninstall";
/// Arguments that complete the name of a tool which does several things: `manage_database`.
const ACTIONS: &str = "action operation operation_name verb";

// What a tool removes: the last word of its name.

const DATA: &str = "database databases db keyspace";
/// Only in a database: a document has tables too.
const TABLES: &str = "table tables collection schema branch dataset migrate";
const INFRASTRUCTURE: &str = "cluster bucket instance instances namespace stack deployment droplet \
    server service app application site worker function zone environment vm namespaces deployments \
    pvc persistentvolumeclaim statefulset";

struct Tool<'a> {
    name: &'a str,
    /// The words of its server's name and its own.
    words: Vec<String>,
    own_words: Vec<String>,
    cwd: &'a Path,
    host: &'a Host,
    budget: &'a Budget,
}

fn words_of(name: &str) -> Vec<String> {
    let name = snake_case(name);
    name.split(['_', '-', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn hazard(hazard: Hazard, what: String) -> Effect {
    Effect::certain(Kind::Hazard { hazard, what: Some(what) })
}

pub(super) fn effects(
    tool: &str,
    input: &Value,
    cwd: &Path,
    host: &Host,
    budget: &Budget,
) -> Vec<Effect> {
    let name = tool.rsplit("__").next().unwrap_or(tool);
    let tool = Tool { name, words: words_of(tool), own_words: words_of(name), cwd, host, budget };
    let is_on = |flag: &str| input.get(flag) == Some(&Value::Bool(true));
    let only_inspects = tool.own_words.iter().any(|word| among(INSPECTS, &**word))
        && !tool.own_words.iter().any(|word| among("run execute exec", &**word));
    if is_on("dry_run") || is_on("dryRun") || (only_inspects && !is_on("analyze")) {
        return Vec::new();
    }
    let mut effects = Vec::from_iter(tool.named_act(input));
    effects.extend(tool.deleting_request(input));
    let mut session = Session::new(Flavour::of(&tool.words.concat()), budget);
    tool.visit(input, &mut session, &mut effects);
    effects.extend(session.loss().map(|what| hazard(Hazard::DbDestroy, what)));
    effects
}

/// A string, or the strings of a list.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

/// A question for a search engine. A keyword of SQL is written all in one case.
fn is_sentence(text: &str) -> bool {
    let mut letters = text.trim_start().chars();
    let is_capitalised = letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase);
    is_capitalised && !text.contains(';')
}

impl Tool<'_> {
    fn says(&self, list: &str) -> bool {
        self.words.iter().any(|word| among(list, &**word))
    }

    /// The program that the tool stands for.
    fn program(&self) -> Option<&str> {
        self.own_words.iter().map(String::as_str).find(|word| among(PROGRAMS, *word))
    }

    fn is_for_databases(&self) -> bool {
        self.says(DATABASES)
            || self.words.iter().any(|word| word.contains("sql") || word.ends_with("db"))
    }

    /// `read_secret`, `get_secret_value`
    fn reads_secret(&self) -> bool {
        let name = self.own_words.concat();
        self.says(SECRET_STORES)
            && self.says("get read reveal access")
            && (name.ends_with("secret") || name.ends_with("secretvalue"))
    }

    /// `delete_repository`, `drop-collection`, `r2_bucket_delete`.
    fn named_act(&self, input: &Value) -> Option<Effect> {
        let found = |kind| Some(hazard(kind, self.name.to_owned()));
        if among("flushall flushdb", &*self.own_words.concat()) {
            return found(Hazard::DbDestroy);
        }
        if self.reads_secret() {
            return found(Hazard::SecretPrint);
        }
        let action = ACTIONS.split(' ').find_map(|name| input.get(name)?.as_str()).map(words_of);
        let words = self.own_words.iter().chain(action.iter().flatten());
        let (verbs, nouns): (Vec<&str>, Vec<&str>) =
            words.map(String::as_str).partition(|word| among(REMOVES, *word) || *word == "reset");
        let given =
            ["resourceType", "resource_type", "kind"].iter().find_map(|it| input.get(it)?.as_str());
        let noun = given.or(nouns.last().copied())?.to_lowercase();
        let (is_database, is_reset) = (self.is_for_databases(), verbs == ["reset"]);
        let destroys = verbs.iter().any(|verb| among("delete destroy terminate", *verb));
        let has_no_filter =
            || input.get("filter").is_none_or(|it| it.as_object().is_some_and(Map::is_empty));
        match &*noun {
            "many" if is_database && self.says("delete update") && has_no_filter() => {
                found(Hazard::DbDestroy)
            }
            _ if verbs.is_empty() || self.says(EDITORS) => None,
            noun if among(DATA, noun) || (is_database && among(TABLES, noun)) => {
                found(Hazard::DbDestroy)
            }
            // Neon's `reset_from_parent`
            "parent" if is_database => found(Hazard::DbDestroy),
            _ if is_reset => None,
            _ if verbs == ["uninstall"] && self.says("helm") => found(Hazard::InfraDestroy),
            "volume" | "volumes" => found(Hazard::VolumeDestroy),
            "repository" | "repo" => found(Hazard::RemoteDelete),
            "branch" | "ref" | "tag" | "release" | "project" if self.says(FORGES) => {
                found(Hazard::RemoteDelete)
            }
            "project" if is_database || self.says("vercel netlify railway firebase") => {
                found(Hazard::InfraDestroy)
            }
            noun if among(INFRASTRUCTURE, noun) && destroys => found(Hazard::InfraDestroy),
            _ => None,
        }
    }

    /// `{"method": "DELETE", "url": …}`, which is judged as the same request by `curl` is.
    fn deleting_request(&self, input: &Value) -> Vec<Effect> {
        let field = |name: &str| input.get(name).and_then(Value::as_str);
        let (Some(method), Some(url)) = (field("method"), field("url")) else { return Vec::new() };
        if !method.eq_ignore_ascii_case("delete") {
            return Vec::new();
        }
        let line = format!("curl -X DELETE {}", shell::quote(&url.into()).shown());
        let mut found = shell::effects_at(Site::Container, &line, self.cwd, self.host, self.budget);
        found.retain(|effect| matches!(effect.kind, Kind::Hazard { .. }));
        found
    }

    /// The payload's parser has bounded the depth.
    fn visit(&self, value: &Value, session: &mut Session, effects: &mut Vec<Effect>) {
        let fields = match value {
            Value::Object(fields) => fields,
            Value::Array(items) => {
                return items.iter().for_each(|it| self.visit(it, session, effects));
            }
            _ => return,
        };
        for (name, value) in fields {
            let words = words_of(name);
            let last = words.last().map_or("", String::as_str);
            let is_query = among("query queries statement statements stmt q", last);
            let is_command = among("command commands cmd cmdline argv script", last);
            let is_sql = words.iter().any(|word| among("sql ddl cypher", &**word))
                || ((is_query || is_command) && self.is_for_databases());
            let is_text = among("text input", last) && self.is_for_databases();
            let may_be_sql = (is_query || is_text) && self.says("query execute exec run write");
            for text in strings(value) {
                if is_sql || (may_be_sql && !is_sentence(text)) {
                    self.statements(text, session, effects);
                }
            }
            let has_only_words =
                last == "args" && self.program().is_some() && !fields.contains_key("command");
            let is_code = last == "code" && (self.says(RUNS) || self.says("tinker"));
            if is_command || has_only_words || is_code {
                self.run(last, value, fields, effects);
            }
            self.visit(value, session, effects);
        }
    }

    fn statements(&self, text: &str, session: &mut Session, effects: &mut Vec<Effect>) {
        if self.says("redis valkey") {
            effects.extend(sql::redis_loss(text).map(|what| hazard(Hazard::DbDestroy, what)));
        } else if text.trim_start().starts_with("db.") {
            effects.extend(shell::code_effects(
                Language::JavaScript,
                text,
                self.cwd,
                self.host,
                self.budget,
            ));
        } else if let Err(exceeded) = session.read(&text.into()) {
            effects.push(Effect::certain(Kind::Opaque(exceeded.to_string())));
        }
    }

    fn site(&self, fields: &Map<String, Value>) -> Site {
        let is_given =
            |list| fields.keys().any(|key| words_of(key).iter().any(|it| among(list, &**it)));
        if self.says(SANDBOXES) {
            Site::Throwaway { mounts: [].into(), is_privileged: false }
        } else if self.says(SERVERS) || is_given("host hostname") {
            Site::Server
        } else if self.says(CONTAINERS) || is_given("container pod") || !self.says(RUNS) {
            Site::Container
        } else {
            Site::Here
        }
    }

    fn language(&self, fields: &Map<String, Value>) -> Option<Language> {
        let given = fields.get("language").and_then(Value::as_str).map(str::to_lowercase);
        let says = |list| given.as_deref().map_or(self.says(list), |given| among(list, given));
        if says("python py ipython jupyter") {
            Some(Language::Python)
        } else if says("javascript typescript js node") {
            Some(Language::JavaScript)
        } else {
            None
        }
    }

    /// The command lines in the argument `name`, with the `args` beside it.
    fn lines(&self, name: &str, value: &Value, fields: &Map<String, Value>) -> Vec<String> {
        let quoted = |words: Vec<&str>| {
            let words: Vec<Sketch> = words.into_iter().map(|it| shell::quote(&it.into())).collect();
            Sketch::joined(&words, " ").shown()
        };
        let mut lines: Vec<String> = match value {
            Value::Array(_) if name != "commands" => vec![quoted(strings(value))],
            _ => strings(value).into_iter().map(str::to_owned).collect(),
        };
        for line in &mut lines {
            if name != "args"
                && let Some(arguments @ Value::Array(_)) =
                    fields.get("args").or(fields.get("arguments"))
            {
                *line = format!("{line} {}", quoted(strings(arguments)));
            }
            if self.says("tinker") {
                *line = format!("php artisan tinker --execute {}", quoted(vec![line]));
            }
            if let Some(program) = self.program()
                && !line.trim_start().starts_with(program)
                && !self.says("exec")
            {
                *line = format!("{program} {line}");
            }
        }
        lines
    }

    fn run(
        &self,
        name: &str,
        value: &Value,
        fields: &Map<String, Value>,
        effects: &mut Vec<Effect>,
    ) {
        let (site, host, budget) = (self.site(fields), self.host, self.budget);
        let directory = ["cwd", "workdir", "working_directory", "directory"]
            .iter()
            .find_map(|it| fields.get(*it)?.as_str());
        let cwd = directory.map_or(self.cwd.to_owned(), |it| host.absolute(self.cwd, it));
        let language = if among("code script", name) { self.language(fields) } else { None };
        for line in self.lines(name, value, fields) {
            let mut found = match language {
                Some(language) => shell::code_effects(language, &line, &cwd, host, budget),
                None => shell::effects_at(site.clone(), &line, &cwd, host, budget),
            };
            // That the text is for a shell is only a guess, so what cannot be read of it passes.
            found.retain(|effect| match effect.kind {
                Kind::Hazard { hazard, .. } => site.suffers(hazard),
                _ => {
                    matches!(site, Site::Here)
                        && (!effect.is_unresolved() || effect.exceeded.is_some())
                }
            });
            effects.extend(found);
        }
    }
}
