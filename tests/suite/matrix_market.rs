//! Reading and writing files.

use std::io::Write;

use sparlin::io::{Field, Reader, Symmetry, Writable, Writer};
use sparlin::{Complex32, Complex64, Cpu, Csr, Dense, Error, Layout, Scalar, gallery};

use crate::support::{assert_fails, bits, dense, sparse, test_data};

/// ` / ` is a newline, and a leading `H` is the start of the banner.
fn file(text: &str) -> String {
    text.replacen("H ", "%%MatrixMarket matrix ", 1).replace(" / ", "\n") + "\n"
}

fn read<T: Scalar>(bytes: impl AsRef<[u8]>) -> sparlin::Result<Csr<T>> {
    Reader::new(bytes.as_ref())?.read_csr()
}

fn written(writer: Writer, matrix: &impl Writable) -> String {
    let mut text = Vec::new();
    writer.write(&mut text, matrix).unwrap();
    String::from_utf8(text).unwrap()
}

outside_data::test! {
    fn public_files_get_their_verdicts_with_data() {
        public_files_get_their_verdicts();
    }
}

fn public_files_get_their_verdicts() {
    let folder = test_data("matrix-market");
    let verdicts = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(verdicts.lines().count() > 100);
    for fields in verdicts.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let (name, number) = (fields[0], |at: usize| fields[at].parse::<f64>().unwrap());
        let open = || Reader::open(folder.join(name));
        match (fields[1], open().and_then(Reader::read_csr::<Complex64, i64>)) {
            ("refuse" | "either", Err(Error::Parse { line, .. })) => assert!(line > 0),
            ("either", Ok(_)) => {}
            ("read", Ok(a)) => {
                assert_eq!(a.shape(), (number(2) as usize, number(3) as usize), "{name}");
                let counted = a.triplets().filter(|(_, _, value)| value.norm() < 1e15);
                let sum: Complex64 =
                    counted.map(|(row, column, value)| value * (row + 3 * column + 4) as f64).sum();
                let expected = Complex64::new(number(4), number(5));
                assert!((sum - expected).norm() <= 1e-12 * expected.norm(), "{name}: {sum}");

                let dense = open().unwrap().read_dense::<Complex64>(Layout::RowMajor).unwrap();
                let same = |b: Dense<Complex64>| {
                    dense
                        .as_slice()
                        .iter()
                        .zip(b.as_slice())
                        .all(|(x, y)| x == y || (x.is_nan() && y.is_nan()))
                };
                assert!(same(a.to_dense(Layout::RowMajor).unwrap()), "{name}");
                let listed =
                    open().unwrap().read_coo::<Complex64, i32>().unwrap().view().to_csr().unwrap();
                assert!(same(listed.to_dense(Layout::RowMajor).unwrap()), "{name}");
            }
            (verdict, outcome) => panic!("{name} should {verdict}, but gave {outcome:?}"),
        }
    }
}

#[test]
fn typed_and_exported_files_read_as_clean_ones() {
    let expected = sparse(&Cpu::new(), &[[3., 0.], [-25.5, 0.]]);
    let clean = file("H coordinate real general / 2 2 2 / 1 1 3 / 2 1 -25.5");
    let entries = |text: &str| file(&format!("H coordinate real general / 2 2 2 / {text}"));
    for text in [
        "%%MatrixMarket MATRIX Coordinate REAL General\n\n  2 2   2\n\n1 1 3.\n\n 2 1 -2.55E1\n\n"
            .into(),
        clean.to_lowercase(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace(' ', ";").replace('.', ","),
        clean.trim_end().into(),
        clean.replace(' ', " ,"),
        format!("{}{clean}", "% licence\n\n".repeat(30)),
        format!("%{}mustard\n{clean}", " ".repeat(255)),
        entries("\"% one, two\",, / 1,1,3 / 2,1,-25.5"),
        format!("\u{feff}{clean}"),
        format!("Stiffness matrix\n\n{clean}"),
        entries("+1 1 +3 % first / % between / 2 1 -.255D+02"),
        entries("1 1 3,000 / % see p. 3 / 2 1 -25,5"),
        entries("1.0 1.0 3 / 2.000000e+00 1.000000e+00 -25,5"),
        entries("\"1\",\"1\",\"3\" / 2,1,\"-25,5\""),
        entries("\"1\";\"1\";3 / \"2\";\"1\";-25,5 % 5\" nails"),
        clean.lines().map(|line| format!("\"{line}\"\n")).collect(),
        clean.replace('-', "\u{2212}"),
        clean.replace(' ', "\u{a0}"),
        clean.replace(' ', "\u{2003}\u{3000}"),
        format!("# by hand\n{}", entries("1 1 3 # first / \u{a0} / # between / 2 1 -25.5")),
        entries("1 1 3.0f0 / 2 1 -2.55f1"),
        entries("001,001,3 / 002,001,-25.5"),
        file("H coordinate real general / 2.0 2.0 2.0 / 1 1 3 / 2 1 -25.5"),
        file("H coordinate real general / 2 2 3 / 2 1 -20 / 1 1 3 / 2 1 -5.5"),
    ] {
        assert_eq!(read::<f64>(&text).unwrap(), expected, "{text:?}");
    }
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
        assert_eq!(read::<f64>(&utf16).unwrap(), expected);
        assert_fails(read::<f64>(&utf16[2..]), "UTF-16 with no byte-order mark");
    }
    assert_eq!(read::<f64>([clean.as_bytes(), b"% caf\xe9\n"].concat()).unwrap(), expected);
    let upper = read::<f64>(file("H coordinate integer skew-symmetric / 2 2 1 / 1 2 1e3")).unwrap();
    assert_eq!(upper.values(), [1000., -1000.]);
}

