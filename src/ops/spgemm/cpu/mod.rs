//! Sparse × sparse on the CPU: count each row, sum the counts, and fill the rows in place.

mod budget;
mod heavy;
mod job;
mod kernels;
mod masked;
mod packed;
mod shortcuts;
mod tuning;

use std::ops::Range;

use super::contract::{MaskedKernel, Product, ProductKernels, SpgemmBackend, Terms};
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::{Cpu, IndexBuffer, Indices, Offsets};
use crate::host::ranges::pieces;
use crate::host::shared::Shared;
use crate::matrix::{Pattern, PatternAndValues, PatternRef, Target};
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::long_rows;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::{LONG_ROW, ROWS_PER_STRIP};
use crate::ops::common::precompiled;
use job::Job;
use kernels::blocks::BlockProduct;
use kernels::destinations::{self, Record, Replay};
use kernels::product_pattern::{Columns, Finder};
use kernels::product_values::{Fused, Sums, Values};
use kernels::small_product::{self, Arrays};
use kernels::terms::{Factors, Task};
use packed::{Segmented, Spread, Words};
use shortcuts::RowLikeness;
use tuning::{DENSE_WINDOW, FEW_COLUMNS, SMALL_PRODUCT, TERMS_TO_BUNDLE, TERMS_TO_RECORD};

pub(crate) struct ProductPlan {
    /// The running sums of the rows' terms, if some rows may have very many or if `destinations`
    /// are kept.
    terms: Option<Offsets>,
    likeness: Option<RowLikeness>,
    destinations: Option<Vec<u16>>,
    segmented: Option<Segmented>,
}

impl ProductPlan {
    fn new<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<Self> {
        let Terms { a, b, d } = terms;
        let most_terms = a.longest_row.saturating_mul(b.longest_row).min(b.nnz());
        let may_be_skewed = most_terms + d.map_or(0, |d| d.longest_row) > 4 * LONG_ROW;
        Ok(Self {
            terms: may_be_skewed.then(|| shortcuts::count_terms::<W>(cpu, terms)).transpose()?,
            likeness: shortcuts::find_likeness::<W>(cpu, terms)?,
            destinations: None,
            segmented: None,
        })
    }

    /// Records each term's destination, unless bundles serve or that would take too much room.
    pub(crate) fn record<W: Width>(
        &mut self,
        cpu: &Cpu,
        terms: Terms<'_, Cpu>,
        c: PatternRef<'_, Cpu>,
    ) -> Result<()> {
        if terms.d.is_some() || c.longest_row > destinations::LONGEST_ROW {
            return Ok(());
        }
        let counted =
            self.terms.take().map_or_else(|| shortcuts::count_terms::<W>(cpu, terms), Ok)?;
        let (total, heaviest) = (counted.total, counted.largest_count);
        self.terms = Some(counted);
        let most =
            c.nnz() * if self.likeness.is_some() { TERMS_TO_BUNDLE } else { TERMS_TO_RECORD };
        if total > most || heaviest > 4 * long_rows::threshold(total) {
            return Ok(());
        }
        // The product is only slower without them.
        let Ok(mut all) = cpu.memory.with_capacity(total) else { return Ok(()) };
        let to_all = Shared::spare(&mut all, total);

        let job = Job::<W>::new(cpu, terms, self, None);
        let recorded = job.run(
            None,
            |positions: &mut Vec<u16>, width| cpu.memory.ensure_len(positions, width),
            |positions, shape, task, _| {
                // SAFETY: each row is one task's.
                let (rows, destinations) =
                    (task.rows(), unsafe { to_all.slots(self.terms_of(task.rows())) });
                // SAFETY: C is these operands' product, and there is a destination for each of the rows' terms.
                unsafe {
                    cpu.simd.run_up_to_avx2(Record {
                        shape,
                        rows,
                        c: Rows::new(c),
                        positions,
                        destinations,
                    })
                };
            },
        );
        drop(job);
        self.destinations = recorded.is_ok().then(|| {
            // SAFETY: the kernel wrote a destination for each term that was counted.
            unsafe { all.set_len(total) };
            all
        });
        Ok(())
    }

