//! A bar for each case's geometric mean, and a dot for each matrix.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::{Outcome, Report, geometric_mean};

const BAR: RGBColor = RGBColor(125, 178, 222);
const DOT: RGBColor = RGBColor(20, 62, 104);
const GRID: RGBColor = RGBColor(225, 225, 225);

pub(crate) fn draw(report: &Report, path: &Path) -> Result<()> {
    let ratios = |outcomes: &[Outcome]| outcomes.iter().filter_map(Outcome::ratio).collect();
    let mut cases: Vec<(_, Vec<f64>)> =
        report.cases.iter().map(|(label, outcomes)| (label, ratios(outcomes))).collect();
    cases.retain(|(_, ratios)| !ratios.is_empty());
    // The axis counts doublings.
    let all = || cases.iter().flat_map(|(_, ratios)| ratios).map(|ratio| ratio.log2());
    let (low, high) = (all().fold(-1.0, f64::min).floor(), all().fold(1.0, f64::max).ceil());
    let bottom = -(cases.len() as f64);

    let root = SVGBackend::new(path, (820, 90 + 26 * cases.len() as u32)).into_drawing_area();
    root.fill(&WHITE)?;
    let text = |side| ("sans-serif", 17).into_text_style(&root).pos(Pos::new(side, VPos::Center));
    root.draw_text(&report.title, &text(HPos::Center), (410, 20))?;
    let plot = root.margin(42, 48, 270, 80);
    let chart = ChartBuilder::on(&plot).build_cartesian_2d(low..high, bottom..0.0)?;
    let (area, pixel) = (chart.plotting_area(), |x, y| chart.backend_coord(&(x, y)));

    for doublings in (low as i32..=high as i32).map(f64::from) {
        let colour = if doublings == 0.0 { BLACK } else { GRID };
        area.draw(&PathElement::new([(doublings, 0.0), (doublings, bottom)], colour))?;
        let (x, y) = pixel(doublings, bottom);
        root.draw_text(&format!("{}×", doublings.exp2()), &text(HPos::Center), (x, y + 12))?;
    }
    let legend = "Bars: geometric means. Dots: single matrices.";
    root.draw_text(legend, &text(HPos::Center), (410, pixel(0.0, bottom).1 + 34))?;
    for (row, (label, ratios)) in cases.iter().enumerate() {
        let (middle, mean) = (-0.5 - row as f64, geometric_mean(ratios));
        let corners = [(0.0, middle + 0.35), (mean.log2(), middle - 0.35)];
        area.draw(&Rectangle::new(corners, BAR.filled()))?;
        for ratio in ratios {
            area.draw(&Circle::new((ratio.log2(), middle), 2, DOT.filled()))?;
        }
        let y = pixel(0.0, middle).1;
        root.draw_text(label, &text(HPos::Right), (260, y))?;
        root.draw_text(&format!("{mean:.2}×"), &text(HPos::Right), (800, y))?;
    }
    Ok(root.present()?)
}
