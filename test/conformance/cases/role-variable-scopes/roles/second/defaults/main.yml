shared: second
