//! Sets the linker options that an addon needs.

fn main() {
    napi_build::setup();
}
