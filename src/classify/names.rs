//! What the name of a variable or setting says of its value.

use super::{context, listed};

/// Words that say that a value is made to be handed out.
const PUBLIC: &str = "public pub publishable anon";
/// A name that ends in one of these is about a secret, and does not hold it.
const ABOUT: &str = "file path dir url uri name names id ids type length len size count ttl expiry \
    expires expiration lifetime timeout limit header prefix enabled required endpoint host port \
    user username provider method mode version region arn sock domain algorithm alg helper store \
    backend format seconds minutes hours days sha hash commit bucket";
/// What a key is the key of, where it opens nothing.
const PLAIN_KEYS: &str = "site cache sort partition primary foreign hash range idempotency object s3 \
    gpg project state routing row map lookup translation";
/// A key of one of these is as often a name or a path as a secret.
const DOUBTFUL_KEYS: &str = "storage cookie session ssh host tls";
const PLAIN_TOKENS: &str = "max min page next csrf xsrf bos eos pad unk sep cls mask";
/// Kubernetes gives these secrets by name.
const NAMED_SECRETS: &str = "existing tls pull";
/// Any word of a name that ends like this hints at a secret.
const HINTING_ENDS: &str = "password passwd passphrase secret token apikey authkey privatekey";
/// These only do as whole words.
const HINTING_WORDS: &str = "key credential credentials";
const HINTING_LAST: &str = "pass pw pwd auth pat dsn cookie salt pepper jwt";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Naming {
    /// The value is no secret, however random it looks: `PUBLIC_KEY`, `CLIENT_ID`.
    Open,
    /// The name does not tell.
    Silent,
    /// A variable of this name is a secret, but much else in a file has it too: `key`, `auth`.
    Hint,
    /// `API_KEY`, `dbPassword`
    Secret,
}

impl Naming {
    pub(crate) fn of(name: &str) -> Self {
        let words = words(name);
        let (before, last) = match words.as_slice() {
            [.., before, last] => (before.as_str(), last.as_str()),
            [last] => ("", last.as_str()),
            [] => return Self::Silent,
        };
        let is_open = match last {
            "key" => listed(PLAIN_KEYS, before),
            "token" => listed(PLAIN_TOKENS, before),
            "secret" => listed(NAMED_SECRETS, before),
            // Git's is the id of a key.
            "signingkey" => true,
            // Google's is the path of a file.
            "credentials" => before == "application",
            _ => listed(ABOUT, last) || name == "PWD",
        };
        if is_open || words.iter().any(|word| listed(PUBLIC, word)) {
            return Self::Open;
        }
        let is_variable = !name.contains(char::is_lowercase);
        let is_secret = match last {
            "key" if is_variable => !before.is_empty() && !listed(DOUBTFUL_KEYS, before),
            "pass" | "pwd" => is_variable || name.contains('_') || name == "Pwd",
            "pw" | "pat" | "salt" => is_variable,
            "auth" => name == "_auth",
            "base" | "data" | "pem" => before == "key",
            _ => context::is_secret_name(name.as_bytes()),
        };
        let hints = |word: &String| {
            listed(HINTING_WORDS, word) || HINTING_ENDS.split(' ').any(|end| word.ends_with(end))
        };
        if is_secret {
            Self::Secret
        } else if listed(HINTING_LAST, last) || words.iter().any(hints) {
            Self::Hint
        } else {
            Self::Silent
        }
    }
}

/// The words of `dbPassword`, `DB_PASSWORD` or `db.password`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
