//! What the kernels of all families share.

#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;

/// A CPU handle as one family's kernels for the type `T`.
///
/// Generic code is compiled in the crate that calls it. A static is not generic, so the kernels that
/// these name are compiled once, here, and optimised as this crate is. The choice among them costs
/// nothing at run time. Complex kernels are nearly half of all, so without their feature they are left
/// to the crates that use them.
macro_rules! precompiled {
    ($cpu:ident, $kernels:ident<T: Scalar>) => {
        precompiled!($cpu, $kernels, [])
    };
    ($cpu:ident, $kernels:ident<T: Value>) => {
        precompiled!($cpu, $kernels, [::half::f16, ::half::bf16])
    };
    ($cpu:ident, $kernels:ident, [$($half:ty),*]) => {{
        type View<T> = fn(&Cpu) -> &dyn $kernels<T, Cpu>;
        let if_own = |view: &dyn std::any::Any| view.downcast_ref::<View<T>>().copied();
        let mut view = None;
        macro_rules! offer {
            ($value:ty) => {{
                static VIEW: View<$value> = |cpu| cpu;
                view = view.or(if_own(&VIEW));
            }};
        }
        offer!(f32);
        offer!(f64);
        #[cfg(feature = "complex-kernels")]
        offer!(num_complex::Complex32);
        #[cfg(feature = "complex-kernels")]
        offer!(num_complex::Complex64);
        $(#[cfg(feature = "half")]
        offer!($half);)*
        // A branch that a constant rules out is not compiled.
        #[cfg(not(feature = "complex-kernels"))]
        if const { <T::Wide as $crate::base::Scalar>::IS_COMPLEX } {
            let compiled_by_the_caller: View<T::Wide> = |cpu| cpu;
            view = if_own(&compiled_by_the_caller);
        }
        view.expect("every type has one")($cpu)
    }};
}
pub(crate) use precompiled;
