//! URLs in one spelling, and the patterns that match their parts.

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::glob::{Glob, is_literal};
use crate::model::{Gap, Sketch};

/// A parsed URL, less everything that does not change where it leads.
#[derive(Debug, Clone)]
pub(crate) struct Endpoint {
    scheme: String,
    pub(crate) host: String,
    /// Empty where the scheme has no usual one.
    port: Sketch,
    path: Sketch,
    query: Option<Sketch>,
}

impl Endpoint {
    /// A URL with no scheme is taken as `https`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let url = match Url::parse(text) {
            Ok(url) if url.has_host() => url,
            _ if text.contains("://") => return None,
            _ => Url::parse(&format!("https://{text}")).ok()?,
        };
        let usual_port = default_port(url.scheme());
        Some(Self {
            scheme: url.scheme().to_owned(),
            host: canonical_host(url.host_str()?),
            port: url.port().map_or(usual_port.into(), |port| port.to_string().into()),
            path: if url.path().is_empty() { "/".into() } else { decode(url.path()).into() },
            query: url.query().map(|query| decode(query).into()),
        })
    }

    /// A URL that is only known to start like this; `None` if that leaves the host open.
    pub(crate) fn parse_start(start: &str) -> Option<Self> {
        let after_scheme = start.split_once("://").map_or(start, |(_, rest)| rest);
        if after_scheme.contains('#') {
            Self::parse(start)
        } else if after_scheme.contains('?') {
            let url = Self::parse(start)?;
            Some(Self { query: Some(url.query?.and(Gap::Any)), ..url })
        } else if after_scheme.contains('/') {
            // The last name is not whole, so a `..` there climbs nowhere.
            let (dir, name) = start.split_at(start.rfind(['/', '\\'])? + 1);
            let url = Self::parse(dir)?;
            Some(Self { path: url.path.and(decode(name)).and(Gap::Any), ..url })
        } else {
            let url = Self::parse(start.strip_suffix(':')?)?;
            Some(Self { port: Sketch::unknown(), path: url.path.and(Gap::Any), ..url })
        }
    }

    pub(crate) fn is_http(&self) -> bool {
        matches!(self.scheme.as_str(), "http" | "https")
    }

    /// Whether a client could connect to `port` for this URL.
    pub(crate) fn may_use_port(&self, port: u16) -> bool {
        self.port.known().is_none_or(|own| own.is_empty() || own == port.to_string())
    }

    /// For people to read. User-info and the query are left out, since secrets travel there.
    pub(crate) fn display(&self) -> String {
        let query = if self.query.is_some() { "?…" } else { "" };
        self.origin().and(&self.path).and(query).shown()
    }

    /// Scheme, host and any unusual port.
    pub(crate) fn origin(&self) -> Sketch {
        let origin = Sketch::from(format!("{}://{}", self.scheme, self.host));
        if self.has_usual_port() { origin } else { origin.and(":").and(&self.port) }
    }

    fn has_usual_port(&self) -> bool {
        self.port == default_port(&self.scheme)
    }

    /// The path and any query.
    fn target(&self) -> Sketch {
        match &self.query {
            Some(query) => self.path.clone().and("?").and(query),
            None => self.path.clone(),
        }
    }

    /// The path as a server that decodes first and merges slashes would take it.
    fn lax_path(&self) -> Sketch {
        let decoded = self.path.map_runs(|run| percent_decode_str(run).decode_utf8_lossy().into());
        let mut names = Vec::new();
        for name in decoded.split('/') {
            match name.known() {
                Some("" | ".") => {}
                Some("..") => drop(names.pop()),
                _ => names.push(name),
            }
        }
        Sketch::from("/").and(Sketch::joined(&names, "/"))
    }
}

const SCHEMES: &str = "http https ws wss ftp ssh sftp git";

fn default_port(scheme: &str) -> &'static str {
    match scheme {
        "http" | "ws" => "80",
        "https" | "wss" => "443",
        "ftp" => "21",
        "ssh" | "sftp" => "22",
        "git" => "9418",
        _ => "",
    }
}

fn canonical_host(host: &str) -> String {
    let host = host.trim_end_matches('.');
    match Host::parse(host) {
        Ok(Host::Ipv6(address)) => {
            address.to_ipv4_mapped().map_or_else(|| format!("[{address}]"), |v4| v4.to_string())
        }
        Ok(parsed) => parsed.to_string(),
        Err(_) => host.to_lowercase(),
    }
}

/// Undoes percent-encoding, but for the characters that would then mean something else.
fn decode(text: &str) -> String {
    let kept =
        [("%25", "%2525"), ("%2f", "%252F"), ("%2F", "%252F"), ("%3f", "%253F"), ("%3F", "%253F")];
    if !text.contains('%') {
        return text.to_owned();
    }
    let guarded = kept.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    percent_decode_str(&guarded).decode_utf8_lossy().into_owned()
}

#[derive(Debug, Clone)]
pub(crate) struct UrlPattern {
    scheme: Option<Glob>,
    host: Glob,
    port: Option<Glob>,
    /// `None` is the whole host.
    path: Option<Glob>,
    /// `**.exe` says neither host nor path, so it may match the end of either.
    loose: bool,
}

