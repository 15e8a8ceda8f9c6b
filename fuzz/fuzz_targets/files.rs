#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| weave_ward::fuzz::files(input));
