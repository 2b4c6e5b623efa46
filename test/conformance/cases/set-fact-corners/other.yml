more: {y: 2}
