shared: early
