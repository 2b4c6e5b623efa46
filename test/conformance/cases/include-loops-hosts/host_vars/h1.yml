parts: [a, b, skip]
