argument_specs:
  main:
    short_description: Joins this host to the cluster.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
