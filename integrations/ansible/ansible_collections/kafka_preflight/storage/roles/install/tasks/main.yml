---
- name: Install the program
  ansible.builtin.import_tasks: program.yml

- name: Install the hooks
  ansible.builtin.include_tasks: hooks.yml
  when: install_preflight_units | length > 0 or install_preflight_metrics | bool
