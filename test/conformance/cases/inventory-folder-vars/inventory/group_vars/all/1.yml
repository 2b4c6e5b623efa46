a: one
c: all
