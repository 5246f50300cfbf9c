#![no_main]

use cagelint::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::abort_on_panic(), |input: &[u8]| {
    fuzzing::on_large_stack(|| _ = fuzzing::scan(input));
});
