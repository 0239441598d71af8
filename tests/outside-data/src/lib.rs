//! Marks the tests that read `SPARLIN_TEST_DATA` as ignored when it is not set.
//!
//! That must be known while compiling. It is a package of its own so that setting the variable
//! rebuilds the tests alone, and not the library.

/// Makes a function a test, since the data is there.
#[cfg(has_test_data)]
#[macro_export]
macro_rules! test {
    ($test:item) => {
        #[test]
        $test
    };
}

/// Makes a function an ignored test, since the data is not there.
#[cfg(not(has_test_data))]
#[macro_export]
macro_rules! test {
    ($test:item) => {
        #[test]
        #[ignore = "needs SPARLIN_TEST_DATA"]
        $test
    };
}
