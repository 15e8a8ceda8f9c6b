//! The outcome of `test`, where the words alone decide it. It keeps loops and `shift` exact.

use super::text::Text;

/// `None` if it depends on the disk or on a value that is not known.
pub(super) fn outcome(words: &[Text], is_extended: bool) -> Option<bool> {
    let words: Vec<&str> = words.iter().map(Text::exact).collect::<Option<_>>()?;
    let (negated, words) = match words.as_slice() {
        ["!", rest @ ..] if !rest.is_empty() => (true, rest),
        words => (false, words),
    };
    let holds = match *words {
        [] => false,
        [text] | ["-n", text] => !text.is_empty(),
        ["-z", text] => text.is_empty(),
        // Whether it was quoted, and so whether it is a pattern, is no longer known.
        [_, _, right] if is_extended && super::pattern::has_wildcard(right) => return None,
        [left, "=" | "==", right] => left == right,
        [left, "!=", right] => left != right,
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            match operator {
                "-eq" => order.is_eq(),
                "-ne" => order.is_ne(),
                "-lt" => order.is_lt(),
                "-le" => order.is_le(),
                "-gt" => order.is_gt(),
                "-ge" => order.is_ge(),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(holds != negated)
}
