part: one
