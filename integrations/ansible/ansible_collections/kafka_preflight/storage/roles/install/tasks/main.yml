---
- name: Copy the binary
  ansible.builtin.copy:
    src: "{{ install_preflight_source }}"
    dest: "{{ install_preflight_directory }}/"
    mode: "0755"
    directory_mode: "0755"
