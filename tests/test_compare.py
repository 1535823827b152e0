import dataclasses
import json
import math
import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sampcd.compare import Element, compare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
NAN, INF = math.nan, math.inf
STANDARDS = ["mix_tolerance", "isclose", "binary_equal"]
EXACT = {"standard": "isclose", "rtol": 0, "atol": 0, "ptol": 0}
SEVERAL_CHUNKS = 140_001
MIX = {
    np.float16: (2**-9, 2**-9, 0.1),
    BF16: (2**-6, 2**-6, 1),
    np.float32: (2**-10, 2**-16, 0.01),
    np.float64: (2**-10, 2**-16, 0.01),
    E4M3: (2**-2, 2**-4, 1),
    E5M2: (2**-1, 2**-3, 0.1),
}
ISCLOSE = {np.float16: 1e-3, BF16: 1e-3, np.float32: 1e-4, np.float64: 1e-4, E4M3: 0.25, E5M2: 0.5}
quick = settings(derandomize=True, deadline=None, database=None, max_examples=120)


@pytest.fixture(params=[1, 2000], ids=["small", "large"])
def full(request):
    """Builds constant arrays. Large ones take a faster path, which must give the same verdicts."""
    return lambda value, dtype=np.float64: np.full(request.param, value, dtype)


def test_a_pass():
    verdict = compare([1.0, 2.0], [1.0, 2.0])
    assert verdict.passed is True and verdict
    assert (verdict.reason, verdict.worst) == ("", ())
    with pytest.raises(dataclasses.FrozenInstanceError):
        verdict.passed = False


def test_a_failure_explains_itself():
    verdict = compare([[1.0, 2.5], [3.0, 9.0]], [[1.0, 2.0], [3.0, 4.0]], "isclose", rtol=0, atol=0.25)
    assert verdict.passed is False and not verdict
    assert verdict.worst == (Element((1, 1), 9.0, 4.0, 5.0, 0.25), Element((0, 1), 2.5, 2.0, 0.5, 0.25))
    assert verdict.metrics == {"elements": 4, "mismatches": 2, "max_abs_error": 5.0, "mismatch_ratio": 0.5}
    assert verdict.reason == (
        "2 of 4 elements are out of tolerance (ptol 0.0001); "
        "worst at [1, 1]: actual 9.0, golden 4.0, error 5, allowance 0.25"
    )


@pytest.mark.parametrize("dtype", [*MIX, np.longdouble, np.uint64, bool, ml_dtypes.int4, np.complex64])
def test_a_verdict_holds_plain_numbers(dtype):
    verdict = compare(np.zeros(2, dtype), np.full(2, 4).astype(dtype))
    element = verdict.worst[0]
    numbers = [*verdict.metrics.values(), *element.index, *dataclasses.astuple(element)[1:]]
    assert {type(number) for number in numbers} <= {bool, int, float, complex}
    json.dumps(verdict.metrics)


@pytest.mark.parametrize(
    ("standard", "dtypes"),
    [
        ("mix_tolerance", list(MIX)),
        ("isclose", [np.complex64, np.complex128]),
        ("binary_equal", [bool, np.uint8, np.int64, ml_dtypes.int4, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu]),
    ],
)
def test_the_default_standard_follows_the_dtype(standard, dtypes):
    for dtype in dtypes:
        verdict = compare(np.ones(3, dtype), np.ones(3, dtype))
        assert (verdict.standard, verdict.passed) == (standard, True)


def test_a_named_standard_is_honoured_or_refused():
    assert compare([100], [101], "isclose", atol=1).standard == "isclose"
    assert compare([1j], [1j], "binary_equal").standard == "binary_equal"
    for actual, golden in [(1, 1), (1j, 1j), (1.0, 1j)]:
        with pytest.raises(ValueError, match="needs real floats"):
            compare(actual, golden, "mix_tolerance")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"standard": "close"}, "unknown standard 'close'; choose from mix_tolerance"),
        ({"standard": ""}, "unknown standard"),
        ({"ptol": 0}, "mix_tolerance has no option 'ptol'; it takes rtol"),
        ({"standard": "binary_equal", "atol": 0}, "takes none"),
        *[({"rtol": bad}, "rtol must") for bad in (-1e-9, NAN, INF, "0.1", True)],
        *[({"atol": bad}, "atol must") for bad in (-1, NAN, [0.1])],
        ({"max_abs_error_limit": -1}, "max_abs_error_limit must"),
        ({"required_matched_ratio": 1.01}, "from 0 to 1"),
        ({"standard": "isclose", "ptol": 1.01}, "from 0 to 1"),
        *[({"standard": "isclose", "atol": bad}, "atol must") for bad in (-1, "1", [0, -1], [NAN, 0], [1j, 0])],
        ({"standard": "isclose", "atol": [0.0]}, "atol has shape"),
    ],
)
def test_bad_requests_are_refused_even_when_shapes_differ(options, message):
    for actual in ([1.0, 2.0], [1.0]):
        with pytest.raises(ValueError, match=message):
            compare(actual, [1.0, 2.0], **options)


