"""Makes literals symbolic. It runs on gpython too."""

LONGEST, USES = 100, 5
uses = {}


def is_due(location):
    """A literal in a loop is symbolic only the first few times."""
    uses[location] = uses.get(location, 0) + 1
    return uses[location] <= USES


def pin(literal, zero):
    kind = type(literal)
    if kind is int:
        return literal + zero()
    if kind is float:
        return float(int(literal) + zero()) if literal < 1e9 and literal == int(literal) else literal
    if kind is not str or len(literal) > LONGEST:
        return literal
    offset, text = zero(), ""
    for character in literal:
        text += chr(ord(character) + offset)
    return text
