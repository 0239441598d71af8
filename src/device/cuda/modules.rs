//! The embedded PTX: a module for each family of kernels, scalar type and column width.

use crate::base::Value;

/// One compiled variant of a family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Module {
    family: Family,
    scalar: &'static str,
    wide: bool,
}

/// A source file in `cuda-kernels/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Add,
    AddPattern,
    BlockSparse,
    BlockSpmm,
    BlockTriangular,
    Convert,
    Dense,
    Entries,
    Factor,
    Gather,
    Gemm,
    Indices,
    Masked,
    Nonzeros,
    Reduce,
    Remap,
    Schedule,
    Sddmm,
    Select,
    Softmax,
    Spgemm,
    SpgemmPairs,
    SpgemmPattern,
    Spmm,
    SpmmRows,
    Triangular,
}

impl Family {
    pub fn plain(self) -> Module {
        self.at_width(false)
    }

    pub fn at_width(self, wide: bool) -> Module {
        Module { family: self, scalar: "", wide }
    }

    pub fn typed<T: Value>(self) -> Module {
        self.typed_at_width::<T>(false)
    }

    pub fn typed_at_width<T: Value>(self, wide: bool) -> Module {
        Module { family: self, scalar: T::NAME, wide }
    }
}

impl Module {
    /// The text ends in a zero byte, as the driver wants it.
    pub fn ptx(self) -> &'static str {
        macro_rules! plain {
            ($($part:literal),*) => {
                concat!(include_str!(concat!("../../../cuda-kernels/ptx/", $($part,)* ".ptx")), "\0")
            };
        }
        macro_rules! by_width {
            ($($part:literal),*) => {
                if self.wide { plain!($($part,)* "_u64") } else { plain!($($part,)* "_u32") }
            };
        }
        macro_rules! by_scalar {
            ($family:literal, $then:ident) => {
                match self.scalar {
                    "f32" => $then!($family, "_f32"),
                    "f64" => $then!($family, "_f64"),
                    "c32" => $then!($family, "_c32"),
                    _ => $then!($family, "_c64"),
                }
            };
        }
        macro_rules! by_value {
            ($family:literal, $then:ident) => {
                match self.scalar {
                    "f16" => $then!($family, "_f16"),
                    "bf16" => $then!($family, "_bf16"),
                    _ => by_scalar!($family, $then),
                }
            };
        }
        match self.family {
            Family::Add => by_scalar!("add", plain),
            Family::AddPattern => by_width!("add_pattern"),
            Family::BlockSparse => by_scalar!("block_sparse", by_width),
            Family::BlockSpmm => by_scalar!("block_spmm", by_width),
            Family::BlockTriangular => by_scalar!("block_triangular", by_width),
            Family::Convert => by_width!("convert"),
            Family::Dense => by_scalar!("dense", plain),
            Family::Entries => by_scalar!("entries", by_width),
            Family::Factor => by_scalar!("factor", by_width),
            Family::Gather => by_value!("gather", plain),
            Family::Gemm => by_scalar!("gemm", plain),
            Family::Indices => plain!("indices"),
            Family::Masked => by_scalar!("masked", by_width),
            Family::Nonzeros => by_scalar!("nonzeros", plain),
            Family::Reduce => by_scalar!("reduce", plain),
            Family::Remap => by_width!("remap"),
            Family::Schedule => by_width!("schedule"),
            Family::Sddmm => by_value!("sddmm", by_width),
            Family::Select => by_width!("select"),
            Family::Softmax => by_value!("softmax", plain),
            Family::Spgemm => by_scalar!("spgemm", by_width),
            Family::SpgemmPairs => by_width!("spgemm_pairs"),
            Family::SpgemmPattern => by_width!("spgemm_pattern"),
            Family::Spmm => by_value!("spmm", by_width),
            Family::SpmmRows => by_value!("spmm_rows", by_width),
            Family::Triangular => by_scalar!("triangular", by_width),
        }
    }
}
