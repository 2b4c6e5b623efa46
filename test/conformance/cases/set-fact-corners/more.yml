more: {x: 1}
