argument_specs:
  main:
    short_description: Runs kubeadm reset, and removes what that leaves behind.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
