dependencies:
  - base
  - {role: opt, when: wanted}
