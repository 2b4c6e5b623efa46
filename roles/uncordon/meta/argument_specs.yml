argument_specs:
  main:
    short_description: Lifts the cordon that this operation set.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
