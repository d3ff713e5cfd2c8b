---
argument_specs:
  main:
    short_description: Show where everything is, and what is wrong
    description:
      - Prints a table of hosts and the findings, each with its fix. It takes no lease, and works beside dead hosts.
      - Run it on C(quorate_hosts:localhost), and on C(quorate_voters) if there are any, as the playbook
        C(quorate.cluster.status) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_spare_for:
        description: The loss to look for spare room for; V(host), V(rack), V(zone), V(cell) or a label's key.
        type: raw
        default: host
      quorate_report:
        description: Where on the controller to write the HTML page.
        type: str
      quorate_metrics:
        description: Where on the controller to write the Prometheus textfile.
        type: str
      quorate_fail_on_findings:
        description: True to exit non-zero on any finding, or the kinds of findings that count.
        type: raw
        default: false
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
