//! GMRES (Saad and Schultz, 1986), preconditioned on the right, with modified Gram–Schmidt.
//!
//! The flexible form (Saad, 1993) also keeps each preconditioned vector, so M may change as it goes.
//!
//! The registers carry enough of the Givens rotations to know the residual's norm. The host solves the
//! least-squares problem from the columns of H, which it collects when it looks.

use super::hessenberg::LeastSquares;
use crate::base::Result;
use crate::solvers::Space;
use crate::solvers::registers::{
    BROKEN, NORM, OWN_BLOCKS, OWN_REGISTERS, RESIDUAL, SOLUTION, TAKEN, ending_an_iteration,
    own_blocks, own_registers,
};
use crate::solvers::run::Run;
use crate::solvers::system::{ONE, ZERO};
use crate::solvers::work::Work;
use crate::sweep::{Block, Register, Sweep, hypot};

/// Columns of H that the registers hold, and so the most iterations between two looks.
const COLUMNS_KEPT: usize = 16;

/// Rows of H that the registers have room for at first. Growing them costs the recordings.
const FIRST_ROWS: usize = 64;

/// The registers that do not belong to a row of H.
const SCALARS: usize = 3;

/// Each row of H has a rotation's cosine and sine, and its elements in the last few columns.
#[derive(Clone, Copy)]
struct Rows {
    columns_kept: usize,
}

impl Rows {
    /// The method's registers up to this row.
    fn before(self, row: usize) -> usize {
        SCALARS + row * (2 + self.columns_kept)
    }

    fn rotation(self, row: usize) -> [Register; 2] {
        [0, 1].map(|at| Register(OWN_REGISTERS + self.before(row) + at))
    }

    fn element(self, row: usize, column: usize) -> Register {
        Register(OWN_REGISTERS + self.before(row) + 2 + column % self.columns_kept)
    }
}

/// Where the vectors are kept. The first own block is spare.
#[derive(Clone, Copy)]
struct Vectors {
    is_flexible: bool,
}

impl Vectors {
    /// The own blocks that so many iterations fill.
    fn blocks(self, iterations: usize) -> usize {
        (iterations << usize::from(self.is_flexible)) + 1
    }

    fn basis(self, number: usize) -> Block {
        if number == 0 { RESIDUAL } else { Block::at(OWN_BLOCKS + self.blocks(number) - 1) }
    }

    /// M⁻¹ of a vector of the basis.
    fn preconditioned(self, number: usize) -> Block {
        Block::at(OWN_BLOCKS + if self.is_flexible { self.blocks(number) } else { 0 })
    }
}

pub(in crate::solvers) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    restart: usize,
    is_flexible: bool,
) -> Result<()> {
    let vectors = Vectors { is_flexible: is_flexible && !run.m.is_identity() };
    let rows = Rows { columns_kept: if run.runs_ahead { COLUMNS_KEPT } else { 1 } };
    let (epsilon, mut done) = (run.monitor.epsilon, 0);
    let mut problems = vec![LeastSquares::new(); run.monitor.columns.len()];
    while done < restart {
        let numbers = run.stride(done, restart.min(done + rows.columns_kept));
        done = numbers.end;
        let height = restart.min(done.next_power_of_two().max(FIRST_ROWS)) + 1;
        run.grow(vectors.blocks(done), rows.before(height))?;
        run.advance(numbers, Some(restart), &|work, number| {
            iterate(work, number, (rows, vectors), epsilon)
        })?;
        run.look()?;
        collect(run, rows, &mut problems)?;
        if !run.monitor.advance(&run.table) {
            break;
        }
    }
    update_solution(run, vectors, problems)
}

