kernel_modules: [overlay, br_netfilter]
kernel_parameters: {}
