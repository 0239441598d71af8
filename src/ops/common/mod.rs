//! What the kernels of all families share.

#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;

/// A CPU handle as one family's kernels for the type `T`.
///
/// Generic code is compiled in the crate that calls it. A static is not generic, so the kernels in
/// this table are compiled once, here, and optimised as this crate is.
macro_rules! precompiled {
    ($cpu:ident, $kernels:ident<T: Scalar>) => {
        precompiled!($cpu, $kernels, [])
    };
    ($cpu:ident, $kernels:ident<T: Value>) => {
        precompiled!($cpu, $kernels, [::half::f16, ::half::bf16])
    };
    ($cpu:ident, $kernels:ident, [$($half:ty),*]) => {{
        type View<T> = fn(&Cpu) -> &dyn $kernels<T, Cpu>;
        static TABLE: &[&(dyn std::any::Any + Send + Sync)] = &[
            &((|cpu| cpu) as View<f64>),
            &((|cpu| cpu) as View<f32>),
            &((|cpu| cpu) as View<num_complex::Complex64>),
            &((|cpu| cpu) as View<num_complex::Complex32>),
            $(#[cfg(feature = "half")]
            &((|cpu| cpu) as View<$half>),)*
        ];
        let view = TABLE.iter().find_map(|view| view.downcast_ref::<View<T>>());
        view.expect("the table has every type")($cpu)
    }};
}
pub(crate) use precompiled;
