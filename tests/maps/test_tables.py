"""Matrices and edge lists as people save them."""

import numpy as np
import pytest
from openpyxl import Workbook

from fcmlab import FuzzyMap, InputError, read_map, read_maps

EDGES = {("Rain", "Crop"): 0.7, ("Pests", "Crop"): -0.3, ("Crop", "Pests"): 0.5}
MATRIX = ",Rain,Crop,Pests\nRain,0,0.7,0\nCrop,0,0,0.5\nPests,0,-0.3,0\n"
LIST = "source,target,weight\nRain,Crop,0.7\nPests,Crop,-0.3\nCrop,Pests,0.5\n"

ORDINARY = {
    "matrix": MATRIX,
    "blanks": ",Rain,Crop,Pests\nRain,,0.7\nCrop,NA,-,0.5\nPests,,-0.3,\n",
    "rows in another order": ",Rain,Crop,Pests\npests ,0,-0.3,0\nRAIN,0,0.7,0\nCrop,0,0,0.5\n",
    "decimal commas": MATRIX.replace(",", ";").replace(".", ",").replace("-", "−"),
    "title and footer": f"Workshop, 3 May, 2024\n\n{MATRIX},,,\nDrawn by: farmers, mostly\n",
    "from and to above": f"From,To\n{MATRIX}",
    "margin": "".join(f",,{line},\r\n" for line in MATRIX.splitlines()),
    "no corner": MATRIX[1:],
    "whitespace": MATRIX.replace(",", "   "),
    "no row labels": "Rain,Crop,Pests\n0,0.7,0\n0,0,0.5\n0,-0.3,0\n",
    "labels last": "Rain,Crop,Pests,name\n0,0.7,0,Rain\n0,0,0.5,Crop\n0,-0.3,0,Pests\n",
    "index and notes": ",name,Rain,Crop,Pests,Note\n0,Rain,,0.7,,ok\n1,Crop,,,0.5\n2,Pests,,-0.3",
    "words": ",Rain,Crop,Pests\nRain,,Strong,\nCrop,none,,+medium\nPests,,weak negative,\n",
    "list": LIST,
    "list without header": LIST.split("\n", 1)[1].replace(",", "\t"),
    "list with another header": LIST.replace("source,target,weight", "Von,Nach,Gewicht"),
    "list with unnamed weights": LIST.replace("weight", ""),
    "list with notes": f"# edges\n{LIST}# more\n{LIST}End of file\n",
    "list with a commented edge": f"{LIST}#Rain,Pests,0.5\n# crop,Market,1\n",
    "list with a commented first edge": "#Rain,Pests,0.5\n" + LIST.split("\n", 1)[1],
    "list in another order": "To,Weight,From\nCrop,0.7,Rain\nCrop,-0.3,Pests\nPests,0.5,Crop\n",
    "list in mixed case": LIST.replace("Pests,Crop", "Pests,CROP"),
    "list with signs": "cause,effect,sign,strength\nRain,Crop,+,high\nPests,Crop,-,0.3\n"
    "Crop,Pests,positive,moderate\n",
}

FAULTY = {
    "row 'Pest' has no column.*did you mean 'Pests'": MATRIX.replace("\nPests", "\nPest"),
    "column 'Pests' has no row": ",Rain,Crop,Pests\nRain,0,0.7,0\nCrop,0,0,0\n",
    "line 5: 'Rain' has a second row": MATRIX + "Rain,0,1,0\n",
    "2 columns are called 'Crop'": MATRIX.replace("Pests\n", "Pests,Crop\n"),
    "line 2: '0.7x', from 'Rain' to 'Crop'": MATRIX.replace("0.7", "0.7x"),
    "line 2: .* column without a name": MATRIX.replace("0.7", "0,7"),
    "line 5: row 'Total'": MATRIX + "Total,0,0.4,0.5\n",
    "'Sum' holds sums": ",A,B,Sum\nA,0,1,1\nB,0.5,0,0.5\nSum,0.5,1,1.5\n",
    "line 2: column 2 is blank": LIST.replace("Rain,Crop", "Rain,"),
    "line 2: the weight is missing .''": LIST.replace("0.7", ""),
    "line 2: the weight is missing": LIST.replace("0.7", "NaN"),
    "line 1: 'O.7'": LIST.split("\n", 1)[1].replace("0.7", "O.7"),
    "line 5: '#Sun' may start a comment or be a name": LIST + "#Sun,Crop,0.1\n",
    "both 0.7 and 0.1": LIST + "rain,crop,0.1\n",
    "no column is called 'weight'": "source,target,score\nA,B,1\nB,C,2\n",
    "found no map": "day,rain\n1,0.5\n2,0.7\n3,0.1\n4,0.2\n",
    "limit of 1,000": "".join(f"a{n},b{n},1\n" for n in range(501)),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_file_gives_the_same_map(form, saved, edges_of):
    found = read_map(saved(ORDINARY[form]))
    assert edges_of(found) == EDGES
    assert len(found.concepts) == 3


@pytest.mark.parametrize("message", FAULTY)
def test_a_faulty_file_is_refused_with_its_cause(message, saved):
    with pytest.raises(InputError, match=f"map.csv: .*{message}"):
        read_map(saved(FAULTY[message]))


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("0 0.5\n-1 0\n", {("C1", "C2"): 0.5, ("C2", "C1"): -1}),
        (",1,2\n2,1,0\n1,0,0.5\n", {("1", "2"): 0.5, ("2", "1"): 1}),
        ("1,2,1\n2,3,1\n1,3,1\n", {("1", "2"): 1, ("2", "3"): 1, ("1", "3"): 1}),
        (",source,target\nsource,0,1\ntarget,0,0\n", {("source", "target"): 1}),
        ("from,to\nA,B\nB,A\n", {("A", "B"): 1, ("B", "A"): 1}),
        ("A,B,0.5\nB,A,1\n", {("A", "B"): 0.5, ("B", "A"): 1}),
        ("A,B,0.5\n", {("A", "B"): 0.5}),
    ],
)
def test_small_tables_that_look_alike(text, edges, saved, edges_of):
    assert edges_of(read_map(saved(text))) == edges


