//! Whether a script of sed, awk, jq or yq only prints. Each check takes a plain part of the
//! language that all its implementations read alike.

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn skip_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

/// The text up to an unescaped `end` on the same line, and what follows.
fn delimited(text: &str, end: char) -> Option<(&str, &str)> {
    let mut escaped = false;
    let (inside, after) = text.split_once(|c| {
        let found = c == end && !escaped;
        escaped = c == '\\' && !escaped;
        found
    })?;
    if inside.contains('\n') { None } else { Some((inside, after)) }
}

/// What follows a regular expression, in whose brackets `end` is plain text.
fn past_regex(text: &str, end: char) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next().filter(|c| *c != '\n')? {
            c if c == end => return Some(chars.as_str()),
            '\\' => drop(chars.next().filter(|c| *c != '\n')?),
            '[' => chars = past_bracket(chars.as_str())?.chars(),
            _ => {}
        }
    }
}

/// Only some awks look out for brackets, so both readings have to end at the same `/`.
fn past_awk_regex(text: &str) -> Option<&str> {
    let (_, after) = delimited(text, '/')?;
    if past_regex(text, '/')?.len() == after.len() { Some(after) } else { None }
}

fn past_bracket(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('^').unwrap_or(text);
    let mut rest = inside.strip_prefix(']').unwrap_or(inside);
    loop {
        let (items, after) = rest.split_once(']')?;
        // To awk, `\]` does not close the bracket; to sed it does.
        if items.ends_with('\\')
            || items.contains('\n')
            || items.contains("[.")
            || items.contains("[=")
        {
            return None;
        }
        match items.split_once("[:") {
            None => return Some(after),
            Some((_, class)) if class.strip_suffix(':')?.chars().all(is_word_char) => rest = after,
            Some(_) => return None,
        }
    }
}

pub(super) fn sed_only_prints(script: &str) -> bool {
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';', '}']);
        if rest.is_empty() {
            return true;
        }
        match past_sed_command(rest) {
            Some(after) => rest = after,
            None => return false,
        }
    }
}

fn past_sed_address(text: &str) -> Option<&str> {
    let rest = match text.strip_prefix('/') {
        Some(regex) => past_regex(regex, '/')?.trim_start_matches('I'),
        None => text.trim_start_matches(|c: char| c.is_ascii_digit() || "$~+".contains(c)),
    };
    Some(rest.trim_start_matches(' '))
}

fn past_sed_command(text: &str) -> Option<&str> {
    let mut rest = past_sed_address(text)?;
    if let Some(second) = rest.strip_prefix(',') {
        rest = past_sed_address(second.trim_start_matches(' '))?;
    }
    let mut chars = rest.trim_start_matches(['!', ' ']).chars();
    let rest = match chars.next()? {
        '{' => return Some(chars.as_str()),
        'p' | 'P' | 'd' | 'D' | 'n' | 'N' | 'g' | 'G' | 'h' | 'H' | 'x' | 'z' | '=' => {
            chars.as_str()
        }
        'q' | 'Q' | 'l' => skip_digits(chars.as_str()),
        ':' | 'b' | 't' | 'T' => {
            chars.as_str().trim_start_matches(' ').trim_start_matches(is_word_char)
        }
        'a' | 'i' | 'c' if !chars.as_str().contains([';', '}', '\n']) => "",
        'y' => delimited(delimited(chars.as_str().strip_prefix('/')?, '/')?.1, '/')?.1,
        's' => {
            let end = chars.next().filter(|end| "/|#,@!%_~".contains(*end))?;
            let (_, flags) = delimited(past_regex(chars.as_str(), end)?, end)?;
            flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM".contains(c))
        }
        _ => return None,
    };
    let rest = rest.trim_start_matches(' ');
    if rest.is_empty() || rest.starts_with([';', '\n', '}']) { Some(rest) } else { None }
}

/// With these, a program runs a command, opens a file of its own or reads the environment.
const AWK_POWERS: &str = "system getline ENVIRON ARGV ARGC SYMTAB PROCINFO extension @";

pub(super) fn awk_only_prints(program: &str) -> bool {
    let Some((code, unsure)) = awk_code(program) else { return false };
    let has_power = |text: &str| AWK_POWERS.split(' ').any(|word| text.contains(word));
    // Only after `print` do `>` and `|` redirect.
    let redirects = |statement: &str| {
        let printed = statement.split_once("print").map_or("", |(_, printed)| printed);
        printed.replace("||", "").contains(['>', '|'])
    };
    let (closed, open) = code.rsplit_once([';', '}']).unwrap_or(("", &code));
    let last = format!("{open}{unsure}");
    let mut statements = closed.split([';', '}']).chain([last.as_str()]);
    !program.contains("\\\n") && statements.all(|it| !has_power(it) && !redirects(it))
}

/// The start of a program without its strings and regular expressions, and the rest from where a
/// `/` could be either a division or the start of one.
fn awk_code(program: &str) -> Option<(String, &str)> {
    let (mut code, mut rest) = (String::new(), program);
    while let Some(at) = rest.find(['"', '/', '#']) {
        let (before, from) = rest.split_at(at);
        code.push_str(before);
        let last = code.trim_end_matches([' ', '\t']).chars().next_back();
        let expects_value = last.is_none_or(|c| "(,{};!~&|\n".contains(c));
        rest = match (from.strip_prefix('"'), from.strip_prefix('/')) {
            (Some(string), _) => {
                let (text, after) = delimited(string, '"')?;
                let is_whole = after.trim_start_matches(' ').starts_with([';', '}']);
                if is_whole && matches!(text, "/dev/null" | "/dev/stderr") {
                    code.truncate(code.trim_end_matches([' ', '>']).len());
                }
                after
            }
            (_, Some(regex)) if expects_value => past_awk_regex(regex)?,
            _ => return Some((code, from)),
        };
        code.push('"');
    }
    code.push_str(rest);
    Some((code, ""))
}

/// Whether a jq filter leaves the environment and other files alone.
pub(super) fn jq_only_prints(filter: &str) -> bool {
    let mut words = filter.split(|c| !is_word_char(c) && c != '.');
    words.all(|path| {
        let first = path.split('.').next().unwrap_or(path);
        !matches!(first, "env" | "ENV" | "import" | "include" | "modulemeta")
    })
}

/// The yq that is written in Go finds its operators inside longer words too.
pub(super) fn yq_only_prints(filter: &str) -> bool {
    let powers = ["env", "load", "eval", "system", ".yq"];
    jq_only_prints(filter) && !powers.iter().any(|word| filter.contains(word))
}
