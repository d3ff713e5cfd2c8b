"""What a host's hypervisor can run."""

from __future__ import annotations

from functools import cached_property
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import QuorateError
from .connection import Connection, libvirt
from .definition import Definition, add, text_of

_MACHINES = {"x86_64": "q35", "aarch64": "virt", "riscv64": "virt"}


class Capabilities:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._root = ElementTree.fromstring(connection.getCapabilities())
        self._expanded: dict[str, set[str]] = {}
        self.arch = self._root.findtext("host/cpu/arch", "")
        self._native = self._root.findall(f"guest[os_type='hvm']/arch[@name='{self.arch}']")
        if not self._native:
            raise QuorateError(f"libvirt finds no emulator for {self.arch} guests on this host; install QEMU")
        self.hypervisors = [domain.attrib["type"] for domain in self._native[0].findall("domain")]
        self.hypervisor = "kvm" if "kvm" in self.hypervisors else self.hypervisors[0]
        self.machines = {machine.text for machine in self._native[0].iter("machine")}
        self.machine = _MACHINES.get(self.arch) if _MACHINES.get(self.arch) in self.machines else None

    @property
    def qemu_user(self) -> tuple[int, int]:
        """Its user and group ids."""
        user, __, group = self._root.findtext("host/secmodel[model='dac']/baselabel", "0:0").partition(":")
        return int(user), int(group)

    @property
    def numa_nodes(self) -> set[str]:
        return {cell.attrib["id"] for cell in self._root.iterfind("host/topology/cells/cell")}

    @cached_property
    def _domain(self) -> Element:
        text = self._connection.getDomainCapabilities(None, self.arch, self.machine, self.hypervisor)
        return ElementTree.fromstring(text)

    @property
    def cpu_mode(self) -> str | None:
        """For new guests: as fast as can be while a move to an equal host stays possible."""
        modes = ("host-model", "host-passthrough") if self.hypervisor == "kvm" else ()
        supported = {mode.get("name") for mode in self._domain.findall("cpu/mode[@supported='yes']")}
        return next((mode for mode in modes if mode in supported), None)

    def offers(self) -> list[str]:
        files = [*self._root.iter("emulator"), *self._domain.findall("os/loader/value")]
        found = [f"hypervisor:{name}" for name in self.hypervisors]
        found += [f"machine:{name}" for name in self.machines] + [f"path:{file.text}" for file in files]
        found += [f"security:{model.text}" for model in self._root.iterfind("host/secmodel/model")]
        if self._domain.find("os/enum[@name='firmware'][value='efi']") is not None:
            found.append("firmware:uefi")
        return found

    @cached_property
    def cpu_features(self) -> set[str]:
        """Those that a guest can be given here."""
        model = self._domain.find("cpu/mode[@name='host-model'][model]")
        return self._features(self._root.findall("host/cpu")[0] if model is None else model)

    def features_used_by(self, running: Definition) -> set[str]:
        """Only those that this host lists count, so that an equal host always fits."""
        cpu = running.root.find("cpu")
        if cpu is None:
            return set()
        if cpu.get("mode", "custom") != "custom":
            return self.cpu_features
        return self._features(cpu) & self.cpu_features

    def _features(self, described: Element) -> set[str]:
        listed = {feature.attrib["name"]: feature.get("policy", "require") for feature in described.findall("feature")}
        present = {name for name, policy in listed.items() if policy in ("require", "force")}
        return (self._features_of_model(described.findtext("model", "")) - listed.keys()) | present

    def _features_of_model(self, model: str) -> set[str]:
        if model not in self._expanded:
            cpu = Element("cpu")
            add(cpu, "arch", self.arch)
            add(cpu, "model", model)
            try:
                text = self._connection.baselineCPU([text_of(cpu)], libvirt.VIR_CONNECT_BASELINE_CPU_EXPAND_FEATURES)
            except libvirt.libvirtError:  # only some architectures list a model's features
                text = "<cpu/>"
            features = ElementTree.fromstring(text).findall("feature")
            self._expanded[model] = {one.attrib["name"] for one in features if one.get("policy") != "disable"}
        return self._expanded[model]
