- include_role: {name: inner}
- include_role: {name: inner}
  vars: {both_var: include}
