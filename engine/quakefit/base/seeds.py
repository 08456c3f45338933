"""Seeds and hashes that come from a task's identity, never from its worker or its turn."""

import hashlib
import json
from numbers import Integral
from typing import Any

import numpy as np


def derive_seed(seed: int, *identity: int | str) -> int:
    """A 63-bit seed for the task that `identity` names, such as `("island", 3)`."""
    text = "\0".join(str(part) for part in (seed, *identity))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def generator(seed: int, *identity: int | str) -> np.random.Generator:
    """The random stream of the task that `identity` names."""
    return np.random.default_rng(derive_seed(seed, *identity))


def seed_of(random_state: Any) -> int:
    """An estimator's `random_state`, which may be None or a generator, as a seed."""
    if isinstance(random_state, Integral):
        return int(random_state)
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def fingerprint(*content: Any) -> str:
    """A hash of JSON data, by which a result knows the inputs that it came from."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
