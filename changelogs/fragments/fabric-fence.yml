---
bugfixes:
  - >-
    A fabric fence agent, such as ``fence_scsi`` or ``fence_mpath``, is refused. It leaves the host running, but was taken
    to have switched it off. ``--check`` refuses it too, as it now does an agent that is not installed.
minor_changes:
  - fence - ``state=validate`` makes sure that the agent is installed and switches power, without using the device.