#[test]
fn numbers_are_read_as_other_languages_print_them() {
    let real =
        "H array real general / 6 1 / 0.1000-100 / -0.25+101 / 1.5f-2 / -Inf32 / -nan(ind) / NaN32";
    let found = read::<f64>(file(real)).unwrap();
    assert_eq!(found.values()[..4], [1e-101, -2.5e100, 0.015, f64::NEG_INFINITY]);
    assert!(found.values()[4..].iter().all(|it| it.is_nan()) && found.nnz() == 6);

    let pairs =
        "H coordinate complex general / 3 1 3 / 1 1 (1.0,2.0) / 2 1 ( 3 , -4 ) / 3,1,(5,6.5)";
    let expected = [(1., 2.), (3., -4.), (5., 6.5)].map(|(re, im)| Complex64::new(re, im));
    assert_eq!(read::<Complex64>(file(pairs)).unwrap().values(), expected);
    let whole = read::<f64>(file("H array integer general / 2 1 / 2.0 / 1.5e+01")).unwrap();
    assert_eq!(whole.values(), [2., 15.]);
    let cancelling = "H coordinate real general / 1 1 3 / 1 1 1e308 / 1 1 -1e308 / 1 1 1e308";
    assert_eq!(read::<f64>(file(cancelling)).unwrap().values(), [1e308]);
}

