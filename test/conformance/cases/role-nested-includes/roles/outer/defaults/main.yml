both: outer
only: outer
