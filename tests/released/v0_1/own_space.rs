use sparlin::Result;
use sparlin::solvers::{Identity, Solver, Space};

struct Plane;

type Point = [f64; 2];

impl Space<Point> for Plane {
    type Scalar = f64;

    fn column_count(&self, _: &Point) -> usize {
        1
    }

    fn zeros_like(&self, _: &Point) -> Result<Point> {
        Ok([0.0; 2])
    }

    fn dots(&self, x: &Point, y: &Point) -> Result<Vec<f64>> {
        Ok(vec![x[0] * y[0] + x[1] * y[1]])
    }

    fn combine(&self, alpha: &[f64], x: &Point, beta: &[f64], y: &mut Point) -> Result<()> {
        let term = |factor: f64, value: f64| if factor == 0.0 { 0.0 } else { factor * value };
        *y = [0, 1].map(|at| term(alpha[0], x[at]) + term(beta[0], y[at]));
        Ok(())
    }
}

#[test]
fn solves_with_its_own_vectors_and_operator() -> Result<()> {
    let a = |x: &Point, y: &mut Point| -> Result<()> {
        *y = [4.0 * x[0] + 2.0 * x[1], 2.0 * x[0] + 5.0 * x[1]];
        Ok(())
    };
    let mut x = [0.0; 2];
    assert!(Solver::gmres(2).solve(&Plane, &a, &Identity, &[8.0, 12.0], &mut x)?.converged());
    assert!((x[0] - 1.0).abs() + (x[1] - 2.0).abs() < 1e-6);
    Ok(())
}