/// Adds a vector to the basis, and a column to H.
fn iterate<S: Space<V>, V>(
    work: &mut Work<'_, S, V>,
    column: usize,
    (rows, vectors): (Rows, Vectors),
    epsilon: f64,
) -> Result<()> {
    // `carried` is the column's lowest element so far, after the rotations above it.
    let (basis, [carried, back, factor]) = (|at| vectors.basis(at), own_registers::<SCALARS>());
    let (last, next) = (basis(column), basis(column + 1));
    let preconditioned = if work.m.is_identity() { last } else { vectors.preconditioned(column) };
    work.precondition([last, preconditioned])?;
    let top = rows.element(0, column);
    let project = Sweep::new().dot(top, basis(0), next).set(back, -top).set(carried, top);
    work.multiply([preconditioned, next], &project)?;

    let without = |row: usize| Sweep::new().axpby(back, basis(row), 1.0, next);
    for row in 1..=column {
        let (element, [cosine, sine]) = (rows.element(row, column), rows.rotation(row - 1));
        let project = without(row - 1).dot(element, basis(row), next).set(back, -element);
        work.sweep(&project.set(carried, cosine * element - sine * carried))?;
    }
    let (length, [cosine, sine]) = (rows.element(column + 1, column), rows.rotation(column));
    let rotate = without(column)
        .norm(length, next)
        .set(factor, hypot(carried, length))
        .set(cosine, carried / factor)
        .set(sine, length / factor)
        .set(NORM, sine * NORM)
        .set(factor, 1.0 / length);
    work.sweep(&ending_an_iteration(rotate, epsilon))?;
    work.sweep(&Sweep::new().axpby(0.0, last, factor, next))
}

/// Extends each column's problem by its new iterations. One that would make H singular is taken
/// back, with all after it, so it does not matter how late that is found.
fn collect<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    rows: Rows,
    problems: &mut [LeastSquares],
) -> Result<()> {
    let (table, mut has_changed) = (&mut run.table, false);
    for (at, (column, problem)) in run.monitor.columns.iter().zip(problems).enumerate() {
        for taken in column.iterations..table[(TAKEN.0, at)].re as usize {
            let number = problem.steps();
            let element = |row: usize| table[(rows.element(row, number).0, at)];
            let (above, below) = ((0..=number).map(element).collect(), element(number + 1).re);
            if !problem.extend(above, below, run.monitor.epsilon) {
                let facts =
                    [(Register::STOP, BROKEN), (TAKEN, taken as f64), (NORM, problem.residual())];
                facts
                    .into_iter()
                    .for_each(|(register, fact)| table[(register.0, at)] = fact.into());
                has_changed = true;
                break;
            }
        }
    }
    if has_changed { run.write() } else { Ok(()) }
}

fn update_solution<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    vectors: Vectors,
    problems: Vec<LeastSquares>,
) -> Result<()> {
    let (weights, [spare]): (Vec<_>, _) =
        (problems.into_iter().map(LeastSquares::solve).collect(), own_blocks());
    let add = |run: &mut Run<'_, '_, S, V>,
               coefficients: &dyn Fn(usize) -> _,
               [x, y]: [Block; 2]| {
        let [x, y] = run.blocks.get_disjoint_mut([x.position, y.position]).expect("both were made");
        run.system.combine(coefficients, x, y)
    };
    for number in 0..weights.iter().map(Vec::len).max().unwrap_or(0).max(1) {
        let weight = |column: usize| weights[column].get(number).copied().unwrap_or(ZERO);
        let kept = if number == 0 { ZERO } else { ONE };
        let term = if vectors.is_flexible {
            vectors.preconditioned(number)
        } else {
            vectors.basis(number)
        };
        add(run, &|column| (weight(column), kept), [term, spare])?;
    }
    let step = if vectors.is_flexible { spare } else { run.preconditioned(spare, RESIDUAL) };
    run.work(None).precondition([spare, step])?;
    let scales: Vec<_> = run.monitor.columns.iter().map(|column| column.scale).collect();
    let scale = |column: usize| if weights[column].is_empty() { 0.0 } else { scales[column] };
    add(run, &|column| (scale(column).into(), ONE), [step, SOLUTION])
}
