parts: [b, b]
