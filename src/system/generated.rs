//! Files that a tool makes again, so that deleting them loses no work.

use std::ffi::OsStr;
use std::path::Path;

use super::{Host, path};

/// Names and `*` endings that only tools use.
const ALWAYS: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis \
    .tox .nox .venv .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .terraform .dart_tool \
    .eslintcache .coverage .nyc_output htmlcov .DS_Store Thumbs.db \
    *.pyc *.pyo *.o *.class *.egg-info *.tsbuildinfo *.swp";
/// Those that people seldom use.
const MOSTLY: &str = "build _build .build dist out .output target obj __generated__ vendor venv \
    .eggs Pods DerivedData bower_components .yarn .pnpm-store .bundle coverage coverage.xml \
    lcov.info test-results playwright-report storybook-static _site .docusaurus .angular .astro \
    .vite .expo .nx .serverless cdk.out .aws-sam .stack-work zig-out .zig-cache CMakeFiles \
    CMakeCache.txt cmake-build-debug cmake-build-release cache .cache .sass-cache tmp temp .tmp \
    log logs next-env.d.ts \
    *.log *.tmp *.pid *.map *.so *.dylib *.dll *.exe *.a *.obj *.jar *.war *.whl *.out *.test";
/// Those that are as often sources.
const SOMETIMES: &str = "bin lib gen generated deps site public _ *.d";
/// The caches in a home directory.
const CACHES: &str = ".cache Library/Caches .npm go/pkg .cargo/registry .cargo/git .m2/repository \
    .gradle/caches .yarn/berry/cache .bun/install/cache .pnpm-store .local/share/pnpm/store .ccache \
    .nuget/packages .ivy2/cache .composer/cache .gemini/tmp .qwen/tmp AppData/Local/Temp \
    AppData/Local/npm-cache AppData/Local/pip/cache AppData/Local/uv/cache AppData/Local/Yarn/Cache \
    Library/Developer/Xcode/DerivedData Library/Developer/CoreSimulator/Caches Library/pnpm/store";
/// What lies here is temporary too, or is the kernel's.
const VOLATILE: &str = "/dev /proc /sys /run /var/folders /private/var/folders";
/// Files by which a tool marks a directory as its own.
pub(super) const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What it would mean to lose a file that no commit holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    Generated,
    /// It is named like a tool's output, but git does not ignore it by that name.
    Doubtful,
    Work,
}

impl Worth {
    /// As far as one name of its path tells. `is_ignored`: git ignores what has this name.
    pub(crate) fn by_name(name: &OsStr, is_ignored: bool) -> Self {
        let name = name.to_string_lossy();
        let is_among = |list: &str| {
            let mut items = list.split_ascii_whitespace();
            items.any(|it| it.strip_prefix('*').map_or(it == name, |end| name.ends_with(end)))
        };
        if is_among(ALWAYS) || (is_ignored && (is_among(MOSTLY) || is_among(SOMETIMES))) {
            Self::Generated
        } else if is_among(MOSTLY) {
            Self::Doubtful
        } else {
            Self::Work
        }
    }

    /// By all the names of a relative path, of which git is not known to ignore any.
    pub(crate) fn by_names(path: &Path) -> Self {
        path.iter().map(|name| Self::by_name(name, false)).min().unwrap_or(Self::Work)
    }
}

/// For a path from the top of the working tree. Where `is_ignored`, its last name is what git
/// ignores, or lies in that.
pub(super) fn is_generated(path: &Path, is_ignored: bool) -> bool {
    let last = path.file_name().map(|name| Worth::by_name(name, is_ignored));
    last == Some(Worth::Generated) || Worth::by_names(path) == Worth::Generated
}

/// Whether the real `path`, which is no project's, lies in a temporary or a cache directory. A home
/// directory may lie in a temporary one.
pub(crate) fn is_scratch(path: &Path, host: &Host) -> bool {
    let lies_in = |list: &str, path: &Path| list.split_whitespace().any(|it| path.starts_with(it));
    let home = path::resolve(host.home());
    let is_set_aside = |variable| {
        let dir = host.var(variable).map(|dir| path::resolve(Path::new(dir)));
        dir.is_some_and(|dir| path.starts_with(&dir) && !home.starts_with(&dir))
    };
    let is_usual = match path.strip_prefix(&home) {
        Ok(inside) => lies_in(CACHES, inside),
        Err(_) if home.starts_with(path) || path.starts_with("/run/media") => false,
        Err(_) => path::is_temporary(path, host) || lies_in(VOLATILE, path),
    };
    is_usual || is_set_aside("TMPDIR") || is_set_aside("XDG_CACHE_HOME")
}
