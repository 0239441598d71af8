//! Each case's operands, and sparlin's call on them.

use std::fs::File;
use std::io::BufWriter;

use anyhow::Result;
use clap::ValueEnum;
use sparlin::io::{Reader, Writer};
use sparlin::{Backend, Bsr, Csr, Dense, Factorize, Layout, gallery};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{least_time, setup_time};
use sparlin_peers::report::Outcome;
use sparlin_peers::suite::{
    Matrix, bytes, count_terms, in_blocks, laplacian, transpose_if_oblong, with_imaginary_parts,
};

use crate::limits::Work;
use crate::ours::{Facts, Ours};
use crate::peer::{Multiply, Peers, Problem, Value};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    /// SpMV, prepared
    Spmv,
    /// SpMM, 8 columns
    Spmm8,
    /// SpMM, 32 columns
    Spmm32,
    /// SpMM 32, column-major
    ColumnMajor,
    /// SpMM 32, transposed A
    Transposed,
    /// SpMM 32, f32
    F32,
    /// SpMM 32, complex
    Complex,
    /// SpMM 32, 3×3 BSR
    Bsr,
    /// SpMV, one-shot
    SpmvOnce,
    /// SpMM 32, one-shot
    SpmmOnce,
    /// SpGEMM
    Spgemm,
    /// SpGEMM, reused pattern
    Reuse,
    /// Add
    Add,
    /// Solve, 1 column
    Solve1,
    /// Solve, 16 columns
    Solve16,
    /// Read
    Read,
    /// Masked SpGEMM
    Masked,
    /// ILU(0)
    Ilu0,
}

pub struct Bench {
    pub ours: Ours,
    pub peers: Peers,
}

pub fn facts(matrix: &str, work: Work) -> Facts<'_> {
    Facts { matrix, work, setup: None, one_shot: None, input_bytes: None }
}

impl Bench {
    /// `None` if the case does not apply to the matrix.
    pub fn run(&self, case: Case, matrix: &Matrix) -> Result<Option<Outcome>> {
        let (name, a, by_rows) = (matrix.name.as_str(), &matrix.a, Layout::RowMajor);
        let outcome = match case {
            Case::Spmv => self.spmm(name, a, false, (1, by_rows), None),
            Case::Spmm8 => self.spmm(name, a, false, (8, by_rows), None),
            Case::Spmm32 => self.spmm(name, a, false, (32, by_rows), None),
            Case::ColumnMajor => self.spmm(name, a, false, (32, Layout::ColumnMajor), None),
            Case::Transposed => self.spmm(name, a, true, (32, by_rows), None),
            Case::F32 => self.spmm(name, &a.map(|it| it as f32)?, false, (32, by_rows), None),
            Case::Complex => self.spmm(name, &with_imaginary_parts(a)?, false, (32, by_rows), None),
            Case::Bsr => {
                let Some(blocks) = in_blocks(a, 3)? else { return Ok(None) };
                self.spmm(name, a, false, (32, by_rows), Some(&blocks))
            }
            Case::SpmvOnce => self.spmm_once(name, a, 1),
            Case::SpmmOnce => self.spmm_once(name, a, 32),
            Case::Spgemm | Case::Reuse => self.spgemm(name, a, case == Case::Reuse),
            Case::Add => self.add(name, a),
            Case::Solve1 | Case::Solve16 | Case::Masked | Case::Ilu0
                if a.shape().0 != a.shape().1 =>
            {
                return Ok(None);
            }
            Case::Solve1 => self.solve(name, a, 1),
            Case::Solve16 => self.solve(name, a, 16),
            Case::Read => self.read(matrix),
            Case::Masked => self.masked(name, a),
            Case::Ilu0 => self.factorize(name, &laplacian(a)?),
        };
        outcome.map(Some)
    }

