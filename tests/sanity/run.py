"""Ansible's checks of a collection, without the network: `run.py [all | NAME ...]`. By default, all but the slow ones.

ansible-test builds an environment for each test that needs a library, and downloads a bootstrap script for that. So
it runs only the other tests here, and the checkers of those are called directly, with its settings.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ansible_test

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
TOOLS = Path(ansible_test.__file__).parent / "_util"
CHECKERS = TOOLS / "controller" / "sanity"
PLACE = "ansible_collections/quorate/cluster"
NEED_NO_LIBRARY = """
    action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames
    no-smart-quotes replace-urlopen shebang shellcheck symlinks use-argspec-type-path use-compat-six
"""
ON_HOSTS = ("plugins/modules", "plugins/module_utils")


class Failure(Exception):
    pass


class Copy:
    """The checkout's files under the path that Ansible's tools insist on. A link does not satisfy them."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / PLACE
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
        self.names = [name for name in names if (ROOT / name).is_file()]
        for name in self.names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.root / name)

    def files(self, *suffixes, under=""):
        return [name for name in self.names if name.endswith(suffixes) and name.startswith(under)]

    def call(self, *command, stdin=(), silent=False, **variables):
        """A `silent` checker reports by printing, whatever its exit status."""
        environment = {
            **os.environ,
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.folder),
            "PYTHONWARNINGS": "ignore",
            "ANSIBLE_HOME": str(self.folder / "home"),
            "ANSIBLE_COLLECTIONS_PATH": str(self.folder),
            **{name: str(value) for name, value in variables.items()},
        }
        done = subprocess.run(
            command, cwd=self.root, env=environment, input="\n".join(stdin), capture_output=True, text=True, check=False
        )
        if done.returncode or (silent and done.stdout.strip()):
            raise Failure(done.stdout + done.stderr)
        return done.stdout + done.stderr

    def python(self, *arguments, **options):
        return self.call(sys.executable, *arguments, **options)


def plain_tests(copy):
    tests = [f"--test={name}" for name in NEED_NO_LIBRARY.split()]
    version = "{}.{}".format(*sys.version_info)
    copy.call("ansible-test", "sanity", "--local", "--python", version, *tests, HOME=copy.folder)


def validate_modules(copy):
    command = [CHECKERS / "validate-modules" / "validate.py", "--arg-spec", "--collection", PLACE]
    for kind, folder in (("module", "modules"), ("lookup", "lookup"), ("inventory", "inventory")):
        copy.python(*command, "--plugin-type", kind, *copy.files(".py", under=f"plugins/{folder}/"))


def imports(copy):
    """Each file loads by itself, and prints nothing. What runs on hosts loads without the controller's code."""
    for kind in ("module", "plugin"):
        copy.python(
            TOOLS / "target" / "sanity" / "import" / "importer.py",
            stdin=[
                name for name in copy.files(".py", under="plugins/") if name.startswith(ON_HOSTS) == (kind == "module")
            ],
            silent=True,
            SANITY_TEMP_PATH=copy.folder,
            SANITY_IMPORTER_TYPE=kind,
            SANITY_COLLECTION_FULL_NAME="quorate.cluster",
            SANITY_EXTERNAL_PYTHON=sys.executable,
            SANITY_YAML_TO_JSON=TOOLS / "controller" / "tools" / "yaml_to_json.py",
            ANSIBLE_CONTROLLER_MIN_PYTHON_VERSION="3.10",
        )


def pep8(copy):
    ignored = (CHECKERS / "pep8" / "current-ignore.txt").read_text().splitlines()
    codes = ",".join(filter(None, (line.partition("#")[0].strip() for line in ignored)))
    copy.python("-m", "pycodestyle", "--max-line-length=160", f"--ignore={codes}", *copy.files(".py"))


def pylint(copy):
    plugins = CHECKERS / "pylint" / "plugins"
    copy.python(
        *("-m", "pylint", f"--rcfile={CHECKERS}/pylint/config/collection.cfg", "--score=n"),
        f"--load-plugins={','.join(path.stem for path in plugins.glob('[a-z]*.py'))}",
        *("--collection-name=quorate.cluster", f"--collection-path={copy.root}"),
        *copy.files(".py", under="plugins/"),
        PYTHONPATH=f"{plugins}{os.pathsep}{copy.folder}",
        PYLINTHOME=copy.folder / "pylint",
        ANSIBLE_TEST_MODULES_PATH=f"{copy.root}/plugins/modules/",
        ANSIBLE_TEST_MODULE_UTILS_PATH=f"{copy.root}/plugins/module_utils/",
    )


def yamllint(copy):
    names = [*copy.files(".yml", ".yaml"), *copy.files(".py", under="plugins/")]
    report = copy.python(CHECKERS / "yamllint" / "yamllinter.py", stdin=names)
    if '"messages": []' not in report:
        raise Failure(report)


def runtime_metadata(copy):
    copy.python(CHECKERS / "code-smell" / "runtime-metadata.py", "meta/runtime.yml", silent=True)


def changelog(copy):
    copy.call("antsibull-changelog", "lint")
    copy.call("antsibull-changelog", "lint-changelog-yaml", "changelogs/changelog.yaml")


def reference(copy):
    copy.call("antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", ".")


def old_pythons(copy):
    """Finds calls and syntax that are newer than the oldest supported Python."""
    for version, folders in (("3.9", ON_HOSTS), ("3.10", ("plugins",))):
        copy.call("vermin", f"--target={version}-", "--violations", "--no-tips", "--processes=1", *folders)


def galaxy_importer(copy):
    """It exits 0 after warnings, which Galaxy would show. ansible-lint is left out, since `make lint` runs it."""
    settings = copy.folder / "importer.cfg"
    settings.write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")
    copy.call("ansible-galaxy", "collection", "build", "--output-path", copy.folder)
    (package,) = copy.folder.glob("*.tar.gz")
    report = copy.python("-m", "galaxy_importer.main", package, GALAXY_IMPORTER_CONFIG=settings)
    if "WARNING" in report or "ERROR" in report or "completed successfully" not in report:
        raise Failure(report)


QUICK = (reference, galaxy_importer, plain_tests, validate_modules, old_pythons, runtime_metadata, changelog)
SLOW = (pylint, imports, pep8, yamllint)


def passes(check, copy):
    try:
        check(copy)
    except Failure as failure:
        print(f"{check.__name__}: FAILED\n{failure}", flush=True)
        return False
    print(f"{check.__name__}: passed", flush=True)
    return True


def main(names):
    known = {check.__name__: check for check in (*SLOW, *QUICK)}
    if unknown := set(names) - {"all", *known}:
        sys.exit(f"There is no check {', '.join(sorted(unknown))}; choose from all, {', '.join(known)}")
    checks = list(known.values()) if "all" in names else [known[name] for name in names] or QUICK
    with tempfile.TemporaryDirectory(prefix="quorate-sanity-") as folder, ThreadPoolExecutor(2) as pool:
        copy = Copy(Path(folder))
        return 0 if all(list(pool.map(lambda check: passes(check, copy), checks))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
