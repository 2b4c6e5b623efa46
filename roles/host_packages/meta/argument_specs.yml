argument_specs:
  main:
    short_description: Installs the distribution's packages that the host lacks.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
