from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, TypedDict

import numpy as np
import pytest

from bpe_toolkit import OptionError
from bpe_toolkit._runtime.options import Option, PathName, checked, chosen, only


class Options(TypedDict, total=False):
    width: Annotated[int, Option("", default=80, least=1)]
    side: Annotated[Literal["left", "right"] | None, Option("")]
    shares: Annotated[Sequence[float] | None, Option("", least=0, most=1)]
    names: Annotated[str | Sequence[str], Option("", default=[])]
    out: Annotated[PathName | None, Option("")]
    loud: Annotated[bool, Option("", default=False)]


def test_values_become_plain_and_the_rest_take_their_defaults():
    options = checked(Options, {"width": np.int8(3), "shares": np.array([0.5, 1]), "names": "one", "out": Path("a")})
    assert options == {"width": 3, "side": None, "shares": [0.5, 1], "names": ["one"], "out": Path("a"), "loud": False}
    assert type(options["width"]) is int
    assert chosen(Options, options) == ["width", "shares", "names", "out"]
    assert only(Options, {"width": None, "other": 1}) == checked(Options, {})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"widht": 3}, "no option 'widht'; did you mean 'width'"),
        ({"colour": 3}, "the options are width, side"),
        ({"width": 0}, "width must be a whole number from 1 up, not 0"),
        ({"width": True}, "not True"),
        ({"width": 2.0}, "not 2.0"),
        ({"side": "top"}, "one of left, right, not 'top'"),
        ({"shares": 0.5}, "a list of numbers from 0 to 1"),
        ({"shares": [float("nan")]}, "not .nan"),
        ({"names": {"a", "b"}}, "a string or a list of strings"),
        ({"out": 3}, "a string or a path"),
        ({"loud": "no"}, "True or False"),
    ],
)
def test_wrong_options(given, message):
    with pytest.raises(OptionError, match=message):
        checked(Options, given)
