//! Tells the compiler whether there is outside test data.

fn main() {
    println!("cargo::rerun-if-env-changed=SPARLIN_TEST_DATA");
    println!("cargo::rustc-check-cfg=cfg(has_test_data)");
    if std::env::var_os("SPARLIN_TEST_DATA").is_some() {
        println!("cargo::rustc-cfg=has_test_data");
    }
}
