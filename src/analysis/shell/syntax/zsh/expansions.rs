//! Parameters, with their flags, subscripts and modifiers.

use crate::analysis::shell::escapes;
use crate::analysis::shell::syntax::statements::{Parsed, ShellParser};
use crate::analysis::shell::syntax::words::{Quoting, RUNS_COMMANDS};
use crate::analysis::shell::syntax::{Illegible, Parameter, Word, is_name_char};

/// The flags that need no parentheses.
pub(super) const SWITCHES: &str = "=~^+";
pub(super) const MODIFIERS: &str = "aAcehlPqQrstu";
/// The flags that take text between delimiters.
const DELIMITED: &str = "sjlrgIZ_";
/// Those that Bash lacks, longest first.
const OPERATORS: [&str; 7] = ["::=", ":^^", ":#", ":|", ":*", ":^", ":/"];
const BAD_FLAGS: Illegible = Illegible::Syntax("the flags of a ${ are not closed");

/// What zsh adds to a parameter: `${(flags)${inner}[subscript]:modifier}`.
#[derive(Debug, Default)]
pub(crate) struct ZshForm {
    /// Each with its argument, which may be empty.
    flags: Vec<(char, String)>,
    /// What stands in the place of a name.
    pub(crate) inner: Option<Word>,
    pub(crate) subscripts: Vec<Word>,
    pub(crate) modifiers: Vec<Modifier>,
}

#[derive(Debug)]
pub(crate) enum Modifier {
    /// In `:h2`, the count is 2. With none it is 0.
    Letter(char, usize),
    Substitution {
        old: Word,
        new: Word,
        everywhere: bool,
    },
}

impl ZshForm {
    /// Whether it has one of these flags.
    pub(crate) fn has(&self, letters: &str) -> bool {
        self.flags.iter().any(|(flag, _)| letters.contains(*flag))
    }

    pub(crate) fn argument(&self, letter: char) -> Option<&str> {
        self.flags.iter().find(|(flag, _)| *flag == letter).map(|(_, text)| text.as_str())
    }
}

