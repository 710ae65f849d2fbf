# For the metrics that kafka-preflight-metrics.timer writes every ten minutes.
# A restart, or a replica that falls behind, refuses for a while: `for` spans three runs.
groups:
  - name: kafka-preflight
    rules:
      - alert: KafkaPreflightDiskFault
        # Level 2, unknown, is a fault only where the filesystem does not answer.
        expr: >-
          kafka_preflight_rule_level{rule=~"disk.offline|disk.smart-failing|disk.degraded-array|mount.failed|mount.read-only|mount.not-mounted"} > 0 != 2
          or kafka_preflight_rule_level{rule="mount.unresponsive"} > 0
        labels:
          severity: critical
        annotations:
          summary: "Node {{ $labels.node }} on {{ $labels.instance }} has a dead, dying or missing disk: {{ $labels.rule }}"
          description: "Run `kafka-preflight {{ $labels.gate }}` there for the disk and the remedy."

      - alert: KafkaPreflightRefuses
        expr: kafka_preflight_rule_level == 3
        for: 25m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.gate }} is not safe for node {{ $labels.node }} on {{ $labels.instance }}: {{ $labels.rule }}"
          description: "Run `kafka-preflight {{ $labels.gate }}` there for the finding and its remedy."

      - alert: KafkaPreflightUnknown
        expr: kafka_preflight_verdict{verdict="unknown"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Whether {{ $labels.gate }} is safe for node {{ $labels.node }} on {{ $labels.instance }} is unknown"
          description: "Run `kafka-preflight {{ $labels.gate }}` there for what it could not establish."

      - alert: KafkaPreflightWarns
        expr: kafka_preflight_rule_level == 1
        for: 6h
        labels:
          severity: info
        annotations:
          summary: "Node {{ $labels.node }} on {{ $labels.instance }} has a lasting warning: {{ $labels.rule }}"
          description: "Run `kafka-preflight {{ $labels.gate }}` there for the finding and its remedy."

      - alert: KafkaPreflightStale
        expr: time() - kafka_preflight_last_run_timestamp_seconds > 3600
        # The timer's first run comes five minutes after a boot.
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Node {{ $labels.node }} on {{ $labels.instance }} has not been judged for an hour"
          description: "Run `journalctl -u 'kafka-preflight-metrics*'` there."
