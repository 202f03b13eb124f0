//! The simulator sees only what goes through the device crate's types, so it must not pass a kernel
//! that has other ways to memory.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, ItemFn};

/// What makes a raw pointer, or reads the usual kind of shared static.
const NAMES: [&str; 7] = [
    "addr_of",
    "addr_of_mut",
    "as_mut_ptr",
    "as_ptr",
    "assume_init",
    "with_exposed_provenance",
    "with_exposed_provenance_mut",
];

struct FirstUnseen(Option<Span>);

/// Whether a place is within something that is named as a static is.
fn is_in_a_static(place: &Expr) -> bool {
    match place {
        Expr::Index(index) => is_in_a_static(&index.expr),
        Expr::Field(field) => is_in_a_static(&field.base),
        Expr::Path(path) => path.path.segments.last().is_some_and(|last| {
            last.ident.to_string().starts_with(|c: char| c.is_ascii_uppercase())
        }),
        _ => false,
    }
}

impl Visit<'_> for FirstUnseen {
    fn visit_ident(&mut self, name: &Ident) {
        if NAMES.iter().any(|unseen| name == unseen) {
            self.0.get_or_insert(name.span());
        }
    }

    fn visit_type_ptr(&mut self, pointer: &syn::TypePtr) {
        self.0.get_or_insert(pointer.span());
    }

    fn visit_expr_raw_addr(&mut self, address: &syn::ExprRawAddr) {
        self.0.get_or_insert(address.span());
    }

    fn visit_expr_assign(&mut self, assignment: &syn::ExprAssign) {
        if is_in_a_static(&assignment.left) {
            self.0.get_or_insert(assignment.span());
        }
        visit::visit_expr_assign(self, assignment);
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        if matches!(item.mutability, syn::StaticMutability::Mut(_)) {
            self.0.get_or_insert(item.ident.span());
        }
        visit::visit_item_static(self, item);
    }
}

pub fn refusal_to_simulate(function: &ItemFn) -> Option<TokenStream> {
    let mut unseen = FirstUnseen(None);
    unseen.visit_block(&function.block);
    Some(quote_spanned! {unseen.0?=>
        if cfg!(not(target_arch = "nvptx64")) {
            panic!("the simulator cannot see raw pointers or a `static mut`, so it cannot check this kernel");
        }
    })
}
