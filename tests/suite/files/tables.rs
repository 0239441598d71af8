//! Tables, edge lists and triplets, as programs and people write them.

use sparlin::io::{FileKind, ReadOptions, Reader};
use sparlin::{Complex64, Dense, IndexBase, Layout, Result, Scalar};

use crate::support::assert_fails;

/// ` / ` is a newline.
fn read<T: Scalar>(options: ReadOptions, name: &str, text: &str) -> Result<Dense<T>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(name), text.replace(" / ", "\n"))?;
    options.open(folder.path().join(name))?.read_dense(Layout::RowMajor)
}

fn as_kind(kind: FileKind) -> ReadOptions {
    ReadOptions::new().kind(kind)
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    for text in [
        "1.5,-2 / 30,0.25",
        "\u{feff}x,y\r\n1.5,-2\r\n30,0.25\r\n,\r\n",
        "Results of 2024, run 7, final /  / left;right / 1,5;-2 / 30;0,25",
        "sep=; / 1,5;-2; / 30;0,25;",
        "# x y /   1.5e+00  -2.0e+00 /  /   3.0D+01   2.5e-01  # the last",
        "1,5 \u{2212}2 / 30 0,25",
        "\"1,5\",\"-2\" / \"30\",\"0,25\"",
        "\"a, b\"\tc / 1.5\t-2 / 30\t0.25",
        ",0,1 / 0,1.5,-2.0 / 1,30.0,0.25",
        "\"\",\"V1\",\"V2\" / \"first\",1.5,-2 / \"second\",30,0.25",
        ",a,b, / 0,1.5,-2, / 1,30,0.25,",
        "\"V1\" \"V2\" / \"1\" 1.5 -2 / \"2\" 30 0.25",
        "Results, / , / x,y / 1.5,-2 / 30,0.25",
        ",, / ,1.5, -2 / ,30, 0.25",
        "%%MatrixMarket matrix array real general / 2 2 / 1.5 / 30 / -2 / 0.25",
    ] {
        let found = read::<f64>(ReadOptions::new(), "a.csv", text)
            .unwrap_or_else(|it| panic!("{text}: {it}"));
        assert_eq!(
            (found.shape(), found.as_slice()),
            ((2, 2), &[1.5, -2.0, 30.0, 0.25][..]),
            "{text}"
        );
    }
    let series = read::<f64>(ReadOptions::new(), "s.csv", ",0 / 0,5 / 1,7").unwrap();
    assert_eq!(series.as_slice(), [5.0, 7.0]);
    let vector =
        read::<Complex64>(as_kind(FileKind::Triplets), "b.txt", "b / 7 /  (1e+00+-2e-01j) / -3i")
            .unwrap();
    assert_eq!(
        vector.as_slice(),
        [7.0.into(), Complex64::new(1.0, -0.2), Complex64::new(0.0, -3.0)]
    );
}

