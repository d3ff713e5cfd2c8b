"""The status page in headless Chromium."""

import pytest
from playwright.sync_api import expect

from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.page import write_page
from support.browser import chromium, visit
from support.invented import finding, seeded_fleet, small_company, step

FINDINGS = [finding("group_broken", "db"), finding("no_spare_capacity", "kvm7")]
PLAN = {
    "waves": [[step("migrate", "db2", "kvm3", "kvm5")], [step("migrate", "git", "kvm3", "kvm1")]],
    "unplaced": [{"instance": "ci1", "reason": "No valid host"}],
}

# The lowest contrast, by WCAG's formula, of any text with the nearest plain background behind it.
WORST_CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (v) => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = parts(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const written = (element) => element.matches("[data-name]:not(.stopped, .in, .out)")
    || [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return Math.min(...[...document.body.querySelectorAll("*")].filter(written).map((element) => {
    const ratio = light(parts(getComputedStyle(element).color)) / light(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. None may raise an error, open a dialog or ask for anything but itself."""
    pages = []

    def one_page(options=None, **content):
        path = tmp_path / f"{len(pages)}.html"
        write_page(path, **{"cluster": "c", "fleet": small_company(), "findings": FINDINGS, "history": [], **content})
        pages.append(visit(browser, path, **(options or {})))
        return pages[-1]

    yield one_page
    for page in pages:
        page.close()
        assert page.troubles == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def host(page, name):
    return page.locator(".host").filter(has=page.get_by_role("heading", name=name, exact=True))


def shown_hosts(page):
    return texts(page, ".host:not([hidden]) h4")


def share_of_bar(page, name, instance):
    bar = host(page, name).locator(".bar")
    return bar.locator(f"[data-name={instance}]").bounding_box()["width"] / bar.bounding_box()["width"]


def test_with_no_script_it_names_everything_findings_first_and_its_bars_are_to_scale(show):
    page, fleet = show({"java_script_enabled": False}), small_company()
    words = page.inner_text("#hosts").split()
    assert all(one["name"] in words for one in fleet["hosts"] + fleet["instances"])
    assert texts(page, ".rack h3 bdi") == ["Rack A", "Rack B", "Rack C"]
    assert texts(page, "h2") == ["Findings", "Hosts", "Groups", "History"]
    assert "quorate.cluster.rebalance" in page.inner_text("#findings")
    assert not page.is_visible("#search")
    assert share_of_bar(page, "kvm1", "db1") == pytest.approx(64 / 256, abs=0.005)
    page.get_by_text("vCPUs", exact=True).last.click()
    assert share_of_bar(page, "kvm1", "db1") == pytest.approx(16 / 128, abs=0.005)


@pytest.mark.parametrize("markup", ["\"'><img src=x onerror=alert(1)>", "<script>alert(1)<!--{{ 6 * 7 }}&amp;"])
def test_every_name_stays_text(show, markup):
    rack = f"</style></script>{markup}"
    hosts = [{"name": f"{name}{markup}", "vcpus": 4, "memory_mb": 4096, "rack": rack} for name in "ab"]
    instance = {"name": markup, "vcpus": 1, "memory_mb": 1024, "host": f"a{markup}", "groups": [markup]}
    move = step("migrate", markup, f"a{markup}", f"b{markup}")
    who = dict.fromkeys(("job", "user", "controller", "inventory", "awx_job", "finished"), markup)
    page = show(
        cluster=markup,
        fleet={"hosts": hosts, "groups": [{"name": markup, "policy": "affinity"}], "instances": [instance]},
        findings=[finding("group_broken", markup, rack), finding(markup, markup)],
        history=[{**who, "complete": True, "counts": {markup: 1}, "steps": [move], "unplaced": 0}],
        plan={"waves": [[move]], "unplaced": [{"instance": markup, "reason": rack}]},
        master={markup: {"outcome": "agreed", "master": markup, "silent": []}},
    )
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title().startswith(markup) and texts(page, ".rack h3 bdi") == [f"Rack {rack}"]
    assert texts(page, ".chips bdi") == [markup, markup] and shown_hosts(page) == [f"a{markup}", f"b{markup}"]
    page.hover(".chips li")
    assert page.inner_text("#told").startswith(markup)
    page.fill("#search", f"b{markup}")
    assert shown_hosts(page) == [f"b{markup}"] and page.locator("img").count() == 0


def test_a_groups_members_light_up_together(show):
    page = show()
    page.hover(".chips li:has-text('etcd2')")
    assert texts(page, ".chips .lit") == ["etcd1", "etcd2", "etcd3"] and page.locator(".bar .lit").count() == 3
    page.hover("h1")
    assert texts(page, ".lit") == []
    page.click("#findings a :text-is('db')")
    page.hover(".chips li:has-text('wiki')")
    assert texts(page, ".chips .lit") == ["db1", "db2", "db3"]
    page.keyboard.press("Escape")
    assert texts(page, ".lit") == []


def test_search_finds_instances_hosts_and_racks(show):
    page = show()
    page.keyboard.press("/")
    page.keyboard.type("CACHE")
    assert shown_hosts(page) == ["kvm1", "kvm5", "kvm8"] and page.inner_text("#told").startswith("Found 3 instances")
    for wanted, hosts in (("rack b", ["kvm4", "kvm5", "kvm6"]), ("(.*", []), ("kvm2", ["kvm2"])):
        page.fill("#search", wanted)
        assert shown_hosts(page) == hosts
    page.click("#findings a :text-is('kvm7')")
    assert host(page, "kvm7").is_visible()


def test_a_plan_is_shown_wave_by_wave_and_an_instance_in_flight_counts_on_both_hosts(show):
    page = show(plan=PLAN)
    assert "No valid host" in page.inner_text("#plan") and "Wave 2" in page.inner_text("#plan")

    def stage():
        figures = [host(page, name).locator(".m b").inner_text() for name in ("kvm3", "kvm5")]
        copies = page.locator(".chips li:visible", has_text="db2").count()
        page.click("#next")
        return copies, *figures

    whole, before, first, second, after = (stage() for _ in range(5))
    assert whole == stage() == (2, "55% → 20%", "48% → 73%")
    assert [before, first] == [(1, "55%", "48%"), (2, "55%", "73%")]
    assert [second, after] == [(1, "30%", "73%"), (1, "20%", "73%")]


def test_it_reads_in_light_and_dark_and_fits_a_phone(show):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = show({"color_scheme": scheme, "width": 360}, plan=PLAN)
        page.hover(".chips li:has-text('web1')")
        assert page.evaluate(WORST_CONTRAST) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_without_colour_words_and_signs_tell_the_states_apart(show):
    page = show({"forced_colors": "active"})
    assert "maintenance" in host(page, "kvm6").inner_text() and "backup stopped" in host(page, "kvm6").inner_text()
    assert "! no spare" in host(page, "kvm7").inner_text()
    assert "!" in page.locator(".chips .faulty").first.evaluate("chip => getComputedStyle(chip, '::before').content")


def test_a_thousand_hosts_have_a_map_and_a_wave_shows_only_its_own(show):
    fleet = seeded_fleet(1000)
    mover = fleet["instances"][0]
    page = show(fleet=fleet, findings=[], plan={"waves": [[step("migrate", mover["name"], mover["host"], "kvm1")]]})
    assert page.locator(".map a").count() == 1000 and page.locator(".chips li").count() == 10_001
    page.select_option("#stage", "1")
    assert shown_hosts(page) == ["kvm1", mover["host"]]
    page.click(".map a[title=kvm1000]")
    expect(host(page, "kvm1000")).to_be_in_viewport(timeout=120_000)
