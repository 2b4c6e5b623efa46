argument_specs:
  main:
    short_description: Replaces and restarts containerd and kubelet on a drained node.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
