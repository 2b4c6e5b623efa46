argument_specs:
  main:
    short_description: Installs and starts containerd, with runc, the CNI plugins and a bundle's images.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
