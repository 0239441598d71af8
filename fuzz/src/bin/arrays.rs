//! Any arrays are refused, or make a matrix on which the unchecked kernels are right.
#![no_main]

use arbitrary::{Arbitrary, Result, Unstructured};
use sparlin::format::Format;
use sparlin::{
    Assembly, Backend, Bsr, BsrRef, CooRef, Cpu, Csr, CsrRef, Dense, DenseRef, Direction, Layout,
    SimdLevel, SparseRef,
};
use sparlin_fuzz::{Compressed, Truncating, choose, perturbed, values};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sparlin_fuzz::limit_memory();
    let input = &mut Unstructured::new(bytes);
    _ = match u8::arbitrary(input).unwrap_or(0) % 3 {
        0 => construct::<i32, i32>(input),
        1 => construct::<i64, u32>(input),
        _ => construct::<u32, i64>(input),
    };
});

fn construct<O: Truncating, I: Truncating>(input: &mut Unstructured<'_>) -> Result<()> {
    let levels: Vec<_> = SimdLevel::available().collect();
    let cpu = &Cpu::new().with_simd(choose(input, &levels)?).unwrap();
    let [rows, cols, dim] = [0..=24, 0..=24, 1..=5].map(|range| {
        let right = input.int_in_range(range)?;
        perturbed(input, right)
    });
    let (shape, dim) = ((rows?, cols?), dim?);
    let in_blocks = (shape.0.div_ceil(dim.max(1)), shape.1.div_ceil(dim.max(1)));
    let Compressed::<O, I> { offsets, columns, base } = Compressed::new(input, in_blocks)?;
    let values = values(input, columns.len().saturating_mul(dim.saturating_mul(dim)))?;
    let direction = choose(input, &[Direction::Row, Direction::Column])?;

    let view = BsrRef::new(shape, dim, direction, &offsets, &columns, &values, base);
    let owned =
        Bsr::new(shape, dim, direction, offsets.clone(), columns.clone(), values.clone(), base);
    assert_eq!(view.is_ok(), owned.is_ok());
    if let (Ok(view), Ok(owned)) = (view, owned) {
        _ = exercise(cpu, view, |row, column| owned.get(row, column));
        _ = cpu.to_csr(view).and_then(|a| cpu.to_bsr(&a, dim, direction));
    }

    let unsorted = Csr::from_unsorted(shape, &offsets, &columns, &values, base);
    if let Ok(a) = &unsorted {
        let assembly = Assembly::from_unsorted(shape, &offsets, &columns, base);
        assert!(assembly.and_then(|it| it.assemble(&values)).map_or(true, |same| same == *a));
        let view = CsrRef::new(shape, &offsets, &columns, &values, base).unwrap_or(a.view());
        _ = exercise(cpu, view, |row, column| a.get(row, column));
    }
    let listed = CooRef::new(shape, &columns, &columns, &values, base).and_then(|it| it.to_csr());
    assert!(listed.map_or(true, |a| a.triplets().all(|(row, column, _)| row == column)));

    let layout = choose(input, &[Layout::RowMajor, Layout::ColumnMajor])?;
    let (leading_dim, corner) = (perturbed(input, shape.0.max(shape.1))?, perturbed(input, 1)?);
    if let Ok(dense) = DenseRef::new(shape, layout, leading_dim, &values) {
        let part = (shape.0.wrapping_sub(corner), shape.1.wrapping_sub(1));
        let copy = dense.submatrix((corner, 1), part).and_then(|it| it.to_dense(Layout::RowMajor));
        assert!(copy.map_or(true, |copy| copy.view().get(0, 0) == dense.get(corner, 1)));
    }
    Ok(())
}

/// An error can only be a lack of memory or of a pivot.
fn exercise<I: Truncating, F: Format>(
    cpu: &Cpu,
    a: SparseRef<'_, f64, I, Cpu, F>,
    element: impl Fn(usize, usize) -> Option<f64>,
) -> sparlin::Result<()> {
    let (rows, cols) = a.shape();
    let sum = cpu.add(1.0, a, 2.0, a)?;
    let gram = cpu.spgemm(1.0, a, a.transpose())?;
    for width in [1, 5] {
        let b = Dense::from_fn((cols, width), Layout::RowMajor, |_, _| 1.0)?;
        let mut c = Dense::zeros(cpu, (rows, width), Layout::ColumnMajor)?;
        cpu.spmm(1.0, a, &b, 0.0, &mut c)?;
        cpu.spmm_prepared(1.0, &cpu.prepare_spmm(&sum)?, &b, 1.0, &mut c)?;
        for row in 0..rows {
            let own = || (0..cols).filter_map(|column| element(row, column));
            assert_eq!(c[(row, width - 1)], 4.0 * own().sum::<f64>());
            assert_eq!(gram.get(row, row).unwrap_or(0.0), own().map(|it| it * it).sum::<f64>());
        }
        for triangle in [a.lower(), a.upper().transpose(), a.upper()] {
            let info = cpu.analyze_triangular(triangle);
            _ = info.and_then(|info| cpu.solve_triangular_in_place(&info, 1.0, triangle, &mut c));
        }
    }
    Ok(())
}
