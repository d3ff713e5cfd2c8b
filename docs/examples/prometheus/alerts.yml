---
# For the metrics of quorate.cluster.status, taken at least every five minutes. Name this file under rule_files.
groups:
  - name: quorate
    rules:
      - alert: QuorateStatusStale
        expr: time() - max by (cluster) (quorate_status_timestamp_seconds) > 900
        labels: {severity: critical}
        annotations:
          summary: "The status of {{ $labels.cluster }} is over 15 minutes old, so the other alerts are blind"

      - alert: QuorateStatusMissing
        expr: absent(quorate_status_timestamp_seconds)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: No cluster has a status, so the other alerts are blind

      # By the finding, which status judges at the moment of its look, and with the cluster's own max_silence.
      - alert: QuorateWatcherSilent
        expr: max by (cluster) (quorate_findings{kind="watcher_silent"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "No heal runs on {{ $labels.cluster }}; look at its watcher"

      - alert: QuorateHealNeverRan
        expr: max by (cluster) (quorate_heal_paused) unless on (cluster) quorate_heal_last_run_timestamp_seconds
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "heal has never run on {{ $labels.cluster }}, but for a check"

      - alert: QuorateHealNeedsPerson
        expr: max by (cluster) (quorate_heal_needs_person) == 1
        labels: {severity: critical}
        annotations:
          summary: "heal has left something on {{ $labels.cluster }} to a person; run quorate.cluster.status"

      - alert: QuorateHealPaused
        expr: max by (cluster) (quorate_heal_paused) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "heal has been paused on {{ $labels.cluster }} for four hours; run quorate.cluster.resume"

      - alert: QuorateRunningTwice
        expr: max by (cluster, subject) (quorate_finding{kind="running_twice"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.subject }} runs on two hosts of {{ $labels.cluster }}; stop one copy at once"

      # These two wait for a second status, as heal may be at work during the first.
      - alert: QuorateMasterDown
        expr: max by (cluster, subject) (quorate_finding{kind=~"master_not_agreed|master_not_serving|commits_blocked"})
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "The master {{ $labels.subject }} of {{ $labels.cluster }} takes no writes, or is not agreed"

      - alert: QuorateInstanceDown
        expr: max by (cluster, name) (quorate_instance_down)
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }} of {{ $labels.cluster }} should run, and does not"

      - alert: QuorateHostFenced
        expr: max by (cluster, host) (quorate_host_state{state="down"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} of {{ $labels.cluster }} is fenced; fix it, and run quorate.cluster.restore"

      - alert: QuorateNoSpareCapacity
        expr: max by (cluster) (quorate_findings{kind=~"no_spare_capacity|not_restartable"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "If a host of {{ $labels.cluster }} were lost, an instance would stay down"
