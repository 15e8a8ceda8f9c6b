//! Compiles the rules to a seccomp program. `seccompiler` cannot: it has no action that notifies,
//! and one action for all of a filter's rules.

use std::mem::offset_of;

use itertools::Itertools;
use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W,
    seccomp_data, sock_filter,
};

/// `AUDIT_ARCH_*`: the ELF machine, 64 bits wide and little-endian.
const ARCHITECTURE: u32 = 0xc000_0000
    | if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 } as u32;

/// `mseal`, of Linux 6.10. What later calls do is unknown here, so they seem not to exist. The
/// numbers of the x32 table are higher still.
const NEWEST_CALL: u32 = 462;
const UNKNOWN: Action = Action::Fail(libc::ENOSYS);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Allow,
    Notify,
    /// Returns this error number without making the call. Zero is success.
    Fail(i32),
}

impl Action {
    fn code(self) -> u32 {
        match self {
            Self::Allow => libc::SECCOMP_RET_ALLOW,
            Self::Notify => libc::SECCOMP_RET_USER_NOTIF,
            Self::Fail(number) => libc::SECCOMP_RET_ERRNO | number as u32,
        }
    }
}

/// Applies if the masked low half of an argument has a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Case {
    pub(super) argument: usize,
    pub(super) mask: u32,
    pub(super) value: u32,
    pub(super) action: Action,
}

/// The first case that applies decides.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rule {
    pub(super) cases: Vec<Case>,
    pub(super) otherwise: Action,
}

impl From<Action> for Rule {
    fn from(otherwise: Action) -> Self {
        Self { cases: Vec::new(), otherwise }
    }
}

pub(super) fn compile(rule_for: impl Fn(i64) -> Rule) -> Vec<sock_filter> {
    let known = (0..=NEWEST_CALL).map(|call| (call, rule_for(call.into())));
    let all = known.chain([(NEWEST_CALL + 1, UNKNOWN.into())]);
    let ranges: Vec<_> = all.dedup_by(|first, next| first.1 == next.1).collect();

    let mut program = Program::default();
    let foreign = program.finish(UNKNOWN);
    let search = program.search(&ranges);
    // Nearly always the search comes next, and the kernel then drops this jump.
    program.statement(BPF_JMP | BPF_JA, program.distance(search) as u32);
    let native = program.load(offset_of!(seccomp_data, nr));
    program.jump(BPF_JEQ, ARCHITECTURE, native, foreign);
    program.load(offset_of!(seccomp_data, arch));
    program.reversed.into_iter().rev().collect()
}

/// An instruction, by its distance from the end.
#[derive(Clone, Copy)]
struct Label(usize);

/// It is written from its end, since jumps lead only forward. Each start of a command waits for the
/// kernel to compile it, so all rules share one instruction for each action.
#[derive(Default)]
struct Program {
    reversed: Vec<sock_filter>,
    endings: Vec<(Action, Label)>,
}

impl Program {
    /// A binary search, since the kernel tries the program on every number when it is installed.
    fn search(&mut self, ranges: &[(u32, Rule)]) -> Label {
        match ranges.split_at(ranges.len() / 2) {
            (_, []) => self.finish(UNKNOWN),
            ([], [(_, rule), ..]) => self.decide(rule),
            (low, high @ [(middle, _), ..]) => {
                let (high, low) = (self.search(high), self.search(low));
                self.jump(BPF_JGE, *middle, high, low)
            }
        }
    }

    fn decide(&mut self, rule: &Rule) -> Label {
        let mut next = self.finish(rule.otherwise);
        let by_operand = rule.cases.iter().rev().chunk_by(|case| (case.argument, case.mask));
        for ((argument, mask), cases) in &by_operand {
            for case in cases {
                let ending = self.finish(case.action);
                next = self.jump(BPF_JEQ, case.value, ending, next);
            }
            if mask != u32::MAX {
                self.statement(BPF_ALU | BPF_AND, mask);
            }
            next = self.load(offset_of!(seccomp_data, args) + argument * size_of::<u64>());
        }
        next
    }

    fn finish(&mut self, action: Action) -> Label {
        if let Some((_, label)) = self.endings.iter().find(|ending| ending.0 == action) {
            return *label;
        }
        let label = self.statement(BPF_RET, action.code());
        self.endings.push((action, label));
        label
    }

    fn load(&mut self, offset: usize) -> Label {
        self.statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
    }

    fn jump(&mut self, test: u32, k: u32, then: Label, otherwise: Label) -> Label {
        let (then, otherwise) = (self.within_reach(then), self.within_reach(otherwise));
        let (jt, jf) = (self.distance(then) as u8, self.distance(otherwise) as u8);
        self.push(sock_filter { code: (BPF_JMP | test) as u16, jt, jf, k })
    }

    /// A conditional jump skips at most 255 instructions, of which its other branch may add one.
    fn within_reach(&mut self, target: Label) -> Label {
        match self.distance(target) {
            ..255 => target,
            far => self.statement(BPF_JMP | BPF_JA, far as u32),
        }
    }

    fn distance(&self, target: Label) -> usize {
        self.reversed.len() - 1 - target.0
    }

    fn statement(&mut self, code: u32, k: u32) -> Label {
        self.push(sock_filter { code: code as u16, jt: 0, jf: 0, k })
    }

    fn push(&mut self, instruction: sock_filter) -> Label {
        self.reversed.push(instruction);
        Label(self.reversed.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// Each argument has the value `argument`.
    fn run(code: &[sock_filter], architecture: u32, call: u32, argument: u32) -> u32 {
        let (mut at, mut held) = (0, 0);
        loop {
            let sock_filter { code, jt, jf, k } = code[at];
            let skip = |holds| usize::from(if holds { jt } else { jf });
            at += 1;
            match u32::from(code) {
                BPF_RET => return k,
                it if it == BPF_JMP | BPF_JA => at += k as usize,
                it if it == BPF_JMP | BPF_JEQ => at += skip(held == k),
                it if it == BPF_JMP | BPF_JGE => at += skip(held >= k),
                it if it == BPF_ALU | BPF_AND => held &= k,
                _ => held = *[call, architecture].get(k as usize / 4).unwrap_or(&argument),
            }
        }
    }

    /// With a rule for each call, many jumps are too long for one instruction.
    #[rstest]
    fn the_program_decides_as_the_rules_do(#[values(1, 2, 50)] calls_per_rule: i64) {
        let rule_for = |call: i64| {
            let kind = (call / calls_per_rule) as usize;
            let actions = [Action::Allow, Action::Notify, Action::Fail(kind as i32 % 5)];
            let case = |(n, mask)| {
                let action = actions[(kind + n) % 3];
                Case { argument: 1, mask, value: n as u32, action }
            };
            let masks = [3, 3, u32::MAX, 3].into_iter().take(kind % 5);
            Rule { cases: masks.enumerate().map(case).collect(), otherwise: actions[kind / 2 % 3] }
        };
        let code = compile(rule_for);
        for (call, argument) in (0..=NEWEST_CALL).cartesian_product(0..8) {
            let Rule { cases, otherwise } = rule_for(call.into());
            let case = cases.iter().find(|case| argument & case.mask == case.value);
            let action = case.map_or(otherwise, |case| case.action);
            assert_eq!(run(&code, ARCHITECTURE, call, argument), action.code(), "{call}");
        }
        assert_eq!(run(&code, ARCHITECTURE, NEWEST_CALL + 1, 0), UNKNOWN.code());
        assert_eq!(run(&code, libc::EM_386.into(), 0, 0), UNKNOWN.code());
    }
}
