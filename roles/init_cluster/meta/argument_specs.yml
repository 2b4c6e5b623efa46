argument_specs:
  main:
    short_description: Creates the cluster on this host, or finishes an attempt that was cut short.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
