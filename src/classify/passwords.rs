//! Passwords in text that has no commands and words to go by: headers, URLs, SQL, code and
//! settings. All of these are guesses.

use std::ops::Range;

use memchr::memrchr;

use super::context::{is_quote, is_secret_name, literal};
use super::{Bytes, is_url_safe, listed};
use crate::system::limits::classify::{GUESSED_BYTES, NAME_BYTES, STATEMENT_REACH};

/// A variable with one of these among the parts of its name holds a secret,
const TELLING_PARTS: &str = "SECRET PASSWORD PASSWD PASSPHRASE TOKEN";
/// unless its last part says that it is only about one.
const ABOUT: &str = "FILE PATH DIR URL URI ENDPOINT NAME ID ARN TYPE LENGTH LIMIT COUNT TTL EXPIRY \
    HEADER ENABLED REQUIRED";
/// Last parts that tell by themselves.
const TELLING_ENDS: &str = "PW PASS PAT SSHPASS DBPASS PGPASS";
/// Options that start so are switches: `--no-password`.
const SWITCHES: &str = "no ask with show use prompt skip";
/// What takes a name and then a password, in code.
const LOGINS: &str = "auth login BasicAuth HTTPBasicAuth HTTPDigestAuth";

/// Whether this is an option that takes no value, whatever its name ends in.
pub(super) fn is_switch(name: &[u8]) -> bool {
    let first = name.strip_prefix(b"--").and_then(|rest| rest.split(|b| *b == b'-').next());
    first.is_some_and(|first| listed(SWITCHES, first))
}

/// Whether a variable, an option or a setting of this name holds a secret.
pub(super) fn is_telling(name: &[u8]) -> bool {
    (is_secret_name(name) && !is_switch(name)) || is_telling_variable(name)
}

fn is_telling_variable(name: &[u8]) -> bool {
    let mut parts = name.rsplit(|b| *b == b'_');
    let (Some(last), false) = (parts.next(), name.iter().any(u8::is_ascii_lowercase)) else {
        return name.eq_ignore_ascii_case(b"secret_key_base");
    };
    listed(TELLING_ENDS, last)
        || (!listed(ABOUT, last) && parts.any(|it| listed(TELLING_PARTS, it)))
}

/// The password that `word` leads to.
pub(super) fn after_word(text: Bytes, word: &Range<usize>) -> Option<Range<usize>> {
    let spelled = text.slice(word.clone());
    let is = |known: &str| spelled.eq_ignore_ascii_case(known.as_bytes());
    match text.at(word.end) {
        // OpenSSL's `pass:WORD`.
        b':' if spelled == b"pass" => literal(text, word.end + 1),
        b':' | b'"' | b'\'' | b'\\' if is("authorization") => after_scheme(text, word.end),
        b'>' if is_secret_name(spelled) => element(text, word.end + 1),
        b' ' | b'\n' if is("identified") => identified(text, word),
        b' ' | b'(' if is("password") => sql_password(text, word).or_else(|| netrc(text, word)),
        b'(' if listed(LOGINS, spelled) => second_argument(text, word.end + 1),
        b'=' if spelled == b"auth" && text.at(word.end + 1) == b'(' => {
            second_argument(text, word.end + 2)
        }
        b'=' | b':' | b'"' | b'\'' => named(text, word),
        _ => None,
    }
}

/// The password that the colon at `at` leads to.
pub(super) fn after_colon(text: Bytes, at: usize) -> Option<Range<usize>> {
    if text.has(at, "://") { in_url(text, at) } else { pgpass(text, at) }
}

fn blanks(text: Bytes, at: usize) -> usize {
    text.run(at, NAME_BYTES, |b| b.is_ascii_whitespace())
}

/// The word that starts at `at`, after any blanks.
fn next_word(text: Bytes, at: usize) -> Range<usize> {
    let start = blanks(text, at);
    start..text.run(start, NAME_BYTES, is_url_safe)
}

