//! The attributes on code that was written for rust-cuda. What they expand to names no crate, since
//! the device crate then goes by another name.

use crate::signature::{check_returns_nothing, parameter_types};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, FnArg, Ident, ItemFn, ItemStatic, Result, Type};

const NUMBERS: [&str; 13] =
    ["bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64"];

pub fn is_foreign(function: &ItemFn) -> bool {
    let mut types = function.sig.inputs.iter().filter_map(|parameter| match parameter {
        FnArg::Typed(parameter) => Some(&*parameter.ty),
        FnArg::Receiver(_) => None,
    });
    let is_number = |ty: &Type| matches!(ty, Type::Path(ty) if NUMBERS.iter().any(|name| ty.path.is_ident(name)));
    types.clone().any(|ty| matches!(ty, Type::Ptr(_) | Type::Reference(_)))
        || (function.sig.unsafety.is_some() && types.all(is_number))
}

pub fn expand(options: TokenStream, function: ItemFn) -> Result<TokenStream> {
    let signature = &function.sig;
    check_returns_nothing(&function)?;
    if signature.unsafety.is_none() {
        let reason = "take tensors as `In<T>` and `Out<T>`. A kernel with references or raw pointers must be \
                      an `unsafe fn`, and the simulator cannot check it";
        return Err(Error::new_spanned(signature, reason));
    }
    if !options.is_empty() || !signature.generics.params.is_empty() {
        let reason = "a kernel for `cust::launch!` takes no options, and cannot be generic";
        return Err(Error::new_spanned(signature, reason));
    }
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for (number, ty) in parameter_types(&function)?.iter().enumerate() {
        let (value, len) = (format_ident!("value_{number}"), format_ident!("len_{number}"));
        match ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                let reason = "threads cannot share a `&mut`; take a `*mut T`, or an `Out<T>`";
                return Err(Error::new_spanned(ty, reason));
            }
            Type::Reference(reference) if let Type::Slice(slice) = &*reference.elem => {
                let element = &slice.elem;
                parameters.push(quote!(#value: *const #element, #len: usize));
                values.push(quote!(::core::slice::from_raw_parts(#value, #len)));
            }
            _ => {
                parameters.push(quote!(#value: #ty));
                values.push(quote!(#value));
            }
        }
    }
    let name = &signature.ident;
    Ok(quote! {
        #function

        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            #[unsafe(export_name = stringify!(#name))]
            #[allow(improper_ctypes_definitions)]
            unsafe extern "ptx-kernel" fn __entry_point(#(#parameters),*) {
                // SAFETY: the host that launches a kernel upholds its contract.
                unsafe { #name(#(#values),*) }
            }
        };
    })
}

pub fn address_space(space: Ident, item: ItemStatic) -> Result<TokenStream> {
    if space != "shared" {
        return Err(Error::new_spanned(
            space,
            "only `shared` is supported; a plain `static` is in global memory",
        ));
    }
    // twinops-build finds it by its name. `used` keeps LLVM from taking it apart.
    let ItemStatic { attrs, vis, ident, ty, expr, .. } = item;
    let marked = format_ident!("TWINOPS_SHARED_{ident}");
    Ok(quote! {
        #(#attrs)*
        #[used]
        #vis static mut #marked: #ty = #expr;
        #vis use #marked as #ident;
    })
}
