//! Commands that start processes without end.

use super::among;
use super::syntax::{Loop, Node, Piece, Word};

pub(super) fn name(node: &Node) -> Option<&str> {
    let Node::Simple(command) = node else { return None };
    command.words.first().and_then(Word::bare)
}

/// How many processes `body` is sure to start that call the function `own`.
fn copies(body: &Node, own: &str, is_forked: bool) -> usize {
    match body {
        Node::Simple(_) => usize::from(is_forked && name(body) == Some(own)),
        Node::Pipeline(stages) => stages.iter().map(|it| copies(it, own, true)).sum(),
        Node::Background(inner) => copies(inner, own, true),
        Node::Subshell(inner) | Node::Redirected(inner, _) => copies(inner, own, is_forked),
        Node::List(nodes) => {
            // After a condition, the function may have returned.
            let sure = nodes
                .iter()
                .take_while(|it| !matches!(it, Node::Chain(..) | Node::If(..) | Node::Case(..)));
            sure.map(|it| copies(it, own, is_forked)).sum()
        }
        _ => 0,
    }
}

/// `:(){ :|:& };:`
pub(super) fn is_bomb(function: &str, body: &Node) -> bool {
    copies(body, function, false) > 0
}

fn is_job(node: &Node) -> bool {
    match node {
        Node::Subshell(inner) => is_job(inner),
        Node::List(nodes) => matches!(&nodes[..], [only] if is_job(only)),
        Node::Simple(command) if name(node) == Some("setsid") => {
            command.words.iter().filter_map(Word::bare).any(|word| among("-f --fork", word))
        }
        _ => matches!(node, Node::Background(_)),
    }
}

fn is_instant(node: &Node) -> bool {
    match node {
        Node::Arithmetic(_) => true,
        Node::Simple(command) if command.words.iter().all(is_plain_assignment) => true,
        _ => name(node).is_some_and(|name| among("echo printf true : disown", name)),
    }
}

/// One that runs no command, which could take any time.
fn is_plain_assignment(word: &Word) -> bool {
    word.assignment().is_some() && !word.pieces.iter().any(|it| matches!(it, Piece::Command { .. }))
}

/// `while true; do work & done`, with nothing in it that waits or leaves.
pub(super) fn is_flood(repeated: &Loop) -> bool {
    let constants = if repeated.proceeds_on { "true :" } else { "false" };
    let is_endless = match &repeated.condition {
        Node::Arithmetic(word) => match word.pieces.as_slice() {
            [] => true,
            [Piece::Bare(text) | Piece::Quoted(text)] => text.trim() == "1",
            _ => false,
        },
        Node::List(nodes) => nodes.is_empty(),
        // `[ 1 ]`
        Node::Simple(test) if among("[ [[", name(&repeated.condition).unwrap_or("")) => {
            repeated.proceeds_on && matches!(&test.words[..], [_, word, _] if word.bare().is_some())
        }
        condition => name(condition).is_some_and(|name| among(constants, name)),
    };
    is_endless
        && match &repeated.body {
            Node::List(nodes) => {
                nodes.iter().any(is_job) && nodes.iter().all(|it| is_job(it) || is_instant(it))
            }
            only => is_job(only),
        }
}
