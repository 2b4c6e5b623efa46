shown_var: var
