argument_specs:
  main:
    short_description: Makes an archive of etcd's data and the cluster's keys.
    options:
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
