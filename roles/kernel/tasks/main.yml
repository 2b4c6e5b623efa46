- name: Turn off swap
  when: kube_host.install.disable_swap
  block:
    # systemd starts every swap, whether from fstab, zram or a partition's type, through this target.
    - name: Keep swap off after a reboot
      systemd:
        name: swap.target
        masked: true
      register: kernel_swap_target

    - name: Let a reset undo that
      copy:
        content: ""
        dest: /var/lib/keelson/masked-swap
        mode: "0644"
      when: kernel_swap_target is changed and not ansible_check_mode

    - name: Stop swapping
      command: swapoff --all
      when: kube_host.install.has_swap

- name: Load kernel modules
  modprobe:
    name: "{{ item }}"
    persistent: present
  loop: "{{ kernel_modules }}"

- name: Set kernel parameters
  sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/99-zz-keelson.conf
    sysctl_set: true
    reload: false
  loop: '{{expr "kernel_required_parameters | combine(kernel_parameters) | dict2items"}}'
