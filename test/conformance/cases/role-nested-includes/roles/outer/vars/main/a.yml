both_var: outer
over: outer-var
