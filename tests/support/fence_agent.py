"""A fence agent of the tests' own, which keeps what it was given and can be made to misbehave."""

_SCRIPT = """#!/bin/bash
cd "$(dirname "$0")"
echo -n "$*" >>arguments
request=$(tee -a requests)
action=${{request##*action=}}
{first}
case $action in
  status) [[ -e off ]] && exit 2 ;;
  off) [[ -e off ]] && echo "Success: Already OFF"; touch off ;;
  on) rm -f off ;;
esac
exit 0
"""


class Agent:
    """`first` is shell code that runs before the agent acts, and sees $action and $request."""

    def __init__(self, folder, first=""):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.path = str(folder / "fence_test")
        (folder / "requests").touch()
        (folder / "fence_test").write_text(_SCRIPT.format(first=first))
        (folder / "fence_test").chmod(0o755)

    @property
    def lines(self):
        return (self.folder / "requests").read_text().splitlines()

    @property
    def actions(self):
        return [line.removeprefix("action=") for line in self.lines if line.startswith("action=")]
