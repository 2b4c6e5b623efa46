# A playbook and a role from a ConfigMap, run once on every host of the Inventory rack1.
apiVersion: v1
kind: ConfigMap
metadata:
  name: motd
data:
  site.yml: |
    - hosts: all
      become: true
      roles: [motd]
  roles__motd__tasks__main.yml: |
    - name: Say whose host this is
      copy:
        content: "{{ inventory_hostname }} belongs to {{ owner }}\n"
        dest: "{{ motd_path }}"
  roles__motd__defaults__main.yml: |
    motd_path: /etc/motd
---
apiVersion: keelson.dev/v1alpha1
kind: Playbook
metadata:
  name: motd
spec:
  inventoryRef: { name: rack1 }
  playbook: site.yml
  project:
    configMapRef: { name: motd }
  vars: { owner: the platform team }
  ttl: 7d
