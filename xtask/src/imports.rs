//! Checks that imports point one way: no module imports one that imports it, other than a parent and
//! its own children, and no op imports another. A module counts with all that lies below it.

use crate::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

/// A path from the crate's root.
type Route = Vec<String>;

#[derive(Default)]
struct Module {
    /// The paths that it names, as they are written.
    paths: Vec<Route>,
    /// Those that it has imported, by the name that they go by.
    imports: BTreeMap<String, Route>,
    children: Vec<String>,
}

impl Module {
    fn import(&mut self, mut path: Route, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(renamed) => (&renamed.ident, &renamed.rename),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.imports.insert(alias.to_string(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.import(Route::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// Inline modules are tests, or too small to matter.
    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.children.extend(item.content.is_none().then(|| item.ident.to_string()));
    }
}

#[derive(Default)]
struct Modules(BTreeMap<Route, Module>);

impl Modules {
    fn read(&mut self, route: Route, file: &Path, folder: &Path) -> Result<()> {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&std::fs::read_to_string(file)?)?);
        for child in &module.children {
            let (folder, flat) = (folder.join(child), folder.join(format!("{child}.rs")));
            let file = if flat.exists() { flat } else { folder.join("mod.rs") };
            self.read([&route[..], std::slice::from_ref(child)].concat(), &file, &folder)?;
        }
        self.0.insert(route, module);
        Ok(())
    }

    /// The module that defines what `path` names, if that is in this crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Route> {
        let (first, rest) = path.split_first()?;
        let module = &self.0[from];
        let next = match first.as_str() {
            "crate" => Route::new(),
            "super" => from.split_last()?.1.to_vec(),
            _ if module.children.contains(first) => [from, &path[..1]].concat(),
            _ => {
                let import = module.imports.get(first).filter(|import| import[0] != *first)?;
                return self.resolve(from, &[import, rest].concat());
            }
        };
        let is_imported = rest.first().is_some_and(|name| self.0[&next].imports.contains_key(name));
        self.resolve(&next, rest).or((!is_imported).then_some(next))
    }

    /// Each import, as the two siblings at or above its ends.
    fn between_siblings(&self) -> BTreeSet<(Route, Route)> {
        let mut edges = BTreeSet::new();
        for (from, module) in &self.0 {
            for to in module.paths.iter().filter_map(|path| self.resolve(from, path)) {
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    edges.insert((from[..=fork].to_vec(), to[..=fork].to_vec()));
                }
            }
        }
        edges
    }
}

fn faults(mut edges: BTreeSet<(Route, Route)>) -> Vec<String> {
    let is_between_ops = |(from, _): &&(Route, Route)| from.len() == 2 && from[0] == "ops";
    let between_ops: BTreeSet<_> = edges.iter().filter(is_between_ops).cloned().collect();
    // What is left after peeling off the top and bottom layers, again and again, is in a circle.
    loop {
        let before = edges.clone();
        let is_between = |(from, to): &(Route, Route)| {
            before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to)
        };
        edges.retain(is_between);
        if edges.len() == before.len() {
            let show = |(from, to): &(Route, Route)| {
                format!("{} imports {}", from.join("::"), to.join("::"))
            };
            return edges.union(&between_ops).map(show).collect();
        }
    }
}

pub fn check(root: &Path) -> Result<()> {
    let mut modules = Modules::default();
    modules.read(Route::new(), root, root.parent().unwrap_or(root))?;
    match &faults(modules.between_siblings())[..] {
        [] => Ok(()),
        faults => Err(format!("in {}:\n  {}", root.display(), faults.join("\n  ")).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_of(sources: &[(&str, &str)]) -> Vec<String> {
        let module = |&(route, source): &(&str, &str)| {
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(source).unwrap());
            (route.split_terminator("::").map(String::from).collect(), module)
        };
        faults(Modules(sources.iter().map(module).collect()).between_siblings())
    }

    #[test]
    fn a_circle_is_found_through_a_reexport_and_a_child() {
        let root = ("", "mod a; mod b; pub use a::A;");
        let (a, b) = (("a", "mod inner; pub struct A;"), ("b", "use crate::A;"));
        assert!(faults_of(&[root, a, b, ("a::inner", "use super::A;")]).is_empty());
        let inner = ("a::inner", "fn f() { crate::b::g() }");
        assert_eq!(faults_of(&[root, a, b, inner]), ["a imports b", "b imports a"]);
    }

    #[test]
    fn an_op_may_not_import_another() {
        let ops = [
            ("", "mod ops;"),
            ("ops", "mod a; mod b;"),
            ("ops::a", "use super::b::B;"),
            ("ops::b", ""),
        ];
        assert_eq!(faults_of(&ops), ["ops::a imports ops::b"]);
    }
}
