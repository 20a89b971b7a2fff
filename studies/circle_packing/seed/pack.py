import json

# Five by five, and one more in a gap between them.
circles = [[0.1 + 0.2 * i, 0.1 + 0.2 * j, 0.099] for i in range(5) for j in range(5)]
circles.append([0.2, 0.2, 0.04])
print(json.dumps(circles))
