//! A program's path as one word of a command line.

fn needs_no_quotes(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+@".contains(c))
}

/// For a POSIX shell.
pub(crate) fn quote(word: &str) -> String {
    if needs_no_quotes(word) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// For every shell of Windows: `C:/"Program Files/weave.exe"`. With a quote at its start,
/// PowerShell would take the path for a string, and `cmd /c` would strip that quote. Bash would
/// drop backslashes.
pub(crate) fn quote_for_any(program: &str) -> String {
    let program = program.replace('\\', "/");
    let (root, rest) = program.split_at(program.find('/').map_or(0, |at| at + 1));
    if needs_no_quotes(rest) { program } else { format!("{root}\"{rest}\"") }
}
