argument_specs:
  main:
    short_description: Removes the etcd members that joining control planes left behind in an earlier life.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
