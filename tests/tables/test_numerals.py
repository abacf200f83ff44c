import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fcmlab import InputError, read_series
from fcmlab.tables.spellings import to_number
from fcmlab.tables.writing import escape_formula, unescape_formula

SPELLINGS = {
    "plain": repr,
    "exponent": "{:.17E}".format,
    "fortran": lambda x: f"{x:.17E}".replace("E", "D"),
    "decimal comma": lambda x: repr(x).replace(".", ","),
    "thousands commas": "{:,}".format,
    "thousands points": lambda x: f"{x:,}".translate({44: ".", 46: ","}),
    "thousands spaces": lambda x: f"{x:,}".translate({44: "\u202f", 46: ","}),
    "typographic minus": lambda x: repr(x).replace("-", "−"),
    "brackets": lambda x: f"({-x:,})" if x < 0 else f"{x:,}",
    "trailing minus": lambda x: f"{-x}-" if x < 0 else f"+{x}",
    "currency": lambda x: f"{x} €",
    "full width": lambda x: repr(x).translate({48 + i: 0xFF10 + i for i in range(10)}),
}


def column(saved, cells, **options):
    text = "step;x\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))
    return read_series(saved(text), **options).to_numpy()


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_bits(saved, spell):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=300) * 10.0 ** rng.integers(0, 9, 300)).tolist()
    assert column(saved, map(spell, values)).tolist() == values
    assert [to_number(spell(value)) for value in values] == values


def test_words_for_a_missing_value(saved):
    values = column(saved, ["1.5", "", "NA", "n/a", "NaN", "#N/A", "-", "null", "2.5"])
    assert np.isnan(values).tolist() == [False, *[True] * 7, False]


@pytest.mark.parametrize("cell", ["?0.2", "<5", "1.2.3", "inf", "1e999", "12 kg", "1,5", "0x1F"])
def test_an_unreadable_cell_is_never_guessed(saved, cell):
    cells = ["1.25", "2.5", cell, "4.5", "5.5"]
    with pytest.raises(InputError, match=r"line 4, column 'x'.*--missing"):
        column(saved, cells)
    assert np.isnan(column(saved, cells, missing=cell)).tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_before_three_digits_is_ambiguous(saved, mark, other):
    cells = [f"1{mark}234", "987", f"2{mark}500"]
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        column(saved, cells)
    assert column(saved, cells, decimal=mark).tolist() == [1.234, 987, 2.5]
    assert column(saved, cells, decimal=other).tolist() == [1234, 987, 2500]


def test_one_decimal_comma_among_many_whole_numbers(saved):
    assert column(saved, [*range(1001), "2,5", *range(3000)])[1001] == 2.5


@pytest.mark.parametrize("code", [-200, -1, -999.9, 9999, 1e20])
def test_a_likely_code_stops_the_reader(saved, code):
    cells = [*range(0, 300, 7), code, code, 5, code]
    with pytest.raises(InputError, match=r"line 45.*3 time.*--missing"):
        column(saved, cells)
    assert np.isnan(column(saved, cells, missing=code)).sum() == 3
    assert column(saved, cells, missing="none").tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [[-1, 0, 1] * 9, [*range(-1, 12)] * 4, [*range(-200, 200, 10)], [*range(900, 1000)]],
)
def test_ordinary_extremes_are_no_codes(saved, cells):
    assert column(saved, cells).tolist() == cells


@given(st.text("'=+-@\ta1"))
def test_guarded_text_is_no_formula_and_comes_back(text):
    assert not escape_formula(text).startswith(tuple("=+-@\t"))
    assert unescape_formula(escape_formula(text)) == text
