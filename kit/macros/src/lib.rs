//! The attributes that declare kernels. Use them through `twinops-device`, which their code names.

mod elementwise;
mod foreign;
mod signature;
mod typed;
mod unseen;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a function a kernel: a PTX entry point on the device, and on the host a `static` of the same
/// name for `twinops::Device::launch`. The function is one thread's work.
///
/// A parameter is an `In<T>`, an `Out<T>` or plain data. The kernel must be reachable from outside its
/// crate, for its PTX to be attached.
///
/// | Option | Meaning |
/// |---|---|
/// | `max_threads = 256` | The largest block, 1,024 by default. A smaller one leaves a thread more registers. |
/// | `NAME = FUNCTION::<…>` | An instance of a generic function, which is the kernel `NAME`. |
///
/// A function that takes references or raw pointers, as rust-cuda's kernels do, is only an entry
/// point, for `cust::launch!`. So is an `unsafe fn` that takes nothing but numbers.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let function = parse_macro_input!(function as syn::ItemFn);
    let expanded = match foreign::is_foreign(&function) {
        true => foreign::expand(options.into(), function),
        false => typed::expand(options.into(), function),
    };
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes kernels and their CPU twin out of a function of one to six scalars, for `twinops::map`. The
/// function can still be called, on the host and in other kernels.
#[proc_macro_attribute]
pub fn elementwise(options: TokenStream, function: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let function = parse_macro_input!(function as syn::ItemFn);
    elementwise::expand(function).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// As `#[address_space(shared)]`, puts a `static mut` in a block's shared memory, as in rust-cuda.
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    let (space, item) =
        (parse_macro_input!(space as syn::Ident), parse_macro_input!(item as syn::ItemStatic));
    foreign::address_space(space, item).unwrap_or_else(syn::Error::into_compile_error).into()
}
