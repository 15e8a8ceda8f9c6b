//! The `weave` command.

// Rust's own start-up reads `/proc/self/maps` and maps a signal stack for each thread, only to word
// a stack overflow. Every hook would pay for that. With glibc the arguments are found without it,
// and `cli::run` sees to SIGPIPE.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[expect(unsafe_code, reason = "with `no_main`, nothing else defines the symbol `main`")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // Unlike a return to C, this flushes standard output.
    std::process::exit(weave_ward::cli::run().into())
}

/// Where a binary that `build.rs` links statically starts. It gives the kernel two hints, and one
/// that is refused changes nothing.
#[cfg(all(static_start, not(test)))]
#[allow(unsafe_code, reason = "no Rust code can run before the pointers in the data are adjusted")]
#[unsafe(no_mangle)]
// After all other code, since what lies around it is read before the first hint can count.
#[unsafe(link_section = ".weave_start")]
#[unsafe(naked)]
extern "C" fn weave_start() -> ! {
    std::arch::naked_asm!(
        // The code before this then ends on a whole huge page.
        ".balign 0x200000",
        // `_start` takes the stack and `rdx` from the kernel, so both are left as they are.
        "mov r8, rdx",
        // Code that has left the page cache comes back in large pieces, which are quicker to map.
        "lea rdi, [rip + __ehdr_start]",
        "lea rsi, [rip + _etext]",
        "sub rsi, rdi",
        "mov edx, {MADV_HUGEPAGE}",
        "mov eax, {MADVISE}",
        "syscall",
        // The C library would take a fault for each of a hundred pages whose pointers it adjusts.
        "lea rdi, [rip + __init_array_start]",
        "and rdi, -4096",
        "lea rsi, [rip + _edata]",
        "sub rsi, rdi",
        "mov edx, {MADV_POPULATE_WRITE}",
        "mov eax, {MADVISE}",
        "syscall",
        "mov rdx, r8",
        "jmp _start",
        MADVISE = const libc::SYS_madvise,
        MADV_HUGEPAGE = const libc::MADV_HUGEPAGE,
        MADV_POPULATE_WRITE = const libc::MADV_POPULATE_WRITE,
    )
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    weave_ward::cli::main()
}
