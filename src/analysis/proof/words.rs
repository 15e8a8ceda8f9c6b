//! The expansions whose result is the same in Bash and zsh, and can be told beforehand.

use std::collections::BTreeSet;

use super::output::Output;
use super::source::Dialect;
use super::{Argument, Proven, Prover, Scope};
use crate::analysis::shell::syntax::{Node, Parameter, Piece, Word};
use crate::analysis::shell::{Options, Overlay, Wildcard, among, braces, wildcard};
use crate::model::Doubt;
use crate::system::limits::grants as limits;

/// Variables that hold no secret and no glob.
const PRINTABLE: &str = "? $ PATH USER LOGNAME SHELL TERM LANG LC_ALL TZ HOSTNAME OSTYPE EDITOR \
    TMPDIR BASH_VERSION ZSH_VERSION VIRTUAL_ENV CONDA_DEFAULT_ENV PYTHONPATH NODE_ENV GOPATH \
    JAVA_HOME CI";
/// Variables in lower case that mean something to Bash or zsh.
const SPECIAL: &str = "path cdpath fpath manpath mailpath module_path fignore psvar prompt argv \
    status pipestatus signals watch histchars auto_resume options commands functions aliases \
    galiases saliases builtins parameters modules dirstack nameddirs userdirs history reswords \
    mapfile match mbegin mend reply";
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A word while it is put together.
#[derive(Default)]
struct Field {
    text: String,
    /// The same, with its quoted parts escaped.
    glob: String,
    has_wildcard: bool,
    is_unknown: bool,
}

impl Field {
    fn quoted(&mut self, text: &str) {
        self.text.push_str(text);
        self.glob.push_str(&wildcard::escape(text));
    }

    fn bare(&mut self, text: &str) {
        self.text.push_str(text);
        self.glob.push_str(text);
        self.has_wildcard |= text.contains(WILDCARDS);
    }
}

/// Whether the shell leaves the unquoted result of an expansion as it is.
fn is_inert(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || "*?[(\\".contains(c))
}

