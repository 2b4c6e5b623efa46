b: dep
