FACTOR = 2


def twice(n):
    if n < 0:
        return 0  # never
    return n * FACTOR