impl Prover<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], scope: &Scope) -> Proven<Vec<Argument>> {
        let mut arguments = Vec::new();
        for word in words {
            let expanded = self.expand(word, scope)?;
            self.spend_on(&expanded)?;
            arguments.extend(expanded);
        }
        Ok(arguments)
    }

    pub(super) fn expand(&mut self, word: &Word, scope: &Scope) -> Proven<Vec<Argument>> {
        let Some(words) = braces::expand(word) else {
            return Ok(vec![self.argument(word, scope)?]);
        };
        let is_text = |piece: &Piece| matches!(piece, Piece::Bare(_) | Piece::Quoted(_));
        let is_plain = self.dialect == Dialect::Bash && word.pieces.iter().all(is_text);
        if (words.len() > 1 && !is_plain) || words.iter().any(is_odd_after_braces) {
            return Err(self.doubt("has braces that shells expand in different ways"));
        }
        words.iter().map(|word| self.argument(word, scope)).collect()
    }

    fn argument(&mut self, word: &Word, scope: &Scope) -> Proven<Argument> {
        let field = match word.pieces.as_slice() {
            [Piece::Process { body, reads: false }] => {
                self.subshell(body, scope)?;
                return Ok(Argument::Known("/dev/stdin".to_owned()));
            }
            [Piece::Command { body, quoted: false }] => return self.split_output(body, scope),
            _ => self.field(word, scope)?,
        };
        match field {
            Field { is_unknown: true, has_wildcard: true, .. } => Err(self.unknown_word()),
            Field { is_unknown: true, .. } => Ok(Argument::Unknown),
            Field { has_wildcard: true, .. } => self.glob(field, scope),
            Field { text, .. } => Ok(Argument::Known(text)),
        }
    }

    /// The value of a word that is neither split nor globbed, if it is known.
    pub(super) fn unsplit(&mut self, word: &Word, scope: &Scope) -> Proven<Option<String>> {
        let field = self.field(word, scope)?;
        Ok(if field.is_unknown { None } else { Some(field.text) })
    }

    fn field(&mut self, word: &Word, scope: &Scope) -> Proven<Field> {
        let mut field = Field::default();
        for (index, piece) in word.pieces.iter().enumerate() {
            let next = word.pieces.get(index + 1);
            let (value, quoted) = match piece {
                Piece::Quoted(text) => (Some(text.clone()), true),
                Piece::Bare(text) => {
                    self.bare(text, index == 0, next.is_none(), &mut field)?;
                    continue;
                }
                Piece::Parameter(parameter) if !next.is_some_and(modifies_in_zsh) => {
                    (self.parameter(parameter, scope)?, parameter.quoted)
                }
                Piece::Command { body, quoted } => match self.subshell(body, scope)? {
                    Output::Line(text) => (Some(text), *quoted),
                    Output::Fact => (None, *quoted),
                    _ if *quoted => (None, true),
                    _ => return Err(self.unknown_word()),
                },
                Piece::Beyond(exceeded) => return Err((*exceeded).into()),
                _ => return Err(self.unknown_word()),
            };
            match value {
                Some(text) if quoted || is_inert(&text) => field.quoted(&text),
                Some(_) => return Err(self.doubt("has a value that the shell splits or globs")),
                None => field.is_unknown = true,
            }
            limits::TEXT.check(field.text.len())?;
        }
        Ok(field)
    }

    fn bare(&self, text: &str, starts: bool, ends: bool, field: &mut Field) -> Proven<()> {
        // In zsh, `=ls` is a program's path, and the `(..)` of a glob may run a command.
        let names_program = starts && text.starts_with('=') && !(ends && text.ends_with('='));
        if names_program || text.contains('(') || text.contains("=~") || text.contains(":~") {
            return Err(self.unknown_word());
        }
        match text.strip_prefix('~') {
            Some(rest) if starts && (rest.starts_with('/') || (rest.is_empty() && ends)) => {
                field.quoted(self.host.home().to_str().ok_or_else(|| self.unknown_word())?);
                field.bare(rest);
            }
            Some(_) if starts => return Err(self.unknown_word()),
            _ => field.bare(text),
        }
        Ok(())
    }

    fn parameter(&self, parameter: &Parameter, scope: &Scope) -> Proven<Option<String>> {
        // With no `..`, so that whatever the parser learns has to be thought about here.
        let Parameter {
            name,
            index,
            indirect,
            length,
            operator,
            operand,
            second,
            quoted: _,
            zsh: _,
        } = parameter;
        let is_changed = !operator.is_empty() || !operand.pieces.is_empty() || second.is_some();
        if is_changed || index.is_some() || *indirect || *length {
            return Err(self.unknown_word());
        }
        match (name.as_str(), scope.variables.get(name)) {
            (_, Some(value)) => Ok(Some(value.to_string())),
            ("PWD", _) => Ok(scope.cwd()?.to_str().map(str::to_owned)),
            ("HOME", _) => Ok(self.host.home().to_str().map(str::to_owned)),
            _ if among(PRINTABLE, name.as_str()) => Ok(None),
            _ => Err(self.doubt(&format!("uses ${name}, whose value is not known"))),
        }
    }

    /// A variable may be set if neither the shell nor a program would notice.
    pub(super) fn check_own_variable(&self, name: &str) -> Proven<()> {
        let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
            && !name.contains(|c: char| c.is_ascii_uppercase());
        let is_exported = self.host.var_names().any(|known| known == name)
            || name.ends_with("_proxy")
            || name.starts_with("npm_");
        if is_plain && !is_exported && !among(SPECIAL, name) {
            return Ok(());
        }
        Err(Doubt(format!("it sets {name}, which may change what a program does")))
    }

    fn split_output(&mut self, body: &Node, scope: &Scope) -> Proven<Argument> {
        match self.subshell(body, scope)? {
            Output::Line(text) if is_inert(&text) => Ok(Argument::Known(text)),
            Output::Fact => Ok(Argument::Unknown),
            output => self.words_of(&output, "*?[(\\"),
        }
    }

    /// The names that a glob may give. How a shell is set up decides on some, so all count.
    fn glob(&self, field: Field, scope: &Scope) -> Proven<Argument> {
        if !has_plain_brackets(&field.glob) {
            return Err(self.unknown_word());
        }
        if Wildcard::new(&field.glob).literal().is_some() {
            return Ok(Argument::Known(field.text));
        }
        let fixed = field.text.split(WILDCARDS).next().unwrap_or(&field.text);
        self.place(fixed.rsplit_once('/').map_or(".", |(dir, _)| dir), scope)?;
        // An older Bash finds `..` with `.*`.
        let climbs = |part: &str| part.starts_with('.') && Wildcard::new(part).matches("..");
        let is_rooted = fixed.rfind('/') == Some(0);
        if is_rooted || field.glob.split('/').any(|part| part != ".." && climbs(part)) {
            return Err(self.doubt("has a glob that may lead out of the project"));
        }
        let (cwd, mut names) = (scope.cwd()?, BTreeSet::new());
        for globstar in BTreeSet::from([false, field.glob.contains("**")]) {
            let options = Options { globstar, nocaseglob: true, ..Options::default() };
            for found in Overlay::new(self.budget).glob(&field.glob, cwd, options) {
                let too_many = || Doubt::new("a glob gives too many names, or one not in UTF-8");
                names.insert(found.known().ok_or_else(too_many)?.to_owned());
            }
        }
        for name in &names {
            self.inside(cwd.join(name).parent().unwrap_or(cwd))?;
        }
        if names.is_empty() {
            return Ok(Argument::Known(field.text));
        }
        // A shell that finds none of them passes the glob on as it is.
        if Overlay::new(self.budget).glob(&field.glob, cwd, Options::default()).is_empty() {
            names.insert(field.text);
        }
        Argument::names(names.into_iter().collect())
    }

    pub(super) fn unknown_word(&self) -> Doubt {
        self.doubt("has a word whose value is not known")
    }
}

/// zsh reads `$name[1]` and `$name:h` as one expansion.
fn modifies_in_zsh(next: &Piece) -> bool {
    let (Piece::Bare(text) | Piece::Quoted(text)) = next else { return false };
    let is_modifier = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '&');
    text.starts_with('[') || text.strip_prefix(':').is_some_and(is_modifier)
}

/// Bash drops a word that is left empty, finds a list in `{a},b}`, and reads `{Z..a}` once more.
fn is_odd_after_braces(word: &Word) -> bool {
    let mut bare = String::new();
    for piece in &word.pieces {
        if let Piece::Bare(text) = piece {
            bare.push_str(text);
        }
    }
    let between = bare.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}'));
    word.pieces.is_empty()
        || bare.contains(['`', '\\'])
        || between.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}

/// What else may stand in the brackets of a glob depends on the shell and the locale.
fn has_plain_brackets(glob: &str) -> bool {
    let is_plain = |set: &str| set.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let mut sets = glob.split('[').skip(1);
    sets.all(|rest| rest.split_once(']').is_none_or(|(set, _)| !set.is_empty() && is_plain(set)))
}
