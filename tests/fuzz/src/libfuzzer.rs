//! Hands a target to libFuzzer, which only `cargo xtask fuzz` links.

use std::cell::OnceCell;
use std::ffi::{CString, c_char, c_int};
use std::{fs, panic, process, slice};

use crate::{Check, Target};

pub const IS_LINKED: bool = option_env!("LIBFUZZER").is_some();

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: *mut c_int,
        arguments: *mut *const *const c_char,
        check: unsafe extern "C" fn(*const u8, usize) -> c_int,
    ) -> c_int;
}

thread_local!(static CHECK: OnceCell<Check> = const { OnceCell::new() });

/// Adds the seeds to `corpus` in the working directory, and passes `arguments` to libFuzzer.
pub fn run(Target { seeds, check }: Target, arguments: impl Iterator<Item = String>) {
    fs::create_dir_all("corpus").unwrap();
    for (index, seed) in seeds.iter().enumerate() {
        assert!(check(seed), "seed {index} is refused");
        fs::write(format!("corpus/seed-{index}"), seed).unwrap();
    }
    CHECK.with(|cell| drop(cell.set(check)));
    // libFuzzer saves the input on an abort. A panic that the product catches must count too.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort()
    }));

    let arguments = ["fuzz".into()].into_iter().chain(arguments);
    let arguments: Vec<_> = arguments.map(|it| CString::new(it).unwrap()).collect();
    let pointers: Vec<_> = arguments.iter().map(|it| it.as_ptr()).collect();
    let (mut count, mut first) = (pointers.len() as c_int, pointers.as_ptr());
    // SAFETY: `first` points to `count` C strings, which outlive the call.
    process::exit(unsafe { LLVMFuzzerRunDriver(&mut count, &mut first, check_one) })
}

unsafe extern "C" fn check_one(input: *const u8, len: usize) -> c_int {
    // SAFETY: libFuzzer lends `len` bytes, at an address that is never null.
    let input = unsafe { slice::from_raw_parts(input, len) };
    CHECK.with(|check| check.get().unwrap()(input));
    0
}
