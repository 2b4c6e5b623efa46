# Three control planes and two to twenty workers. It needs the Secret `ssh`: see docs/controller.md.
apiVersion: keelson.dev/v1alpha1
kind: Inventory
metadata:
  name: rack1
spec:
  credentialsRef: { name: ssh }
  vars: { ansible_user: ubuntu }
  hosts:
    node1: { ansible_host: 192.0.2.11, zone: a }
    node2: { ansible_host: 192.0.2.12, zone: b }
    node3: { ansible_host: 192.0.2.13, zone: c }
    node4: { ansible_host: 192.0.2.14, zone: a }
    node5: { ansible_host: 192.0.2.15, zone: b }
    node6: { ansible_host: 192.0.2.16, zone: c }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonCluster
metadata:
  name: prod
spec:
  version: 1.36.4
  inventoryRef: { name: rack1 }
  controlPlaneEndpoint: { virtualIP: 192.0.2.100 }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonPool
metadata:
  name: prod-control-planes
spec:
  clusterRef: { name: prod }
  role: ControlPlane
  replicas: 3
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonPool
metadata:
  name: prod-workers
spec:
  clusterRef: { name: prod }
  # `replicas` is left to `kubectl scale` or an autoscaler.
  minReplicas: 2
  maxReplicas: 20
  template:
    node:
      labels: { tier: general }
  rollout: { strategy: Rolling }
  healing: { enabled: true }
