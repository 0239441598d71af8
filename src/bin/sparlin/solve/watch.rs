//! Following the iterations: a bar while they run, and a picture afterwards.

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use plotters::prelude::*;

use super::Solve;
use crate::output::cannot_write;
use crate::progress::Progress;

const BAR_WIDTH: usize = 20;

/// The picture has no room for residuals beyond these.
const DRAWN: [f64; 2] = [1e-18, 1e18];

pub struct Watch {
    pub progress: Progress,
    /// The residual that fills the bar.
    goal: f64,
    /// The residual after each iteration of all attempts, if they are to be drawn.
    history: Option<Mutex<Vec<f64>>>,
}

impl Watch {
    pub fn new(progress: Progress, args: &Solve) -> Self {
        Self {
            progress,
            goal: args.tol.unwrap_or(1e-8),
            history: args.history.as_ref().map(|_| Mutex::default()),
        }
    }

    pub fn needs_each_iteration(&self) -> bool {
        self.history.is_some()
    }

    pub fn is_needed(&self) -> bool {
        self.needs_each_iteration() || self.progress.is_shown()
    }

    pub fn hear(&self, iteration: usize, residual: f64) {
        if let Some(Ok(mut history)) = self.history.as_ref().map(Mutex::lock) {
            history.push(residual);
        }
        self.progress.say(|| {
            let filled = (BAR_WIDTH as f64 * residual.ln() / self.goal.ln()) as usize;
            let bar = "█".repeat(filled.min(BAR_WIDTH));
            format!("solving {bar:░<BAR_WIDTH$} iteration {iteration}, residual {residual:.1e}")
        });
    }

    /// Ends the bar, and gives up the residuals.
    pub fn into_history(self) -> Vec<f64> {
        self.history.and_then(|it| it.into_inner().ok()).unwrap_or_default()
    }
}

/// `residuals` has one for each iteration, from the first on.
pub fn draw(path: &Path, title: &str, residuals: &[f64]) -> Result<()> {
    let finite = (1..).zip(residuals).filter(|it| it.1.is_finite());
    let points: Vec<(usize, f64)> =
        finite.map(|(at, it)| (at, it.clamp(DRAWN[0], DRAWN[1]))).collect();
    let (least, most) =
        points.iter().fold((1.0, 1.0), |all, it| (it.1.min(all.0), it.1.max(all.1)));
    let mut picture = String::new();
    {
        let area = SVGBackend::with_string(&mut picture, (720, 440)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(title, ("sans-serif", 20))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(0..residuals.len() + 1, (least / 3.0..most * 3.0).log_scale())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .x_desc("iteration")
            .y_desc("relative residual")
            .y_label_formatter(&|residual| format!("{residual:.0e}"))
            .label_style(("sans-serif", 15))
            .draw()?;
        chart.draw_series([PathElement::new(points.clone(), BLUE.stroke_width(2))])?;
        chart.draw_series(points.last().map(|&point| Circle::new(point, 4, BLUE.filled())))?;
        area.present()?;
    }
    sparlin::io::write_atomically(path, &mut |file| Ok(file.write_all(picture.as_bytes())?))
        .with_context(|| cannot_write(path))
}
