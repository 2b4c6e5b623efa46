argument_specs:
  main:
    short_description: Waits until the cluster can bear a change to this node.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
      health_gate_strict:
        type: bool
        description: Every etcd member has to be healthy, and not only a quorum.
