shared: dep
