argument_specs:
  main:
    short_description: Deletes this host's Node.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
