//! The shell, and the programs that it runs.

use super::Cap;

// Past these, the call as a whole is unresolved.

pub(crate) const SOURCE: Cap = Cap::bytes(4 << 20, "its code is longer than {}");
pub(crate) const SQL: Cap = Cap::bytes(32 << 20, "its SQL is longer than {}");
pub(crate) const NESTING: Cap = Cap::count(64, "it is nested more than {} levels deep");
/// Bounds the stack: each call or `eval` may hold syntax that is nested to the limit.
pub(crate) const FRAMES: Cap = Cap::count(400, "its calls are nested more than {} steps deep");
/// The grammar tries the last arm of a `case` twice, so each level of them doubles its work.
pub(crate) const CASES: Cap = Cap::count(10, "it nests more than {} case statements");
pub(crate) const TOKENS: Cap = Cap::count(400_000, "one statement has more than {} words");
pub(crate) const REPEATS: Cap = Cap::count(60_000, "its loops and calls run more than {} commands");
pub(crate) const EXPANSIONS: Cap = Cap::bytes(32 << 20, "it expands to more than {} of text");
pub(crate) const EFFECTS: Cap = Cap::count(200_000, "it has more than {} effects");
pub(crate) const URLS: Cap = Cap::count(256, "one URL stands for more than {} addresses");
pub(crate) const URL_PATTERN: Cap = Cap::bytes(8 << 10, "a URL with ranges is longer than {}");
pub(crate) const ZSH_PATTERN: Cap = Cap::bytes(PATTERN_BYTES, "a pattern of zsh is longer than {}");
pub(crate) const SENT_FILES: Cap = Cap::count(10_000, "it sends more than {} files");

// Past these, a value is unknown and says why. What depends on it is unresolved, a read too.

pub(crate) const VALUE: Cap = Cap::bytes(256 << 10, "a value is longer than {}");
pub(crate) const WORDS: Cap = Cap::count(10_000, "one expansion gives more than {} words");
pub(crate) const LINES: Cap = Cap::count(900, "`read` is given more than {} lines");
pub(crate) const SPELLED_LINES: Cap = Cap::count(2_000, "PowerShell goes through over {} lines");
/// A longer listing stays a tree, which the engine walks where a rule could match. So does a glob
/// of more than [`WORDS`] names. Only a word that is made from such a name is unknown.
pub(crate) const LISTED: Cap = Cap::count(200, "a listing has over {} names, or one not in UTF-8");
pub(crate) const VARIANTS: Cap = Cap::count(256, "a word has more than {} possible values");
pub(crate) const VARIANT_TEXT: Cap = Cap::bytes(8 << 20, "a word's values are longer than {}");
pub(crate) const BRANCHES: Cap = Cap::count(12, "it has more than {} paths through its branches");
pub(crate) const ROUNDS: Cap = Cap::count(1_000, "a loop has more than {} rounds");
/// Bounds the parts of a stream and, since a filter counts as many, how deep they nest.
pub(crate) const STREAM_PARTS: Cap = Cap::count(50_000, "a pipe has more than {} parts");
pub(crate) const FILTER_PARTS: usize = 2_000;
pub(crate) const BRACE_WORD: Cap = Cap::count(4096, "a word with braces has over {} characters");
/// Matching is quadratic.
pub(crate) const EDITED: Cap = Cap::count(1024, "it edits a value of more than {} characters");
pub(crate) const EDITING_PATTERN: Cap = Cap::count(
    PATTERN_GROUPS,
    "it edits a value with a pattern that is too long or over {} groups deep",
);
/// The parser of arithmetic recurses and backtracks, so it only gets small input.
pub(crate) const ARITHMETIC: Cap = Cap::count(120, "its arithmetic has more than {} characters");
pub(crate) const BRACKETS: Cap = Cap::count(6, "its arithmetic has more than {} brackets");
pub(crate) const PRINTED: Cap = Cap::bytes(8 << 20, "`printf` prints more than {}");
pub(crate) const AWK_PARTS: Cap = Cap::count(64, "an awk string has more than {} parts");
pub(crate) const TRANSLATED: Cap = Cap::count(512, "`tr` translates more than {} characters");
/// The length of a line times that of its replacement.
pub(crate) const SUBSTITUTED: Cap = Cap::bytes(64 << 10, "a substitution may give more than {}");
/// A command rule that starts with `NAME=value` sees this many variables, with values this long.
pub(crate) const RULE_VARIABLES: usize = 256;
pub(crate) const RULE_VALUE_BYTES: usize = 256;

// Past these, nothing is missed.

/// Content that one read sends to more places is taken to reach the model.
pub(crate) const ARRIVALS: usize = 256;
/// A value that is made from more files and secrets is taken to show them all.
pub(crate) const SIFTED_SECRETS: usize = 64;
/// A value that is made from a larger file is taken to show it.
pub(crate) const SETTINGS_BYTES: usize = 32 << 10;
/// A longer `jq` or Perl filter, or one with more terms, is taken to show all that it reads.
pub(crate) const QUERY_BYTES: usize = 512;
pub(crate) const QUERY_TERMS: usize = 12;
/// A loop whose condition is not known then runs once more, with all that changed as unknown.
pub(crate) const GUESSED_ROUNDS: usize = 3;
/// Followed once [`NESTING`] was passed and reported, which cuts runaway recursion short.
pub(crate) const NESTING_AFTER_LIMIT: usize = 6;
/// A larger condition is undecided, so both branches count.
pub(crate) const CONDITION_WORDS: usize = 64;
pub(crate) const CONDITION_BYTES: usize = 4096;
/// A larger regular expression is undecided, so it may match anything.
pub(crate) const COMPILED_REGEX_BYTES: usize = 1 << 20;
/// A longer or deeper glob selects every name and excludes none.
pub(crate) const PATTERN_BYTES: usize = 2048;
pub(crate) const PATTERN_GROUPS: usize = 2;
/// A wider range of zsh, such as `<1-500>`, matches any number.
pub(crate) const SPELLED_NUMBERS: u64 = 200;
/// A `((` that does not close this soon is read as two subshells, whose words are then judged.
pub(crate) const PARENTHESES_BYTES: usize = 2048;
/// No file name is longer, so wider padding changes no name that exists.
pub(crate) const PADDING: usize = 256;
/// A larger file is taken to match a search.
pub(crate) const SEARCHED_BYTES: u64 = 1 << 20;
/// A larger archive may hold any name, as a download may.
pub(crate) const ARCHIVE_BYTES: u64 = 32 << 20;
/// A later piece of `split` differs only in its counter, and counts where it may replace a file.
pub(crate) const PIECES: usize = 100;
/// After more effects than this, the Kubernetes context is not known, so it may be a live one.
pub(crate) const RECALLED_EFFECTS: usize = 1_000;
/// Past this many options, a flag that is already there is not kept again.
pub(crate) const REPEATED_FLAGS: usize = 32;
/// Perl and the like are scanned once for each group of this many arguments.
pub(crate) const SCANNED_ARGUMENTS: usize = 64;
/// A task that calls itself is followed this often, since a second round may differ by its
/// environment. A third runs the same lines.
pub(crate) const TASK_ROUNDS: usize = 2;
/// A longer chain of make's pattern rules, as from `%.o` to `%.c` to `%.y`, is taken not to apply.
pub(crate) const CHAINED_PATTERNS: usize = 2;