    fn terms_of(&self, rows: Range<usize>) -> Range<usize> {
        let before =
            self.terms.as_ref().expect("counted along with the destinations").buffer.view();
        before.get(rows.start)..before.get(rows.end)
    }
}

impl<T: Scalar> ProductKernels<T, Cpu> for Cpu {
    fn product_values(
        &self,
        plan: &ProductPlan,
        product: Product<'_, T, Cpu>,
        c: Target<'_, T, Cpu>,
    ) -> Result<()> {
        if c.geometry.is_blocked() {
            block_values(self, product, c);
            return Ok(());
        }
        with_width!(c.pattern.columns.wide, W => values::<T, W>(self, plan, product, c))
    }

    fn fused_product(&self, product: Product<'_, T, Cpu>) -> Result<PatternAndValues<T, Cpu>> {
        with_width!(product.a.pattern.columns.wide, W => fused::<T, W>(self, product))
    }
}

impl SpgemmBackend for Cpu {
    type ProductPlan = ProductPlan;

    fn count_product(&self, terms: Terms<'_, Self>) -> Result<usize> {
        with_width!(terms.a.columns.wide, W => count::<W>(self, terms))
    }

    fn product_pattern(
        &self,
        terms: Terms<'_, Self>,
        value_bytes: usize,
    ) -> Result<(Pattern<Self>, ProductPlan)> {
        with_width!(terms.a.columns.wide, W => pattern::<W>(self, terms, value_bytes))
    }

    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut ProductPlan,
    ) -> Result<()> {
        with_width!(c.columns.wide, W => {
            plan.record::<W>(self, terms, c)?;
            if plan.destinations.is_none() {
                plan.segmented = Segmented::where_they_pay::<W>(self, terms);
            }
        });
        Ok(())
    }

    fn product_kernels<T: Scalar>(&self) -> &dyn ProductKernels<T, Self> {
        precompiled!(self, ProductKernels<T: Scalar>)
    }

    fn masked_kernel<T: Scalar>(&self) -> &dyn MaskedKernel<T, Self> {
        precompiled!(self, MaskedKernel<T: Scalar>)
    }
}

