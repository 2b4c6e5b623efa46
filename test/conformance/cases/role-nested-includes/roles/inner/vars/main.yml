both_var: inner
inner_var: 1
