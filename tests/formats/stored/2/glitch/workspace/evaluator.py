from itertools import count

calls = count(1)


def evaluate(x1, x2):
    return 0 if next(calls) == 2 else 1 + (x1 - 1) ** 2
