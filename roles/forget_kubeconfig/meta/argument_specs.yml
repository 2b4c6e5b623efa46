argument_specs:
  main:
    short_description: Removes the operator's kubeconfig for a cluster that is being destroyed.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
