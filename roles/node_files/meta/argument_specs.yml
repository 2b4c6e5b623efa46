argument_specs:
  main:
    short_description: Writes the configuration of containerd, kubelet and the virtual IP, before they start.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