#[test]
fn compressed_streams_may_be_joined_and_padded() {
    let (start, end) = (file("H array real general / 2 1 / 3"), "4\n");
    let gzip = |text: &str| {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(text.as_bytes()).and_then(|()| packed.finish()).unwrap()
    };
    let bzip2 = |text: &str| {
        let mut packed = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        packed.write_all(text.as_bytes()).and_then(|()| packed.finish()).unwrap()
    };
    for [start, end] in [[gzip(&start), gzip(end)], [bzip2(&start), bzip2(end)]] {
        let padded = [start, end, vec![0; 100_000]].concat();
        assert_eq!(read::<f64>(&padded).unwrap().values(), [3., 4.]);
        assert_fails(read::<f64>([&padded[..], b"something else"].concat()), "data is damaged");
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, message) in [
        (
            "H coordinate real general / 2 2 3 / 1 1 4 / 2 2 5",
            "line 4: the file ends early: 3 entries declared and 2 found",
        ),
        (
            "H coordinate real general / 2 2 1 / 1 1 4 / % c / 2 2 5",
            "line 5: more entries than the 1",
        ),
        ("H coordinate real general / 2 2 1 / 0 1 4", "line 3: row index 0"),
        (
            "H coordinate real general / 2 2 1 / 3 1 4",
            "line 3: the row index must be from 1 to 2, but is `3`",
        ),
        ("H coordinate real general / 2 2 1 / 1 1 4x", "line 3: `4x` is not a number"),
        ("H coordinate real general / 2 2 1 / 1 1 \x1b[0m", "`\\u{1b}[0m` is not a number"),
        ("H coordinate real general / 2 2 1 / 1 1", "line 3: the banner asks for 3 fields"),
        ("H coordinate real general / 2 2 1 / 1 2,5", "line 3: the banner asks for 3 fields"),
        ("H coordinate real general / 2 2 1 / 1 1 1,234", "line 3: the comma in `1,234`"),
        (
            "H coordinate real general / 2 2 1 / 1 1 1e39",
            "line 3: `1e39` is beyond the range of f32",
        ),
        (
            "H coordinate real symmetric / 2 2 2 / 2 1 4 / 1 2 4",
            "line 4: (1, 2) mirrors (2, 1) of line 3",
        ),
        ("H coordinate complex general / 1 1 1 / 1 1 4 0", "line 1: the file is complex"),
        (
            "H coordinate real general / 2 2 1000000000000 / 1 1 4",
            "out of memory: 20000000000000 bytes",
        ),
        ("H coordinate real general / 2 2 1 / 1 1 50%", "`50%` is not a number"),
        ("H coordinate real general / 2 2 1 / 1, 1, 3,4", "line 3: the banner asks for 3 fields"),
        (
            "H coordinate real general / 2 2 3 / 1 1 1,234 / 1 2 1234,567 / 2 2 0.5",
            "line 3: the comma in",
        ),
        (
            "H coordinate real general / 2 2 2 / % v1.5 / 1 1 2,5 / 2 2 1.500",
            "line 5: the point in `1.500`",
        ),
        (
            "H coordinate real symmetric / 3 3 4 / 1 3 1 / 1 3 1 / 2 1 4 / 3 1 4",
            "line 6: (3, 1) mirrors (1, 3) of line 4",
        ),
        ("H coordinate integer general / 2 2 1 / 1 1 12.000", "line 3: the point in the integer"),
        ("H array integer general / 2 1 / 4 / 1,10", "line 4: `1,10` is not one whole number"),
        ("H coordinate integer general / 2 2 1 / 1 1 1.5", "line 3: `1.5` is not one whole number"),
        ("H array integer general / 1 1 / 1e-3", "line 3: `1e-3` is not one whole number"),
        ("H coordinate pattern general / 2000 2000 1 / 1,002", "line 3: a comma in `1,002`"),
        ("H coordinate real general / 2000 2000 1 / 1.000 1 4", "line 3: the mark in `1.000`"),
        ("H coordinate real general / 2000000 1 1 / 1.23457e+06 1 4", "may have been rounded"),
        ("H coordinate real general / 2 2 1 / 1.5 1 4", "must be from 1 to 2, but is `1.5`"),
        ("H array real general / 2 1 / 3.0 / 2,5", "line 4: the comma in `2,5` clashes with `3.0`"),
        ("H array real general / 1 1 / (5)", "`(5)` is not a number"),
        ("H array real general / 1 1 / 2024-101", "`2024-101` is not a number"),
        (
            "H coordinate real general / 2 2 3 / 2 1 3e38 / 1 1 3e38 / 2 1 3e38",
            "line 5: the entries at (2, 1) add up beyond the range of f32",
        ),
        (
            "H coordinate real general / 1 1 3 / 1 1 3.4028235e38 / 1 1 9e30 / 1 1 9e30",
            "line 5: the entries at (1, 1) add up beyond the range of f32",
        ),
        ("H array real skew-symmetric / 2 2 / 0 / 5 / 0", "and not the diagonal itself"),
        ("A title   KEY / 4 1 1 2 0 / RUA   2  2  3  0 / (3I4) (3I4) (3E9.2)", "Harwell-Boeing"),
        ("MATLAB 5.0 MAT-file, Platform", "a MATLAB file"),
        ("PK\x03\x04", "the zip archive is damaged"),
        ("H coordinate real general symmetric / 2 2 0", "two symmetries"),
        ("2 2 1 / 1 1 4", "line 1: no banner"),
    ] {
        assert_fails(read::<f32>(file(text)), message);
    }
    assert_fails(Reader::new(std::io::repeat(b'x')), "line 1: the line is longer");
}

#[test]
fn large_files_keep_their_order_and_line_numbers() {
    let a: Csr<f64> = gallery::uniform(60_000, 5).unwrap();
    let text = written(Writer::new(), &a);
    for ending in ["\n", "\r\n", "\r", "\n% comment\n"] {
        let text = text.replace('\n', ending);
        assert_eq!(read::<f64>(&text).unwrap(), a);
        let line = 300_002 * if ending.len() > 2 { 2 } else { 1 } + 1;
        assert_fails(read::<f64>(text + "oops"), &format!("line {line}:"));
    }
}

