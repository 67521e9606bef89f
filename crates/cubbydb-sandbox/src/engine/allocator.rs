//! The engine's memory, counted by the meter.
//!
//! QuickJS has a limit of its own, but all that it does there is throw, and a plugin can catch that.

#![allow(unsafe_code)]

use std::ptr;
use std::rc::Rc;

use rquickjs::allocator::{Allocator, RustAllocator};

use super::meter::Meter;

pub(super) struct Metered(pub(super) Rc<Meter>);

impl Metered {
    /// Runs `allocate` if the meter allows `size` bytes in place of `freed`.
    ///
    /// # Safety
    /// `allocate` gives null or a live block of [`RustAllocator`].
    unsafe fn take(
        &self,
        size: usize,
        freed: usize,
        allocate: impl FnOnce() -> *mut u8,
    ) -> *mut u8 {
        if size > freed && (!self.0.allows_bytes(size - freed) || size > isize::MAX as usize) {
            return ptr::null_mut();
        }
        let block = allocate();
        if !block.is_null() {
            self.0.release(freed);
            // SAFETY: the caller's promise.
            self.0.hold(unsafe { RustAllocator::usable_size(block) });
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it. A refusal is a null pointer.
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        unsafe { self.take(size, 0, || RustAllocator.alloc(size)) }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        unsafe { self.take(count.saturating_mul(size), 0, || RustAllocator.calloc(count, size)) }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        unsafe { self.take(size, Self::usable_size(block), || RustAllocator.realloc(block, size)) }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        unsafe {
            self.0.release(Self::usable_size(block));
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        unsafe { RustAllocator::usable_size(block) }
    }
}
