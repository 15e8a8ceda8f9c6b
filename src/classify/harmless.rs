//! Content that is positively no secret, for files whose name says that they are.

use std::collections::BTreeSet;

use super::genre::is_telling;
use super::listed;
use super::names::{Naming, words};
use super::stored::{NamedValue, settings};
use super::values::is_generated;
use crate::system::limits::classify::NAME_PAIRS;

/// How a label ends in a PEM block that is made to be handed out.
const PUBLIC_LABELS: &str =
    "CERTIFICATE|CERTIFICATE REQUEST|PUBLIC KEY|PUBLIC KEY BLOCK|CRL|PARAMETERS";
const SSH_KEY_TYPES: &str = "ssh-rsa ssh-ed25519 ssh-dss ecdsa-sha2- sk-ssh- sk-ecdsa-";
/// How the files of git-crypt, age, Ansible Vault and GnuPG begin.
const CIPHER_STARTS: &str = "\0GITCRYPT|age-encryption.org/|-----BEGIN AGE ENCRYPTED FILE|\
    $ANSIBLE_VAULT;|-----BEGIN PGP MESSAGE";
/// Extensions of encrypted files that begin with nothing to know them by.
const CIPHER_ENDINGS: [&str; 3] = [".enc", ".gpg", ".age"];
/// The settings of tools, which hold a login only if the user has stored one there.
const TOOL_SETTINGS: &str = ".npmrc .pypirc config config.json config_default hosts.yml go.env";

fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| line.starts_with(['#', ';']) || line.starts_with("// ");
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_comment(line))
}

/// Whether `text` holds certificates or public keys, and no other block or key. Bundles describe
/// each certificate in plain text, so the caller still has to look for secrets.
pub(crate) fn is_public(text: &str) -> bool {
    let mut labels = text.split("-----BEGIN ").skip(1).map(|block| block.split("-----").next());
    let is_public_label = |label: &str| PUBLIC_LABELS.split('|').any(|end| label.ends_with(end));
    if text.lines().any(|line| line.starts_with("-----BEGIN ")) {
        let is_variable = |line: &str| {
            line.split_once('=').is_some_and(|(name, value)| {
                name.contains('_') && !name.contains(' ') && !value.is_empty()
            })
        };
        return labels.all(|label| label.is_some_and(is_public_label))
            && !content_lines(text).any(is_variable);
    }
    let is_key_type = |word: &str| SSH_KEY_TYPES.split(' ').any(|start| word.starts_with(start));
    let mut lines = content_lines(text).peekable();
    lines.peek().is_some() && lines.all(|line| line.split(' ').take(2).any(is_key_type))
}

pub(crate) fn is_encrypted(name: &str, text: &str) -> bool {
    CIPHER_STARTS.split('|').any(|start| text.starts_with(start))
        || CIPHER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        // sops leaves the names in clear, and ends with a checksum of the values.
        || (text.contains("sops") && text.contains("ENC[AES256_GCM,"))
        || text.contains("kind: SealedSecret")
        || name == ".env.vault"
}

/// Whether each line gives a value a name, and no value looks like a key. Only there does it mean
/// something that no secret is recognised: a bare word could be anything.
pub(crate) fn is_plain_settings(text: &str) -> bool {
    let is_plain = |line: &str| {
        let is_structure = line.starts_with(['[', ']', '{', '}', '<', '-']) || line.ends_with(',');
        let is_key = |NamedValue { name, value, .. }: NamedValue| {
            is_generated(name)
                || (is_generated(value) && Naming::of(name) != Naming::Open && name != "encrypted")
        };
        (is_structure || head(line).is_some()) && !settings(line).any(is_key)
    };
    !text.contains(['\0', '\u{fffd}']) && content_lines(text).all(is_plain)
}

/// Whether these are a tool's settings with no login in them, not even one that looks made up.
pub(crate) fn is_logged_out(name: &str, text: &str) -> bool {
    let may_log_in = |line: &str| {
        // npm fills in `${NAME}`.
        let is_filled_in = line.ends_with('}') && line.contains("=${");
        let is_hint = |word: &String| Naming::of(word) >= Naming::Hint;
        let has_login = line.contains("://") && line.contains('@') && !line.starts_with('@');
        !is_filled_in && (has_login || words(line).iter().any(is_hint))
    };
    // npm's names may start with a scope or a registry.
    let is_plain = |line: &str| line.starts_with(['@', '/']) || is_plain_settings(line);
    listed(TOOL_SETTINGS, name)
        // A kubeconfig has many ways to hold one.
        && !text.contains("apiVersion")
        && !text.lines().any(may_log_in)
        && content_lines(text).all(is_plain)
}

/// Whether this only explains a folder, or keeps it in git.
pub(crate) fn is_folder_note(name: &str, text: &str) -> bool {
    listed("readme readme.md readme.txt .gitkeep .keep .gitignore", name)
        && (text.is_empty() || is_plain_text(name, text))
}

/// Whether this is prose or data, and not a value by itself.
pub(crate) fn is_plain_text(name: &str, text: &str) -> bool {
    let is_known = name.ends_with(".md") || name.starts_with(".git");
    let is_long = text.lines().nth(1).is_some() && !is_telling(name);
    let mut words = text.split([' ', '\t', '\r', '\n', ',', ';', ':', '"', '`']);
    (is_known || is_long) && !text.contains(['\0', '\u{fffd}']) && !words.any(is_generated)
}

/// The start of a line that names a setting, with its sign.
fn head(line: &str) -> Option<&str> {
    let sign = line.find(['=', ':'])?;
    let (head, value) = line.split_at_checked(sign + 1)?;
    let name = line.get(..sign)?.trim_start_matches("export ").trim_matches([' ', '"', '\'']);
    let is_name = !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !is_generated(name);
    // Not the padding of base64, nor `user:password`.
    let is_sign = match head.ends_with('=') {
        true => !value.trim_matches('=').is_empty() || !name.contains(char::is_lowercase),
        false => value.is_empty() || value.starts_with(' ') || head.ends_with("\":"),
    };
    if is_name && is_sign { Some(head) } else { None }
}

/// Whether each line of `output`, which is made from `text`, lies in the name of a setting or
/// of a section.
pub(crate) fn shows_only_names(text: &str, output: &str) -> bool {
    let is_title = |line: &&str| {
        line.starts_with('[') && line.ends_with(']') && !line.contains(['"', '\'', ',', '=', ':'])
    };
    let titles = content_lines(text).filter(is_title);
    let heads: BTreeSet<&str> = content_lines(text).filter_map(head).chain(titles).collect();
    let pieces: BTreeSet<&str> = output.lines().map(str::trim).collect();
    let is_name = |piece: &&str| {
        piece.is_empty() || heads.contains(piece) || heads.iter().any(|head| head.contains(piece))
    };
    let work = heads.len().saturating_mul(pieces.len());
    work <= NAME_PAIRS && pieces.iter().all(is_name)
}
