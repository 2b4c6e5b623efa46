dependencies: [{role: checked, port: 4}]
