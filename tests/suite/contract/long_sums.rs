//! Sums of a million equal terms in single precision. One running sum would be off by a hundredth.

use sparlin::io::Reader;
use sparlin::{
    Backend, Blas, Cpu, Csr, CsrRef, Dense, Direction, IndexBase, Layout, Structure, gallery,
};

use crate::support::elements;

on_every_backend!(every_reduction, softmax);

const TERMS: usize = 1_000_000;

fn row_of<B: Backend>(on: &B, value: impl Fn(usize) -> f32) -> Csr<f32, i32, B> {
    let entries = (0..TERMS).map(|column| (0, column, value(column)));
    Csr::from_triplets((1, TERMS), entries).unwrap().upload(on).unwrap()
}

fn every_reduction<B: Backend>(on: &B) {
    let filled = |shape, value: f32| {
        Dense::from_fn(shape, Layout::RowMajor, |_, _| value).unwrap().upload(on).unwrap()
    };
    let into = |cols, call: &dyn Fn(&mut Dense<f32, B>) -> sparlin::Result<()>| {
        let mut c = filled((1, cols), 0.0);
        call(&mut c).map(|()| elements(on, &c)[0])
    };
    let row = row_of(on, |_| 0.1);
    let column = on.materialize(row.transpose()).unwrap();
    let (tenths, b, wide) =
        (filled((TERMS, 1), 0.1), filled((TERMS, 1), 1.0), filled((TERMS, 9), 1.0));
    let (prepared, blocks) =
        (on.prepare_spmm(&row).unwrap(), on.to_bsr(&row, 2, Direction::Row).unwrap());
    let duplicates = Csr::<f32, i32>::from_triplets((1, 1), (0..TERMS).map(|_| (0, 0, 0.1)));
    let first = |product: Csr<f32, i32, B>| product.download(on).unwrap().values()[0];
    let (ones, mask) = (
        on.materialize(row_of(on, |_| 1.0).transpose()).unwrap(),
        on.spgemm(1.0, &row, &column).unwrap(),
    );
    let reused = on.analyze_spgemm(&row, &ones).and_then(|info| {
        let mut c = info.zeros(on)?;
        on.spgemm_into(&info, 1.0, &row, &ones, &mut c).map(|()| c)
    });
    let of_blocks = on.spgemm(1.0, &blocks, &on.to_bsr(&ones, 2, Direction::Row).unwrap());
    let file = format!("%%MatrixMarket matrix coordinate real general\n1 1 {TERMS}\n")
        + &"1 1 0.1\n".repeat(TERMS);
    let read = Reader::new(std::io::Cursor::new(file)).unwrap().read_dense(Layout::RowMajor);
    let sums = [
        ("spgemm", on.spgemm(1.0, &row, &ones).map(first)),
        ("added", on.spgemm_add(0.5, &row, &ones, 5.0, &mask).map(first)),
        ("reused", reused.map(first)),
        ("masked", on.spgemm_masked(1.0, &row, &ones, &mask).map(first)),
        ("product of blocks", of_blocks.and_then(|it| on.to_csr(&it)).map(first)),
        ("duplicates in a dense file", read.map(|it: Dense<f32>| it[(0, 0)])),
        ("dot", on.dot(&tenths, &b)),
        ("asum", on.asum(&tenths).map(|it| it as f32)),
        ("nrm2", on.nrm2(&tenths).map(|it| (10.0 * it * it) as f32)),
        ("gemm", into(9, &|c| on.gemm(1.0, tenths.transpose(), &wide, 0.0, c))),
        ("spmv", into(1, &|c| on.spmm(1.0, &row, &b, 0.0, c))),
        ("spmm", into(9, &|c| on.spmm(1.0, &row, &wide, 0.0, c))),
        ("prepared", into(1, &|c| on.spmm_prepared(1.0, &prepared, &b, 0.0, c))),
        ("blocks", into(1, &|c| on.spmm(1.0, &blocks, &b, 0.0, c))),
        ("transposed", into(1, &|c| on.spmm(1.0, column.transpose(), &b, 0.0, c))),
        ("duplicates", duplicates.map(|it| it.values()[0])),
    ];
    let errors = sums.map(|(name, sum)| (name, (sum.unwrap() / 1e5 - 1.0).abs()));
    assert!(errors.iter().all(|&(_, error)| error < 5e-4), "{errors:?}");
}

fn softmax(on: &impl Backend) {
    let mut row = row_of(on, |column| if column == 0 { 2.3 } else { 0.0 });
    on.softmax_rows(&mut row).unwrap();
    let total: f64 = row.download(on).unwrap().values().iter().map(|&it| f64::from(it)).sum();
    assert!((total - 1.0).abs() < 1e-6, "{total}");
}

/// Unchecked views, as the C library makes them, know only a bound on their longest row.
#[test]
#[expect(unsafe_code, reason = "it skips the check of valid arrays")]
fn a_bound_on_the_longest_row_changes_no_bit() {
    let (cpu, a) = (Cpu::new(), gallery::stencil7::<f32, i32>(28).unwrap());
    let (offsets, columns) = (a.row_offsets().as_slice::<i32>().unwrap(), a.column_indices());
    // SAFETY: these are the arrays of a valid matrix.
    let view = unsafe {
        CsrRef::from_buffers_unchecked(a.shape(), offsets, columns, a.values(), IndexBase::Zero)
    };
    let (view, expected) = (view.unwrap(), cpu.spgemm(1.0, &a, &a).unwrap());
    let info = cpu.analyze_spgemm(view, &a).unwrap();
    let mut again = info.zeros(&cpu).unwrap();
    cpu.spgemm_into(&info, 1.0, view, &a, &mut again).unwrap();
    assert!(cpu.spgemm(1.0, view, &a).unwrap() == expected && again == expected);
}