@pytest.mark.parametrize("value", ["1", None, [1, None], 2**64, [2**63 + 1, -1], [[2**53 + 1, 0.5]]])
def test_inputs_that_no_numeric_array_holds_are_refused(value):
    with pytest.raises(TypeError, match="golden"):
        compare(1, value)


@pytest.mark.parametrize("standard", STANDARDS)
def test_shapes_come_first(standard):
    for left, right in [((2, 3), (3, 2)), ((), (1,)), ((3,), (1,)), ((0,), (0, 2))]:
        verdict = compare(np.ones(left), np.ones(right), standard)
        assert not verdict and verdict.reason == f"shapes differ: actual {left}, golden {right}"
    assert compare(np.ones((2, 0)), np.ones((2, 0)), standard)
    assert compare(1.0, 2.0, standard).worst[0].index == ()


@pytest.mark.parametrize("dtype", MIX)
def test_mix_tolerance_defaults(dtype, full):
    rtol, atol, floor = MIX[dtype]
    for scale, passed in [(1 - 1e-9, True), (1 + 1e-9, False)]:
        # Solved for the golden, so that the actual value is exact in its dtype.
        assert compare(full(1, dtype), full(1 - scale * (atol + rtol) / (1 + rtol))).passed is passed
        assert compare(full(0, dtype), full(scale * atol), rtol=0).passed is passed
    assert compare(full(0, dtype), full(0)).metrics["max_abs_error_limit"] == floor


def test_mix_tolerance_matched_ratio():
    golden = np.zeros(200)
    for wrong, required, passed in [(2, None, True), (3, None, False), (14, 0.93, True), (15, 0.93, False)]:
        actual = np.where(np.arange(200) < wrong, 0.005, 0)
        verdict = compare(actual, golden, required_matched_ratio=required)
        assert (verdict.passed, verdict.metrics["mismatches"]) == (passed, wrong)


@pytest.mark.parametrize(
    ("dtype", "golden", "limit"),
    [
        (np.float16, 1000, 16),
        (np.float16, -1023.9, 32),  # rounds up into the next binade
        (np.float16, 65504, 1024),
        (np.float16, 65520, 0.1),  # overflows
        (np.float32, 2**20, 4),
        (BF16, 256, 64),
        (E4M3, 448, 1024),
        (E4M3, 465, 1),
        (E4M3, 1e-3, 1),
    ],
)
def test_the_limit_is_32_ulps_of_the_golden(dtype, golden, limit):
    assert compare(np.zeros(1, dtype), [golden]).metrics["max_abs_error_limit"] == limit


def test_one_error_over_the_limit_fails(full):
    lax = {"rtol": 1, "required_matched_ratio": 0}
    assert compare(full(1016, np.float16), full(1000), **lax)
    verdict = compare(full(1016.5, np.float16), full(1000), **lax)
    assert not verdict and "over the limit of 16" in verdict.reason
    assert verdict.metrics["matched_ratio"] == 0 and verdict.worst[0].allowance == 16
    assert compare(full(1016.5, np.float16), full(1000), max_abs_error_limit=16.5, **lax)
    assert not compare(full(1000.5, np.float16), full(1000), max_abs_error_limit=0.4, **lax)


def test_the_first_of_the_largest_errors_sets_the_limit():
    actual, golden = np.zeros((2, SEVERAL_CHUNKS), np.float16)
    actual[[0, -1]], golden[[0, -1]] = (1008, 9), (1000, 1)
    assert compare(actual, golden)
    assert not compare(actual[::-1], golden[::-1])


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32, np.float64])
def test_nan_and_inf_match_only_themselves(standard, dtype, full):
    values = [NAN, INF, -INF, 1.0]
    options = {} if standard == "binary_equal" else {"atol": INF}
    for actual in values:
        for golden in values:
            assert compare(full(actual, dtype), full(golden, dtype), standard, **options).passed is (actual is golden)


