def format_value(value):
    """Return a repr that does not depend on the order of a set."""
    if type(value) in (set, frozenset):
        return f"{type(value).__name__}({sorted(map(format_value, value))})"
    if type(value) in (list, tuple):
        return f"{type(value).__name__}({', '.join(map(format_value, value))})"
    return ascii(value)
