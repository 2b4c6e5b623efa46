argument_specs:
  main:
    short_description: Restarts kubelet. Its containers go on running.
    options: {}
