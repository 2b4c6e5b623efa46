dependencies: [other]
