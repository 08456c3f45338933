import doctest
import pkgutil
from importlib import import_module

import quakefit.motions


def test_the_examples_hold():
    names = (module.name for module in pkgutil.iter_modules(quakefit.motions.__path__))
    results = [doctest.testmod(import_module(f"quakefit.motions.{name}")) for name in names]
    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)
