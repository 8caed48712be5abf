LIMIT = 3


class Counter:
    start = 0

    def count(self, n):
        total = self.start
        while n > 0:
            n -= 1
            if n == LIMIT:
                continue
            total += n
        return total


def unused(x):
    y = x + 1  # never
    return y  # never


def halves(n):
    while n > 1:
        n //= 2
        yield n


def run(n):
    if n == 99:
        return None  # never
    if n == 7:
        import lazy

        return lazy.twice(n)
    try:
        share = 10 // n
    except ZeroDivisionError:
        share = 0
    for half in halves(n):
        share += half
    return Counter().count(share)
