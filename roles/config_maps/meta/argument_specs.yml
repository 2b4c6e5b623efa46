argument_specs:
  main:
    short_description: Keeps kubeadm's ConfigMaps in step with the inventory, so that joins and upgrades follow it.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
