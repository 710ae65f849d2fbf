---
- name: Ask for the host's architecture
  ansible.builtin.command: uname -m
  register: install_preflight_machine
  changed_when: false
  check_mode: false

- name: Look for the binary's folder
  ansible.builtin.stat:
    path: "{{ install_preflight_directory }}"
  register: install_preflight_folder

# One that exists keeps its mode.
- name: Make the binary's folder
  ansible.builtin.file:
    path: "{{ install_preflight_directory }}"
    state: directory
    mode: "0755"
  when: not install_preflight_folder.stat.exists

- name: Copy the binary
  ansible.builtin.copy:
    src: "{{ install_preflight_source_arm64 if install_preflight_machine.stdout == 'aarch64' else install_preflight_source }}"
    dest: "{{ install_preflight_program }}"
    mode: "0755"

# The start hook lets a broker start when the program fails, so nothing else would tell.
- name: Check that it runs on this host
  ansible.builtin.command:
    argv: ["{{ install_preflight_program }}", --version]
  changed_when: false

- name: Give it the packages' path too
  when: install_preflight_link | length > 0
  block:
    - name: Look at that path
      ansible.builtin.stat:
        path: "{{ item }}"
        get_checksum: false
      loop: ["{{ install_preflight_link | dirname }}", "{{ install_preflight_link }}"]
      register: install_preflight_place

    - name: Link the binary, unless a package has its own there
      ansible.builtin.file:
        src: "{{ install_preflight_program }}"
        dest: "{{ install_preflight_link }}"
        state: link
        # In check mode the binary is not there yet.
        force: true
        follow: false
      when:
        - install_preflight_place.results[0].stat.writeable | default(false)
        - not install_preflight_place.results[1].stat.exists
