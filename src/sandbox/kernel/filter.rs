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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Allow,
    Notify,
    /// Returns this error number without making the call. Zero is success.
    Fail(i32),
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
    let unknown = Action::Fail(libc::ENOSYS);
    let known = (0..=NEWEST_CALL).map(|call| (call, rule_for(call.into())));
    let all = known.chain([(NEWEST_CALL + 1, unknown.into())]);
    let ranges: Vec<_> = all.dedup_by(|first, next| first.1 == next.1).collect();

    let mut code = vec![
        load(offset_of!(seccomp_data, arch)),
        jump(BPF_JEQ, ARCHITECTURE, 1, 0),
        finish(unknown),
        load(offset_of!(seccomp_data, nr)),
    ];
    code.extend(search(&ranges));
    code
}

/// A binary search, since the kernel tries the program on every number when it is installed.
fn search(ranges: &[(u32, Rule)]) -> Vec<sock_filter> {
    let (low, high) = ranges.split_at(ranges.len() / 2);
    let Some((middle, rule)) = high.first() else { return Vec::new() };
    if low.is_empty() {
        return decide(rule);
    }
    let low = search(low);
    let mut code = match u8::try_from(low.len()) {
        Ok(length) => vec![jump(BPF_JGE, *middle, length, 0)],
        Err(_) => vec![jump(BPF_JGE, *middle, 0, 1), jump(BPF_JA, low.len() as u32, 0, 0)],
    };
    code.extend(low);
    code.extend(search(high));
    code
}

fn decide(rule: &Rule) -> Vec<sock_filter> {
    let mut code = Vec::new();
    for case in &rule.cases {
        code.push(load(offset_of!(seccomp_data, args) + case.argument * size_of::<u64>()));
        if case.mask != u32::MAX {
            code.push(statement(BPF_ALU | BPF_AND, case.mask));
        }
        code.extend([jump(BPF_JEQ, case.value, 0, 1), finish(case.action)]);
    }
    code.push(finish(rule.otherwise));
    code
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

fn jump(test: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..statement(BPF_JMP | test, k) }
}

fn finish(action: Action) -> sock_filter {
    let result = match action {
        Action::Allow => libc::SECCOMP_RET_ALLOW,
        Action::Notify => libc::SECCOMP_RET_USER_NOTIF,
        Action::Fail(number) => libc::SECCOMP_RET_ERRNO | number as u32,
    };
    statement(BPF_RET, result)
}
