//! A program that only reads, with the files that it takes and what it prints.

use std::rc::Rc;

use super::commands::Start;
use super::form::{Prints, Reading};
use super::output::{Listing, Output, Reach};
use super::surroundings::may_hold;
use super::table::Section;
use super::values::Use;
use super::{Argument, Proven, Prover, Scope, all_known};
use crate::model::{Conduct, Doubt};
use crate::system::{Links, Tree, bounds};

impl Prover<'_> {
    /// `None` if the program, with these words, is not known to only read.
    pub(super) fn reader(
        &mut self,
        name: &str,
        words: &[Argument],
        start: Start,
    ) -> Proven<Option<(Conduct, Output)>> {
        if let Some(output) = self.irregular(name, words, start)? {
            return Ok(Some((Conduct::Reads, output)));
        }
        let (name, words) = match (name, words) {
            ("docker" | "podman", [Argument::Known(verb), rest @ ..]) if verb == "compose" => {
                ("docker-compose", rest)
            }
            _ => (name, words),
        };
        let Some(section) = Section::of(name) else { return Ok(None) };
        let Some(reading) = section.reading(words) else { return Ok(None) };
        let mut scope = start.scope.clone();
        for (usage, name) in &reading.places {
            self.use_place(*usage, name, &mut scope)?;
        }
        self.check_settings(name, &section, scope.cwd()?)?;
        if section.has("git") {
            self.check_repository(scope.cwd()?, reading.prints == Prints::Settings)?;
        }
        let conduct = if reading.is_remote { Conduct::Queries } else { Conduct::Reads };
        // With no names at all, it would list the directory that it runs in.
        if all_known(words).is_none() {
            return Ok(Some((conduct, Output::Unknown)));
        }
        Ok(Some((conduct, self.output(&reading, start.input, &scope)?)))
    }

    fn use_place(&mut self, usage: Use, name: &str, scope: &mut Scope) -> Proven<()> {
        match usage {
            Use::ReadIfThere if !scope.cwd()?.join(name).exists() => {}
            Use::Read | Use::ReadIfThere => self.read(name, scope)?,
            Use::Name if name == "/dev/null" => {}
            Use::Name => drop(self.place(name, scope)?),
            Use::Compose => {
                let file = self.place(name, scope)?;
                if file.exists() && may_hold(&file, "include") {
                    return Err(self.doubt("is given a file that may include another host's"));
                }
            }
            Use::Enter => scope.cwd = Some(self.place(name, scope)?.into()),
            Use::Descend => {
                self.read(name, scope)?;
                let tree = Tree::new(scope.cwd()?.join(name), Links::Follow);
                if tree.root.is_dir()
                    && let Some(exit) = bounds::exit(self.project, &tree, self.budget)?
                {
                    return Err(Doubt::outside(&exit, self.host));
                }
            }
        }
        Ok(())
    }

    fn output(&self, reading: &Reading, input: &Output, scope: &Scope) -> Proven<Output> {
        let reach = match (reading.prints, input) {
            (Prints::Fact, _) => return Ok(Output::Fact),
            (Prints::Input, Output::Names(_)) => return Ok(input.clone()),
            (Prints::Top, _) => return self.top_of_repository(scope.cwd()?),
            (Prints::Children, _) => Reach::Children,
            (Prints::Tracked, _) => Reach::Tracked,
            (Prints::Files, _) => Reach::Below { only_files: true, patterns: Vec::new() },
            (Prints::Input | Prints::Settings | Prints::Text, _) => return Ok(Output::Unknown),
        };
        let operands = reading.places.iter().filter(|(usage, _)| *usage != Use::Enter);
        let roots: Vec<String> = operands.map(|(_, name)| (*name).to_owned()).collect();
        let cwd = scope.cwd()?.to_owned();
        // Of several directories, `ls` prints headings too.
        let has_headings = roots.len() > 1 && roots.iter().any(|root| cwd.join(root).is_dir());
        if matches!(reach, Reach::Children) && has_headings {
            return Ok(Output::Unknown);
        }
        Ok(Output::Names(Rc::new(Listing { cwd, roots, reach })))
    }
}
