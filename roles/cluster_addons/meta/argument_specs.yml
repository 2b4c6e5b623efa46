argument_specs:
  main:
    short_description: Applies the objects that the cluster needs besides kubeadm's own.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
