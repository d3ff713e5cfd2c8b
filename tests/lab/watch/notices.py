"""A hook `notify` that keeps what it is told."""

import json


class Notices:
    def __init__(self, folder):
        self._log, self.hook = folder / "notices", folder / "notify.yml"
        self._log.touch()
        keep = {"cmd": f"cat >>{self._log}", "stdin": "{{ quorate_result | to_json }}"}
        self.hook.write_text(json.dumps([{"name": "Keep it", "shell": keep, "delegate_to": "localhost"}]))

    def all(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def of_fence(self, host):
        return [notice for notice in self.all() if host in notice["fenced"]]

    def of_problem(self, *words):
        problems = ("\n".join(notice["problems"]) for notice in self.all())
        return [text for text in problems if all(word in text for word in words)]
