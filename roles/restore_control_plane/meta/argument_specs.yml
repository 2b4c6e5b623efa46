argument_specs:
  main:
    short_description: Starts all the control planes afresh from a backup. The play has to keep them in step.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
