included: 1
