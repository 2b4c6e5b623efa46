argument_specs:
  main:
    short_description: Runs the user's hooks, and notes on the host that the operation has ended there.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
