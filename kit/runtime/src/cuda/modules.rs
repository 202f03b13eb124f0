//! Loading kernels. Each has a module of its own, which the driver compiles on first use.

use super::During;
use crate::{Error, Result};
use cust::context::{CurrentContext, ResourceLimit};
use cust::module::Module;
use cust::sys;
use parking_lot::RwLock;
use std::collections::BTreeMap;
use twinops_device::kernel::Entry;

struct Loaded {
    function: sys::CUfunction,
    _module: Module,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Loaded {}
// SAFETY: as above.
unsafe impl Sync for Loaded {}

/// Loading and dropping need the card's context to be current.
pub struct Modules {
    /// By the address of the kernel's entry.
    loaded: RwLock<BTreeMap<usize, Loaded>>,
    device: String,
    shared_bytes_per_block: usize,
}

impl Modules {
    pub fn new(device: String, shared_bytes_per_block: usize) -> Self {
        Self { loaded: RwLock::default(), device, shared_bytes_per_block }
    }

    #[inline]
    pub fn loaded(&self, entry: &'static Entry) -> Option<sys::CUfunction> {
        self.loaded.read().get(&std::ptr::from_ref(entry).addr()).map(|loaded| loaded.function)
    }

    /// Compiling takes a while, so other threads may launch meanwhile. The first to finish wins.
    pub fn load(&self, entry: &'static Entry) -> Result<sys::CUfunction> {
        let (key, loaded) = (std::ptr::from_ref(entry).addr(), self.compile(entry)?);
        Ok(self.loaded.write().entry(key).or_insert(loaded).function)
    }

    fn compile(&self, Entry { name, module, .. }: &Entry) -> Result<Loaded> {
        let action = format!("loading the kernel {name}");
        let Some(ptx) = module.ptx() else {
            let reason = "it has no PTX; build its crate with twinops-build, include the result in a crate, and `use` that crate";
            return Err(Error::Driver { action, reason: reason.into() });
        };
        // The driver cannot size the stack of a kernel that calls through a pointer, as printing does.
        if ptx.contains(".callprototype") {
            reserve_stack(&action)?;
        }
        // The driver may put off loading the code until the function is asked for.
        let no_room = || self.no_room(ptx.len());
        let module = Module::from_ptx(ptx, &[]).if_room(&action)?.ok_or_else(no_room)?;
        let function = module.get_function(name).if_room(&action)?.ok_or_else(no_room)?.to_raw();
        let (mut fixed, size) = (0, sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
        // SAFETY: the function's module is loaded, and the pointer is to a local.
        unsafe { sys::cuFuncGetAttribute(&mut fixed, size, function) }.during(&action)?;
        // The driver refuses more dynamic shared memory than the kernel's static arrays leave.
        let room = self.shared_bytes_per_block as i32 - fixed;
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        unsafe { sys::cuFuncSetAttribute(function, attribute, room) }.during(&action)?;
        Ok(Loaded { function, _module: module })
    }

    pub fn no_room(&self, bytes: usize) -> Error {
        Error::out_of_memory(self.device.clone(), bytes)
    }
}

/// The default of 1 KB for each thread is too little to format a float.
fn reserve_stack(action: &str) -> Result<()> {
    const BYTES: usize = 8 << 10;
    if CurrentContext::get_resource_limit(ResourceLimit::StackSize).during(action)? < BYTES {
        CurrentContext::set_resource_limit(ResourceLimit::StackSize, BYTES).during(action)?;
    }
    Ok(())
}
