//! Names the shared library, so that programs do not remember the path that they were linked with.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libsparlin.so");
    }
}
