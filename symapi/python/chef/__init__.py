"""Symbolic tests: declare a function's inputs, and `chef test` looks for those that make it fail.

    @chef.given(chef.text(max_size=8))
    @chef.allow(ValueError)
    def test_parse(text):
        parse(text)

Under pytest or unittest, such a test runs on its examples and on the cases that Chef has saved.

Every run of Chef imports this package, so it imports next to nothing itself, not even `typing`.
"""

from ._decorators import allow as allow
from ._decorators import allow_rejections as allow_rejections
from ._decorators import assume as assume
from ._decorators import corpus as corpus
from ._decorators import example as example
from ._decorators import given as given
from ._decorators import note as note
from ._decorators import reject as reject
from ._strategies import Strategy as Strategy

# The strategies in each module, which is imported when one of them is first used. `hypothesis.strategies` has them too.
_STRATEGY_MODULES = {
    "_annotations": "from_type register_type_strategy",
    "_builds": "builds",
    "_characters": "characters text",
    "_collections": "fixed_dictionaries frozensets iterables permutations sets",
    "_datetimes": "dates datetimes timedeltas times",
    "_dynamic": "DrawFn composite data deferred recursive runner shared",
    "_floats": "complex_numbers floats",
    "_functions": "functions",
    "_internet": "emails ip_addresses",
    "_randoms": "random_module randoms",
    "_rationals": "decimals fractions",
    "_regex": "from_regex",
    "_slices": "slices",
    "_sources": "DataObject",
    "_strategies": "binary booleans dictionaries integers just lists none nothing one_of sampled_from tuples",
    "_time_zones": "timezone_keys timezones",
    "_uuids": "uuids",
}
STRATEGY_NAMES = {name: module for module, names in _STRATEGY_MODULES.items() for name in names.split()}

__all__ = ["Strategy", "allow", "allow_rejections", "assume", "corpus", "example", "given", "note", "reject"]
__all__ += STRATEGY_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._annotations import from_type as from_type
    from ._annotations import register_type_strategy as register_type_strategy
    from ._builds import builds as builds
    from ._characters import characters as characters
    from ._characters import text as text
    from ._collections import fixed_dictionaries as fixed_dictionaries
    from ._collections import frozensets as frozensets
    from ._collections import iterables as iterables
    from ._collections import permutations as permutations
    from ._collections import sets as sets
    from ._datetimes import dates as dates
    from ._datetimes import datetimes as datetimes
    from ._datetimes import timedeltas as timedeltas
    from ._datetimes import times as times
    from ._dynamic import DrawFn as DrawFn
    from ._dynamic import composite as composite
    from ._dynamic import data as data
    from ._dynamic import deferred as deferred
    from ._dynamic import recursive as recursive
    from ._dynamic import runner as runner
    from ._dynamic import shared as shared
    from ._floats import complex_numbers as complex_numbers
    from ._floats import floats as floats
    from ._functions import functions as functions
    from ._internet import emails as emails
    from ._internet import ip_addresses as ip_addresses
    from ._randoms import random_module as random_module
    from ._randoms import randoms as randoms
    from ._rationals import decimals as decimals
    from ._rationals import fractions as fractions
    from ._regex import from_regex as from_regex
    from ._slices import slices as slices
    from ._sources import DataObject as DataObject
    from ._strategies import binary as binary
    from ._strategies import booleans as booleans
    from ._strategies import dictionaries as dictionaries
    from ._strategies import integers as integers
    from ._strategies import just as just
    from ._strategies import lists as lists
    from ._strategies import none as none
    from ._strategies import nothing as nothing
    from ._strategies import one_of as one_of
    from ._strategies import sampled_from as sampled_from
    from ._strategies import tuples as tuples
    from ._time_zones import timezone_keys as timezone_keys
    from ._time_zones import timezones as timezones
    from ._uuids import uuids as uuids
else:

    def __getattr__(name: str) -> object:
        if name not in STRATEGY_NAMES:
            raise AttributeError(f"module 'chef' has no attribute {name!r}")
        module = __import__(STRATEGY_NAMES[name], globals(), level=1, fromlist=[name])
        return globals().setdefault(name, getattr(module, name))
