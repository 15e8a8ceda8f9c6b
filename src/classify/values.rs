//! Which values of settings are secrets, and which only stand in for one.

use super::names::words;
use super::{listed, looks_random};

/// Values that switch something, name a type, or are what every tutorial uses.
const PLAIN_VALUES: &str = "true false yes no on off none null nil undefined empty unset auto \
    default required optional enabled disabled read write inherit include omit same-origin string \
    str text number integer boolean object array bearer basic env file prompt password passwd pass \
    pw pwd secret token key admin root user username guest postgres postgresql mysql mariadb mongo \
    redis rabbitmq minio minioadmin elastic neo4j keycloak grafana app foo bar baz abc \
    123456 12345678 supersecret mysecret mypassword mysecretpassword rootpassword files compat";
/// Words of a value that mark it as a stand-in, or as one for a developer's own machine.
const STAND_INS: &str = "your my change changeme changeit changethis replace replaceme insert enter \
    placeholder todo tbd fixme here redacted masked hidden fake mock sample test testing dev \
    development local localhost insecure unsafe not ci";
/// Starts of values that say where the secret is, or that hold it encrypted.
const REFERENCES: &str =
    "ENC[ ENC( encrypted: vault: arn: ref+ env: env( file: secret: ssm: ./ ../ ~/";
const FILE_ENDINGS: &str = "pem key json txt crt p12 p8 pub yaml yml gpg";

/// Whether a generator made this value.
pub(super) fn is_generated(value: &str) -> bool {
    value.len() >= 16 && !value.contains([' ', '(', ':']) && looks_random(value.as_bytes())
}

/// Whether `value` is a word that ordinary text is full of.
pub(super) fn is_plain_word(value: &str) -> bool {
    listed(PLAIN_VALUES, value) || listed(STAND_INS, value) || value == "production"
}

/// Whether `value`, which is given for `name`, is the secret itself.
pub(super) fn is_literal_secret(name: &str, value: &str) -> bool {
    let is_reference = value.starts_with(['$', '<', '{', '[', '%', '*', '!', '@', '^', '(', '\\'])
        || REFERENCES.split(' ').any(|start| value.starts_with(start))
        || ["${", "$(", "{{", "://", "...", "xxx", "XXX", "***", "__"]
            .iter()
            .any(|it| value.contains(it));
    if value.len() < 4 || is_reference || !value.is_ascii() {
        return false;
    }
    let is_path = value.rsplit_once('.').is_some_and(|(_, ending)| listed(FILE_ENDINGS, ending));
    if is_generated(value) && !is_path {
        return true;
    }
    let only = |allowed: fn(char) -> bool| value.chars().all(allowed);
    let is_variable = value.contains('_') && only(|c| c.is_ascii_uppercase() || c == '_');
    let is_expression = value.contains(['(', '[', ' ', '`'])
        || (value.contains('.') && only(|c| c.is_ascii_alphabetic() || matches!(c, '.' | '_')));
    let is_version = only(|c| c.is_ascii_digit() || ".~<>=x".contains(c));
    // The caption of a form's field, in any language.
    let mut letters = value.chars();
    let is_caption = letters.next().is_some_and(|c| c.is_ascii_uppercase())
        && letters.all(|c| c.is_ascii_lowercase());
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    let (own, of_name) = (words(stem), words(name));
    let is_stand_in = own.iter().any(|word| listed(STAND_INS, word))
        || own.iter().all(|word| listed(PLAIN_VALUES, word) || of_name.contains(word))
        || listed(PLAIN_VALUES, value)
        || value == "example"
        || ["test", "dev", "your", "change"]
            .iter()
            .any(|start| stem.strip_prefix(start).is_some_and(|rest| listed(PLAIN_VALUES, rest)));
    !(is_path
        || value.starts_with('/')
        || is_variable
        || is_expression
        || is_version
        || is_caption
        || is_stand_in)
}
