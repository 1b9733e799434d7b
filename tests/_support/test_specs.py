import pytest

from mdpkit import InputError
from mdpkit._support import specs


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("obma", ["obma"]),
        ("a:x=1|2,y=3 | 4", ["a:x=1,y=3", "a:x=1,y=4", "a:x=2,y=3", "a:x=2,y=4"]),
        ("a:x='p|q, r=s'", ["a:x='p|q, r=s'"]),
        ('a:x="p|q"|r', ['a:x="p|q"', "a:x=r"]),
    ],
)
def test_lists_are_expanded_and_quotes_stay_whole(spec, expected):
    assert specs.expand(spec) == expected


def test_a_quoted_value_may_hold_anything():
    assert specs.parse("a:x='p, q=1',y=(1, 2)") == ("a", {"x": "p, q=1", "y": (1, 2)})


@pytest.mark.parametrize("spec", ["tabu|obma", "a:x=1|"])
def test_a_stray_bar_is_refused(spec):
    with pytest.raises(InputError, match="between a parameter's values"):
        specs.expand(spec)
