def evaluate(x1, n, kind):
    if x1 < -1 and kind == "b":
        raise ValueError("no convergence")
    return (x1 - 1) ** 2 + (n - 3) ** 2 + (kind == "b"), x1 - 0.5
