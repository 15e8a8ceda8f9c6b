//! What a file is for, as far as its name and place tell.

use std::path::Path;

use super::listed;

/// Names and stems of files that exist to hold credentials.
const STORES: &str = ".envrc .npmrc .yarnrc .pypirc .netrc _netrc .pgpass pgpass .boto .s3cfg .my \
    .git-credentials .dockercfg .terraformrc .sentryclirc .flaskenv .authinfo .htpasswd \
    kubeconfig .kubeconfig credentials .credentials creds secret .secret secrets .secrets";
/// Parts of a name that make a file worth a look wherever it lies, and whatever it is written in.
const TELLING: &str = "secret cred token passw auth key account kube vault cookie";
/// Ends of the words that name a secret, less a last `s`.
const WHOLE_SECRETS: &str = "secret token password passwd pas key credential cred";
/// Starts of names that a project shares, with throwaway passwords for its own containers.
const SHARED: &str = "compose docker-compose docker-stack devcontainer .gitlab-ci .travis .drone \
    bitbucket-pipelines azure-pipelines openapi swagger";
/// Starts of the names of manifests, which are read all day and hold no credential.
const MANIFESTS: &str = "package. tsconfig jsconfig cargo. pyproject. composer. pom. go. .gitignore \
    .gitattributes .gitkeep .dockerignore .editorconfig .eslint .prettier .ds_store";
/// Words in a name that mark an example, or a file that a program generates.
const EXAMPLE_WORDS: &str = "example examples sample samples template tmpl tpl dist schema lock \
    fixture mock fake stub snap";
const EXAMPLE_DIRS: &str = "test tests __tests__ spec specs testdata test-data test_data fixture \
    fixtures __fixtures__ mocks __mocks__ __snapshots__ cassettes example examples sample samples \
    template templates doc docs locale locales i18n l10n lang translations node_modules \
    site-packages dist-packages vendor third_party registry";
/// Words in the names of source files that hold settings.
const SETTINGS_WORDS: &str = "local settings config configuration conf env environment secret secrets \
    credentials creds keys private";
/// Where a directory called `test` is one that things are deployed to.
const STAGE_DIRS: &str = "env envs .envs environments stages overlays";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Genre {
    /// Made for credentials: `.envrc`, `terraform.tfvars`.
    Store,
    /// Any other configuration.
    Settings,
    /// A compose file, a CI workflow or their kin.
    Shared,
    Code,
    /// Prose, data, logs and all else.
    Other,
}

impl Genre {
    /// This runs for each file of a walk, so the extension settles what it can.
    #[rustfmt::skip]
    pub(crate) fn of(name: &str) -> Self {
        let (stem, extension) = match name.rsplit_once('.') {
            Some((stem, extension)) if !stem.is_empty() => (stem, extension),
            _ => (name, ""),
        };
        match extension {
            "php" if stem == "wp-config" => Self::Store,
            "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" | "py"
            | "pyi" | "rb" | "php" | "go" | "rs" | "java" | "kt" | "kts" | "scala" | "swift" | "c"
            | "h" | "cc" | "cpp" | "hpp" | "cs" | "ex" | "exs" | "erl" | "hs" | "lua" | "dart"
            | "clj" | "zig" | "tf" | "proto" | "graphql" | "html" | "css" | "scss" | "mk" => {
                Self::Code
            }
            _ if is_shell_script(name) && (is_telling(stem) || stem.ends_with("env")) => {
                Self::Settings
            }
            _ if is_shell_script(name) => Self::Code,
            "env" | "envrc" | "vars" | "tfvars" | "tfstate" | "pem" | "key" | "p8" | "pk8" | "ppk"
            | "kubeconfig" | "secret" | "secrets" | "token" | "cnf" | "ovpn" => Self::Store,
            "json" | "jsonc" | "yaml" | "yml" | "toml" | "ini" | "cfg" | "conf" | "config" | "Config"
            | "properties" | "xml" | "hcl" | "xcconfig" | "" => {
                Self::of_settings(name, stem, extension)
            }
            "txt" | "csv" | "asc" if is_telling(stem) => Self::of_settings(name, stem, extension),
            "bak" | "backup" | "old" | "orig" | "save" | "local" | "dev" | "development"
            | "staging" | "prod" | "production" => Self::of_copy(stem),
            _ if name.starts_with(".env") => Self::Store,
            _ => Self::Other,
        }
    }

    /// Of `NAME.bak` or `NAME.local`. Any real name has few such endings.
    fn of_copy(stem: &str) -> Self {
        if stem.matches('.').count() > 4 { Self::Settings } else { Self::of(stem) }
    }

    fn of_settings(name: &str, stem: &str, extension: &str) -> Self {
        let lower = name.to_ascii_lowercase();
        let starts = |list: &str| list.split_ascii_whitespace().any(|it| lower.starts_with(it));
        if listed(STORES, stem) || name == ".env" || stem.ends_with(".tfvars") {
            Self::Store
        } else if starts(SHARED) {
            Self::Shared
        } else if starts(MANIFESTS) {
            Self::Other
        } else if extension.is_empty() && name.starts_with(char::is_uppercase) && !is_telling(name)
        {
            // `Makefile`, `LICENSE`
            Self::Other
        } else {
            Self::Settings
        }
    }

    /// The genre of the file at `path`, which starts from the project or the home directory.
    pub(crate) fn at(path: &Path) -> Self {
        let genre = Self::of(&path.file_name().unwrap_or_default().to_string_lossy());
        let is_in = |dir: &str| path.iter().any(|name| name == dir);
        match genre {
            Self::Settings if is_in(".github") || is_in(".circleci") => Self::Shared,
            Self::Settings if is_in(".envs") => Self::Store,
            _ => genre,
        }
    }
}

pub(super) fn is_shell_script(name: &str) -> bool {
    matches!(name.rsplit_once('.'), Some((_, "sh" | "bash" | "zsh" | "fish" | "ps1")))
}

/// Whether source code of this name is of the sort that people keep their own settings in:
/// `run.sh`, `local_settings.py`, `config.php`.
pub(crate) fn may_be_own_settings(name: &str) -> bool {
    is_shell_script(name) || name.split(['.', '-', '_']).any(|word| listed(SETTINGS_WORDS, word))
}

/// Whether a file's name speaks of credentials.
pub(crate) fn is_telling(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    TELLING.split(' ').any(|part| lower.contains(part))
}

/// Whether a file's name says that all of it is one secret: `api_key.txt`, `.vault_pass`.
pub(super) fn names_one_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut words = lower.split(['.', '-', '_']).map(|word| word.strip_suffix('s').unwrap_or(word));
    words.any(|word| WHOLE_SECRETS.split(' ').any(|ending| word.ends_with(ending)))
}

/// Whether a file's name says that what looks like a secret in it is made up.
pub(crate) fn is_example(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|word| listed(EXAMPLE_WORDS, word))
}

/// Whether a file lies where secrets are as a rule made up, or somebody else's.
pub(crate) fn is_among_examples(path: &Path) -> bool {
    let dirs = || path.iter().rev().skip(1).map(|name| name.to_string_lossy());
    let is_stage = dirs().any(|dir| listed(STAGE_DIRS, &*dir));
    dirs().any(|dir| listed(EXAMPLE_DIRS, &*dir) && !(is_stage && dir == "test"))
}
