# A control plane and two workers, drawn from three hosts. It needs the Secret `ssh`: see docs/controller.md.
apiVersion: keelson.dev/v1alpha1
kind: Inventory
metadata:
  name: rack1
spec:
  credentialsRef: { name: ssh }
  vars: { ansible_user: ubuntu }
  hosts:
    node1: { ansible_host: 192.0.2.11 }
    node2: { ansible_host: 192.0.2.12 }
    node3: { ansible_host: 192.0.2.13 }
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
kind: KeelsonMachine
metadata:
  name: prod-control-plane
spec:
  clusterRef: { name: prod }
  role: ControlPlane
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonMachine
metadata:
  name: prod-worker-1
spec:
  clusterRef: { name: prod }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonMachine
metadata:
  name: prod-worker-2
spec:
  clusterRef: { name: prod }
  vars:
    node_labels: { disk: ssd }
