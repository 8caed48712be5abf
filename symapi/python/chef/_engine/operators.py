"""The special methods, without their underscores, that an object needs to replace any other."""

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or".split()

# These return an object of any type, so another replacement can stand for the result.
DERIVING_METHODS = "call getitem setitem delitem neg pos abs invert".split()
DERIVING_METHODS += _ARITHMETIC + ["r" + name for name in _ARITHMETIC]