def test_a_matrix_over_the_limit_is_refused(saved):
    names = [f"c{n}" for n in range(1200)]
    with pytest.raises(InputError, match="1,200 concepts are over the limit"):
        read_map(saved(",".join(["", *names]) + "".join(f"\n{name},0" for name in names)))


def test_own_words(saved):
    path = saved("from,to,weight\nA,B,-VH\nB,A,very-weak\nA,A,weak\nB,B,+\n")
    found = read_map(path, words={"vh": 0.95, "Weak": 0.2, "+": 1})
    np.testing.assert_array_equal(found.weights, [[0.2, -0.95], [0.1, 1]])


def test_a_column_of_experts_gives_a_map_each(saved, edges_of):
    path = saved("Expert,From,To,Weight\nE1,A,B,strong\nE2,A,B,weak\ne1,B,C,-1\n")
    assert list(read_maps(path)) == ["E1", "E2"]
    assert edges_of(read_map(path, "E1")) == {("A", "B"): 0.7, ("B", "C"): -1}


def test_a_workbook_has_a_sheet_per_participant(tmp_path, edges_of, caplog):
    book, path = Workbook(), tmp_path / "all.xlsx"
    book.active.append(["How to fill this in"])
    for title in ("P1", "P2"):
        sheet = book.create_sheet(title)
        for line in (title + MATRIX).splitlines():
            sheet.append(line.split(","))
        sheet["T30"].number_format = "0.00"  # formatting stretches a sheet past its table
    book.save(path)
    maps = read_maps(path)
    assert {name: edges_of(each) for name, each in maps.items()} == {"P1": EDGES, "P2": EDGES}
    assert "'Sheet' holds no map" in caplog.text
    assert read_map(path, sheet="p2") == maps["P2"]
    with pytest.raises(InputError, match=r"2 maps \(P1, P2\).*sheet"):
        read_map(path)
    with pytest.raises(InputError, match="'P9'"):
        read_map(path, sheet="P9")


@pytest.mark.parametrize(
    ("lines", "edges"),
    [
        ("# of fish,fish,1\n## of fish,b,1", {("# of fish", "fish"): 1}),
        ("# boats,a,1\nboats,# boats,1", {("# boats", "a"): 1, ("boats", "# boats"): 1}),
        ("#rain,#crop,1", {("#rain", "#crop"): 1}),
        ("#1 risk,a,1", {("#1 risk", "a"): 1}),
    ],
)
def test_names_that_start_like_a_comment(lines, edges, saved, edges_of):
    assert edges_of(read_map(saved(f"from,to,weight\n{lines}"))) == edges


def test_a_commented_edge_makes_no_expert(saved):
    path = saved("expert,from,to,weight\nAda,a,b,1\n#Ada,b,a,1\n#2,a,b,1\n")
    assert list(read_maps(path)) == ["Ada", "#2"]


def test_a_written_name_is_never_a_comment(tmp_path):
    original = FuzzyMap([[0, 0, 1], [0, 0, 1], [0, 0, 0]], ["#rain", "#sun", "rain"])
    original.write(tmp_path / "edges.csv", edge_list=True)
    assert read_map(tmp_path / "edges.csv") == original


@pytest.mark.parametrize(("row", "weight"), [("x,0.3,0\n", 0.3), ("x,0,0\n", 0), ("", 0)])
def test_a_driver_without_a_column_keeps_its_lags(row, weight, saved):
    lagged = "a (lag 2),0,0.1\nb (lag 2),0.2,0\nx (lag 2),0,0.7\n"
    found = read_map(saved(f",a,b\na,0,0.5\nb,0.4,0\n{row}{lagged}"))
    assert found.concepts == ("a", "b", "x")
    assert found.lagged_weights[:, 2].tolist() == [[weight, 0, 0], [0, 0.7, 0]]


def test_a_sheet_with_a_column_of_experts(tmp_path, edges_of):
    book, path = Workbook(), tmp_path / "rounds.xlsx"
    for title, answers in {"Round1": {"Ada": 0.1}, "Round2": {"Ada": 0.2, "Bo": 0.3}}.items():
        sheet = book.create_sheet(title)
        sheet.append(["expert", "from", "to", "weight"])
        for expert, weight in answers.items():
            sheet.append([expert, "a", "b", weight])
    book.save(path)
    assert edges_of(read_map(path, "round1")) == {("a", "b"): 0.1}
    with pytest.raises(InputError, match=r"2 experts' maps \('Ada', 'Bo'\).*'Ada \(2\)'"):
        read_map(path, "Round2")
    assert edges_of(read_map(path, "Ada (2)")) == {("a", "b"): 0.2}


@pytest.mark.parametrize(("ends", "bias"), [("b,a", [0.3, 0]), ("a,b", [0, 0.3])])
def test_a_mutual_bias_acts_only_on_its_target(ends, bias, saved):
    path = saved(f"from,to,weight,lag,direction\na,b,0.5,1,mutual\n{ends},0.3,bias,mutual\n")
    assert read_map(path).bias.tolist() == bias