    fn spmm<T: Value>(
        &self,
        name: &str,
        a: &Csr<T>,
        transposed: bool,
        (cols, layout): (usize, Layout),
        blocks: Option<&Bsr<T>>,
    ) -> Result<Outcome> {
        let (cpu, view) = (&self.ours.cpu, if transposed { a.transpose() } else { a.view() });
        let (op_a, (rows, inner)) = (&cpu.materialize(view)?, view.shape());
        let x = &gallery::random_dense((inner, cols), layout)?;
        let mut y = Dense::zeros(cpu, (rows, cols), layout)?;
        let peers = self.peers.multiply(Multiply { a, transposed, op_a, blocks, x })?;

        let lanes = size_of::<T>() << usize::from(T::IS_COMPLEX);
        let stored = blocks.map_or(bytes(a), |it| size_of_val(it.values()) + 4 * it.nnz());
        let work = Work {
            bytes: stored + (rows + inner) * cols * size_of::<T>(),
            multiply_adds: a.nnz() * cols * lanes / 8,
        };
        let (one, zero) = (T::from_complex64(1.0.into()), T::default());
        // The prepared types differ, and a closure cannot be generic over them.
        macro_rules! measure {
            ($matrix:expr) => {{
                let prepared = cpu.prepare_spmm($matrix)?;
                // The first product may finish the preparation.
                let with_first = setup_time(|| {
                    let fresh = cpu.prepare_spmm($matrix)?;
                    Ok(cpu.spmm_prepared(one, &fresh, x, zero, &mut y).map(|()| fresh)?)
                })?;
                let later = setup_time(|| Ok(cpu.spmm_prepared(one, &prepared, x, zero, &mut y)?))?;
                let alone = least_time(|| Ok(cpu.prepare_spmm($matrix)?))?;
                let setup = Some(alone.max(with_first - later));
                let one_shot = Some(setup_time(|| Ok(cpu.spmm(one, $matrix, x, zero, &mut y)?))?);
                self.ours.measure(
                    Facts { setup, one_shot, ..facts(name, work) },
                    y,
                    |cpu, y| cpu.spmm_prepared(one, &prepared, x, zero, y),
                    |y, ()| Digest::of_dense(y),
                    peers,
                )
            }};
        }
        if let Some(blocks) = blocks { measure!(blocks) } else { measure!(view) }
    }

    fn spmm_once(&self, name: &str, a: &Csr<f64>, cols: usize) -> Result<Outcome> {
        let (rows, inner) = a.shape();
        let x = &gallery::random_dense((inner, cols), Layout::RowMajor)?;
        let work =
            Work { bytes: bytes(a) + 8 * (rows + inner) * cols, multiply_adds: a.nnz() * cols };
        self.ours.measure(
            facts(name, work),
            Dense::zeros(&self.ours.cpu, (rows, cols), Layout::RowMajor)?,
            |cpu, y| cpu.spmm(1.0, a, x, 0.0, y),
            |y, ()| Digest::of_dense(y),
            self.peers.multiply_once(a, x)?,
        )
    }

    fn spgemm(&self, name: &str, a: &Csr<f64>, again: bool) -> Result<Outcome> {
        let cpu = &self.ours.cpu;
        let transpose = transpose_if_oblong(a)?;
        let b = transpose.as_ref().unwrap_or(a);
        let inputs = bytes(a) + transpose.as_ref().map_or(0, bytes);
        let nnz = cpu.spgemm_nnz(a, b)?;
        let multiply_adds = count_terms(a, b);

        if !again {
            let work = Work { bytes: inputs + 12 * nnz + 4 * a.shape().0, multiply_adds };
            return self.ours.measure(
                Facts { input_bytes: Some(inputs), ..facts(name, work) },
                (),
                |cpu, ()| cpu.spgemm(1.0, a, b),
                |(), c| Digest::of_sparse(&c),
                self.peers.enter(Problem::Product(a, b))?,
            );
        }
        let setup = Some(setup_time(|| Ok(cpu.analyze_spgemm(a, b)?))?);
        let info = cpu.analyze_spgemm(a, b)?;
        self.ours.measure(
            Facts { setup, ..facts(name, Work { bytes: inputs + 8 * nnz, multiply_adds }) },
            info.zeros(cpu)?,
            |cpu, c| cpu.spgemm_into(&info, 1.0, a, b, c),
            |c, ()| Digest::of_sparse(c),
            self.peers.enter(Problem::ProductAgain(a, b))?,
        )
    }