#[test]
fn archives_give_their_main_matrix() {
    let pack = |names: &[&str]| {
        let mut archive = tar::Builder::new(Vec::new());
        for (value, name) in (1..).zip(names) {
            let (text, mut header) =
                (file(&format!("H array real general / 1 1 / {value}")), tar::Header::new_gnu());
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        let mut compressed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        compressed.write_all(&archive.into_inner().unwrap()).unwrap();
        compressed.finish().unwrap()
    };
    let collection = pack(&["m/m_b.mtx", "m/m.mtx", "m/m_x.mtx"]);
    assert_eq!(read::<f64>(&collection).unwrap().values(), [2.]);
    assert_fails(read::<f64>(&collection[..collection.len() - 4]), "gzip data is damaged");
    assert_eq!(read::<f64>(pack(&["README", "a.mtx"])).unwrap().values(), [2.]);
    let long = "m".repeat(120);
    let names = [format!("{long}/{long}_b.mtx"), format!("{long}/{long}.mtx"), "other.mtx".into()];
    assert_eq!(read::<f64>(pack(&names.each_ref().map(String::as_str))).unwrap().values(), [2.]);
    assert_fails(read::<f64>(pack(&["m/m.rb"])), "Harwell-Boeing");
    assert_fails(read::<f64>(pack(&["a_b.mtx", "a.mtx"])), "unclear which");
    assert_fails(read::<f64>(pack(&["run/run_1.mtx", "run/sides.mtx"])), "unclear which");
}

#[test]
fn files_are_written_as_other_readers_expect() {
    let (cpu, skew) = (Cpu::new(), Writer::new().symmetry(Symmetry::SkewSymmetric));
    assert_eq!(
        written(Writer::new(), &sparse(&cpu, &[[2.5]])),
        file("H coordinate real general / 1 1 1 / 1 1 2.5")
    );
    assert_eq!(
        written(skew, &dense(&cpu, &[[0., -6.], [6., 0.]])),
        file("H array real skew-symmetric / 2 2 / 6")
    );
    let almost = dense(&cpu, &[[1., -6.], [6., 2.]]);
    assert_eq!(
        written(Writer::new(), &almost),
        file("H array real general / 2 2 / 1 / 6 / -6 / 2")
    );
    assert_fails(skew.write(Vec::new(), &almost), "not skew-symmetric at row 0, column 0");
    assert_fails(
        Writer::new().field(Field::Integer).write(Vec::new(), &sparse(&cpu, &[[2.5]])),
        "is not integer",
    );
    assert_fails(
        Writer::new().field(Field::Pattern).write(Vec::new(), &almost),
        "cannot be written as a pattern",
    );

    let (a, path) =
        (gallery::uniform::<f64, i32>(30, 4).unwrap(), tempfile::NamedTempFile::new().unwrap());
    Writer::new().save(&path, &a).unwrap();
    let Ok(matrix_market_rs::MtxData::<f64>::Sparse(shape, positions, values, _)) =
        matrix_market_rs::MtxData::from_file(path.path())
    else {
        panic!("another reader refuses the file")
    };
    assert_eq!(
        Csr::from_triplets(
            shape.into(),
            positions.iter().zip(values).map(|(at, value)| (at[0], at[1], value))
        )
        .unwrap(),
        a
    );
}

#[test]
fn every_field_and_symmetry_reads_back() {
    let symmetries = [
        (Symmetry::General, 0., 0.),
        (Symmetry::Symmetric, 1., 1.),
        (Symmetry::SkewSymmetric, -1., -1.),
        (Symmetry::Hermitian, 1., -1.),
    ];
    for (symmetry, re, im) in symmetries {
        for (field, value) in
            [(Field::Complex, (0.5, 2.)), (Field::Real, (0.5, 0.)), (Field::Integer, (7e15, 0.))]
        {
            let elements = [(0., 0.), (re * value.0, im * value.1), value, (0., 0.)]
                .map(|(re, im)| Complex64::new(re, im));
            let full = Dense::from_vec((2, 2), Layout::RowMajor, elements.to_vec()).unwrap();
            let (a, writer) =
                (full.view().to_csr().unwrap(), Writer::new().field(field).symmetry(symmetry));
            assert_eq!(read::<Complex64>(written(writer, &a)).unwrap(), a);
            assert_eq!(read::<Complex64>(written(writer, &full)).unwrap(), a);
        }
    }
    let pattern = Writer::new().field(Field::Pattern).symmetry(Symmetry::Symmetric);
    let text = written(pattern, &sparse(&Cpu::new(), &[[0., 2.], [3., 0.]]));
    assert_eq!(text, file("H coordinate pattern symmetric / 2 2 1 / 2 1"));
}

#[test]
fn values_read_back_with_the_same_bits() {
    fn check<T: Scalar>(values: Vec<T>) {
        let x = Dense::from_vec((values.len(), 1), Layout::RowMajor, values).unwrap();
        let text = written(Writer::new(), &x);
        let copy: Dense<T> =
            Reader::new(text.as_bytes()).unwrap().read_dense(Layout::RowMajor).unwrap();
        assert!(bits(copy.as_slice()) == bits(x.as_slice()));
    }
    let random = &mut fastrand::Rng::with_seed(1);
    let special =
        [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN, f64::MAX, 5e-324];
    check(
        (0..50_000)
            .map(|_| f64::from_bits(random.u64(..)))
            .filter(|x| !x.is_nan())
            .chain(special)
            .collect(),
    );
    let mut single = || f32::from_bits(random.u32(..));
    check(
        (0..50_000).map(|_| Complex32::new(single(), single())).filter(|z| !z.is_nan()).collect(),
    );
}
