//! Requests that delete something on another machine.

use serde_json::Value;

use super::{Shell, Text};
use crate::analysis::sql::{Flavour, Session};
use crate::model::Hazard;
use crate::system::network::is_this_machine;

/// Parts of the URLs at which Supabase, D1, ClickHouse, Neon and Snowflake take SQL.
const SQL_ENDPOINTS: &str = "/database/ :8123 clickhouse /sql /statements";
const SQL_FIELDS: &str = "query sql statement";
/// The usual port of a store that is spoken to over HTTP, and the path that its tables lie below:
/// Elasticsearch, CouchDB, Qdrant, Typesense and Meilisearch.
const STORES: &str = ":9200/ :5984/ :6333/collections/ :8108/collections/ :7700/indexes/";

impl Shell<'_> {
    pub(super) fn note_http_delete(&mut self, url: &Text) {
        if host_of(url).is_some_and(is_this_machine) && names_whole_table(url) {
            self.hazard_of(Hazard::DbDestroy, "HTTP DELETE of a whole index or collection".into());
        }
        self.note_remote_delete("HTTP DELETE", Some(url));
    }

    /// GraphQL and the HTTP interfaces of databases send every change as a POST, so only the body
    /// tells a deletion.
    pub(super) fn note_deleting_body(&mut self, body: &Text, to: Option<&Text>) {
        if body.contains("mutation") && deletes(&body.shown()) {
            self.note_remote_delete("a GraphQL mutation", to);
        }
        let Some(url) = to.filter(|url| url.starts_with("http")) else { return };
        if host_of(url).is_none_or(|host| is_this_machine(host) || is_stand_in(host)) {
            return;
        }
        if url.contains("/_delete_by_query") && body.contains("match_all") {
            self.hazard_of(Hazard::DbDestroy, "a _delete_by_query of every document".to_owned());
        }
        if SQL_ENDPOINTS.split(' ').any(|mark| url.contains(mark)) {
            self.note_statements(body);
        }
    }

    /// `body` is SQL, or JSON with SQL in one of its fields.
    fn note_statements(&mut self, body: &Text) {
        let sql = match serde_json::from_str::<Value>(&body.shown()) {
            Ok(json) => match SQL_FIELDS.split(' ').find_map(|name| json.get(name)?.as_str()) {
                Some(sql) => sql.into(),
                None => return,
            },
            Err(_) => body.clone(),
        };
        let mut session = Session::new(Flavour::Standard, self.overlay.budget);
        if let Err(exceeded) = session.read(&sql) {
            self.passed_limit(exceeded);
        }
        if let Some(what) = session.loss() {
            self.hazard_of(Hazard::DbDestroy, what);
        }
    }

    /// With no URL, it goes to the service that the program is a client of.
    fn note_remote_delete(&mut self, request: &str, url: Option<&Text>) {
        let what = match url.map(host_of) {
            Some(Some(host)) if is_this_machine(host) || is_stand_in(host) => return,
            Some(Some(host)) => format!("{request} to {host}"),
            // In a script, a target of which nothing is known is ignored.
            Some(None) if self.mode.in_file => return,
            _ => request.to_owned(),
        };
        self.hazard_of(Hazard::RemoteDelete, what);
    }
}

fn names_whole_table(url: &Text) -> bool {
    let address = url.before_first('?');
    let mut below = STORES.split(' ').filter_map(|store| address.split_once(store));
    below.any(|(_, name)| !name.is_empty() && !name.trim_end_matches('/').contains('/'))
}

/// The names by which a container or a test reaches a server on this machine.
fn is_stand_in(host: &str) -> bool {
    host.ends_with(".test") || matches!(host, "host.docker.internal" | "testserver")
}

/// The host, if all of it is known.
fn host_of(url: &Text) -> Option<&str> {
    let (_, rest) = url.start().split_once("://")?;
    let authority = rest.split(['/', '?', '#']).next()?;
    let is_whole = url.is_known() || authority.len() < rest.len();
    let address = authority.rsplit('@').next()?;
    let (host, has_port) = match address.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => (host, true),
        Some(_) if !address.ends_with(']') => return None,
        _ => (address, false),
    };
    // Before a gap, a colon may also start a password.
    if is_whole || (has_port && is_this_machine(host)) { Some(host) } else { None }
}

/// Whether `{"query": "mutation ..."}` or `query=mutation ...` calls a field that deletes.
fn deletes(body: &str) -> bool {
    let is_request = body.trim_start().starts_with('{') || body.starts_with("query=");
    let Some((_, value)) = body.split_once("query") else { return false };
    let document = value.replace("\\n", " ");
    let document = document.trim_start_matches(|c: char| "\"':=".contains(c) || c.is_whitespace());
    let Some((_, fields)) = document.strip_prefix("mutation").and_then(|it| it.split_once('{'))
    else {
        return false;
    };
    let mut called = fields.split_inclusive('(').filter_map(|before| {
        let before = before.strip_suffix('(')?.trim_end();
        before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().map(str::to_lowercase)
    });
    is_request && called.any(|field| field.contains("delete") || field.contains("destroy"))
}
