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

/// Where a binary that `build.rs` links statically starts. The C library first adjusts each pointer
/// in the data to the random address, and would take a page fault for each of a hundred pages. One
/// `madvise(MADV_POPULATE_WRITE)` brings them all in. A kernel that refuses it changes nothing.
#[cfg(all(static_start, not(test)))]
#[allow(unsafe_code, reason = "no Rust code can run before the pointers are adjusted")]
#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn weave_start() -> ! {
    // `_start` takes the stack and `rdx` from the kernel, so both are left as they are.
    std::arch::naked_asm!(
        "mov r8, rdx",
        "lea rdi, [rip + __init_array_start]",
        "and rdi, -4096",
        "lea rsi, [rip + _edata]",
        "sub rsi, rdi",
        "mov edx, 23",
        "mov eax, 28",
        "syscall",
        "mov rdx, r8",
        "jmp _start",
    )
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    weave_ward::cli::main()
}
