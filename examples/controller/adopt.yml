# Takes over a cluster that exists, which may be the one that the controller runs in.
apiVersion: keelson.dev/v1alpha1
kind: Inventory
metadata:
  name: home
spec:
  credentialsRef: { name: ssh }
  vars: { ansible_user: ubuntu }
  hosts:
    node1: { ansible_host: 192.0.2.21 }
    node2: { ansible_host: 192.0.2.22 }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonCluster
metadata:
  name: home
spec:
  adopt: true
  # The version that it has now. Put the settings that it was built with in `vars`.
  version: 1.36.4
  inventoryRef: { name: home }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonMachine
metadata:
  name: home-node1
spec:
  clusterRef: { name: home }
  role: ControlPlane
  hostSelector: { names: [node1] }
---
apiVersion: keelson.dev/v1alpha1
kind: KeelsonMachine
metadata:
  name: home-node2
spec:
  clusterRef: { name: home }
  hostSelector: { names: [node2] }
