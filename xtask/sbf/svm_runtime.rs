//! The memory functions and the trap that LLVM assumes, forwarded to Solana's syscalls.
//!
//! `cargo xtask programs` adds this file to its private copy of `compiler_builtins`. In SBPF v3 a
//! syscall is a call whose target is the murmur3 hash of the syscall's name.

/// Calls the syscall with this hash and signature.
macro_rules! syscall {
    ($hash:literal, fn($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {
        // SAFETY: the VM resolves the hash to a function with this signature, and checks the
        // bounds of every pointer itself.
        unsafe {
            core::mem::transmute::<usize, extern "C" fn($($type),*) $(-> $result)?>($hash)(
                $($argument),*
            )
        }
    };
}

#[unsafe(no_mangle)]
extern "C" fn __bpf_trap() -> ! {
    syscall!(0xb6fc_1a11, fn() -> !) // abort
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(target: *mut u8, source: *const u8, size: usize) -> *mut u8 {
    // LLVM allows a copy onto itself. The syscall would call that an overlap.
    if source != target.cast_const() {
        syscall!(0x717c_c4a3, fn(target: *mut u8, source: *const u8, size: usize)); // sol_memcpy_
    }
    target
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memmove(target: *mut u8, source: *const u8, size: usize) -> *mut u8 {
    syscall!(0x4343_71f8, fn(target: *mut u8, source: *const u8, size: usize)); // sol_memmove_
    target
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memset(target: *mut u8, value: i32, size: usize) -> *mut u8 {
    let value = value as u8;
    syscall!(0x3770_fb22, fn(target: *mut u8, value: u8, size: usize)); // sol_memset_
    target
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, size: usize) -> i32 {
    let mut ordering = 0;
    let out = &raw mut ordering;
    syscall!(0x5fdc_de31, fn(a: *const u8, b: *const u8, size: usize, out: *mut i32)); // sol_memcmp_
    ordering
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, size: usize) -> i32 {
    // SAFETY: both have the same contract.
    unsafe { memcmp(a, b, size) }
}
