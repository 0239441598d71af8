//! Distributed matrices against single-process results. Each test starts itself again under `mpirun`.

/// Makes a `cpu::` and a `cuda::` test of each function that takes a cluster, on so many ranks.
///
/// Those that are listed after `with_data:` read the outside data, and are ignored without it.
macro_rules! on_ranks {
    ($counts:expr => with_data: $($test:ident),* $(,)?) => {
        mod with_data {
            mod cpu {
                $(outside_data::test! {
                    fn $test() {
                        let name = concat!(module_path!(), "::", stringify!($test));
                        crate::launch::passes(name, &$counts, |share| Ok(share.cpu()), super::super::$test);
                    }
                })*
            }

            #[cfg(feature = "cuda")]
            mod cuda {
                $(#[test]
                #[ignore = "needs a GPU and SPARLIN_TEST_DATA"]
                fn $test() {
                    let name = concat!(module_path!(), "::", stringify!($test));
                    crate::launch::passes(name, &$counts, |share| share.cuda(), super::super::$test);
                })*
            }
        }
    };
    ($counts:expr => $($test:ident),* $(,)?) => {
        mod cpu {
            $(#[test]
            fn $test() {
                let name = concat!(module_path!(), "::", stringify!($test));
                crate::launch::passes(name, &$counts, |share| Ok(share.cpu()), super::$test);
            })*
        }

        #[cfg(feature = "cuda")]
        mod cuda {
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $test() {
                let name = concat!(module_path!(), "::", stringify!($test));
                crate::launch::passes(name, &$counts, |share| share.cuda(), super::$test);
            })*
        }
    };
}

mod command;
mod environment;
mod exchanges;
mod failures;
mod files;
mod judge;
mod launch;
mod multigrid;
mod products;
mod solvers;
#[expect(dead_code, reason = "the main suite uses the rest")]
#[path = "../suite/support.rs"]
mod support;
