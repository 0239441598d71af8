//! Cutting the operands of a batched call into groups that one kernel can take.

use std::ops::Range;

use super::contract::{DenseBackend, Items, Spacing};
use crate::base::{Error, Result, Storable, check_length};
use crate::device::{Array, Span};
use crate::host::limit::HOST;
use crate::matrix::{Batch, BatchMut, BatchRef, DenseMut, DenseRef};

impl<V> Batch<V> {
    /// The view of a matrix, or of the first if they are strided, and the elements between the two.
    fn locate(&self, number: usize) -> (usize, usize) {
        self.stride.map_or((number, 0), |stride| (0, number * stride))
    }

    /// Whether a matrix is laid out as the one before it.
    fn repeats_at<Form: PartialEq>(&self, number: usize, form: impl Fn(&V) -> Form) -> bool {
        self.stride.is_some() || form(&self.views[number]) == form(&self.views[number - 1])
    }

    /// A table of distances is kept in `room`.
    fn spacing<'r, 'h, T, B: DenseBackend>(
        &self,
        on: &'h B,
        (group, is_written): (Range<usize>, bool),
        span: impl for<'v> Fn(&'v V) -> Span<'v, T, B>,
        room: &'r mut Option<B::Scratch<'h, i64>>,
    ) -> Result<Spacing<'r, B>> {
        if self.stride.is_some() || group.len() == 1 {
            return Ok(Spacing::Even(self.stride.unwrap_or(0) * size_of::<T>()));
        }
        let (mut distances, mut first) = (HOST.with_capacity(group.len())?, None);
        for view in &self.views[group] {
            let address = on.listed_address(span(view), is_written)?;
            distances.push(address.wrapping_sub(*first.get_or_insert(address)) as i64);
        }
        let table = room.insert(on.scratch(distances.len())?);
        on.write(&distances, table.span_mut())?;
        Ok(Spacing::Listed(table.span()))
    }
}

/// Calls `work` for each group. If there are several, each is first rehearsed, so that a refusal
/// leaves every output as it was.
pub(crate) fn for_each_group<T: Storable, U: Storable, B: DenseBackend, const N: usize>(
    on: &B,
    inputs: [&BatchRef<'_, T, B>; N],
    outputs: &mut BatchMut<'_, U, B>,
    work: impl Fn([DenseRef<'_, T, B>; N], DenseMut<'_, U, B>, Items<'_, B>) -> Result<()>,
) -> Result<()> {
    let len = outputs.len;
    inputs.iter().try_for_each(|it| check_length("matrices, as the output has", it.len, len))?;
    let is_strided = outputs.stride.is_some() && inputs.iter().all(|it| it.stride.is_some());
    let end_of_group = |outputs: &BatchMut<'_, U, B>, start: usize| {
        let continues = |&number: &usize| {
            outputs.repeats_at(number, |it| it.frame)
                && inputs.iter().all(|all| all.repeats_at(number, |it| (it.frame, it.conjugated)))
        };
        if is_strided { len } else { (start + 1..len).find(|it| !continues(it)).unwrap_or(len) }
    };

    let has_several = end_of_group(outputs, 0) < len;
    for is_rehearsal in has_several.then_some(true).into_iter().chain([false]) {
        let mut first = 0;
        while first < len {
            let group = first..end_of_group(outputs, first);
            let ([rooms @ .., room], mut spacings) = (&mut [None, None, None], Items::ONE.spacings);
            for ((batch, room), spacing) in inputs.iter().zip(rooms).zip(&mut spacings) {
                *spacing = batch.spacing(on, (group.clone(), false), |it| it.span, room)?;
            }
            spacings[2] =
                outputs.spacing(on, (group.clone(), true), |it| it.span.as_span(), room)?;

            let views = inputs.map(|batch| {
                let (at, skipped) = batch.locate(first);
                DenseRef { span: batch.views[at].span.skip(skipped), ..batch.views[at] }
            });
            let (at, skipped) = outputs.locate(first);
            let DenseMut { span, frame } = outputs.views[at].view_mut();
            let items = Items { count: group.len(), spacings, first: Some(first), is_rehearsal };
            let outcome = work(views, DenseMut { span: span.skip(skipped), frame }, items);
            outcome.map_err(|error| match error {
                Error::ShapeMismatch { .. } if has_several => {
                    Error::invalid(format!("in matrix {first} of the batch: {error}"))
                }
                error => error,
            })?;
            first = group.end;
        }
    }
    Ok(())
}
