def evaluate(x1, x2):
    return (x1 - 1) ** 2 + (x2 + 2) ** 2
