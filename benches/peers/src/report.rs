//! The measurements as Markdown tables and a chart.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use crate::chart;
use crate::race::Times;

/// One case on one matrix.
pub struct Outcome {
    pub matrix: String,
    pub times: Times,
    /// A figure for each of the report's columns, where it applies.
    pub figures: Vec<Option<f64>>,
}

pub struct Column {
    pub title: &'static str,
    pub unit: &'static str,
    /// Whether the summary gives the largest figure beside the geometric mean.
    pub with_largest: bool,
}

pub struct Report {
    pub title: String,
    pub machine: String,
    pub columns: &'static [Column],
    pub cases: Vec<(String, Vec<Outcome>)>,
}

pub(crate) fn geometric_mean(figures: &[f64]) -> f64 {
    (figures.iter().map(|figure| figure.ln()).sum::<f64>() / figures.len() as f64).exp()
}

fn three_digits(figure: f64) -> String {
    let decimals = (2.0 - figure.max(1e-6).log10().floor()).max(0.0) as usize;
    format!("{figure:.decimals$}")
}

fn line(cells: impl IntoIterator<Item = String>) -> String {
    cells.into_iter().fold("|".to_owned(), |line, cell| format!("{line} {cell} |")) + "\n"
}

impl Outcome {
    /// The fastest peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.times.fastest_peer()?.1 / self.times.ours)
    }
}

impl Column {
    fn cell(&self, figure: Option<f64>) -> String {
        figure.map_or_else(String::new, |figure| three_digits(figure) + self.unit)
    }
}

impl Report {
    /// The case's help is its label.
    pub fn begin_case(&mut self, case: &impl ValueEnum) {
        let help = case.to_possible_value().and_then(|it| Some(it.get_help()?.to_string()));
        let label = help.unwrap_or_default();
        eprint!("{}", self.details_header(&label));
        self.cases.push((label, Vec::new()));
    }

    pub fn record(&mut self, outcome: Outcome) {
        eprint!("{}", self.details(&outcome));
        self.cases.last_mut().expect("a case was begun").1.push(outcome);
    }

    /// Prints the summary, and writes it with every time to `stem`.md, and the chart to `stem`.svg.
    pub fn finish(&self, stem: &Path) -> Result<()> {
        let mut page = format!("# {}\n\n{}\n\n{}", self.title, self.machine, self.summary());
        println!("\n{page}");
        for (label, outcomes) in &self.cases {
            page += &self.details_header(label);
            page.extend(outcomes.iter().map(|outcome| self.details(outcome)));
        }
        std::fs::create_dir_all(stem.parent().unwrap_or(Path::new("")))?;
        std::fs::write(stem.with_extension("md"), page)?;
        chart::draw(self, &stem.with_extension("svg"))?;
        println!("The tables and the chart are in {}.md and .svg", stem.display());
        Ok(())
    }

    fn header(&self, first: &[&str]) -> String {
        let titles = first.iter().copied().chain(self.columns.iter().map(|column| column.title));
        line(titles.map(str::to_owned)) + &"|---".repeat(first.len() + self.columns.len()) + "|\n"
    }

    fn details_header(&self, label: &str) -> String {
        let titles = ["Matrix", "Ratio", "sparlin, ms", "Peers, ms"];
        format!("\n## {label}\n\n{}", self.header(&titles))
    }

    fn details(&self, outcome: &Outcome) -> String {
        let milliseconds = |seconds: f64| three_digits(1e3 * seconds);
        let mut peers = outcome.times.peers.clone();
        peers.sort_by(|left, right| left.1.total_cmp(&right.1));
        let peers = peers.iter().map(|(name, time)| format!("{name} {}", milliseconds(*time)));
        let first = [
            outcome.matrix.clone(),
            outcome.ratio().map_or_else(|| "no peer".into(), |ratio| format!("{ratio:.2}×")),
            milliseconds(outcome.times.ours),
            peers.collect::<Vec<_>>().join(", "),
        ];
        let figures = self.columns.iter().zip(&outcome.figures);
        line(first.into_iter().chain(figures.map(|(column, &figure)| column.cell(figure))))
    }

    fn summary(&self) -> String {
        let mut table = self.header(&["Case", "Ratio", "Worst"]);
        for (label, outcomes) in self.cases.iter().filter(|(_, outcomes)| !outcomes.is_empty()) {
            let (ratios, names): (Vec<_>, Vec<_>) =
                outcomes.iter().filter_map(|it| Some((it.ratio()?, &it.matrix))).unzip();
            let mut cells = vec![label.clone(), String::new(), String::new()];
            let worst = ratios.iter().zip(names).min_by(|left, right| left.0.total_cmp(right.0));
            if let Some((ratio, name)) = worst {
                cells[1] = format!("{:.2}×", geometric_mean(&ratios));
                cells[2] = format!("{ratio:.2}× {name}");
            }
            for (at, column) in self.columns.iter().enumerate() {
                let figures: Vec<_> = outcomes.iter().filter_map(|it| it.figures[at]).collect();
                let largest = figures.iter().copied().reduce(f64::max);
                let mut cell = column.cell(largest.map(|_| geometric_mean(&figures)));
                if let Some(largest) = largest.filter(|_| column.with_largest) {
                    _ = write!(cell, " ({})", three_digits(largest));
                }
                cells.push(cell);
            }
            table += &line(cells);
        }
        table
    }
}
