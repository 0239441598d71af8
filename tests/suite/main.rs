//! One suite for every backend. GPU tests run with `--features cuda -- --include-ignored`.

/// Makes a `cpu::` and a `cuda::` test of each function that takes a backend.
macro_rules! on_every_backend {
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

mod accuracy;
#[expect(unsafe_code, reason = "an allocator of its own")]
mod allocation;
mod arrays;
mod beyond_32_bits;
mod blas;
mod blocks;
mod checks;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "calls to cuSPARSE")]
mod conformance;
mod construction;
mod contract;
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[expect(unsafe_code, reason = "it stands in for the driver")]
mod driver_calls;
mod factors;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod faults;
mod gallery;
mod hard_systems;
mod huge_rows;
mod inspection;
mod interop;
mod layers;
mod level3;
mod long_sums;
mod matrix_market;
mod pitfalls;
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "it forks, and maps a file")]
mod processes;
mod properties;
mod real_matrices;
mod reference;
mod repeatability;
mod sampled;
#[expect(unsafe_code, reason = "the model checker's cells give addresses")]
mod scheduler;
mod solvers;
mod stacked;
mod strategies;
#[cfg(feature = "cuda")]
mod streams;
mod structure;
mod support;
