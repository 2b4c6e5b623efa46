argument_specs:
  main:
    short_description: Moves this host's kubeconfigs from a former endpoint to the present one.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
