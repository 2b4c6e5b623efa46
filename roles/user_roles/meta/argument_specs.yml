argument_specs:
  main:
    short_description: Runs roles of the user's own, with facts.
    options:
      user_roles:
        type: list
        elements: path
        required: true
        description: Their folders.
