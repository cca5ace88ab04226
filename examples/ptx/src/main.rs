//! Prints the module that the build script linked. A real program would hand it to the driver.

const KERNELS: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() {
    print!("{KERNELS}");
}