impl ShellParser<'_> {
    /// What follows a `$`, unless that stands for itself.
    pub(in crate::analysis::shell::syntax) fn zsh_unbraced(
        &mut self,
        quoted: bool,
    ) -> Parsed<Option<Parameter>> {
        let (start, mut form) = (self.at, ZshForm::default());
        self.switches(&mut form);
        let length = self.eat_length();
        let name = self.zsh_name().to_owned();
        if name.is_empty() {
            self.at = start;
            return Ok(None);
        }
        self.subscripts(&mut form)?;
        while let Some(modifier) = self.modifier(false)? {
            form.modifiers.push(modifier);
        }
        Ok(Some(Parameter { name, length, quoted, zsh: Some(form.into()), ..Parameter::default() }))
    }

    /// What follows a `${`.
    pub(in crate::analysis::shell::syntax) fn zsh_braced(
        &mut self,
        quoted: bool,
    ) -> Parsed<Parameter> {
        if self.rest().starts_with([' ', '\t', '\n', '|']) {
            return Err(RUNS_COMMANDS);
        }
        let mut form = ZshForm::default();
        if self.eat("(") {
            self.flags(&mut form)?;
        }
        self.switches(&mut form);
        let mut parameter = Parameter { length: self.eat_length(), quoted, ..Parameter::default() };
        self.switches(&mut form);
        let mut pieces = Vec::new();
        if self.eat("\"") {
            self.double_quotes(&mut pieces)?;
            form.inner = Some(Word::of(pieces));
        } else if matches!(self.rest().as_bytes(), [b'$', b'{' | b'(', ..]) && self.eat("$") {
            self.dollar(&mut pieces, quoted)?;
            form.inner = Some(Word::of(pieces));
        } else {
            parameter.name = self.zsh_name().to_owned();
        }
        self.subscripts(&mut form)?;
        while let Some(modifier) = self.modifier(true)? {
            form.modifiers.push(modifier);
        }
        parameter.operator = self.eat_any(&OPERATORS).unwrap_or("");
        self.operation(&mut parameter)?;
        self.expect("}", "a ${ is not closed")?;
        Ok(Parameter { zsh: Some(form.into()), ..parameter })
    }

    fn zsh_name(&mut self) -> &str {
        match self.take_while(|byte| byte.is_ascii_digit()) {
            "" => self.parameter_name(),
            digits => digits,
        }
    }

    /// A `#` before nothing that has a length is the number of arguments.
    fn eat_length(&mut self) -> bool {
        let after = self.rest().strip_prefix('#');
        let is_nested = |rest: &str| rest.starts_with("${") || rest.starts_with("$(");
        let has_length = |rest: &str| {
            is_nested(rest) || rest.starts_with(|c| is_name_char(c) || matches!(c, '@' | '*'))
        };
        after.is_some_and(has_length) && self.eat("#")
    }

    fn switches(&mut self, form: &mut ZshForm) {
        let given = self.take_while(|byte| SWITCHES.contains(char::from(byte)));
        // One that is doubled is off.
        let on = SWITCHES.chars().filter(|switch| given.matches(*switch).count() == 1);
        form.flags.extend(on.map(|switch| (switch, String::new())));
    }

    fn flags(&mut self, form: &mut ZshForm) -> Parsed<()> {
        let mut decodes = false;
        loop {
            let flag = self.next_char()?;
            if flag == ')' {
                return Ok(());
            }
            decodes |= flag == 'p';
            let mut argument = String::new();
            if DELIMITED.contains(flag) {
                let opener = self.rest().chars().next().ok_or(BAD_FLAGS)?;
                argument = self.delimited()?;
                // Padding takes up to two more.
                while matches!(flag, 'l' | 'r') && self.rest().starts_with(opener) {
                    self.delimited()?;
                }
            }
            if decodes {
                argument = escapes::decode(&argument.into()).shown();
            }
            if form.argument(flag).is_none() && flag.is_ascii() {
                form.flags.push((flag, argument));
            }
        }
    }

    fn next_char(&mut self) -> Parsed<char> {
        let next = self.rest().chars().next().ok_or(BAD_FLAGS)?;
        self.at += next.len_utf8();
        Ok(next)
    }

    fn delimited(&mut self) -> Parsed<String> {
        let (inside, rest) = escapes::enclosed(self.rest()).ok_or(BAD_FLAGS)?;
        self.take(self.rest().len() - rest.len());
        Ok(inside.to_owned())
    }

    fn subscripts(&mut self, form: &mut ZshForm) -> Parsed<()> {
        while self.eat("[") {
            let (mut pieces, mut open) = (Vec::new(), 1_usize);
            loop {
                self.pieces(&mut pieces, Quoting::None, b"[]\n")?;
                let bracket = self
                    .eat_any(&["[", "]"])
                    .ok_or(Illegible::Syntax("a subscript is not closed"))?;
                open = if bracket == "[" { open + 1 } else { open - 1 };
                if open == 0 {
                    break;
                }
                self.push(&mut pieces, bracket, false);
            }
            form.subscripts.push(Word::of(pieces));
        }
        Ok(())
    }

    fn modifier(&mut self, is_braced: bool) -> Parsed<Option<Modifier>> {
        let (everywhere, delimiter) = match *self.rest().as_bytes() {
            [b':', b's', delimiter, ..] if delimiter.is_ascii_graphic() => (false, delimiter),
            [b':', b'g', b's', delimiter, ..] if delimiter.is_ascii_graphic() => (true, delimiter),
            [b':', letter, ..] if letter != b's' && MODIFIERS.contains(char::from(letter)) => {
                self.take(2);
                let digits = self.take_while(|byte| is_braced && byte.is_ascii_digit());
                return Ok(Some(Modifier::Letter(letter.into(), digits.parse().unwrap_or(0))));
            }
            _ => return Ok(None),
        };
        self.take(if everywhere { 4 } else { 3 });
        let ends: &[u8] = if is_braced { b"}" } else { b" \t\n;|<>()\"" };
        let stops = [ends, &[delimiter]].concat();
        let mut half = || {
            let word = self.operand(&stops, false);
            self.eat(char::from(delimiter).encode_utf8(&mut [0; 4]));
            word
        };
        Ok(Some(Modifier::Substitution { old: half()?, new: half()?, everywhere }))
    }
}
