---
argument_specs:
  main:
    short_description: Write the adopted guests as a variables file
    description:
      - It writes quorate_instances and quorate_groups, with which place changes nothing.
      - Run it on C(quorate_hosts:localhost), as the playbook C(quorate.cluster.export) does.
      - The inventory's variables are described with the role C(quorate.cluster.quorate).
      - Names are a list, or text with commas or line breaks. Any value may be given as text, or left empty.
    author: Quorate maintainers
    options:  # from here on written by `make specs`
      quorate_target:
        description: Hosts or instances to write; all by default.
        type: list
        elements: str
      quorate_destination:
        description: The file to write, on the controller. Required.
        type: str
      quorate_allow_partial:
        description: Do the safe part of a plan that cannot be complete, and exit 0.
        type: raw
        default: false
      quorate_all_inventories:
        description: Act on other inventories' instances too.
        type: raw
        default: false
      quorate_observe_timeout:
        description: Seconds that a look at a host or a voter may take. One that answers and takes longer is
          degraded.
        type: raw
        default: 30
      quorate_overwrite:
        description: Allow writing over a file that has other content.
        type: raw
        default: false
