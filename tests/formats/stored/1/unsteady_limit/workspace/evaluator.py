readings = iter([0, 5])


def evaluate(x1, x2):
    return (x1 - 1) ** 2 + (x2 + 2) ** 2, next(readings, 2)
