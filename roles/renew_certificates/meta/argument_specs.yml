argument_specs:
  main:
    short_description: Renews a control plane's certificates, and restarts it.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
