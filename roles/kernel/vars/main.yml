kernel_required_parameters:
  net.ipv4.ip_forward: 1
  net.bridge.bridge-nf-call-iptables: 1
