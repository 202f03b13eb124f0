//! Numbers the source lines of a launch, so that the race checker stores two bytes for each.

use std::ptr;
use twinops_device::host::Site;

const CACHE_SLOTS: usize = 256;

pub struct Sites {
    sites: Vec<Site>,
    /// The number last given to a site whose address leads to this slot.
    cache: [u16; CACHE_SLOTS],
}

impl Sites {
    pub fn new() -> Self {
        Self { sites: Vec::new(), cache: [0; CACHE_SLOTS] }
    }

    #[inline]
    pub fn number(&mut self, site: Site) -> u16 {
        let slot = ptr::from_ref(site).addr() / align_of_val(site) % CACHE_SLOTS;
        let cached = self.sites.get(usize::from(self.cache[slot]));
        if !cached.is_some_and(|&cached| ptr::eq(cached, site)) {
            self.cache[slot] = self.find_or_add(site);
        }
        self.cache[slot]
    }

    #[cold]
    fn find_or_add(&mut self, site: Site) -> u16 {
        let known = self.sites.iter().position(|&known| ptr::eq(known, site));
        let number = known.unwrap_or_else(|| {
            self.sites.push(site);
            self.sites.len() - 1
        });
        number.try_into().expect("a kernel accesses memory from too many source lines")
    }

    pub fn site(&self, number: u16) -> Site {
        self.sites[usize::from(number)]
    }
}
