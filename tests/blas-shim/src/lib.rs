//! The Fortran BLAS names on sparlin's documented API, for the reference testers alone.
//!
//! sparlin judges leading dimensions and increments. The shim checks what its types cannot express,
//! which is letters and negative sizes, and reverses a vector whose increment is negative.
#![expect(unsafe_code, reason = "Fortran passes addresses")]

/// Exports a routine for some of the type letters. Its body names the type `T`. If that is a
/// [`Checked`](arguments::Checked), a faulty argument goes to the tester's `xerbla`.
macro_rules! export {
    ($([$($letter:ident)*] $name:literal $arguments:tt $(-> $result:ty)? $body:block)*) => {
        $(export!(@each [$($letter)*] $name $arguments ($($result)?) $body);)*
    };
    (@each [$($letter:ident)*] $name:literal $arguments:tt $result:tt $body:block) => {
        $(export!(@one $letter $name $arguments $result $body);)*
    };
    (@one $letter:ident $name:literal $arguments:tt () $body:block) => {
        export!(@one $letter $name $arguments (()) {
            let call = || -> crate::arguments::Checked<()> { $body };
            call().unwrap_or_else(|at| crate::arguments::report(concat!(stringify!($letter), $name), at));
        });
    };
    (@one $letter:ident $name:literal $arguments:tt ($result:ty) $body:block) => {
        export!(@named (concat!(stringify!($letter), $name, "_")) $letter $arguments ($result) $body);
    };
    (@named ($name:expr) $letter:ident ($($argument:ident: $type:ty),*) ($result:ty) $body:block) => {
        const _: () = {
            #[allow(dead_code, reason = "a few routines have fixed types")]
            type T = crate::letters::$letter;

            #[unsafe(export_name = $name)]
            extern "C" fn routine($($argument: $type),*) -> $result $body
        };
    };
}

mod arguments;
mod level1;
mod level2;
mod level3;

#[expect(non_camel_case_types, reason = "they start the routines' names")]
mod letters {
    pub type s = f32;
    pub type d = f64;
    pub type c = sparlin::Complex32;
    pub type z = sparlin::Complex64;
    pub type is = s;
    pub type id = d;
    pub type ic = c;
    pub type iz = z;
}

#[cfg(not(feature = "cuda"))]
type On = sparlin::Cpu;
#[cfg(feature = "cuda")]
type On = sparlin::Cuda;

static ON: std::sync::LazyLock<On> = std::sync::LazyLock::new(|| {
    #[cfg(feature = "cuda")]
    return On::new(0).unwrap();
    #[cfg(not(feature = "cuda"))]
    On::new()
});
