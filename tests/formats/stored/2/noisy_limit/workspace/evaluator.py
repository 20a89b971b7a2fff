from random import Random

gauss = Random(0).gauss


def evaluate(x1, x2):
    return (x1 - 1) ** 2 + (x2 + 2) ** 2, x1 + gauss(0, 0.05)
