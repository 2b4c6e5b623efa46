dependencies: [base, twice]
