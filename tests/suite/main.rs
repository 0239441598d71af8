//! One suite for every backend. GPU tests run with `--features cuda -- --include-ignored`.

/// Makes a `cpu::` and a `cuda::` test of each function that takes a backend.
///
/// Those that are listed after `with_data:` read the outside data, and are ignored without it.
macro_rules! on_every_backend {
    (with_data: $($test:ident),* $(,)?) => {
        mod with_data {
            mod cpu {
                $(outside_data::test! {
                    fn $test() {
                        crate::support::cpus().for_each(|cpu| super::super::$test(&cpu));
                    }
                })*
            }

            mod cuda {
                $(#[test]
                #[ignore = "needs a GPU, the cuda feature and SPARLIN_TEST_DATA"]
                fn $test() {
                    super::super::$test(crate::support::gpu());
                })*
            }
        }
    };
    ($($test:ident),* $(,)?) => {
        mod cpu {
            $(#[test]
            fn $test() {
                crate::support::cpus().for_each(|cpu| super::$test(&cpu));
            })*
        }

        mod cuda {
            $(#[test]
            #[ignore = "needs a GPU and the cuda feature"]
            fn $test() {
                super::$test(crate::support::gpu());
            })*
        }
    };
}

/// Calls a function that is generic over `<T, I, B>` with each scalar type at both widths.
macro_rules! for_all_types {
    ($test:ident($($argument:expr),*)) => {{
        use sparlin::{Complex32, Complex64};
        $test::<f32, i32, _>($($argument),*);
        $test::<f64, u32, _>($($argument),*);
        $test::<Complex32, i32, _>($($argument),*);
        $test::<Complex64, i32, _>($($argument),*);
        $test::<f32, u64, _>($($argument),*);
        $test::<f64, usize, _>($($argument),*);
        $test::<Complex32, i64, _>($($argument),*);
        $test::<Complex64, i64, _>($($argument),*);
    }};
}

/// Calls a generic function with each scalar type once, which halves the time to compile.
macro_rules! for_all_scalars {
    ($test:ident($($argument:expr),*)) => {{
        $test::<f32, i32, _>($($argument),*);
        $test::<f64, usize, _>($($argument),*);
        $test::<sparlin::Complex32, i64, _>($($argument),*);
        $test::<sparlin::Complex64, i32, _>($($argument),*);
    }};
}

/// Calls a generic function with each scalar type, and with the half-precision ones.
macro_rules! for_all_values {
    ($test:ident($($argument:expr),*)) => {{
        for_all_scalars!($test($($argument),*));
        $test::<sparlin::f16, i64, _>($($argument),*);
        $test::<sparlin::bf16, i32, _>($($argument),*);
    }};
}

/// Calls a function that is generic over `<T, B>` with each scalar type.
macro_rules! for_each_type {
    ($test:ident($($argument:expr),*)) => {{
        $test::<f32, _>($($argument),*);
        $test::<f64, _>($($argument),*);
        $test::<sparlin::Complex32, _>($($argument),*);
        $test::<sparlin::Complex64, _>($($argument),*);
    }};
}

mod build;
#[cfg(feature = "cli")]
mod command;
mod contract;
mod convert;
mod decompositions;
mod dense;
mod device;
mod direct;
mod elementwise;
mod files;
mod gallery;
mod graph;
mod incomplete;
mod interop;
mod judge;
mod layers;
mod level3;
mod matrix;
mod matrix_market;
mod rearrange;
mod reduce;
mod sddmm;
mod solvers;
mod spgemm;
mod spmm;
mod support;
mod sweep;
mod triangular;
