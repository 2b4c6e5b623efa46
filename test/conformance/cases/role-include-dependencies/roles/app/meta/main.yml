dependencies:
  - base
  - {role: param, m: "{{ n }}"}
