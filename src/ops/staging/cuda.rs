//! Copies to the host and back.

use super::Staging;
use crate::base::{Index, Result, Scalar};
use crate::device::{Cuda, Storage};
use crate::matrix::{Csr, CsrRef, Dense, DenseMut, DenseRef, StoredMatrix};
use crate::ops::dense::contract::Items;
use crate::ops::dense::copy_each;

impl Staging for Cuda {
    fn reading_sparse<T: Scalar, I: Index, R>(
        &self,
        a: CsrRef<'_, T, I, Self>,
        work: impl FnOnce(CsrRef<'_, T, I>) -> Result<R>,
    ) -> Result<R> {
        let StoredMatrix { pattern, geometry, values } = a.operand.stored;
        let copy = Csr::from_parts(pattern.download(self)?, geometry, self.download(values)?);
        let mut view = copy.view();
        view.operand.reading = a.operand.reading;
        work(view)
    }

    fn reading<T: Scalar, R>(
        &self,
        b: DenseRef<'_, T, Self>,
        work: impl FnOnce(DenseRef<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let mut packed = Dense::zeros(self, b.shape(), b.layout())?;
        copy_each(self, (T::one(), b), packed.view_mut(), Items::ONE)?;
        work(packed.download(self)?.view())
    }

    fn overwriting<T: Scalar, R>(
        &self,
        x: DenseMut<'_, T, Self>,
        work: impl FnOnce(DenseMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let mut written = Dense::zeros(self.host(), x.shape(), x.layout())?;
        let outcome = work(written.view_mut())?;
        copy_each(self, (T::one(), written.upload(self)?.view()), x, Items::ONE).map(|()| outcome)
    }
}
