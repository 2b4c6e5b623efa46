argument_specs:
  main:
    short_description: Runs the user's roles on a drained node, and reboots it if asked.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
