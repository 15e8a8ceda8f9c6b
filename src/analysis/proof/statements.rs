//! Lists, pipes, branches and loops. Every branch counts, whatever its condition.

use super::output::Output;
use super::{Argument, Proven, Prover, Scope};
use crate::analysis::shell::syntax::{Direction, ForEach, Node, Redirect};
use crate::model::Doubt;
use crate::system::limits::shell as limits;

impl Prover<'_> {
    /// Only a simple command is given `input`: of several, one may leave half a line to the next.
    pub(super) fn node(
        &mut self,
        node: &Node,
        input: &Output,
        scope: &mut Scope,
    ) -> Proven<Output> {
        self.budget.check_time()?;
        self.deeper(|prover| match node {
            Node::Simple(simple) => prover.simple(simple, input, scope),
            Node::Pipeline(parts) => prover.pipeline(parts, scope),
            Node::List(nodes) => match nodes.as_slice() {
                [only] => prover.node(only, &Output::Unknown, scope),
                _ => {
                    nodes.iter().try_for_each(|it| prover.run(it, scope)).map(|()| Output::Unknown)
                }
            },
            _ => prover.compound(node, scope).map(|()| Output::Unknown),
        })
    }

    pub(super) fn deeper<T>(&mut self, inner: impl FnOnce(&mut Self) -> Proven<T>) -> Proven<T> {
        self.depth += 1;
        limits::NESTING.check(self.depth)?;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    fn run(&mut self, node: &Node, scope: &mut Scope) -> Proven<()> {
        self.node(node, &Output::Unknown, scope).map(drop)
    }

    /// What `body` prints in a shell of its own.
    pub(super) fn subshell(&mut self, body: &Node, scope: &Scope) -> Proven<Output> {
        // Shells differ on which `)` ends it then.
        if self.has_document {
            return Err(Doubt::new("it has both a here-document and a subshell"));
        }
        self.node(body, &Output::Unknown, &mut scope.clone())
    }

    fn compound(&mut self, node: &Node, scope: &mut Scope) -> Proven<()> {
        let unlisted = |what: &str| Err(Doubt(format!("it {what}")));
        match node {
            Node::Chain(first, rest) => self.chain(first, rest, scope),
            Node::Not(inner) => self.run(inner, scope),
            Node::Subshell(body) => self.subshell(body, scope).map(drop),
            Node::For(each) => self.for_loop(each, scope),
            Node::If(branches, otherwise) => {
                let tested = branches.iter().flat_map(|(condition, body)| [condition, body]);
                tested.chain(otherwise.as_deref()).try_for_each(|part| self.perhaps(part, scope))
            }
            Node::Redirected(body, redirects) => {
                self.redirects(&redirects.redirects, scope)?;
                self.perhaps(body, scope)
            }
            Node::Background(_) => unlisted("starts a background job"),
            Node::Function(..) => unlisted("defines a function"),
            Node::Invalid(cause) => Err(Doubt(cause.to_string())),
            _ => unlisted("has a `while`, a `case` or arithmetic"),
        }
    }

    fn perhaps(&mut self, node: &Node, scope: &mut Scope) -> Proven<()> {
        let mut after = scope.clone();
        self.run(node, &mut after)?;
        scope.join(&after);
        Ok(())
    }

    fn chain(&mut self, first: &Node, rest: &[(bool, Node)], scope: &mut Scope) -> Proven<()> {
        self.run(first, scope)?;
        // Until the first `||`, a command only runs if all before it did.
        let sure = rest.iter().take_while(|(needs_success, _)| *needs_success).count();
        let (sure, others) = rest.split_at(sure);
        let mut current = scope.clone();
        for (_, node) in sure {
            self.run(node, &mut current)?;
            scope.join(&current);
        }
        others.iter().try_for_each(|(_, node)| self.perhaps(node, scope))
    }

    fn pipeline(&mut self, parts: &[Node], scope: &mut Scope) -> Proven<Output> {
        let (mut output, mut last) = (Output::Unknown, scope.clone());
        for part in parts {
            last = scope.clone();
            output = self.node(part, &output, &mut last)?;
        }
        // zsh runs the last part in the shell itself.
        scope.join(&last);
        Ok(output)
    }

    fn for_loop(&mut self, each: &ForEach, scope: &mut Scope) -> Proven<()> {
        let (Some(words), false) = (&each.words, each.chooses) else {
            return Err(Doubt::new("it loops over words that are not known"));
        };
        self.check_own_variable(&each.name)?;
        let arguments = self.expand_all(words, scope)?;
        let values: Option<Vec<_>> = arguments.iter().map(Argument::values).collect();
        let values = values.ok_or_else(|| Doubt::new("it loops over words that are not known"))?;
        let mut values = values.concat();
        // The body is read also if it never runs.
        if values.is_empty() {
            values.push(".".to_owned());
        }
        scope.variables.remove(&each.name);
        // Rounds may come in any order, so they are read until none changes what is sure.
        loop {
            let before = scope.clone();
            for value in &values {
                let mut round = scope.clone();
                round.variables.insert(each.name.clone(), value.as_str().into());
                self.run(&each.body, &mut round)?;
                scope.join(&round);
            }
            if *scope == before {
                return Ok(());
            }
        }
    }

    /// Input may come from the project. Output may only be dropped, or go to the other stream.
    pub(super) fn redirects(&mut self, redirects: &[Redirect], scope: &Scope) -> Proven<()> {
        for Redirect { descriptor, variable, direction, word } in redirects {
            if variable.is_some() {
                return Err(Doubt::new("it keeps a descriptor open"));
            }
            if (*descriptor, *direction) == (0, Direction::Here) {
                self.unsplit(word, scope)?;
                continue;
            }
            let targets = self.expand(word, scope)?;
            match (descriptor, direction, super::all_known(&targets).as_deref()) {
                (0, Direction::Read, Some([name])) if *name != "-" => self.read(name, scope)?,
                (1 | 2, Direction::CopyOutput, Some(["1" | "2" | "/dev/null"]))
                | (1 | 2, Direction::Write | Direction::Append, Some(["/dev/null"])) => {}
                (_, Direction::Write | Direction::Append, _) => {
                    return Err(Doubt::new("it redirects output to a file"));
                }
                _ => return Err(Doubt::new("it has an unusual redirection")),
            }
        }
        Ok(())
    }
}
