---
- name: Link the binary where the hooks look first
  ansible.builtin.file:
    src: "{{ install_preflight_program }}"
    dest: /usr/local/bin/kafka-preflight
    state: link
    force: true
    follow: false
  when: install_preflight_program != '/usr/local/bin/kafka-preflight'

- name: Copy the services and timers
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /usr/local/lib/systemd/system/
    mode: "0644"
    directory_mode: "0755"
  loop:
    - kafka-preflight-state@.service
    - kafka-preflight-state@.timer
    - kafka-preflight-metrics.service
    - kafka-preflight-metrics.timer
    - kafka-preflight-metrics@.service
    - kafka-preflight-metrics@.timer
  register: install_preflight_copied_units

- name: Give each unit the drop-in
  ansible.builtin.copy:
    src: preflight.conf
    dest: /etc/systemd/system/{{ item }}.service.d/
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ install_preflight_names }}"
  register: install_preflight_copied_drop_ins

# Not a handler: a later role of the same play may start the broker.
- name: Reload systemd # noqa: no-handler
  ansible.builtin.systemd:
    daemon_reload: true
  when: install_preflight_copied_units is changed or install_preflight_copied_drop_ins is changed

- name: Ask which nodes are running
  ansible.builtin.command: # noqa: command-instead-of-module
    argv: [systemctl, is-active, "{{ item }}.service"]
  loop: "{{ install_preflight_names }}"
  register: install_preflight_activity
  changed_when: false
  failed_when: false
  check_mode: false

# Check mode has copied nothing, so systemd may not know the timers.
- name: Start the timers
  when: not (ansible_check_mode and install_preflight_copied_units is changed)
  block:
    # The others' timers start with their units.
    - name: Keep the state of the running nodes
      ansible.builtin.systemd:
        name: kafka-preflight-state@{{ item }}.timer
        state: started
      loop: "{{ install_preflight_activity.results | selectattr('rc', 'eq', 0) | map(attribute='item') | list }}"

    - name: Write the metrics
      ansible.builtin.systemd:
        name: "{{ item }}"
        state: started
        enabled: true
      loop: "{{ install_preflight_metrics_timers }}"
      when: install_preflight_metrics | bool

    - name: End the metrics of the discovered node, now that its unit is named
      when: install_preflight_metrics | bool and install_preflight_names | length > 0
      block:
        - name: Disable their timer
          ansible.builtin.systemd:
            name: kafka-preflight-metrics.timer
            state: stopped
            enabled: false

        - name: Remove their file
          ansible.builtin.file:
            path: /var/lib/prometheus/node-exporter/kafka-preflight.prom
            state: absent