/// What stands in quotes at `at`. A shell may need several marks to give one.
fn in_quotes(text: Bytes, at: usize) -> Option<Range<usize>> {
    let start = text.run(at, 5, is_quote);
    if start > at { literal(text, start) } else { None }
}

/// Where the value starts after a name that ends at `end`.
fn after_sign(text: Bytes, end: usize) -> Option<usize> {
    let sign = text.run(end, 2, is_quote);
    let start = match (text.at(sign), text.at(sign + 1)) {
        (b'=' | b':', b'=' | b':') => return None,
        (b'=', _) => sign + 1,
        (b':', _) => text.run(sign + 1, NAME_BYTES, |b| b == b' '),
        _ => return None,
    };
    Some(text.run(start, 2, is_quote))
}

/// Names that are too weak a sign to stop a call: `SECRET_KEY_BASE`, `X-Functions-Key`.
fn named(text: Bytes, word: &Range<usize>) -> Option<Range<usize>> {
    let start = after_sign(text, word.end)?;
    let name = text.slice(text.run_back(word.start, NAME_BYTES, is_url_safe)..word.end);
    let is_header = text.slice(word.clone()) == b"Key" || name.starts_with(b"x-");
    let is_key = is_header
        && name.to_ascii_lowercase().ends_with(b"-key")
        && !name.ends_with(b"Idempotency-Key");
    // A test runner prints `PASS: name`.
    let is_set = name.contains(&b'_') || text.at(word.end) == b'=';
    if is_secret_name(name) || !(is_key || (is_set && is_telling_variable(name))) {
        return None;
    }
    literal(text, start)
}

/// `Authorization: SCHEME WORD`. The common schemes are judged where they stand.
fn after_scheme(text: Bytes, end: usize) -> Option<Range<usize>> {
    let scheme = next_word(text, after_sign(text, end)?);
    let is_common = [&b"Bearer"[..], b"Basic", b"token"].contains(&text.slice(scheme.clone()));
    if is_common || text.at(scheme.end) != b' ' || text.at(scheme.end + 1) == b'-' {
        return None;
    }
    // Without a scheme, the first word is the secret.
    let is_scheme = text.slice(scheme.clone()).iter().all(u8::is_ascii_alphabetic);
    match literal(text, scheme.end + 1) {
        Some(value) if is_scheme => Some(value),
        Some(value) => Some(scheme.start..value.end),
        None => None,
    }
}

/// `<password>WORD</password>`
fn element(text: Bytes, start: usize) -> Option<Range<usize>> {
    let end = text.run(start, GUESSED_BYTES, |b| !b"<>\n".contains(&b));
    let is_value = end > start && !b"${".contains(&text.at(start));
    if is_value && text.has(end, "</") { Some(start..end) } else { None }
}

/// `IDENTIFIED [WITH plugin] BY 'WORD'`
fn identified(text: Bytes, word: &Range<usize>) -> Option<Range<usize>> {
    let mut next = next_word(text, word.end);
    if listed("with via", text.slice(next.clone())) {
        let plugin = text.run(blanks(text, next.end), NAME_BYTES, |b| b.is_ascii_graphic());
        next = next_word(text, plugin);
    }
    if !listed("by as using", text.slice(next.clone())) {
        return None;
    }
    let start = blanks(text, next.end);
    if is_quote(text.at(start)) {
        return in_quotes(text, start);
    }
    // Oracle takes it bare, and so does prose.
    let before = text.slice(word.start.saturating_sub(STATEMENT_REACH)..word.start);
    let mut earlier = before.rsplit(|b| !b.is_ascii_alphabetic());
    let is_statement = earlier.any(|word| listed("create alter grant", word));
    let is_keyword = listed("password random", text.slice(next_word(text, start)));
    if is_statement && !is_keyword { literal(text, start) } else { None }
}

/// `PASSWORD 'WORD'`, `PASSWORD('WORD')` and `PASSWORD FOR name = 'WORD'`.
fn sql_password(text: Bytes, word: &Range<usize>) -> Option<Range<usize>> {
    let mut start = word.end + 1;
    let next = next_word(text, word.end);
    if listed("for", text.slice(next.clone())) {
        let sign = text.run(next.end, STATEMENT_REACH, |b| !b"=;\n".contains(&b));
        if text.at(sign) != b'=' {
            return None;
        }
        start = blanks(text, sign + 1);
    }
    if text.at(start) == b'\'' { in_quotes(text, start) } else { None }
}

