argument_specs:
  main:
    short_description: Hands over the virtual IP and etcd's leadership, and removes this host's etcd member.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
