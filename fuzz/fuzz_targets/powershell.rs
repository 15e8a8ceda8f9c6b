#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| weave_ward::fuzz::powershell(input));