def test_one_nan_fails_mix_tolerance_but_is_an_ordinary_isclose_mismatch():
    actual, golden = np.ones((2, 10_000))
    actual[7] = NAN
    assert "1 of 10000 elements disagree on NaN or Inf" in compare(actual, golden).reason
    assert compare(actual, golden, "isclose")


def test_mix_tolerance_rounds_the_golden_where_the_actual_is_inf(full):
    assert compare(full(INF, np.float16), full(65520))
    assert not compare(full(INF, np.float16), full(65519.99))
    assert not compare(full(INF, np.float16), full(-65520))
    assert not compare(full(INF, np.float16), full(65520), "isclose")


@pytest.mark.parametrize("dtype", ISCLOSE)
def test_isclose_defaults(dtype, full):
    default = ISCLOSE[dtype]
    for scale, passed in [(1 - 1e-9, True), (1 + 1e-9, False)]:
        assert compare(full(1, dtype), full(1 - scale * (1e-8 + default) / (1 + default)), "isclose").passed is passed
        assert compare(full(0, dtype), full(scale * 1e-8), "isclose", rtol=0).passed is passed
    for extra, passed in [(0, True), (1, False)]:
        golden = np.arange(10_000) < round(default * 10_000) + extra
        assert compare(np.zeros(10_000, dtype), golden.astype(dtype), "isclose").passed is passed


