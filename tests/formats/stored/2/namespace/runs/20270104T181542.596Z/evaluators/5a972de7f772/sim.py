def run(x1, x2):
    return (x1 - 1.2) ** 2 + (x2 + 2) ** 2 - 1