fn factors<T: Scalar>(product: Product<'_, T, Cpu>) -> Factors<'_, T> {
    let Product { alpha, a, b, addend } = product;
    let (beta, d) = addend.map_or((T::zero(), &[][..]), |(beta, d)| (beta, d.values.as_slice()));
    Factors { alpha, a: a.values.as_slice(), b: b.values.as_slice(), beta, d }
}

fn entries_of(task: &Task<'_>, offsets: Indices<'_, Cpu>) -> Range<usize> {
    task.share(offsets.get(task.rows().start)..offsets.get(task.rows().end))
}

fn count<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<usize> {
    let (plan, masked) =
        (ProductPlan::new::<W>(cpu, terms)?, Words::where_they_pay::<W>(cpu, terms)?);
    Ok(Job::<W>::new(cpu, terms, &plan, masked.as_ref()).with_pieces().count(0)?.total)
}

fn pattern<W: Width>(
    cpu: &Cpu,
    terms: Terms<'_, Cpu>,
    value_bytes: usize,
) -> Result<(Pattern<Cpu>, ProductPlan)> {
    let (plan, masked) =
        (ProductPlan::new::<W>(cpu, terms)?, Words::where_they_pay::<W>(cpu, terms)?);
    let mut job = Job::<W>::new(cpu, terms, &plan, masked.as_ref()).with_pieces();
    let entry_bytes = size_of::<W>().saturating_add(value_bytes);
    let counted = job.count(entry_bytes)?;
    let (nnz, offsets) = (counted.total, counted.buffer.view());
    cpu.memory.check_room(nnz as u128, entry_bytes)?;
    let mut all_columns = cpu.memory.with_capacity(nnz)?;
    let columns = Shared::spare(&mut all_columns, nnz);
    let reserve = |finder: &mut Finder, width| job.reserve(finder, width);
    job.run(Some(offsets), reserve, |finder, shape, task, _| {
        // SAFETY: the offsets were counted from these operands, and each row is one task's.
        unsafe { cpu.simd.run_up_to_avx2(Columns { shape, task, finder, offsets, columns }) };
    })?;
    drop(job);
    // SAFETY: the kernel wrote every entry of every row.
    unsafe { all_columns.set_len(nnz) };
    // SAFETY: the kernel lists each row's columns sorted, and once each.
    Ok((
        unsafe { Pattern::from_offsets(terms.b.cols, counted, IndexBuffer::from_vec(all_columns)) },
        plan,
    ))
}

fn values<T: Scalar, W: Width>(
    cpu: &Cpu,
    plan: &ProductPlan,
    product: Product<'_, T, Cpu>,
    c: Target<'_, T, Cpu>,
) -> Result<()> {
    let (factors, values) = (factors(product), Shared::new(c.values.into_slice()));
    let (job, offsets) = (Job::<W>::new(cpu, product.terms(), plan, None), c.pattern.offsets);
    if let Some(all) = &plan.destinations {
        return job.run(
            None,
            |(), _| Ok(()),
            |(), shape, task, _| {
                let (rows, destinations) = (task.rows(), &all[plan.terms_of(task.rows())]);
                // SAFETY: each row is one task's.
                let values = unsafe { values.slice(entries_of(&task, offsets)) };
                // SAFETY: the destinations were recorded for these patterns, which `ops` checked.
                unsafe {
                    cpu.simd.run_up_to_avx2(Replay {
                        shape,
                        factors,
                        rows,
                        c: Rows::new(c.pattern),
                        destinations,
                        values,
                    })
                };
            },
        );
    }
    let mut job = job.with_pieces();
    job.locate_pieces(c.pattern);
    let spread =
        plan.segmented.as_ref().and_then(|it| it.spread::<T, W>(cpu, Matrix::new(product.b)));
    let segments = spread.as_ref().map(Spread::view);
    let reserve =
        |sums: &mut Sums<T>, width| sums.reserve(cpu.memory, width, plan.likeness.is_some());
    job.run(Some(offsets), reserve, |sums, shape, task, _| {
        let columns = &c.pattern.columns.stored()[entries_of(&task, offsets)];
        // SAFETY: `ops` checked that C has the product's pattern, and each row is one task's.
        unsafe {
            cpu.simd.run_up_to_avx2(Values {
                shape,
                factors,
                segments,
                task,
                sums,
                offsets,
                columns,
                values,
            })
        };
    })
}

fn block_values<T: Scalar>(cpu: &Cpu, product: Product<'_, T, Cpu>, c: Target<'_, T, Cpu>) {
    let (alpha, a, b) = (product.alpha, Blocks::new(product.a), Blocks::new(product.b));
    let addend = product.addend.map(|(beta, d)| (beta, Blocks::new(d)));
    let team = cpu.team(c.values.len().saturating_mul(c.geometry.block_dim));
    let (geometry, values, c) = (c.geometry, Shared::new(c.values.into_slice()), c.pattern);
    team.run(team.tasks(), |task| {
        let rows = c.balanced_rows(team.tasks(), task);
        // SAFETY: `ops` checked that C has the product's pattern, and each row is one task's.
        unsafe {
            cpu.simd.run_up_to_avx2(BlockProduct { alpha, a, b, addend, c, geometry, values, rows })
        };
    });
}

/// `None` unless the product is small.
fn small<T: Scalar, W: Width>(
    cpu: &Cpu,
    product: Product<'_, T, Cpu>,
) -> Result<Option<PatternAndValues<T, Cpu>>> {
    let Terms { a, b, d } = product.terms();
    let most_terms = a.nnz().saturating_mul(b.longest_row);
    if d.is_some() || b.cols > FEW_COLUMNS || most_terms.max(a.rows) > SMALL_PRODUCT {
        return Ok(None);
    }
    let room = most_terms.min(a.rows * b.cols);
    // The exact size may still be had.
    let (Ok(columns), Ok(values)) =
        (cpu.memory.with_capacity(room), cpu.memory.with_capacity(room))
    else {
        return Ok(None);
    };
    let mut c =
        Arrays { offsets: cpu.memory.with_capacity(a.rows + 1)?, columns, values, longest_row: 0 };
    c.offsets.push(W::new(0));
    let (left, right) = (Matrix::new(product.a), Matrix::new(product.b));
    // SAFETY: `ops` checked the shapes, and the result has at most `room` entries.
    unsafe { small_product::append((product.alpha, left), (right, b.cols), &mut c) };
    c.columns.shrink_to_fit();
    c.values.shrink_to_fit();
    let [offsets, columns] = [c.offsets, c.columns].map(IndexBuffer::from_vec);
    // SAFETY: `append` lists each row's columns sorted, and once each.
    Ok(Some((unsafe { Pattern::from_valid(b.cols, c.longest_row, offsets, columns) }, c.values)))
}

fn fused<T: Scalar, W: Width>(
    cpu: &Cpu,
    product: Product<'_, T, Cpu>,
) -> Result<PatternAndValues<T, Cpu>> {
    if let Some(result) = small::<T, W>(cpu, product)? {
        return Ok(result);
    }
    let (terms, factors) = (product.terms(), factors(product));
    let (plan, masked) =
        (ProductPlan::new::<W>(cpu, terms)?, Words::where_they_pay::<W>(cpu, terms)?);
    let mut job = Job::<W>::new(cpu, terms, &plan, masked.as_ref()).with_pieces();
    let entry_bytes = size_of::<W>() + size_of::<T>();
    let counted = job.count(entry_bytes)?;
    let (nnz, offsets) = (counted.total, counted.buffer.view());
    cpu.memory.check_room(nnz as u128, entry_bytes)?;
    let (mut all_columns, mut all_values) =
        (cpu.memory.with_capacity(nnz)?, cpu.memory.with_capacity(nnz)?);
    let (columns, values) =
        (Shared::spare(&mut all_columns, nnz), Shared::spare(&mut all_values, nnz));

    let has_alike_rows = plan.likeness.is_some();
    let segmented = masked.as_ref().and_then(|_| Segmented::where_they_pay::<W>(cpu, terms));
    let spread = segmented.as_ref().and_then(|it| it.spread::<T, W>(cpu, Matrix::new(product.b)));
    let segments = spread.as_ref().map(Spread::view);
    let one_pass = !has_alike_rows && masked.is_none() && terms.b.cols <= DENSE_WINDOW;
    let reserve = |(finder, sums): &mut (Finder, Sums<T>), width| {
        job.reserve(finder, width)?;
        sums.reserve(cpu.memory, width, has_alike_rows)
    };
    job.run(Some(offsets), reserve, |(finder, sums), shape, task, _| {
        if one_pass {
            // SAFETY: the offsets were counted from these operands, and each row is one task's.
            return unsafe {
                cpu.simd.run_up_to_avx2(Fused {
                    shape,
                    factors,
                    task,
                    finder,
                    sums,
                    offsets,
                    columns,
                    values,
                })
            };
        }
        // A few rows at a time, so that their columns are still in the cache for their values.
        for rows in pieces(task.rows(), 8 * ROWS_PER_STRIP) {
            let task = if let Task::Rows(_) = task { Task::Rows(rows) } else { task.clone() };
            // SAFETY: the offsets were counted from these operands, and each row is one task's.
            unsafe {
                cpu.simd.run_up_to_avx2(Columns {
                    shape,
                    task: task.clone(),
                    finder,
                    offsets,
                    columns,
                })
            };
            // SAFETY: the task's entries are its alone, and were just written.
            let columns = unsafe { columns.slice(entries_of(&task, offsets)) };
            // SAFETY: those are the columns of these rows' products.
            unsafe {
                cpu.simd.run_up_to_avx2(Values {
                    shape,
                    factors,
                    segments,
                    task,
                    sums,
                    offsets,
                    columns,
                    values,
                })
            };
        }
    })?;
    drop(job);
    // SAFETY: the kernels wrote every entry of every row.
    unsafe {
        all_columns.set_len(nnz);
        all_values.set_len(nnz);
    }
    let columns = IndexBuffer::from_vec(all_columns);
    // SAFETY: the kernels list each row's columns sorted, and once each.
    Ok((unsafe { Pattern::from_offsets(terms.b.cols, counted, columns) }, all_values))
}
