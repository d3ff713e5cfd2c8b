"""Anti-affinity and affinity: what one more member would do to a group's rule."""

from __future__ import annotations

from .constraints import Rejection
from .guest import GroupUsage, Guest, Weigh, by_name


class Apart(GroupUsage):
    apart = True

    def worsens(self, guest: Guest, host: int) -> bool:
        here = self.present.get(self.domain_of[host])
        return here is not None and len(here) >= self.group.max_per_scope and guest.key not in here

    def strain(self, guest: Guest, host: int) -> int:
        here = self.present.get(self.domain_of[host], ())
        return 0 if guest.key in here else len(here)

    def blockers(self, guest: Guest, host: int, weigh: Weigh) -> list[Guest]:
        here = self.present[self.domain_of[host]]
        lightest = sorted((by_name(here[key]) for key in sorted(here)), key=weigh)
        return [member for members in lightest[: len(here) - self.group.max_per_scope + 1] for member in members]

    def offenders(self) -> list[list[Guest]]:
        crowded = [here for here in self.present.values() if len(here) > self.group.max_per_scope]
        return sorted((by_name(guests) for here in crowded for guests in here.values()), key=lambda s: s[0].name)

    def rejection(self) -> Rejection:
        name, scope, limit = self.group.name, self.group.scope, self.group.max_per_scope
        verb = "[holds|hold]" if scope == "host" else f"[shares|share] a {scope} with"
        members = "a member" if limit == 1 else f"{limit} members"
        return Rejection(f"group:{name}", f"{verb} {members} of anti-affinity group {name}")


class Together(GroupUsage):
    apart = False

    def worsens(self, guest: Guest, host: int) -> bool:
        return bool(self.present) and self.domain_of[host] not in self.present

    def strain(self, guest: Guest, host: int) -> int:
        return len(self.members) - self.crowd.get(self.domain_of[host], 0)

    def blockers(self, guest: Guest, host: int, weigh: Weigh) -> list[Guest]:
        lightest = sorted(self._clusters(), key=weigh)
        return [member for members in lightest[: len(lightest) - self.allowance] for member in members]

    def offenders(self) -> list[list[Guest]]:
        return self._clusters() if self.excess else []

    def rejection(self) -> Rejection:
        name, scope = self.group.name, self.group.scope
        where = "[is|are] not the host" if scope == "host" else f"[is|are] outside the {scope}"
        return Rejection(f"group:{name}", f"{where} of affinity group {name} (which moves whole or not at all)")

    def _clusters(self) -> list[list[Guest]]:
        return sorted(map(self.members_in, self.present), key=lambda members: members[0].name)
