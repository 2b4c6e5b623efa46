dependencies: [{role: base}, {name: twice}]
