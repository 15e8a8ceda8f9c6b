//! Links the release binary statically on x86-64 Linux with glibc, where that is possible.
//!
//! The hook is a new process for every tool call, and loading shared libraries takes longer than
//! the decision does. `+crt-static` in `.cargo/config.toml` cannot do this: without `--target` it
//! also reaches procedural macros, which then fail to build. So this script passes the linker the
//! same choice. It affects no program that uses the library.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that rustc asks for, and the archives that stand in for each.
const STAND_INS: [(&str, &[&str]); 3] = [
    ("libgcc_s.so", &["libgcc_eh.a", "libgcc.a"]),
    ("libc.so", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("libm.so", &["libm.a"]),
];

/// An older glibc passes over packed relocations, and the program then crashes.
const PACKED_RELOCATIONS_SINCE: (u32, u32) = (2, 36);

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=WEAVE_LINK");
    println!("cargo::rustc-check-cfg=cfg(static_start)");
    let var = |name| env::var(name).unwrap_or_default();
    let wanted = var("PROFILE") == "release"
        && var("TARGET") == "x86_64-unknown-linux-gnu"
        && var("TARGET") == var("HOST")
        && var("WEAVE_LINK") != "dynamic"
        // Not every linker reads these scripts.
        && var("RUSTC_LINKER").is_empty()
        && !var("CARGO_ENCODED_RUSTFLAGS").contains("link")
        && !var("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        // Before 2.34, glibc is several more libraries, which have no stand-in here.
        && library("libpthread.so").is_none();
    if !wanted {
        return Ok(());
    }
    let Some(scripts) = linker_scripts() else { return Ok(()) };

    let dir = PathBuf::from(var("OUT_DIR"));
    for (name, script) in scripts {
        fs::write(dir.join(name), script)?;
    }
    // A position-independent binary keeps its random address.
    for flag in [&format!("-L{}", dir.display()), "-static-pie"] {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    println!("cargo::rustc-cfg=static_start");
    println!("cargo::rustc-link-arg-bins=-Wl,--entry=weave_start");
    // The code then starts on a huge page, in the file and in memory, and takes few faults to map.
    println!("cargo::rustc-link-arg-bins=-Wl,-z,separate-code,-z,max-page-size=0x200000");
    // A short list of the addresses to adjust spares each start half a megabyte of reading.
    if glibc_version().is_some_and(|version| version >= PACKED_RELOCATIONS_SINCE) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

fn glibc_version() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut numbers = text.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// `None` if the system lacks one of the archives, as some do until an extra package is installed.
fn linker_scripts() -> Option<Vec<(&'static str, String)>> {
    library("rcrt1.o")?;
    let script = |archives: &[&str]| {
        let paths: Option<Vec<String>> = archives.iter().map(|name| library(name)).collect();
        Some(format!("GROUP({})\n", paths?.join(" ")))
    };
    STAND_INS.iter().map(|(name, archives)| Some((*name, script(archives)?))).collect()
}

fn library(name: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim());
    if path.is_absolute() && path.is_file() {
        Some(format!("\"{}\"", path.display()))
    } else {
        None
    }
}
