//! Printing from a card, through the driver's `vprintf`. The text appears when the host next waits.

use core::arch::nvptx::vprintf;
use core::fmt::{self, Write};

/// Text up to this long is printed in one piece, so that other threads' does not cut into it.
const CAPACITY: usize = 255;

struct Line {
    bytes: [u8; CAPACITY + 1],
    len: usize,
}

impl Line {
    fn flush(&mut self) {
        self.bytes[self.len.min(CAPACITY)] = 0;
        let arguments = [self.bytes.as_ptr()];
        // SAFETY: the format takes one string, and that ends with a zero.
        unsafe { vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
        self.len = 0;
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A zero would end the text early.
        for byte in text.bytes().filter(|&byte| byte != 0) {
            if self.len >= CAPACITY {
                self.flush();
            }
            self.bytes[self.len] = byte;
            self.len += 1;
        }
        Ok(())
    }
}

pub fn print(text: fmt::Arguments<'_>, end: &str) {
    let mut line = Line { bytes: [0; CAPACITY + 1], len: 0 };
    // What was written before a formatter failed is still worth seeing.
    _ = line.write_fmt(text).and_then(|()| line.write_str(end));
    line.flush();
}

/// As std's, to the standard output of the host.
#[macro_export]
macro_rules! print {
    ($($text:tt)+) => {
        $crate::printing::print(::core::format_args!($($text)+), "")
    };
}

/// As std's, to the standard output of the host.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($text:tt)+) => {
        $crate::printing::print(::core::format_args!($($text)+), "\n")
    };
}
