"""Calling kernels: what their entry points accept and refuse."""

import gc
import pickle
import sys
import weakref

import numpy as np
import pytest

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit._runtime.cpython import object_layout
from bpe_toolkit._runtime.kernels import bound
from bpe_toolkit.decoding.token_bytes import _join, decode_list, new_table

TABLE = new_table({0: b"to", 1: b" be"}, [], 2)
IDS = np.array([0, 1], np.uint32)


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype)


def room():
    return np.zeros(64, np.uint8)


@pytest.mark.parametrize(
    "ids",
    [
        IDS,
        read_only(IDS),
        pickle.loads(pickle.dumps(IDS)),  # its dtype is another object
        IDS.view(np.recarray),
        padded(b"\0", IDS.tobytes())[1:9].view(np.uint32),  # at an odd address
    ],
)
def test_any_contiguous_array_of_the_right_type_is_read(ids):
    out = room()
    assert out[: _join(TABLE, ids, out)].tobytes() == b"to be"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TABLE, IDS.astype(np.int64), room()), "ids to be a contiguous 1-d array of uint32, not a 1-d array of int64"),
        ((TABLE, IDS.astype(">u4"), room()), "ids .* not a 1-d array of >u4"),
        ((TABLE, IDS[None], room()), "ids .* not a 2-d array"),
        ((TABLE, IDS[::-1], room()), "ids .* not a strided"),
        ((TABLE, [0, 1], room()), "ids .* not list"),
        ((TABLE, None, room()), "ids .* not NoneType"),
        ((TABLE, IDS, read_only(room())), "out to be a writable .* not a read-only"),
        ((tuple(TABLE), IDS, room()), "table to be a TokenBytes of 3, not tuple"),
        ((TABLE._replace(places=IDS), IDS, room()), r"table\.places .* of int64"),
        ((TABLE, IDS, room(), 0), "takes . arguments, not ."),
    ],
)
@pytest.mark.parametrize("given_earlier", range(4))
def test_a_wrong_argument_is_a_type_error(arguments, message, given_earlier):
    with pytest.raises(TypeError, match=message):
        bound(_join, *arguments[:given_earlier])(*arguments[given_earlier:])


def test_too_few_arguments():
    with pytest.raises(TypeError, match=r"_join\(\) takes 3 arguments, not 1"):
        _join(TABLE)


def test_a_bound_kernel_keeps_its_arguments_alive_and_no_longer():
    ids, out = IDS.copy(), room()
    call, reference = bound(_join, TABLE, ids), weakref.ref(ids)
    del ids
    gc.collect()
    assert out[: call(out)].tobytes() == b"to be"
    del call
    assert reference() is None


def test_calls_leave_reference_counts_alone():
    fallback, ids, wrong = object(), [0, 2], np.zeros(1)
    before = [sys.getrefcount(each) for each in (fallback, ids, wrong, TABLE)]
    for _ in range(100):
        assert decode_list(TABLE, b"strict", int, fallback, ids, False) is fallback
        with pytest.raises(TypeError):
            _join(TABLE, wrong, wrong)
    gc.collect()
    assert [sys.getrefcount(each) for each in (fallback, ids, wrong, TABLE)] == before


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(_join)) is _join


def test_this_interpreter_has_the_expected_layout():
    assert object_layout().str_type == id(str)
