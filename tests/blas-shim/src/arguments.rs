//! Fortran's arguments as sparlin's.

use sparlin::{Dense, DenseMut, DenseRef, Diagonal, Layout, Operation, Scalar, Side, Triangle};

use crate::{ON, On};

/// The error is the position of a faulty argument.
pub type Checked<T> = Result<T, i32>;

/// An array that a tester passes. Invariant: it is as long as the other arguments say, if they are valid.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Array<T>(*mut T);

/// The testers of level 1 have no `xerbla`, so it is looked up only when it is needed.
pub fn report(routine: &str, position: i32) {
    type Xerbla = extern "C" fn(name: *const u8, position: &i32, name_len: usize);
    unsafe extern "C" {
        fn dlsym(library: *const u8, name: *const std::ffi::c_char) -> Option<Xerbla>;
    }
    // SAFETY: null stands for the whole program, and that is how gfortran passes a string and a number.
    let xerbla = unsafe { dlsym(std::ptr::null(), c"xerbla_".as_ptr()) };
    let name = format!("{:6}", routine.to_uppercase());
    xerbla.expect("a tester that passes faults has one")(name.as_ptr(), &position, name.len());
}

fn choose<C: Copy>(letter: &u8, choices: &[(u8, C)], at: i32) -> Checked<C> {
    choices.iter().find(|it| it.0 == letter.to_ascii_uppercase()).map(|it| it.1).ok_or(at)
}

pub fn operation(letter: &u8, at: i32) -> Checked<Operation> {
    use Operation::*;
    choose(letter, &[(b'N', NonTranspose), (b'T', Transpose), (b'C', ConjugateTranspose)], at)
}

pub fn triangle(letter: &u8, at: i32) -> Checked<Triangle> {
    choose(letter, &[(b'L', Triangle::Lower), (b'U', Triangle::Upper)], at)
}

pub fn diagonal(letter: &u8, at: i32) -> Checked<Diagonal> {
    choose(letter, &[(b'N', Diagonal::Stored), (b'U', Diagonal::Unit)], at)
}

pub fn side(letter: &u8, at: i32) -> Checked<Side> {
    choose(letter, &[(b'L', Side::Left), (b'R', Side::Right)], at)
}

pub fn size(number: &i32, at: i32) -> Checked<usize> {
    usize::try_from(*number).map_err(|_| at)
}

/// The shape of A, given that of op(A), and the reverse.
pub fn turned(op: Operation, (rows, cols): (usize, usize)) -> (usize, usize) {
    if op == Operation::NonTranspose { (rows, cols) } else { (cols, rows) }
}

/// op of a plain or a structured view.
macro_rules! applied {
    ($op:expr, $view:expr) => {
        match $op {
            sparlin::Operation::NonTranspose => $view,
            sparlin::Operation::Transpose => $view.transpose(),
            sparlin::Operation::ConjugateTranspose => $view.adjoint(),
        }
    };
}
pub(crate) use applied;

/// A matrix or a vector that sparlin has accepted, and that has not been read yet.
pub struct Operand<T> {
    array: Array<T>,
    len: usize,
    shape: (usize, usize),
    layout: Layout,
    leading_dim: usize,
    is_reversed: bool,
}

impl<T: Scalar> Array<T> {
    pub fn matrix(self, shape: (usize, usize), leading_dim: &i32, at: i32) -> Checked<Operand<T>> {
        self.operand(shape, Layout::ColumnMajor, size(leading_dim, at)?, false).ok_or(at)
    }

    pub fn vector(self, len: usize, step: &i32, at: i32) -> Checked<Operand<T>> {
        self.operand((len, 1), Layout::RowMajor, step.unsigned_abs() as usize, *step < 0).ok_or(at)
    }

    fn operand(
        self,
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        is_reversed: bool,
    ) -> Option<Operand<T>> {
        let (lines, line) = if layout == Layout::RowMajor { shape } else { (shape.1, shape.0) };
        let len = if lines * line == 0 { 0 } else { (lines - 1) * leading_dim + line };
        DenseRef::new(shape, layout, leading_dim, &vec![T::zero(); len]).ok()?;
        Some(Operand { array: self, len, shape, layout, leading_dim, is_reversed })
    }
}

/// An operand in the backend's memory, with its padding, so that the testers see any stray write.
pub struct Loaded<T: Scalar> {
    operand: Operand<T>,
    elements: Dense<T, On>,
    is_written: bool,
}

impl<T: Scalar> Operand<T> {
    pub fn load(self) -> Loaded<T> {
        // SAFETY: the array's invariant.
        let mut elements = unsafe { std::slice::from_raw_parts(self.array.0, self.len) }.to_vec();
        if self.is_reversed {
            elements.reverse();
        }
        Loaded {
            operand: self,
            elements: Dense::from(elements).upload(&*ON).unwrap(),
            is_written: false,
        }
    }
}

impl<T: Scalar> Loaded<T> {
    pub fn view(&self) -> DenseRef<'_, T, On> {
        let Operand { shape, layout, leading_dim, .. } = self.operand;
        self.elements.view().view_as(shape, layout, leading_dim).unwrap()
    }

    /// What is written goes back to the tester when this is dropped.
    pub fn view_mut(&mut self) -> DenseMut<'_, T, On> {
        let Operand { shape, layout, leading_dim, .. } = self.operand;
        self.is_written = true;
        self.elements.view_mut().view_as(shape, layout, leading_dim).unwrap()
    }
}

impl<T: Scalar> Drop for Loaded<T> {
    fn drop(&mut self) {
        if self.is_written {
            let mut elements = self.elements.download(&*ON).unwrap().into_vec();
            if self.operand.is_reversed {
                elements.reverse();
            }
            // SAFETY: the array's invariant.
            unsafe { self.operand.array.0.copy_from(elements.as_ptr(), elements.len()) };
        }
    }
}

/// A call whose arguments were all accepted must succeed.
pub fn done(result: sparlin::Result<()>) -> Checked<()> {
    result.map_err(|error| panic!("{error}"))
}
