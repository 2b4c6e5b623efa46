argument_specs:
  main:
    short_description: Brings the new programs and images to the host, and starts none of them.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
