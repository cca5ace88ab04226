#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| seaway_fuzz::builder::check(input));
