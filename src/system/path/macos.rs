//! The second names that macOS has for a file, which no link shows.

use std::path::{Path, PathBuf};

use icu_normalizer::ComposingNormalizerBorrowed;

/// The directories of `/private` that are also at the root.
const PRIVATE: [&str; 3] = ["etc", "tmp", "var"];
/// All that can be written is here, and is joined to the root by firmlinks.
const DATA_VOLUME: &str = "/System/Volumes/Data";

/// `path` as it is seen from the root, if it goes through the data volume.
pub(super) fn from_root(path: &Path) -> Option<PathBuf> {
    let mut names = path.iter();
    let mut volume = Path::new(DATA_VOLUME).iter();
    let is_on_it = volume.all(|own| names.next().is_some_and(|it| it.eq_ignore_ascii_case(own)));
    if is_on_it { Some(Path::new("/").join(names.as_path())) } else { None }
}

/// `/private/etc/hosts` for `/etc/hosts`, and the reverse.
pub(super) fn twin(path: &Path) -> Option<PathBuf> {
    let (root, rest) = match path.strip_prefix("/private") {
        Ok(rest) => ("/", rest),
        Err(_) => ("/private", path.strip_prefix("/").ok()?),
    };
    let has_one = PRIVATE.iter().any(|dir| rest.starts_with(dir));
    if has_one { Some(Path::new(root).join(rest)) } else { None }
}

/// A name means the same whether its accents are composed with their letters or follow them.
pub(super) fn composed(text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(&text).into_owned()
}
