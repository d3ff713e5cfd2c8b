---
argument_specs:
  main:
    short_description: Make a bare host ready
    description:
      - It installs and starts libvirt, makes libvirt-guests safe, lets the hosts trust each other, and sets up the
        declared pools.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.prepare) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: The hosts to make ready; all by default.
        type: list
        elements: str
      quorate_step_timeout:
        description: Seconds that one step may take.
        type: raw
        default: 600
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
