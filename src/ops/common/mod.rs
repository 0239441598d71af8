//! What the kernels of all families share.

#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;

/// A CPU handle as one family's kernels for the type `T`.
///
/// Generic code is compiled in the crate that calls it. A static is not generic, so the kernels that
/// these name are compiled once, here, and optimised as this crate is. The choice among them costs
/// nothing at run time.
macro_rules! precompiled {
    ($cpu:ident, $kernels:ident<T: Scalar>) => {
        precompiled!($cpu, $kernels, [])
    };
    ($cpu:ident, $kernels:ident<T: Value>) => {
        precompiled!($cpu, $kernels, [::half::f16, ::half::bf16])
    };
    ($cpu:ident, $kernels:ident, [$($half:ty),*]) => {{
        type View<T> = fn(&Cpu) -> &dyn $kernels<T, Cpu>;
        let mut view = None;
        macro_rules! offer {
            ($value:ty) => {{
                static VIEW: View<$value> = |cpu| cpu;
                view = view.or((&VIEW as &dyn std::any::Any).downcast_ref::<View<T>>());
            }};
        }
        offer!(f32);
        offer!(f64);
        offer!(num_complex::Complex32);
        offer!(num_complex::Complex64);
        $(#[cfg(feature = "half")]
        offer!($half);)*
        view.expect("every type has one")($cpu)
    }};
}
pub(crate) use precompiled;
