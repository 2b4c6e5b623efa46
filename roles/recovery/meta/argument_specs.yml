argument_specs:
  main:
    short_description: Waits until this node is well again.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kube_cluster:
        type: dict
        required: true
        description: The cluster's plan, from the preflight role.
      recovery_version:
        type: str
        description: The version that its kubelet has to report.
