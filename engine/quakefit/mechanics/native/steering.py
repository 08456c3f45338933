"""The places of the rows that steer each lane of the implicit method."""

from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES

# The first are the fields of `CLOCK`.
(
    RATE_FACTOR,
    GRAVITY,
    RESTARTING,
    STRUGGLING,
    ERROR,
    COMMIT,
    ZERO,
    ONE,
    SPARE,  # which takes what is not wanted
    MASS_FACTOR,
    GROUND,
    SECOND_GROUND,
    GROUND_CHANGE,
    SECOND_GROUND_CHANGE,
    MOVE,  # the share of the direction to go
    SEARCHING,  # 1 where the last direction is kept
    SLOPE,  # the unbalance along the direction
    FIRST_SLOPE,  # the same, before moving
    UNBALANCE,  # its squared norm, in tolerances
    RECORDING,
    PER_STEP_SQUARED,
    END,
) = range(0, 22 * LANES, LANES)
