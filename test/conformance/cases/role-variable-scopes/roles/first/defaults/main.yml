shared: first
