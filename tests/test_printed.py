"""The rules of docs/comparing-output.md, one table each."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sampcd.doctester.directives import DEFAULT_FLAGS
from sampcd.doctester.printed.matching import find_difference
from sampcd.doctester.printed.numbers import Tolerances
from sampcd.model import Mismatch, Tolerance


def mismatch(documented, actual, flags=DEFAULT_FLAGS, ignore=(), **tolerances):
    difference = find_difference(documented, actual, flags, Tolerances(**tolerances), ignore)
    return difference.mismatch if difference else None


def table(*rows):
    return pytest.mark.parametrize("documented, actual, matches", rows)


@table(
    ("[1, 2]", "[ 1,\n  2 ]\n", True),
    ("T(\n[1,\n2])", "T(\n   [1, \n\t2])", True),
    ("T(\n[1,\n2])", "T(\n   [1, \n\t3])", False),
    ("T(\n'a b')", "T(\n   'a  b')", False),
    ("1\n2", "  12", False),
    ("1 2", "12", False),
    ("12", "1 2", False),
    ("- 1", "-1", False),
    ("a\n<BLANKLINE>\nb", "a\n\nb", True),
    ("<A at 0x...>", "<A at 0x7f3a>", True),
    ("3.14...", "3.14159", True),
    ("3.14...", "3.15159", False),
    ("'linear_...'", "'linear_0.w'", True),
    ("[1, ..., 9]", "[1, 2, 3, 9]", True),
    ("[1, ..., 9]", "[1, 2, 3, 19]", False),
    ("[1, ..., 9]", "[1, 2, 3, -9]", False),
    ("... 2.0 ... 1.0", "0.0 2.00001 5 1.00001", True),
    ("... 2.0 ... 1.0", "1.0 2.0", False),
    ("a ... a", "a", False),
    ("1", "1 2", False),
    ("...", "", True),
    ("ok 1.5", "\x1b[1;32mok\x1b[0m \x1b[31m1.50001\x1b[m", True),
    ("ok 1.5", "\x1b[32mok 2.5\x1b[0m", False),
)
def test_padding_and_dots(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


@table(
    ("[1, 2, 3, ..., 7, 8, 9]", "[1, 2, 3, 4, 5, 6, 7, 8, 9]", True),
    ("[1, ..., 9]", "[1, 2, 3, ..., 7, 8, 9]", True),
    ("[[0, 0, 0, ..., 0, 0, 0]]", "[[0, 0, 0, ..., 0, 0, 0], [0, 0, 0, ..., 0, 0, 0]]", False),
    ("[[0, 0, ..., 0, 0]]", "[[0, 0, ..., 0, 0], [0, 0, ..., 0, 0]]", False),
)
def test_summaries_line_up(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


def test_indentation_counts_where_whitespace_is_not_padding():
    assert mismatch("a\nb", "a\n  b", DEFAULT_FLAGS - {"NORMALIZE_WHITESPACE"})


@table(
    ("'1.0'", "'1.00001'", False),
    ("'a b'", "'a  b'", False),
    ("'a'", '"a"', False),
    ("'a'", "b'a'", False),
    ("float32", "float64", False),
    ("2.1.0", "2.1.00", False),
    ("version 3.10", "version 3.1", False),
    ("__version__ = 3.10", "__version__ = 3.1", False),
    ("CPython 3.10", "CPython 3.1", False),
    ("conversion: 0.5", "conversion: 0.500001", True),
    ("it's 1.0, isn't it", "it's 1.00001, isn't it", True),
    ("True", "1", False),
)
def test_text_is_exact(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


@table(
    ("1000000", "1000001", False),
    (str(2**70), str(2**70 + 1), False),
    ("There are 100000.", "There are 100001.", False),
    ("1", "1.0", False),
    ("tensor([1.])", "tensor([1])", False),
    ("T([1], dtype=float32)", "T([1.], dtype=float32)", True),
    ("T([100000.], dtype=int64)", "T([100000], dtype=int64)", True),
    ("T([100000.], dtype=int64)", "T([100001], dtype=int64)", False),
    ("[nan, inf, -inf, 1.0]", "[nan, inf., -inf, 1.00001]", True),
    ("nan", "0.0", False),
    ("nan", "-inf", False),
    ("inf", "-inf", False),
    ("inf", "1e308", False),
    ("inf", "1e999", False),
    ("0.0", "-0.0", True),
    ("(1+2j)", "1.0000+2.0000j", True),
    ("[2j]", "[0. +2.j]", True),
    ("(1+2j)", "(1-2j)", False),
    ("(1+0j)", "1.0", False),
)
def test_integers_and_special_values(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


@pytest.mark.parametrize(
    "form, rtol",
    [
        ("{}", 1e-4),
        ("array([{}], dtype=float32)", 1e-4),
        ("np.float16({})", 2**-9),
        ("tensor({}, dtype=torch.bfloat16)", 2**-6),
        ("Tensor(shape=[1], dtype=float64, [{}])", 1e-6),
        ("(array([1.], dtype=float16), {})", 1e-4),
    ],
)
def test_relative_tolerance_follows_the_stated_dtype(form, rtol):
    assert not mismatch(form.format("100.0"), form.format(f"{100 * (1 + 0.98 * rtol):.9f}"))
    assert mismatch(form.format("100.0"), form.format(f"{100 * (1 + 1.02 * rtol):.9f}"))


@table(
    ("0.1234", "0.1235", True),
    ("0.1234", "0.1236", False),
    ("0.1234", "0.12349999", True),
    ("0.123", "0.124", False),
    ("0.12", "0.1234", False),
    ("0.0001", "0.0002", False),
    ("[0.0001, 0.01]", "[0.0002, 0.01]", True),
    ("[0.0001, 0.009]", "[0.0002, 0.009]", False),
    ("[[0.0001], [1.]]", "[[0.0002], [1.]]", True),
    ("[0.0001] [1.]", "[0.0002] [1.]", False),
    ("1.0000e-08", "1.0002e-08", False),
)
def test_printing_rounds(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


@table(
    ("[1., 0.]", "[1., -9e-07]", True),
    ("[1., 0.]", "[1., 2e-06]", False),
    ("[1e9, 0.]", "[1e9, 9e-05]", True),
    ("[1e9, 0.]", "[1e9, 2e-04]", False),
    ("[inf, 0.]", "[inf, 1e-09]", False),
    ("0.0", "1e-20", False),
)
def test_noise_is_zero(documented, actual, matches):
    assert (mismatch(documented, actual) is None) == matches


LOOSE, TIGHT = Tolerance(rtol=0.1), Tolerance(atol=1e-9)


@pytest.mark.parametrize(
    "tolerances, matches",
    [
        ({"config": LOOSE}, True),
        ({"spec": {"float32": TIGHT}, "config": LOOSE}, False),
        ({"spec": {"float16": TIGHT}, "config": LOOSE}, True),
        ({"directive": LOOSE, "spec": {"float32": TIGHT}}, True),
        ({"directive": Tolerance(), "config": LOOSE}, False),
    ],
)
def test_tolerances_take_precedence_in_order(tolerances, matches):
    assert (mismatch("1.0", "1.05", **tolerances) is None) == matches


def test_a_tolerance_replaces_only_the_relative_rule():
    assert mismatch("1000.0", "1000.01", directive=TIGHT)
    assert not mismatch("0.1234", "0.1235", directive=TIGHT)
    assert mismatch("100", "101", directive=LOOSE)


def test_ignore_patterns_blank_out_both_sides():
    assert not mismatch("T(Place(gpu:0), 1)", "T(Place(cpu), 1)", ignore=[r"Place\(.*?\)"])
    assert mismatch("T(Place(gpu:0), 1)", "T(Place(cpu), 2)", ignore=[r"Place\(.*?\)"])


@pytest.mark.parametrize(
    "flag, documented, actual, matches",
    [
        ("ELLIPSIS", "a ...", "a b", False),
        ("ELLIPSIS", "a ... 1.0", "a ... 1.00001", True),
        ("NORMALIZE_WHITESPACE", "a b", "a  b", False),
        ("NORMALIZE_WHITESPACE", "a\n1.0", "a  \n1.00001", True),
        ("NORMALIZE_WHITESPACE", "a\n...\nz", "a\nb\n\nz", True),
        ("IGNORE_WHITESPACE", "1 2", "12", True),
        ("NORMALIZE_REPR", "a", "'a'", True),
        ("DONT_ACCEPT_BLANKLINE", "a\n<BLANKLINE>\nb", "a\n\nb", False),
    ],
)
def test_a_flag_switched_from_its_default(flag, documented, actual, matches):
    assert (mismatch(documented, actual, DEFAULT_FLAGS ^ {flag}) is None) == matches


def test_a_mismatch_names_the_worst_element():
    found = mismatch("[[1.0, 2.0], [3.0, 4.0]]", "[[1.0, 2.1], [3.5, 4.0]]")
    assert found == Mismatch("3.0", "3.5", (1, 0), 0.5, pytest.approx(3e-4))


def test_an_element_after_the_dots_of_a_summary_counts_from_the_end():
    assert mismatch("[1, 2, 3, ..., 7, 8, 9]", "[1, 2, 3, ..., 7, 0, 9]").element == (-2,)


@pytest.mark.parametrize("tolerance", [None, Tolerance(atol=1.0)])
@pytest.mark.parametrize(
    "documented, actual",
    [("1.7e308+1.7e308j", "1+1j"), ("9" * 308, "-" + "9" * 308), ("0" * 5000 + "1", "2"), ("0.0000e999", "5.0")],
    ids=["complex", "integer", "zeros", "last place"],
)
def test_numbers_at_the_edge_of_a_float(documented, actual, tolerance):
    assert mismatch(documented, actual, directive=tolerance)


TEXT = st.lists(
    st.sampled_from([*"[]()'\"\\ \n,.-+j1e", "...", "0.1234", "nan", "inf", "1.7e308", "float16", "int8", "T("]),
    max_size=12,
).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXT, TEXT, st.sets(st.sampled_from(sorted(DEFAULT_FLAGS))))
def test_any_text_can_be_compared(documented, actual, flags):
    mismatch(documented, actual, flags, directive=Tolerance(atol=1e-3))
    assert not mismatch(" " + actual, actual, DEFAULT_FLAGS - {"ELLIPSIS"})


@pytest.mark.parametrize(
    "documented, actual, flags",
    [
        ("x", "\\' " * 30_000, DEFAULT_FLAGS),
        ("a b", "a" + " " * 200_000 + "b", set()),
        ("... 1.0 " * 8000 + "x", "1.00001 " * 8000, DEFAULT_FLAGS),
        ("float32 1.0 " * 10_000, "float32 1.00001 " * 10_000 + "x", DEFAULT_FLAGS),
        ("x", "float" + "1" * 100_000 + ".a", DEFAULT_FLAGS),
        ("x", "[" * 30_000, DEFAULT_FLAGS),
    ],
    ids=["quotes", "spaces", "dots", "dtypes", "digits", "brackets"],
)
def test_long_text_takes_linear_time(documented, actual, flags):
    start = time.process_time()
    assert mismatch(documented, actual, flags)
    assert time.process_time() - start < 5
