dependencies: [{role: opt, n: 1}]