impl UrlPattern {
    /// The error says why the pattern can match nothing.
    pub(crate) fn new(text: &str) -> Result<Self, &'static str> {
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains('/') => (Some(scheme), rest),
            _ => (None, text),
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let authority = authority.rsplit('@').next().unwrap_or(authority);
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.contains(']') => (host, Some(port)),
            _ => (authority, None),
        };
        let is_port = |port: &str| {
            !port.is_empty() && port.chars().all(|c| c.is_ascii_digit() || "*?".contains(c))
        };
        if host.is_empty() {
            return Err("it names no host");
        } else if host.contains(char::is_whitespace) {
            return Err("its host holds a space");
        } else if !port.is_none_or(is_port) {
            return Err("its port is not a number");
        }
        let host = canonical_host_pattern(host);
        Ok(Self {
            loose: path.is_empty() && host.starts_with("**"),
            scheme: scheme.map(|scheme| Glob::new(scheme.to_lowercase())),
            port: port.map(Glob::new),
            path: match path {
                "" | "/**" => None,
                // `**/admin/**` leaves the start of the path open too.
                _ if host == "**" => Some(Glob::new(format!("/**{}", decode(path)))),
                _ => Some(Glob::new(decode(path))),
            },
            host: Glob::new(host),
        })
    }

    /// The narrow reading, for an allow rule or an exception to a deny.
    pub(crate) fn admits(&self, url: &Endpoint) -> bool {
        let path_matches = |glob: &Glob| match url.query {
            None => glob.matches_all(&url.path),
            // The query must not be able to stand in for a part of the path.
            Some(_) if glob.text().contains('?') && glob.matches_all(&url.target()) => true,
            Some(_) => glob.text().ends_with('*') && glob.matches_all(&url.path),
        };
        self.host_matches(url)
            && self.service_matches(url)
            && self.path.as_ref().is_none_or(path_matches)
    }

    /// The wide reading, for a deny or approval rule.
    pub(crate) fn forbids(&self, url: &Endpoint) -> bool {
        if !self.host_matches(url) {
            return false;
        }
        match &self.path {
            Some(glob) => {
                let readings = [&url.path, &url.lax_path(), &url.target()];
                self.service_matches(url) && readings.iter().any(|path| glob.matches_all(path))
            }
            // `http://**` is about the scheme; any other whole host is about the host.
            None if matches!(self.host.text(), "*" | "**") => self.service_matches(url),
            None => self.stated_port_matches(url),
        }
    }

    /// Whether it could match `url`, which ends in an unknown part.
    pub(crate) fn could_match(&self, url: &Endpoint) -> bool {
        let path_agrees = |glob: &Glob| glob.starts_like(url.target().start());
        self.loose || (self.host_matches(url) && self.path.as_ref().is_none_or(path_agrees))
    }

    /// Whether it [admits](Self::admits) some request to this port of `host`, or to any port.
    pub(crate) fn takes_some_of(&self, host: &str, port: Option<u16>) -> bool {
        let takes = |port: u16| match &self.port {
            Some(stated) => stated.matches(&port.to_string()),
            None => self.host.text().ends_with('*') || self.has_scheme_for(port).unwrap_or(true),
        };
        self.host.matches(host) && port.is_none_or(takes)
    }

    /// Whether it [forbids](Self::forbids) every request to this port of `host`, or to all ports.
    pub(crate) fn takes_all_of(&self, host: &str, port: Option<u16>) -> bool {
        let is_about_scheme = self.scheme.is_some() && matches!(self.host.text(), "*" | "**");
        let takes_port = match (&self.port, port) {
            (Some(stated), Some(port)) => stated.matches(&port.to_string()),
            (Some(stated), None) => matches!(stated.text(), "*" | "**"),
            (None, Some(port)) if is_about_scheme => self.has_scheme_for(port) == Some(true),
            (None, _) => !is_about_scheme,
        };
        self.path.is_none() && self.host.matches(host) && takes_port
    }

    /// Whether `port` is the usual one of its scheme; `None` if it has no scheme with a usual port.
    fn has_scheme_for(&self, port: u16) -> Option<bool> {
        let own = self.scheme.as_ref()?;
        let schemes = SCHEMES.split(' ').filter(|scheme| own.matches(scheme));
        schemes.map(|scheme| default_port(scheme) == port.to_string()).max()
    }

    fn host_matches(&self, url: &Endpoint) -> bool {
        self.host.matches(&url.host)
            || (self.loose && self.host.matches_all(&Sketch::from(&*url.host).and(&url.path)))
    }

    fn stated_port_matches(&self, url: &Endpoint) -> bool {
        self.port.as_ref().is_none_or(|glob| glob.matches_all(&url.port))
    }

    fn service_matches(&self, url: &Endpoint) -> bool {
        let any_port =
            self.scheme.is_none() || self.port.is_some() || self.host.text().ends_with('*');
        self.scheme.as_ref().is_none_or(|glob| glob.matches(&url.scheme))
            && self.stated_port_matches(url)
            && (any_port || url.has_usual_port())
    }
}

fn canonical_host_pattern(host: &str) -> String {
    if is_literal(host) {
        return canonical_host(host);
    }
    let label = |label: &str| {
        let is_international = is_literal(label) && !label.is_ascii();
        if is_international { canonical_host(label) } else { label.to_lowercase() }
    };
    host.trim_end_matches('.').split('.').map(label).collect::<Vec<_>>().join(".")
}