#[test]
fn an_ambiguous_or_faulty_table_is_refused_with_its_cause() {
    for (text, words) in [
        (
            "0,0,1.5 / 1,2,3",
            "line 1: the file could be a table or triplets; say which with --format",
        ),
        ("# Nodes: 3 / 0\t1 / 1\t2", "line 2: the file could be a table or an edge list"),
        ("0,1 / 1.5,2.5", "line 1: this line could be a row, or the numbers that pandas"),
        ("1.5,x / 2.5,3", "line 1: `x` is not a number"),
        ("1.5,,2 / 2.5,3,4", "line 1: a cell is empty"),
        ("1.5,2,note / 2.5,3", "line 1: `note` is not a number"),
        (",0,1 / ,2.5,3", "line 1: a cell is empty"),
        (",NA,3 / 0,2.5,3.5", "line 1: `NA` is not a number"),
        ("x / 1.5 / \"\"", "line 3: a cell is empty"),
        ("a,b / , / 1.5,2.5", "line 2: the row's cells are empty"),
        ("1.5,2 / #SPILL!,2", "line 2: `#SPILL!` is not a number"),
        ("1.5;2 / 12.5 %;13.5 %", "line 2: `12.5 %` is not a number"),
        ("1 / 2.5{}", "line 2: `2.5{}` is not a number"),
        (",Results, / 1.5,-2, / 30,0.25,", "line 2: `1.5` could be a value or the row's label"),
        (",Results, / 0,-2, / 0.5,0.25,", "line 3: `0.5` could be a value or the row's label"),
        (",Results, / 1,-2, / 2,3, / 4,1,", "line 4: `4` could be a value or the row's label"),
        ("NA / 2.5", "line 1: `NA` is not a number"),
        ("1.5 / #N/A / 2", "line 2: `#N/A` is not a number"),
        ("1.5,2 / 2.5,", "line 2: line 1 has 2 numbers"),
        ("1.5,2 / , / 2.5,3", "line 2: the row's cells are empty"),
        ("-1,5 / 0,05", "line 2: the comma in `0,05` could be decimal"),
        ("1,234;-2 / 1;3", "could be decimal or separate thousands"),
        ("1,5;2 / 1.5;3", "use one decimal mark"),
        ("1 / 1e39", "line 2: `1e39` is beyond the range of f32"),
        ("1 / 2+1j", "line 2: the file is complex"),
        ("name / other", "no line so far holds only numbers"),
        ("", "holds no numbers"),
    ] {
        assert_fails(read::<f32>(ReadOptions::new(), "a.txt", text), words);
    }
    let endless = std::io::Read::chain(&b"1\n"[..], std::io::repeat(b'\n'));
    assert_fails(as_kind(FileKind::Table).read(endless), "lines of text hold only 1 entries");
    assert_fails(as_kind(FileKind::Table).read(std::io::repeat(b'1')), "longer than 16 MiB");
    assert_fails(Reader::new(&b"1 2\n"[..]), "say which with --format");
}

#[test]
fn lists_give_their_entries() {
    let (edges, triplets) = (ReadOptions::new(), as_kind(FileKind::Triplets));
    for (options, text) in [
        (edges, "# a graph / 0 1 / 1 1 / 1 1"),
        (edges, "source,target,weight / 0,1,1.0 / 1,1,2"),
        (edges, "0 1 {} / 1 1 {'weight': 2.0}"),
        (edges.base(IndexBase::One), "1\t2\t1 / 2\t2\t2"),
        (triplets, "0;1;1 / 1;1;0,5 / 1;1;1,5"),
        (triplets.base(IndexBase::One), "1.0e+00 2.0e+00 1.0e+00 / 2.0e+00 2.0e+00 2.0e+00"),
    ] {
        assert_eq!(
            read::<f64>(options, "a.edges", text).unwrap().as_slice(),
            [0.0, 1.0, 0.0, 2.0],
            "{text}"
        );
    }
    assert_eq!(read::<f64>(edges, "a.edgelist", "0 2").unwrap().shape(), (3, 3));
    assert_eq!(
        read::<Complex64>(triplets, "a", "0 1 2 3").unwrap().as_slice()[1],
        Complex64::new(2.0, 3.0)
    );
    for (options, text, words) in [
        (triplets, "1 1 4 / 2 2 5", "say which with --base"),
        (triplets.base(IndexBase::One), "1 1 4 / 2 0 5", "line 2: an index is 0"),
        (
            triplets.base(IndexBase::One),
            "2 2 2 / 1 1 4 / 2 2 5",
            "give the shape and the number of entries",
        ),
        (triplets, "0 0 1e308 / 0 0 1e308", "add up beyond the range of f64"),
        (triplets, "col,row,value / 0,1,2", "line 1: the header names the column"),
        (edges, "4 3 / 0 1 / 1 2 / 2 3", "give the shape and the number of entries"),
        (triplets, "0 0", "this has 2 numbers"),
        (edges, "0 1 / 1.5 2", "line 2: `1.5` is no index"),
        (edges, "0 1 / -1 2", "line 2: `-1` is no index"),
        (edges, "0 9007199254740993", "is no index"),
    ] {
        assert_fails(read::<f64>(options, "a.edges", text), words);
    }
}
