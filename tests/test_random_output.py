"""Output that comes from unseeded random input, with and without the `random-shape-only` rule."""

import pytest
from conftest import Project

pytest.importorskip("torch")

X = ">>> x = torch.rand(2)\n"
PAIR = "tensor([5.1234, 6.1234])"
# The values differ because of the draw alone.
RANDOM = {
    "direct": f">>> torch.rand(2)\n{PAIR}",
    "derived": f"{X}>>> y, z = x.exp() + 1, 2\n>>> print('y:', y, y.shape, z)\ny: {PAIR} torch.Size([2]) 2",
    "scalar": f"{X}>>> x.sum().item()\n7.5",
    "scalar_tensor": f"{X}>>> x.sum()\ntensor(7.5123)",
    "integers": ">>> torch.randint(5, (1, 2), dtype=torch.int8)\ntensor([[7, 8]], dtype=torch.int8)",
    "summarised": ">>> torch.rand(2000)\ntensor([5.1, 5.2, 5.3,  ..., 5.4, 5.5, 5.6])",
    "pair": f"{X}>>> (x, torch.ones(1))\n({PAIR}, tensor([1.]))",
    "in_place": f">>> x = torch.empty(2)\n>>> _ = torch.nn.init.uniform_(x)\n>>> x\n{PAIR}",
    "layer": f">>> torch.nn.Linear(1, 2)(torch.ones(1))\n{PAIR}",
    "function": f">>> def f():\n...     print(torch.rand(2))\n>>> f()\n{PAIR}",
    "several_statements": f"{X}>>> print(x)\n>>> print(3)\n{PAIR}\n3",
    "seeded_too_late": f"{X}>>> _ = torch.manual_seed(0)\n>>> x\n{PAIR}",
    "another_seed": ">>> import numpy as np\n>>> _ = torch.manual_seed(0)\n>>> np.random.rand(2)\narray([5.5, 6.5])",
    "own_generator": ">>> from numpy.random import default_rng\n>>> g = default_rng()\n>>> g.random()\n5.5",
    "standard_library": ">>> from random import randint\n>>> randint(1, 5)\n7",
}
SEEDED = ">>> _ = torch.manual_seed(0)\n"
UNINITIALISED = {
    "empty": f"{SEEDED}>>> torch.empty(2)\n{PAIR}",
    "sizes": ">>> w = torch.Tensor(*[2])\n>>> print(w.shape)\n>>> w * 2\ntensor([nan, 6.1234])",
}
# The docs are wrong whatever is drawn.
WRONG = {
    "seeded": f">>> _ = torch.manual_seed(0)\n>>> torch.rand(2)\n{PAIR}",
    "seeded_generator": f">>> torch.rand(2, generator=torch.Generator().manual_seed(0))\n{PAIR}",
    "unrelated": f"{X}>>> torch.arange(2) / 3\n{PAIR}",
    "shape": f"{X}>>> x.shape\ntorch.Size([3])",
    "length": f"{X}>>> len(x)\n3",
    "like": f"{X}>>> torch.ones_like(x)\n{PAIR}",
    "assigned_again": f"{X}>>> x = torch.ones(2)\n>>> x\n{PAIR}",
    "filled": f"{X}>>> _ = x.fill_(0.5)\n>>> x\n{PAIR}",
    "cancelled": f"{X}>>> x * 0\n{PAIR}",
    "identity": f"{X}>>> x.softmax(0).sum()\ntensor(2.)",
    "verdict": f"{X}>>> torch.equal(x, x)\nFalse",
    "other_shape": ">>> torch.rand(3)\n" + PAIR,
    "other_rank": ">>> torch.rand(1, 2)\n" + PAIR,
    "other_dtype": ">>> torch.rand(2).half()\n" + PAIR,
    "other_device": ">>> torch.rand(2)\ntensor([5.1, 6.1], device='npu:0')",
    "printed_shape": f"{X}>>> print(x, x.shape)\n{PAIR} torch.Size([3])",
    "fixed_neighbour": f"{X}>>> print(x, torch.ones(2))\n{PAIR} {PAIR}",
    "fixed_statement": f"{X}>>> print(x)\n>>> print(3)\n{PAIR}\n4",
    "layer_text": ">>> torch.nn.Conv1d(1, 2, 3)\nConv1d(1, 5, kernel_size=(3,), stride=(1,))",
    "data": f">>> torch.Tensor([1, 2])\n{PAIR}",
    "empty_filled": f">>> torch.empty(2).fill_(0.5)\n{PAIR}",
    "empty_by_element": f">>> x = torch.empty(2)\n>>> x[0], x[1] = 0.5, 1\n>>> x\n{PAIR}",
    "empty_as_out": f">>> x = torch.empty(2)\n>>> _ = torch.ones(2, out=x)\n>>> x\n{PAIR}",
    "empty_passed_on": f">>> x, fill = torch.empty(2), torch.nn.init.ones_\n>>> fill(x)\n>>> x\n{PAIR}",
    "empty_seeded_fill": f"{SEEDED}>>> x = torch.empty(2).normal_()\n>>> x\n{PAIR}",
    "own_function": ">>> def rand(): return 0.5\n>>> rand()\n0.7",
}


@pytest.fixture(scope="module", params=[False, True], ids=["default", "shape-only"])
def checked(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("random"))
    project.config('preamble = "import torch"\n' + 'enable = ["random-shape-only"]' * request.param)
    project.module("m.py", **RANDOM, **UNINITIALISED, **WRONG)
    project.page("random.md", X, f">>> x\n{PAIR}")
    project.page("seeded.md", ">>> _ = torch.manual_seed(0)", f">>> torch.rand(2)\n{PAIR}")
    return request.param, {example["id"]: example for example in project.run("check").examples}


@pytest.mark.parametrize("name", [*(f"m.{name}[0]" for name in RANDOM), "random.md[1]"])
def test_random_output_is_its_own_cause(checked, name):
    shape_only, examples = checked
    assert examples[name]["status"] == ("partial" if shape_only else "failed")
    assert "unseeded random input" in examples[name]["reason"]


@pytest.mark.parametrize("name", [*(f"m.{name}[0]" for name in WRONG), "seeded.md[1]"])
def test_a_draw_excuses_no_wrong_output(checked, name):
    _, examples = checked
    assert examples[name]["status"] == "failed"
    assert "comes from" not in examples[name]["reason"]


@pytest.mark.parametrize("name", UNINITIALISED)
def test_uninitialised_memory_is_random_whatever_the_seed(checked, name):
    shape_only, examples = checked
    assert examples[f"m.{name}[0]"]["status"] == ("partial" if shape_only else "failed")
    assert shape_only or "uninitialised memory" in examples[f"m.{name}[0]"]["reason"]


def test_the_reason_says_what_to_change(checked):
    shape_only, examples = checked
    assert examples["m.other_shape[0]"]["reason"] == "documented an array of shape [2], got [3]"
    remedy = "`torch.rand` draws at line 5; call `torch.manual_seed(0)` before it"
    assert ("shape, dtype and device" if shape_only else remedy) in examples["m.direct[0]"]["reason"]


def test_code_too_long_to_follow_excuses_nothing(project):
    project.config('enable = ["random-shape-only"]')
    long = ">>> def f(x):\n" + "...     x = abs(x) + 1\n" * 1000 + ">>> _ = f(1)\n" * 50
    project.page(
        "p.md", f">>> import random\n>>> def seed(): random.seed(0)\n{long}>>> seed()\n>>> random.random()\n0.5"
    )
    assert project.run("check", "p.md").statuses == ["failed"]
