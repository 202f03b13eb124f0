//! `#[elementwise]`

use crate::signature::{hide, parameter_types};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result, ReturnType};

pub fn expand(mut function: ItemFn) -> Result<TokenStream> {
    let (types, signature) = (parameter_types(&function)?, &function.sig);
    let refuse =
        |reason| Err(Error::new_spanned(signature, format!("an element-wise function {reason}")));
    let ReturnType::Type(_, result) = signature.output.clone() else {
        return refuse("must return a scalar");
    };
    if !(1..=6).contains(&types.len()) {
        return refuse("takes one to six scalars");
    }
    if !signature.generics.params.is_empty() {
        return refuse(
            "cannot be generic; write one for each type, and have it call the generic one",
        );
    }
    if signature.unsafety.is_some() {
        return refuse("cannot be `unsafe`, as `twinops::map` may call it on any values");
    }
    let (name, docs) = hide(&mut function)?;
    let (body, operands) = (&function.sig.ident, types.len() + 1);
    let [vector, general, dtypes] =
        ["vector", "general", "dtypes"].map(|part| format_ident!("{name}_{part}"));
    let inline = function.attrs.iter().all(|attribute| !attribute.path().is_ident("inline"));
    let inline = inline.then(|| quote!(#[inline(always)]));
    Ok(quote! {
        #inline
        #function

        twinops_device::declare_elementwise! {
            #(#docs)* #name = #body(#(#types),*) -> #result; #operands, #vector, #general, #dtypes
        }
    })
}
