"""The packages that decide do no I/O, read no clock and import nothing of Ansible, even by way of another file."""

import ast

import pytest

from support.checkout import ROOT

PACKAGES = ("fleet", "planning", "master/election", "status", "coordinates")
WITH_IO = ("status/reporting", "coordinates/measuring")
FORBIDDEN = {
    *("ansible", "libvirt", "time", "os", "sys", "io", "pathlib", "shutil", "tempfile", "glob", "fcntl", "logging"),
    *("socket", "ssl", "http", "urllib", "subprocess", "threading", "sqlite3", "secrets"),
    *("open()", "print()", "input()", ".now()", ".utcnow()", ".today()", ".uuid4()"),
}


def used_by(path, seen):
    """The libraries that a file imports and the functions that it calls, with those of our files that it imports."""
    if path in seen or not path.is_file():
        return
    seen.add(path)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield path, node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for module in (base, *(base / alias.name for alias in node.names)):
                yield from used_by(module.with_suffix(".py"), seen)
        elif isinstance(node, ast.Call):
            yield (
                path,
                f"{node.func.id}()" if isinstance(node.func, ast.Name) else f".{getattr(node.func, 'attr', '')}()",
            )


def impurities(package):
    top, seen = ROOT / "plugins" / "plugin_utils", set()
    files = [file for file in (top / package).rglob("*.py") if str(file.parent.relative_to(top)) not in WITH_IO]
    assert files
    return {(path.name, name) for file in files for path, name in used_by(file, seen) if name in FORBIDDEN}


@pytest.mark.parametrize("package", PACKAGES)
def test_the_package_is_pure(package):
    assert impurities(package) == set()


def test_a_package_that_is_not_would_be_noticed():
    assert ("boundary.py", "ansible") in impurities("compat")