/// `login NAME password WORD`
fn netrc(text: Bytes, word: &Range<usize>) -> Option<Range<usize>> {
    let before = text.slice(word.start.saturating_sub(STATEMENT_REACH)..word.start);
    let earlier = before.rsplit(|b| b.is_ascii_whitespace() || is_quote(*b));
    let mut earlier = earlier.filter(|word| !word.is_empty()).skip(1);
    // In a format string, the `n` of a line break clings to the word.
    let is_entry = earlier.next()?.ends_with(b"login")
        && earlier.take(2).any(|word| word.ends_with(b"machine") || word == b"default");
    if is_entry { literal(text, word.end + 1) } else { None }
}

/// `("name", "WORD")`
fn second_argument(text: Bytes, start: usize) -> Option<Range<usize>> {
    let comma = text.run(start, STATEMENT_REACH, |b| !b",()\n".contains(&b));
    if text.at(comma) == b',' { in_quotes(text, blanks(text, comma + 1)) } else { None }
}

/// `https://TOKEN@host`, and a password with a `/`, `?` or `#` that is not escaped.
fn in_url(text: Bytes, colon: usize) -> Option<Range<usize>> {
    let inside = |b: u8| b.is_ascii_graphic() && !b"\\\"'`<>".contains(&b);
    let start = colon + 3;
    let name_end = text.run(start, GUESSED_BYTES, |b| inside(b) && !b":/@?#".contains(&b));
    let name = text.slice(start..name_end);
    let is_variable = |value: &[u8]| value.first().is_none_or(|b| b"${[*%".contains(b));
    if text.at(name_end) == b'@'
        || text.has(name_end, ":@")
        || text.has(name_end, ":x-oauth-basic@")
    {
        let is_web =
            text.slice(0..colon).ends_with(b"http") || text.slice(0..colon).ends_with(b"https");
        let is_token = is_web && !is_variable(name) && name != b"git";
        return if is_token { Some(start..name_end) } else { None };
    }
    let port_end = text.run(name_end + 1, 5, |b| b.is_ascii_digit());
    let is_port = port_end > name_end + 1 && !text.at(port_end).is_ascii_alphanumeric();
    if text.at(name_end) != b':' || is_port || name.starts_with(b"[") {
        return None;
    }
    let first = text.run(name_end, STATEMENT_REACH, |b| inside(b) && b != b'@');
    let host_end = text.run(first, STATEMENT_REACH, |b| inside(b) && !b"/?#".contains(&b));
    let end = first + memrchr(b'@', text.slice(first..host_end))?;
    if is_variable(text.slice(name_end + 1..end)) { None } else { Some(name_end + 1..end) }
}

/// `host:port:database:user:WORD`, for the colon after the host.
fn pgpass(text: Bytes, colon: usize) -> Option<Range<usize>> {
    let mut end = text.run(colon + 1, 5, |b| b.is_ascii_digit() || b == b'*');
    if end < colon + 5 && text.slice(colon + 1..end) != b"*" {
        return None;
    }
    let in_field = |b: u8| is_url_safe(b) || b".*@".contains(&b);
    for _ in ["database", "user"] {
        let field = end + 1..text.run(end + 1, NAME_BYTES, in_field);
        if text.at(end) != b':' || field.is_empty() {
            return None;
        }
        end = field.end;
    }
    let host = text.run_back(colon, STATEMENT_REACH, in_field);
    if text.at(end) != b':' || host == colon || text.before(host, 1) == b':' {
        return None;
    }
    // An IPv6 address has more groups, all of them hexadecimal.
    let password = literal(text, end + 1)?;
    let is_address =
        text.slice(host..password.end).iter().all(|b| b.is_ascii_hexdigit() || *b == b':');
    if is_address { None } else { Some(password) }
}
