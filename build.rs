//! Only the tests need anything from here.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Some tests count the driver's calls by standing in for its functions, which they must export.
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    if is_linux && cfg!(feature = "cuda") {
        println!("cargo::rustc-link-arg-tests=-Wl,--export-dynamic-symbol=cu[A-Z]*");
    }
}
