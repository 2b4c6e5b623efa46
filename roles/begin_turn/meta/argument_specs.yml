argument_specs:
  main:
    short_description: Notes on the host that the operation has begun there, and runs the user's hooks.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