@pytest.mark.parametrize("standard", ["mix_tolerance", "isclose"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_tolerance_is_inclusive_and_not_rounded(standard, dtype, full):
    actual, golden = full(1 + 2**-8, dtype), full(1, dtype)
    for given_, zero in [("rtol", "atol"), ("atol", "rtol")]:
        assert compare(actual, golden, standard, **{given_: 2**-8, zero: 0})
        assert not compare(actual, golden, standard, **{given_: math.nextafter(2**-8, 0), zero: 0})


def test_the_fast_path_does_not_round_an_allowance_up():
    # The large error at the front lets later chunks be cleared on their allowance alone.
    for actual, golden, rtol in [(1 + 2**-8, 1, 2**-8 - 1e-12), (2 * 2.0**-149, 2.0**-149, 0.6)]:
        a, g = np.full(SEVERAL_CHUNKS, actual, np.float32), np.full(SEVERAL_CHUNKS, golden, np.float32)
        a[0] = 100
        assert compare(a, g, "isclose", rtol=rtol, atol=0).metrics["mismatches"] == SEVERAL_CHUNKS


@pytest.mark.parametrize("dtype", [np.float16, BF16])
@pytest.mark.parametrize("step", [-2, -1, 0, 1, 2, 0x8000])
@pytest.mark.parametrize("rtol, atol", [(0, 0), (0, 2**-9), (2**-10, 0), (0.0007, 1e-7), (0.005, 0), (2**-6, 2**-6)])
def test_16_bit_floats_get_the_verdict_of_their_values(dtype, step, rtol, atol):
    """Each bit pattern meets one nearby, thinly spread among equal pairs. Its own value in float32 is the reference."""
    golden = np.repeat(np.arange(1 << 16, dtype=np.uint16), 10)
    actual = golden.copy()
    actual[::10] += np.uint16(step % (1 << 16))
    # The first chunk is never judged by its bits. An error there raises the bar that later ones must reach to be noted.
    for first_error in (0, 1, 60_000):
        a, g = (np.concatenate([np.zeros(1 << 16, dtype), bits.view(dtype)]) for bits in (actual, golden))
        a[0] = first_error
        got, wanted = (compare(a, side, "isclose", rtol=rtol, atol=atol) for side in (g, g.astype(np.float32)))
        assert got.metrics == wanted.metrics
        assert [element.index for element in got.worst] == [element.index for element in wanted.worst]


def test_isclose_takes_an_atol_for_each_element():
    options = {"standard": "isclose", "rtol": 0.0, "ptol": 0.0}
    verdict = compare([1.5, 1.5, NAN, INF], [1.0, 1.0, NAN, INF], atol=np.array([0.5, 0.25, 0, 0]), **options)
    assert verdict.worst == (Element((1,), 1.5, 1.0, 0.5, 0.25),)
    atol = np.ones((SEVERAL_CHUNKS, 2)).T
    atol[1, -2] = 0.5
    verdict = compare(np.ones(atol.shape), np.zeros(atol.shape), atol=atol, **options)
    assert [element.index for element in verdict.worst] == [(1, SEVERAL_CHUNKS - 2)]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_overflow_changes_no_verdict(dtype, full):
    top = np.finfo(dtype).max
    assert not compare(full(top, dtype), full(-top, dtype), "isclose", rtol=1.9)
    assert compare(full(top, dtype), full(-top, dtype), "isclose", rtol=2)
    assert not compare(full(top, dtype), full(-top, dtype), rtol=2)


def test_complex_numbers():
    assert compare(3 + 4j, 0j, rtol=0, atol=5)
    assert not compare(3 + 4j, 0j, rtol=0, atol=4.99)
    assert not compare(1.0, 1 + 1j) and not compare(1 + 1j, 1.0) and not compare(1, 1 + 1j, "isclose")
    assert compare(1.0, 1 + 0j)
    assert compare(complex(NAN, 1), complex(NAN, 1))
    assert not compare(complex(NAN, 1), complex(NAN, 2))
    assert not compare(0j, complex(1.5e308, 1.5e308))  # its modulus overflows
    assert not compare(complex(1, 0.0), complex(1, -0.0), "binary_equal")


@pytest.mark.parametrize(
    ("actual", "golden"),
    [
        (np.int64(2**63 - 1), np.int64(2**63 - 2)),
        (np.int64(-(2**63)), np.int64(1 - 2**63)),
        (np.uint64(2**63), np.int64(2**63 - 1)),
        (np.uint64(2**64 - 1), np.uint64(2**64 - 2)),
        (np.int64(2**53 + 1), np.float64(2**53)),
        (np.uint8(0), np.uint8(1)),
    ],
)
def test_integers_keep_every_digit(actual, golden):
    for verdict in (compare(actual, golden), compare(actual, golden, **EXACT), compare(golden, actual, **EXACT)):
        assert not verdict
        assert all(element.error == 1 and element.actual != element.golden for element in verdict.worst)
    assert compare(actual, golden, "isclose", rtol=0, atol=1)


def test_binary_equal():
    assert compare(np.int8([0, 1]), np.uint64([0, 1])) and compare([False, True], [0, 1])
    assert not compare(np.int8(-1), np.uint8(255))
    assert not compare(0.0, -0.0, "binary_equal")
    assert compare(*np.uint32([[0x7FC00000], [0xFF800001]]).view(np.float32), "binary_equal")
    assert compare(np.float32(1), 1.0, "binary_equal").reason == "dtypes differ: actual float32, golden float64"
    assert not compare(1, 1.0)


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("shape", [(3, 4), (2, SEVERAL_CHUNKS // 2), (300, 7, 70)])
def test_layout_and_byte_order_do_not_matter(standard, shape):
    golden = np.random.default_rng(0).normal(size=shape).astype(np.float16)
    actual = golden.copy()
    actual.flat[-2] = 100
    expected = compare(actual, golden, standard)
    assert [element.index for element in expected.worst] == [np.unravel_index(actual.size - 2, shape)]
    for variant in (np.asfortranarray(actual), actual.astype(">f2"), np.repeat(actual, 2, -1)[..., ::2]):
        variant.flags.writeable = False
        assert compare(variant, golden, standard) == expected


@pytest.mark.parametrize("standard", STANDARDS)
def test_memory_is_bounded_when_everything_mismatches(standard):
    shape = (2, 1 << 21)
    actual, golden = np.broadcast_to(np.float64(1), shape), np.broadcast_to(np.array(2, ">f8"), shape)
    tracemalloc.start()
    try:
        verdict = compare(actual, golden, standard)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert verdict.metrics["mismatches"] == actual.size
    assert [element.index for element in verdict.worst] == [(0, i) for i in range(10)]
    assert peak < actual.nbytes / 2


@st.composite
def pairs(draw, same_dtype=False):
    """An actual and a golden array, with errors around the tolerances and a few special values."""
    dtype = draw(st.sampled_from(list(MIX)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.sampled_from([1, 7, 300, 1500, 1500, SEVERAL_CHUNKS]))
    golden = rng.normal(size=size) * draw(st.sampled_from([1e-6, 1, 50]))
    noisy = rng.random(size) < draw(st.sampled_from([0.005, 0.03, 1]))
    actual = golden * (1 + noisy * rng.normal(size=size) * MIX[dtype][0] * draw(st.sampled_from([0.05, 1, 30])))
    special = st.sampled_from([NAN, INF, -INF, 0.0, -0.0, 7e4])
    for value, other in draw(st.lists(st.tuples(special, st.none() | special), max_size=2)):
        position = rng.integers(size)
        actual[position], golden[position] = value, value if other is None else other
    with np.errstate(all="ignore"):
        return actual.astype(dtype), golden.astype(dtype if same_dtype or draw(st.booleans()) else np.float64)


def naive(a, g, rtol, atol):
    """The error, where both sides are finite, and where they match."""
    error, finite = abs(a - g), np.isfinite(a) & np.isfinite(g)
    return error, finite, np.where(finite, error <= atol + rtol * abs(g), (a == g) | (np.isnan(a) & np.isnan(g)))


@quick
@given(pairs())
@np.errstate(all="ignore")
def test_isclose_follows_its_formula(pair):
    a, g = (side.astype(np.float64) for side in pair)
    default = ISCLOSE[pair[0].dtype.type]
    error, finite, matched = naive(a, g, default, 1e-8)
    verdict = compare(*pair, "isclose")
    assert verdict.passed == ((~matched).mean() <= default)
    assert verdict.metrics["mismatches"] == (~matched).sum()
    assert verdict.metrics["max_abs_error"] == pytest.approx(error[finite].max(initial=0), rel=1e-6)
    excess = np.where(finite, error - (1e-8 + default * abs(g)), INF)
    wrong = np.flatnonzero(~matched)
    assert [element.index[0] for element in verdict.worst] == list(
        wrong[np.argsort(-excess[wrong], kind="stable")][:10]
    )


@quick
@given(pairs())
@np.errstate(all="ignore")
def test_mix_tolerance_follows_its_formula(pair):
    a, g = (side.astype(np.float64) for side in pair)
    dtype = pair[0].dtype.type
    rtol, atol, limit = MIX[dtype]
    g = np.where(np.isinf(a), g.astype(dtype).astype(np.float64), g)
    error, finite, matched = naive(a, g, rtol, atol)
    error = np.where(finite, error, 0)
    rounded = abs(g[[error.argmax()]]).astype(dtype)
    if np.isfinite(rounded[0]):
        bits = rounded.view(f"u{rounded.itemsize}")
        above, below = (abs(float(near.view(dtype)[0]) - float(rounded[0])) for near in (bits + 1, bits - 1))
        limit = max(limit, 32 * (above if math.isfinite(above) else below))
    matched &= error <= limit
    verdict = compare(*pair)
    assert verdict.passed == (matched[~finite].all() and matched.mean() >= 0.99 and error.max() <= limit)
    assert verdict.metrics["mismatches"] == (~matched).sum()


@quick
@given(pairs(same_dtype=True))
def test_binary_equal_follows_its_formula(pair):
    a, g = pair
    bits = f"u{a.itemsize}"
    differing = (a.view(bits) != g.view(bits)) & ~(np.isnan(a) & np.isnan(g))
    verdict = compare(a, g, "binary_equal")
    assert (verdict.passed, verdict.metrics["mismatches"]) == (not differing.any(), differing.sum())


@quick
@given(st.integers(0, 2**64 - 1), st.integers(-5000, 5000), st.integers(0, 5000))
def test_isclose_is_exact_on_64_bit_integers(actual, offset, atol):
    golden = min(actual + offset, 2**64 - 1)
    assert compare(actual, golden, "isclose", rtol=0, atol=atol).passed == (abs(actual - golden) <= atol)


@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "int64", "bool"])
def test_torch_tensors(name):
    torch = pytest.importorskip("torch")
    values = [[0, 1, 2], [3, 4, 6]]
    tensor = torch.tensor(values).to(getattr(torch, name))
    tensor.requires_grad_(tensor.is_floating_point())
    array = np.array(values).astype(name)
    assert compare(tensor.T, array.T, "binary_equal")
    assert compare(array[1, 1], tensor[1, 1], "binary_equal")
    assert not compare(tensor, array[::-1])


def test_unusual_torch_tensors():
    torch = pytest.importorskip("torch")
    conjugate = torch.tensor([1 + 2j]).conj()
    assert compare(conjugate, [1 - 2j]) and compare(conjugate.imag, [-2.0])
    sparse = torch.eye(2, dtype=torch.bfloat16).to_sparse()
    assert compare(sparse, np.eye(2)) and not compare(sparse, np.ones((2, 2)))
    with pytest.raises(TypeError, match="must be a CPU tensor"):
        compare(torch.ones(1, device="meta"), [1.0])


def test_plain_arrays_import_neither_torch_nor_ml_dtypes():
    code = "import sys; from sampcd.compare import compare; compare(1.0, 2.0); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "ml_dtypes"} & set(modules)
