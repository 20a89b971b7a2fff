import os, time
def evaluate(x1, x2):
    name = os.path.basename(os.getcwd())
    while name in ("E5", "E6") and os.path.exists(os.environ.get("HOLD", "") + name):
        time.sleep(0.02)
    return (x1 - 1) ** 2 + (x2 + 2) ** 2
