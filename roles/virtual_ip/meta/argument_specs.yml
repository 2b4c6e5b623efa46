argument_specs:
  main:
    short_description: Starts the keepalived that takes the virtual IP while this host's API server is healthy.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
