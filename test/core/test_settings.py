from dataclasses import dataclass

import pytest

from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    memory_s: float = setting(2.0, "A float.", low=1.0, high=9.0)
    taps: int = setting(3, "An integer.", low=0)
    method: str = setting("beam", "A choice.", choices=["beam", "none"])
    loop: bool = setting(False, "A flag.")


def test_updated_changes_only_what_is_named_and_only_in_the_copy():
    original = Example()
    assert original.updated({"taps": 0, "memory_s": 9.0}) == Example(memory_s=9.0, taps=0)
    assert original.taps == 3


def test_a_whole_number_serves_as_a_float():
    assert repr(Example().updated({"memory_s": 1}).memory_s) == "1.0"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"memory_s": 0.5}, "memory_s is 0.5: give at least 1.0"),
        ({"memory_s": 10}, "give at most 9.0"),
        ({"memory_s": float("nan")}, "give a number"),
        ({"memory_s": "2"}, "give a number"),
        ({"taps": 2.5}, "give a whole number"),
        ({"taps": True}, "give a whole number"),
        ({"loop": 1}, "give true or false"),
        ({"method": "bean"}, "did you mean 'beam'"),
        ({"method": "xyz"}, "choose from beam, none"),
        ({"memory": 2.0}, "unknown setting 'memory': did you mean 'memory_s'"),
    ],
)
def test_a_wrong_value_is_refused_with_the_fix(values, message):
    with pytest.raises(InputError, match=message):
        Example().updated(values)
