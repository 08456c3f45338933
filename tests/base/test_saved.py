import numpy as np
import pytest

from quakefit.base import saved
from quakefit.base.errors import InputError

SCHEMA = saved.record(
    name=saved.TEXT,
    method=saved.one_of("paper", "scaled"),
    scatter=saved.optional(saved.NUMBER),
    parts=saved.listed(saved.record(knots=saved.array(None, None, gaps=True)), least=1),
    corners=saved.array(None, 2),
)
SOUND = {"name": "a", "method": "paper", "parts": [{"knots": [[1, None]]}], "corners": [], "x": 1}


def test_a_sound_model_gives_arrays_and_keeps_other_keys():
    checked = saved.validated(SCHEMA, SOUND)
    np.testing.assert_array_equal(checked["parts"][0]["knots"], [[1, np.nan]])
    assert (checked["corners"].shape, checked["scatter"], checked["x"]) == ((0, 2), None, 1)
    with pytest.raises(InputError, match='"knots" is not 2 × 2 numbers'):
        saved.check_shape(checked["parts"][0], "knots", (2, 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": 3}, '"name" is wrong'),
        ({"scatter": True}, '"scatter" is wrong'),
        ({"scatter": "0.3"}, '"scatter" is wrong'),
        ({"scatter": 10**400}, '"scatter" is wrong'),
        ({"corners": [[1, float("nan")]]}, r'"corners\[0\]\[1\]" .* finite'),
        ({"parts": [{}]}, r'"parts\[0\].knots" is missing'),
        ({"parts": [{"knots": [[1], [1, 2]]}]}, "rows differ in length"),
    ],
)
def test_damage_is_traced_to_its_key(change, message):
    with pytest.raises(InputError, match=f"damaged: .*{message}"):
        saved.validated(SCHEMA, SOUND | change)