    fn add(&self, name: &str, a: &Csr<f64>) -> Result<Outcome> {
        let b = &gallery::rows_rotated(a)?;
        let (inputs, c) = (bytes(a) + bytes(b), self.ours.cpu.add(1.0, a, 1.0, b)?);
        let work = Work { bytes: inputs + bytes(&c), multiply_adds: c.nnz() };
        drop(c);
        self.ours.measure(
            Facts { input_bytes: Some(inputs), ..facts(name, work) },
            (),
            |cpu, ()| cpu.add(1.0, a, 1.0, b),
            |(), c| Digest::of_sparse(&c),
            self.peers.enter(Problem::Sum(a, b))?,
        )
    }

    fn solve(&self, name: &str, a: &Csr<f64>, cols: usize) -> Result<Outcome> {
        let (cpu, l) = (&self.ours.cpu, &gallery::dominant_lower(a)?);
        let b = &gallery::random_dense((a.shape().0, cols), Layout::RowMajor)?;
        let info = cpu.analyze_triangular(l.lower())?;
        let prepared = cpu.prepare_triangular(&info, l.lower())?;
        let analysis = setup_time(|| Ok(cpu.analyze_triangular(l.lower())?))?;
        let preparation = setup_time(|| Ok(cpu.prepare_triangular(&info, l.lower())?))?;
        let work =
            Work { bytes: bytes(l) + 2 * size_of_val(b.as_slice()), multiply_adds: l.nnz() * cols };
        self.ours.measure(
            Facts { setup: Some(analysis.max(preparation)), ..facts(name, work) },
            Dense::zeros(cpu, b.shape(), b.layout())?,
            |cpu, x| cpu.solve_prepared(1.0, &prepared, b, x),
            |x, ()| Digest::of_dense(x),
            self.peers.enter(Problem::Solve(l, b))?,
        )
    }

    fn masked(&self, name: &str, a: &Csr<f64>) -> Result<Outcome> {
        let c = self.ours.cpu.spgemm_masked(1.0, a, a, a)?;
        self.ours.measure(
            facts(name, Work { bytes: bytes(a) + bytes(&c), multiply_adds: 0 }),
            (),
            |cpu, ()| cpu.spgemm_masked(1.0, a, a, a),
            |(), c| Digest::of_sparse(&c),
            self.peers.enter(Problem::Masked(a))?,
        )
    }

    fn factorize(&self, name: &str, a: &Csr<f64>) -> Result<Outcome> {
        let cpu = &self.ours.cpu;
        let (setup, info) = (Some(setup_time(|| Ok(cpu.analyze_ilu0(a)?))?), cpu.analyze_ilu0(a)?);
        self.ours.measure(
            Facts {
                setup,
                ..facts(name, Work { bytes: bytes(a) + 8 * a.nnz(), multiply_adds: 0 })
            },
            info.zeros(cpu)?,
            |cpu, factors| cpu.factorize_into(&info, 0.0, a, factors),
            |factors, ()| Digest::of_sparse(factors),
            self.peers.enter(Problem::Factorize(a))?,
        )
    }

    /// A real file is read as it was published, once it is unpacked.
    fn read(&self, matrix: &Matrix) -> Result<Outcome> {
        let file = tempfile::Builder::new().suffix(".mtx").tempfile()?;
        let published = matrix.path.as_ref().filter(|path| {
            let is_real = |it: Reader<'_>| it.header().field != sparlin::io::Field::Complex;
            Reader::open(path).is_ok_and(is_real)
        });
        match published.map(|path| (path, path.to_string_lossy())) {
            Some((path, name)) if name.ends_with(".mtx") => _ = std::fs::copy(path, &file)?,
            Some((path, name)) if name.ends_with(".mtx.gz") => {
                let mut unpacked = flate2::read::MultiGzDecoder::new(File::open(path)?);
                std::io::copy(&mut unpacked, &mut file.as_file())?;
            }
            _ => Writer::new().write(BufWriter::new(file.as_file()), &matrix.a)?,
        }
        let text = file.as_file().metadata()?.len() as usize;
        let work = Work { bytes: text + bytes(&matrix.a), multiply_adds: 0 };
        self.ours.measure(
            facts(&matrix.name, work),
            (),
            |_, ()| Reader::open(&file)?.read_csr::<f64, i32>(),
            |(), a| Digest::of_sparse(&a),
            self.peers.enter(Problem::Read(file.path()))?,
        )
    }
}
