//! `#[kernel]` on a function whose parameters the launch checks.

use crate::signature::{check_returns_nothing, hide, parameter_types};
use crate::unseen::refusal_to_simulate;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{
    Error, Expr, ExprPath, GenericParam, Ident, ItemFn, MetaNameValue, PathArguments, Result, Token,
};

/// A kernel: its name, its function, and what stands for each generic parameter of that.
struct Instance {
    name: Ident,
    function: TokenStream,
    substitutes: Vec<(Ident, TokenStream)>,
}

pub fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let types = parameter_types(&function)?;
    check_returns_nothing(&function)?;
    let (mut max_threads, mut instances, mut docs) = (quote!(1024), Vec::new(), Vec::new());
    for option in Punctuated::<MetaNameValue, Token![,]>::parse_terminated.parse2(options)? {
        match option.path.require_ident()? {
            name if name == "max_threads" => max_threads = option.value.to_token_stream(),
            name => instances.push(instance(name, &option.value, &function)?),
        }
    }
    if function.sig.generics.params.is_empty() {
        let name;
        (name, docs) = hide(&mut function)?;
        let function = function.sig.ident.to_token_stream();
        instances.push(Instance { name, function, substitutes: Vec::new() });
    } else if instances.is_empty() {
        let name = &function.sig.ident;
        let reason = format!(
            "name the instances of a generic kernel: `#[kernel({name}_f32 = {name}::<f32>)]`"
        );
        return Err(Error::new_spanned(&function.sig.generics, reason));
    }

    let is_safe = function.sig.unsafety.is_none();
    let refusal = refusal_to_simulate(&function);
    let values: Vec<_> = (0..types.len()).map(|number| format_ident!("__value_{number}")).collect();
    let declare = |Instance { name, function, substitutes }: &Instance| {
        let types: Vec<_> =
            types.iter().map(|ty| substituted(ty.to_token_stream(), substitutes)).collect();
        let call = quote!(twinops_device::unstable::parameters::Call<(#(#types,)*), #is_safe>);
        quote! {
            twinops_device::kernels! {
                #call, threads = #max_threads, resident = 1;
                #(#docs)*
                #name = |__call: &#call| {
                    #refusal
                    // SAFETY: each thread begins once, and the launch upholds the function's contract.
                    unsafe {
                        let (#(#values,)*) = __call.begin();
                        #function(#(#values),*)
                    }
                };
            }
        }
    };
    let kernels = instances.iter().map(declare);
    Ok(quote!(#function #(#kernels)*))
}

fn instance(name: &Ident, value: &Expr, function: &ItemFn) -> Result<Instance> {
    let generics = &function.sig.generics.params;
    let arguments = match value {
        // Any other path could name an `unsafe fn`.
        Expr::Path(ExprPath { qself: None, path, .. })
            if path.leading_colon.is_none() && path.segments.len() == 1 =>
        {
            path.segments.first().filter(|only| only.ident == function.sig.ident)
        }
        _ => None,
    };
    let Some(PathArguments::AngleBracketed(arguments)) = arguments.map(|last| &last.arguments)
    else {
        let function = &function.sig.ident;
        let reason = format!(
            "the options are `max_threads = N`, and `NAME = {function}::<…>` if it is generic"
        );
        return Err(Error::new_spanned(name, reason));
    };
    let names = generics.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(parameter.ident.clone()),
        GenericParam::Const(parameter) => Some(parameter.ident.clone()),
        GenericParam::Lifetime(_) => None,
    });
    let substitutes = names.zip(arguments.args.iter().map(ToTokens::to_token_stream)).collect();
    Ok(Instance { name: name.clone(), function: value.to_token_stream(), substitutes })
}

fn substituted(tokens: TokenStream, substitutes: &[(Ident, TokenStream)]) -> TokenStream {
    let replace = |token: TokenTree| match &token {
        TokenTree::Group(group) => {
            let inner = substituted(group.stream(), substitutes);
            proc_macro2::Group::new(group.delimiter(), inner).into_token_stream()
        }
        TokenTree::Ident(name) => match substitutes.iter().find(|(generic, _)| generic == name) {
            Some((_, substitute)) => substitute.clone(),
            None => token.into(),
        },
        _ => token.into(),
    };
    tokens.into_iter().map(replace).collect()
}
