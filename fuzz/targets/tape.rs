#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ledgerfold_fuzz::checks::tape(input);
});
