dependencies:
  - {role: dep, vars: {e: dep-entry}}
