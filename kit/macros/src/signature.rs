//! What the attributes ask of a function's signature.

use quote::format_ident;
use syn::{
    Attribute, Error, FnArg, Ident, ItemFn, Result, ReturnType, Type, Visibility, parse_quote,
};

pub fn parameter_types(function: &ItemFn) -> Result<Vec<Type>> {
    let signature = &function.sig;
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new_spanned(keyword, "device code cannot be `async`"));
    }
    let type_of = |parameter: &FnArg| match parameter {
        FnArg::Typed(parameter) => Ok((*parameter.ty).clone()),
        FnArg::Receiver(_) => {
            Err(Error::new_spanned(parameter, "this must be a free function, not a method"))
        }
    };
    signature.inputs.iter().map(type_of).collect()
}

pub fn check_returns_nothing(function: &ItemFn) -> Result<()> {
    match &function.sig.output {
        ReturnType::Default => Ok(()),
        output => Err(Error::new_spanned(
            output,
            "a kernel returns nothing; write its results to an output",
        )),
    }
}

/// Renames the function, so that a `static` can have its name, and takes its documentation for that.
pub fn hide(function: &mut ItemFn) -> Result<(Ident, Vec<Attribute>)> {
    if !matches!(function.vis, Visibility::Public(_)) {
        let reason = "this must be `pub`, so that the crate that builds its PTX can reach it";
        return Err(Error::new_spanned(&function.sig.ident, reason));
    }
    let name = function.sig.ident.clone();
    let docs =
        function.attrs.extract_if(.., |attribute| attribute.path().is_ident("doc")).collect();
    function.sig.ident = format_ident!("__{name}");
    function.attrs.push(parse_quote!(#[doc(hidden)]));
    Ok((name, docs))
}
