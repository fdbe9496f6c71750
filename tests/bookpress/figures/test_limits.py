import numpy as np
import pytest

from bookpress import figures as book


def first_cell(bits=3, height=1, start="small"):
    book.limits(bits=(2, 5), height=(0.5, 4), start=["small", "large"])
    return "accepted"


def test_the_ends_are_allowed():
    assert first_cell(2, 0.5, "large") == first_cell(np.int64(5), 4) == "accepted"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bits": 6}, "bits must be a whole number from 2 to 5, not 6"),
        ({"bits": 2.5}, "bits must be a whole number"),
        ({"height": 0}, "height must be a number from 0.5 to 4, not 0"),
        ({"height": np.nan}, "not nan"),
        ({"height": "2"}, "not '2'"),
        ({"height": [1, 2]}, "height must be a number"),
        ({"start": "big"}, "start must be one of 'small', 'large', not 'big'"),
    ],
)
def test_any_other_value_is_refused_with_no_traceback(change, message):
    with pytest.raises(ValueError, match=message) as refusal:
        first_cell(**change)
    assert refusal.value._render_traceback_() == [str(refusal.value)]
