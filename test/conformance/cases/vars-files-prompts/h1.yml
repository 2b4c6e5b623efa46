b: h1
