//! What a panic does. A trap would ruin the context for the whole process, so on a card the thread
//! reports its source line and ends. The simulator catches an ordinary panic.

#[cfg(target_arch = "nvptx64")]
pub(crate) use on_a_card::*;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use on_the_host::*;

#[cfg(not(target_arch = "nvptx64"))]
mod on_the_host {
    pub unsafe fn report_to(_: crate::alarm::Alarm) {}

    #[cold]
    #[track_caller]
    pub fn out_of_bounds(index: usize, len: usize) -> ! {
        panic!("index {index} is out of bounds for {len} elements")
    }
}

/// A panic handler has no arguments, so it finds the alarm in a word of shared memory. twinops-build
/// declares that if the kernel can panic, and else drops the store. With no store, it traps.
#[cfg(target_arch = "nvptx64")]
mod on_a_card {
    use crate::alarm::{Alarm, Panic, Text};
    use crate::memory::Global;
    use core::arch::asm;
    use core::panic::{Location, PanicInfo};

    /// # Safety
    /// The alarm must be valid, and the same for the whole block.
    #[inline]
    pub unsafe fn report_to(Alarm { report, flag }: Alarm) {
        // SAFETY: every thread stores the same value, before it could load it.
        unsafe {
            asm!("st.shared.v2.u64 [panic_alarm], {{{}, {}}};",
                in(reg64) report.address(), in(reg64) flag.address(), options(nostack));
        }
    }

    #[inline]
    fn end_thread(site: Option<&Location>, message: &str, bounds: Option<[usize; 2]>) -> ! {
        let text = |text: &str| Text { address: text.as_ptr() as u64, len: text.len() as u64 };
        let panic = Panic {
            file: text(site.map_or("", Location::file)),
            line: site.map_or(0, Location::line),
            column: site.map_or(0, Location::column),
            message: text(message),
            has_bounds: bounds.is_some().into(),
            bounds: bounds.unwrap_or_default().map(|bound| bound as u64),
        };
        // SAFETY: this thread has stored the alarm, and a barrier does not wait for one that has exited.
        unsafe {
            let (report, flag);
            asm!("ld.shared.v2.u64 {{{}, {}}}, [panic_alarm];",
                out(reg64) report, out(reg64) flag, options(nostack));
            Alarm { report: Global::new(report), flag: Global::new(flag) }.raise_for(panic);
            asm!("exit;", options(noreturn, nostack))
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn out_of_bounds(index: usize, len: usize) -> ! {
        end_thread(Some(Location::caller()), "", Some([index, len]))
    }

    /// Formatting would cost every kernel that can panic, so only a plain message is kept.
    #[panic_handler]
    fn panic(info: &PanicInfo) -> ! {
        end_thread(info.location(), info.message().as_str().unwrap_or_default(), None)
    }
}
