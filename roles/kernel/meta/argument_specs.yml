argument_specs:
  main:
    short_description: Turns off swap, and sets the kernel modules and parameters that Kubernetes needs.
    options:
      kube_host:
        type: dict
        required: true
        description: This host's plan, from the preflight role.
      kernel_modules:
        type: list
        elements: str
        description: Modules to load, now and at boot.
      kernel_parameters:
        type: dict
        description: sysctl settings, besides the forwarding and bridge filtering that pods need.
